/* The de-regularized MMD. With r the MMD witness at the target's points and α from its spectrum,
 * the field is MMD's for the target weights b + α, and DrMMD = (1 + λ)/λ·(MMD² - rᵀα). */
#include "objective/discrepancy.h"

#include "kernel/spectrum.h"
#include "kernel/sum.h"

#include <math.h>

/* The state of adaptive λ. */
enum {
    LAMBDA_RATIO,
    FIRST_VALUE,
    STATE_SIZE
};

typedef struct drmmd {
    lmo_discrepancy discrepancy;
    double regularity, least_ratio;
    lmo_spectrum spectrum; /* empty until the first evaluation */
} drmmd;

static lmo_status prepare(drmmd *self, double lambda)
{
    lmo_discrepancy *base = &self->discrepancy;
    lmo_context *context = lmo_context_of(self);
    if (!self->spectrum.values)
        LMO_TRY(lmo_spectrum_create(context, base->kernel, base->target, &self->spectrum));
    const double least = lmo_spectrum_least_lambda(self->spectrum);
    if (lambda < least)
        return LMO_FAIL(
            context, LMO_ERROR_NUMERICAL,
            "lambda is %g, which is lost in rounding for this target; raise lambda above %.2g",
            lambda, least);
    return lmo_discrepancy_know_target(base);
}

static lmo_status evaluate_with(drmmd *self, const lmo_evaluation *evaluation, double lambda,
                                double *value)
{
    lmo_discrepancy *base = &self->discrepancy;
    lmo_context *context = lmo_context_of(self);
    const lmo_measure measure = evaluation->measure;
    const lmo_measure target = base->target;
    const int64_t count = target.positions.rows;
    LMO_TRY(prepare(self, lambda));
    LMO_SCRATCH(scratch, context);
    double *r = lmo_scratch_take(&scratch, count, sizeof *r);
    double *weights = lmo_scratch_take(&scratch, count, sizeof *weights);
    LMO_TRY(scratch.status);

    const lmo_sum at_target = {
        .kernel = base->kernel,
        .at = target.positions,
        .sources = {{measure.positions, measure.weights, 1, r}},
        .source_count = 1,
    };
    lmo_method method;
    LMO_TRY(lmo_kernel_sum(context, &at_target, &method));
    const double attraction = value ? lmo_dot(context, target.weights, r, count) : 0;
    for (int64_t j = 0; j < count; j++)
        r[j] -= base->target_potential[j];
    LMO_TRY(lmo_spectrum_solve(context, self->spectrum, lambda, r, weights));
    const double explained = value ? lmo_dot(context, r, weights, count) : 0;
    for (int64_t j = 0; j < count; j++)
        weights[j] += target.weights[j];

    const double factor = 1 + 1 / lambda;
    lmo_energies energies;
    LMO_TRY(lmo_discrepancy_field(base, evaluation, weights, factor, value ? &energies : NULL));
    if (value) {
        const double rest =
            (energies.repulsion - attraction) + (base->target_energy - attraction) - explained;
        *value = rest < 0 ? 0 : factor * rest / 2;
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
    lmo_spectrum_free(((drmmd *)self)->spectrum);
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
    return LMO_OK;
}

static lmo_status check_drmmd(lmo_objective *objective)
{
    LMO_TRY(lmo_check_self(objective, "objective"));
    const lmo_discrepancy *base = lmo_as_discrepancy(objective);
    if (!base || base->evaluate != evaluate)
        return LMO_FAIL(lmo_context_of(objective), LMO_ERROR_UNSUPPORTED,
                        "only DrMMD has a lambda");
    return LMO_OK;
}

lmo_status lmo_objective_set_lambda(lmo_objective *objective, double lambda)
{
    LMO_TRY(check_drmmd(objective));
    LMO_TRY(lmo_check_positive(lmo_context_of(objective), lambda, "lambda"));
    ((drmmd *)objective)->discrepancy.lambda = lambda;
    return LMO_OK;
}

lmo_status lmo_objective_set_adaptive_lambda(lmo_objective *objective, double regularity,
                                             double least_ratio)
{
    LMO_TRY(check_drmmd(objective));
    if (!(regularity > 0 && regularity <= 1 && least_ratio > 0 && least_ratio <= 1))
        return LMO_REFUSE(lmo_context_of(objective),
                          "regularity is %g and least_ratio %g; both must be above 0 and at most 1",
                          regularity, least_ratio);
    drmmd *self = (drmmd *)objective;
    self->regularity = regularity;
    self->least_ratio = least_ratio;
    return LMO_OK;
}
