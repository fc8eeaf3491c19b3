/* The default match: what its smooth map achieves, on clean data and messy. */
#include "matches.h"
#include "support/shapes.h"
#include "support/transport.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static lmo_dtype precision(int index)
{
    return index % 2 == 0 ? LMO_F64 : LMO_F32;
}

static double between(lmo_span x, int64_t i, lmo_span y, int64_t j)
{
    double square = 0;
    for (int64_t col = 0; col < x.cols; col++)
        square += pow(get(x, i, col) - get(y, j, col), 2);
    return sqrt(square);
}

/* The farthest that one of the first `count` rows of `from` lies from every row of `to`. */
static double farthest(lmo_span from, int64_t count, lmo_span to)
{
    double most = 0;
    for (int64_t i = 0; i < count; i++) {
        double least = HUGE_VAL;
        for (int64_t j = 0; j < to.rows; j++)
            least = fmin(least, between(from, i, to, j));
        most = fmax(most, least);
    }
    return most;
}

/* By MMD, which has its own reference. */
static double energy_distance(lmo_span x, lmo_span y)
{
    double half;
    lmo_objective *mmd =
        make_discrepancy(make_kernel(LMO_KERNEL_ENERGY, 1), wrap_particles(copy_as(LMO_F64, y)), 0);
    ASSERT_OK(
        lmo_objective_evaluate(mmd, wrap_particles(copy_as(LMO_F64, x)), &half, lmo_span_none()));
    return 2 * half;
}

/* The mean energy distance between two independent samples as large as this. */
static double floor_of(lmo_span y)
{
    double floor = 0;
    for (int64_t i = 0; i < y.rows; i++)
        floor += between(y, i, y, (i + 1) % y.rows) * 2 / (double)(y.rows * y.rows);
    return floor;
}

static lmo_span clipped(lmo_span points, lmo_span target)
{
    const lmo_span result = copy_as(LMO_F64, points);
    for (int64_t col = 0; col < points.cols; col++) {
        double least = HUGE_VAL, most = -HUGE_VAL;
        for (int64_t j = 0; j < target.rows; j++) {
            least = fmin(least, get(target, j, col));
            most = fmax(most, get(target, j, col));
        }
        for (int64_t i = 0; i < points.rows; i++)
            set(result, i, col, fmax(least, fmin(get(points, i, col), most)));
    }
    return result;
}

static bool is_within(lmo_span points, lmo_span target)
{
    return relative_error(points, clipped(points, target)) == 0;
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

START_TEST(a_cloud_on_its_target_never_moves)
{
    const lmo_span x =
        _i < 2 ? grid(precision(_i), 0, 0, 0) : normal_matrix(precision(_i), 7100, 10, 0, 1);
    const lmo_span y = copy_as(precision(_i), x);
    for (int64_t k = 0; _i < 2 && k < 200; k++) /* the same points in another order */
        set(y, 0, k, get(x, 0, 199 - k));
    lmo_task *task = smooth_match(x, y);
    ck_assert(same_bits(result_of(task, x.rows, x.cols), copy_as(LMO_F64, x)));
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_CONVERGED);
    ck_assert(figure_of(task, LMO_FIGURE_DISPLACEMENT) == 0);
}
END_TEST

START_TEST(a_short_run_from_a_converged_cloud_does_no_harm)
{
    const lmo_span y = normal_matrix(LMO_F64, 40, 2, 0, 1);
    const lmo_span x = result_of(match_of(normal_matrix(LMO_F64, 9, 2, 3, 1), y), 9, 2);
    lmo_task *task = smooth_match(x, y);
    const int64_t steps = (const int64_t[]){0, 1, 10, 50}[_i];
    ASSERT_OK(lmo_task_set_steps(task, steps));
    ck_assert_double_le(energy_distance(result_of(task, 9, 2), y), energy_distance(x, y));
    ck_assert_double_le(figure_of(task, LMO_FIGURE_STEPS_TAKEN), (double)steps);
}
END_TEST

