/* Making a stepper, and its settings. */
#include "stepper/stepper.h"

#include "norm/norm.h"
#include "particles/particles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const setting_names[] = {"the step size", "the temperature",
                                            "the injected noise"};

static void twin_free(lmo_twin *twin)
{
    free(twin->present.data);
    free(twin->next.data);
    *twin = (lmo_twin){0};
}

/* Leaves the values unset. */
static lmo_status twin_allocate(lmo_context *context, lmo_twin *twin, lmo_array shape)
{
    lmo_status status =
        lmo_array_allocate(context, shape.rows, shape.cols, shape.dtype, &twin->present);
    if (status == LMO_OK)
        status = lmo_array_allocate(context, shape.rows, shape.cols, shape.dtype, &twin->next);
    if (status != LMO_OK)
        twin_free(twin);
    return status;
}

static void dispose(void *self)
{
    lmo_stepper *stepper = self;
    twin_free(&stepper->momenta);
    twin_free(&stepper->accumulators);
    lmo_release(stepper->particles);
    lmo_release(stepper->norm);
    lmo_release(stepper->score);
}

lmo_status lmo_stepper_create(lmo_context *context, lmo_particles *particles, const lmo_norm *norm,
                              int32_t tau, double step_size, lmo_stepper **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_handle(context, particles, "particles"));
    LMO_TRY(lmo_check_handle(context, norm, "norm"));
    LMO_TRY(lmo_norm_check_dimension(norm, lmo_particles_dimension(particles)));
    LMO_TRY(lmo_check_range(context, tau, 0, 1, "tau"));
    LMO_TRY(lmo_check_positive(context, step_size, "step_size"));
    lmo_stepper *stepper = lmo_handle_create(context, sizeof *stepper, dispose);
    if (!stepper)
        return LMO_ERROR_MEMORY;
    stepper->particles = lmo_retain(particles);
    stepper->settings.tau = tau;
    stepper->settings.courses[LMO_SETTING_STEP_SIZE].first = step_size;
    for (int rule = 0; rule < LMO_STOPPING_RULE_COUNT; rule++)
        stepper->thresholds[rule] = -INFINITY;
    return lmo_end_constructor(lmo_norm_clone(norm, &stepper->norm), stepper, out);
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
    if (stepper->settings.budget > 0)
        return LMO_REFUSE(lmo_context_of(stepper),
                          "the automatic stepper chooses its own step sizes");
    return LMO_OK;
}

lmo_status lmo_stepper_set_step_size(lmo_stepper *stepper, double step_size)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    LMO_TRY(check_manual(stepper));
    LMO_TRY(lmo_check_positive(lmo_context_of(stepper), step_size, "step_size"));
    stepper->settings.courses[LMO_SETTING_STEP_SIZE].first = step_size;
    return LMO_OK;
}

lmo_status lmo_stepper_set_momentum(lmo_stepper *stepper, double beta)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    lmo_context *context = lmo_context_of(stepper);
    if (!(beta >= 0 && beta < 1))
        return LMO_REFUSE(context, "beta is %g; the momentum must be at least 0 and under 1", beta);
    if (beta == 0) {
        twin_free(&stepper->momenta);
    } else if (!stepper->momenta.present.data) {
        LMO_TRY(twin_allocate(context, &stepper->momenta, stepper->particles->measure.positions));
        memset(stepper->momenta.present.data, 0, lmo_array_bytes(stepper->momenta.present));
    }
    stepper->settings.momentum = beta;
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
    lmo_twin accumulators = {0};
    if (scope == LMO_ADAPTIVE_PER_PARTICLE)
        LMO_TRY(twin_allocate(context, &accumulators,
                              lmo_vector_f64(NULL, lmo_particles_count(stepper->particles))));
    for (int64_t i = 0; i < accumulators.present.rows; i++)
        lmo_array_set(accumulators.present, i, 0, s_init);
    twin_free(&stepper->accumulators);
    stepper->accumulators = accumulators;
    stepper->progress.accumulator = s_init;
    stepper->settings.adaptivity = scope;
    stepper->settings.s_init = s_init;
    return LMO_OK;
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
    stepper->settings.courses[LMO_SETTING_TEMPERATURE].first = temperature;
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
    stepper->settings.courses[LMO_SETTING_INJECTION].first = deviation;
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
    lmo_course course = {schedule, stepper->settings.courses[setting].first, 0, 0};
    if (schedule != LMO_SCHEDULE_CONSTANT) {
        LMO_TRY(lmo_check_range(context, steps, 2, INT64_MAX, "steps"));
        LMO_TRY(schedule == LMO_SCHEDULE_GEOMETRIC ? lmo_check_positive(context, last, "last")
                                                   : lmo_check_not_negative(context, last, "last"));
        course.last = last;
        course.steps = steps;
    }
    stepper->settings.courses[setting] = course;
    return LMO_OK;
}

static bool is_ever_positive(lmo_course course)
{
    return course.first > 0 || course.last > 0;
}

/* NULL if there is none. */
static const char *find_contradiction(const lmo_stepper *stepper, bool has_objective)
{
    const lmo_settings *settings = &stepper->settings;
    const lmo_course temperature = settings->courses[LMO_SETTING_TEMPERATURE];
    if (settings->nesterov && settings->momentum == 0)
        return "Nesterov's rule needs a momentum above 0";
    if (settings->budget > 0 && settings->momentum == 0)
        return "the automatic stepper needs a momentum above 0, to tell when a particle keeps its "
               "course";
    if (settings->annealing && temperature.schedule != LMO_SCHEDULE_CONSTANT)
        return "annealing and a schedule both set the temperature; choose one";
    if (settings->annealing && temperature.first == 0)
        return "annealing needs a temperature above 0";
    if (settings->drift != LMO_DRIFT_PLAIN && !is_ever_positive(temperature))
        return "a drift with a score needs a temperature above 0";
    if (has_objective)
        return NULL;
    if (settings->budget > 0)
        return "the automatic stepper needs its objective, and cannot step from given gradients";
    if (is_ever_positive(settings->courses[LMO_SETTING_INJECTION]))
        return "noise injection needs an objective, and cannot move given gradients";
    if (stepper->thresholds[LMO_STOP_ON_VALUE] > -(double)INFINITY)
        return "stopping on the value needs an objective; given gradients have no value";
    return NULL;
}

lmo_status lmo_stepper_check_settings(const lmo_stepper *stepper, bool has_objective)
{
    lmo_context *context = lmo_context_of(stepper);
    for (int setting = 0; setting < LMO_SETTING_COUNT; setting++) {
        const lmo_course course = stepper->settings.courses[setting];
        if (course.schedule == LMO_SCHEDULE_GEOMETRIC && course.first == 0)
            return LMO_REFUSE(context, "a geometric schedule needs %s to start above 0",
                              setting_names[setting]);
    }
    const char *contradiction = find_contradiction(stepper, has_objective);
    return contradiction ? LMO_REFUSE(context, "%s", contradiction) : LMO_OK;
}
