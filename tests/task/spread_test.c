/* What a summary keeps: the spread of correlated columns, atoms and given rows, at any count. */
#include "task/tasks.h"

#include <math.h>
#include <stdio.h>

/* Of first·x + second·y, over the rows from `begin` on. */
static double deviation_along(lmo_span points, int64_t begin, double first, double second)
{
    double sum = 0, squares = 0;
    const double count = (double)(points.rows - begin);
    for (int64_t i = begin; i < points.rows; i++) {
        const double value = first * get(points, i, 0) + second * get(points, i, 1);
        sum += value / count;
        squares += value * value / count;
    }
    return sqrt(squares - sum * sum);
}

/* (t, t + width·noise, a third column, a constant). The first rows may lie far off the ridge, and
 * then make most of the variance across it. */
START_TEST(a_ridge_keeps_its_width)
{
    seed_random((uint64_t)_i);
    const int64_t outliers = _i % 2 ? 5 : 0, count = 100;
    const double width = pow(10, random_uniform(-2, -1));
    const lmo_span data = normal_matrix(_i < 2 ? LMO_F32 : LMO_F64, 3000, 4, 0, 1);
    for (int64_t j = 0; j < data.rows; j++) {
        set(data, j, 1, get(data, j, 0) + width * (j < outliers ? 60 : get(data, j, 1)));
        set(data, j, 3, 7);
    }
    lmo_task *task = summary_of(wrap_particles(data), count, 0, 0);
    const lmo_span points = result_of(task, count, 4);
    for (int k = 0; k < 8; k++) {
        const double first = cos(k * M_PI / 8), second = sin(k * M_PI / 8);
        ck_assert_double_eq_tol(deviation_along(points, 0, first, second) /
                                    deviation_along(data, outliers, first, second),
                                1, 0.15);
    }
    for (int64_t i = 0; i < count; i++)
        ck_assert_double_eq(get(points, i, 3), 7);
    ck_assert_double_ge(figure_of(task, LMO_FIGURE_JOINT_RANDOM_ROWS), 5 * (double)count);
    ck_assert(same_bits(result_of(task, count, 4), points));
}
END_TEST

/* The largest gap between the weight of the data and of the chosen rows in a quadrant. */
static double quadrant_gap(lmo_span data, lmo_span weights, const int64_t *rows, int64_t count)
{
    double worst = 0;
    for (int corner = 0; corner < 25; corner++) {
        const int across = corner / 5;
        const double x = (across + 1) / 6.0, y = (corner % 5 + 1) / 6.0;
        double inside = 0, total = 0, chosen = 0;
        for (int64_t j = 0; j < data.rows; j++) {
            inside += get(data, j, 0) < x && get(data, j, 1) < y ? get(weights, j, 0) : 0;
            total += get(weights, j, 0);
        }
        for (int64_t i = 0; i < count; i++)
            chosen += get(data, rows[i], 0) < x && get(data, rows[i], 1) < y;
        worst = fmax(worst, fabs(inside / total - chosen / (double)count));
    }
    return worst;
}

/* A random sample's gap in one quadrant has a deviation of up to 1/(2√count). */
START_TEST(many_rows_are_distinct_and_spread_by_weight)
{
    enum {
        COUNT = 2100
    };
    const lmo_span data = uniform_matrix(LMO_F64, (int64_t[]){9000, 9000, 2500}[_i], 2, 0, 1);
    const lmo_span weights = zeros(LMO_F64, data.rows, 1);
    for (int64_t j = 0; j < data.rows; j++)
        set(weights, j, 0, _i != 1 ? 1 : j % 9 == 0 ? 0 : 1 + get(data, j, 0));
    lmo_task *task = summary_of(make_particles(data, weights), COUNT, 1, 0);
    int64_t rows[COUNT];
    ASSERT_OK(lmo_task_run(task));
    ASSERT_OK(lmo_task_read_indices(task, rows, COUNT));
    for (int64_t i = 0; i < COUNT; i++)
        ck_assert(get(weights, rows[i], 0) > 0 && (i == 0 || rows[i] > rows[i - 1]));
    ck_assert_double_le(quadrant_gap(data, weights, rows, COUNT), 0.25 / sqrt(COUNT));
}
END_TEST

