#include "base/file.h"

#include "base/error.h"

static lmo_status report(lmo_context *context, int error, const char *verb, const char *path)
{
    if (error == 0)
        return LMO_OK;
    return LMO_FAIL(context, LMO_ERROR_IO, "could not %s %s: %s", verb, path,
                    lmo_file_error(error));
}

lmo_status lmo_read_file(lmo_context *context, const char *path, void *bytes, int64_t capacity,
                         int64_t *size)
{
    *size = 0;
    return report(context, lmo_read_start(path, bytes, capacity, size), "read", path);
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
    return report(context, lmo_write_atomically(path, bytes, size), "write", path);
}
