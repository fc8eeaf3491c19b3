/* From the objective to the direction of a step. */
#include "stepper/step.h"

#include "base/context.h"
#include "base/integer.h"
#include "linalg/arithmetic.h"
#include "norm/norm.h"
#include "simd/rows.h"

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
    lmo_array gradient = step->objective ? step->field : given;
    if (step->stepper->score) {
        LMO_TRY(add_score(step, gradient));
        gradient = step->field;
    } else if (!step->stepper->bounds
                    .data) { /* with bounds, the caller's array must stay as it is */
        step->field = gradient;
    }
    lmo_bounds_project_into(step, step->field, step->measure.positions, gradient);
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

/* Advances the momenta of a part of the flattened arrays, and returns that part of what the oracle
 * reads. Nesterov's form writes it to `room`, which is as large as the part. */
static lmo_array average(const lmo_step *step, int64_t begin, lmo_array room)
{
    const lmo_stepper *stepper = step->stepper;
    const double beta = stepper->settings.momentum;
    const int64_t end = begin + lmo_array_count(room);
    lmo_array read = lmo_array_rows(lmo_array_flat(step->field), begin, end);
    if (beta > 0) {
        const lmo_rows_loops *loops = LMO_LOOPS(lmo_rows_loops, step->context, room.dtype);
        const lmo_array next = lmo_array_rows(lmo_array_flat(stepper->momenta.next), begin, end);
        /* Two phases' gradients differ in size, and the larger would drown the other for many
         * steps. */
        loops->blend(next, step->starts_phase ? 0 : beta,
                     lmo_array_rows(lmo_array_flat(stepper->momenta.present), begin, end), 1 - beta,
                     read);
        if (stepper->settings.nesterov)
            loops->blend(room, beta, next, 1 - beta, read);
        read = stepper->settings.nesterov ? room : next;
    }
    return (lmo_array){read.data, room.rows, room.cols, room.dtype};
}

static void average_part(void *job, lmo_range range)
{
    const lmo_step *step = job;
    average(step, range.begin, lmo_array_rows(lmo_array_flat(step->units), range.begin, range.end));
}

void lmo_step_direct_batch(const lmo_step *step, int64_t first, lmo_array units, double *duals)
{
    lmo_norm_steepest_of_batch(step->stepper->norm, average(step, first * units.cols, units), units,
                               duals);
}

static void direct_rows(void *job, lmo_range range)
{
    const lmo_step *step = job;
    const int64_t batch_rows = lmo_batch_rows(step->units.cols);
    for (int64_t first = range.begin; first < range.end; first += batch_rows)
        lmo_step_direct_batch(
            step, first, lmo_array_rows(step->units, first, lmo_min(first + batch_rows, range.end)),
            step->duals + first);
}

lmo_status lmo_step_find_direction(lmo_step *step)
{
    const lmo_stepper *stepper = step->stepper;
    const lmo_array units = step->units;
    const bool has_momentum = stepper->settings.momentum > 0;
    if (step->is_monitored || has_rule(step, LMO_STOP_ON_STATIONARITY)) {
        LMO_TRY(lmo_norm_steepest(stepper->norm, step->field, units, step->duals));
        LMO_TRY(diagnose(step));
        if (!has_momentum)
            return LMO_OK;
    }
    if (lmo_norm_takes_batches(stepper->norm, units.cols)) {
        /* The other rules read the direction before anything moves. */
        step->defers_direction = step->phase->rule == LMO_RULE_SCHEDULE;
        if (!step->defers_direction)
            lmo_parallel_for(step->context, units.rows, lmo_row_grain(units.cols), direct_rows,
                             step);
        return LMO_OK;
    }
    lmo_array read = step->field;
    if (has_momentum) {
        lmo_parallel_for(step->context, lmo_array_count(units), lmo_row_grain(1), average_part,
                         step);
        read = stepper->settings.nesterov ? units : stepper->momenta.next;
    }
    return lmo_norm_steepest(stepper->norm, read, units, step->duals);
}
