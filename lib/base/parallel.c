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
    if (context->pool && pieces > 1) {
        lmo_pool_run(context->pool, pieces, run_piece, &self);
        return;
    }
    for (int64_t piece = 0; piece < pieces; piece++)
        run_piece(&self, piece, 0);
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
