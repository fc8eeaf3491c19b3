#include "base/memory.h"

#include "base/context.h"
#include "base/error.h"
#include "base/integer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, bytes) ((void)0)
#endif

/* More than any address space holds, and safe to round up or add to. */
#define MAX_BYTES ((int64_t)(PTRDIFF_MAX / 2048))

typedef struct lmo_scratch_block {
    struct lmo_scratch_block *next;
    const lmo_scratch *taker; /* NULL when free */
    int64_t capacity;
    _Alignas(LMO_ALIGNMENT) char memory[];
} block;

static int64_t padded_bytes(int64_t count, size_t size)
{
    const int64_t bytes = lmo_min(lmo_times(count, (int64_t)size), MAX_BYTES);
    return lmo_round_up(lmo_max(bytes, 1), LMO_ALIGNMENT);
}

/* Large arrays are walked in strides that overrun the TLB. The kernel is free to decline. */
static void ask_for_huge_pages(char *memory, int64_t bytes)
{
    const int64_t page = 2 << 20;
    const int64_t skipped = -(intptr_t)memory & (page - 1);
    if (bytes >= 2 * page)
        madvise(memory + skipped, (size_t)((bytes - skipped) / page * page), MADV_HUGEPAGE);
}

void *lmo_allocate(lmo_context *context, int64_t count, size_t size)
{
    const int64_t bytes = padded_bytes(count, size);
    if (lmo_check_memory(context, (double)bytes) != LMO_OK)
        return NULL;
    void *memory = aligned_alloc(LMO_ALIGNMENT, (size_t)bytes);
    if (memory)
        ask_for_huge_pages(memory, bytes);
    else
        lmo_set_message(context, "could not allocate %.3g MB", (double)bytes / 1e6);
    return memory;
}

lmo_status lmo_check_memory(lmo_context *context, double bytes)
{
    if (bytes < 1e8) /* spares small allocations a system call */
        return LMO_OK;
    const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (bytes <= installed && bytes < (double)MAX_BYTES)
        return LMO_OK;
    return LMO_FAIL(context, LMO_ERROR_MEMORY, "%.3g GB is more than the machine's %.3g GB",
                    bytes / 1e9, installed / 1e9);
}

/* Rounds up by at most an eighth. A block serves only takes of its own class: if a take could use a
 * larger one, work that repeats could find that block gone, and would allocate again. */
static int64_t size_class(int64_t bytes)
{
    int64_t unit = LMO_ALIGNMENT;
    while (16 * unit < bytes)
        unit *= 2;
    return lmo_round_up(bytes, unit);
}

static block *free_block(const lmo_context *context, int64_t capacity)
{
    block *each = context->scratch;
    while (each && (each->taker || each->capacity != capacity))
        each = each->next;
    return each;
}

void *lmo_scratch_take(lmo_scratch *scratch, int64_t count, size_t size)
{
    if (scratch->status != LMO_OK)
        return NULL;
    lmo_context *context = scratch->context;
    const int64_t bytes = size_class(padded_bytes(count, size));
    block *taken = free_block(context, bytes);
    if (!taken) {
        taken = lmo_allocate(context, (int64_t)sizeof *taken + bytes, 1);
        if (!taken) {
            scratch->status = LMO_ERROR_MEMORY;
            return NULL;
        }
        taken->next = context->scratch;
        taken->capacity = bytes;
        context->scratch = taken;
    }
    taken->taker = scratch;
    ASAN_POISON_MEMORY_REGION(taken->memory, (size_t)taken->capacity);
    ASAN_UNPOISON_MEMORY_REGION(taken->memory, (size_t)count * size);
    return taken->memory;
}

void *lmo_scratch_take_zeros(lmo_scratch *scratch, int64_t count, size_t size)
{
    void *memory = lmo_scratch_take(scratch, count, size);
    return memory ? memset(memory, 0, (size_t)count * size) : NULL;
}

lmo_workspaces lmo_scratch_take_workspaces(lmo_scratch *scratch, int64_t count, size_t size)
{
    const int64_t stride = padded_bytes(count, size);
    return (lmo_workspaces){lmo_scratch_take(scratch, scratch->context->threads, (size_t)stride),
                            stride};
}

void lmo_scratch_return(lmo_scratch *scratch)
{
    for (block *each = scratch->context->scratch; each; each = each->next)
        if (each->taker == scratch)
            each->taker = NULL;
}

void lmo_scratch_trim(lmo_context *context)
{
    for (block **link = &context->scratch; *link;) {
        block *each = *link;
        if (each->taker) {
            link = &each->next;
        } else {
            *link = each->next;
            free(each);
        }
    }
}
