/* The coordinates of levels and of missing cells, and the way back from them. */
#include "sheet.h"

static lmo_table *category_of(lmo_span codes, const char *const *levels)
{
    lmo_table *table = make_table("the sheet", codes.rows);
    add_category(table, "c", codes, levels);
    return table;
}

START_TEST(each_level_that_occurs_has_a_coordinate_and_so_has_a_missing_cell)
{
    const lmo_span codes = cycle(60, 3), numbers = normal_matrix(LMO_F64, 60, 2, 0, 1);
    ck_assert_int_eq(count_features(category_of(codes, TEXTS("a", "", "A", "unused")), 60), 3);
    ck_assert_int_eq(count_features(category_of(codes, TEXTS("a", "b", "a")), 60), 2);
    ck_assert_int_eq(count_features(category_of(codes, TEXTS("TRUE", "false", "True")), 60), 2);
    set(codes, 5, 0, MISSING);
    set(numbers, 9, 1, MISSING);
    lmo_table *table = category_of(codes, TEXTS("a", "b", "c"));
    add_numbers(table, "x", numbers);
    ck_assert_int_eq(count_features(table, 60), 3 + 1 + 2 + 1);
}
END_TEST

START_TEST(rare_levels_share_one_coordinate)
{
    const lmo_span codes = cycle(1000, 2);
    for (int64_t row = 0; row < 20; row++)
        set(codes, row, 0, (double)(2 + row));
    ck_assert_int_eq(count_features(category_of(codes, numbered("l", 22)), 1000), 2 + 1);
    ck_assert_int_eq(count_features(category_of(cycle(1000, 200), numbered("l", 200)), 1000),
                     64 + 1);

    /* It is weight that makes a level common. */
    const lmo_span weights = uniform_matrix(LMO_F64, 1000, 1, 1, 2);
    set(weights, 0, 0, 100);
    lmo_table *weighted = category_of(codes, numbered("l", 22));
    ASSERT_OK(lmo_table_set_weights(weighted, lmo_view_of(weights)));
    ck_assert_int_eq(count_features(weighted, 1000), 3 + 1);
}
END_TEST

START_TEST(a_category_may_have_a_hundred_thousand_levels_and_no_more)
{
    const int64_t most = 100000;
    const char *const *levels = numbered("l", most + 1);
    ck_assert_int_eq(count_features(category_of(cycle(most, most), levels), most), 1);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "\"c\" of the sheet has 100001 levels",
                 prepare(make_summary(category_of(cycle(most + 1, most + 1), levels), 2)));
}
END_TEST

START_TEST(a_model_reads_levels_by_their_text_and_an_unseen_one_as_rare)
{
    const lmo_span codes = cycle(1000, 2);
    set(codes, 0, 0, 2);
    const lmo_model *model =
        model_of(run(make_regression(category_of(codes, TEXTS("a", "b", "rare")), codes)));
    const lmo_span expected =
        predictions_of(model, category_of(cycle(3, 3), TEXTS("a", "b", "rare")), 3);
    ck_assert(get(expected, 0, 0) != get(expected, 1, 0));
    ck_assert(get(expected, 2, 0) != get(expected, 1, 0));
    const lmo_table *later = category_of(MATRIX(LMO_F32, 3, 1, 2, 0, 1), TEXTS("b", "new", "a"));
    ck_assert(same_bits(predictions_of(model, later, 3), expected));
}
END_TEST

START_TEST(a_missing_number_that_training_never_saw_sits_at_the_centre)
{
    const lmo_model *model = model_of(run(make_regression(table_of(cycle(64, 2)), cycle(64, 2))));
    const lmo_span both = predictions_of(model, table_of(MATRIX(LMO_F64, 2, 1, MISSING, 0.5)), 2);
    ck_assert_double_eq(get(both, 0, 0), get(both, 1, 0));
}
END_TEST

