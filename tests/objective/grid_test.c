/* Sums to a tolerance: the Gaussian kernel on a grid, and narrow kernels over near pairs. */
#include "support/harness.h"
#include "support/matrix.h"
#include "support/promise.h"

#include <math.h>

static void assert_kept_by(lmo_method method, const promise *test, double tolerance)
{
    assert_kept(test, tolerance);
    ck_assert_msg(lmo_objective_method(test->objective) == method,
                  "method %d ran at a tolerance of %g", lmo_objective_method(test->objective),
                  tolerance);
}

START_TEST(it_keeps_its_promise_on_every_shape)
{
    seed_random((uint64_t)_i + 1);
    const int64_t dimension = 1 + _i / SHAPE_COUNT;
    const discrepancy problem =
        shaped_problem((cloud_shape)(_i % SHAPE_COUNT), 130, 110, dimension);
    const promise test = promise_for(problem, dimension == 3 ? 80 : 25);
    for (int digits = 2; digits <= 10; digits += dimension == 3 ? 2 : 1)
        assert_kept_by(LMO_METHOD_GRID, &test, pow(10, -digits));
}
END_TEST

START_TEST(every_variant_keeps_it)
{
    const lmo_dtype dtype = use_variant(_i);
    for (int64_t dimension = 1; dimension <= 3; dimension++) {
        const discrepancy problem = shaped_problem(LOPSIDED, 61, 47, dimension);
        const promise test = promise_for(discrepancy_as(dtype, problem), 100);
        for (int digits = 1; digits <= (dtype == LMO_F32 ? 7 : 10); digits += 3)
            assert_kept_by(LMO_METHOD_GRID, &test, pow(10, -digits));
    }
}
END_TEST

/* Neighbours five bandwidths apart push with 2e-5 of their weight. */
static discrepancy isolated_points(void)
{
    discrepancy problem = shaped_problem(CLUSTERED, 9, 1, 2);
    for (int64_t i = 0; i < 9; i++) {
        set(problem.x, i, 0, 5 * floor((double)i / 3) + random_uniform(0, 0.3));
        set(problem.x, i, 1, 5 * (double)(i % 3) + random_uniform(0, 0.3));
    }
    transform(problem.y, 0, -5);
    return problem;
}

static discrepancy narrow_clouds(double width)
{
    const discrepancy problem = shaped_problem(CLUSTERED, 9, 7, 2);
    transform(problem.x, width, 0.3);
    transform(problem.y, width, 0.3);
    return problem;
}

/* The heavy particle feels almost nothing, and the others count for almost nothing. */
static discrepancy one_heavy_particle(void)
{
    discrepancy problem = shaped_problem(CLUSTERED, 9, 7, 2);
    problem.a = uniform_matrix(LMO_F64, 9, 1, 0, 1e-9);
    set(problem.a, 4, 0, 1);
    transform(problem.y, 1, 1e6);
    return problem;
}

static discrepancy far_apart_points(void)
{
    const discrepancy problem = shaped_problem(CLUSTERED, 9, 7, 2);
    transform(problem.x, 1e-6, 0);
    transform(problem.y, 1e-6, 3.7);
    return problem;
}

START_TEST(tiny_norms_get_a_finer_grid_or_the_direct_sum)
{
    const discrepancy problems[] = {isolated_points(), narrow_clouds(1e-6), one_heavy_particle(),
                                    far_apart_points()};
    const promise test = promise_for(problems[_i], 600);
    for (int digits = 1; digits <= 4; digits++)
        assert_kept_by(LMO_METHOD_GRID, &test, pow(10, -digits));
    assert_kept_by(LMO_METHOD_DIRECT, &test, 1e-10);
}
END_TEST

START_TEST(a_field_of_zeros_is_exact)
{
    const promise test = promise_for(narrow_clouds(0), 200);
    ck_assert_double_eq(test.norms, 0);
    assert_kept_by(LMO_METHOD_DIRECT, &test, 0.5);
}
END_TEST

