/* Making a stepper, and its settings. */
#include "stepper/stepper.h"

#include "base/view.h"
#include "norm/norm.h"
#include "particles/particles.h"

#include <math.h>
#include <string.h>

static const char *const setting_names[] = {"the step size", "the temperature",
                                            "the injected noise"};

void lmo_double_buffer_free(lmo_double_buffer *buffer)
{
    if (buffer->present.data != buffer->next.data) {
        lmo_free(buffer->present.data);
        lmo_free(buffer->next.data);
    }
    *buffer = (lmo_double_buffer){0};
}

lmo_status lmo_double_buffer_allocate(lmo_context *context, lmo_double_buffer *buffer,
                                      lmo_array shape)
{
    *buffer = (lmo_double_buffer){0};
    lmo_array *halves[] = {&buffer->present, &buffer->next};
    for (int half = 0; half < 2; half++) {
        const lmo_status status =
            lmo_array_allocate(context, shape.rows, shape.cols, shape.dtype, halves[half]);
        if (status != LMO_OK) {
            lmo_double_buffer_free(buffer);
            return status;
        }
        memset(halves[half]->data, 0, lmo_array_bytes(*halves[half]));
    }
    return LMO_OK;
}

lmo_status lmo_stepper_reserve_state(lmo_stepper *stepper, int64_t size)
{
    lmo_double_buffer *state = &stepper->objective_state, grown;
    if (size > stepper->state_capacity) {
        LMO_TRY(lmo_double_buffer_allocate(lmo_context_of(stepper), &grown,
                                           lmo_vector_f64(NULL, size)));
        if (state->present.data) {
            grown.present.rows = state->present.rows;
            memcpy(grown.present.data, state->present.data, lmo_array_bytes(state->present));
        }
        lmo_double_buffer_free(state);
        *state = grown;
        stepper->state_capacity = size;
    }
    state->next.rows = size;
    return LMO_OK;
}

static void dispose(void *self)
{
    lmo_stepper *stepper = self;
    lmo_double_buffer_free(&stepper->momenta);
    lmo_double_buffer_free(&stepper->rule_state);
    lmo_double_buffer_free(&stepper->objective_state);
    lmo_free(stepper->bounds.data);
    lmo_free(stepper->extent.data);
    lmo_free(stepper->start.data);
    lmo_release(stepper->particles);
    lmo_release(stepper->norm);
    lmo_release(stepper->score);
}

lmo_status lmo_stepper_set_norm(lmo_stepper *stepper, const lmo_norm *norm, int32_t tau)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    lmo_context *context = lmo_context_of(stepper);
    LMO_TRY(lmo_check_handle(context, norm, "norm"));
    LMO_TRY(lmo_norm_check_dimension(norm, lmo_particles_dimension(stepper->particles)));
    LMO_TRY(lmo_check_range(context, tau, 0, 1, "tau"));
    lmo_norm *copy;
    LMO_TRY(lmo_norm_clone(norm, &copy));
    lmo_release(stepper->norm);
    stepper->norm = copy;
    stepper->settings.tau = tau;
    return LMO_OK;
}

static lmo_status equip(lmo_stepper *stepper, const lmo_norm *norm, int32_t tau, double step_size)
{
    stepper->progress.plan = lmo_manual_plan(LMO_RULE_SCHEDULE);
    for (int rule = 0; rule < LMO_STOPPING_RULE_COUNT; rule++)
        stepper->thresholds[rule] = -INFINITY;
    LMO_TRY(lmo_stepper_set_norm(stepper, norm, tau));
    LMO_TRY(lmo_stepper_set_step_size(stepper, step_size));
    return lmo_stepper_reserve_state(stepper, LMO_LEAST_STATE);
}

lmo_status lmo_stepper_create(lmo_context *context, lmo_particles *particles, const lmo_norm *norm,
                              int32_t tau, double step_size, lmo_stepper **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_handle(context, particles, "particles"));
    lmo_stepper *stepper = lmo_handle_create(context, sizeof *stepper, dispose);
    if (!stepper)
        return LMO_ERROR_MEMORY;
    stepper->particles = lmo_retain(particles);
    return lmo_end_constructor(equip(stepper, norm, tau, step_size), stepper, out);
}

void lmo_stepper_destroy(lmo_stepper *stepper)
{
    lmo_release(stepper);
}

int64_t lmo_stepper_steps_taken(const lmo_stepper *stepper)
{
    return stepper ? stepper->progress.step : 0;
}

static lmo_status check_manual(const lmo_stepper *stepper)
{
    if (lmo_stepper_is_automatic(stepper))
        return LMO_REFUSE(lmo_context_of(stepper),
                          "the automatic stepper chooses its own step sizes");
    return LMO_OK;
}

lmo_status lmo_stepper_set_step_size(lmo_stepper *stepper, double step_size)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    LMO_TRY(check_manual(stepper));
    LMO_TRY(lmo_check_not_negative(lmo_context_of(stepper), step_size, "step_size"));
    stepper->settings.ramps[LMO_SETTING_STEP_SIZE].first = step_size;
    return LMO_OK;
}

