/* Small inputs of the kinds that break kernel methods, with their closed forms. */
#include "support/discrepancy_reference.h"
#include "support/harness.h"
#include "support/matrix.h"
#include "support/promise.h"

#include <float.h>
#include <math.h>

/* Points on a line are also tried along the first of many axes, where sums take another path. */
typedef struct space {
    lmo_dtype dtype;
    int64_t dimension;
    double tolerance;
} space;

static space use_space(int index)
{
    const lmo_dtype dtype = use_variant(index / 2);
    return (space){dtype, index % 2 == 0 ? 1 : 40, dtype == LMO_F32 ? 1e-5 : 1e-12};
}

static lmo_span on_a_line(space in, int64_t count, const double *places)
{
    const lmo_span points = zeros(in.dtype, count, in.dimension);
    for (int64_t i = 0; i < count; i++)
        set(points, i, 0, places[i]);
    return points;
}

#define LINE(in, count, ...) on_a_line(in, count, (const double[]){__VA_ARGS__})

static double value_of(discrepancy problem)
{
    return value_at(objective_of(problem), make_particles(problem.x, problem.a));
}

static void assert_answer(space in, discrepancy problem, double value, lmo_span gradient)
{
    ck_assert_double_eq_tol(value_of(problem), value, in.tolerance * value);
    ck_assert_double_le(relative_error(gradient_of(problem), gradient), in.tolerance);
}

START_TEST(coincident_points_do_not_pull)
{
    const space in = use_space(_i);
    const discrepancy problem = {LMO_KERNEL_ENERGY, 1, 0, LINE(in, 2, 0, 1),
                                 .y = LINE(in, 2, 0, 2)};
    assert_answer(in, problem, 0.25, LINE(in, 2, 0, -0.5));
}
END_TEST

START_TEST(the_origin_does_not_matter)
{
    const space in = use_space(_i);
    const double far = in.dtype == LMO_F32 ? 1e7 : 1e13;
    const discrepancy problem = {LMO_KERNEL_GAUSSIAN, 100, 0, LINE(in, 1, far),
                                 .y = LINE(in, 1, far + 100)};
    assert_answer(in, problem, 0.393469340287367, LINE(in, 1, -0.00606530659712633));
}
END_TEST

START_TEST(a_permutation_of_the_target_is_at_zero)
{
    const space in = use_space(_i);
    const int64_t count = 101;
    discrepancy problem = {.bandwidth = sqrt((double)in.dimension),
                           .x = zeros(in.dtype, count, in.dimension),
                           .y = normal_matrix(in.dtype, count, in.dimension, 0, 1)};
    for (int64_t i = 0; i < count; i++)
        for (int64_t axis = 0; axis < in.dimension; axis++)
            set(problem.x, i, axis, get(problem.y, i * 37 % count, axis));
    const double rounding = 8 * (in.dtype == LMO_F32 ? (double)FLT_EPSILON : DBL_EPSILON);
    for (int k = 0; k < 2 * KERNEL_COUNT - 1; k++) {
        problem.kind = (lmo_kernel_kind)(KERNEL_COUNT - k / 2);
        problem.lambda = k % 2;
        const double value = value_of(problem);
        ck_assert(value >= 0 && value <= rounding);
    }
}
END_TEST

START_TEST(repeated_target_rows_count_as_one)
{
    const space in = use_space(_i);
    discrepancy problem = {LMO_KERNEL_GAUSSIAN, 1, 0.1, LINE(in, 1, 1),
                           .y = LINE(in, 4, 0, 0, 0, 0)};
    assert_answer(in, problem, 3.55407213443016, LINE(in, 1, 4.28532507142706));
    problem.y.rows = 1;
    assert_answer(in, problem, 3.55407213443016, LINE(in, 1, 4.28532507142706));
    problem.y.rows = 4;
    problem.lambda = 1e12;
    assert_answer(in, problem, 0.393469340288, LINE(in, 1, exp(-0.5)));
}
END_TEST

START_TEST(a_singular_gram_matrix_needs_a_lambda_above_rounding)
{
    const space in = use_space(_i);
    const discrepancy problem = {LMO_KERNEL_GAUSSIAN, 1.47, 1e-6, LINE(in, 3, -1, 5, 14),
                                 .y = zeros(in.dtype, 100, in.dimension)};
    for (int64_t j = 0; j < 100; j++)
        set(problem.y, j, 0, 4 * M_PI * (double)j / 99);
    lmo_objective *objective = objective_of(problem);
    const lmo_particles *particles = wrap_particles(problem.x);
    const double expected = reference_answer(problem, problem.x).value;
    double value = value_at(objective, particles);
    ck_assert_double_eq_tol(value, expected, 1e4 * in.tolerance * expected);
    ASSERT_OK(lmo_objective_set_lambda(objective, 1e-18));
    ASSERT_FAILS(LMO_ERROR_NUMERICAL, "raise lambda",
                 lmo_objective_evaluate(objective, particles, &value, lmo_span_none()));
    ASSERT_OK(lmo_objective_set_lambda(objective, 1e-6));
    ck_assert_double_eq(value_at(objective, particles), value);
}
END_TEST

