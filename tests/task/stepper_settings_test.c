/* The settings that tasks lean on: bounds on coordinates, and minibatches of MMD's target. */
#include "support/discrepancy_reference.h"
#include "support/harness.h"
#include "support/matrix.h"
#include "support/potential.h"
#include "support/steepest.h"

#include <math.h>

START_TEST(a_step_slides_along_a_bound)
{
    const lmo_dtype dtype = _i == 0 ? LMO_F32 : LMO_F64;
    const lmo_span x = MATRIX(dtype, 3, 2, 0, 5, 0.5, 5, 7, 7);
    lmo_stepper *stepper = make_stepper(wrap_particles(x), make_lp_norm(2), 0, 5);
    ASSERT_OK(lmo_stepper_set_bounds(stepper, lmo_view_of(MATRIX(dtype, 1, 2, 0, -HUGE_VAL)),
                                     lmo_view_of(MATRIX(dtype, 1, 2, 8, 20))));
    const lmo_span gradients = MATRIX(dtype, 3, 2, 3, 4, 3, 4, -3, -4);
    ASSERT_OK(lmo_stepper_step(stepper, lmo_view_of(gradients)));
    ck_assert_double_le(relative_error(x, MATRIX(dtype, 3, 2, 0, 0, 0, 1, 8, 11)), 1e-6);
    ck_assert_double_eq(get(gradients, 0, 0), 3);

    ASSERT_OK(lmo_stepper_set_bounds(stepper, lmo_view_none(), lmo_view_none()));
    ASSERT_OK(lmo_stepper_step(stepper, lmo_view_of(gradients)));
    ck_assert_double_eq_tol(get(x, 0, 0), -3, 1e-6);
}
END_TEST

/* The sizes straddle those at which rows are joined, batched and cut into strips. */
START_TEST(each_column_keeps_its_own_bounds_in_every_batch)
{
    const lmo_dtype dtype = use_variant(_i);
    static const int64_t shapes[][2] = {{1100, 1}, {700, 3}, {150, 33}, {5, 513}, {3, 2500}};
    for (int k = 0; k < LENGTH_OF(shapes); k++) {
        const int64_t rows = shapes[k][0], cols = shapes[k][1];
        const lmo_span start = normal_matrix(dtype, rows, cols, 0, 1), x = zeros(dtype, rows, cols);
        const lmo_span gradients = normal_matrix(dtype, rows, cols, 0, 1);
        const lmo_span lower = uniform_matrix(dtype, 1, cols, -1, 0);
        const lmo_span upper = uniform_matrix(dtype, 1, cols, 0, 1);
        lmo_particles *particles = make_particles(start, lmo_span_none());
        lmo_stepper *stepper = make_stepper(particles, make_lp_norm(2), 0, 0.5);
        ASSERT_OK(lmo_stepper_set_bounds(stepper, lmo_view_of(lower), lmo_view_of(upper)));
        ASSERT_OK(lmo_stepper_step(stepper, lmo_view_of(gradients)));
        ASSERT_OK(lmo_particles_read(particles, x));
        const lmo_span expected = zeros(LMO_F64, rows, cols);
        for (int64_t i = 0; i < rows; i++) {
            double length = 0;
            for (int64_t j = 0; j < cols; j++) {
                const double g = get(gradients, i, j), at = get(start, i, j);
                const bool is_blocked = g > 0 ? at <= get(lower, 0, j) : at >= get(upper, 0, j);
                set(expected, i, j, is_blocked ? 0 : g);
                length = hypot(length, get(expected, i, j));
            }
            for (int64_t j = 0; j < cols; j++) {
                const double unit = length > 0 ? get(expected, i, j) / length : 0;
                set(expected, i, j,
                    fmin(fmax(get(start, i, j) - 0.5 * unit, get(lower, 0, j)), get(upper, 0, j)));
            }
        }
        ck_assert_double_le(relative_error(x, expected), 8 * precision_epsilon(dtype));
    }
}
END_TEST

