/* Judging an automatic run by its value: whether more steps pay, and whether it beat its start. */
#include "stepper/step.h"

#include "base/integer.h"
#include "norm/norm.h"

#include <math.h>

/* A phase is reviewed after each so many steps. They paid if they lowered F by this share of what
 * the phase has, or of the F of a random sample of the target if that is less. */
enum {
    REVIEW_STEPS = 25
};
#define LEAST_PAY 3e-4

typedef enum measurement {
    VALUE,
    VALUE_IN_F64,
    VALUE_AND_STATIONARITY
} measurement;

typedef struct assessment {
    double value, error, stationarity;
} assessment;

/* Every assessment of a run draws the same slices, so that their errors mostly cancel, and not
 * those of any step, which that step has fitted. */
static lmo_evaluation evaluation_at(const lmo_step *step, lmo_array positions, double *value)
{
    lmo_measure measure = step->measure;
    measure.positions = positions;
    lmo_evaluation evaluation = lmo_evaluation_of(measure);
    evaluation.seed = ~step->stepper->settings.seed;
    evaluation.value = value;
    evaluation.value_is_relative = true;
    return evaluation;
}

static lmo_status assess(const lmo_step *step, lmo_array positions, measurement wanted,
                         assessment *out)
{
    const bool wants_stationarity = wanted == VALUE_AND_STATIONARITY;
    LMO_SCRATCH(scratch, step->context);
    lmo_evaluation evaluation = evaluation_at(step, positions, &out->value);
    evaluation.in_f64 = wanted == VALUE_IN_F64;
    if (wants_stationarity)
        evaluation.gradient = lmo_scratch_take_like(&scratch, positions);
    double *duals = lmo_scratch_take(&scratch, positions.rows, sizeof *duals);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_objective_compute(step->objective, &evaluation));
    out->error = evaluation.value_error;
    if (!wants_stationarity)
        return LMO_OK;
    lmo_bounds_project(step, positions, evaluation.gradient);
    lmo_lp_steepest(step->context, 2, evaluation.gradient, evaluation.gradient, duals);
    out->stationarity = lmo_dot(step->context, step->measure.weights, duals, positions.rows);
    return lmo_team_sum(step->measure.team, &out->stationarity, 1);
}

lmo_status lmo_step_is_at_least(const lmo_step *step, bool *is_at_least)
{
    double value;
    lmo_evaluation evaluation = evaluation_at(step, step->measure.positions, &value);
    evaluation.value_is_relative = false;
    LMO_TRY(lmo_objective_compute(step->followed, &evaluation));
    *is_at_least = value <= evaluation.value_error;
    return LMO_OK;
}

/* Where rounding hides the change in F, that is summed again in f64. Where it still does, as beside
 * a very far point, the gradient must speak. */
static lmo_status keep_the_better(lmo_step *step)
{
    bool is_better = false, is_hidden = true;
    for (measurement wanted = VALUE; is_hidden && wanted <= VALUE_AND_STATIONARITY; wanted++) {
        if (wanted == VALUE_IN_F64 && step->positions.dtype == LMO_F64)
            continue;
        assessment start = {0}, end = {0};
        LMO_TRY(assess(step, step->stepper->start, wanted, &start));
        LMO_TRY(assess(step, step->positions, wanted, &end));
        is_hidden = fabs(end.value - start.value) <= start.error + end.error;
        is_better = wanted == VALUE_AND_STATIONARITY
                        ? end.stationarity < start.stationarity / 2
                        : !(end.value >= start.value); /* a callback may give no value */
    }
    if (!is_better)
        lmo_array_copy(step->context, step->positions, step->stepper->start);
    return LMO_OK;
}

/* Leaves the phase just enough steps for its floor to fall the rest of the way. */
static void cut_short(lmo_step *step, int64_t taken)
{
    lmo_plan *plan = &step->progress.plan;
    lmo_phase *phase = step->phase;
    const int64_t next = step->report.step + 1;
    const int64_t saved = phase->end - next - lmo_max(2 * (int64_t)REVIEW_STEPS, taken / 4);
    if (saved <= 0)
        return;
    phase->first_floor = lmo_phase_floor(phase, next);
    phase->decay_start = next;
    phase->end -= saved;
    while (++phase < plan->phases + plan->phase_count) {
        phase->decay_start -= saved;
        phase->end -= saved;
    }
}

static lmo_status review_progress(lmo_step *step)
{
    lmo_plan *plan = &step->progress.plan;
    const int64_t begin = lmo_plan_phase_begin(plan, (int)(step->phase - plan->phases));
    const int64_t taken = step->report.step - begin;
    if (taken % REVIEW_STEPS != 0 || step->phase->decay_start > begin)
        return LMO_OK;
    double value;
    lmo_evaluation evaluation = evaluation_at(step, step->measure.positions, &value);
    LMO_TRY(lmo_objective_compute(step->followed, &evaluation));
    if (taken == 0)
        plan->opening_value = value;

    const double *weights = step->measure.weights;
    double concentration = lmo_dot(step->context, weights, weights, step->measure.positions.rows);
    LMO_TRY(lmo_team_sum(step->measure.team, &concentration, 1));
    const double unit = step->phase->gradient_unit;
    const double of_a_sample = unit > 0 ? unit * plan->scales.spread * concentration / 2 : HUGE_VAL;
    const double least_pay = LEAST_PAY * fmin(of_a_sample, fmax(plan->opening_value - value, 0));
    const bool is_resolved = evaluation.value_error < 0.01 * of_a_sample;
    if (taken > 0 && is_resolved && plan->recent_value - value <= least_pay)
        cut_short(step, taken);
    plan->recent_value = value;
    return LMO_OK;
}

lmo_status lmo_step_review(lmo_step *step)
{
    const lmo_stepper *stepper = step->stepper;
    const int64_t number = step->report.step;
    if (!step->rule->is_automatic || number >= lmo_plan_end(&step->progress.plan))
        return LMO_OK;
    if (number == 0) {
        lmo_array_copy(step->context, stepper->start, step->measure.positions);
        lmo_bounds_clip(step, stepper->start);
    }
    if (stepper->settings.ends_early)
        LMO_TRY(review_progress(step));
    if (!lmo_step_descends_f_alone(step))
        return LMO_OK;
    if (number + 1 == lmo_plan_end(&step->progress.plan))
        return keep_the_better(step);
    if (number > 0 || stepper->settings.anneals)
        return LMO_OK;
    /* This brings out the objective's errors before anything has moved, and takes its memory. */
    LMO_TRY(assess(step, stepper->start, VALUE, &(assessment){0}));
    return assess(step, stepper->start, VALUE_AND_STATIONARITY, &(assessment){0});
}