/* F is a small difference of large terms for a small λ, for a wide kernel, and for near clouds. */
START_TEST(rounding_does_not_hide_the_value)
{
    static const struct {
        double lambda, bandwidth, shift, tolerance;
    } cases[] = {{1e-9, 1, 0.5, 0}, {1e-6, 1, 0.5, 0}, {1e-4, 1, 0.5, 0},   {1e-3, 1, 1e-3, 0},
                 {0, 1e4, 0.5, 0},  {0, 1, 1e-4, 0},   {1e-8, 1, 0.5, 1e-2}};
    discrepancy problem = {LMO_KERNEL_GAUSSIAN, cases[_i].bandwidth, cases[_i].lambda,
                           .y = normal_matrix(LMO_F32, 60, 1, 0, 1)};
    problem.x = copy_as(LMO_F32, problem.y);
    for (int64_t i = 0; i < problem.x.rows; i++)
        set(problem.x, i, 0, get(problem.y, i, 0) / (1 + cases[_i].shift) + cases[_i].shift);
    const answer expected = reference_answer(problem, problem.x);
    const int64_t repeats = cases[_i].tolerance > 0 ? 40 : 1; /* enough for the grid */
    const promise test = promise_for(problem, repeats);
    ASSERT_OK(lmo_objective_set_tolerance(test.objective, cases[_i].tolerance));
    const double value = value_at(test.objective, test.particles);
    ck_assert_double_eq_tol(value, expected.value, 0.02 * expected.value);
    if (cases[_i].lambda > 0 && cases[_i].lambda < 1e-4)
        ck_assert_double_le(relative_error(gradient_of(problem), expected.gradient), 1e-3);
}
END_TEST

static lmo_outcome outcome_of(discrepancy problem, lmo_stopping_rule rule)
{
    lmo_stepper *stepper =
        make_stepper(make_particles(problem.x, problem.a), make_lp_norm(2), 1, 0.1);
    ASSERT_OK(lmo_stepper_set_stopping_rule(stepper, rule, 1e-4));
    ASSERT_OK(lmo_stepper_run(stepper, objective_of(problem), 300));
    return lmo_stepper_outcome(stepper);
}

START_TEST(a_kernel_that_underflows_stalls_the_run)
{
    const space in = use_space(_i);
    for (int lambda = 0; lambda < 2; lambda++) {
        discrepancy problem = {LMO_KERNEL_GAUSSIAN, 0.05, lambda, LINE(in, 1, 0),
                               .y = LINE(in, 1, 10)};
        ck_assert_int_eq(outcome_of(problem, LMO_STOP_ON_STATIONARITY), LMO_OUTCOME_STALLED);
        ck_assert_int_ne(outcome_of(problem, LMO_STOP_ON_VALUE), LMO_OUTCOME_CONVERGED);
        problem.bandwidth = 1;
        problem.x = LINE(in, 1, 9);
        ck_assert_int_eq(outcome_of(problem, LMO_STOP_ON_STATIONARITY), LMO_OUTCOME_CONVERGED);
    }
}
END_TEST

START_TEST(more_pairs_than_an_int_holds)
{
    const discrepancy problem = {LMO_KERNEL_GAUSSIAN, 1, 0, zeros(LMO_F32, 46341, 1),
                                 .y = normal_matrix(LMO_F32, 46341, 1, 1, 0)};
    ck_assert_double_eq_tol(value_of(problem), 0.393469340287367, 1e-5);
}
END_TEST

void add_tests(TCase *tests)
{
    const int spaces = 2 * variant_count();
    tcase_add_loop_test(tests, coincident_points_do_not_pull, 0, spaces);
    tcase_add_loop_test(tests, the_origin_does_not_matter, 0, spaces);
    tcase_add_loop_test(tests, a_permutation_of_the_target_is_at_zero, 0, spaces);
    tcase_add_loop_test(tests, repeated_target_rows_count_as_one, 0, spaces);
    tcase_add_loop_test(tests, a_singular_gram_matrix_needs_a_lambda_above_rounding, 0, spaces);
    tcase_add_loop_test(tests, a_kernel_that_underflows_stalls_the_run, 0, spaces);
    tcase_add_loop_test(tests, rounding_does_not_hide_the_value, 0, 7);
    tcase_add_test(tests, more_pairs_than_an_int_holds);
}
