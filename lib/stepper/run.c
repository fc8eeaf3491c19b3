/* The loop of steps: committing each, calling the monitor, and ending. */
#include "stepper/step.h"

#include "base/context.h"
#include "base/integer.h"
#include "base/view.h"
#include "particles/particles.h"
#include "stepper/settings_words.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool is_monitored(const lmo_stepper *stepper, int64_t step)
{
    return stepper->monitor && step % stepper->monitor_every == 0;
}

static void begin_step(const lmo_stepper *stepper, lmo_objective *objective, lmo_step *step)
{
    const lmo_settings *settings = &stepper->settings;
    const int64_t number = stepper->progress.step;
    double temperature = lmo_ramp_at(settings->ramps[LMO_SETTING_TEMPERATURE], number);
    if (settings->annealing)
        temperature /= log(M_E + stepper->progress.clock);
    *step = (lmo_step){
        .context = lmo_context_of(stepper),
        .stepper = stepper,
        .progress = stepper->progress,
        .objective = objective,
        .followed = objective,
        .report = {number, NAN, NAN, NAN, NAN, temperature, NAN},
        .is_monitored = is_monitored(stepper, number),
        .step_factor = 1,
    };
    lmo_plan *plan = &step->progress.plan;
    const int phase = lmo_plan_phase_at(plan, number);
    step->phase = &plan->phases[phase];
    step->rule = &lmo_rules[step->phase->rule];
    step->starts_phase = number == lmo_plan_phase_begin(plan, phase);
}

static lmo_status take_memory(lmo_scratch *scratch, lmo_step *step)
{
    const lmo_array positions = step->measure.positions;
    step->field = lmo_scratch_take_like(scratch, positions);
    step->units = lmo_scratch_take_like(scratch, positions);
    step->positions = lmo_scratch_take_like(scratch, positions);
    step->duals = lmo_scratch_take(scratch, positions.rows, sizeof *step->duals);
    if (step->rule->per_particle)
        step->sizes = lmo_scratch_take(scratch, positions.rows, sizeof *step->sizes);
    if (step->stepper->score)
        step->score = lmo_scratch_take_like(scratch, positions);
    return scratch->status;
}

/* Readies the next half of the objective's state, which starts from zeros for another objective
 * than the last step's. */
static lmo_status carry_state(lmo_stepper *stepper, const lmo_step *step)
{
    const lmo_objective *objective = step->objective;
    lmo_double_buffer *state = &stepper->objective_state;
    const int64_t size =
        objective ? lmo_max(LMO_LEAST_STATE, lmo_objective_state_size(objective, step->measure))
                  : state->present.rows;
    LMO_TRY(lmo_stepper_reserve_state(stepper, size));
    const bool is_another = objective && stepper->objective_serial != 0 &&
                            stepper->objective_serial != objective->handle.serial;
    if (is_another || state->present.rows != size)
        memset(state->next.data, 0, lmo_array_bytes(state->next));
    else
        lmo_array_copy(step->context, state->next, state->present);
    return LMO_OK;
}

static lmo_status find_followed(lmo_step *step)
{
    lmo_objective *objective = step->objective;
    if (step->rule->is_automatic && objective->handle.serial != step->stepper->objective_serial)
        LMO_TRY(lmo_plan_check_objective(&step->progress.plan, objective, step->measure));
    return step->phase->objective == LMO_FOLLOW_SURROGATE
               ? objective->class->surrogate(objective, &step->followed)
               : LMO_OK;
}

static lmo_status is_stalled(const lmo_step *step, bool *stalled)
{
    lmo_objective *objective = step->objective;
    /* With an entropy, the objective's own least is not where the flow should rest. */
    if (!objective || !objective->class->is_far_from_least || step->stepper->score)
        return LMO_OK;
    LMO_SCRATCH(scratch, step->context);
    lmo_measure whole;
    LMO_TRY(lmo_measure_collect(&scratch, step->measure, &whole));
    LMO_TRY(objective->class->is_far_from_least(objective, whole, stalled));
    return lmo_team_any(whole.team, stalled);
}

