/* The simplest map that fits, and what each column of the target asks of it. */
#include "matches.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    NORMAL,
    CHI_SQUARE,
    LOG_NORMAL,
    MOSTLY_ZERO,
    SOME_ZERO,
    COUNT,
    RARE_FLAG,
    COMMON_FLAG,
    LAWS
};

/* A function of a standard normal number. */
static double value_of(int law, double z)
{
    const double values[LAWS] = {
        z,       z * z,   exp(2 * z), fmax(0, z - 0.5), fmax(0, z + 0.3), floor(exp(1 + z / 2)),
        z > 0.5, z > -0.3};
    return values[law];
}

static lmo_span draw(int law, int64_t rows, int64_t cols, double correlation)
{
    const lmo_span points = normal_matrix(LMO_F64, rows, cols, 0, sqrt(1 - correlation)),
                   common = normal_matrix(LMO_F64, rows, 1, 0, sqrt(correlation));
    for (int64_t i = 0; i < rows; i++)
        for (int64_t col = 0; col < cols; col++)
            set(points, i, col, value_of(law, get(points, i, col) + get(common, i, 0)));
    return points;
}

/* The largest Kolmogorov-Smirnov distance of any column, from its definition. */
static double worst_gap(lmo_span x, lmo_span y)
{
    double most = 0;
    const double *both[] = {x.data, y.data};
    for (int64_t k = 0; k < (x.rows + y.rows) * x.cols; k++) {
        const int side = k >= x.rows * x.cols;
        const double at = both[side][k - side * x.rows * x.cols];
        double gap = 0;
        for (int64_t i = 0; i < x.rows; i++)
            gap += (both[0][i * x.cols + k % x.cols] <= at) / (double)x.rows;
        for (int64_t j = 0; j < y.rows; j++)
            gap -= (both[1][j * x.cols + k % x.cols] <= at) / (double)y.rows;
        most = fmax(most, fabs(gap));
    }
    return most;
}

static bool says(const lmo_task *task, const char *words)
{
    return strstr(lmo_task_verdict(task), words) != NULL;
}

START_TEST(each_column_ends_with_the_targets_distribution)
{
    static const int pairs[][2] = {
        {NORMAL, CHI_SQUARE},     {NORMAL, LOG_NORMAL}, {NORMAL, MOSTLY_ZERO},   {NORMAL, COUNT},
        {MOSTLY_ZERO, SOME_ZERO}, {COUNT, LOG_NORMAL},  {RARE_FLAG, COMMON_FLAG}};
    seed_random((uint64_t)_i);
    const int from = pairs[_i / 2][0], to = pairs[_i / 2][1];
    const lmo_span x = draw(from, 600, 3, 0), y = draw(to, 500, 3, _i % 2 ? 0.6 : 0);
    lmo_task *task = smooth_match(x, y);
    const lmo_span moved = result_of(task, 600, 3);
    const double noise = 1.36 * sqrt(1.0 / 600 + 1.0 / 500);
    ck_assert_double_le(worst_gap(moved, y), noise);
    ck_assert_double_le(worst_gap(moved_by(task, draw(from, 600, 3, 0)), y), 2 * noise);
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_CONVERGED);
    ck_assert_double_le(relative_error(moved_by(task, x), moved), 1e-5);
    for (int64_t k = 0; k < 1800; k++)
        ck_assert(get(moved, 0, k) >= 0 && (to < COUNT || fmod(get(moved, 0, k), 1) == 0));
}
END_TEST

START_TEST(two_samples_of_one_law_grow_no_less_alike)
{
    seed_random(20 + (uint64_t)_i);
    const int64_t cols = _i < LAWS ? 4 : 1;
    const lmo_span x = draw(_i % LAWS, 400, cols, 0.3), y = draw(_i % LAWS, 400, cols, 0.3);
    ck_assert_double_le(worst_gap(result_of(smooth_match(x, y), 400, cols), y),
                        worst_gap(x, y) + 1e-12);
}
END_TEST

/* The source is the target's own rows under a known distortion. */
START_TEST(the_simplest_map_is_taken_and_undoes_its_kind_of_distortion)
{
    const lmo_span y = draw(NORMAL, 800, 3, 0), x = copy_as(LMO_F64, y);
    for (int64_t i = 0; i < 800; i++) {
        for (int64_t col = 0; col < 3; col++) {
            const double own = get(y, i, col), sum = get(y, i, 0) + get(y, i, 1) + get(y, i, 2);
            const double kinds[] = {own, pow(30, (double)col) * own - 7, exp(own), own + sum + 2};
            set(x, i, col, kinds[_i]);
        }
    }
    lmo_task *task = smooth_match(x, y);
    ck_assert_double_le(relative_error(result_of(task, 800, 3), y), _i < 2 ? 1e-12 : 0.02);
    ck_assert(says(task, (const char *[]){"as it is", "a gain", "a monotone curve", "linear"}[_i]));
    ck_assert(!says(task, "align"));
}
END_TEST