START_TEST(many_rows_may_be_all_that_have_weight)
{
    enum {
        COUNT = 2100
    };
    const lmo_span data = zeros(LMO_F64, 2 * (int64_t)COUNT, 2),
                   weights = zeros(LMO_F64, data.rows, 1);
    for (int64_t j = 0; j < data.rows; j += 2) {
        set(weights, j, 0, j == 0 ? 1e9 : 1);
        set(data, j, 0, _i * random_normal());
    }
    const lmo_particles *cloud = make_particles(data, weights);
    int64_t rows[COUNT];
    ASSERT_OK(lmo_task_read_indices(summary_of(cloud, COUNT, 1, 0), rows, COUNT));
    for (int64_t i = 0; i < COUNT; i++)
        ck_assert_int_eq(rows[i], 2 * i);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "only 2100 rows of positive weight",
                 lmo_task_run(summary_of(cloud, COUNT + 1, 1, 0)));
}
END_TEST

/* Weighted parts, new points and kept rows, on the unit square. */
START_TEST(every_form_is_found_in_parts_with_the_same_bits_on_any_threads)
{
    enum {
        COUNT = 2100,
        KEPT = 700
    };
    const lmo_span data = uniform_matrix(LMO_F64, 9000, 2, 0, 1);
    int64_t kept[KEPT], rows[COUNT];
    for (int64_t i = 0; i < KEPT; i++)
        kept[i] = 11 * (KEPT - i);
    lmo_span found[2];
    for (int threads = 0; threads < 2; threads++) {
        ASSERT_OK(lmo_context_set_threads(context, 1 + 2 * threads));
        lmo_task *task = summary_of(wrap_particles(data), COUNT, _i == 1, _i == 1);
        if (_i == 2)
            ASSERT_OK(lmo_task_set_kept_rows(task, kept, KEPT));
        found[threads] = result_of(task, COUNT, 2);
        const lmo_span weights = weights_of(task, COUNT);
        double gap = 0;
        for (int64_t i = 0; i < COUNT; i++)
            gap += get(weights, i, 0) *
                   (get(found[threads], i, 0) < 0.3 && get(found[threads], i, 1) < 0.8);
        for (int64_t j = 0; j < data.rows; j++)
            gap -= (get(data, j, 0) < 0.3 && get(data, j, 1) < 0.8) / (double)data.rows;
        ck_assert_double_le(fabs(gap), 0.15 / sqrt(COUNT));
        int64_t matched = 0;
        if (_i == 2)
            ASSERT_OK(lmo_task_read_indices(task, rows, COUNT));
        for (int64_t i = 0; _i == 2 && i < COUNT; i++)
            matched += rows[i] % 11 == 0 && rows[i] > 0 && rows[i] <= 11 * (int64_t)KEPT;
        ck_assert_int_eq(matched, _i == 2 ? KEPT : 0);
    }
    ck_assert(same_bits(found[0], found[1]));
}
END_TEST

static int stop_at_once(void *user, double done)
{
    (void)user;
    return done >= 0;
}

static int interrupt_later(void *calls)
{
    return ++*(int *)calls > 1;
}

