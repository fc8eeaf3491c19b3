/* DrMMD with a tolerance, which factors its target to a low rank. */
#include "support/harness.h"
#include "support/matrix.h"
#include "support/promise.h"

#include <math.h>

enum {
    TARGETS = 200
};

static discrepancy drmmd_problem(cloud_shape shape, int64_t dimension, double lambda)
{
    discrepancy problem = shaped_problem(shape, 90, TARGETS, dimension);
    problem.lambda = lambda;
    return problem;
}

static int64_t rank_after_evaluating(const promise *test)
{
    value_at(test->objective, test->particles);
    return lmo_objective_rank(test->objective);
}

START_TEST(it_keeps_its_promise_on_every_shape)
{
    seed_random((uint64_t)_i + 1);
    const int64_t dimension = 1 + _i / SHAPE_COUNT;
    const promise test =
        promise_for(drmmd_problem((cloud_shape)(_i % SHAPE_COUNT), dimension, 1e-3), 15);
    for (int digits = 2; digits <= 10; digits += 2) {
        assert_kept(&test, pow(10, -digits));
        ck_assert_int_lt(lmo_objective_rank(test.objective), TARGETS);
        ck_assert_int_eq(lmo_objective_method(test.objective), LMO_METHOD_GRID);
    }
}
END_TEST

START_TEST(every_kernel_dimension_and_lambda_keeps_it)
{
    const double lambdas[] = {1e-4, 0.1, 1e6};
    const int64_t dimensions[] = {1, 3, 12};
    for (int i = 0; i < 3; i++) {
        discrepancy problem =
            drmmd_problem((cloud_shape)((_i + i) % SHAPE_COUNT), dimensions[i], lambdas[i]);
        problem.kind = (lmo_kernel_kind)_i;
        problem.bandwidth = 2;
        const promise test = promise_for(problem, 3);
        for (int digits = 1; digits <= 10; digits += 3) {
            assert_kept(&test, pow(10, -digits));
            ck_assert_int_le(lmo_objective_rank(test.objective), TARGETS);
        }
    }
}
END_TEST

START_TEST(every_variant_keeps_it)
{
    const lmo_dtype dtype = use_variant(_i);
    const promise test = promise_for(discrepancy_as(dtype, drmmd_problem(LOPSIDED, 2, 1e-3)), 20);
    assert_kept(&test, 1e-6);
    ck_assert_int_lt(lmo_objective_rank(test.objective), TARGETS);
    ck_assert_double_eq_tol(value_at(test.objective, test.particles), test.expected.value,
                            1e-6 * test.expected.value);
}
END_TEST

/* A narrow cloud at the centre of a symmetric target feels almost nothing, while the pivots, and so
 * their error, are not symmetric. */
START_TEST(it_refines_where_the_norms_are_tiny)
{
    discrepancy problem = drmmd_problem(HEAVY_TAILED, 2, 1e-2);
    problem.kind = (lmo_kernel_kind)_i;
    problem.bandwidth = _i == LMO_KERNEL_GAUSSIAN ? 1 : 4;
    for (int64_t j = 0; j < TARGETS; j += 2)
        for (int64_t axis = 0; axis < 2; axis++)
            set(problem.y, j + 1, axis, -get(problem.y, j, axis));
    transform(problem.x, 1e-8, 0);
    const promise test = promise_for(problem, 8);
    for (int digits = 1; digits <= 3; digits++) {
        assert_kept(&test, pow(10, -digits));
        ck_assert_int_lt(lmo_objective_rank(test.objective), TARGETS);
    }
}
END_TEST

/* Here a correction on the pivots alone would be off by the root of the factor's remainder. */
START_TEST(it_holds_for_particles_outside_the_target)
{
    const discrepancy problem = drmmd_problem(CLUSTERED, 2, 1e-3);
    transform(problem.x, 1.5, 1.5);
    const promise test = promise_for(problem, 3);
    assert_kept(&test, 1e-10);
    ck_assert_int_lt(lmo_objective_rank(test.objective), TARGETS);
}
END_TEST

START_TEST(a_target_of_no_low_rank_is_factored_exactly)
{
    discrepancy problem = drmmd_problem(HEAVY_TAILED, 3, 1e-3);
    problem.kind = LMO_KERNEL_LAPLACE;
    const promise test = promise_for(problem, 1);
    assert_kept(&test, 1e-8);
    ck_assert_int_eq(lmo_objective_rank(test.objective), TARGETS);
}
END_TEST

START_TEST(a_target_of_one_point_will_do)
{
    discrepancy problem = shaped_problem(CLUSTERED, 5, 1, 2);
    problem.lambda = 0.1;
    const promise test = promise_for(problem, _i);
    assert_kept(&test, 1e-12);
    ck_assert_int_eq(lmo_objective_rank(test.objective), 1);
}
END_TEST