/* The target's columns are normal, log-normal, and shares near 1. */
START_TEST(new_rows_keep_their_order_and_excess_within_plain_bounds)
{
    const lmo_span x = draw(NORMAL, 500, 3, 0), y = draw(NORMAL, 500, 3, 0);
    for (int64_t j = 0; j < 500; j++) {
        set(y, j, 1, exp(get(y, j, 1)));
        set(y, j, 2, 0.6 + 0.38 * tanh(get(y, j, 2) / 2));
    }
    lmo_task *task = smooth_match(x, y);
    ASSERT_OK(lmo_task_run(task));
    const lmo_span moved =
        moved_by(task, MATRIX(LMO_F64, 4, 3, -30, -30, -30, -20, -20, -20, 20, 20, 20, 30, 30, 30));
    ck_assert_double_eq_tol(get(moved, 1, 0) - get(moved, 0, 0), 10, 1);
    ck_assert_double_eq_tol(get(moved, 3, 0) - get(moved, 2, 0), 10, 1);
    ck_assert(get(moved, 0, 1) >= 0 && get(moved, 3, 1) > get(moved, 2, 1) + 10);
    ck_assert(get(moved, 0, 2) >= 0 && get(moved, 3, 2) <= 1);
}
END_TEST

/* Neither one shift and stretch, one step of a flow, nor a wide blur can skew a column. */
START_TEST(a_column_that_fails_is_named_under_any_setting)
{
    const lmo_span x = draw(NORMAL, 400, 2, 0), y = draw(NORMAL, 400, 2, 0);
    for (int64_t j = 0; j < 400; j++)
        set(y, j, 1, exp(2 * get(y, j, 1)));
    lmo_task *task = smooth_match(x, y);
    ASSERT_OK(_i < 2 ? lmo_task_set_steps(task, 1) : lmo_task_set_blur(task, 300));
    ASSERT_OK(_i == 1 ? lmo_task_set_form(task, LMO_FORM_FLOW) : LMO_OK);
    ASSERT_OK(lmo_task_run(task));
    ck_assert_msg(says(task, "Column 1, from 0, differs"), "%s", lmo_task_verdict(task));
    ck_assert(_i < 2 ? lmo_task_outcome(task) != LMO_OUTCOME_CONVERGED
                     : lmo_task_outcome(task) == LMO_OUTCOME_STALLED);
}
END_TEST

/* Neighbours on a ramp of colours differ by rounding alone, and must not be sent far apart. */
START_TEST(colours_are_matched_without_speckle)
{
    const double top = _i ? 255 : 1;
    const lmo_span x = zeros(LMO_F64, 1000, 3), y = uniform_matrix(LMO_F64, 800, 3, 0, 255);
    for (int64_t k = 0; k < 3000; k++)
        set(x, 0, k,
            round(k % 3 ? (double)k / 12 + random_uniform(0, 1) : fmax(0, (double)k / 6 - 250)) *
                top / 255);
    for (int64_t k = 0; k < 2400; k++)
        set(y, 0, k, round(get(y, 0, k)) * top / 255);
    lmo_task *task = smooth_match(x, y);
    const lmo_span moved = result_of(task, 1000, 3);
    double roughness = 0; /* to spread the first channel's zeros at random would give 0.03 */
    for (int64_t k = 3; k < 3000; k++)
        roughness += fabs(get(moved, 0, k) - get(moved, 0, k - 3)) / top / 2997;
    ck_assert_double_le(roughness, 0.015);
    ck_assert(says(task, "colours"));
}
END_TEST

static int stop_at_once(void *user, double done)
{
    (void)user;
    return done > 0;
}

/* The checkpoint falls between the scores and the steps, or after the exit curves. */
START_TEST(curves_survive_a_checkpoint)
{
    const lmo_span x = draw(NORMAL, 300, 2, 0), y = banana(LMO_F64, 300, 2);
    for (int64_t j = 0; j < 300; j++)
        set(y, j, 1, exp(get(y, j, 1)));
    char path[] = "/tmp/lmo-columns-XXXXXX";
    close(mkstemp(path));
    lmo_task *first = smooth_match(x, y), *resumed = smooth_match(x, y);
    ASSERT_OK(lmo_task_set_progress(first, _i ? stop_at_once : NULL, NULL));
    ASSERT_OK(lmo_task_run(first));
    ASSERT_OK(lmo_task_save_file(first, path));
    ASSERT_OK(lmo_task_load_file(resumed, path));
    ck_assert_int_eq(remove(path), 0);
    lmo_task *unbroken = smooth_match(x, y);
    ck_assert(same_bits(result_of(resumed, 300, 2), result_of(unbroken, 300, 2)));
    ck_assert_str_eq(lmo_task_verdict(resumed), lmo_task_verdict(unbroken));
    ck_assert(says(resumed, "Sinkhorn"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_column_ends_with_the_targets_distribution, 0, 14);
    tcase_add_loop_test(tests, two_samples_of_one_law_grow_no_less_alike, 0, 2 * LAWS);
    tcase_add_loop_test(tests, the_simplest_map_is_taken_and_undoes_its_kind_of_distortion, 0, 4);
    tcase_add_test(tests, new_rows_keep_their_order_and_excess_within_plain_bounds);
    tcase_add_loop_test(tests, a_column_that_fails_is_named_under_any_setting, 0, 3);
    tcase_add_loop_test(tests, colours_are_matched_without_speckle, 0, 2);
    tcase_add_loop_test(tests, curves_survive_a_checkpoint, 0, 2);
}
