/* The de-regularized MMD. With r the MMD witness at the target's points and α from its spectrum,
 * the field is MMD's for the target weights b + α, and DrMMD = (1 + λ)/λ·(MMD² - rᵀα). */
#include "objective/discrepancy.h"

#include "linalg/arithmetic.h"
#include "objective/drmmd_system.h"
#include "objective/scales.h"

#include <math.h>

/* For a sum that is wanted only for its norm. */
#define ROUGH_TOLERANCE 0.1

/* Under this, the weights' corrections magnify f32's rounding past use, so the sums are in f64. */
#define LEAST_LAMBDA_IN_F32 5e-5

/* As in the code of Chen et al. A step that follows λ further is too short to finish the run. */
#define LEAST_STEP_RATIO 0.1

/* The state of adaptive λ. Checkpoints fix its size, so a sign tells apart the runs that releases
 * 1.0 and 1.1 began, whose steps have no floor by default. */
enum {
    LAMBDA_RATIO, /* −λ/λ₀, or +λ/λ₀ in those runs */
    FIRST_VALUE,
    STATE_SIZE
};

typedef struct drmmd {
    lmo_discrepancy discrepancy;
    double regularity, least_ratio;
    double least_step_ratio; /* NaN for the default */
    int64_t max_rank;
    lmo_drmmd_system system;
} drmmd;

/* The error that the solution may have, beside that of the field's own sum, given an estimate of
 * the norms of the repulsion and the attraction. The divisor is for the errors in that estimate. */
static double allowance(double tolerance, double norms)
{
    return (1 - LMO_TOLERANCE_SHARE) * tolerance * norms /
           ((1 + ROUGH_TOLERANCE) * (1 + tolerance) * (1 + tolerance));
}

/* The allowance for a gradient that has been computed, or some lower bound that is over `enough`.
 * The gradient's own norm is such a bound, and often spares a sum. */
static lmo_status find_allowance(const drmmd *self, const lmo_evaluation *evaluation, double factor,
                                 double enough, double *allowed)
{
    lmo_context *context = lmo_context_of(self);
    const double tolerance = self->discrepancy.objective.tolerance;
    const lmo_measure measure = evaluation->measure;
    const lmo_array at = evaluation->at;
    LMO_SCRATCH(scratch, context);
    const double *zero = lmo_scratch_take_zeros(&scratch, at.cols, sizeof *zero);
    lmo_measure field = {.positions = lmo_scratch_take_like(&scratch, at),
                         .weights = measure.weights};
    if (!lmo_is_at_particles(evaluation))
        field.weights = lmo_scratch_take(&scratch, at.rows, sizeof *field.weights);
    LMO_TRY(scratch.status);
    for (int64_t i = 0; field.weights != measure.weights && i < at.rows; i++)
        field.weights[i] = 1 / (double)at.rows;

    const double norm = lmo_measure_radius(
        (lmo_measure){.positions = evaluation->gradient, .weights = field.weights}, zero);
    *allowed = allowance(tolerance, norm / factor);
    const lmo_reduction repulsion = {
        .kernel = self->discrepancy.kernel,
        .accuracy = {.tolerance = ROUGH_TOLERANCE},
        .at = at,
        .sources = {{measure.positions, measure.weights, 1, NULL, NULL}},
        .source_count = 1,
        .gradient = field.positions,
        .team = measure.team,
    };
    if (*allowed >= enough)
        return lmo_reduce_reserve(context, &repulsion);
    LMO_TRY(lmo_reduce(context, &repulsion, NULL));
    const double of_repulsion = lmo_measure_radius(field, zero);
    lmo_blend(context, field.positions, 1, field.positions, -1 / factor, evaluation->gradient);
    *allowed = allowance(tolerance, of_repulsion + lmo_measure_radius(field, zero));
    return LMO_OK;
}

/* The factorisation serves a whole run, while the tolerance is relative to norms that may become as
 * small as they like. Where it falls short, refinement makes up the rest. */
