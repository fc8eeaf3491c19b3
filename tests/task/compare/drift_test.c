/* Faults of a table: each is found, told in words, and given its size. */
#include "comparing.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    ROWS = 1000,
    CARAT = 0,
    PRICE,
    DEPTH,
    CARRIER,
    COLS
};

static lmo_span draw(void)
{
    const lmo_span rows = normal_matrix(LMO_F64, ROWS, COLS, 0, 1);
    for (int64_t row = 0; row < ROWS; row++) {
        set(rows, row, PRICE, exp(get(rows, row, CARAT) + 0.1 * get(rows, row, PRICE)));
        set(rows, row, CARRIER, row % 50 == 0 ? 2 : (double)random_below(2));
    }
    return rows;
}

static lmo_table *table_of(lmo_span rows)
{
    static const char *const names[] = {"carat", "price", "de\npth"};
    static const char *const levels[] = {"AA", "UA", "DL", "ZZ"};
    lmo_table *table;
    ASSERT_OK(lmo_table_create(context, "a table", ROWS, &table));
    lmo_view column = lmo_view_of(rows);
    column.cols = 1;
    for (int col = 0; col < CARRIER; col++) {
        ASSERT_OK(lmo_table_add_numbers(table, names[col], column));
        column.data = (const double *)column.data + 1;
    }
    ASSERT_OK(lmo_table_add_text(table, "carrier", column, levels, LENGTH_OF(levels)));
    return table;
}

/* Each fills so many of every 50 rows. */
static const struct {
    int64_t col, rows;
    double value;
    const char *words;
} faults[] = {
    {DEPTH, 30, NAN, "\nde?pth: missing 0% → 60% (p = 0.001)\n"},
    {CARRIER, 3, 3, "\ncarrier: new level ZZ, 0% → 6% (p = 0.001)\n"},
    {CARRIER, 1, 0, "\ncarrier: lost level DL, 2% → 0%"},
    {CARRIER, 25, 1, "\ncarrier: level UA, "},
    {DEPTH, 3, -999, "\nde?pth: up to -999, 60 rows unlike any in A (p = 0.001)\n"},
    {DEPTH, 10, 7.25, "\nde?pth: above "},
    {PRICE, 15, 0, "\nprice no longer follows carat as in A (p = 0.001)\n"},
    {DEPTH, 50, 0, "\nde?pth: values repeat more in B"},
};

START_TEST(a_fault_is_told_in_words)
{
    const lmo_span x = draw(), y = draw(), other = draw();
    const int64_t col = faults[_i].col;
    for (int64_t row = 0; row < ROWS; row++)
        if (row % 50 < faults[_i].rows)
            set(y, row, col,
                col == PRICE            ? get(other, row, col)
                : faults[_i].rows == 50 ? round(100 * get(y, row, col)) / 100
                                        : faults[_i].value);
    lmo_table *tables[] = {table_of(x), table_of(y)};
    lmo_task *task;
    ASSERT_OK(lmo_task_create_table_comparison(context, tables[0], tables[1], &task));
    ASSERT_OK(lmo_task_set_independent(task, 1));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "not been run", lmo_task_explain(task));
    ASSERT_OK(lmo_task_run(task));
    ck_assert_str_eq(lmo_task_explanation(task), "");
    ASSERT_OK(lmo_task_explain(task));
    ASSERT_OK(lmo_task_explain(task));
    char text[2048];
    (void)snprintf(text, sizeof text, "%s", lmo_task_explanation(task));
    /* Which of two columns left the other cannot be told. */
    ck_assert_msg(strstr(text, faults[_i].words) ||
                      (col == PRICE && strstr(text, "\ncarat no longer follows price")),
                  "%s", text);
    lmo_task_destroy(task);
    lmo_table_destroy(tables[0]);
    lmo_table_destroy(tables[1]);
}
END_TEST

/* Rows that are replaced by others, far from all, give a total variation distance of their share.
 * They leave in one column, in all of them, or for the inside of the cloud. */
