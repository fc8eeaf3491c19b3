/* The stepper's contract: its edge cases, refusals, monitor and stopping rules. */
#include "support/harness.h"
#include "support/matrix.h"
#include "support/potential.h"

#include <float.h>
#include <math.h>

#define ASSERT_REFUSED(words, call) ASSERT_FAILS(LMO_ERROR_ARGUMENT, words, call)

static lmo_stepper *stepper_on(lmo_span positions, double p, int32_t tau, double step_size)
{
    return make_stepper(wrap_particles(positions), make_lp_norm(p), tau, step_size);
}

static lmo_status descend(lmo_stepper *stepper, int64_t steps)
{
    return lmo_stepper_run(stepper, make_callback(quadratic, NULL), steps);
}

static lmo_status step_by(lmo_stepper *stepper, lmo_span gradients)
{
    return lmo_stepper_step(stepper, lmo_view_of(gradients));
}

START_TEST(a_zero_gradient_moves_nothing)
{
    const lmo_dtype dtype = use_variant(_i);
    const double exponents[] = {1, 1.5, 2, 3, INFINITY};
    const lmo_span start = normal_matrix(dtype, 3, 6, 0, 1);
    for (int k = 0; k < 5 * 2 * 3 * 2; k++) {
        const lmo_span x = copy_as(dtype, start);
        lmo_stepper *stepper = stepper_on(x, exponents[k % 5], k / 5 % 2, 0.5);
        ASSERT_OK(lmo_stepper_set_adaptive(stepper, (lmo_adaptivity)(k / 10 % 3), DBL_MIN));
        ASSERT_OK(lmo_stepper_set_momentum(stepper, k < 30 ? 0 : 0.9));
        for (int step = 0; step < 3; step++)
            ASSERT_OK(step_by(stepper, zeros(dtype, 3, 6)));
        ck_assert(same_bits(x, start));
    }
}
END_TEST

START_TEST(a_zero_gradient_stays_still_under_the_longest_step)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_span x = MATRIX(dtype, 2, 1, 1, 2);
    lmo_stepper *stepper = stepper_on(x, 2, 0, 0.5);
    ASSERT_OK(lmo_stepper_set_adaptive(stepper, LMO_ADAPTIVE_PER_PARTICLE, 1e-100));
    ASSERT_OK(step_by(stepper, MATRIX(dtype, 2, 1, 0, 3)));
    ck_assert(same_bits(x, MATRIX(dtype, 2, 1, 1, 1.5)));
}
END_TEST

START_TEST(normalized_steps_take_gradients_of_any_size)
{
    const lmo_dtype dtype = use_variant(_i);
    const double largest = dtype == LMO_F32 ? (double)FLT_MAX : DBL_MAX;
    const double least = dtype == LMO_F32 ? (double)FLT_MIN : DBL_MIN;
    const double sizes[] = {16 * least, 1e-20, 1e20, largest / 8, largest / 4.5};
    for (int k = 0; k < 5 * 3 * 2; k++) {
        const lmo_span x = zeros(dtype, 1, 2);
        lmo_stepper *stepper = stepper_on(x, 2, 0, 1);
        ASSERT_OK(lmo_stepper_set_adaptive(stepper, (lmo_adaptivity)(k / 5 % 3), 1e-30));
        ASSERT_OK(lmo_stepper_set_momentum(stepper, k < 15 ? 0 : 0.5));
        ASSERT_OK(step_by(stepper, MATRIX(dtype, 1, 2, 3 * sizes[k % 5], 4 * sizes[k % 5])));
        ck_assert_double_le(relative_error(x, MATRIX(LMO_F64, 1, 2, -0.6, -0.8)), 3e-7);
    }
}
END_TEST

START_TEST(an_update_that_overflows_is_an_error)
{
    const lmo_dtype dtype = use_variant(_i);
    const double large = dtype == LMO_F32 ? 3e38 : 1.5e308;
    const lmo_span x = MATRIX(dtype, 2, 1, 1, large);
    lmo_stepper *stepper = stepper_on(x, 2, 1, 1);
    ASSERT_FAILS(LMO_ERROR_NUMERICAL, "row 1", step_by(stepper, MATRIX(dtype, 2, 1, 1, -large)));
    ck_assert(same_bits(x, MATRIX(dtype, 2, 1, 1, large)));
    ck_assert_int_eq(lmo_stepper_outcome(stepper), LMO_OUTCOME_NONE);
}
END_TEST

