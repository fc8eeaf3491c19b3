/* Building a table, and what can be read from it alone. */
#include "sheet.h"

enum {
    ROWS = 30
};

START_TEST(a_code_that_is_no_level_is_refused_and_adds_nothing)
{
    lmo_table *table = table_named("the sheet", 2, TEXTS("x"));
    const double codes[] = {2, -1, 0.5, HUGE_VAL, 1e300};
    for (int k = 0; k < LENGTH_OF(codes); k++)
        ASSERT_FAILS(LMO_ERROR_ARGUMENT, "\"c\" of the sheet has the code",
                     lmo_table_add_text(table, "c", lmo_view_f64((double[]){0, codes[k]}, 2, 1),
                                        TEXTS("u", "v"), 2));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "column 1 (from 0) of the sheet has NULL for level 1",
                 lmo_table_add_category(table, "", lmo_view_of(cycle(2, 1)), TEXTS("u"), 2));
    ck_assert_double_eq(figure_of(make_summary(table, 1), LMO_FIGURE_COLUMNS), 1);
}
END_TEST

START_TEST(an_infinite_number_is_refused_by_its_column_and_row)
{
    const lmo_span numbers = normal_matrix(_i ? LMO_F32 : LMO_F64, ROWS, 1, 0, 1);
    set(numbers, 3, 0, MISSING);
    set(numbers, 7, 0, -HUGE_VAL);
    lmo_table *table = table_named("", ROWS, TEXTS("x"));
    add_numbers(table, "ratio", numbers);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "\"ratio\" of the table has -inf in row 7",
                 prepare(make_summary(table, 2)));
}
END_TEST

START_TEST(a_table_is_fixed_just_while_a_task_has_it)
{
    lmo_table *table = table_named("the sheet", ROWS, TEXTS("x"));
    const lmo_view column = lmo_view_of(cycle(ROWS, 2));
    lmo_task *task;
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "labels",
                 lmo_task_create_table_regression(context, table, lmo_view_of(cycle(3, 2)), &task));
    ASSERT_OK(lmo_table_add_numbers(table, "y", column));
    ASSERT_OK(lmo_task_create_table_match(context, table, table, &task));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "fixes it", lmo_table_add_numbers(table, "z", column));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "fixes it", lmo_table_set_use(table, 0, LMO_USE_NEVER));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "fixes it", lmo_table_set_weights(table, column));
    lmo_task_destroy(task);
    ASSERT_OK(lmo_table_set_weights(table, column));
}
END_TEST

static lmo_span summarise(lmo_task *task)
{
    ASSERT_OK(lmo_task_set_steps(task, 5));
    return points_of(run(task), 4);
}

/* The numbers are those of f32, so that both precisions hold the same. */
START_TEST(neither_layout_nor_precision_of_the_cells_changes_a_bit)
{
    const lmo_span dense = copy_as(LMO_F64, normal_matrix(LMO_F32, ROWS, 3, 0, 1));
    lmo_task *of_particles;
    ASSERT_OK(lmo_task_create_summary(context, wrap_particles(dense), 4, &of_particles));
    const lmo_span expected = summarise(KEEP(of_particles));
    ck_assert(same_bits(summarise(make_summary(table_of(dense), 4)), expected));
    for (int trial = 0; trial < 12; trial++) {
        lmo_table *table = make_table("t", ROWS);
        for (int64_t col = 0; col < 3; col++) {
            const lmo_span store = zeros(random_below(2) ? LMO_F32 : LMO_F64, ROWS, 1 + trial % 4);
            lmo_span cells = column_of(store, random_below(store.cols));
            if (random_below(2)) { /* from the last row up */
                cells = column_of(cells, (ROWS - 1) * store.cols);
                cells.row_stride *= -1;
            }
            for (int64_t row = 0; row < ROWS; row++)
                set(cells, row, 0, get(dense, row, col));
            add_numbers(table, numbered("c", 3)[col], trial == 0 ? column_of(dense, col) : cells);
        }
        ck_assert(same_bits(summarise(make_summary(table, 4)), expected));
    }
}
END_TEST

START_TEST(quantiles_are_order_statistics_of_the_cells_that_are_there)
{
    const lmo_span numbers = zeros(LMO_F32, 202, 2), quantiles = zeros(LMO_F64, 5, 1);
    scale_by(numbers, MISSING);
    for (int64_t k = 0; k <= 100; k++)
        set(numbers, 2 * k, 0, (double)(37 * k % 101));
    lmo_table *table = table_of(numbers);
    ASSERT_OK(lmo_table_set_weights(table, lmo_view_of(cycle(202, 202))));
    ASSERT_OK(lmo_table_read_quantiles(table, 0, quantiles.data, 5));
    ck_assert(same_bits(quantiles, MATRIX(LMO_F64, 5, 1, 0, 25, 50, 75, 100)));
    ASSERT_OK(lmo_table_read_quantiles(table, 1, quantiles.data, 2));
    ck_assert(isnan(get(quantiles, 0, 0)) && isnan(get(quantiles, 1, 0)));
}
END_TEST

/* By Dvoretzky, Kiefer and Wolfowitz, 100,000 draws are off by 0.01 with a chance under 10⁻⁸. */
START_TEST(those_of_a_long_table_come_from_all_of_it)
{
    const int64_t rows = 150000;
    double quantiles[11];
    ASSERT_OK(lmo_table_read_quantiles(table_of(cycle(rows, rows)), 0, quantiles, 11));
    for (int k = 0; k <= 10; k++)
        ck_assert_double_eq_tol(quantiles[k] / (double)rows, k / 10.0, 0.01);
}
END_TEST

/* One draw from each equal part of the weight keeps every running count within 1 of its due. */
START_TEST(drawn_rows_rise_and_follow_the_weights)
{
    seed_random(1 + (uint64_t)_i);
    const int64_t count = 1 + random_below(100);
    const lmo_span weights = uniform_matrix(LMO_F64, ROWS, 1, 0, 1);
    for (int64_t row = _i % 3; row < ROWS; row += 3)
        set(weights, row, 0, 0);
    lmo_table *table = make_table("t", ROWS);
    ASSERT_OK(lmo_table_set_weights(table, lmo_view_of(weights)));
    int64_t *rows = test_allocate(count, sizeof *rows), drawn = 0;
    ASSERT_OK(lmo_table_draw_rows(table, rows, count));
    double due = 0;
    for (int64_t row = 0; row < ROWS; row++) {
        due += (double)count * get(weights, row, 0) / (ROWS * mean_of(weights, 0));
        while (drawn < count && rows[drawn] == row && get(weights, row, 0) > 0)
            drawn++;
        ck_assert_double_eq_tol((double)drawn, due, 1);
    }
    ck_assert_int_eq(drawn, count);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_code_that_is_no_level_is_refused_and_adds_nothing);
    tcase_add_loop_test(tests, an_infinite_number_is_refused_by_its_column_and_row, 0, 2);
    tcase_add_test(tests, a_table_is_fixed_just_while_a_task_has_it);
    tcase_add_test(tests, neither_layout_nor_precision_of_the_cells_changes_a_bit);
    tcase_add_test(tests, quantiles_are_order_statistics_of_the_cells_that_are_there);
    tcase_add_test(tests, those_of_a_long_table_come_from_all_of_it);
    tcase_add_loop_test(tests, drawn_rows_rise_and_follow_the_weights, 0, 8);
}
