#include "base/context.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/pool.h"
#include "base/quota.h"

#include <stdlib.h>

#define SECONDS_BETWEEN_INTERRUPTS 0.1

enum {
    MAX_THREADS = 1024
};

static int32_t default_threads(void)
{
    int64_t processors = lmo_min(lmo_process_quota().processors, lmo_allowed_processors());
    /* Job schedulers and process pools ration threads by this. A list's first entry is ours. */
    const char *ration = getenv("OMP_NUM_THREADS");
    const int64_t limit = ration ? strtoll(ration, NULL, 10) : 0;
    if (limit > 0)
        processors = lmo_min(processors, limit);
    return (int32_t)lmo_max(1, lmo_min(processors, MAX_THREADS));
}

static lmo_isa widest_isa(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return LMO_ISA_PORTABLE;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        return LMO_ISA_AVX512;
    return LMO_ISA_AVX2;
#else
    return LMO_ISA_PORTABLE;
#endif
}

lmo_status lmo_check_idle(lmo_context *context)
{
    if (!context)
        return LMO_ERROR_ARGUMENT;
    if (context->held > 0)
        return LMO_REFUSE(context, "the context's settings cannot change from a callback");
    return LMO_OK;
}

static void stop_threads(lmo_context *context)
{
    lmo_pool_destroy(context->pool);
    context->pool = NULL;
}

lmo_status lmo_context_create(lmo_context **out)
{
    if (!out)
        return LMO_ERROR_ARGUMENT;
    *out = lmo_aligned_alloc((size_t)lmo_round_up(sizeof **out, LMO_ALIGNMENT));
    if (!*out)
        return LMO_ERROR_MEMORY;
    **out = (lmo_context){.references = 1, .threads = default_threads(), .isa = widest_isa()};
    return LMO_OK;
}

void lmo_context_destroy(lmo_context *context)
{
    if (!context || --context->references > 0)
        return;
    stop_threads(context);
    if (context->device)
        context->close_device(context->device);
    lmo_scratch_trim(context);
    lmo_free(context);
}

lmo_status lmo_context_start(lmo_context *context)
{
    if (context->pool && lmo_pool_was_forked(context->pool))
        stop_threads(context);
    if (context->pool || context->threads == 1)
        return LMO_OK;
    return lmo_pool_create(context, context->threads, &context->pool);
}

lmo_status lmo_context_set_threads(lmo_context *context, int32_t threads)
{
    LMO_TRY(lmo_check_idle(context));
    LMO_TRY(lmo_check_range(context, threads, 0, MAX_THREADS, "threads"));
    stop_threads(context);
    context->threads = threads > 0 ? threads : default_threads();
    return LMO_OK;
}

int32_t lmo_context_threads(const lmo_context *context)
{
    return context ? context->threads : 0;
}

lmo_status lmo_context_set_isa_limit(lmo_context *context, lmo_isa limit)
{
    LMO_TRY(lmo_check_idle(context));
    LMO_TRY(
        LMO_CHECK_CHOICE(context, limit, "limit", LMO_ISA_PORTABLE, LMO_ISA_AVX2, LMO_ISA_AVX512));
    context->isa = (lmo_isa)lmo_min(limit, widest_isa());
    return LMO_OK;
}

lmo_isa lmo_context_isa(const lmo_context *context)
{
    return context ? context->isa : LMO_ISA_PORTABLE;
}

lmo_status lmo_context_set_interrupt(lmo_context *context, lmo_interrupt_fn interrupt, void *user)
{
    LMO_TRY(lmo_check_idle(context));
    context->interrupt.ask = interrupt;
    context->interrupt.user = user;
    context->interrupt.due = 0;
    return LMO_OK;
}

lmo_status lmo_check_interrupt(lmo_context *context)
{
    if (!context->interrupt.ask || context->interrupt.is_asking ||
        lmo_seconds_now() < context->interrupt.due)
        return LMO_OK;
    context->held++;
    context->interrupt.is_asking = true;
    const int code = context->interrupt.ask(context->interrupt.user);
    context->interrupt.is_asking = false;
    context->held--;
    context->interrupt.due = lmo_seconds_now() + SECONDS_BETWEEN_INTERRUPTS;
    return code == 0 ? LMO_OK
                     : LMO_FAIL(context, LMO_ERROR_INTERRUPTED, "the call was interrupted");
}

const char *lmo_isa_name(lmo_isa isa)
{
    switch (isa) {
    case LMO_ISA_PORTABLE:
        return "portable";
    case LMO_ISA_AVX2:
        return "avx2";
    case LMO_ISA_AVX512:
        return "avx512";
    default:
        return "unknown";
    }
}

const char *lmo_context_message(const lmo_context *context)
{
    return context ? context->message : "the context is NULL";
}

int lmo_context_callback_code(const lmo_context *context)
{
    return context ? context->callback_code : 0;
}