START_TEST(a_stray_point_does_not_spoil_the_rest)
{
    const double *far = (const double[][2]){{10, 1e6}, {1e30, 10}, {1e30, 1e6}, {10, 1e30}}[_i / 2];
    const lmo_span y = grid(precision(_i), 0, 1, far[1]);
    const lmo_span moved = result_of(smooth_match(grid(precision(_i), 0.5, 1, far[0]), y), 101, 2);
    ck_assert_double_le(farthest(y, 100, moved), 0.1);
    ck_assert(is_within(moved, y));
    ck_assert(far[0] < 1e29 || get(moved, 100, 0) == get(y, 100, 0));
}
END_TEST

START_TEST(light_particles_end_beside_the_target)
{
    seed_random((uint64_t)_i);
    const lmo_dtype dtype = precision(_i);
    const lmo_span a = zeros(dtype, 20, 1), y = grid(dtype, 0, 0, 0);
    scale_by(y, 0.1);
    for (int64_t i = 0; i < 20; i++)
        set(a, i, 0, i % 2 == 0 ? 1 : _i < 2 ? 0 : 1e-6);
    lmo_task *task = weighted_match(normal_matrix(dtype, 20, 2, 2, 0.05), a, y, lmo_span_none());
    ck_assert_double_le(farthest(result_of(task, 20, 2), 20, y), 0.1);
    ck_assert_double_eq_tol(get(weights_of(task, 20), 0, 0), 0.1, 1e-6);
}
END_TEST

START_TEST(mixed_units_and_long_tails_stay_within_the_targets_range)
{
    const lmo_span x = normal_matrix(LMO_F64, 200, 3, 5, 2), y = zeros(LMO_F64, 365, 3);
    for (int64_t i = 0; i < y.rows; i++) {
        set(y, i, 0, 1700000000 + 86400 * (double)i);
        set(y, i, 1, (double)(10 + 7 * i % 11));
        set(y, i, 2, pow(10, random_uniform(-3, 3)));
    }
    lmo_task *task = smooth_match(x, y);
    const lmo_span moved = result_of(task, 200, 3);
    double temperature = 0;
    for (int64_t i = 0; i < moved.rows; i++) {
        ck_assert(get(moved, i, 1) >= 10 && get(moved, i, 1) <= 20 && get(moved, i, 2) > 0);
        temperature += get(moved, i, 1) / 200;
    }
    ck_assert_double_eq_tol(temperature, 15, 0.3);
    ck_assert(figure_of(task, LMO_FIGURE_STANDARDISED) == 1);
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_CONVERGED);
}
END_TEST

/* Lognormal, with a share of zeros. */
static lmo_span skewed(lmo_dtype dtype, int64_t rows, double zeros_share)
{
    const lmo_span points = normal_matrix(dtype, rows, 3, 0, 2);
    for (int64_t k = 0; k < 3 * rows; k++)
        set(points, 0, k, random_uniform(0, 1) < zeros_share ? 0 : exp(get(points, 0, k)));
    return points;
}

/* Two samples of one law gain nothing from a shift, so their map has none. */
START_TEST(every_form_of_match_ends_within_the_targets_range)
{
    seed_random(70 + (uint64_t)_i);
    const int form = _i / 4;
    const double zeros_share = _i % 4 < 2 ? 0 : 0.7;
    const lmo_span x = skewed(precision(_i), 90, zeros_share),
                   y = skewed(precision(_i), 70, zeros_share);
    lmo_task *task = smooth_match(x, y);
    ASSERT_OK(form == 1   ? lmo_task_set_steps(task, 1)
              : form == 2 ? lmo_task_set_blur(task, 0.5)
              : form > 2  ? lmo_task_set_steps(task, 30)
                          : LMO_OK);
    ASSERT_OK(form == 3   ? lmo_task_set_objective(task, LMO_TASK_MMD)
              : form == 4 ? lmo_task_set_kernel(task, LMO_KERNEL_GAUSSIAN, 0)
                          : LMO_OK);
    ASSERT_OK(lmo_task_set_units(task, LMO_UNITS_RAW));
    const lmo_span moved = result_of(task, 90, 3);
    ck_assert(is_within(moved, y));
    if (form < 3)
        ck_assert(is_within(moved_by(task, x), y));
    else
        ck_assert_double_eq_tol(figure_of(task, LMO_FIGURE_DISTANCE) / energy_distance(moved, y), 1,
                                1e-3);
}
END_TEST

