/* The witness, the rows in excess, and the columns that differ. */
#include "comparing.h"
#include "support/discrepancy_reference.h"

#include <math.h>

static const method methods[] = {
    {0},
    {.kind = LMO_KERNEL_ENERGY},
    {.rank = 1000},
    {LMO_KERNEL_ENERGY, .rank = 1000},
    {LMO_KERNEL_MATERN32, .bandwidth = 7},
};

START_TEST(the_witness_is_that_of_its_bandwidth)
{
    const lmo_span samples[] = {normal_matrix(LMO_F64, 131, 2, 50, 5),
                                normal_matrix(LMO_F64, 70, 2, 52, 3)};
    const lmo_span witness[] = {zeros(LMO_F64, 131, 1), zeros(LMO_F32, 70, 1)};
    lmo_task *task = compared(samples[0], samples[1], methods[_i]);
    ASSERT_OK(lmo_task_read_witness(task, witness[0], witness[1]));
    const discrepancy problem = {methods[_i].kind ? methods[_i].kind : LMO_KERNEL_GAUSSIAN,
                                 figure(task, LMO_FIGURE_WITNESS_BANDWIDTH), .x = samples[0],
                                 .y = samples[1]};
    for (int i = 0; i < 2; i++)
        ck_assert_double_lt(
            relative_error(witness[i], reference_answer(problem, samples[i]).witness), 1e-4);
    lmo_task_destroy(task);
}
END_TEST

/* The means of DrMMD's witness differ by DrMMD/(1 + λ). */
START_TEST(the_regularised_witness_gives_its_statistic)
{
    const lmo_span x = normal_matrix(LMO_F64, 30, 2, 0, 1), y = normal_matrix(LMO_F64, 20, 2, 1, 1);
    const lmo_span at_x = zeros(LMO_F64, 30, 1), at_y = zeros(LMO_F64, 20, 1);
    lmo_task *task = compared(x, y, (method){.lambda = 0.25});
    ASSERT_OK(lmo_task_read_witness(task, at_x, at_y));
    double difference = 0;
    for (int64_t row = 0; row < 30; row++)
        difference += get(at_x, row, 0) / 30 - (row < 20 ? get(at_y, row, 0) / 20 : 0);
    ck_assert_double_eq_tol(1.25 * difference, figure(task, LMO_FIGURE_STATISTIC), 1e-9);
    lmo_task_destroy(task);
}
END_TEST

START_TEST(the_rows_in_excess_are_the_planted_ones)
{
    const lmo_span x = normal_matrix(LMO_F32, 400, 3, 0, 1),
                   y = normal_matrix(LMO_F32, 500, 3, 0, 1);
    for (int64_t row = 0; row < 400; row += 10) {
        for (int64_t col = 0; col < 3; col++) {
            set(x, row, col, 0.2 * get(x, row, col) + 3);
            set(y, row + 1, col, 0.2 * get(y, row + 1, col) - 3);
        }
    }
    const lmo_span witness[] = {zeros(LMO_F64, 400, 1), zeros(LMO_F64, 500, 1)};
    lmo_task *task = compared(x, y, (method){.rank = (int64_t)128 * _i, .permutations = 99});
    ASSERT_OK(lmo_task_read_witness(task, witness[0], witness[1]));
    for (int sample = 0; sample < 2; sample++) {
        int64_t top[30], all[500];
        ASSERT_OK(lmo_task_read_excess_rows(task, sample, top, 30));
        ASSERT_OK(lmo_task_read_excess_rows(task, sample, all, witness[sample].rows));
        for (int i = 0; i < 30; i++) {
            ck_assert_int_eq(top[i] % 10, sample);
            ck_assert_int_eq(top[i], all[i]);
        }
        for (int64_t i = 1; i < witness[sample].rows; i++) {
            const double fall =
                get(witness[sample], all[i - 1], 0) - get(witness[sample], all[i], 0);
            ck_assert_double_ge(sample == 0 ? fall : -fall, 0);
        }
    }
    lmo_task_destroy(task);
}
END_TEST

/* A shift, a spread, and a rare low value. One column is constant, and the rest are alike. */
START_TEST(the_columns_that_differ_come_first)
{
    enum {
        COLS = 20
    };
    const lmo_span x = normal_matrix(LMO_F64, 700, COLS, 0, 1);
    const lmo_span y = normal_matrix(LMO_F64, 600, COLS, 0, 1);
    for (int64_t row = 0; row < 700; row++) {
        set(x, row, 17, get(x, row, 17) + 1);
        set(x, row, 2, get(x, row, 2) * 1.6);
        set(x, row, 5, row % 20 == 0 ? -1 : 0);
        set(y, row % 600, 5, 0);
        set(x, row, 9, 4);
        set(y, row % 600, 9, 4);
    }
    lmo_task *task = compared(x, y, (method){.permutations = 199});
    int64_t columns[COLS];
    double p_values[COLS], gaps[COLS];
    ASSERT_OK(lmo_task_read_differing_columns(task, columns, p_values, gaps, 1));
    ASSERT_OK(lmo_task_read_differing_columns(task, columns, p_values, gaps, COLS));
    const int64_t expected[] = {17, 2, 5};
    for (int i = 0; i < 3; i++) {
        ck_assert_int_eq(columns[i], expected[i]);
        ck_assert_double_le(p_values[i], 0.02);
    }
    ck_assert_double_eq_tol(gaps[0], erf(0.5 / sqrt(2)), 0.07);
    ck_assert_double_eq_tol(gaps[2], 0.05, 1e-12);
    ck_assert_double_gt(p_values[3], 0.05);
    ck_assert_int_eq(columns[COLS - 1], 9);
    ck_assert_double_eq(p_values[COLS - 1], 1);
    ck_assert_double_eq(gaps[COLS - 1], 0);
    lmo_task_destroy(task);
}
END_TEST

START_TEST(the_gap_of_two_values_is_that_of_their_shares)
{
    const int64_t ones[][2] = {{40, 60}, {0, 100}, {0, 3}, {100, 97}, {20, 35}};
    const lmo_span x = zeros(LMO_F32, 100, 1), y = zeros(LMO_F32, 100, 1);
    for (int i = 0; i < LENGTH_OF(ones); i++) {
        for (int64_t row = 0; row < 100; row++) {
            set(x, row, 0, row < ones[i][0]);
            set(y, row, 0, row < ones[i][1]);
        }
        lmo_task *task = compared(x, y, (method){.permutations = 1});
        double gap;
        ASSERT_OK(lmo_task_read_differing_columns(task, &(int64_t){0}, &(double){0}, &gap, 1));
        ck_assert_double_eq_tol(gap, fabs((double)(ones[i][0] - ones[i][1])) / 100, 1e-12);
        lmo_task_destroy(task);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_gap_of_two_values_is_that_of_their_shares);
    tcase_add_loop_test(tests, the_witness_is_that_of_its_bandwidth, 0, LENGTH_OF(methods));
    tcase_add_test(tests, the_regularised_witness_gives_its_statistic);
    tcase_add_loop_test(tests, the_rows_in_excess_are_the_planted_ones, 0, 2);
    tcase_add_test(tests, the_columns_that_differ_come_first);
}
