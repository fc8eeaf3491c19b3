/* The de-regularized MMD. With r the MMD witness at the target's points and α from its spectrum,
 * the field is MMD's for the target weights b + α, and DrMMD = (1 + λ)/λ·(MMD² - rᵀα). */
#include "objective/discrepancy.h"

#include "kernel/grid.h"
#include "kernel/sum.h"
#include "linalg/arithmetic.h"
#include "objective/drmmd_system.h"

#include <math.h>

/* For a sum that is wanted only for its norm. */
#define ROUGH_TOLERANCE 0.1

/* The state of adaptive λ. */
enum {
    LAMBDA_RATIO,
    FIRST_VALUE,
    STATE_SIZE
};

typedef struct drmmd {
    lmo_discrepancy discrepancy;
    double regularity, least_ratio;
    int64_t max_rank;
    lmo_drmmd_system system;
} drmmd;

/* The error that the solution may have, beside that of the field's own sum, given an estimate of
 * the norms of the repulsion and the attraction. The divisor is for the errors in that estimate. */
static double allowance(double tolerance, double norms)
{
    return (1 - LMO_GRID_SHARE) * tolerance * norms /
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
    const lmo_sum repulsion = {
        .kernel = self->discrepancy.kernel,
        .accuracy = {.tolerance = ROUGH_TOLERANCE},
        .at = at,
        .sources = {{measure.positions, measure.weights, 1, NULL}},
        .source_count = 1,
        .gradient = field.positions,
        .team = measure.team,
    };
    if (*allowed >= enough)
        return lmo_reserve_sum(context, &repulsion);
    lmo_method method;
    LMO_TRY(lmo_kernel_sum(context, &repulsion, &method));
    const double of_repulsion = lmo_measure_radius(field, zero);
    lmo_blend(context, field.positions, 1, field.positions, -1 / factor, evaluation->gradient);
    *allowed = allowance(tolerance, of_repulsion + lmo_measure_radius(field, zero));
    return LMO_OK;
}

/* The factorisation serves a whole run, while the tolerance is relative to norms that may become as
 * small as they like. Where it falls short, refinement makes up the rest. */
static lmo_status find_field(drmmd *self, const lmo_evaluation *evaluation,
                             lmo_drmmd_solution *solution, lmo_energies *energies)
{
    const double factor = 1 + 1 / solution->lambda;
    for (double last_error = HUGE_VAL;;) {
        LMO_TRY(lmo_discrepancy_field(&self->discrepancy, evaluation, solution->weights, factor,
                                      energies));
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

static lmo_status evaluate_with(drmmd *self, const lmo_evaluation *evaluation, double lambda,
                                double *value)
{
    const lmo_discrepancy *base = &self->discrepancy;
    const lmo_drmmd_terms terms = {base->objective.tolerance, base->lambda * self->least_ratio,
                                   self->max_rank};
    LMO_TRY(lmo_drmmd_prepare(&self->system, terms));
    LMO_SCRATCH(scratch, lmo_context_of(self));
    lmo_drmmd_solution solution = {
        .lambda = lambda,
        .weights = lmo_scratch_take(&scratch, base->target.positions.rows, sizeof(double)),
    };
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_drmmd_solve(&self->system, evaluation->measure, value != NULL, &solution));
    lmo_energies energies;
    LMO_TRY(find_field(self, evaluation, &solution, value ? &energies : NULL));
    if (value) {
        const double rest = (energies.repulsion - solution.attraction) +
                            (self->system.energy - solution.attraction) - solution.explained;
        *value = rest < 0 ? 0 : (1 + 1 / lambda) * rest / 2;
    }
    return LMO_OK;
}

static lmo_status evaluate(lmo_discrepancy *base, lmo_evaluation *evaluation)
{
    drmmd *self = (drmmd *)base;
    double *state = evaluation->state;
    if (!state || self->least_ratio == 1) {
        evaluation->lambda = base->lambda;
        return evaluate_with(self, evaluation, base->lambda, evaluation->value);
    }
    const bool is_first = state[LAMBDA_RATIO] == 0;
    const double ratio = is_first ? 1 : state[LAMBDA_RATIO];
    double value;
    LMO_TRY(evaluate_with(self, evaluation, base->lambda * ratio, &value));
    if (evaluation->value)
        *evaluation->value = value;
    evaluation->lambda = base->lambda * ratio;
    evaluation->step_factor = ratio;

    if (is_first)
        state[FIRST_VALUE] = value;
    const double progress = state[FIRST_VALUE] > 0 ? value / state[FIRST_VALUE] : 1;
    state[LAMBDA_RATIO] =
        fmin(1, fmax(self->least_ratio, pow(progress, 1 / (1 + self->regularity))));
    return LMO_OK;
}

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
    LMO_TRY(lmo_discrepancy_create(context, kernel, target, evaluate, sizeof(drmmd), dispose, out));
    drmmd *self = (drmmd *)*out;
    self->discrepancy.objective.state_size = STATE_SIZE;
    self->discrepancy.lambda = lambda;
    self->regularity = 1;
    self->least_ratio = 1;
    self->system = (lmo_drmmd_system){context, self->discrepancy.kernel, self->discrepancy.target,
                                      .is_ready = false};
    return LMO_OK;
}

static bool is_drmmd(const lmo_objective *objective)
{
    const lmo_discrepancy *base = lmo_as_discrepancy((lmo_objective *)objective);
    return base && base->evaluate == evaluate;
}

static lmo_status check_drmmd(lmo_objective *objective, const char *setting)
{
    LMO_TRY(lmo_check_self(objective, "objective"));
    if (!is_drmmd(objective))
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

lmo_status lmo_objective_set_max_rank(lmo_objective *objective, int64_t max_rank)
{
    LMO_TRY(check_drmmd(objective, "rank"));
    LMO_TRY(lmo_check_range(lmo_context_of(objective), max_rank, 0, INT64_MAX, "max_rank"));
    ((drmmd *)objective)->max_rank = max_rank;
    return LMO_OK;
}

int64_t lmo_objective_rank(const lmo_objective *objective)
{
    return objective && is_drmmd(objective) ? ((const drmmd *)objective)->system.spectrum.rank : 0;
}
