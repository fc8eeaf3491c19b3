/* The loop of steps: committing each, calling the monitor, and ending. */
#include "stepper/step.h"

#include "base/context.h"
#include "base/view.h"
#include "particles/particles.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static lmo_step begin_step(const lmo_stepper *stepper)
{
    const lmo_settings *settings = &stepper->settings;
    const lmo_progress *progress = &stepper->progress;
    const lmo_leg manual = {
        .step_size = lmo_course_at(settings->courses[LMO_SETTING_STEP_SIZE], progress->step)};
    double temperature = lmo_course_at(settings->courses[LMO_SETTING_TEMPERATURE], progress->step);
    if (settings->annealing)
        temperature /= log(M_E + progress->clock);
    return (lmo_step){
        .context = lmo_context_of(stepper),
        .stepper = stepper,
        .leg = settings->budget > 0 ? lmo_plan_leg(&stepper->plan, progress->step) : manual,
        .progress = *progress,
        .report = {progress->step, NAN, NAN, NAN, NAN, temperature, NAN},
        .is_monitored = stepper->monitor && progress->step % stepper->monitor_every == 0,
    };
}

static lmo_status take_memory(lmo_scratch *scratch, lmo_step *step)
{
    const lmo_array positions = step->measure.positions;
    step->field = lmo_scratch_take_like(scratch, positions);
    step->units = lmo_scratch_take_like(scratch, positions);
    step->positions = lmo_scratch_take_like(scratch, positions);
    step->duals = lmo_scratch_take(scratch, positions.rows, sizeof *step->duals);
    if (step->stepper->score)
        step->score = lmo_scratch_take_like(scratch, positions);
    return scratch->status;
}

/* On meeting another objective than the last step's. */
static lmo_status take_up(lmo_step *step, const lmo_objective *objective)
{
    const lmo_stepper *stepper = step->stepper;
    if (stepper->objective_serial != 0)
        memset(step->progress.objective_state, 0, sizeof step->progress.objective_state);
    return stepper->settings.budget > 0
               ? lmo_plan_check_objective(&stepper->plan, objective, step->measure)
               : LMO_OK;
}

/* Leaves *outcome alone unless a rule is met. */
static lmo_status apply_stopping_rules(const lmo_step *step, lmo_objective *objective,
                                       lmo_outcome *outcome)
{
    const double *thresholds = step->stepper->thresholds;
    if (step->report.value <= thresholds[LMO_STOP_ON_VALUE]) {
        *outcome = LMO_OUTCOME_CONVERGED;
    } else if (!step->leg.long_range &&
               step->report.stationarity <= thresholds[LMO_STOP_ON_STATIONARITY]) {
        /* With an entropy, the objective's own least is not where the flow should rest. */
        bool stalled = false;
        if (objective && objective->class->is_far_from_least && !step->stepper->score)
            LMO_TRY(objective->class->is_far_from_least(objective, step->measure, &stalled));
        *outcome = stalled ? LMO_OUTCOME_STALLED : LMO_OUTCOME_CONVERGED;
    }
    return LMO_OK;
}

static void swap(lmo_twin *twin)
{
    *twin = (lmo_twin){twin->next, twin->present};
}

static void commit(lmo_stepper *stepper, const lmo_step *step, const lmo_objective *objective)
{
    lmo_particles_move(stepper->particles, step->positions);
    swap(&stepper->momenta);
    swap(&stepper->accumulators);
    stepper->progress = step->progress;
    stepper->progress.step++;
    if (objective)
        stepper->objective_serial = objective->handle.serial;
}

static lmo_status take_step(lmo_stepper *stepper, lmo_step *step, lmo_objective *objective,
                            lmo_array given, lmo_outcome *outcome)
{
    LMO_TRY(lmo_stepper_check_settings(stepper, objective != NULL));
    LMO_TRY(lmo_context_start(step->context));
    LMO_HOLD(held_stepper, stepper);
    LMO_HOLD(held_particles, stepper->particles);
    LMO_SCRATCH(scratch, step->context);
    LMO_TRY(lmo_particles_measure(stepper->particles, &step->measure));
    LMO_TRY(take_memory(&scratch, step));
    if (objective && objective->handle.serial != stepper->objective_serial)
        LMO_TRY(take_up(step, objective));

    LMO_TRY(lmo_step_find_field(step, objective, given));
    LMO_TRY(lmo_step_find_direction(step));
    LMO_TRY(apply_stopping_rules(step, objective, outcome));
    if (*outcome != LMO_OUTCOME_STEPS_DONE)
        return LMO_OK;
    LMO_TRY(lmo_step_move(step));
    commit(stepper, step, objective);
    return LMO_OK;
}

static lmo_status take_steps(lmo_stepper *stepper, lmo_objective *objective, lmo_array given,
                             int64_t steps)
{
    lmo_context *context = lmo_context_of(stepper);
    lmo_outcome outcome = LMO_OUTCOME_STEPS_DONE;
    for (int64_t done = 0; done < steps && outcome == LMO_OUTCOME_STEPS_DONE; done++) {
        lmo_step step = begin_step(stepper);
        const lmo_status status = take_step(stepper, &step, objective, given, &outcome);
        if (status != LMO_OK)
            return LMO_FAIL(context, status, "step %" PRId64 ": %s", step.report.step,
                            context->message);
        if (!step.is_monitored || outcome != LMO_OUTCOME_STEPS_DONE)
            continue;
        const int code = stepper->monitor(stepper->monitor_user, &step.report);
        if (code != 0) {
            context->callback_code = code;
            outcome = LMO_OUTCOME_STOPPED;
        }
    }
    stepper->outcome = outcome;
    return LMO_OK;
}

static lmo_status run(lmo_stepper *stepper, lmo_objective *objective, lmo_array given,
                      int64_t steps)
{
    stepper->outcome = LMO_OUTCOME_NONE;
    stepper->running = true;
    const lmo_status status = take_steps(stepper, objective, given, steps);
    stepper->running = false;
    return status;
}

static lmo_status check_ready(const lmo_stepper *stepper)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    if (stepper->running)
        return LMO_REFUSE(lmo_context_of(stepper), "a stepper cannot step from its own monitor");
    return lmo_check_self(stepper->particles, "the stepper's particles");
}

lmo_status lmo_stepper_run(lmo_stepper *stepper, lmo_objective *objective, int64_t steps)
{
    LMO_TRY(check_ready(stepper));
    lmo_context *context = lmo_context_of(stepper);
    LMO_TRY(lmo_check_handle(context, objective, "objective"));
    LMO_TRY(lmo_check_range(context, steps, 0, INT64_MAX, "steps"));
    LMO_KEEP(kept_stepper, stepper);
    LMO_KEEP(kept_objective, objective);
    return run(stepper, objective, (lmo_array){0}, steps);
}

lmo_status lmo_stepper_step(lmo_stepper *stepper, lmo_view gradients)
{
    LMO_TRY(check_ready(stepper));
    lmo_context *context = lmo_context_of(stepper);
    LMO_TRY(lmo_check_view_like(context, gradients, stepper->particles->measure.positions,
                                "gradients"));
    LMO_KEEP(kept_stepper, stepper);
    LMO_SCRATCH(scratch, context);
    lmo_array given;
    LMO_TRY(lmo_view_borrow(&scratch, gradients, "gradients", &given));
    return run(stepper, NULL, given, 1);
}
