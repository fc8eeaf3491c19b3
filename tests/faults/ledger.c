#include "ledger.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>

resource_ledger ledger;

/* The linker's --wrap sends calls of NAME to __wrap_NAME, and those of __real_NAME to NAME. */
#define WRAP(type, name, parameters)                      \
    type real_##name parameters __asm__("__real_" #name); \
    type wrap_##name parameters __asm__("__wrap_" #name); \
    type wrap_##name parameters

lmo_status close_ledger(lmo_status result)
{
    ledger.is_open = false;
    return result;
}

static bool grants(size_t bytes)
{
    if (!ledger.is_open)
        return true;
    const bool fits = ledger.most_bytes == 0 || ledger.bytes + (int64_t)bytes <= ledger.most_bytes;
    return ++ledger.requests != ledger.doomed && fits;
}

static void *enter(void *memory, int64_t sign)
{
    if (ledger.is_open && memory)
        ledger.bytes += sign * (int64_t)malloc_usable_size(memory);
    return memory;
}

WRAP(void *, malloc, (size_t bytes))
{
    return grants(bytes) ? enter(real_malloc(bytes), 1) : NULL;
}

WRAP(void *, aligned_alloc, (size_t alignment, size_t bytes))
{
    return grants(bytes) ? enter(real_aligned_alloc(alignment, bytes), 1) : NULL;
}

WRAP(void *, realloc, (void *memory, size_t bytes))
{
    return grants(bytes) ? enter(real_realloc(enter(memory, -1), bytes), 1) : NULL;
}

WRAP(void, free, (void *memory))
{
    real_free(enter(memory, -1));
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument))
{
    return grants(0) ? real_pthread_create(thread, attributes, start, argument) : EAGAIN;
}
