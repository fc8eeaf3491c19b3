#include "output.h"

#include "allocate.h"
#include "base/replacement.h"
#include "interrupt.h"
#include "message.h"

/* What a name leads to. */
typedef struct destination {
    int error;      /* in following the name */
    int descriptor; /* of this process that it names, or -1 */
    bool exists, is_stream;
    struct stat facts;
    char path[PATH_MAX];
} destination;

static bool cannot_write(const char *path, int error)
{
    return FAIL("%s: cannot write: %s", is_standard_stream(path) ? "standard output" : path,
                lmo_file_error(error));
}

static int descriptor_named(const char *resolved)
{
    char folder[64];
    const size_t length = (size_t)snprintf(folder, sizeof folder, "/proc/%d/", getpid());
    const char *number = strstr(resolved, "/fd/");
    if (!number ||
        (strncmp(resolved, folder, length) != 0 && strstr(resolved, "/dev/") != resolved))
        return -1;
    char *end;
    const long descriptor = strtol(number + strlen("/fd/"), &end, 10);
    return *end || end[-1] == '/' || descriptor > INT_MAX ? -1 : (int)descriptor;
}

static destination locate(const char *path, int standard_descriptor)
{
    destination found = {.descriptor = standard_descriptor, .is_stream = true};
    if (!is_standard_stream(path)) {
        found.error = lmo_follow_links(path, found.path);
        found.is_stream = found.error == LMO_NOT_REGULAR;
        found.descriptor = found.is_stream ? descriptor_named(found.path) : -1;
    }
    found.exists = (found.descriptor >= 0 ? fstat(found.descriptor, &found.facts)
                                          : stat(path, &found.facts)) == 0;
    found.is_stream |= found.exists && !S_ISREG(found.facts.st_mode);
    return found;
}

static bool is_same(const destination *a, const destination *b)
{
    if (!a->exists || !b->exists)
        return a->error == 0 && b->error == 0 && *a->path && strcmp(a->path, b->path) == 0;
    /* A terminal, a pipe or /dev/null loses nothing by being reached under two names. */
    if (!S_ISREG(a->facts.st_mode))
        return a->descriptor >= 0 && a->descriptor == b->descriptor;
    return a->facts.st_dev == b->facts.st_dev && a->facts.st_ino == b->facts.st_ino;
}

static bool is_among(const destination *one, const char *const *paths, int count, int standard)
{
    for (int i = 0; i < count; i++) {
        if (!paths[i])
            continue;
        const destination other = locate(paths[i], standard);
        if (is_same(one, &other))
            return true;
    }
    return false;
}

/* A signal between creating the file and recording its name would leave it behind. */
static int open_partial(const char *path, lmo_replacement *next)
{
    if (access(path, W_OK) != 0 && errno != ENOENT)
        return errno;
    const bool was_deferred = defer_interrupts(true);
    const int error = lmo_replacement_open(path, next);
    remove_at_exit(error == 0 ? next->partial : NULL);
    defer_interrupts(was_deferred);
    if (!was_deferred)
        obey_interrupt();
    return error;
}

static int close_partial(lmo_replacement *next, int error)
{
    error = lmo_replacement_close(next, error);
    remove_at_exit(NULL);
    return error;
}

static int try_writing(const char *path, const destination *place)
{
    if (place->descriptor >= 0)
        return place->exists && (fcntl(place->descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY ? 0
                                                                                            : EBADF;
    if (place->exists && S_ISDIR(place->facts.st_mode))
        return EISDIR;
    if (place->is_stream)
        return access(path, W_OK) == 0 ? 0 : errno;
    lmo_replacement next;
    const int error = open_partial(path, &next);
    if (error == 0)
        close_partial(&next, ECANCELED);
    return error;
}

bool check_outputs(const char *const *outputs, int output_count, const char *const *inputs,
                   int input_count)
{
    for (int i = 0; i < output_count; i++) {
        if (!outputs[i])
            continue;
        const destination place = locate(outputs[i], STDOUT_FILENO);
        const int error = try_writing(outputs[i], &place);
        const char *name = is_standard_stream(outputs[i]) ? "standard output" : outputs[i];
        if (error != 0)
            return cannot_write(outputs[i], error);
        if (is_among(&place, outputs, i, STDOUT_FILENO))
            return FAIL("%s is also another output; give each a file of its own", name);
        if (is_among(&place, inputs, input_count, STDIN_FILENO))
            return FAIL("%s is also an input; write to another file", name);
    }
    return true;
}

/* Closes `descriptor`, which is -1 after a failure to open it. */
static bool fill(const char *path, int descriptor, writer write, const void *content)
{
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (!file)
        return cannot_write(path, errno);
    const bool ok =
        write(file, content) && ((fflush(file) == 0 && !ferror(file)) || cannot_write(path, errno));
    fclose(file);
    return ok;
}

bool write_output(const char *path, writer write, const void *content)
{
    const destination place = locate(path, STDOUT_FILENO);
    if (place.descriptor >= 0)
        return fill(path, dup(place.descriptor), write, content);
    if (place.is_stream)
        return fill(path, open(path, O_WRONLY | O_APPEND), write, content);
    lmo_replacement next = {0};
    int error = open_partial(path, &next);
    if (error != 0)
        return cannot_write(path, error);
    const bool is_filled = fill(path, dup(next.file), write, content);
    error = close_partial(&next, is_filled ? 0 : ECANCELED);
    return is_filled && (error == 0 || cannot_write(path, error));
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
