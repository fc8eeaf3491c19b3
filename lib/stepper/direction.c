/* From the objective to the direction of a step. */
#include "stepper/step.h"

#include "base/context.h"
#include "linalg/arithmetic.h"
#include "norm/norm.h"

#include <math.h>

static bool has_rule(const lmo_step *step, lmo_stopping_rule rule)
{
    return step->stepper->thresholds[rule] > -(double)INFINITY;
}

static lmo_evaluation evaluation_for(const lmo_step *step)
{
    lmo_evaluation evaluation = lmo_evaluation_of(step->measure);
    evaluation.seed = step->stepper->settings.seed;
    evaluation.step = step->report.step;
    return evaluation;
}

static lmo_status follow_objective(lmo_step *step)
{
    const lmo_settings *settings = &step->stepper->settings;
    const bool wants_value = step->is_monitored || has_rule(step, LMO_STOP_ON_VALUE);
    lmo_evaluation evaluation = evaluation_for(step);
    evaluation.value = wants_value ? &step->report.value : NULL;
    evaluation.gradient = step->field;

    const double deviation = lmo_ramp_at(settings->ramps[LMO_SETTING_INJECTION], step->report.step);
    if (deviation > 0) {
        evaluation.at = step->positions;
        lmo_fill_normal(step->context, evaluation.at,
                        (lmo_stream){settings->seed, LMO_PURPOSE_INJECTION, step->report.step},
                        lmo_team_first_row(step->measure.team));
        lmo_blend(step->context, evaluation.at, deviation, evaluation.at, 1,
                  step->measure.positions);
        LMO_TRY(lmo_check_finite(step->context, evaluation.at, LMO_ERROR_NUMERICAL,
                                 "the array of perturbed particles"));
    }
    if (step->followed == step->objective) {
        evaluation.state = step->stepper->objective_state.next.data;
    } else if (wants_value) { /* which is always that of the run's own objective */
        lmo_evaluation own = evaluation;
        own.gradient.data = NULL;
        LMO_TRY(lmo_objective_compute(step->objective, &own));
        evaluation.lambda = own.lambda;
        evaluation.value = NULL;
    }
    LMO_TRY(lmo_objective_compute(step->followed, &evaluation));
    if (evaluation.value_is_unknown && has_rule(step, LMO_STOP_ON_VALUE))
        return LMO_REFUSE(step->context, "stopping on the value needs an objective that gives one");
    step->report.lambda = evaluation.lambda;
    step->step_factor = evaluation.step_factor;
    step->is_stochastic = evaluation.is_stochastic;
    return LMO_OK;
}

static lmo_status add_score(lmo_step *step, lmo_array gradient)
{
    lmo_evaluation evaluation = evaluation_for(step);
    evaluation.gradient = step->score;
    const lmo_status status = lmo_objective_compute(step->stepper->score, &evaluation);
    if (status != LMO_OK)
        return LMO_FAIL(step->context, status, "in the score, %s", step->context->message);
    lmo_blend(step->context, step->field, 1, gradient, step->report.temperature, step->score);
    return lmo_check_finite(step->context, step->field, LMO_ERROR_NUMERICAL,
                            "the particles' gradient with the score");
}

lmo_status lmo_step_find_field(lmo_step *step, lmo_array given)
{
    if (step->objective)
        LMO_TRY(follow_objective(step));
    const lmo_array gradient = step->objective ? step->field : given;
    if (step->stepper->score)
        LMO_TRY(add_score(step, gradient));
    else if (!step->stepper->bounds.data)
        step->field = gradient;
    else if (!step->objective) /* the caller's array must stay as it is */
        lmo_array_copy(step->context, step->field, given);
    lmo_bounds_project(step, step->measure.positions, step->field);
    return LMO_OK;
}

/* From the dual norms of the field. */
static lmo_status diagnose(lmo_step *step)
{
    const int64_t count = step->measure.positions.rows;
    const double *weights = step->measure.weights;
    double mean = lmo_dot(step->context, weights, step->duals, count);
    LMO_TRY(lmo_team_sum(step->measure.team, &mean, 1));
    double relative_square = 0;
    for (int64_t i = 0; i < count; i++)
        relative_square += weights[i] * (step->duals[i] / mean) * (step->duals[i] / mean);
    LMO_TRY(lmo_team_sum(step->measure.team, &relative_square, 1));
    step->report.stationarity = mean;
    /* Only rounding takes the mean square under 1. */
    step->report.kappa = relative_square < 1 ? 1 : 1 / sqrt(relative_square);
    return LMO_OK;
}

lmo_status lmo_step_find_direction(lmo_step *step)
{
    const lmo_stepper *stepper = step->stepper;
    const double beta = stepper->settings.momentum;
    const bool is_diagnosed = step->is_monitored || has_rule(step, LMO_STOP_ON_STATIONARITY);
    if (beta == 0 || is_diagnosed)
        LMO_TRY(lmo_norm_steepest(stepper->norm, step->field, step->units, step->duals));
    if (is_diagnosed)
        LMO_TRY(diagnose(step));
    if (beta == 0)
        return LMO_OK;

    /* Two phases' gradients differ in size, and the larger would drown the other for many steps. */
    lmo_array averaged = stepper->momenta.next;
    lmo_blend(step->context, averaged, step->starts_phase ? 0 : beta, stepper->momenta.present,
              1 - beta, step->field);
    if (stepper->settings.nesterov) {
        lmo_blend(step->context, step->units, beta, averaged, 1 - beta, step->field);
        averaged = step->units;
    }
    return lmo_norm_steepest(stepper->norm, averaged, step->units, step->duals);
}
