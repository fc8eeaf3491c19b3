#include "allocate.h"

#include "message.h"

void *or_exit(void *memory)
{
    if (!memory) {
        set_failure("out of memory");
        report_failure();
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *allocate(int64_t count, size_t size)
{
    return or_exit(calloc(count > 0 ? (size_t)count : 1, size));
}

void *grow(void *array, int64_t count, size_t size)
{
    const bool is_full = (count & (count - 1)) == 0;
    return is_full ? or_exit(realloc(array, (count > 0 ? 2 * (size_t)count : 1) * size)) : array;
}
