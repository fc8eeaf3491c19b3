/* Random combinations of the stepper's settings, against the update rule in long double. */
#include "support/harness.h"
#include "support/matrix.h"
#include "support/potential.h"
#include "support/update_rule.h"

#include <math.h>

enum {
    STEPS = 6
};

typedef struct trial {
    rule_settings settings;
    lmo_span positions, weights;
    lmo_stepper *stepper;
    lmo_objective *objective;
    lmo_span at, gradient; /* of the objective's last call */
    double value;
    rule_result reported;
} trial;

static bool one_in(int64_t odds)
{
    return random_below(odds) == 0;
}

static rule_course random_course(double most, bool may_be_zero)
{
    rule_course course = {(lmo_schedule)random_below(4), random_uniform(most / 10, most),
                          random_uniform(most / 10, most), 2 + random_below(STEPS)};
    if (course.schedule == LMO_SCHEDULE_LINEAR && one_in(2))
        *(may_be_zero && one_in(2) ? &course.first : &course.last) = 0;
    return course;
}

static rule_settings random_settings(void)
{
    const double exponents[] = {1, 1.5, 2, 3, INFINITY};
    rule_settings settings = {.p = exponents[random_below(5)]};
    settings.tau = one_in(2);
    settings.step_size = random_course(0.2, false);
    settings.momentum = one_in(2) ? 0 : random_uniform(0.1, 0.95);
    settings.nesterov = settings.momentum > 0 && one_in(2);
    settings.decay = one_in(2) ? 0 : random_uniform(0.1, 2);
    settings.adaptivity = (lmo_adaptivity)random_below(3);
    settings.s_init = random_uniform(0.2, 3);
    settings.seed = (uint64_t)random_below(1000) << random_below(50);
    if (one_in(3))
        settings.injection = random_course(1, true);
    if (one_in(4))
        return settings;
    settings.temperature = random_course(1, true);
    settings.annealing = settings.temperature.schedule == LMO_SCHEDULE_CONSTANT && one_in(2);
    settings.drift = (lmo_drift)random_below(3);
    return settings;
}

/* A field that depends on the measure, and is zero at every fourth row. It keeps what it saw. */
static int field(void *user, const lmo_call *call, lmo_view positions, lmo_view weights,
                 lmo_view at, lmo_span gradient, double *value)
{
    trial *self = user;
    for (int64_t j = 0; j < at.cols; j++) {
        double mean = 0;
        for (int64_t i = 0; i < positions.rows; i++)
            mean += peek(weights, i, 0) * peek(positions, i, j);
        for (int64_t i = 0; i < at.rows; i++) {
            const double z = peek(at, i, j);
            set(gradient, i, j, i % 4 == 3 ? 0 : z + cos(3 * z) + mean);
            set(self->at, i, j, z);
            set(self->gradient, i, j, get(gradient, i, j));
        }
    }
    self->value = peek(positions, 0, 0) + (double)lmo_call_step(call);
    if (value)
        *value = self->value;
    return 0;
}

static int record(void *user, const lmo_report *report)
{
    trial *self = user;
    self->reported.stationarity = lmo_report_stationarity(report);
    self->reported.kappa = lmo_report_kappa(report);
    self->reported.step_size = lmo_report_step_size(report);
    self->reported.temperature = lmo_report_temperature(report);
    ck_assert_int_eq(lmo_report_step(report), lmo_stepper_steps_taken(self->stepper) - 1);
    ck_assert(isnan(self->value) ? isnan(lmo_report_value(report))
                                 : lmo_report_value(report) == self->value);
    ck_assert(isnan(lmo_report_lambda(report)));
    return 0;
}

static void schedule(lmo_stepper *stepper, lmo_setting setting, rule_course course)
{
    ASSERT_OK(
        lmo_stepper_set_schedule(stepper, setting, course.schedule, course.last, course.steps));
}

/* The score is that of `quadratic`: the positions themselves. */
static trial *begin_trial(rule_settings settings, lmo_span start, lmo_span weights)
{
    trial *self = test_allocate(1, sizeof *self);
    const lmo_dtype dtype = (lmo_dtype)start.dtype;
    *self = (trial){.settings = settings, .positions = copy_as(dtype, start), .weights = weights};
    self->at = zeros(dtype, start.rows, start.cols);
    self->gradient = zeros(dtype, start.rows, start.cols);
    self->objective = make_callback(field, self);
    lmo_particles *particles = wrap_particles(self->positions);
    ASSERT_OK(lmo_particles_set_weights(particles, lmo_view_of(weights)));
    lmo_stepper *stepper = make_stepper(particles, make_lp_norm(settings.p), settings.tau, 1);
    self->stepper = stepper;

    schedule(stepper, LMO_SETTING_STEP_SIZE, settings.step_size);
    schedule(stepper, LMO_SETTING_TEMPERATURE, settings.temperature);
    ASSERT_OK(lmo_stepper_set_step_size(stepper, settings.step_size.first));
    ASSERT_OK(lmo_stepper_set_temperature(stepper, settings.temperature.first));
    ASSERT_OK(lmo_stepper_set_injection(stepper, settings.injection.first));
    schedule(stepper, LMO_SETTING_INJECTION, settings.injection);
    ASSERT_OK(lmo_stepper_set_nesterov(stepper, settings.nesterov));
    ASSERT_OK(lmo_stepper_set_momentum(stepper, settings.momentum));
    ASSERT_OK(lmo_stepper_set_weight_decay(stepper, settings.decay));
    ASSERT_OK(lmo_stepper_set_adaptive(stepper, settings.adaptivity, settings.s_init));
    ASSERT_OK(lmo_stepper_set_annealing(stepper, settings.annealing));
    ASSERT_OK(lmo_stepper_set_seed(stepper, settings.seed));
    if (settings.drift != LMO_DRIFT_PLAIN)
        ASSERT_OK(lmo_stepper_set_drift(stepper, settings.drift, make_callback(quadratic, NULL)));
    return self;
}

