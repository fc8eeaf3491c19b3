/* The ℓp norms. */
#include "norm/norm.h"

#include "base/parallel.h"
#include "simd/lp.h"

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

static lmo_status steepest(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                           double *duals)
{
    lmo_context *context = lmo_context_of(norm);
    lp_job job = {LMO_LOOPS(lmo_lp_loops, context, gradients.dtype), norm->p, gradients, units,
                  duals};
    lmo_parallel_for(context, gradients.rows, lmo_row_grain(gradients.cols), steepest_rows, &job);
    return LMO_OK;
}

lmo_status lmo_norm_create_lp(lmo_context *context, double p, lmo_norm **out)
{
    static const lmo_norm_class lp = {.steepest = steepest};
    LMO_BEGIN_CONSTRUCTOR(context, out);
    if (!(p >= 1))
        return LMO_REFUSE(context, "p is %g; it must be at least 1", p);
    lmo_norm *norm = lmo_handle_create(context, sizeof *norm, NULL);
    if (!norm)
        return LMO_ERROR_MEMORY;
    norm->class = &lp;
    norm->p = p;
    *out = norm;
    return LMO_OK;
}