/* Two far clusters of equal weight. The kept rows are all of the first, so the rest must not be. */
START_TEST(other_rows_make_up_for_the_kept_ones)
{
    seed_random((uint64_t)_i);
    const int64_t count = _i % 2 ? 2400 : 40, half = count / 2;
    const lmo_span data = normal_matrix(LMO_F64, 5 * count, 2, 0, 1);
    int64_t kept[1201], rows[2400];
    for (int64_t j = 0; j < data.rows; j++)
        set(data, j, 0, get(data, j, 0) + 50 * (double)(j % 2));
    for (int64_t i = 0; i <= half; i++)
        kept[i] = 2 * (i % half); /* the last is a repeat */
    lmo_task *task = summary_of(wrap_particles(data), count, 0, _i == 2);
    ASSERT_OK(lmo_task_set_kept_rows(task, kept, half + 1));
    ASSERT_OK(lmo_task_set_progress(task, _i > 2 ? stop_at_once : NULL, NULL));
    ASSERT_OK(lmo_task_run(task));
    ASSERT_OK(lmo_task_read_indices(task, rows, count));
    int64_t old = 0, second = 0;
    for (int64_t i = 0; i < count; i++) {
        ck_assert(i == 0 || rows[i] > rows[i - 1]);
        old += rows[i] % 2 == 0 && rows[i] < count;
        second += rows[i] % 2;
    }
    ck_assert_int_eq(old, half);
    if (_i <= 2) /* a stopped run has random rows beside them */
        ck_assert_int_ge(second, half - count / 40);
}
END_TEST

START_TEST(kept_rows_are_checked)
{
    const lmo_particles *cloud = wrap_particles(normal_matrix(LMO_F64, 50, 2, 0, 1));
    lmo_task *task = summary_of(cloud, 2, 0, 0), *other = summary_of(cloud, 2, 1, 0);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "row 50 cannot be kept",
                 lmo_task_set_kept_rows(task, (int64_t[]){3, 50}, 2));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "row -1 cannot be kept",
                 lmo_task_set_kept_rows(task, (int64_t[]){-1}, 1));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "under the 3 kept rows",
                 lmo_task_set_kept_rows(task, (int64_t[]){1, 2, 3}, 3));
    ASSERT_OK(lmo_task_set_kept_rows(task, (int64_t[]){7}, 1));
    ASSERT_OK(lmo_task_set_real_rows(task, 0));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "only a summary by real rows", lmo_task_run(task));
    ASSERT_OK(lmo_task_set_real_rows(task, 1));
    const char *path = "summary-kept.checkpoint";
    ASSERT_OK(lmo_task_save_file(task, path));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "other kept rows", lmo_task_load_file(other, path));
    ASSERT_OK(lmo_task_set_kept_rows(other, (int64_t[]){7}, 1));
    ASSERT_OK(lmo_task_load_file(other, path));
    ck_assert_int_eq(remove(path), 0);
}
END_TEST

START_TEST(parts_can_be_interrupted)
{
    int calls = 0;
    lmo_task *task =
        summary_of(wrap_particles(normal_matrix(LMO_F64, 100000, 3, 0, 1)), 20000, 0, 0);
    ASSERT_OK(lmo_context_set_interrupt(context, interrupt_later, &calls));
    ASSERT_FAILS(LMO_ERROR_INTERRUPTED, "interrupted", lmo_task_run(task));
}
END_TEST

START_TEST(another_seed_gives_other_rows_that_are_as_good)
{
    const lmo_particles *cloud = wrap_particles(normal_matrix(LMO_F64, 1000, 4, 0, 1));
    int64_t rows[2][60], shared = 0;
    double distances[2];
    for (int seed = 0; seed < 2; seed++) {
        lmo_task *task = summary_of(cloud, 60, 1, _i);
        ASSERT_OK(lmo_task_set_seed(task, (uint64_t)seed));
        ASSERT_OK(lmo_task_read_indices(task, rows[seed], 60));
        distances[seed] = figure_of(task, LMO_FIGURE_DISTANCE);
    }
    for (int k = 0; k < 60 * 60; k++)
        shared += rows[0][k / 60] == rows[1][k % 60];
    ck_assert_int_le(shared, 30);
    ck_assert_double_eq_tol(distances[0] / distances[1], 1, 0.1);
}
END_TEST

static int stop_after(void *share, double done)
{
    return done >= *(double *)share;
}

