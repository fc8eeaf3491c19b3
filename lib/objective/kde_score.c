/* The score of a Gaussian kernel density estimate. */
#include "objective/objective.h"

#include "reduce/reduce.h"

#include <float.h>
#include <lmo/score.h>
#include <math.h>

typedef struct kde_score {
    lmo_objective objective;
    double bandwidth; /* 0 for Silverman's rule */
} kde_score;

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

static lmo_status evaluate(lmo_objective *objective, lmo_evaluation *evaluation)
{
    lmo_context *context = lmo_context_of(objective);
    const lmo_measure measure = evaluation->measure;
    evaluation->value_is_unknown = true;
    if (evaluation->value)
        *evaluation->value = NAN;
    if (!evaluation->gradient.data)
        return LMO_OK;
    double bandwidth = ((const kde_score *)objective)->bandwidth;
    if (bandwidth == 0)
        LMO_TRY(follow_silverman(context, measure, &bandwidth));

    LMO_SCRATCH(scratch, context);
    double *log_weights = lmo_scratch_take(&scratch, measure.positions.rows, sizeof *log_weights);
    LMO_TRY(scratch.status);
    for (int64_t i = 0; i < measure.positions.rows; i++)
        log_weights[i] = log(measure.weights[i]);
    const lmo_reduction reduction = {
        .kernel = {LMO_KERNEL_GAUSSIAN, bandwidth},
        .at = evaluation->at,
        .sources = {{measure.positions, log_weights, .factor = 1}},
        .source_count = 1,
        .gradient = evaluation->gradient,
        .in_logarithms = true,
        .team = measure.team,
    };
    return lmo_reduce(context, &reduction, NULL);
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