START_TEST(on_three_rings_w2_falls_twenty_times)
{
    seed_random((uint64_t)_i);
    const lmo_span y = three_rings(precision(_i));
    const lmo_span x = _i < 2 ? three_rings_start(precision(_i))
                              : normal_matrix(precision(_i), 300, 2, -0.3, 0.01);
    const lmo_span moved = result_of(smooth_match(x, y), 300, 2);
    ck_assert_double_le(wasserstein2(moved, y), wasserstein2(x, y) / 20);
}
END_TEST

/* The second size is fitted on anchors, and judged by slices. */
START_TEST(seen_and_unseen_rows_end_near_the_floor)
{
    const int64_t count = _i < 2 ? 400 : 2400, dimension = _i % 2 ? 5 : 2;
    const lmo_span x = normal_matrix(LMO_F32, count, dimension, 7, 3),
                   y = banana(LMO_F32, count, dimension);
    const double floor = floor_of(y);
    lmo_task *task = smooth_match(x, y);
    const lmo_span moved = result_of(task, count, dimension);
    const double distance = energy_distance(moved, y);
    ck_assert_double_le(distance, floor);
    ck_assert_double_eq_tol(figure_of(task, LMO_FIGURE_DISTANCE) / distance, 1,
                            _i < 2 ? 1e-2 : 0.2);
    ck_assert_double_eq_tol(figure_of(task, LMO_FIGURE_DISTANCE_FLOOR) / floor, 1, 0.1);
    ck_assert_double_le(relative_error(moved_by(task, x), moved), 1e-5);
    const lmo_span unseen = normal_matrix(LMO_F32, count, dimension, 7, 3);
    ck_assert_double_le(energy_distance(moved_by(task, unseen), y), 2.5 * floor);
}
END_TEST

static lmo_span clusters_at(lmo_span centres, int64_t count)
{
    const lmo_span points = normal_matrix(LMO_F32, count, centres.cols, 0, 1);
    for (int64_t i = 0; i < count; i++) {
        const int64_t cluster = random_below(centres.rows);
        for (int64_t col = 0; col < centres.cols; col++)
            set(points, i, col, get(points, i, col) + get(centres, cluster, col));
    }
    return points;
}

/* In many dimensions unrelated clusters are all about as far apart, and the first steps lose. */
START_TEST(clusters_in_many_dimensions_reach_other_clusters)
{
    seed_random(40 + (uint64_t)_i);
    const int64_t count = 600, dimension = _i < 2 ? 50 : 150;
    const lmo_span centres = normal_matrix(LMO_F32, 6, dimension, 0, 2);
    const lmo_span x = clusters_at(centres, count);
    const lmo_span y = clusters_at(normal_matrix(LMO_F32, 8, dimension, 0, 2), count);
    lmo_task *task = smooth_match(x, y);
    ck_assert_double_le(energy_distance(result_of(task, count, dimension), y), 4 * floor_of(y));
    ck_assert_double_le(energy_distance(moved_by(task, clusters_at(centres, count)), y),
                        4 * floor_of(y));
}
END_TEST

/* On a line the transport map is known: here it is the square. So many rows are judged by a sample.
 */
START_TEST(a_huge_cloud_follows_the_monotone_map)
{
    const int64_t count = 66000;
    const lmo_span x = uniform_matrix(LMO_F32, count, 1, 0, 1), y = zeros(LMO_F32, 200, 1);
    for (int64_t j = 0; j < y.rows; j++)
        set(y, j, 0, pow(((double)j + 0.5) / 200, 2));
    const lmo_span moved = result_of(smooth_match(x, y), count, 1);
    for (int64_t i = 0; i < count; i += 97)
        ck_assert_double_eq_tol(get(moved, i, 0), pow(get(x, i, 0), 2), 0.02);
}
END_TEST