START_TEST(the_effect_is_the_share_of_replaced_rows)
{
    const double shares[] = {0.05, 0.2, 0.7}, share = shares[_i / 3];
    const lmo_span x = normal_matrix(LMO_F32, 2000, 6, 0, 1),
                   y = normal_matrix(LMO_F32, 2000, 6, 0, 1);
    for (int64_t k = 0; k < lround(6 * 2000 * share); k++) {
        const double value = get(y, 0, k);
        set(y, 0, k,
            _i % 3 == 0   ? value + 12 * (k % 6 == 0)
            : _i % 3 == 1 ? value + 4
                          : value / 10);
    }
    lmo_task *task = compared(x, y, (method){.permutations = 99});
    ck_assert_double_eq_tol(figure(task, LMO_FIGURE_EFFECT), share, share / 5);
    ck_assert_double_lt(figure(task, LMO_FIGURE_EFFECT_LOW), share);
    ck_assert_double_gt(figure(task, LMO_FIGURE_EFFECT_LOW), 0);
    ck_assert_double_gt(figure(task, LMO_FIGURE_EFFECT_HIGH), 0.95 * share);
    lmo_task_destroy(task);
}
END_TEST

START_TEST(equal_samples_have_no_effect)
{
    const lmo_span x = normal_matrix(LMO_F32, 300, 2, 0, 1);
    lmo_task *task = compared(x, x, (method){0});
    ASSERT_OK(lmo_task_explain(task));
    ck_assert_double_eq(figure(task, LMO_FIGURE_P_VALUE), 1);
    ck_assert_double_eq(figure(task, LMO_FIGURE_EFFECT), 0);
    ck_assert_double_eq(figure(task, LMO_FIGURE_EFFECT_LOW), 0);
    ck_assert_str_eq(strchr(lmo_task_explanation(task), '\n'), "\n");
    lmo_task_destroy(task);
}
END_TEST

static void assert_told(lmo_span x, lmo_span y, method how, const char *words)
{
    lmo_task *task = compared(x, y, how);
    ASSERT_OK(lmo_task_explain(task));
    ck_assert_msg(strstr(lmo_task_explanation(task), words), "%s", lmo_task_explanation(task));
    lmo_task_destroy(task);
}

/* They are too few for the sample that ranks the values to be sure of having one. */
START_TEST(a_few_dozen_far_rows_are_found_among_many)
{
    const lmo_span x = normal_matrix(LMO_F32, 100000, 1, 0, 1),
                   y = normal_matrix(LMO_F32, 100000, 1, 0, 1);
    for (int64_t k = 0; k < 60; k++)
        set(y, 1000 * k, 0, -999);
    assert_told(x, y, (method){.rank = 8}, " rows unlike any in A (p = 0.001)");
    ck_assert_double_eq_tol(compared_figure(x, y, (method){.rank = 8}, LMO_FIGURE_EFFECT), 6e-4,
                            1.2e-4);
}
END_TEST

START_TEST(a_cluster_inside_the_cloud_is_found)
{
    const lmo_span x = normal_matrix(LMO_F32, 1500, 8, 0, 1),
                   y = normal_matrix(LMO_F32, 1500, 8, 0, 1);
    for (int64_t row = 0; row < 1500; row += 40)
        for (int64_t col = 0; col < 8; col++)
            set(y, row, col, (col % 2 ? 0.9 : -0.9) + 0.3 * get(y, row, col));
    assert_told(x, y, (method){0}, "\na cluster: ");
}
END_TEST

/* The columns past the first 128 are a second block. */
START_TEST(one_of_many_columns_decides)
{
    const lmo_span x = normal_matrix(LMO_F32, 400, 131, 0, 1),
                   y = normal_matrix(LMO_F32, 400, 131, 0, 1);
    for (int64_t row = 0; row < 400; row++)
        set(y, row, 111, get(y, row, 111) + 0.5);
    assert_told(x, y, (method){0}, "\n112th column: ");
}
END_TEST

START_TEST(threads_change_no_word)
{
    const lmo_span x = normal_matrix(LMO_F32, 300, 30, 0, 1),
                   y = normal_matrix(LMO_F32, 310, 30, 0.08, 1);
    lmo_task *first = compared(x, y, (method){0});
    ASSERT_OK(lmo_task_explain(first));
    ASSERT_OK(lmo_context_set_threads(context, 3));
    assert_told(x, y, (method){0}, lmo_task_explanation(first));
    assert_told(x, y, (method){0}, "spread over several columns");
    lmo_task_destroy(first);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_fault_is_told_in_words, 0, LENGTH_OF(faults));
    tcase_add_loop_test(tests, the_effect_is_the_share_of_replaced_rows, 0, 9);
    tcase_add_test(tests, equal_samples_have_no_effect);
    tcase_add_test(tests, a_few_dozen_far_rows_are_found_among_many);
    tcase_add_test(tests, a_cluster_inside_the_cloud_is_found);
    tcase_add_test(tests, one_of_many_columns_decides);
    tcase_add_test(tests, threads_change_no_word);
}
