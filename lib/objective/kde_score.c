/* The score of a Gaussian kernel density estimate. */
#include "objective/objective.h"

#include "base/parallel.h"
#include "kernel/sum.h"

#include <float.h>
#include <lmo/score.h>
#include <math.h>

typedef struct kde_score {
    lmo_objective objective;
    double bandwidth; /* 0 for Silverman's rule */
} kde_score;

typedef struct division {
    const lmo_evaluation *evaluation;
    double bandwidth;
    const double *densities;
    lmo_workspaces workspaces; /* a point each */
} division;

static lmo_status follow_silverman(lmo_context *context, lmo_measure measure, double *bandwidth)
{
    LMO_SCRATCH(scratch, context);
    double *mean = lmo_scratch_take(&scratch, measure.positions.cols, sizeof *mean);
    LMO_TRY(scratch.status);
    lmo_measure_mean(measure, mean);
    const double dimension = (double)measure.positions.cols;
    const double deviation = lmo_measure_radius(measure, mean) / sqrt(dimension);
    const double concentration =
        lmo_dot(context, measure.weights, measure.weights, measure.positions.rows);
    *bandwidth = deviation * pow(4 * concentration / (dimension + 2), 1 / (dimension + 4));
    if (!isnormal(*bandwidth))
        return LMO_FAIL(context, LMO_ERROR_NUMERICAL,
                        "Silverman's rule gives a bandwidth of %g; spread the particles, or give "
                        "a bandwidth",
                        *bandwidth);
    return LMO_OK;
}

/* Coordinate `col` of the way from row `row` of `at` to particle j, in bandwidths. */
static double offset(const division *self, int64_t row, int64_t j, int64_t col)
{
    return (lmo_array_get(self->evaluation->measure.positions, j, col) -
            lmo_array_get(self->evaluation->at, row, col)) /
           self->bandwidth;
}

static double log_share(const division *self, int64_t row, int64_t j)
{
    double square = 0;
    for (int64_t col = 0; col < self->evaluation->at.cols; col++)
        square += offset(self, row, j, col) * offset(self, row, j, col);
    return log(self->evaluation->measure.weights[j]) - square / 2;
}

/* Writes h∇ρ to `slope` and returns ρ, both in units of the largest term of ρ. */
static double sum_in_logarithms(const division *self, int64_t row, double *slope)
{
    const lmo_array positions = self->evaluation->measure.positions;
    double top = -HUGE_VAL;
    for (int64_t j = 0; j < positions.rows; j++)
        top = fmax(top, log_share(self, row, j));
    for (int64_t col = 0; col < positions.cols; col++)
        slope[col] = 0;
    double density = 0;
    for (int64_t j = 0; j < positions.rows; j++) {
        const double share = exp(log_share(self, row, j) - top);
        density += share;
        for (int64_t col = 0; col < positions.cols && share > 0; col++)
            slope[col] += share * offset(self, row, j, col);
    }
    return density;
}

/* Turns h∇ρ into ∇ρ/ρ. */
static void divide(void *job, lmo_range range)
{
    const division *self = job;
    const lmo_array gradient = self->evaluation->gradient;
    /* The kernel sum drops terms near underflow. Above this density they are lost in rounding. */
    const double least_density = gradient.dtype == LMO_F32 ? 0x1p-60 : 0x1p-860;
    double *slope = lmo_workspace(self->workspaces, range.worker);
    for (int64_t row = range.begin; row < range.end; row++) {
        double density = self->densities[row];
        if (density < least_density)
            density = sum_in_logarithms(self, row, slope);
        else
            for (int64_t col = 0; col < gradient.cols; col++)
                slope[col] = lmo_array_get(gradient, row, col);
        for (int64_t col = 0; col < gradient.cols; col++)
            lmo_array_set(gradient, row, col, slope[col] / density / self->bandwidth);
    }
}

static lmo_status evaluate(lmo_objective *objective, lmo_evaluation *evaluation)
{
    lmo_context *context = lmo_context_of(objective);
    const lmo_measure measure = evaluation->measure;
    const lmo_array at = evaluation->at;
    evaluation->value_is_unknown = true;
    if (evaluation->value)
        *evaluation->value = NAN;
    if (!evaluation->gradient.data)
        return LMO_OK;
    double bandwidth = ((const kde_score *)objective)->bandwidth;
    if (bandwidth == 0)
        LMO_TRY(follow_silverman(context, measure, &bandwidth));

    LMO_SCRATCH(scratch, context);
    double *densities = lmo_scratch_take(&scratch, at.rows, sizeof *densities);
    division job = {evaluation, bandwidth, densities,
                    lmo_scratch_take_workspaces(&scratch, at.cols, sizeof(double))};
    LMO_TRY(scratch.status);
    /* The factor h makes the gradient a pure number, which fits f32 whatever the units. */
    const lmo_sum sum = {
        .kernel = {LMO_KERNEL_GAUSSIAN, bandwidth},
        .at = at,
        .sources = {{measure.positions, measure.weights, bandwidth, densities}},
        .source_count = 1,
        .gradient = evaluation->gradient,
        .team = measure.team,
    };
    lmo_method method;
    LMO_TRY(lmo_kernel_sum(context, &sum, &method));
    lmo_parallel_for(context, at.rows, lmo_row_grain(16 * at.cols), divide, &job);
    return LMO_OK;
}

static const lmo_objective_class kde_score_class = {.evaluate = evaluate};

lmo_status lmo_objective_create_kde_score(lmo_context *context, double bandwidth,
                                          lmo_objective **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_not_negative(context, bandwidth, "bandwidth"));
    if (bandwidth > 0 && bandwidth < DBL_MIN)
        return LMO_REFUSE(context, "bandwidth is %g, too small to divide by", bandwidth);
    kde_score *self = lmo_objective_allocate(context, &kde_score_class, sizeof *self, NULL);
    if (!self)
        return LMO_ERROR_MEMORY;
    self->bandwidth = bandwidth;
    return lmo_end_constructor(LMO_OK, self, out);
}
