/* Stein variational gradient descent. */
#include "objective/objective.h"

#include "linalg/arithmetic.h"
#include "particles/statistics.h"
#include "reduce/reduce.h"

#include <lmo/svgd.h>
#include <math.h>

typedef struct svgd {
    lmo_objective objective;
    lmo_objective *potential;
    lmo_radial kernel; /* a bandwidth of 0 follows the particles */
} svgd;

static lmo_status check_points(const lmo_objective *objective, lmo_array points)
{
    return lmo_objective_check_points(((const svgd *)objective)->potential, points);
}

static lmo_status follow_median(lmo_context *context, lmo_measure measure, double *bandwidth)
{
    LMO_SCRATCH(scratch, context);
    double *centre = lmo_scratch_take(&scratch, measure.positions.cols, sizeof *centre);
    LMO_TRY(scratch.status);
    lmo_spread spread;
    LMO_TRY(lmo_measure_spread(context, measure, centre, &spread));
    *bandwidth = spread.median / sqrt(2 * log1p((double)measure.positions.rows));
    if (!isnormal(*bandwidth))
        return LMO_FAIL(context, LMO_ERROR_NUMERICAL,
                        "the median distance gives a bandwidth of %g; spread the particles, or "
                        "give a bandwidth",
                        *bandwidth);
    return LMO_OK;
}

static lmo_status evaluate(lmo_objective *objective, lmo_evaluation *evaluation)
{
    const svgd *self = (const svgd *)objective;
    lmo_context *context = lmo_context_of(self);
    const lmo_measure measure = evaluation->measure;
    evaluation->value_is_unknown = true;
    if (evaluation->value)
        *evaluation->value = NAN;
    if (!evaluation->gradient.data)
        return LMO_OK;
    lmo_radial kernel = self->kernel;
    if (kernel.bandwidth == 0)
        LMO_TRY(follow_median(context, measure, &kernel.bandwidth));

    LMO_SCRATCH(scratch, context);
    lmo_evaluation inner = *evaluation;
    inner.at = measure.positions;
    inner.value = NULL;
    inner.gradient = lmo_scratch_take_like(&scratch, measure.positions);
    const lmo_array smoothed = lmo_scratch_take_like(&scratch, evaluation->at);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_check_self(self->potential, "the potential"));
    LMO_TRY(lmo_objective_compute(self->potential, &inner));
    evaluation->is_stochastic = inner.is_stochastic;

    /* For a radial kernel, -∇ₓk(x, z) is the gradient in z. */
    const lmo_reduction reduction = {
        .kernel = kernel,
        .at = evaluation->at,
        .sources = {{measure.positions, measure.weights, .factor = 1}},
        .source_count = 1,
        .gradient = evaluation->gradient,
        .columns = inner.gradient,
        .column_sums = smoothed,
        .team = measure.team,
    };
    LMO_TRY(lmo_reduce(context, &reduction, NULL));
    lmo_blend(context, evaluation->gradient, 1, evaluation->gradient, 1, smoothed);
    return LMO_OK;
}

static void dispose(void *self)
{
    lmo_release(((svgd *)self)->potential);
}

static const lmo_objective_class svgd_class = {.check_points = check_points, .evaluate = evaluate};

lmo_status lmo_objective_create_svgd(lmo_context *context, lmo_objective *potential,
                                     lmo_kernel_kind kind, double bandwidth, lmo_objective **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_handle(context, potential, "potential"));
    if (kind == LMO_KERNEL_ENERGY)
        return LMO_REFUSE(context, "SVGD needs a positive definite kernel, which energy is not");
    lmo_kernel *checked;
    LMO_TRY(lmo_kernel_create(context, kind, bandwidth == 0 ? 1 : bandwidth, &checked));
    lmo_kernel_destroy(checked);
    svgd *self = lmo_objective_allocate(context, &svgd_class, sizeof *self, dispose);
    if (!self)
        return LMO_ERROR_MEMORY;
    self->potential = lmo_retain(potential);
    self->kernel = (lmo_radial){kind, bandwidth};
    self->objective.state_size = potential->state_size;
    self->objective.state_per_particle = potential->state_per_particle;
    return lmo_end_constructor(LMO_OK, self, out);
}
