/* The Sinkhorn divergence as an objective. */
#include "support/harness.h"
#include "support/matrix.h"
#include "support/sinkhorn_reference.h"
#include "support/transport.h"

#include <math.h>

static lmo_dtype precision(int index)
{
    return index % 2 == 0 ? LMO_F64 : LMO_F32;
}

static lmo_objective *objective_for(transport_problem problem)
{
    lmo_objective *objective;
    ASSERT_OK(lmo_objective_create_sinkhorn(context, make_particles(problem.y, problem.b),
                                            problem.blur, problem.reach, &objective));
    return KEEP(objective);
}

static transport_answer answer_to(transport_problem problem, double tolerance)
{
    lmo_objective *objective = objective_for(problem);
    ASSERT_OK(lmo_objective_set_tolerance(objective, tolerance));
    transport_answer found = {.gradient = copy_as((lmo_dtype)problem.x.dtype, problem.x)};
    ASSERT_OK(lmo_objective_evaluate(objective, make_particles(problem.x, problem.a), &found.value,
                                     found.gradient));
    return found;
}

/* Clouds of size 1. The index picks the blur, from 1 to 0.001, the reach, and the dimension. */
static transport_problem small_problem(lmo_dtype dtype, int index)
{
    seed_random(20 + (uint64_t)index);
    const int64_t dimension = (const int64_t[]){2, 1, 15}[index / 8];
    const double side = 1 / sqrt((double)dimension);
    return (transport_problem){uniform_matrix(dtype, 7, dimension, 0, side),
                               uniform_matrix(dtype, 7, 1, 0.2, 1),
                               uniform_matrix(dtype, 10, dimension, 0.3 * side, side),
                               uniform_matrix(dtype, 10, 1, 0.2, 1),
                               pow(10, -(index % 4)),
                               index / 4 % 2 ? 0.4 : HUGE_VAL};
}

START_TEST(value_gradient_and_plan_agree_with_the_reference)
{
    const lmo_dtype dtype = use_variant(_i % variant_count() / 2 * 2 + _i / 24);
    const transport_problem problem = small_problem(dtype, _i % 24);
    const double allowed = dtype == LMO_F32 ? 3e-7 : 1e-7;
    const transport_answer expected = reference_divergence(problem, problem.x);
    const transport_answer found = answer_to(problem, 0);
    ck_assert_double_eq_tol(found.value / expected.value, 1, 1e-10);
    ck_assert_double_le(relative_error(found.gradient, expected.gradient), allowed);

    lmo_objective *objective = objective_for(problem);
    const lmo_particles *particles = make_particles(problem.x, problem.a);
    const lmo_span labels = zeros(dtype, 10, 10), plan = zeros(dtype, 7, 10);
    for (int j = 0; j < 10; j++)
        set(labels, j, j, 1);
    ASSERT_OK(lmo_objective_apply_plan(objective, particles, lmo_view_of(labels), plan));
    ck_assert_double_le(relative_error(plan, expected.plan), allowed);

    const lmo_span at = uniform_matrix(dtype, 5, problem.x.cols, -0.2, 1),
                   field = copy_as(dtype, at);
    ASSERT_OK(lmo_objective_gradient_at(objective, particles, lmo_view_of(at), field));
    ck_assert_double_le(relative_error(field, reference_divergence(problem, at).gradient), allowed);
}
END_TEST

START_TEST(the_gradient_agrees_with_finite_differences)
{
    const transport_problem problem = small_problem(LMO_F64, _i);
    double error;
    ASSERT_OK(lmo_objective_check_gradient(
        objective_for(problem), make_particles(problem.x, problem.a), 1e-6, &error, NULL, NULL));
    ck_assert_double_le(error, 1e-6);
}
END_TEST

START_TEST(the_hard_cases_have_their_values)
{
    const lmo_dtype dtype = precision(_i);
    const lmo_span pair = MATRIX(dtype, 2, 1, 0, 1), none = lmo_span_none();
    const transport_problem weighted = {pair,
                                        MATRIX(dtype, 2, 1, 0.25, 0.75),
                                        MATRIX(dtype, 3, 1, 0, 1, 3),
                                        MATRIX(dtype, 3, 1, 0.5, 0.25, 0.25),
                                        1,
                                        INFINITY};
    ck_assert_double_eq_tol(answer_to(weighted, 0).value, 0.353859848846, 1e-12);
    const transport_problem shifted = {pair, none, MATRIX(dtype, 2, 1, 0.001, 1.001),
                                       none, 0.05, INFINITY};
    ck_assert_double_eq_tol(answer_to(shifted, 0).value, 5e-7, dtype == LMO_F32 ? 1e-10 : 1e-16);
    const lmo_span three = MATRIX(dtype, 1, 1, 3);
    const transport_answer nothing =
        answer_to((transport_problem){three, none, three, none, 0, INFINITY}, 0);
    ck_assert(nothing.value == 0 && get(nothing.gradient, 0, 0) == 0);
}
END_TEST