/* Leaves *outcome alone unless a rule is met. */
static lmo_status apply_stopping_rules(const lmo_step *step, lmo_outcome *outcome)
{
    const double *thresholds = step->stepper->thresholds;
    bool is_low = step->report.value <= thresholds[LMO_STOP_ON_VALUE];
    if (thresholds[LMO_STOP_ON_VALUE] > -(double)INFINITY)
        LMO_TRY(lmo_team_any(step->measure.team, &is_low)); /* a callback may round differently */
    if (is_low) {
        *outcome = LMO_OUTCOME_CONVERGED;
    } else if (step->followed == step->objective &&
               step->report.stationarity <= thresholds[LMO_STOP_ON_STATIONARITY]) {
        bool stalled = false;
        LMO_TRY(is_stalled(step, &stalled));
        *outcome = stalled ? LMO_OUTCOME_STALLED : LMO_OUTCOME_CONVERGED;
    }
    return LMO_OK;
}

static void commit(lmo_stepper *stepper, const lmo_step *step)
{
    lmo_particles_move(stepper->particles, step->positions);
    lmo_double_buffer_swap(&stepper->momenta);
    lmo_double_buffer_swap(&stepper->rule_state);
    lmo_double_buffer_swap(&stepper->objective_state);
    stepper->progress = step->progress;
    stepper->progress.step++;
    if (step->objective)
        stepper->objective_serial = step->objective->handle.serial;
}

/* Ranks with other settings would compute nonsense together. A monitor on one is enough, though. */
static lmo_status agree_on_step(lmo_step *step)
{
    lmo_team *team = step->measure.team;
    if (!team)
        return LMO_OK;
    LMO_TRY(lmo_team_check_same(team, lmo_stepper_fingerprint(step->stepper),
                                "their steppers' settings, seed or step"));
    return lmo_team_any(team, &step->is_monitored);
}

/* Everything but the commit. */
static lmo_status prepare_step(lmo_scratch *scratch, lmo_stepper *stepper, lmo_step *step,
                               lmo_array given, lmo_outcome *outcome)
{
    LMO_TRY(lmo_stepper_check_settings(stepper, step->objective != NULL));
    LMO_TRY(lmo_context_start(step->context));
    LMO_TRY(lmo_check_interrupt(step->context));
    step->measure = stepper->particles->measure;
    /* If only the move reads the caller's positions, its own check of them saves a pass. */
    if (step->objective || stepper->score || stepper->bounds.data ||
        step->measure.positions.data != stepper->particles->wrapped.data)
        LMO_TRY(lmo_particles_measure(stepper->particles, &step->measure));
    LMO_TRY(agree_on_step(step));
    LMO_TRY(take_memory(scratch, step));
    LMO_TRY(carry_state(stepper, step));
    LMO_TRY(find_followed(step));

    LMO_TRY(lmo_step_find_field(step, given));
    LMO_TRY(lmo_step_find_direction(step));
    LMO_TRY(apply_stopping_rules(step, outcome));
    if (*outcome != LMO_OUTCOME_STEPS_DONE)
        return LMO_OK;
    LMO_TRY(lmo_step_move(step));
    return lmo_step_review(step);
}

static lmo_status take_step(lmo_stepper *stepper, lmo_step *step, lmo_array given,
                            lmo_outcome *outcome)
{
    LMO_HOLD(held_stepper, stepper);
    LMO_HOLD(held_particles, stepper->particles);
    LMO_SCRATCH(scratch, step->context);
    const lmo_status status = prepare_step(&scratch, stepper, step, given, outcome);
    LMO_TRY(lmo_team_agree(stepper->particles->measure.team, status));
    if (*outcome == LMO_OUTCOME_STEPS_DONE)
        commit(stepper, step);
    return LMO_OK;
}

static lmo_status call_monitor(lmo_stepper *stepper, const lmo_report *report, lmo_outcome *outcome)
{
    const int code =
        is_monitored(stepper, report->step) ? stepper->monitor(stepper->monitor_user, report) : 0;
    if (code != 0)
        lmo_context_of(stepper)->callback_code = code;
    lmo_team *team = stepper->particles->measure.team;
    bool stops = code != 0;
    LMO_TRY(lmo_team_agree(team, lmo_team_any(team, &stops)));
    if (stops)
        *outcome = LMO_OUTCOME_STOPPED;
    return LMO_OK;
}