START_TEST(it_holds_at_any_scale_and_place)
{
    const double scales[] = {1e-200, 1e200, 100, 1};
    const double shifts[] = {0, -3e200, 1e13, -1e15};
    discrepancy problem = shaped_problem(LOPSIDED, 50, 40, 2);
    problem.bandwidth = scales[_i];
    transform(problem.x, scales[_i], shifts[_i]);
    transform(problem.y, scales[_i], shifts[_i]);
    const promise test = promise_for(problem, 50);
    assert_kept_by(LMO_METHOD_GRID, &test, 1e-9);
}
END_TEST

START_TEST(targets_out_of_reach_do_not_widen_it)
{
    const discrepancy problem = shaped_problem(CLUSTERED, 50, 40, 2);
    for (int64_t j = 0; j < 20; j++)
        set(problem.y, j, j % 2, (double)(j - 10) * 1.5);
    set(problem.y, 20, 0, -1e300);
    set(problem.y, 21, 1, 1e9);
    const promise test = promise_for(problem, 60);
    assert_kept_by(LMO_METHOD_GRID, &test, 1e-9);
}
END_TEST

START_TEST(it_leaves_other_sums_to_the_direct_method)
{
    discrepancy problem = shaped_problem(HEAVY_TAILED, 50, 40, _i == 0 ? 4 : 2);
    problem.kind = _i == 1 ? LMO_KERNEL_IMQ : LMO_KERNEL_GAUSSIAN;
    const promise test = promise_for(problem, _i == 2 ? 1 : 30);
    assert_kept_by(LMO_METHOD_DIRECT, &test, 1e-3);
}
END_TEST

/* Some strays are near each other or a target point, and some just past the bulk. */
START_TEST(strays_do_not_cost_the_grid)
{
    const double places[] = {1e3, -1e6, 1e30, 1e200};
    const discrepancy problem = shaped_problem(HEAVY_TAILED, 200, 40, 1 + _i % 3);
    set(problem.x, 7, 0, places[_i / 3]);
    set(problem.x, 8, 0, places[_i / 3] + 1);
    set(problem.y, 3, 0, places[_i / 3] - 0.5);
    set(problem.x, 9, 0, 14);
    const promise test = promise_for(problem, _i % 3 == 2 ? 100 : 30);
    assert_kept_by(LMO_METHOD_GRID, &test, 1e-2);
    assert_kept_by(LMO_METHOD_GRID, &test, 1e-6);
    ck_assert_double_eq_tol(value_at(test.objective, test.particles), test.expected.value, 1e-6);
}
END_TEST

START_TEST(a_narrow_kernel_visits_only_near_pairs)
{
    const lmo_kernel_kind kinds[] = {LMO_KERNEL_GAUSSIAN, LMO_KERNEL_LAPLACE, LMO_KERNEL_MATERN32,
                                     LMO_KERNEL_MATERN52};
    discrepancy problem = shaped_problem(LOPSIDED, 250, 200, 2 + _i % 2);
    problem.kind = kinds[_i / 2];
    problem.bandwidth = 0.004;
    const promise test = promise_for(discrepancy_as(_i % 4 < 2 ? LMO_F64 : LMO_F32, problem), 20);
    for (int digits = 1; digits <= 5; digits += 2)
        assert_kept_by(LMO_METHOD_NEARBY, &test, pow(10, -digits));
}
END_TEST

/* Neighbours are ten bandwidths apart, past the first guess at the reach. */
START_TEST(near_pairs_are_sought_farther_where_the_norms_are_tiny)
{
    const discrepancy problem = shaped_problem(CLUSTERED, 144, 1, 2);
    for (int64_t i = 0; i < 144; i++) {
        set(problem.x, i, 0, 10 * floor((double)i / 12) + random_uniform(0, 0.3));
        set(problem.x, i, 1, 10 * (double)(i % 12) + random_uniform(0, 0.3));
    }
    transform(problem.y, 0, -50);
    const promise test = promise_for(problem, 40);
    assert_kept_by(LMO_METHOD_NEARBY, &test, 1e-3);
}
END_TEST