/* Any scale, offset, blur, reach and weights, some of them 0. */
START_TEST(it_is_symmetric_never_negative_and_zero_on_equal_clouds)
{
    seed_random(300 + (uint64_t)_i);
    const lmo_dtype dtype = precision(_i);
    const int64_t dimension = 1 + random_below(4), count = 2 + random_below(30),
                  rows = 2 + random_below(30);
    const double scale = pow(10, random_uniform(-12, 12)), offset = scale * random_uniform(-50, 50);
    const transport_problem problem = {normal_matrix(dtype, count, dimension, offset, scale),
                                       uniform_matrix(dtype, count, 1, 0.01, 1),
                                       normal_matrix(dtype, rows, dimension, offset + scale, scale),
                                       uniform_matrix(dtype, rows, 1, 0.01, 1),
                                       scale * pow(10, random_uniform(-2, 1)),
                                       _i % 3 ? HUGE_VAL : scale * pow(10, random_uniform(-1, 2))};
    set(problem.a, 0, 0, 0);
    set(problem.b, 1, 0, 0);
    const transport_problem back = {problem.y, problem.b,    problem.x,
                                    problem.a, problem.blur, problem.reach};
    const transport_problem same = {problem.x, problem.a,    problem.x,
                                    problem.a, problem.blur, problem.reach};
    const double value = answer_to(problem, 0).value, nothing = answer_to(same, 0).value;
    ck_assert_double_gt(value, 0);
    ck_assert_double_eq_tol(answer_to(back, 0).value / value, 1, 1e-8);
    ck_assert(nothing >= 0 && nothing <= 1e-12 * scale * scale);
}
END_TEST

/* The clouds are many reaches apart, so the value is all but the price of leaving both behind. */
START_TEST(a_plan_that_moves_hardly_any_mass_converges)
{
    seed_random((uint64_t)_i);
    const transport_problem there = {normal_matrix(LMO_F64, 3 + random_below(20), 4, 0, 1),
                                     .y = normal_matrix(LMO_F64, 3 + random_below(20), 4, 1, 1),
                                     .blur = random_uniform(0.01, 0.03),
                                     .reach = random_uniform(0.1, 0.15)},
                            back = {there.y, .y = there.x, .blur = there.blur,
                                    .reach = there.reach};
    ck_assert_double_eq_tol(answer_to(back, 0).value / answer_to(there, 0).value, 1, 1e-8);
}
END_TEST

START_TEST(a_small_blur_gives_half_the_squared_wasserstein_distance)
{
    const transport_problem problem = {normal_matrix(LMO_F64, 60, 2, 0, 1),
                                       .y = uniform_matrix(LMO_F64, 60, 2, 0, 2), .blur = 2e-3,
                                       .reach = INFINITY};
    const double expected = pow(wasserstein2(problem.x, problem.y), 2) / 2;
    ck_assert_double_eq_tol(answer_to(problem, 0).value / expected, 1, 1e-5);
}
END_TEST

static double relative_distance(lmo_span found, lmo_span expected)
{
    double error = 0, size = 0;
    for (int64_t k = 0; k < found.rows * found.cols; k++) {
        error += pow(get(found, 0, k) - get(expected, 0, k), 2);
        size += pow(get(expected, 0, k), 2);
    }
    return sqrt(error / size);
}

/* That changes no measure, so the reference, whose answer this returns, serves larger clouds. */
static transport_answer repeat_points(transport_problem *problem, int64_t copies)
{
    transport_answer expected = reference_divergence(*problem, problem->x);
    lmo_span *arrays[] = {&problem->x, &problem->a, &problem->y, &problem->b, &expected.gradient};
    for (int k = 0; k < 5; k++) {
        const lmo_span few = *arrays[k];
        *arrays[k] = zeros((lmo_dtype)few.dtype, copies * few.rows, few.cols);
        for (int64_t i = 0; i < copies * few.rows * few.cols; i++)
            set(*arrays[k], 0, i, get(few, 0, i % (few.rows * few.cols)));
    }
    return expected;
}