static lmo_status find_field(drmmd *self, lmo_evaluation *evaluation, lmo_drmmd_solution *solution,
                             lmo_energies *energies)
{
    const double factor = 1 + 1 / solution->lambda;
    for (double last_error = HUGE_VAL;;) {
        LMO_TRY(lmo_discrepancy_sum(
            &self->discrepancy, evaluation,
            (lmo_field){solution->weights, factor, solution->in_f64, .energies = energies}));
        const bool is_improving = solution->error > 0 && solution->error < last_error / 2;
        if (!evaluation->gradient.data || !is_improving)
            return LMO_OK;
        double allowed;
        LMO_TRY(find_allowance(self, evaluation, factor, solution->error, &allowed));
        if (!(solution->error > allowed))
            return LMO_OK;
        last_error = solution->error;
        LMO_TRY(lmo_drmmd_refine(&self->system, evaluation->measure, allowed, solution));
    }
}

/* The terms of MMD² - rᵀα cancel all but a part in 1/λ. Where rounding or the tolerance could hide
 * what is left, that is found again with more care. */
static lmo_status find_value(const drmmd *self, lmo_evaluation *evaluation,
                             const lmo_drmmd_solution *solution, lmo_energies energies,
                             double *value)
{
    const lmo_drmmd_system *system = &self->system;
    const double squared =
        (energies.repulsion - solution->attraction) + (system->energy - solution->attraction);
    const double terms = energies.repulsion + 2 * solution->attraction + system->energy;
    const bool is_f32 = evaluation->at.dtype == LMO_F32 && !solution->in_f64;
    const double of_woodbury =
        system->spectrum.weights ? fabs(solution->explained) / solution->lambda : 0;
    const double rounding =
        4 * (is_f32 ? (double)FLT_EPSILON : DBL_EPSILON) * terms + 16 * DBL_EPSILON * of_woodbury;
    double rest = squared - solution->explained;
    double error = rounding + energies.error;
    if (rest < 16 * rounding + energies.error && (is_f32 || system->terms.tolerance > 0))
        LMO_TRY(lmo_drmmd_minimum(system, evaluation->measure, solution, &rest, &error));
    const double factor = (1 + 1 / solution->lambda) / 2;
    *value = rest < 0 ? 0 : factor * rest;
    evaluation->value_error = factor * error;
    return LMO_OK;
}

static lmo_status evaluate_with(drmmd *self, lmo_evaluation *evaluation, double lambda,
                                double *value)
{
    const lmo_discrepancy *base = &self->discrepancy;
    const lmo_drmmd_terms terms = {base->objective.tolerance, base->lambda * self->least_ratio,
                                   self->max_rank};
    LMO_TRY(lmo_drmmd_prepare(&self->system, terms));
    LMO_SCRATCH(scratch, lmo_context_of(self));
    lmo_drmmd_solution solution = {
        .lambda = lambda,
        .in_f64 = evaluation->in_f64 || lambda < LEAST_LAMBDA_IN_F32,
        .weights = lmo_scratch_take(&scratch, base->target.positions.rows, sizeof(double)),
    };
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_drmmd_solve(&self->system, evaluation->measure, value != NULL, &solution));
    lmo_energies energies;
    LMO_TRY(find_field(self, evaluation, &solution, value ? &energies : NULL));
    return value ? find_value(self, evaluation, &solution, energies, value) : LMO_OK;
}

static lmo_status evaluate(lmo_objective *objective, lmo_evaluation *evaluation)
{
    drmmd *self = (drmmd *)objective;
    const lmo_discrepancy *base = &self->discrepancy;
    double *state = evaluation->state;
    if (!state || self->least_ratio == 1) {
        evaluation->lambda = base->lambda;
        return evaluate_with(self, evaluation, base->lambda, evaluation->value);
    }
    const bool is_first = state[LAMBDA_RATIO] == 0, is_older_run = state[LAMBDA_RATIO] > 0;
    const double ratio = is_first ? 1 : fabs(state[LAMBDA_RATIO]);
    double value;
    LMO_TRY(evaluate_with(self, evaluation, base->lambda * ratio, &value));
    if (evaluation->value)
        *evaluation->value = value;
    evaluation->lambda = base->lambda * ratio;
    const double by_default = is_older_run ? 0 : LEAST_STEP_RATIO;
    evaluation->step_factor =
        fmax(ratio, isnan(self->least_step_ratio) ? by_default : self->least_step_ratio);

    if (is_first)
        state[FIRST_VALUE] = value;
    const double progress = state[FIRST_VALUE] > 0 ? value / state[FIRST_VALUE] : 1;
    const double next = fmin(1, fmax(self->least_ratio, pow(progress, 1 / (1 + self->regularity))));
    state[LAMBDA_RATIO] = is_older_run ? next : -next;
    return LMO_OK;
}

