/* A quick, seeded part of the studies of level and power in tests/benchmarks/compare.py. */
#include "comparing.h"

#include <math.h>
#include <stdlib.h>

enum {
    REPEATS = 200,
    NORMAL = 0,
    CAUCHY,
    DISCRETE,
    MIXED_UNITS
};

static const struct {
    int law;
    int64_t rows[2];
    method how;
} cases[] = {
    {NORMAL, {20, 30}, {0}},
    {CAUCHY, {67, 70}, {.kind = LMO_KERNEL_ENERGY}},
    {DISCRETE, {25, 15}, {.kind = LMO_KERNEL_GAUSSIAN}},
    {MIXED_UNITS, {15, 25}, {.lambda = 1e-3}},
    {CAUCHY, {15, 25}, {.rank = 8}},
    {NORMAL, {5, 300}, {LMO_KERNEL_ENERGY, .rank = 8}},
};

static int by_first_column(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* In the order of a sorted file. */
static void draw(int law, lmo_span rows)
{
    for (int64_t k = 0; k < 2 * rows.rows; k++) {
        const double z = random_normal();
        set(rows, 0, k,
            law == CAUCHY                     ? z / random_normal()
            : law == DISCRETE                 ? round(z)
            : law == MIXED_UNITS && k % 2 > 0 ? 1.7e9 + 1e7 * z
                                              : z);
    }
    qsort(rows.data, (size_t)rows.rows, 2 * sizeof(double), by_first_column);
}

/* With 19 permutations, p is uniform on 0.05, 0.1 … 1. The bounds are 3.3 deviations wide. */
START_TEST(p_is_uniform_without_a_difference)
{
    seed_random((uint64_t)_i + 1);
    ASSERT_OK(lmo_context_set_threads(context, 1));
    const lmo_span x = zeros(LMO_F64, cases[_i].rows[0], 2),
                   y = zeros(LMO_F64, cases[_i].rows[1], 2);
    method how = cases[_i].how;
    how.permutations = 19;
    double totals[2] = {0};
    int rejected[2] = {0};
    for (; how.seed < REPEATS; how.seed++) {
        draw(cases[_i].law, x);
        draw(cases[_i].law, y);
        lmo_task *task = compared(x, y, how);
        double p_values[2] = {figure(task, LMO_FIGURE_P_VALUE)};
        ASSERT_OK(
            lmo_task_read_differing_columns(task, &(int64_t){0}, p_values + 1, &(double){0}, 1));
        lmo_task_destroy(task);
        /* By default a column is one part of the whole test, and never outdoes it. */
        const bool is_whole = !how.kind && how.lambda == 0;
        ck_assert(!is_whole || p_values[1] >= p_values[0]);
        p_values[1] = p_values[!is_whole];
        for (int i = 0; i < 2; i++) {
            totals[i] += p_values[i];
            rejected[i] += p_values[i] <= 0.05;
        }
    }
    for (int i = 0; i < 2; i++) {
        ck_assert_double_eq_tol(totals[i] / REPEATS, 0.525, 3.3 * 0.2883 / sqrt(REPEATS));
        ck_assert_int_gt(rejected[i], 0);
        ck_assert_int_le(rejected[i], 20);
    }
}
END_TEST

static double p_value(lmo_span x, lmo_span y, method how)
{
    how.permutations = 199;
    return compared_figure(x, y, how, LMO_FIGURE_P_VALUE);
}

START_TEST(a_narrow_change_needs_the_narrow_bandwidths)
{
    int by_pairs = 0, by_features = 0, by_median = 0;
    for (int repeat = 0; repeat < 10; repeat++) {
        const lmo_span x = normal_matrix(LMO_F32, 500, 4, 0, 1),
                       y = normal_matrix(LMO_F32, 500, 4, 0, 1);
        for (int64_t k = 0; k < (int64_t)4 * 20; k++)
            set(y, 0, k, 0.05 * get(y, 0, k));
        by_pairs += p_value(x, y, (method){0}) <= 0.01;
        by_features += p_value(x, y, (method){.rank = 128}) <= 0.01;
        by_median += p_value(x, y, (method){.kind = LMO_KERNEL_GAUSSIAN}) <= 0.05;
    }
    ck_assert_int_ge(by_pairs, 7);
    ck_assert_int_ge(by_features, 7);
    ck_assert_int_le(by_median, 3);
}
END_TEST

START_TEST(neither_units_nor_a_wild_value_hide_a_shift)
{
    const lmo_span x = normal_matrix(LMO_F64, 300, 2, 0, 1),
                   y = normal_matrix(LMO_F64, 300, 2, 0, 1);
    for (int64_t row = 0; row < 300; row++) {
        set(x, row, 0, 1.7e9 + 1e6 * get(x, row, 0));
        set(y, row, 0, 1.7e9 + 1e6 * get(y, row, 0));
        set(y, row, 1, get(y, row, 1) + 0.6);
    }
    ck_assert_double_gt(p_value(x, y, (method){LMO_KERNEL_GAUSSIAN, .units = LMO_UNITS_RAW}), 0.05);
    ck_assert_double_eq(p_value(x, y, (method){.units = LMO_UNITS_RAW}), 0.005);
    const double wild[] = {0, 999999, 1e30, -1e300};
    for (int i = 0; i < LENGTH_OF(wild); i++) {
        set(x, 7, 1, wild[i]);
        ck_assert_double_eq(p_value(x, y, (method){0}), 0.005);
        ck_assert_double_eq(p_value(x, y, (method){.rank = 64}), 0.005);
    }
}
END_TEST

/* With so many columns, the units come from a part of the rows. */
START_TEST(a_column_that_is_nearly_constant_counts)
{
    const lmo_span x = zeros(LMO_F32, 600, 256), y = zeros(LMO_F32, 600, 256);
    set(y, 5, 3, 8);
    for (uint64_t seed = 0; seed < 3; seed++) {
        const method how = {LMO_KERNEL_ENERGY, .permutations = 1, .seed = seed};
        ck_assert_double_eq_tol(compared_figure(x, y, how, LMO_FIGURE_STATISTIC), 16.0 / 600 / 600,
                                1e-8);
    }
}
END_TEST

START_TEST(features_see_a_few_rows_far_from_many)
{
    const lmo_span x = normal_matrix(LMO_F32, 4, 5, 9, 1),
                   y = normal_matrix(LMO_F32, 9000, 5, 0, 1);
    ck_assert_double_le(p_value(x, y, (method){.lambda = 1e-3, .rank = 256}), 0.01);
}
END_TEST

START_TEST(a_wild_value_leaves_the_energy_features_their_digits)
{
    const lmo_span x = normal_matrix(LMO_F64, 2000, 1, 0, 1);
    const lmo_span y = normal_matrix(LMO_F64, 2000, 1, 0.3, 1);
    set(x, 0, 0, 1e30);
    ck_assert_double_eq(p_value(x, y, (method){LMO_KERNEL_ENERGY, .rank = 16}), 0.005);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, features_see_a_few_rows_far_from_many);
    tcase_add_test(tests, a_wild_value_leaves_the_energy_features_their_digits);
    tcase_add_loop_test(tests, p_is_uniform_without_a_difference, 0, LENGTH_OF(cases));
    tcase_add_test(tests, a_narrow_change_needs_the_narrow_bandwidths);
    tcase_add_test(tests, neither_units_nor_a_wild_value_hide_a_shift);
    tcase_add_test(tests, a_column_that_is_nearly_constant_counts);
}