/* An atom at the least value, and one within the range. The second case takes minibatches. */
START_TEST(new_points_keep_the_atoms_and_resume_with_the_same_bits)
{
    seed_random((uint64_t)_i);
    const int64_t count = 50;
    const lmo_span data = normal_matrix(LMO_F64, _i % 2 ? 4000 : 400, 3, 0, 1);
    const double shares[] = {random_uniform(0.6, 0.9), random_uniform(0.2, 0.5)},
                 atoms[] = {0, 0.3};
    double gaps[2] = {0};
    for (int64_t k = 0; k < 2 * data.rows; k++) {
        const bool is_on = random_uniform(0, 1) < shares[k % 2];
        set(data, k / 2, k % 2,
            is_on ? atoms[k % 2] : exp(get(data, k / 2, k % 2)) - (double)(k % 2));
        gaps[k % 2] += is_on / (double)data.rows;
    }
    const lmo_span points = result_of(summary_of(wrap_particles(data), count, 0, 0), count, 3);
    for (int64_t k = 0; k < 2 * count; k++)
        gaps[k % 2] -= (get(points, k / 2, k % 2) == atoms[k % 2]) / (double)count;
    ck_assert_double_le(fmax(fabs(gaps[0]), fabs(gaps[1])), 1 / (double)count);

    lmo_task *stopped = summary_of(wrap_particles(data), count, 0, 0),
             *resumed = summary_of(wrap_particles(data), count, 0, 0);
    const char *path = "summary-atoms.checkpoint";
    ASSERT_OK(lmo_task_set_progress(stopped, stop_after, &(double){0.3 + 0.1 * _i}));
    ASSERT_OK(lmo_task_run(stopped));
    ASSERT_OK(lmo_task_save_file(stopped, path));
    ASSERT_OK(lmo_task_load_file(resumed, path));
    ck_assert_int_eq(remove(path), 0);
    ck_assert(same_bits(result_of(resumed, count, 3), points));
}
END_TEST

/* Rows that lie on a ridge's crest are at E|Z|(2 - √2) from its normal width, and two draws of it
 * at E|Z|√2. So across it they are worth 1/(√2 - 1) rows, times the allowance for chance. */
START_TEST(the_worth_is_that_of_the_worst_direction)
{
    const lmo_span data = normal_matrix(LMO_F64, 4000, 2, 0, 1);
    int64_t kept[40];
    for (int64_t j = 0; j < data.rows; j++) {
        const double along = j < 40 ? (double)(j - 20) / 12 : get(data, j, 0),
                     across = j < 40 ? 0 : 0.02 * get(data, j, 1);
        set(data, j, 0, along + across);
        set(data, j, 1, along - across);
        kept[j % 40] = j % 40;
    }
    lmo_task *task = summary_of(wrap_particles(data), 40, 1, 0);
    ASSERT_OK(lmo_task_set_kept_rows(task, kept, 40));
    ck_assert_double_ge(figure_of(task, LMO_FIGURE_JOINT_RANDOM_ROWS), 40);
    ck_assert_double_eq_tol(figure_of(task, LMO_FIGURE_RANDOM_ROWS),
                            (1 + 0.85 * log(4)) / (M_SQRT2 - 1), 0.5);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_ridge_keeps_its_width, 0, 4);
    tcase_add_loop_test(tests, every_form_is_found_in_parts_with_the_same_bits_on_any_threads, 0,
                        3);
    tcase_add_loop_test(tests, other_rows_make_up_for_the_kept_ones, 0, 5);
    tcase_add_test(tests, kept_rows_are_checked);
    tcase_add_test(tests, parts_can_be_interrupted);
    tcase_add_loop_test(tests, another_seed_gives_other_rows_that_are_as_good, 0, 2);
    tcase_add_loop_test(tests, new_points_keep_the_atoms_and_resume_with_the_same_bits, 0, 6);
    tcase_add_test(tests, the_worth_is_that_of_the_worst_direction);
    tcase_add_loop_test(tests, many_rows_are_distinct_and_spread_by_weight, 0, 3);
    tcase_add_loop_test(tests, many_rows_may_be_all_that_have_weight, 0, 2);
}