START_TEST(the_constrained_step_stays_in_the_unit_ball)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_span x = uniform_matrix(dtype, 20, 4, -1, 1);
    lmo_stepper *stepper = stepper_on(x, INFINITY, 0, 0.3);
    ASSERT_OK(lmo_stepper_set_weight_decay(stepper, 1));
    for (int step = 0; step < 60; step++) {
        ASSERT_OK(step_by(stepper, normal_matrix(dtype, 20, 4, step < 10 ? 0 : -100, 1)));
        for (int64_t i = 0; i < 80; i++)
            ck_assert_double_le(fabs(get(x, 0, i)), 1 + (dtype == LMO_F32 ? 3e-7 : 1e-15));
    }
    ck_assert_double_le(relative_error(x, normal_matrix(LMO_F64, 20, 4, 1, 0)), 1e-6);
}
END_TEST

START_TEST(a_whole_constrained_step_lands_on_the_oracle_from_anywhere)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_span x = MATRIX(dtype, 1, 2, 1e20, -3);
    lmo_stepper *stepper = stepper_on(x, INFINITY, 0, 1);
    ASSERT_OK(lmo_stepper_set_weight_decay(stepper, 1));
    ASSERT_OK(step_by(stepper, MATRIX(dtype, 1, 2, 2, -5)));
    ck_assert(same_bits(x, MATRIX(dtype, 1, 2, -1, 1)));
}
END_TEST

START_TEST(gradients_may_be_strided_or_the_positions_themselves)
{
    const lmo_span storage = normal_matrix(LMO_F64, 3, 5, 0, 1);
    const lmo_span transposed = {storage.data, 5, 3, 1, 5, LMO_F64, LMO_MEMORY_HOST};
    const lmo_span dense = copy_as(LMO_F64, transposed);
    const lmo_span expected = copy_as(LMO_F64, transposed);
    ASSERT_OK(step_by(stepper_on(transposed, 3, 1, 0.25), transposed));
    ASSERT_OK(step_by(stepper_on(dense, 3, 1, 0.25), dense));
    ASSERT_OK(descend(stepper_on(expected, 3, 1, 0.25), 1));
    ck_assert(same_bits(transposed, expected));
    ck_assert(same_bits(dense, expected));
}
END_TEST

START_TEST(settings_may_change_between_steps)
{
    const lmo_span x = zeros(LMO_F64, 1, 1);
    const lmo_span g = MATRIX(LMO_F64, 1, 1, -4);
    lmo_stepper *stepper = stepper_on(x, 2, 1, 1);
    const double betas[] = {0.5, 0.75, 0, 0.5}; /* m is kept, but for β = 0 */
    const double moves[] = {2, 2.5, 4, 2};
    for (int k = 0; k < 4; k++) {
        set(x, 0, 0, 0);
        ASSERT_OK(lmo_stepper_set_momentum(stepper, betas[k]));
        ASSERT_OK(step_by(stepper, g));
        ck_assert_double_eq_tol(get(x, 0, 0), moves[k], 1e-15);
    }
    ASSERT_OK(lmo_stepper_set_momentum(stepper, 0));
    const lmo_adaptivity rules[] = {LMO_ADAPTIVE_PER_PARTICLE, LMO_ADAPTIVE_PER_PARTICLE,
                                    LMO_ADAPTIVE_GLOBAL, LMO_ADAPTIVE_GLOBAL, LMO_ADAPTIVE_OFF};
    for (int k = 0; k < 5; k++) {
        set(x, 0, 0, 0);
        ASSERT_OK(lmo_stepper_set_adaptive(stepper, rules[k], 9)); /* S starts afresh */
        ASSERT_OK(step_by(stepper, g));
        ck_assert_double_eq_tol(get(x, 0, 0), k < 4 ? 0.8 : 4, 1e-15);
    }
}
END_TEST