START_TEST(a_cap_that_cannot_meet_the_tolerance_is_an_error)
{
    const promise test = promise_for(drmmd_problem(HEAVY_TAILED, 2, 1e-3), 3);
    assert_kept(&test, 1e-4);
    const int64_t rank = lmo_objective_rank(test.objective);
    ASSERT_OK(lmo_objective_set_max_rank(test.objective, 10));
    double value = -1;
    ASSERT_FAILS(LMO_ERROR_NUMERICAL, "max_rank is 10",
                 lmo_objective_evaluate(test.objective, test.particles, &value, lmo_span_none()));
    ck_assert_double_eq(value, -1);
    const int64_t caps[] = {rank, INT64_MAX, 0};
    for (int i = 0; i < 3; i++) {
        ASSERT_OK(lmo_objective_set_max_rank(test.objective, caps[i]));
        assert_kept(&test, 1e-4);
        ck_assert_int_eq(lmo_objective_rank(test.objective), rank);
    }
}
END_TEST

START_TEST(only_drmmd_has_a_rank)
{
    lmo_objective *mmd = objective_of(drmmd_problem(CLUSTERED, 1, 0));
    lmo_objective *drmmd = objective_of(drmmd_problem(CLUSTERED, 1, 1));
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "only DrMMD", lmo_objective_set_max_rank(mmd, 5));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "max_rank is -1", lmo_objective_set_max_rank(drmmd, -1));
    ck_assert_int_eq(lmo_objective_set_max_rank(NULL, 5), LMO_ERROR_ARGUMENT);
    ck_assert_int_eq(lmo_objective_rank(mmd), 0);
    ck_assert_int_eq(lmo_objective_rank(drmmd), 0);
    ck_assert_int_eq(lmo_objective_rank(NULL), 0);
}
END_TEST

START_TEST(setters_take_effect_and_leave_no_trace)
{
    const promise test = promise_for(drmmd_problem(HEAVY_TAILED, 2, 1e-2), 2);
    assert_kept(&test, 1e-2);
    const lmo_span first = copy_as(LMO_F64, test.gradient);
    const int64_t rank = lmo_objective_rank(test.objective);

    ASSERT_OK(lmo_objective_set_lambda(test.objective, 1e-6));
    const int64_t for_small_lambda = rank_after_evaluating(&test);
    ck_assert_int_gt(for_small_lambda, rank);
    ASSERT_OK(lmo_objective_set_lambda(test.objective, 1e-2));
    ASSERT_OK(lmo_objective_set_adaptive_lambda(test.objective, 1, 1e-4));
    ck_assert_int_eq(rank_after_evaluating(&test), for_small_lambda);
    ASSERT_OK(lmo_objective_set_adaptive_lambda(test.objective, 1, 1));
    ASSERT_OK(lmo_objective_set_tolerance(test.objective, 0));
    ck_assert_int_eq(rank_after_evaluating(&test), 2 * (int64_t)TARGETS);

    assert_kept(&test, 1e-2);
    ck_assert(same_bits(test.gradient, first));
}
END_TEST

static int record_lambda(void *lambda, const lmo_report *report)
{
    *(double *)lambda = lmo_report_lambda(report);
    return 0;
}

START_TEST(an_adaptive_run_follows_the_exact_one_on_one_factorisation)
{
    const discrepancy problem = drmmd_problem(HEAVY_TAILED, 1, 0.1);
    transform(problem.x, 1, 1);
    lmo_span ends[2];
    double lambdas[2];
    for (int i = 0; i < 2; i++) {
        lmo_objective *objective = objective_of(problem);
        ASSERT_OK(lmo_objective_set_tolerance(objective, i * 1e-8));
        ASSERT_OK(lmo_objective_set_adaptive_lambda(objective, 1, 0.01));
        ends[i] = copy_as(LMO_F64, problem.x);
        lmo_stepper *stepper = make_stepper(wrap_particles(ends[i]), make_lp_norm(2), 1, 0.05);
        ASSERT_OK(lmo_stepper_set_monitor(stepper, record_lambda, &lambdas[i], 1));
        ASSERT_OK(lmo_stepper_run(stepper, objective, 1));
        const int64_t rank = lmo_objective_rank(objective);
        ck_assert(i == 0 ? rank == TARGETS : rank < TARGETS / 4);
        ASSERT_OK(lmo_stepper_run(stepper, objective, 200));
        ck_assert_int_eq(lmo_objective_rank(objective), rank);
    }
    ck_assert_double_lt(lambdas[0], 0.02);
    ck_assert_double_eq_tol(lambdas[1], lambdas[0], 1e-6 * lambdas[0]);
    ck_assert_double_le(relative_error(ends[1], ends[0]), 1e-7);
}
END_TEST