/* Clouds of this size keep their kernel, unless it underflows, as at the smaller blurs. */
START_TEST(a_stored_kernel_agrees_with_the_reference)
{
    const lmo_dtype dtype = use_variant(_i / 8);
    transport_problem problem = small_problem(dtype, 16 + _i % 2 * 4);
    problem.blur = (const double[]){0.3, 0.1, 0.04, 0.01}[_i / 2 % 4];
    const transport_answer expected = repeat_points(&problem, 19);
    const double tolerance = dtype == LMO_F32 ? 1e-3 : 1e-9;
    const transport_answer found = answer_to(problem, tolerance);
    ck_assert_double_eq_tol(found.value / expected.value, 1, tolerance);
    ck_assert_double_le(relative_distance(found.gradient, expected.gradient), 3 * tolerance);
}
END_TEST

/* These start from subsets, and may be summed in f32 and on a lattice. */
START_TEST(large_clouds_keep_within_a_per_cent)
{
    static const struct {
        int64_t problem;
        double blur;
        lmo_method method;
    } cases[] = {{0, 0.05, LMO_METHOD_GRID},
                 {4, 0.1, LMO_METHOD_GRID},
                 {8, 0.01, LMO_METHOD_GRID},
                 {16, 0.3, LMO_METHOD_DIRECT}};
    const lmo_dtype dtype = use_variant(variant_count() - 1 - _i % 2);
    transport_problem problem = small_problem(dtype, (int)cases[_i].problem);
    problem.blur = cases[_i].blur;
    const transport_answer expected = repeat_points(&problem, 160);
    lmo_objective *objective = objective_for(problem);
    const lmo_particles *particles = make_particles(problem.x, problem.a);
    const lmo_span gradient = copy_as(dtype, problem.x), again = copy_as(dtype, problem.x);
    double value, same;
    ASSERT_OK(lmo_objective_evaluate(objective, particles, &value, gradient));
    ck_assert_int_eq(lmo_objective_method(objective), cases[_i].method);
    ck_assert_double_eq_tol(value / expected.value, 1, 0.01);
    ck_assert_double_le(relative_distance(gradient, expected.gradient), 0.01);

    ASSERT_OK(lmo_context_set_threads(context, 3));
    ASSERT_OK(lmo_objective_evaluate(objective, particles, &same, again));
    ck_assert(same == value && same_bits(again, gradient));
}
END_TEST

/* The lattice starts at the least point, whose third spline is therefore exactly 0. */
START_TEST(a_far_point_at_the_lattices_edge_takes_only_its_share)
{
    const transport_problem problem = {uniform_matrix(LMO_F64, 2500, 2, 0, 1),
                                       .y = uniform_matrix(LMO_F64, 2500, 2, 0, 1), .blur = 0.04,
                                       .reach = INFINITY};
    const lmo_span is_far = zeros(LMO_F64, 2500, 1), shares = zeros(LMO_F64, 2500, 1);
    set(problem.y, 0, 0, -2);
    set(is_far, 0, 0, 1);
    ASSERT_OK(lmo_objective_apply_plan(objective_for(problem), wrap_particles(problem.x),
                                       lmo_view_of(is_far), shares));
    double total = 0;
    for (int64_t i = 0; i < shares.rows; i++)
        total += get(shares, i, 0);
    ck_assert_double_eq_tol(total, 1, 0.2);
}
END_TEST

/* Two clusters, with 80% and 20% of the mass in one cloud and the reverse in the other. */
START_TEST(a_reach_keeps_mass_in_its_own_cluster)
{
    transport_problem problem = {MATRIX(LMO_F64, 2, 1, 0, 10),
                                 MATRIX(LMO_F64, 2, 1, 4, 1),
                                 MATRIX(LMO_F64, 2, 1, 0.1, 10.1),
                                 MATRIX(LMO_F64, 2, 1, 1, 4),
                                 0.1,
                                 1};
    for (int is_balanced = 0; is_balanced < 2; is_balanced++) {
        const lmo_span means = zeros(LMO_F64, 2, 1);
        problem.reach = is_balanced ? HUGE_VAL : 1;
        ASSERT_OK(lmo_objective_apply_plan(objective_for(problem),
                                           make_particles(problem.x, problem.a),
                                           lmo_view_of(MATRIX(LMO_F64, 2, 1, 0, 1)), means));
        ck_assert_double_eq_tol(get(means, 0, 0), is_balanced ? 0.75 : 0, 1e-8);
    }
}
END_TEST