lmo_status lmo_stepper_set_momentum(lmo_stepper *stepper, double beta)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    lmo_context *context = lmo_context_of(stepper);
    if (!(beta >= 0 && beta < 1))
        return LMO_REFUSE(context, "beta is %g; the momentum must be at least 0 and under 1", beta);
    if (beta == 0)
        lmo_double_buffer_free(&stepper->momenta);
    else if (!stepper->momenta.present.data)
        LMO_TRY(lmo_double_buffer_allocate(context, &stepper->momenta,
                                           stepper->particles->measure.positions));
    stepper->settings.momentum = beta;
    stepper->settings.momentum_is_derived = false;
    return LMO_OK;
}

static lmo_status check_state_is_settable(const lmo_stepper *stepper)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    if (lmo_stepper_is_automatic(stepper))
        return LMO_REFUSE(lmo_context_of(stepper), "the automatic stepper keeps its own state");
    return LMO_OK;
}

lmo_status lmo_stepper_set_steps_taken(lmo_stepper *stepper, int64_t steps)
{
    LMO_TRY(check_state_is_settable(stepper));
    LMO_TRY(lmo_check_range(lmo_context_of(stepper), steps, 0, INT64_MAX / 2 - 1, "steps"));
    stepper->progress.step = steps;
    return LMO_OK;
}

lmo_status lmo_stepper_wrap_momenta(lmo_stepper *stepper, lmo_span momenta)
{
    LMO_TRY(check_state_is_settable(stepper));
    lmo_context *context = lmo_context_of(stepper);
    LMO_TRY(
        lmo_check_span_like(context, momenta, stepper->particles->measure.positions, "momenta"));
    const lmo_array dense = lmo_view_as_array(lmo_view_of(momenta));
    if (!dense.data)
        return LMO_REFUSE(context, "momenta must be dense and row-major");
    if (stepper->settings.momentum == 0)
        return LMO_REFUSE(context, "momenta need a momentum above 0");
    LMO_TRY(lmo_check_finite(context, dense, LMO_ERROR_ARGUMENT, "momenta"));
    lmo_double_buffer_free(&stepper->momenta);
    stepper->momenta = (lmo_double_buffer){dense, dense};
    return LMO_OK;
}

lmo_status lmo_stepper_set_nesterov(lmo_stepper *stepper, int32_t enabled)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    LMO_TRY(lmo_check_range(lmo_context_of(stepper), enabled, 0, 1, "enabled"));
    stepper->settings.nesterov = enabled;
    return LMO_OK;
}

lmo_status lmo_stepper_set_weight_decay(lmo_stepper *stepper, double decay)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    LMO_TRY(lmo_check_not_negative(lmo_context_of(stepper), decay, "decay"));
    stepper->settings.weight_decay = decay;
    return LMO_OK;
}

lmo_status lmo_stepper_use_rule(lmo_stepper *stepper, lmo_rule_kind rule, double first)
{
    lmo_double_buffer state = {0};
    if (lmo_rules[rule].per_particle)
        LMO_TRY(lmo_double_buffer_allocate(
            lmo_context_of(stepper), &state,
            lmo_vector_f64(NULL, lmo_particles_count(stepper->particles))));
    for (int64_t i = 0; i < state.present.rows; i++)
        lmo_array_set(state.present, i, 0, first);
    lmo_double_buffer_free(&stepper->rule_state);
    stepper->rule_state = state;
    stepper->progress.accumulator = stepper->settings.s_init = first;
    stepper->progress.plan = lmo_manual_plan(rule);
    return LMO_OK;
}

lmo_status lmo_stepper_set_adaptive(lmo_stepper *stepper, lmo_adaptivity scope, double s_init)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    lmo_context *context = lmo_context_of(stepper);
    LMO_TRY(lmo_check_range(context, scope, LMO_ADAPTIVE_OFF, LMO_ADAPTIVE_PER_PARTICLE, "scope"));
    LMO_TRY(check_manual(stepper));
    if (scope == LMO_ADAPTIVE_OFF)
        s_init = 0;
    else
        LMO_TRY(lmo_check_positive(context, s_init, "s_init"));
    return lmo_stepper_use_rule(stepper, (lmo_rule_kind)scope, s_init);
}

lmo_status lmo_stepper_set_seed(lmo_stepper *stepper, uint64_t seed)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    stepper->settings.seed = seed;
    return LMO_OK;
}

lmo_status lmo_stepper_set_temperature(lmo_stepper *stepper, double temperature)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    LMO_TRY(lmo_check_not_negative(lmo_context_of(stepper), temperature, "temperature"));
    stepper->settings.ramps[LMO_SETTING_TEMPERATURE].first = temperature;
    return LMO_OK;
}

lmo_status lmo_stepper_set_annealing(lmo_stepper *stepper, int32_t enabled)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    LMO_TRY(lmo_check_range(lmo_context_of(stepper), enabled, 0, 1, "enabled"));
    stepper->settings.annealing = enabled;
    return LMO_OK;
}