static lmo_span random_weights(lmo_dtype dtype, int64_t count)
{
    const lmo_span weights = uniform_matrix(dtype, count, 1, 0.1, 3);
    if (count > 2)
        set(weights, 1, 0, 0);
    return weights;
}

/* The noise depends on the seed and the step alone, so a second stepper can show it. This one steps
 * from the origin with no gradient: its `positions` are the noise, and its `at` the injection. */
static trial *begin_noise(const trial *model)
{
    const rule_settings settings = {.p = 2,
                                    .step_size.first = 1,
                                    .temperature.first = 0.5,
                                    .injection.first = 1,
                                    .tau = 1,
                                    .seed = model->settings.seed};
    return begin_trial(settings, model->positions, model->weights);
}

static int no_field(void *user, const lmo_call *call, lmo_view positions, lmo_view weights,
                    lmo_view at, lmo_span gradient, double *value)
{
    const trial *self = user;
    for (int64_t i = 0; i < at.rows * at.cols; i++) {
        set(self->at, 0, i, peek(at, 0, i));
        set(gradient, 0, i, 0);
    }
    (void)call, (void)positions, (void)weights, (void)value;
    return 0;
}

static void draw_noise(trial *noise)
{
    for (int64_t i = 0; i < noise->at.rows * noise->at.cols; i++)
        set(noise->positions, 0, i, 0);
    ASSERT_OK(lmo_stepper_run(noise->stepper, make_callback(no_field, noise), 1));
}

static void assert_near(double actual, double expected, double tolerance)
{
    ck_assert_double_le(fabs(actual - expected), tolerance * fabs(expected) + 1e-16);
}

static void assert_injected(const trial *self, lmo_span before, lmo_span noise, double deviation,
                            double tolerance)
{
    const lmo_span expected = copy_as(LMO_F64, before);
    for (int64_t i = 0; i < before.rows * before.cols; i++)
        set(expected, 0, i, get(before, 0, i) + deviation * get(noise, 0, i));
    ck_assert_double_le(relative_error(self->at, expected), tolerance);
}

static void take_one_step(trial *self, bool gives_gradients)
{
    if (!gives_gradients) {
        ASSERT_OK(lmo_stepper_run(self->stepper, self->objective, 1));
        return;
    }
    self->value = NAN;
    self->gradient = normal_matrix((lmo_dtype)self->at.dtype, self->at.rows, self->at.cols, 0, 2);
    ASSERT_OK(lmo_stepper_step(self->stepper, lmo_view_of(self->gradient)));
}

/* Each step of the rule starts from the stepper's own positions, so no rounding builds up there. */
static void compare_with_rule(lmo_dtype dtype, int64_t count, int64_t dimension)
{
    const double tolerance = dtype == LMO_F32 ? 2e-5 : 1e-12;
    trial *self = begin_trial(random_settings(), normal_matrix(dtype, count, dimension, 0, 1),
                              random_weights(dtype, count));
    const rule_course injection = self->settings.injection;
    trial *noise = begin_noise(self);
    ASSERT_OK(lmo_stepper_set_monitor(self->stepper, record, self, 1));
    rule_state state = {.momenta = test_allocate(count * dimension, sizeof *state.momenta),
                        .growth = test_allocate(count, sizeof *state.growth)};
    for (int64_t step = 0; step < STEPS; step++) {
        const lmo_span before = copy_as(dtype, self->positions);
        const bool gives_gradients = injection.steps == 0 && one_in(3);
        draw_noise(noise);
        take_one_step(self, gives_gradients);
        if (!gives_gradients)
            assert_injected(self, before, noise->at, rule_course_at(injection, step), tolerance);
        const rule_result expected = follow_rule(
            &self->settings, &state,
            (rule_inputs){before, self->weights, self->gradient, before, noise->positions});
        ck_assert_double_le(relative_error(self->positions, expected.positions), tolerance);
        assert_near(self->reported.stationarity, expected.stationarity, tolerance);
        assert_near(self->reported.kappa, expected.kappa, tolerance);
        assert_near(self->reported.step_size, expected.step_size, tolerance);
        assert_near(self->reported.temperature, expected.temperature, tolerance);
    }
}