START_TEST(bad_settings_are_refused_and_change_nothing)
{
    const lmo_span x = MATRIX(LMO_F64, 1, 2, 2, 0);
    lmo_stepper *stepper = stepper_on(x, 2, 1, 0.5);
    const double bad[] = {-1, NAN, INFINITY};
    for (int k = 0; k < 3; k++) {
        ASSERT_REFUSED("step_size", lmo_stepper_set_step_size(stepper, bad[k]));
        ASSERT_REFUSED("beta", lmo_stepper_set_momentum(stepper, bad[k]));
        ASSERT_REFUSED("decay", lmo_stepper_set_weight_decay(stepper, bad[k]));
        ASSERT_REFUSED("s_init", lmo_stepper_set_adaptive(stepper, LMO_ADAPTIVE_GLOBAL, bad[k]));
        ASSERT_REFUSED("temperature", lmo_stepper_set_temperature(stepper, bad[k]));
        ASSERT_REFUSED("deviation", lmo_stepper_set_injection(stepper, bad[k]));
        ASSERT_REFUSED("last", lmo_stepper_set_schedule(stepper, LMO_SETTING_TEMPERATURE,
                                                        LMO_SCHEDULE_LINEAR, bad[k], 5));
    }
    const lmo_setting size = LMO_SETTING_STEP_SIZE;
    ASSERT_REFUSED("beta", lmo_stepper_set_momentum(stepper, 1));
    ASSERT_REFUSED("enabled", lmo_stepper_set_nesterov(stepper, 2));
    ASSERT_REFUSED("enabled", lmo_stepper_set_annealing(stepper, -1));
    ASSERT_REFUSED("scope", lmo_stepper_set_adaptive(stepper, (lmo_adaptivity)3, 1));
    ASSERT_REFUSED("drift", lmo_stepper_set_drift(stepper, (lmo_drift)3, NULL));
    ASSERT_REFUSED("score", lmo_stepper_set_drift(stepper, LMO_DRIFT_DETERMINISTIC, NULL));
    ASSERT_REFUSED("score",
                   lmo_stepper_set_drift(stepper, LMO_DRIFT_PLAIN, make_callback(quadratic, NULL)));
    ASSERT_REFUSED("last", lmo_stepper_set_schedule(stepper, size, LMO_SCHEDULE_GEOMETRIC, 0, 5));
    ASSERT_REFUSED("steps", lmo_stepper_set_schedule(stepper, size, LMO_SCHEDULE_COSINE, 1, 1));
    ASSERT_REFUSED("schedule", lmo_stepper_set_schedule(stepper, size, (lmo_schedule)4, 1, 5));
    ASSERT_REFUSED("setting",
                   lmo_stepper_set_schedule(stepper, (lmo_setting)3, LMO_SCHEDULE_LINEAR, 1, 5));
    ASSERT_REFUSED("rule", lmo_stepper_set_stopping_rule(stepper, (lmo_stopping_rule)2, 1));
    ASSERT_REFUSED("threshold", lmo_stepper_set_stopping_rule(stepper, LMO_STOP_ON_VALUE, NAN));
    ASSERT_REFUSED("steps", descend(stepper, -1));
    ASSERT_REFUSED("objective", lmo_stepper_run(stepper, NULL, 1));
    ASSERT_REFUSED("gradients", step_by(stepper, zeros(LMO_F32, 1, 2)));
    ASSERT_REFUSED("gradients", step_by(stepper, zeros(LMO_F64, 2, 1)));
    ASSERT_REFUSED("column 1", step_by(stepper, MATRIX(LMO_F64, 1, 2, 0, NAN)));
    ASSERT_OK(descend(stepper, 2));
    ck_assert(same_bits(x, MATRIX(LMO_F64, 1, 2, 0.5, 0)));
}
END_TEST