const lmo_objective_class lmo_drmmd_class = {
    .check_points = lmo_discrepancy_check_points,
    .evaluate = evaluate,
    .scales = lmo_discrepancy_scales,
    .surrogate = lmo_discrepancy_surrogate,
    .is_far_from_least = lmo_discrepancy_is_far,
};

static void dispose(void *self)
{
    lmo_drmmd_free(&((drmmd *)self)->system);
    lmo_discrepancy_dispose(self);
}

lmo_status lmo_objective_create_drmmd(lmo_context *context, const lmo_kernel *kernel,
                                      const lmo_particles *target, double lambda,
                                      lmo_objective **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_positive(context, lambda, "lambda"));
    if (kernel && kernel->radial.kind == LMO_KERNEL_ENERGY)
        return LMO_REFUSE(context,
                          "DrMMD needs a positive definite kernel, which the energy kernel is not");
    LMO_TRY(lmo_discrepancy_create(context, kernel, target, &lmo_drmmd_class, sizeof(drmmd),
                                   dispose, out));
    drmmd *self = (drmmd *)*out;
    self->discrepancy.objective.state_size = STATE_SIZE;
    self->discrepancy.lambda = lambda;
    self->regularity = 1;
    self->least_ratio = 1;
    self->least_step_ratio = NAN;
    self->system = (lmo_drmmd_system){context, self->discrepancy.kernel, self->discrepancy.target,
                                      &self->discrepancy.target_cache, .is_ready = false};
    return LMO_OK;
}

static lmo_status check_drmmd(lmo_objective *objective, const char *setting)
{
    LMO_TRY(lmo_check_self(objective, "objective"));
    if (objective->class != &lmo_drmmd_class)
        return LMO_FAIL(lmo_context_of(objective), LMO_ERROR_UNSUPPORTED, "only DrMMD has a %s",
                        setting);
    return LMO_OK;
}

lmo_status lmo_objective_set_lambda(lmo_objective *objective, double lambda)
{
    LMO_TRY(check_drmmd(objective, "lambda"));
    LMO_TRY(lmo_check_positive(lmo_context_of(objective), lambda, "lambda"));
    ((drmmd *)objective)->discrepancy.lambda = lambda;
    return LMO_OK;
}

lmo_status lmo_objective_set_adaptive_lambda(lmo_objective *objective, double regularity,
                                             double least_ratio)
{
    LMO_TRY(check_drmmd(objective, "lambda"));
    if (!(regularity > 0 && regularity <= 1 && least_ratio > 0 && least_ratio <= 1))
        return LMO_REFUSE(lmo_context_of(objective),
                          "regularity is %g and least_ratio %g; both must be above 0 and at most 1",
                          regularity, least_ratio);
    drmmd *self = (drmmd *)objective;
    self->regularity = regularity;
    self->least_ratio = least_ratio;
    return LMO_OK;
}

lmo_status lmo_objective_set_least_step_ratio(lmo_objective *objective, double ratio)
{
    LMO_TRY(check_drmmd(objective, "least step ratio"));
    if (!(ratio >= 0 && ratio <= 1))
        return LMO_REFUSE(lmo_context_of(objective), "ratio is %g; it must be from 0 to 1", ratio);
    ((drmmd *)objective)->least_step_ratio = ratio;
    return LMO_OK;
}

lmo_status lmo_objective_set_max_rank(lmo_objective *objective, int64_t max_rank)
{
    LMO_TRY(check_drmmd(objective, "rank"));
    LMO_TRY(lmo_check_range(lmo_context_of(objective), max_rank, 0, INT64_MAX, "max_rank"));
    ((drmmd *)objective)->max_rank = max_rank;
    return LMO_OK;
}

int64_t lmo_objective_rank(const lmo_objective *objective)
{
    return objective && objective->class == &lmo_drmmd_class
               ? ((const drmmd *)objective)->system.spectrum.rank
               : 0;
}