START_TEST(every_combination_follows_the_rule)
{
    const lmo_dtype dtype = use_variant(_i);
    for (int k = 0; k < 250; k++) {
        const int64_t count = 1 + random_below(9);
        compare_with_rule(dtype, count, 2 + random_below(8));
    }
}
END_TEST

START_TEST(large_clouds_follow_the_rule)
{
    const lmo_dtype dtype = use_variant(_i);
    seed_random((uint64_t)_i);
    compare_with_rule(dtype, 17000, 1);
    compare_with_rule(dtype, 1100, 3);
    compare_with_rule(dtype, 5, 4099);
}
END_TEST

START_TEST(neither_threads_nor_monitor_nor_pauses_change_a_bit)
{
    const lmo_dtype dtype = use_variant(_i);
    seed_random((uint64_t)_i);
    const int64_t shapes[][2] = {{20000, 1}, {6000, 3}, {5, 7001}, {300, 65}};
    const int32_t threads[] = {2, 3, 7};
    for (int k = 0; k < 4; k++) {
        const rule_settings settings = random_settings();
        const lmo_span start = normal_matrix(dtype, shapes[k][0], shapes[k][1], 0, 1);
        const lmo_span weights = random_weights(dtype, start.rows);
        const trial *plain = begin_trial(settings, start, weights);
        ASSERT_OK(lmo_context_set_threads(context, 1));
        ASSERT_OK(lmo_stepper_run(plain->stepper, plain->objective, STEPS));
        for (int t = 0; t < 3; t++) {
            trial *other = begin_trial(settings, start, weights);
            ASSERT_OK(lmo_context_set_threads(context, threads[t]));
            ASSERT_OK(lmo_stepper_set_monitor(other->stepper, record, other, t + 1));
            ASSERT_OK(lmo_stepper_run(other->stepper, other->objective, t));
            ASSERT_OK(lmo_stepper_run(other->stepper, other->objective, STEPS - t));
            ck_assert(same_bits(other->positions, plain->positions));
        }
    }
}
END_TEST

/* Each fails at another stage of the step: the gradient, the score, and the finished update. */
static void fail_a_step(const trial *self, int way)
{
    mishap fault = {.step = lmo_stepper_steps_taken(self->stepper), .code = way == 0};
    const rule_settings *settings = &self->settings;
    if (way < 2) {
        ASSERT_FAILS(way == 0 ? LMO_ERROR_CALLBACK : LMO_ERROR_NUMERICAL, "step",
                     lmo_stepper_run(self->stepper, make_callback(faulty_quadratic, &fault), 3));
    } else if (way == 2 && settings->drift != LMO_DRIFT_PLAIN) {
        ASSERT_OK(lmo_stepper_set_drift(self->stepper, settings->drift,
                                        make_callback(faulty_quadratic, &fault)));
        ASSERT_FAILS(LMO_ERROR_NUMERICAL, "score",
                     lmo_stepper_run(self->stepper, self->objective, 3));
        ASSERT_OK(
            lmo_stepper_set_drift(self->stepper, settings->drift, make_callback(quadratic, NULL)));
    } else if (rule_course_at(settings->step_size, fault.step) > 0) {
        ASSERT_OK(lmo_stepper_set_weight_decay(self->stepper, 1e9));
        ASSERT_FAILS(LMO_ERROR_ARGUMENT, "overshoots",
                     lmo_stepper_run(self->stepper, self->objective, 3));
        ASSERT_OK(lmo_stepper_set_weight_decay(self->stepper, settings->decay));
    }
}

START_TEST(a_failed_step_leaves_no_trace)
{
    const lmo_dtype dtype = use_variant(_i);
    for (int k = 0; k < 40; k++) {
        const rule_settings settings = random_settings();
        const lmo_span start = normal_matrix(dtype, 7, 3, 0, 1);
        const lmo_span weights = random_weights(dtype, start.rows);
        const trial *plain = begin_trial(settings, start, weights);
        const trial *troubled = begin_trial(settings, start, weights);
        for (int step = 0; step < STEPS; step++) {
            fail_a_step(troubled, (k + step) % 4);
            ck_assert_int_eq(lmo_stepper_steps_taken(troubled->stepper), step);
            ck_assert(same_bits(troubled->positions, plain->positions));
            ASSERT_OK(lmo_stepper_run(plain->stepper, plain->objective, 1));
            ASSERT_OK(lmo_stepper_run(troubled->stepper, troubled->objective, 1));
        }
        ck_assert(same_bits(troubled->positions, plain->positions));
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_combination_follows_the_rule, 0, variant_count());
    tcase_add_loop_test(tests, large_clouds_follow_the_rule, 0, variant_count());
    tcase_add_loop_test(tests, neither_threads_nor_monitor_nor_pauses_change_a_bit, 0,
                        variant_count());
    tcase_add_loop_test(tests, a_failed_step_leaves_no_trace, 0, variant_count());
}