/* Numbers that overflow after sound steps of the user's own size are the mark of divergence. */
static const char *advice_for(const lmo_step *step, lmo_status status)
{
    const bool may_diverge = !step->rule->is_automatic && step->report.step > 0;
    return status == LMO_ERROR_NUMERICAL && may_diverge
               ? "; if the run is diverging, lower the step size"
               : "";
}

static lmo_status take_steps(lmo_stepper *stepper, lmo_objective *objective, lmo_array given,
                             int64_t steps)
{
    lmo_context *context = lmo_context_of(stepper);
    lmo_outcome outcome = LMO_OUTCOME_STEPS_DONE;
    for (int64_t done = 0; done < steps && outcome == LMO_OUTCOME_STEPS_DONE; done++) {
        lmo_step step;
        begin_step(stepper, objective, &step);
        const lmo_status status = take_step(stepper, &step, given, &outcome);
        if (status != LMO_OK)
            return LMO_FAIL(context, status, "step %" PRId64 ": %s%s", step.report.step,
                            context->message, advice_for(&step, status));
        if (step.is_monitored && outcome == LMO_OUTCOME_STEPS_DONE)
            LMO_TRY(call_monitor(stepper, &step.report, &outcome));
    }
    stepper->outcome = outcome;
    return LMO_OK;
}

/* `checked` is this rank's verdict on the other arguments. */
static lmo_status run(lmo_stepper *stepper, lmo_status checked, lmo_objective *objective,
                      lmo_array given, int64_t steps)
{
    lmo_team *team = stepper->particles->measure.team;
    if (checked == LMO_OK)
        checked = lmo_team_check_same(team, (uint64_t)steps, "their numbers of steps");
    LMO_TRY(lmo_team_agree(team, checked));
    LMO_KEEP(kept_objective, objective);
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
    lmo_status checked = lmo_check_handle(context, objective, "objective");
    if (checked == LMO_OK)
        checked = lmo_check_range(context, steps, 0, INT64_MAX, "steps");
    LMO_KEEP(kept_stepper, stepper);
    return run(stepper, checked, objective, (lmo_array){0}, steps);
}

static lmo_status step_by(lmo_stepper *stepper, lmo_view gradients, bool are_finite)
{
    LMO_TRY(check_ready(stepper));
    LMO_KEEP(kept_stepper, stepper);
    LMO_SCRATCH(scratch, lmo_context_of(stepper));
    lmo_array given = stepper->particles->measure.positions;
    lmo_status checked = lmo_check_view_like(scratch.context, gradients, given, "gradients");
    if (checked == LMO_OK && are_finite && lmo_view_as_array(gradients).data)
        given = lmo_view_as_array(gradients);
    else if (checked == LMO_OK)
        checked = lmo_view_borrow_like(&scratch, gradients, given, "gradients", &given);
    return run(stepper, checked, NULL, given, 1);
}

lmo_status lmo_stepper_step(lmo_stepper *stepper, lmo_view gradients)
{
    return step_by(stepper, gradients, false);
}

lmo_status lmo_stepper_step_unchecked(lmo_stepper *stepper, lmo_view gradients)
{
    return step_by(stepper, gradients, true);
}

lmo_status lmo_stepper_check_step(const lmo_stepper *stepper, lmo_view gradients)
{
    LMO_TRY(check_ready(stepper));
    LMO_TRY(lmo_stepper_check_settings(stepper, false));
    const lmo_ramp sizes = stepper->settings.ramps[LMO_SETTING_STEP_SIZE];
    if (lmo_stepper_rule(stepper) == LMO_RULE_SCHEDULE) /* other rules' sizes are yet unknown */
        LMO_TRY(lmo_stepper_check_decay(stepper, lmo_ramp_at(sizes, stepper->progress.step)));
    LMO_TRY(lmo_context_start(lmo_context_of(stepper)));
    LMO_SCRATCH(scratch, lmo_context_of(stepper));
    lmo_array given = stepper->particles->measure.positions;
    return lmo_view_borrow_like(&scratch, gradients, given, "gradients", &given);
}