/* Returns words of the reason. From 6 on, only given gradients contradict. */
static const char *contradict(lmo_stepper *stepper, int which)
{
    const lmo_schedule geometric = LMO_SCHEDULE_GEOMETRIC;
    switch (which) {
    case 0:
        ASSERT_OK(lmo_stepper_set_nesterov(stepper, 1));
        return "needs a momentum";
    case 1:
        ASSERT_OK(lmo_stepper_set_annealing(stepper, 1));
        return "needs a temperature";
    case 2:
        ASSERT_OK(lmo_stepper_set_temperature(stepper, 1));
        ASSERT_OK(lmo_stepper_set_annealing(stepper, 1));
        ASSERT_OK(lmo_stepper_set_schedule(stepper, LMO_SETTING_TEMPERATURE, geometric, 2, 5));
        return "choose one";
    case 3:
        ASSERT_OK(lmo_stepper_set_drift(stepper, LMO_DRIFT_DETERMINISTIC,
                                        make_callback(quadratic, NULL)));
        return "needs a temperature";
    case 4:
        ASSERT_OK(lmo_stepper_set_schedule(stepper, LMO_SETTING_INJECTION, geometric, 2, 5));
        return "to start above 0";
    case 5:
        ASSERT_OK(lmo_stepper_set_weight_decay(stepper, 2.01));
        return "overshoots";
    case 6:
        ASSERT_OK(lmo_stepper_set_injection(stepper, 1));
        return "injection needs an objective";
    default:
        ASSERT_OK(lmo_stepper_set_stopping_rule(stepper, LMO_STOP_ON_VALUE, 0));
        return "value needs an objective";
    }
}

START_TEST(contradictions_are_refused_with_the_reason)
{
    const lmo_span x = MATRIX(LMO_F64, 1, 1, 2);
    lmo_stepper *stepper = stepper_on(x, 2, 1, 0.5);
    const char *words = contradict(stepper, _i);
    ASSERT_REFUSED(words, step_by(stepper, x));
    if (_i < 6)
        ASSERT_REFUSED(words, descend(stepper, 1));
    ck_assert_double_eq(get(x, 0, 0), 2);
    ck_assert_int_eq(lmo_stepper_steps_taken(stepper), 0);
}
END_TEST

typedef struct watcher {
    lmo_stepper *stepper;
    int64_t stop_at, calls, last_step;
    double value, kappa;
} watcher;

static int watch(void *user, const lmo_report *report)
{
    watcher *self = user;
    self->calls++;
    self->last_step = lmo_report_step(report);
    self->value = lmo_report_value(report);
    self->kappa = lmo_report_kappa(report);
    return self->last_step == self->stop_at ? 17 : 0;
}

START_TEST(the_monitor_keeps_its_period_and_can_stop_a_run)
{
    lmo_stepper *stepper = stepper_on(MATRIX(LMO_F64, 1, 1, 512), 2, 1, 0.5);
    watcher seen = {.stop_at = 6};
    ASSERT_REFUSED("every", lmo_stepper_set_monitor(stepper, watch, &seen, 0));
    ASSERT_OK(lmo_stepper_set_monitor(stepper, watch, &seen, 3));
    ck_assert_int_eq(lmo_stepper_outcome(stepper), LMO_OUTCOME_NONE);
    ASSERT_OK(descend(stepper, 2));
    ck_assert_int_eq(lmo_stepper_outcome(stepper), LMO_OUTCOME_STEPS_DONE);
    ASSERT_OK(descend(stepper, 100));
    ck_assert_int_eq(lmo_stepper_outcome(stepper), LMO_OUTCOME_STOPPED);
    ck_assert_int_eq(lmo_context_callback_code(context), 17);
    ck_assert_int_eq(lmo_stepper_steps_taken(stepper), 7);
    ck_assert_int_eq(seen.calls, 3);
    ck_assert_double_eq(seen.value, 32); /* step 6 started from x = 8 */
    ASSERT_OK(lmo_stepper_set_monitor(stepper, NULL, NULL, 0));
    ASSERT_OK(descend(stepper, 5));
    ck_assert_int_eq(seen.calls, 3);
}
END_TEST