START_TEST(a_lambda_lost_in_rounding_is_still_an_error)
{
    const discrepancy problem = drmmd_problem(CLUSTERED, 1, 1e-18);
    lmo_objective *objective = objective_of(problem);
    ASSERT_OK(lmo_objective_set_tolerance(objective, 1e-3));
    double value;
    ASSERT_FAILS(LMO_ERROR_NUMERICAL, "raise lambda",
                 lmo_objective_evaluate(objective, make_particles(problem.x, problem.a), &value,
                                        lmo_span_none()));
}
END_TEST

START_TEST(a_target_too_large_to_factor_exactly_points_to_the_tolerance)
{
    const promise test = promise_for(drmmd_problem(CLUSTERED, 1, 1e-3), 250);
    ASSERT_FAILS(LMO_ERROR_MEMORY, "set a tolerance",
                 lmo_objective_evaluate(test.objective, test.particles, NULL, test.gradient));
    assert_kept(&test, 1e-4);
}
END_TEST

/* The cap keeps it quick: the sample that decides is a little larger than that. */
START_TEST(a_large_target_of_no_low_rank_is_refused_from_a_sample)
{
    const discrepancy problem = {LMO_KERNEL_GAUSSIAN, 6, 1e-3, normal_matrix(LMO_F32, 10, 20, 0, 1),
                                 .y = normal_matrix(LMO_F32, 100000, 20, 0, 1)};
    lmo_objective *objective = objective_of(problem);
    const lmo_particles *particles = wrap_particles(problem.x);
    ASSERT_OK(lmo_objective_set_tolerance(objective, 1e-4));
    ASSERT_OK(lmo_objective_set_max_rank(objective, 500));
    double value;
    const int64_t before = peak_kilobytes();
    ASSERT_FAILS(LMO_ERROR_NUMERICAL, "max_rank is 500",
                 lmo_objective_evaluate(objective, particles, &value, lmo_span_none()));
    ck_assert_int_lt(peak_kilobytes() - before, 200000); /* half the factor, in kB */
}
END_TEST

/* Its remainder falls slowly, and then all at once. */
START_TEST(a_large_target_of_few_distinct_points_is_not_refused)
{
    const discrepancy problem = {LMO_KERNEL_LAPLACE, 1, 0.1, normal_matrix(LMO_F64, 10, 20, 0, 1),
                                 .y = normal_matrix(LMO_F64, 100, 20, 0, 1)};
    const promise test = promise_for(problem, 10);
    ASSERT_OK(lmo_objective_set_max_rank(test.objective, 100));
    assert_kept(&test, 1e-6);
}
END_TEST

START_TEST(neither_threads_nor_the_value_change_a_bit)
{
    assert_repeatable(drmmd_problem(HEAVY_TAILED, 2, 1e-3), 15, 1e-5);
}
END_TEST

START_TEST(moving_points_allocate_nothing)
{
    const double stretches[] = {0.5, 2, 8, 1e-3, 1e6, 0, 1};
    discrepancy problem = drmmd_problem(HEAVY_TAILED, 2, 1e-3);
    problem.x = _i == 0 ? problem.x : normal_matrix(LMO_F64, 500, 2, 2, 0.3);
    assert_steady_memory(problem, 15, 1e-4, stretches, 7);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_keeps_its_promise_on_every_shape, 0, 2 * SHAPE_COUNT);
    tcase_add_loop_test(tests, every_kernel_dimension_and_lambda_keeps_it, LMO_KERNEL_GAUSSIAN,
                        KERNEL_COUNT + 1);
    tcase_add_loop_test(tests, every_variant_keeps_it, 0, variant_count());
    tcase_add_loop_test(tests, it_refines_where_the_norms_are_tiny, LMO_KERNEL_GAUSSIAN,
                        LMO_KERNEL_IMQ + 1);
    tcase_add_test(tests, it_holds_for_particles_outside_the_target);
    tcase_add_test(tests, a_target_of_no_low_rank_is_factored_exactly);
    tcase_add_loop_test(tests, a_target_of_one_point_will_do, 1, 5);
    tcase_add_test(tests, a_cap_that_cannot_meet_the_tolerance_is_an_error);
    tcase_add_test(tests, only_drmmd_has_a_rank);
    tcase_add_test(tests, setters_take_effect_and_leave_no_trace);
    tcase_add_test(tests, an_adaptive_run_follows_the_exact_one_on_one_factorisation);
    tcase_add_test(tests, a_lambda_lost_in_rounding_is_still_an_error);
    tcase_add_test(tests, a_target_too_large_to_factor_exactly_points_to_the_tolerance);
    tcase_add_test(tests, a_large_target_of_no_low_rank_is_refused_from_a_sample);
    tcase_add_test(tests, a_large_target_of_few_distinct_points_is_not_refused);
    tcase_add_test(tests, neither_threads_nor_the_value_change_a_bit);
    tcase_add_loop_test(tests, moving_points_allocate_nothing, 0, 2);
}