START_TEST(a_large_cloud_may_have_few_rows_of_any_weight)
{
    const lmo_span x = normal_matrix(LMO_F32, 2100, 2, 7, 3), a = zeros(LMO_F32, 2100, 1);
    for (int64_t i = 0; i < 60; i++)
        set(a, i, 0, 1);
    const lmo_span y = banana(LMO_F32, 60, 2);
    lmo_task *task = weighted_match(x, a, y, lmo_span_none());
    lmo_span moved = result_of(task, 2100, 2);
    moved.rows = 60;
    ck_assert_double_le(energy_distance(moved, y), figure_of(task, LMO_FIGURE_DISTANCE_FLOOR) / 2);
}
END_TEST

/* Any scale, offset, outlier, weights and sizes, down to one point. */
START_TEST(no_match_fails_or_ends_worse_than_it_began)
{
    seed_random(500 + (uint64_t)_i);
    const lmo_dtype dtype = precision(_i);
    const int64_t dimension = 1 + random_below(4), count = 1 + random_below(25),
                  rows = 1 + random_below(25);
    const double scale = pow(10, random_uniform(-20, 20)), offset = scale * random_uniform(-20, 20);
    const lmo_span x =
        normal_matrix(dtype, count, dimension, offset + scale * pow(10, random_uniform(-3, 4)),
                      scale * pow(10, random_uniform(-3, 3)));
    const lmo_span y = normal_matrix(dtype, rows, dimension, offset, scale);
    if (random_below(2) == 0)
        set(random_below(2) == 0 ? x : y, 0, 0, 1e3 * scale);
    lmo_task *task = weighted_match(x, uniform_matrix(dtype, count, 1, 0, 1), y,
                                    uniform_matrix(dtype, rows, 1, 0, 1));
    const double first = figure_of(task, LMO_FIGURE_DISTANCE);
    const lmo_span moved = result_of(task, count, dimension);
    /* A source that fits as it is must still enter the target's range, which may cost a little. */
    if (strstr(lmo_task_verdict(task), "as it is"))
        ck_assert_double_le(relative_error(moved, clipped(x, y)), 1e-15);
    else
        ck_assert_double_le(figure_of(task, LMO_FIGURE_DISTANCE), first);
    ck_assert_double_le(relative_error(moved_by(task, x), moved), 1e-12);
    ck_assert(is_within(moved, y));
}
END_TEST

START_TEST(a_given_blur_is_the_last)
{
    lmo_task *task = smooth_match(normal_matrix(LMO_F64, 80, 2, 0, 1), banana(LMO_F64, 80, 2));
    ck_assert(isinf(figure_of(task, LMO_FIGURE_BLUR)));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "has begun", lmo_task_set_blur(task, 1));
    task = smooth_match(normal_matrix(LMO_F64, 80, 2, 0, 1), banana(LMO_F64, 80, 2));
    const double blur = _i == 0 ? 2 : 0.03;
    ASSERT_OK(lmo_task_set_blur(task, blur));
    ASSERT_OK(lmo_task_run(task));
    ck_assert_double_eq_tol(figure_of(task, LMO_FIGURE_BLUR), blur, 1e-12);
}
END_TEST

static int stop_when_asked(void *user, double done)
{
    ck_assert(done >= 0 && done <= 1);
    return --*(int *)user == 0;
}