START_TEST(kappa_stays_in_its_range_at_any_scale)
{
    const double sizes[] = {1e-300, 0.1, 1, 1e300};
    for (int k = 0; k < 200; k++) {
        const int64_t count = 1 + k / 4;
        lmo_stepper *stepper = stepper_on(zeros(LMO_F64, count, 1), 2, 0, 1);
        watcher seen = {.stop_at = -1};
        ASSERT_OK(lmo_stepper_set_monitor(stepper, watch, &seen, 1));
        ASSERT_OK(step_by(stepper, normal_matrix(LMO_F64, count, 1, sizes[k % 4], 0)));
        ck_assert_double_le(seen.kappa, 1);
        ck_assert_double_ge(seen.kappa, 1 - 1e-14);
        ASSERT_OK(step_by(stepper, zeros(LMO_F64, count, 1)));
        ck_assert(isnan(seen.kappa));
    }
}
END_TEST

static int meddle(void *user, const lmo_report *report)
{
    const watcher *self = user;
    ASSERT_REFUSED("own monitor", descend(self->stepper, 1));
    ASSERT_REFUSED("own monitor", step_by(self->stepper, zeros(LMO_F64, 1, 1)));
    ASSERT_OK(lmo_stepper_set_step_size(self->stepper, (double)(lmo_report_step(report) + 2)));
    if (lmo_report_step(report) == self->stop_at)
        lmo_stepper_destroy(self->stepper);
    return 0;
}

START_TEST(the_monitor_may_change_or_destroy_its_stepper_but_not_step_it)
{
    const lmo_span x = MATRIX(LMO_F64, 1, 1, 100);
    watcher seen = {.stop_at = 3};
    ASSERT_OK(lmo_stepper_create(context, wrap_particles(x), make_lp_norm(2), 0, 1, &seen.stepper));
    ASSERT_OK(lmo_stepper_set_monitor(seen.stepper, meddle, &seen, 1));
    ASSERT_OK(descend(seen.stepper, 4));
    ck_assert_double_eq(get(x, 0, 0), 100 - 1 - 2 - 3 - 4);
}
END_TEST

START_TEST(a_stopping_rule_ends_the_run_before_its_step)
{
    /* x halves with each step. Its value is x²/2, and its stationarity x. */
    const lmo_stopping_rule rule = (lmo_stopping_rule)_i;
    const lmo_span x = MATRIX(LMO_F64, 1, 1, 64);
    lmo_stepper *stepper = stepper_on(x, 2, 1, 0.5);
    ASSERT_OK(lmo_stepper_set_stopping_rule(stepper, rule, rule == LMO_STOP_ON_VALUE ? 8 : 4));
    ASSERT_OK(descend(stepper, 3));
    ck_assert_int_eq(lmo_stepper_outcome(stepper), LMO_OUTCOME_STEPS_DONE);
    for (int again = 0; again < 2; again++) {
        ASSERT_OK(descend(stepper, 100));
        ck_assert_int_eq(lmo_stepper_outcome(stepper), LMO_OUTCOME_CONVERGED);
        ck_assert_int_eq(lmo_stepper_steps_taken(stepper), 4);
        ck_assert_double_eq(get(x, 0, 0), 4);
    }
    ASSERT_OK(lmo_stepper_set_stopping_rule(stepper, rule, -HUGE_VAL));
    ASSERT_OK(descend(stepper, 2));
    ck_assert_double_eq(get(x, 0, 0), 1);
}
END_TEST

START_TEST(a_step_that_a_rule_forestalls_leaves_no_trace)
{
    const lmo_span x = MATRIX(LMO_F64, 1, 1, 0);
    lmo_stepper *stepper = stepper_on(x, 2, 1, 1);
    ASSERT_OK(lmo_stepper_set_momentum(stepper, 0.5));
    ASSERT_OK(lmo_stepper_set_stopping_rule(stepper, LMO_STOP_ON_STATIONARITY, 1));
    ASSERT_OK(step_by(stepper, MATRIX(LMO_F64, 1, 1, 1)));
    ck_assert_int_eq(lmo_stepper_outcome(stepper), LMO_OUTCOME_CONVERGED);
    /* The rule reads the gradient, 1.5, and not its average, 0.75. */
    ASSERT_OK(step_by(stepper, MATRIX(LMO_F64, 1, 1, 1.5)));
    ck_assert_double_eq(get(x, 0, 0), -0.75);
}
END_TEST

