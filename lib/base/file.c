#include "base/file.h"

#include "base/error.h"
#include "base/integer.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The functions that return an int give 0 or an error number. */
enum {
    NOT_REGULAR = -1
};

static lmo_status report(lmo_context *context, int error, const char *verb, const char *path)
{
    if (error == 0)
        return LMO_OK;
    return LMO_FAIL(context, LMO_ERROR_IO, "could not %s %s: %s", verb, path,
                    error == NOT_REGULAR ? "it is not a regular file" : strerror(error));
}

static int transfer(int file, char *bytes, int64_t count, bool writing)
{
    while (count > 0) {
        const ssize_t done =
            writing ? write(file, bytes, (size_t)count) : read(file, bytes, (size_t)count);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return done < 0 ? errno : EIO;
        bytes += done;
        count -= done;
    }
    return 0;
}

static int read_start(int file, void *bytes, int64_t capacity, int64_t *size)
{
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return errno;
    if (!S_ISREG(facts.st_mode))
        return NOT_REGULAR;
    *size = facts.st_size;
    return transfer(file, bytes, lmo_min(capacity, *size), false);
}

lmo_status lmo_read_file(lmo_context *context, const char *path, void *bytes, int64_t capacity,
                         int64_t *size)
{
    *size = 0;
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const int error = file < 0 ? errno : read_start(file, bytes, capacity, size);
    if (file >= 0)
        close(file);
    return report(context, error, "read", path);
}

/* Returns a descriptor, or -1. mkstemp() would ignore the umask. */
static int create_beside(const char *path, mode_t mode, char name[PATH_MAX])
{
    for (int attempt = 0;; attempt++) {
        if (snprintf(name, PATH_MAX, "%s.%d.partial", path, attempt) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        const int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (file >= 0 || errno != EEXIST)
            return file;
    }
}

/* Makes the rename last through a power cut, where the file system can. */
static void flush_folder_of(char *path)
{
    const int folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

static int replace(const char *path, const void *bytes, int64_t size)
{
    struct stat facts;
    const bool exists = stat(path, &facts) == 0;
    if (exists && !S_ISREG(facts.st_mode))
        return NOT_REGULAR;
    char partial[PATH_MAX];
    const int file = create_beside(path, exists ? facts.st_mode & 0777 : 0666, partial);
    if (file < 0)
        return errno;
    int error = transfer(file, (char *)bytes, size, true);
    if (error == 0 && fsync(file) != 0)
        error = errno;
    if (close(file) != 0 && error == 0)
        error = errno;
    if (error == 0 && rename(partial, path) != 0)
        error = errno;
    if (error == 0)
        flush_folder_of(partial);
    else
        unlink(partial);
    return error;
}

lmo_status lmo_replace_file(lmo_context *context, const char *path, const void *bytes, int64_t size)
{
    char resolved[PATH_MAX]; /* so that a symbolic link stays one */
    return report(context, replace(realpath(path, resolved) ? resolved : path, bytes, size),
                  "write", path);
}