START_TEST(a_stopped_match_resumes_with_the_same_bits)
{
    const int64_t count = _i < 3 ? 90 : 2100;
    const lmo_span x = normal_matrix(LMO_F32, count, 2, 7, 3), y = banana(LMO_F32, 130, 2);
    char path[] = "/tmp/lmo-match-XXXXXX";
    close(mkstemp(path));
    lmo_task *stopped = smooth_match(x, y), *resumed = smooth_match(x, y),
             *other = smooth_match(x, y);
    int calls = (const int[]){1, 2, 3, 2, 8}[_i];
    ASSERT_OK(lmo_task_set_progress(stopped, stop_when_asked, &calls));
    ASSERT_OK(lmo_task_run(stopped));
    ck_assert_int_eq(lmo_task_outcome(stopped), LMO_OUTCOME_STOPPED);
    ASSERT_OK(lmo_task_save_file(stopped, path));
    ASSERT_OK(lmo_task_load_file(resumed, path));
    ASSERT_OK(lmo_task_set_blur(other, 1));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "the blur", lmo_task_load_file(other, path));
    ck_assert_int_eq(remove(path), 0);
    const lmo_span unbroken = result_of(smooth_match(x, y), count, 2);
    ck_assert(same_bits(result_of(resumed, count, 2), unbroken));
    ck_assert(same_bits(result_of(stopped, count, 2), unbroken));
}
END_TEST

START_TEST(a_kind_of_step_makes_a_flow_of_the_divergence)
{
    const lmo_span x = normal_matrix(LMO_F64, 30, 2, 4, 1), y = banana(LMO_F64, 30, 2);
    lmo_task *task = smooth_match(x, y);
    ASSERT_OK(lmo_task_set_objective(task, LMO_TASK_SINKHORN));
    ASSERT_OK(lmo_task_set_norm(task, make_lp_norm(1), 0));
    ASSERT_OK(lmo_task_set_steps(task, 80));
    const double first = figure_of(task, LMO_FIGURE_OBJECTIVE);
    ck_assert_double_eq_tol(first / (pow(wasserstein2(x, y), 2) / 2), 1, 0.01);
    const lmo_span moved = result_of(task, 30, 2);
    ck_assert_double_le(figure_of(task, LMO_FIGURE_OBJECTIVE), first / 1e4);
    ck_assert_double_eq_tol(figure_of(task, LMO_FIGURE_DISTANCE), energy_distance(moved, y), 1e-9);
    lmo_map *map;
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "no map", lmo_map_create(context, task, &map));
}
END_TEST

START_TEST(settings_of_another_objective_are_refused)
{
    const lmo_span x = banana(LMO_F64, 9, 2);
    lmo_task *task = _i < 2 ? smooth_match(x, x) : summary_of(wrap_particles(x), 3, 1, 0);
    ASSERT_OK(lmo_task_set_blur(task, 1));
    if (_i < 2)
        ASSERT_OK(_i == 0 ? lmo_task_set_objective(task, LMO_TASK_MMD)
                          : lmo_task_set_slices(task, 4));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "Sinkhorn", lmo_task_run(task));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_cloud_on_its_target_never_moves, 0, 4);
    tcase_add_loop_test(tests, a_short_run_from_a_converged_cloud_does_no_harm, 0, 4);
    tcase_add_loop_test(tests, a_stray_point_does_not_spoil_the_rest, 0, 8);
    tcase_add_loop_test(tests, light_particles_end_beside_the_target, 0, 4);
    tcase_add_test(tests, mixed_units_and_long_tails_stay_within_the_targets_range);
    tcase_add_loop_test(tests, every_form_of_match_ends_within_the_targets_range, 0, 20);
    tcase_add_loop_test(tests, on_three_rings_w2_falls_twenty_times, 0, 6);
    tcase_add_loop_test(tests, seen_and_unseen_rows_end_near_the_floor, 0, 4);
    tcase_add_loop_test(tests, clusters_in_many_dimensions_reach_other_clusters, 0, 4);
    tcase_add_test(tests, a_large_cloud_may_have_few_rows_of_any_weight);
    tcase_add_test(tests, a_huge_cloud_follows_the_monotone_map);
    tcase_add_loop_test(tests, no_match_fails_or_ends_worse_than_it_began, 0, 80);
    tcase_add_loop_test(tests, a_given_blur_is_the_last, 0, 2);
    tcase_add_loop_test(tests, a_stopped_match_resumes_with_the_same_bits, 0, 5);
    tcase_add_test(tests, a_kind_of_step_makes_a_flow_of_the_divergence);
    tcase_add_loop_test(tests, settings_of_another_objective_are_refused, 0, 3);
}