START_TEST(stopping_on_an_unknown_value_is_refused)
{
    lmo_objective *valueless;
    ASSERT_OK(lmo_objective_create_kde_score(context, 1, &valueless));
    lmo_stepper *stepper = stepper_on(zeros(LMO_F64, 2, 1), 2, 1, 1);
    ASSERT_OK(lmo_stepper_set_stopping_rule(stepper, LMO_STOP_ON_VALUE, 1));
    ASSERT_REFUSED("value", lmo_stepper_run(stepper, KEEP(valueless), 1));
}
END_TEST

START_TEST(queries_accept_null)
{
    ck_assert_int_eq(lmo_stepper_steps_taken(NULL), 0);
    ck_assert_int_eq(lmo_stepper_outcome(NULL), LMO_OUTCOME_NONE);
    ck_assert_int_eq(lmo_report_step(NULL), -1);
    ck_assert(isnan(lmo_report_value(NULL)) && isnan(lmo_report_stationarity(NULL)) &&
              isnan(lmo_report_kappa(NULL)) && isnan(lmo_report_step_size(NULL)) &&
              isnan(lmo_report_temperature(NULL)) && isnan(lmo_report_lambda(NULL)));
    ck_assert_int_eq(descend(NULL, 1), LMO_ERROR_ARGUMENT);
}
END_TEST

static lmo_stepper *noisy_stepper(lmo_span positions, int32_t nesterov)
{
    lmo_stepper *stepper = stepper_on(positions, 2, 0, 0.1);
    ASSERT_OK(lmo_stepper_set_momentum(stepper, 0.75));
    ASSERT_OK(lmo_stepper_set_nesterov(stepper, nesterov));
    ASSERT_OK(lmo_stepper_set_temperature(stepper, 0.1));
    return stepper;
}

START_TEST(new_steppers_on_the_callers_state_take_the_steps_of_one)
{
    const lmo_dtype dtype = use_variant(_i);
    for (int k = 0; k < 4; k++) {
        const int64_t cols = k < 2 ? 6 : 20000; /* in batches, and too long for them */
        const lmo_span x = normal_matrix(dtype, 2, cols, 0, 1), expected = copy_as(dtype, x);
        const lmo_span momenta = zeros(dtype, 2, cols);
        lmo_stepper *unbroken = noisy_stepper(expected, k % 2);
        double mean = 0;
        for (int step = 0; step < 3; step++) {
            const lmo_span gradients = normal_matrix(dtype, 2, cols, 0, 1);
            lmo_stepper *stepper = noisy_stepper(x, k % 2);
            ASSERT_OK(lmo_stepper_wrap_momenta(stepper, momenta));
            ASSERT_OK(lmo_stepper_set_steps_taken(stepper, step));
            ASSERT_OK(lmo_stepper_check_step(stepper, lmo_view_of(gradients)));
            ASSERT_OK(lmo_stepper_step_unchecked(stepper, lmo_view_of(gradients)));
            ASSERT_OK(step_by(unbroken, gradients));
            mean = 0.75 * mean + 0.25 * get(gradients, 1, 5);
        }
        ck_assert(same_bits(x, expected));
        ck_assert_double_eq_tol(get(momenta, 1, 5), mean, 1e-6);
    }
}
END_TEST

START_TEST(wrapped_positions_that_are_not_finite_are_refused)
{
    const lmo_span x = MATRIX(LMO_F64, 2, 1, 1, 2);
    lmo_stepper *stepper = stepper_on(x, 2, 0, 0.5);
    if (_i == 1)
        ASSERT_OK(lmo_stepper_set_bounds(stepper, lmo_view_of(lmo_span_none()),
                                         lmo_view_of(MATRIX(LMO_F64, 1, 1, 9))));
    set(x, 1, 0, HUGE_VAL);
    ASSERT_REFUSED("positions has an infinity in row 1",
                   step_by(stepper, MATRIX(LMO_F64, 2, 1, 1, 1)));
    ck_assert(get(x, 0, 0) == 1);
}
END_TEST

