#include "output.h"

#include "allocate.h"
#include "message.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char temporary[PATH_MAX + 32];
static atomic_bool has_temporary;

void discard_output(void)
{
    if (has_temporary)
        unlink(temporary);
    has_temporary = false;
}

static bool cannot_write(const char *path)
{
    return FAIL("%s: cannot write: %s", path, strerror(errno));
}

static bool is_stream(const char *path)
{
    struct stat file;
    return is_standard_stream(path) ||
           (stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode));
}

/* The absolute path behind any links, so that a link survives. Only its folder need exist. */
static bool resolve(const char *path, char resolved[PATH_MAX])
{
    if (realpath(path, resolved))
        return true;
    if (errno != ENOENT || *path == '\0' || has_extension(path, "/"))
        return false;
    char copy[PATH_MAX], folder[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    if (!realpath(dirname(copy), folder))
        return false;
    const char *slash = strrchr(path, '/');
    errno = ENAMETOOLONG;
    return snprintf(resolved, PATH_MAX, "%s/%s", folder, slash ? slash + 1 : path) < PATH_MAX;
}

/* A new file beside `resolved`, with its permissions; or NULL and errno. */
static FILE *open_temporary(const char *resolved)
{
    struct stat old;
    const bool exists = stat(resolved, &old) == 0;
    errno = EISDIR;
    if (exists && (S_ISDIR(old.st_mode) || access(resolved, W_OK) != 0))
        return NULL;
    const int folder_length = (int)(strrchr(resolved, '/') - resolved);
    snprintf(temporary, sizeof temporary, "%.*s/.lmo-flow-XXXXXX", folder_length, resolved);
    has_temporary = true; /* before the file exists, as a signal may come at any time */
    const int descriptor = mkstemp(temporary);
    if (descriptor < 0) {
        has_temporary = false;
        return NULL;
    }
    const mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor, exists ? old.st_mode & 0777 : 0666 & ~mask);
    return or_exit(fdopen(descriptor, "wb"));
}

bool check_output(const char *path)
{
    if (is_stream(path))
        return is_standard_stream(path) || access(path, W_OK) == 0 || cannot_write(path);
    char resolved[PATH_MAX];
    FILE *file = resolve(path, resolved) ? open_temporary(resolved) : NULL;
    if (!file)
        return cannot_write(path);
    fclose(file);
    discard_output();
    return true;
}

static bool fill(const char *path, FILE *file, writer write, const void *content)
{
    TRY(write(file, content));
    return (fflush(file) == 0 && !ferror(file)) || cannot_write(path);
}

static bool write_stream(const char *path, writer write, const void *content)
{
    if (is_standard_stream(path))
        return fill("standard output", stdout, write, content);
    FILE *file = fopen(path, "wb");
    if (!file)
        return cannot_write(path);
    const bool ok = fill(path, file, write, content);
    fclose(file);
    return ok;
}

bool write_output(const char *path, writer write, const void *content)
{
    if (is_stream(path))
        return write_stream(path, write, content);
    char resolved[PATH_MAX];
    FILE *file = resolve(path, resolved) ? open_temporary(resolved) : NULL;
    if (!file)
        return cannot_write(path);
    const bool ok =
        fill(path, file, write, content) &&
        ((fsync(fileno(file)) == 0 && rename(temporary, resolved) == 0) || cannot_write(path));
    fclose(file);
    discard_output();
    return ok;
}

bool is_same_file(const char *path, const char *other)
{
    char first[PATH_MAX], second[PATH_MAX];
    if (is_standard_stream(path) || is_standard_stream(other))
        return strcmp(path, other) == 0;
    return !is_stream(path) && resolve(path, first) && resolve(other, second) &&
           strcmp(first, second) == 0;
}

bool is_standard_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

bool has_extension(const char *path, const char *extension)
{
    const size_t length = strlen(path), tail = strlen(extension);
    return length >= tail && strcasecmp(path + length - tail, extension) == 0;
}
