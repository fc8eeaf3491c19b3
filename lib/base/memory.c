#include "base/memory.h"

#include "base/context.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/quota.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, bytes) ((void)0)
#endif

/* More than any address space holds, and safe to round up or add to. */
#define MAX_BYTES ((int64_t)(PTRDIFF_MAX / 2048))

/* Small calls of many kinds may keep this much between them. */
#define SPARE_BYTES ((int64_t)8 << 20)

typedef struct lmo_scratch_block {
    struct lmo_scratch_block *next;
    const lmo_scratch *taker;
    int64_t capacity;
    int64_t call; /* the last that used it */
    _Alignas(LMO_ALIGNMENT) char memory[];
} block;

static int64_t padded_bytes(int64_t count, size_t size)
{
    const int64_t bytes = lmo_min(lmo_times(count, (int64_t)size), MAX_BYTES);
    return lmo_round_up(lmo_max(bytes, 1), LMO_ALIGNMENT);
}

void *lmo_allocate(lmo_context *context, int64_t count, size_t size)
{
    const int64_t bytes = padded_bytes(count, size);
    if (lmo_check_memory(context, (double)bytes) != LMO_OK)
        return NULL;
    void *memory = lmo_aligned_alloc((size_t)bytes);
    if (!memory)
        lmo_set_message(context, "could not allocate %.3g MB", (double)bytes / 1e6);
    return memory;
}

lmo_status lmo_check_memory(lmo_context *context, double bytes)
{
    const double most = fmin(lmo_process_quota().bytes, (double)(MAX_BYTES - LMO_ALIGNMENT));
    if (bytes <= most)
        return LMO_OK;
    return LMO_FAIL(context, LMO_ERROR_MEMORY,
                    "%.3g GB is more than the %.3g GB that the machine gives this process",
                    bytes / 1e9, most / 1e9);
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

static void free_block(lmo_scratch_cache *cache, block *unused)
{
    cache->bytes -= unused->capacity;
    lmo_free(unused);
}

/* A thread detaches the whole idle list to work on it, and only the calling thread puts one back.
 * So no lock is needed, and none can be left held by a fork. */
static block *detach_idle(lmo_scratch_cache *cache)
{
    return atomic_exchange(&cache->idle, NULL);
}

static void attach_idle(lmo_scratch_cache *cache, block *list)
{
    atomic_store_explicit(&cache->idle, list, memory_order_release);
}

static block *unlink_block(block **link, int64_t capacity)
{
    while (*link && (*link)->capacity != capacity)
        link = &(*link)->next;
    block *found = *link;
    if (found)
        *link = found->next;
    return found;
}

/* Least recently used eviction, to make space for `bytes` more. The present call's blocks stay. */
static void evict(lmo_scratch_cache *cache, block **link, int64_t bytes)
{
    const int64_t used = cache->call_bytes + bytes;
    const int64_t most = lmo_max(used, cache->most_call_bytes);
    int64_t allowance = most + most / 8 + SPARE_BYTES - used;
    while (*link) {
        block *each = *link;
        const int64_t cost = each->call == cache->call ? 0 : each->capacity;
        if (cost <= allowance) {
            allowance -= cost;
            link = &each->next;
        } else {
            *link = each->next;
            /* The allocator may keep tens of megabytes of such pages for the process. */
            lmo_discard_pages(each->memory, each->capacity);
            free_block(cache, each);
        }
    }
}

static block *allocate_block(lmo_context *context, int64_t capacity)
{
    int64_t together = capacity;
    for (const block *each = context->scratch.taken; each; each = each->next)
        together += each->capacity;
    if (lmo_check_memory(context, (double)together) != LMO_OK)
        return NULL;
    block *made = lmo_allocate(context, (int64_t)sizeof *made + capacity, 1);
    if (made) {
        *made = (block){.capacity = capacity, .call = -1};
        context->scratch.bytes += capacity;
    }
    return made;
}

static block *obtain_block(lmo_context *context, int64_t capacity)
{
    lmo_scratch_cache *cache = &context->scratch;
    block *idle = detach_idle(cache);
    block *found = unlink_block(&idle, capacity);
    if (!found)
        evict(cache, &idle, capacity);
    attach_idle(cache, idle);
    found = found ? found : allocate_block(context, capacity);
    if (found && found->call != cache->call) {
        found->call = cache->call;
        cache->call_bytes += capacity;
        cache->most_call_bytes = lmo_max(cache->most_call_bytes, cache->call_bytes);
    }
    return found;
}

void lmo_scratch_notice_call(lmo_context *context)
{
    if (context->scratch.taken || context->held > 0)
        return;
    context->scratch.call++;
    context->scratch.call_bytes = 0;
}

void *lmo_scratch_take(lmo_scratch *scratch, int64_t count, size_t size)
{
    if (scratch->status != LMO_OK)
        return NULL;
    lmo_context *context = scratch->context;
    lmo_scratch_notice_call(context);
    block *taken = obtain_block(context, size_class(padded_bytes(count, size)));
    if (!taken) {
        scratch->status = LMO_ERROR_MEMORY;
        return NULL;
    }
    taken->taker = scratch;
    taken->next = context->scratch.taken;
    context->scratch.taken = taken;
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
    lmo_scratch_cache *cache = &scratch->context->scratch;
    block *idle = detach_idle(cache);
    for (block **link = &cache->taken; *link;) {
        block *each = *link;
        if (each->taker == scratch) {
            *link = each->next;
            each->next = idle;
            idle = each;
        } else {
            link = &each->next;
        }
    }
    attach_idle(cache, idle);
}

void lmo_scratch_trim(lmo_context *context)
{
    for (block *list = detach_idle(&context->scratch), *next; list; list = next) {
        next = list->next;
        free_block(&context->scratch, list);
    }
}

void lmo_scratch_trim_if_large(lmo_context *context)
{
    if (context->scratch.bytes > SPARE_BYTES)
        lmo_scratch_trim(context);
}
