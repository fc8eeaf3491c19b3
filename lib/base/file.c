#include "base/file.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/replacement.h"

static lmo_status report(lmo_context *context, int error, const char *verb, const char *path)
{
    if (error == 0)
        return LMO_OK;
    return LMO_FAIL(context, LMO_ERROR_IO, "could not %s %s: %s", verb, path,
                    lmo_file_error(error));
}

/* Returns 0 or an error number. */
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
        return LMO_NOT_REGULAR;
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

lmo_status lmo_read_whole_file(lmo_scratch *scratch, const char *path, void **bytes, int64_t *size)
{
    int64_t capacity;
    LMO_TRY(lmo_read_file(scratch->context, path, NULL, 0, &capacity));
    LMO_TRY(lmo_check_memory(scratch->context, (double)capacity));
    *bytes = lmo_scratch_take(scratch, capacity + 1, 1);
    LMO_TRY(scratch->status);
    LMO_TRY(lmo_read_file(scratch->context, path, *bytes, capacity, size));
    if (*size > capacity)
        return LMO_FAIL(scratch->context, LMO_ERROR_IO, "could not read %s: it is changing", path);
    ((char *)*bytes)[*size] = '\0';
    return LMO_OK;
}

lmo_status lmo_replace_file(lmo_context *context, const char *path, const void *bytes, int64_t size)
{
    lmo_replacement next;
    int error = lmo_replacement_open(path, &next);
    if (error == 0)
        error = lmo_replacement_close(&next, transfer(next.file, (char *)bytes, size, true));
    return report(context, error, "write", path);
}