START_TEST(a_bounded_descent_converges_to_the_nearest_point)
{
    const lmo_span x = normal_matrix(LMO_F64, 5, 2, 4, 1);
    lmo_stepper *stepper = make_stepper(wrap_particles(x), make_lp_norm(2), 1, 0.5);
    ASSERT_OK(lmo_stepper_set_bounds(stepper, lmo_view_of(MATRIX(LMO_F64, 1, 2, 1, -1)),
                                     lmo_view_none()));
    ASSERT_OK(lmo_stepper_set_stopping_rule(stepper, LMO_STOP_ON_STATIONARITY, 1e-9));
    ASSERT_OK(lmo_stepper_run(stepper, make_callback(quadratic, NULL), 100));
    ck_assert_int_eq(lmo_stepper_outcome(stepper), LMO_OUTCOME_CONVERGED);
    for (int64_t i = 0; i < 5; i++)
        ck_assert(get(x, i, 0) == 1 && fabs(get(x, i, 1)) < 1e-8);
}
END_TEST

START_TEST(bad_bounds_are_refused)
{
    lmo_stepper *stepper =
        make_stepper(wrap_particles(zeros(LMO_F64, 1, 2)), make_lp_norm(2), 1, 1);
    const lmo_view zero = lmo_view_of(zeros(LMO_F64, 1, 2));
    for (int k = 0; k < 3; k++) {
        const lmo_span lower = MATRIX(LMO_F64, 1, 2, 0, (const double[]){1, NAN, HUGE_VAL}[k]);
        ASSERT_FAILS(LMO_ERROR_ARGUMENT, "in column 1",
                     lmo_stepper_set_bounds(stepper, lmo_view_of(lower), zero));
    }
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "upper",
                 lmo_stepper_set_bounds(stepper, zero, lmo_view_of(zeros(LMO_F64, 2, 1))));
}
END_TEST

START_TEST(a_warm_up_may_start_from_zero)
{
    const lmo_span x = MATRIX(LMO_F64, 1, 1, 8);
    lmo_stepper *stepper = make_stepper(wrap_particles(x), make_lp_norm(2), 0, 0);
    ASSERT_OK(lmo_stepper_set_schedule(stepper, LMO_SETTING_STEP_SIZE, LMO_SCHEDULE_LINEAR, 2, 3));
    ASSERT_OK(lmo_stepper_run(stepper, make_callback(quadratic, NULL), 3));
    ck_assert_double_eq(get(x, 0, 0), 8 - 0 - 1 - 2);
}
END_TEST

START_TEST(a_run_that_diverges_says_to_lower_the_step)
{
    lmo_stepper *stepper =
        make_stepper(wrap_particles(MATRIX(LMO_F64, 1, 1, 8)), make_lp_norm(2), 1, 1e3);
    ASSERT_FAILS(LMO_ERROR_NUMERICAL, "lower the step size",
                 lmo_stepper_run(stepper, make_callback(quadratic, NULL), 1000));
}
END_TEST

static int add_value(void *user, const lmo_report *report)
{
    *(double *)user += lmo_report_value(report);
    return 0;
}

/* A particle at 0 and a batch of one row y > 0 have F = y, so the sum over steps tells the draws.
 */