lmo_status lmo_stepper_set_drift(lmo_stepper *stepper, lmo_drift drift, lmo_objective *score)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    lmo_context *context = lmo_context_of(stepper);
    LMO_TRY(lmo_check_range(context, drift, LMO_DRIFT_PLAIN, LMO_DRIFT_DETERMINISTIC, "drift"));
    if (drift != LMO_DRIFT_PLAIN) {
        LMO_TRY(lmo_check_handle(context, score, "score"));
        LMO_TRY(lmo_objective_check_points(score, lmo_whole_shape(stepper->particles->measure)));
    } else if (score) {
        return LMO_REFUSE(context, "the plain drift uses no score, so score must be NULL");
    }
    lmo_retain(score);
    lmo_release(stepper->score);
    stepper->score = score;
    stepper->settings.drift = drift;
    return LMO_OK;
}

lmo_status lmo_stepper_set_injection(lmo_stepper *stepper, double deviation)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    LMO_TRY(lmo_check_not_negative(lmo_context_of(stepper), deviation, "deviation"));
    stepper->settings.ramps[LMO_SETTING_INJECTION].first = deviation;
    return LMO_OK;
}

lmo_status lmo_stepper_set_schedule(lmo_stepper *stepper, lmo_setting setting,
                                    lmo_schedule schedule, double last, int64_t steps)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    lmo_context *context = lmo_context_of(stepper);
    LMO_TRY(lmo_check_range(context, setting, 0, LMO_SETTING_COUNT - 1, "setting"));
    LMO_TRY(
        lmo_check_range(context, schedule, LMO_SCHEDULE_CONSTANT, LMO_SCHEDULE_COSINE, "schedule"));
    if (setting == LMO_SETTING_STEP_SIZE)
        LMO_TRY(check_manual(stepper));
    lmo_ramp ramp = {schedule, stepper->settings.ramps[setting].first, 0, 0};
    if (schedule != LMO_SCHEDULE_CONSTANT) {
        LMO_TRY(lmo_check_range(context, steps, 2, INT64_MAX, "steps"));
        LMO_TRY(schedule == LMO_SCHEDULE_GEOMETRIC ? lmo_check_positive(context, last, "last")
                                                   : lmo_check_not_negative(context, last, "last"));
        ramp.last = last;
        ramp.steps = steps;
    }
    stepper->settings.ramps[setting] = ramp;
    return LMO_OK;
}

lmo_status lmo_stepper_check_decay(const lmo_stepper *stepper, double step_size)
{
    const double decay = stepper->settings.weight_decay;
    if (step_size * decay > 1)
        return LMO_REFUSE(lmo_context_of(stepper),
                          "a step size of %g with a weight decay of %g overshoots the origin; "
                          "their product must be at most 1",
                          step_size, decay);
    return LMO_OK;
}

/* NULL if there is none. */
static const char *find_contradiction(const lmo_stepper *stepper, bool has_objective)
{
    const lmo_settings *settings = &stepper->settings;
    const lmo_ramp temperature = settings->ramps[LMO_SETTING_TEMPERATURE];
    if (settings->nesterov && settings->momentum == 0)
        return "Nesterov's rule needs a momentum above 0";
    if (lmo_stepper_is_automatic(stepper) && settings->momentum == 0)
        return "the automatic stepper needs a momentum above 0, to tell when a particle turns";
    if (settings->annealing && temperature.schedule != LMO_SCHEDULE_CONSTANT)
        return "annealing and a schedule both set the temperature; choose one";
    if (settings->annealing && temperature.first == 0)
        return "annealing needs a temperature above 0";
    if (settings->drift != LMO_DRIFT_PLAIN && !lmo_ramp_is_ever_positive(temperature))
        return "a drift with a score needs a temperature above 0";
    if (has_objective)
        return NULL;
    if (lmo_stepper_is_automatic(stepper))
        return "the automatic stepper needs its objective, and cannot step from given gradients";
    if (lmo_ramp_is_ever_positive(settings->ramps[LMO_SETTING_INJECTION]))
        return "noise injection needs an objective, and cannot move given gradients";
    if (stepper->thresholds[LMO_STOP_ON_VALUE] > -(double)INFINITY)
        return "stopping on the value needs an objective; given gradients have no value";
    return NULL;
}

lmo_status lmo_stepper_check_settings(const lmo_stepper *stepper, bool has_objective)
{
    lmo_context *context = lmo_context_of(stepper);
    for (int setting = 0; setting < LMO_SETTING_COUNT; setting++) {
        const lmo_ramp ramp = stepper->settings.ramps[setting];
        if (ramp.schedule == LMO_SCHEDULE_GEOMETRIC && ramp.first == 0)
            return LMO_REFUSE(context, "a geometric schedule needs %s to start above 0",
                              setting_names[setting]);
    }
    const char *contradiction = find_contradiction(stepper, has_objective);
    return contradiction ? LMO_REFUSE(context, "%s", contradiction) : LMO_OK;
}
