#include "base/parallel.h"

#include "base/context.h"
#include "base/integer.h"
#include "base/pool.h"

#include <math.h>

enum {
    MAX_TERMS = 256
};

typedef struct loop {
    int64_t count, grain;
    lmo_range_fn *task;
    void *job;
} loop;

typedef struct interruptible_loop {
    lmo_context *context;
    lmo_range_fn *task;
    void *job;
    _Atomic lmo_status status;
} interruptible_loop;

typedef struct reduction {
    lmo_term_fn *task;
    void *job;
    double terms[MAX_TERMS];
} reduction;

static void run_piece(void *job, int64_t piece, int worker)
{
    const loop *self = job;
    const int64_t begin = piece * self->grain;
    self->task(self->job,
               (lmo_range){begin, lmo_min(begin + self->grain, self->count), piece, worker});
}

void lmo_parallel_for(lmo_context *context, int64_t count, int64_t grain, lmo_range_fn *task,
                      void *job)
{
    loop self = {count, grain, task, job};
    const int64_t pieces = lmo_divide_up(count, grain);
    /* The user's interrupt function may be called from a loop that has the pool. */
    if (context->pool && pieces > 1 && !context->interrupt.is_asking) {
        lmo_pool_run(context->pool, pieces, run_piece, &self);
        return;
    }
    for (int64_t piece = 0; piece < pieces; piece++)
        run_piece(&self, piece, 0);
}

static void run_unless_interrupted(void *job, lmo_range range)
{
    interruptible_loop *self = job;
    if (range.worker == 0 && self->status == LMO_OK && lmo_check_interrupt(self->context) != LMO_OK)
        self->status = LMO_ERROR_INTERRUPTED;
    if (self->status == LMO_OK)
        self->task(self->job, range);
}

lmo_status lmo_parallel_for_interruptible(lmo_context *context, int64_t count, int64_t grain,
                                          lmo_range_fn *task, void *job)
{
    interruptible_loop self = {context, task, job, LMO_OK};
    lmo_parallel_for(context, count, grain, run_unless_interrupted, &self);
    return self.status;
}

static void store_term(void *job, lmo_range range)
{
    reduction *self = job;
    self->terms[range.piece] = self->task(self->job, range);
}

static double reduce(lmo_context *context, int64_t count, int64_t grain, lmo_term_fn *task,
                     void *job, double (*combine)(double, double), double result)
{
    reduction self = {task, job, {0}};
    grain = lmo_round_up(lmo_max(1, lmo_divide_up(count, MAX_TERMS)), grain);
    lmo_parallel_for(context, count, grain, store_term, &self);
    for (int64_t piece = 0; piece * grain < count; piece++)
        result = combine(result, self.terms[piece]);
    return result;
}

static double add(double a, double b)
{
    return a + b;
}

static double larger_or_nan(double a, double b)
{
    return a > b || isnan(a) ? a : b;
}

double lmo_parallel_sum(lmo_context *context, int64_t count, int64_t grain, lmo_term_fn *task,
                        void *job)
{
    return reduce(context, count, grain, task, job, add, 0);
}

double lmo_parallel_max(lmo_context *context, int64_t count, int64_t grain, lmo_term_fn *task,
                        void *job)
{
    return reduce(context, count, grain, task, job, larger_or_nan, -INFINITY);
}
