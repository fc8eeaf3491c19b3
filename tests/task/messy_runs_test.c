/* Automatic runs on messy data: good starts, stray points, light particles, and other norms. */
#include "support/discrepancy_reference.h"
#include "support/harness.h"
#include "support/matrix.h"
#include "support/transport.h"

#include <math.h>

static lmo_dtype precision(int index)
{
    return index % 2 == 0 ? LMO_F32 : LMO_F64;
}

/* The 10 x 10 integer grid, and then `extra` rows at (far, far). */
static lmo_span grid(lmo_dtype dtype, double shift, int64_t extra, double far)
{
    const lmo_span points = zeros(dtype, 100 + extra, 2);
    for (int64_t i = 0; i < points.rows; i++) {
        const int64_t column = i / 10;
        set(points, i, 0, i < 100 ? (double)column + shift : far);
        set(points, i, 1, i < 100 ? (double)(i % 10) + shift : far);
    }
    return points;
}

static lmo_stepper *automatic(discrepancy problem, lmo_objective *objective, int64_t steps)
{
    lmo_particles *particles = wrap_particles(problem.x);
    lmo_stepper *stepper;
    ASSERT_OK(lmo_particles_set_weights(particles, lmo_view_of(problem.a)));
    ASSERT_OK(lmo_stepper_create_auto(context, particles, objective, steps, &stepper));
    return KEEP(stepper);
}

static void run(discrepancy problem, int64_t steps)
{
    lmo_objective *objective = objective_of(problem);
    ASSERT_OK(lmo_stepper_run(automatic(problem, objective, steps), objective, steps));
}

static double true_value(discrepancy problem)
{
    return reference_answer(problem, problem.x).value;
}

/* The farthest that one of the first `count` rows of `from` lies from every row of `to`. */
static double farthest(lmo_span from, int64_t count, lmo_span to)
{
    double most = 0;
    for (int64_t i = 0; i < count; i++) {
        double least = HUGE_VAL;
        for (int64_t j = 0; j < to.rows; j++)
            least = fmin(least,
                         hypot(get(from, i, 0) - get(to, j, 0), get(from, i, 1) - get(to, j, 1)));
        most = fmax(most, least);
    }
    return most;
}

START_TEST(a_cloud_on_its_target_never_moves)
{
    const lmo_dtype dtype = precision(_i);
    const discrepancy problem = {_i < 2 ? LMO_KERNEL_ENERGY : LMO_KERNEL_GAUSSIAN, 2,
                                 _i < 4 ? 0 : 1e-3, .x = grid(dtype, 0, 0, 0),
                                 .y = grid(dtype, 0, 0, 0)};
    lmo_objective *objective = objective_of(problem);
    lmo_stepper *stepper = automatic(problem, objective, 120);
    for (int part = 0; part < 4; part++) {
        ASSERT_OK(lmo_stepper_run(stepper, objective, 35));
        ck_assert(same_bits(problem.x, problem.y));
    }
}
END_TEST

START_TEST(nor_does_it_under_slices)
{
    discrepancy problem = {LMO_KERNEL_ENERGY, 1, .y = normal_matrix(precision(_i), 7100, 10, 0, 1)};
    problem.x = copy_as(precision(_i), problem.y);
    lmo_objective *objective = objective_of(problem);
    ASSERT_OK(lmo_objective_set_slices(objective, 10));
    ASSERT_OK(lmo_stepper_run(automatic(problem, objective, 1000), objective, 3));
    ck_assert(same_bits(problem.x, problem.y));
}
END_TEST

START_TEST(a_short_run_from_a_converged_cloud_does_no_harm)
{
    const lmo_dtype dtype = precision(_i);
    const discrepancy problem = {_i < 4 ? LMO_KERNEL_ENERGY : LMO_KERNEL_GAUSSIAN, 0.5,
                                 _i < 6 ? 0 : 1e-2,
                                 .x = normal_matrix(dtype, _i % 4 < 2 ? 40 : 9, 2, 3, 1),
                                 .y = normal_matrix(dtype, 40, 2, 0, 1)};
    run(problem, 400);
    const double converged = true_value(problem);
    for (int k = 0; k < 3; k++) {
        discrepancy again = problem;
        again.x = copy_as(dtype, problem.x);
        run(again, (const int64_t[]){1, 10, 50}[k]);
        ck_assert_double_le(true_value(again), converged);
    }
}
END_TEST

/* About one such end in a hundred is worse by less than f32's rounding, with a smaller gradient. */
START_TEST(nor_does_it_by_less_than_rounding)
{
    for (int trial = 0; trial < 300; trial++) {
        const discrepancy problem = {LMO_KERNEL_ENERGY, 1, .x = normal_matrix(LMO_F32, 3, 2, 3, 1),
                                     .y = normal_matrix(LMO_F32, 40, 2, 0, 1)};
        run(problem, 100);
        const double converged = true_value(problem);
        run(problem, 100);
        ck_assert_double_le(true_value(problem), converged);
    }
}
END_TEST

START_TEST(a_stray_point_does_not_spoil_the_rest)
{
    const double *far = (const double[][2]){{10, 1e6}, {1e30, 10}, {1e30, 1e6}, {10, 1e30}}[_i / 2];
    const discrepancy problem = {LMO_KERNEL_ENERGY, 1, 0, .x = grid(precision(_i), 0.5, 1, far[0]),
                                 .y = grid(precision(_i), 0, 1, far[1])};
    run(problem, 1000);
    ck_assert_double_le(farthest(problem.y, 100, problem.x), 0.1);
}
END_TEST

