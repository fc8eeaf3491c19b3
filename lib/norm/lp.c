/* The ℓp norms. */
#include "norm/norm.h"

#include "base/parallel.h"
#include "simd/lp.h"

#include <math.h>

typedef struct lp_job {
    const lmo_lp_loops *loops;
    double p;
    lmo_array gradients, units;
    double *duals;
} lp_job;

static void steepest_rows(void *job, lmo_range range)
{
    const lp_job *self = job;
    self->loops->steepest(self->p, lmo_array_rows(self->gradients, range.begin, range.end),
                          lmo_array_rows(self->units, range.begin, range.end),
                          self->duals + range.begin);
}

void lmo_lp_steepest(lmo_context *context, double p, lmo_array gradients, lmo_array units,
                     double *duals)
{
    lp_job job = {LMO_LOOPS(lmo_lp_loops, context, gradients.dtype), p, gradients, units, duals};
    lmo_parallel_for(context, gradients.rows, lmo_row_grain(gradients.cols), steepest_rows, &job);
}

static lmo_status steepest(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                           double *duals)
{
    lmo_lp_steepest(lmo_context_of(norm), norm->p, gradients, units, duals);
    return LMO_OK;
}

/* A norm is the dual of its dual. */
static lmo_status measure(const lmo_norm *norm, lmo_side side, lmo_array points, double *lengths)
{
    const double q = norm->p == 1 ? (double)INFINITY : 1 + 1 / (norm->p - 1);
    LMO_SCRATCH(scratch, lmo_context_of(norm));
    const lmo_array units = lmo_scratch_take_like(&scratch, points);
    LMO_TRY(scratch.status);
    lmo_lp_steepest(scratch.context, side == LMO_DUAL ? norm->p : q, points, units, lengths);
    return LMO_OK;
}

static void steepest_of_batch(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                              double *duals)
{
    LMO_LOOPS(lmo_lp_loops, lmo_context_of(norm), units.dtype)
        ->steepest(norm->p, gradients, units, duals);
}

const lmo_norm_class lmo_lp_norm = {LMO_TAG_LP, steepest, measure, steepest_of_batch};

lmo_status lmo_norm_create_lp(lmo_context *context, double p, lmo_norm **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    if (!(p >= 1))
        return LMO_REFUSE(context, "p is %g; it must be at least 1", p);
    LMO_TRY(lmo_norm_create(context, &lmo_lp_norm, out));
    (*out)->p = p;
    return LMO_OK;
}
