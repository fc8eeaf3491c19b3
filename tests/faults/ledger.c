#include "ledger.h"

#include "support/system.h"

#include <errno.h>
#include <pthread.h>

resource_ledger ledger;

/* The linker's --wrap sends calls of F to __wrap_F, and those of __real_F to F. */
#define WRAP(type, name, parameters)                          \
    type real_##name parameters __asm__("__real_lmo_" #name); \
    type wrap_##name parameters __asm__("__wrap_lmo_" #name); \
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
        ledger.bytes += sign * size_of_block(memory);
    return memory;
}

WRAP(void *, aligned_alloc, (size_t bytes))
{
    return grants(bytes) ? enter(real_aligned_alloc(bytes), 1) : NULL;
}

WRAP(void *, realloc, (void *memory, size_t bytes))
{
    return grants(bytes) ? enter(real_realloc(enter(memory, -1), bytes), 1) : NULL;
}

WRAP(void, free, (void *memory))
{
    real_free(enter(memory, -1));
}

WRAP(int, start_thread, (pthread_t * thread, void *(*start)(void *), void *argument))
{
    return grants(0) ? real_start_thread(thread, start, argument) : EAGAIN;
}