START_TEST(it_runs_only_with_a_tolerance)
{
    const promise test = promise_for(shaped_problem(CLUSTERED, 50, 40, 2), 30);
    assert_kept_by(LMO_METHOD_GRID, &test, 1e-2);
    value_at(test.objective, test.particles);
    ASSERT_OK(lmo_objective_set_tolerance(test.objective, 0));
    ck_assert_double_eq_tol(value_at(test.objective, test.particles), test.expected.value, 1e-14);
    ck_assert_int_eq(lmo_objective_method(test.objective), LMO_METHOD_DIRECT);
}
END_TEST

START_TEST(the_value_and_the_witness_follow_the_tolerance)
{
    const int64_t dimension = _i;
    const promise test = promise_for(shaped_problem(LOPSIDED, 50, 40, dimension), 200);
    const lmo_span at = normal_matrix(LMO_F64, 2000, dimension, 0.5, 1);
    const answer expected = reference_answer(test.problem, at);
    const lmo_span witness = zeros(LMO_F64, at.rows, 1);
    const lmo_span gradient = zeros(LMO_F64, at.rows, dimension);
    for (int digits = 2; digits <= 10; digits += 4) {
        const double tolerance = pow(10, -digits);
        ASSERT_OK(lmo_objective_set_tolerance(test.objective, tolerance));
        ck_assert_double_eq_tol(value_at(test.objective, test.particles), expected.value,
                                tolerance * expected.value);
        ck_assert_int_eq(lmo_objective_method(test.objective), LMO_METHOD_GRID);
        ASSERT_OK(lmo_objective_witness(test.objective, test.particles, lmo_view_of(at), witness,
                                        gradient));
        ck_assert_int_eq(lmo_objective_method(test.objective), LMO_METHOD_GRID);
        ck_assert_double_le(relative_error(witness, expected.witness), tolerance);
        ck_assert_double_le(relative_error(gradient, expected.gradient), tolerance);
    }
}
END_TEST

START_TEST(neither_threads_nor_the_value_change_a_bit)
{
    const discrepancy problem = shaped_problem(HEAVY_TAILED, 1001, 777, _i);
    assert_repeatable(problem, 9, _i == 2 ? 1e-10 : 1e-3);
}
END_TEST

START_TEST(moving_points_allocate_nothing)
{
    const double stretches[] = {0.5, 2, 4, 8, 1e-3, 1e6, 0, 1};
    assert_steady_memory(shaped_problem(CLUSTERED, 100, 100, 2), 30, 1e-4, stretches, 8);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_keeps_its_promise_on_every_shape, 0, 3 * SHAPE_COUNT);
    tcase_add_loop_test(tests, every_variant_keeps_it, 0, variant_count());
    tcase_add_loop_test(tests, tiny_norms_get_a_finer_grid_or_the_direct_sum, 0, 4);
    tcase_add_test(tests, a_field_of_zeros_is_exact);
    tcase_add_loop_test(tests, it_holds_at_any_scale_and_place, 0, 4);
    tcase_add_test(tests, targets_out_of_reach_do_not_widen_it);
    tcase_add_loop_test(tests, it_leaves_other_sums_to_the_direct_method, 0, 3);
    tcase_add_loop_test(tests, strays_do_not_cost_the_grid, 0, 12);
    tcase_add_loop_test(tests, a_narrow_kernel_visits_only_near_pairs, 0, 8);
    tcase_add_test(tests, near_pairs_are_sought_farther_where_the_norms_are_tiny);
    tcase_add_test(tests, it_runs_only_with_a_tolerance);
    tcase_add_loop_test(tests, the_value_and_the_witness_follow_the_tolerance, 1, 4);
    tcase_add_loop_test(tests, neither_threads_nor_the_value_change_a_bit, 1, 4);
    tcase_add_test(tests, moving_points_allocate_nothing);
}