/* Equal groups: two levels with numbers about 0 and 10, and one with neither level nor number. */
START_TEST(a_summary_gives_back_levels_and_missing_cells_in_their_shares)
{
    const int64_t rows = 120, count = 9;
    const lmo_span codes = cycle(rows, 3), numbers = normal_matrix(LMO_F64, rows, 1, 0, 0.1);
    for (int64_t row = 0; row < rows; row++) {
        set(codes, row, 0, (double[]){2, 0, MISSING}[row % 3]);
        set(numbers, row, 0, get(numbers, row, 0) + (double[]){0, 10, MISSING}[row % 3]);
    }
    lmo_table *table = category_of(codes, TEXTS("z", "unused", "a"));
    add_numbers(table, "x", numbers);
    lmo_task *task = make_summary(table, count);
    ASSERT_OK(lmo_task_set_real_rows(task, _i % 2));
    ASSERT_OK(lmo_task_set_weighted(task, _i / 2));
    const lmo_span points = points_of(run(task), count), weights = zeros(LMO_F64, count, 1);
    ASSERT_OK(lmo_task_read_weights(task, weights));
    assert_role(task, 0, 0, LMO_COLUMN_CATEGORY, 1);
    double shares[3] = {0};
    for (int64_t i = 0; i < count; i++) {
        const double x = get(points, i, 0), code = get(points, i, 1);
        ck_assert(isnan(code) ? isnan(x) : code == 2 ? fabs(x) < 1 : code == 0 && fabs(x - 10) < 1);
        shares[isnan(code) ? 1 : (int)code] += get(weights, i, 0);
    }
    for (int k = 0; k < 3; k++)
        ck_assert_double_eq_tol(shares[k], 1.0 / 3, 0.02);
}
END_TEST

/* Half the weight is on one level, and the rest on rare ones, of which every other has none. */
START_TEST(a_rare_level_comes_from_a_row_of_weight_however_the_levels_are_numbered)
{
    const int64_t rows = 1600, levels = rows / 2 + 1, count = 16;
    const char *const *texts = numbered("l", levels);
    const char **reversed = test_allocate(levels + 1, sizeof *reversed);
    for (int64_t k = 0; k < levels; k++)
        reversed[k] = texts[levels - 1 - k];
    const lmo_span weights = zeros(LMO_F64, rows, 1);
    lmo_span points[2];
    for (int is_reversed = 0; is_reversed < 2; is_reversed++) {
        const lmo_span codes = zeros(LMO_F64, rows, 1);
        for (int64_t row = 0; row < rows; row++) {
            const int64_t code = row < levels ? row : 0;
            set(codes, row, 0, (double)(is_reversed ? levels - 1 - code : code));
            set(weights, row, 0, code == 0 ? 1 : (double)(2 * (code % 2)));
        }
        lmo_table *table = category_of(codes, is_reversed ? reversed : texts);
        ASSERT_OK(lmo_table_set_weights(table, lmo_view_of(weights)));
        points[is_reversed] = points_of(run(make_summary(table, count)), count);
    }
    int64_t rare = 0, last = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t code = (int64_t)get(points[0], i, 0);
        ck_assert_str_eq(texts[code], reversed[(int64_t)get(points[1], i, 0)]);
        ck_assert(code == 0 || (code % 2 == 1 && code != last));
        rare += code > 0;
        last = code > 0 ? code : last;
    }
    ck_assert_int_eq(rare, count / 2);
}
END_TEST

START_TEST(values_in_rows_without_weight_are_none)
{
    const lmo_span cells = MATRIX(LMO_F64, 3, 1, 0, MISSING, MISSING);
    lmo_table *table = _i ? category_of(cells, TEXTS("a")) : table_of(cells);
    ASSERT_OK(lmo_table_set_weights(table, lmo_view_of(cycle(3, 3))));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "has no value in a row of positive weight",
                 prepare(make_summary(table, 1)));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_level_that_occurs_has_a_coordinate_and_so_has_a_missing_cell);
    tcase_add_test(tests, rare_levels_share_one_coordinate);
    tcase_add_test(tests, a_category_may_have_a_hundred_thousand_levels_and_no_more);
    tcase_add_test(tests, a_model_reads_levels_by_their_text_and_an_unseen_one_as_rare);
    tcase_add_test(tests, a_missing_number_that_training_never_saw_sits_at_the_centre);
    tcase_add_loop_test(tests, a_summary_gives_back_levels_and_missing_cells_in_their_shares, 0, 4);
    tcase_add_test(tests, a_rare_level_comes_from_a_row_of_weight_however_the_levels_are_numbered);
    tcase_add_loop_test(tests, values_in_rows_without_weight_are_none, 0, 2);
}
