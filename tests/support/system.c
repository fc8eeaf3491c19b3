#include "system.h"

#include <malloc.h>
#include <string.h>

#if HAS_POSIX
#include <sys/resource.h>

int64_t heap_in_use(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

int64_t peak_kilobytes(void)
{
    struct rusage usage;
    if (getrusage(RUSAGE_SELF, &usage) != 0)
        abort();
    return usage.ru_maxrss;
}

int64_t size_of_block(void *memory)
{
    return (int64_t)malloc_usable_size(memory);
}

#else
#include <windows.h>

#include <psapi.h>

int64_t heap_in_use(void)
{
    int64_t bytes = 0;
    for (_HEAPINFO block = {0}; _heapwalk(&block) == _HEAPOK;)
        bytes += block._useflag == _USEDENTRY ? (int64_t)block._size : 0;
    return bytes;
}

int64_t peak_kilobytes(void)
{
    PROCESS_MEMORY_COUNTERS counters;
    if (!GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters))
        abort();
    return (int64_t)counters.PeakWorkingSetSize / 1024;
}

/* The word before an aligned block points to the block from malloc() that holds it. */
int64_t size_of_block(void *memory)
{
    return (int64_t)_msize(((void **)memory)[-1]);
}

void *memmem(const void *bytes, size_t size, const void *part, size_t part_size)
{
    for (size_t at = 0; at + part_size <= size; at++)
        if (memcmp((const char *)bytes + at, part, part_size) == 0)
            return (char *)bytes + at;
    return NULL;
}
#endif
