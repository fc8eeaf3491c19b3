/* Summaries of correlated columns, and by many rows. */
#include "task/tasks.h"

#include <math.h>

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
    ck_assert_double_ge(figure_of(task, LMO_FIGURE_RANDOM_ROWS), 5 * (double)count);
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

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_ridge_keeps_its_width, 0, 4);
    tcase_add_loop_test(tests, many_rows_are_distinct_and_spread_by_weight, 0, 3);
    tcase_add_loop_test(tests, many_rows_may_be_all_that_have_weight, 0, 2);
}