START_TEST(light_particles_end_beside_the_target)
{
    const lmo_dtype dtype = precision(_i);
    discrepancy problem = {_i < 4 ? LMO_KERNEL_ENERGY : LMO_KERNEL_GAUSSIAN,
                           0.3,
                           0,
                           .x = normal_matrix(dtype, 20, 2, 2, 0.05),
                           .y = grid(dtype, 0, 0, 0),
                           .a = zeros(dtype, 20, 1)};
    scale_by(problem.y, 0.1);
    for (int64_t i = 0; i < 20; i++)
        set(problem.a, i, 0, i % 2 == 0 ? 1 : _i % 4 < 2 ? 0 : 1e-6);
    run(problem, 400);
    ck_assert_double_le(farthest(problem.x, 20, problem.y), 0.1);
}
END_TEST

/* Any scale, offset, outlier, weights, start and number of steps. */
START_TEST(no_run_ends_worse_than_it_began)
{
    seed_random(100 + (uint64_t)_i);
    const lmo_dtype dtype = precision(_i);
    const int64_t dimension = 1 + random_below(4), count = 2 + random_below(25),
                  rows = 2 + random_below(25);
    const double scale = pow(10, random_uniform(-8, 8)), offset = scale * random_uniform(-20, 20);
    const int64_t steps = (int64_t)exp(random_uniform(0, 6));
    const bool is_energy = random_below(2) == 0;
    const discrepancy problem = {is_energy ? LMO_KERNEL_ENERGY : LMO_KERNEL_IMQ,
                                 scale,
                                 0,
                                 .x = normal_matrix(dtype, count, dimension,
                                                    offset + scale * pow(10, random_uniform(-3, 2)),
                                                    scale * random_uniform(0, 2)),
                                 .y = normal_matrix(dtype, rows, dimension, offset, scale),
                                 .a = uniform_matrix(dtype, count, 1, 0, 1),
                                 .b = uniform_matrix(dtype, rows, 1, 0, 1)};
    if (random_below(2) == 0)
        set(random_below(2) == 0 ? problem.x : problem.y, 0, 0, 1e3 * scale);
    const double first = true_value(problem);
    run(problem, steps);
    ck_assert_double_le(true_value(problem), first);
}
END_TEST

/* Scaling by a power of two rounds nothing, so a rule without lengths of its own gives the same
 * bits. */
START_TEST(a_run_does_not_depend_on_the_unit_of_length)
{
    discrepancy problem = {LMO_KERNEL_ENERGY, 1, 0, .x = normal_matrix(LMO_F64, 30, 3, 2, 1),
                           .y = normal_matrix(LMO_F64, 50, 3, 0, 1)};
    discrepancy scaled = {LMO_KERNEL_ENERGY, 1, 0, .x = copy_as(LMO_F64, problem.x),
                          .y = copy_as(LMO_F64, problem.y)};
    const double factor = _i == 0 ? 0x1p-200 : 0x1p200;
    scale_by(scaled.x, factor);
    scale_by(scaled.y, factor);
    run(problem, 20);
    run(scaled, 20);
    scale_by(scaled.x, 1 / factor);
    ck_assert_double_le(relative_error(scaled.x, problem.x), 1e-9);
}
END_TEST

START_TEST(any_norm_and_tau_moves_rows_little_farther_than_transport_does)
{
    const lmo_span start = normal_matrix(LMO_F32, 150, 2, 2, 1.5);
    const discrepancy problem = {LMO_KERNEL_ENERGY, 1, 0, .x = copy_as(LMO_F32, start),
                                 .y = uniform_matrix(LMO_F32, 150, 2, -1, 1)};
    lmo_objective *objective = objective_of(problem);
    lmo_stepper *stepper = automatic(problem, objective, 1000);
    lmo_norm *norm = make_lp_norm((const double[]){2, 1, 3, INFINITY}[_i / 2]);
    ASSERT_OK(lmo_norm_set_radius(norm, 1e-3));
    ASSERT_OK(lmo_stepper_set_norm(stepper, norm, _i % 2));
    ASSERT_OK(lmo_stepper_run(stepper, objective, 1000));
    double moved = 0;
    for (int64_t i = 0; i < 300; i++)
        moved += pow(get(problem.x, 0, i) - get(start, 0, i), 2) / 150;
    const double least = wasserstein2(start, problem.y);
    ck_assert_double_le(moved, 1.15 * least * least);
    ck_assert_double_le(wasserstein2(problem.x, problem.y), least / 50);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_cloud_on_its_target_never_moves, 0, 6);
    tcase_add_loop_test(tests, nor_does_it_under_slices, 0, 2);
    tcase_add_loop_test(tests, a_short_run_from_a_converged_cloud_does_no_harm, 0, 8);
    tcase_add_test(tests, nor_does_it_by_less_than_rounding);
    tcase_add_loop_test(tests, a_stray_point_does_not_spoil_the_rest, 0, 8);
    tcase_add_loop_test(tests, light_particles_end_beside_the_target, 0, 8);
    tcase_add_loop_test(tests, no_run_ends_worse_than_it_began, 0, 60);
    tcase_add_loop_test(tests, a_run_does_not_depend_on_the_unit_of_length, 0, 2);
    tcase_add_loop_test(tests, any_norm_and_tau_moves_rows_little_farther_than_transport_does, 0,
                        8);
}