START_TEST(minibatches_take_each_row_as_often_as_its_weight_calls_for)
{
    const bool is_weighted = _i % 2 == 1;
    const discrepancy problem = {LMO_KERNEL_ENERGY,
                                 1,
                                 0,
                                 zeros(LMO_F64, 1, 1),
                                 MATRIX(LMO_F64, 6, 1, 1, 10, 100, 1e3, 1e4, 1e5),
                                 .b = is_weighted ? MATRIX(LMO_F64, 6, 1, 3, 0, 1, 0, 2, 0)
                                                  : lmo_span_none()};
    lmo_objective *objective = objective_of(problem);
    const double whole = value_at(objective, wrap_particles(problem.x));
    ASSERT_OK(lmo_objective_set_minibatch(objective, 1));
    ck_assert_double_eq(value_at(objective, wrap_particles(problem.x)), whole);
    lmo_stepper *stepper = make_stepper(wrap_particles(problem.x), make_lp_norm(2), 0, 0);
    ASSERT_OK(lmo_stepper_set_seed(stepper, (uint64_t)_i));
    ASSERT_OK(lmo_stepper_run(stepper, objective, _i));
    double sum = 0;
    ASSERT_OK(lmo_stepper_set_monitor(stepper, add_value, &sum, 1));
    ASSERT_OK(lmo_stepper_run(stepper, objective, 6));
    ck_assert_double_eq_tol(sum, is_weighted ? 20103 : 111111, 1e-6);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "rows is 7", lmo_objective_set_minibatch(objective, 7));
}
END_TEST

START_TEST(an_automatic_run_on_minibatches_beats_a_random_sample)
{
    const discrepancy problem = {_i == 0 ? LMO_KERNEL_ENERGY : LMO_KERNEL_GAUSSIAN, 1, 0,
                                 .x = normal_matrix(LMO_F32, 20, 2, 5, 1),
                                 .y = normal_matrix(LMO_F32, 500, 2, 0, 1)};
    lmo_objective *objective = objective_of(problem);
    ASSERT_OK(lmo_objective_set_minibatch(objective, 100));
    lmo_stepper *stepper;
    ASSERT_OK(
        lmo_stepper_create_auto(context, wrap_particles(problem.x), objective, 400, &stepper));
    ASSERT_OK(lmo_stepper_run(KEEP(stepper), objective, 400));
    /* Half of k(x, x) - E k(y, y') over N, for standard normal points in the plane. */
    const double of_a_sample = (_i == 0 ? sqrt(M_PI) : 2.0 / 3) / 2 / 20;
    ck_assert_double_le(reference_answer(problem, problem.x).value, of_a_sample / 3);
}
END_TEST

START_TEST(a_tolerance_on_a_sum_reaches_its_terms)
{
    const discrepancy problem = {LMO_KERNEL_GAUSSIAN, 1, 0,
                                 .x = normal_matrix(LMO_F64, 2000, 1, 0, 1),
                                 .y = normal_matrix(LMO_F64, 2000, 1, 1, 1)};
    lmo_objective *term = objective_of(problem), *sum;
    lmo_particles *particles = wrap_particles(problem.x);
    const lmo_span gradient = zeros(LMO_F64, 2000, 1);
    ASSERT_OK(lmo_objective_create_sum(context, &term, (const double[]){2}, 1, &sum));
    ASSERT_OK(lmo_objective_set_tolerance(KEEP(sum), 1e-3));
    ASSERT_OK(lmo_objective_evaluate(sum, particles, NULL, gradient));
    ck_assert_int_eq(lmo_objective_method(term), LMO_METHOD_GRID);
    ASSERT_OK(lmo_objective_evaluate(term, particles, NULL, gradient));
    ck_assert_int_eq(lmo_objective_method(term), LMO_METHOD_DIRECT);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_step_slides_along_a_bound, 0, 2);
    tcase_add_loop_test(tests, each_column_keeps_its_own_bounds_in_every_batch, 0, variant_count());
    tcase_add_test(tests, a_bounded_descent_converges_to_the_nearest_point);
    tcase_add_test(tests, bad_bounds_are_refused);
    tcase_add_test(tests, a_warm_up_may_start_from_zero);
    tcase_add_test(tests, a_run_that_diverges_says_to_lower_the_step);
    tcase_add_loop_test(tests, minibatches_take_each_row_as_often_as_its_weight_calls_for, 0, 8);
    tcase_add_loop_test(tests, an_automatic_run_on_minibatches_beats_a_random_sample, 0, 2);
    tcase_add_test(tests, a_tolerance_on_a_sum_reaches_its_terms);
}
