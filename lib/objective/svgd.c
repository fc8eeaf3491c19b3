/* Stein variational gradient descent. */
#include "objective/objective.h"

#include "linalg/arithmetic.h"
#include "particles/statistics.h"
#include "reduce/reduce.h"

#include <lmo/svgd.h>
#include <math.h>

/* Joining the two terms pays from this dimension, and loses few digits to cancellation while no
 * coordinate is so many bandwidths from the mean. */
enum {
    LEAST_JOINED_DIMENSION = 16,
    MAX_JOINED_REACH = 16
};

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

/* Adds the repulsion to the column sums. For a radial kernel, -∇ₓk(x, z) is the gradient in z. */
static lmo_status sum_apart(lmo_context *context, lmo_reduction reduction)
{
    LMO_SCRATCH(scratch, context);
    reduction.gradient = lmo_scratch_take_like(&scratch, reduction.at);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_reduce(context, &reduction, NULL));
    lmo_blend(context, reduction.column_sums, 1, reduction.column_sums, 1, reduction.gradient);
    return LMO_OK;
}

static bool is_near(lmo_array points, const double *mean, double bandwidth)
{
    for (int64_t row = 0; row < points.rows; row++)
        for (int64_t col = 0; col < points.cols; col++)
            if (fabs(lmo_array_get(points, row, col) - mean[col]) > MAX_JOINED_REACH * bandwidth)
                return false;
    return true;
}

static void add_offset(lmo_array to, lmo_array points, int64_t row, const double *mean,
                       double factor)
{
    for (int64_t col = 0; col < to.cols; col++) {
        const double offset = lmo_array_get(points, row, col) - mean[col];
        lmo_array_set(to, row, col, lmo_array_get(to, row, col) + factor * offset);
    }
}

/* The Gaussian's repulsion is Σ aⱼ k·(xⱼ - z)/σ², so the xⱼ can join the columns, and the potential
 * takes care of z: d + 1 sums in place of 2d. */
static lmo_status sum_joined(lmo_context *context, lmo_reduction reduction, const double *mean)
{
    LMO_SCRATCH(scratch, context);
    lmo_source *source = &reduction.sources[0];
    source->potential = lmo_scratch_take(&scratch, reduction.at.rows, sizeof(double));
    LMO_TRY(scratch.status);
    const double rate = pow(reduction.kernel.bandwidth, -2);
    for (int64_t row = 0; row < source->points.rows; row++)
        add_offset(reduction.columns, source->points, row, mean, rate);
    LMO_TRY(lmo_reduce(context, &reduction, NULL));
    for (int64_t row = 0; row < reduction.at.rows; row++)
        add_offset(reduction.column_sums, reduction.at, row, mean, -rate * source->potential[row]);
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
    double *mean = lmo_scratch_take(&scratch, measure.positions.cols, sizeof *mean);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_check_self(self->potential, "the potential"));
    LMO_TRY(lmo_objective_compute(self->potential, &inner));
    evaluation->is_stochastic = inner.is_stochastic;

    const lmo_reduction reduction = {
        .kernel = kernel,
        .at = evaluation->at,
        .sources = {{measure.positions, measure.weights, .factor = 1}},
        .source_count = 1,
        .columns = inner.gradient,
        .column_sums = evaluation->gradient,
        .team = measure.team,
    };
    if (kernel.kind != LMO_KERNEL_GAUSSIAN || measure.positions.cols < LEAST_JOINED_DIMENSION)
        return sum_apart(context, reduction);
    lmo_measure_mean(measure, mean);
    const bool is_compact = is_near(measure.positions, mean, kernel.bandwidth);
    return is_compact ? sum_joined(context, reduction, mean) : sum_apart(context, reduction);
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