static lmo_stepper *stepper_for(lmo_span x, lmo_objective *objective, int kind)
{
    lmo_stepper *stepper;
    if (kind == 0)
        return make_stepper(wrap_particles(x), make_lp_norm(2), 1, 0.5);
    ASSERT_OK(lmo_stepper_create_auto(context, wrap_particles(x), objective, 60, &stepper));
    if (kind == 2)
        ASSERT_OK(lmo_stepper_set_norm(stepper, make_lp_norm(INFINITY), 0));
    return KEEP(stepper);
}

START_TEST(any_stepper_arrives_and_resumes_with_the_same_bits)
{
    const lmo_dtype dtype = precision(_i);
    const transport_problem problem = {normal_matrix(dtype, 25, 2, 3, 0.5),
                                       .y = uniform_matrix(dtype, 25, 2, 0, 1), .blur = 0.05,
                                       .reach = INFINITY};
    const lmo_span other = copy_as(dtype, problem.x);
    const double first = wasserstein2(problem.x, problem.y);
    lmo_objective *objective = objective_for(problem), *fresh = objective_for(problem);
    lmo_stepper *stepper = stepper_for(problem.x, objective, _i / 2);
    lmo_stepper *resumed = stepper_for(other, fresh, _i / 2);
    ASSERT_OK(lmo_stepper_run(stepper, objective, 45));
    const int64_t size = lmo_stepper_checkpoint_size(stepper);
    void *saved = test_allocate(size, 1);
    ASSERT_OK(lmo_stepper_save(stepper, saved, size));
    ASSERT_OK(lmo_stepper_run(stepper, objective, 15));
    ck_assert_double_le(wasserstein2(problem.x, problem.y), first / 100);
    ASSERT_OK(lmo_stepper_load(resumed, saved, size));
    ASSERT_OK(lmo_stepper_run(resumed, fresh, 15));
    ck_assert(same_bits(other, problem.x));
}
END_TEST

START_TEST(what_it_cannot_do_it_says)
{
    transport_problem problem = small_problem(LMO_F64, 1);
    const lmo_particles *x = wrap_particles(problem.x);
    lmo_objective *objective = objective_for(problem), *refused;
    const lmo_view values = lmo_view_of(problem.b);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "blur",
                 lmo_objective_create_sinkhorn(context, x, -1, 1, &refused));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "reach",
                 lmo_objective_create_sinkhorn(context, x, 1, NAN, &refused));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "values",
                 lmo_objective_apply_plan(objective, x, lmo_view_of(problem.a), problem.a));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "means",
                 lmo_objective_apply_plan(objective, x, values, problem.b));
    lmo_objective *mmd = make_discrepancy(make_kernel(LMO_KERNEL_ENERGY, 1), x, 0);
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "plan",
                 lmo_objective_apply_plan(mmd, x, values, problem.a));
    ck_assert(lmo_objective_blur(mmd) == 0 && lmo_objective_blur(objective) == problem.blur);

    double value;
    set(problem.x, 0, 0, 1e30);
    ASSERT_FAILS(LMO_ERROR_NUMERICAL, "raise the blur",
                 lmo_objective_evaluate(objective, x, &value, lmo_span_none()));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, value_gradient_and_plan_agree_with_the_reference, 0, 48);
    tcase_add_loop_test(tests, a_stored_kernel_agrees_with_the_reference, 0, 8 * variant_count());
    tcase_add_loop_test(tests, the_gradient_agrees_with_finite_differences, 0, 16);
    tcase_add_loop_test(tests, the_hard_cases_have_their_values, 0, 2);
    tcase_add_loop_test(tests, it_is_symmetric_never_negative_and_zero_on_equal_clouds, 0, 60);
    tcase_add_loop_test(tests, a_plan_that_moves_hardly_any_mass_converges, 0, 16);
    tcase_add_test(tests, a_small_blur_gives_half_the_squared_wasserstein_distance);
    tcase_add_loop_test(tests, large_clouds_keep_within_a_per_cent, 0, 4);
    tcase_add_test(tests, a_far_point_at_the_lattices_edge_takes_only_its_share);
    tcase_add_test(tests, a_reach_keeps_mass_in_its_own_cluster);
    tcase_add_loop_test(tests, any_stepper_arrives_and_resumes_with_the_same_bits, 0, 6);
    tcase_add_test(tests, what_it_cannot_do_it_says);
}
