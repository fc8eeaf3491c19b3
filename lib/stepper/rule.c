/* The table of rules, with the schedule and the adaptive rules of Wu et al. (Algorithm 1), which
 * are AdaGrad-Norm (Ward et al., 2019) in the oracle's norm. */
#include "stepper/step.h"

#include "base/parallel.h"

#include <math.h>

static lmo_status follow_schedule(lmo_step *step)
{
    const lmo_settings *settings = &step->stepper->settings;
    step->report.step_size =
        lmo_ramp_at(settings->ramps[LMO_SETTING_STEP_SIZE], step->report.step) *
        (settings->tau == 1 ? step->step_factor : 1);
    return LMO_OK;
}

/* ‖vᵢ‖² in the oracle's own norm. */
static double squared_length(const lmo_step *step, int64_t i)
{
    const double dual = step->duals[i];
    return step->stepper->settings.tau == 1 ? dual * dual : dual > 0;
}

static double sum_squared_lengths(void *job, lmo_range range)
{
    const lmo_step *step = job;
    double sum = 0;
    for (int64_t i = range.begin; i < range.end; i++)
        sum += step->measure.weights[i] * squared_length(step, i);
    return sum;
}

static lmo_status adapt_globally(lmo_step *step)
{
    LMO_TRY(follow_schedule(step));
    double sum;
    LMO_TRY(lmo_step_sum(step, 1, sum_squared_lengths, step, &sum));
    step->progress.accumulator += sum;
    step->report.step_size /= sqrt(step->progress.accumulator);
    if (!isfinite(step->progress.accumulator))
        return LMO_FAIL(step->context, LMO_ERROR_NUMERICAL, "the adaptive rule's S overflows");
    return LMO_OK;
}

/* Returns Σ aᵢηᵢ. */
static double advance_accumulators(void *job, lmo_range range)
{
    const lmo_step *step = job;
    const double *present = step->stepper->rule_state.present.data;
    double *next = step->stepper->rule_state.next.data;
    double *sizes = step->sizes, sum = 0;
    const double size = step->report.step_size;
    for (int64_t i = range.begin; i < range.end; i++)
        next[i] = present[i] + squared_length(step, i);
    for (int64_t i = range.begin; i < range.end; i++) {
        sizes[i] = size / sqrt(next[i]);
        sum += step->measure.weights[i] * sizes[i];
    }
    return sum;
}

static lmo_status adapt_each(lmo_step *step)
{
    LMO_TRY(follow_schedule(step));
    double mean;
    LMO_TRY(lmo_step_sum(step, 1, advance_accumulators, step, &mean));
    step->report.step_size = mean;
    return lmo_check_finite(step->context, step->stepper->rule_state.next, LMO_ERROR_NUMERICAL,
                            "the adaptive rule's S");
}

static double sum_euclidean_squares(void *job, lmo_range range)
{
    const lmo_step *step = job;
    double sum = 0;
    for (int64_t i = range.begin; i < range.end; i++) {
        double square = 0;
        for (int64_t axis = 0; axis < step->units.cols; axis++) {
            const double unit = lmo_array_get(step->units, i, axis);
            square += unit * unit;
        }
        sum += step->measure.weights[i] * squared_length(step, i) * square;
    }
    return sum;
}

/* So that one schedule suits every norm and τ. */
static lmo_status keep_length(lmo_step *step)
{
    double sum;
    LMO_TRY(lmo_step_sum(step, step->units.cols, sum_euclidean_squares, step, &sum));
    const lmo_ramp lengths = step->stepper->settings.ramps[LMO_SETTING_STEP_SIZE];
    step->report.step_size = sum > 0 ? lmo_ramp_at(lengths, step->report.step) / sqrt(sum) : 0;
    return LMO_OK;
}

const lmo_rule lmo_rules[LMO_RULE_COUNT] = {
    [LMO_RULE_SCHEDULE] = {"off", follow_schedule, false, false},
    [LMO_RULE_ADAGRAD] = {"global", adapt_globally, false, false},
    [LMO_RULE_ADAGRAD_EACH] = {"per particle", adapt_each, true, false},
    [LMO_RULE_RPROP] = {"automatic", lmo_rprop_choose, true, true},
    [LMO_RULE_LENGTH] = {"by length", keep_length, false, false},
};