START_TEST(state_that_cannot_serve_is_refused)
{
    const lmo_span x = normal_matrix(LMO_F64, 2, 1600, 0, 1), momenta = copy_as(LMO_F64, x);
    lmo_stepper *stepper = stepper_on(x, 2, 0, 0.5), *automatic;
    ASSERT_REFUSED("above 0", lmo_stepper_wrap_momenta(stepper, momenta));
    ASSERT_OK(lmo_stepper_set_momentum(stepper, 0.5));
    lmo_span by_columns = momenta;
    by_columns.row_stride = 1;
    by_columns.col_stride = 2;
    ASSERT_REFUSED("dense", lmo_stepper_wrap_momenta(stepper, by_columns));
    ASSERT_OK(lmo_stepper_wrap_momenta(stepper, momenta));
    ASSERT_OK(lmo_stepper_set_steps_taken(stepper, 1));
    set(momenta, 1, 7, HUGE_VAL);
    lmo_norm *spectral;
    ASSERT_OK(lmo_norm_create_matrix(context, LMO_NORM_SPECTRAL, 40, 40, &spectral));
    ASSERT_OK(lmo_stepper_set_norm(stepper, KEEP(spectral), 0));
    ASSERT_REFUSED("row 1, the matrix has an infinity", step_by(stepper, zeros(LMO_F64, 2, 1600)));
    ASSERT_OK(lmo_stepper_set_weight_decay(stepper, 3));
    ASSERT_REFUSED("overshoots", lmo_stepper_check_step(stepper, lmo_view_of(x)));

    ASSERT_OK(lmo_stepper_create_auto(context, wrap_particles(x), make_callback(quadratic, NULL), 5,
                                      &automatic));
    ASSERT_REFUSED("its own state", lmo_stepper_wrap_momenta(KEEP(automatic), x));
    ASSERT_REFUSED("its own state", lmo_stepper_set_steps_taken(automatic, 1));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, new_steppers_on_the_callers_state_take_the_steps_of_one, 0,
                        variant_count());
    tcase_add_loop_test(tests, wrapped_positions_that_are_not_finite_are_refused, 0, 2);
    tcase_add_test(tests, state_that_cannot_serve_is_refused);
    const int variants = variant_count();
    tcase_add_loop_test(tests, a_zero_gradient_moves_nothing, 0, variants);
    tcase_add_loop_test(tests, a_zero_gradient_stays_still_under_the_longest_step, 0, variants);
    tcase_add_loop_test(tests, normalized_steps_take_gradients_of_any_size, 0, variants);
    tcase_add_loop_test(tests, an_update_that_overflows_is_an_error, 0, variants);
    tcase_add_loop_test(tests, the_constrained_step_stays_in_the_unit_ball, 0, variants);
    tcase_add_loop_test(tests, a_whole_constrained_step_lands_on_the_oracle_from_anywhere, 0,
                        variants);
    tcase_add_test(tests, gradients_may_be_strided_or_the_positions_themselves);
    tcase_add_test(tests, settings_may_change_between_steps);
    tcase_add_test(tests, bad_settings_are_refused_and_change_nothing);
    tcase_add_loop_test(tests, contradictions_are_refused_with_the_reason, 0, 8);
    tcase_add_test(tests, the_monitor_keeps_its_period_and_can_stop_a_run);
    tcase_add_test(tests, kappa_stays_in_its_range_at_any_scale);
    tcase_add_test(tests, the_monitor_may_change_or_destroy_its_stepper_but_not_step_it);
    tcase_add_loop_test(tests, a_stopping_rule_ends_the_run_before_its_step, 0, 2);
    tcase_add_test(tests, a_step_that_a_rule_forestalls_leaves_no_trace);
    tcase_add_test(tests, stopping_on_an_unknown_value_is_refused);
    tcase_add_test(tests, queries_accept_null);
}
