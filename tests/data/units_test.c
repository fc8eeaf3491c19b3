/* The rule for units, and what counts as rounding. */
#include "sheet.h"

enum {
    ROWS = 200
};

static void rescale(lmo_span matrix, int64_t col, double factor, double shift)
{
    for (int64_t row = 0; row < matrix.rows; row++)
        set(matrix, row, col, get(matrix, row, col) * factor + shift);
}

static lmo_span normals(const double *deviations, int64_t count)
{
    const lmo_span matrix = normal_matrix(LMO_F64, ROWS, count, 0, 1);
    for (int64_t col = 0; col < count; col++)
        rescale(matrix, col, deviations[col], 0);
    return matrix;
}

#define NORMALS(...) normals((double[]){__VA_ARGS__}, LENGTH_OF(((double[]){__VA_ARGS__})))

static bool is_standardised(lmo_span numbers)
{
    return figure_of(make_summary(table_of(numbers), 1), LMO_FIGURE_STANDARDISED) == 1;
}

static double p_value(const lmo_table *x, const lmo_table *y)
{
    lmo_task *task = make_comparison(x, y);
    ASSERT_OK(lmo_task_set_permutations(task, 199));
    return figure_of(run(task), LMO_FIGURE_P_VALUE);
}

START_TEST(scales_that_are_alike_stay_raw)
{
    const lmo_span alike = NORMALS(1, 2.2, 0, 1.5);
    rescale(alike, 1, 1, 1e6);
    ck_assert(!is_standardised(alike) && !is_standardised(NORMALS(1e-9)));
    ck_assert(
        same_bits(scales_of(make_summary(table_of(alike), 1)), MATRIX(LMO_F64, 1, 4, 1, 1, 1, 1)));
    ck_assert(is_standardised(NORMALS(1, 4)));
}
END_TEST

START_TEST(other_scales_are_the_deviations_without_outliers_or_missing_cells)
{
    const lmo_span numbers = NORMALS(1e-3, 1, 1e5, 1), clean = copy_as(LMO_F64, numbers);
    for (int64_t row = 0; row < ROWS; row += 3) {
        set(numbers, row, 2, MISSING);
        set(clean, row, 2, MISSING);
    }
    set(numbers, 5, 3, -9999);
    set(clean, 5, 3, MISSING);
    lmo_table *table = table_of(numbers);
    add_category(table, "", cycle(ROWS, 2), TEXTS("u", "v"));
    const lmo_span scales = scales_of(make_summary(table, 1));
    for (int64_t col = 0; col < 4; col++)
        ck_assert_double_eq_tol(get(scales, 0, col) / deviation_of(clean, col), 1, 1e-12);
    ck_assert_double_eq(get(scales, 0, 4), 1);
}
END_TEST

/* From 0 to 255, with four corners that are nearly always 0. */
static lmo_span pixels(void)
{
    const lmo_span image = uniform_matrix(LMO_F32, ROWS, 24, 0, 255);
    for (int64_t col = 0; col < 4; col++) {
        rescale(image, col, 0, 0);
        set(image, 7 * col, col, (double)(1 + 20 * col));
    }
    return image;
}

START_TEST(pixels_stay_raw_but_not_beside_a_flag)
{
    const lmo_span image = pixels();
    ck_assert(!is_standardised(image));
    for (int64_t row = 0; row < ROWS; row++)
        set(image, row, 0, (double)(row % 2));
    ck_assert(is_standardised(image));
}
END_TEST

START_TEST(a_code_for_missing_values_in_every_column_is_no_common_end)
{
    const lmo_span answers = uniform_matrix(LMO_F64, ROWS, 20, 0, 1);
    for (int64_t col = 0; col < answers.cols; col++) {
        rescale(answers, col, pow(10, (double)(col % 4 - 2)), 0);
        set(answers, col, col, _i ? 9999 : -999);
    }
    ck_assert(is_standardised(answers));
}
END_TEST

START_TEST(principal_components_stay_raw)
{
    ck_assert(!is_standardised(NORMALS(16, 8, 4, 2, 1)));
    ck_assert(is_standardised(NORMALS(16, 8, 1, 2, 4)));
    ck_assert(is_standardised(NORMALS(16, 8, 4, 2, 0.01)));
    ck_assert(is_standardised(NORMALS(16, 8, 4)));

    const lmo_span shifted = NORMALS(16, 8, 4, 2, 1), tied = NORMALS(16, 8, 4, 2, 0.3);
    rescale(shifted, 2, 1, 10);
    for (int64_t row = 0; row < ROWS; row++)
        set(tied, row, 4, get(tied, row, 4) + get(tied, row, 0) / 16);
    ck_assert(is_standardised(shifted) && is_standardised(tied));
}
END_TEST

START_TEST(a_choice_of_units_or_a_length_overrules_the_rule)
{
    const lmo_table *unlike = table_of(NORMALS(1, 100)), *alike = table_of(NORMALS(1, 1));
    lmo_task *tasks[] = {make_summary(unlike, 1), make_summary(unlike, 1), make_summary(alike, 1)};
    ASSERT_OK(lmo_task_set_units(tasks[0], LMO_UNITS_RAW));
    ASSERT_OK(lmo_task_set_bandwidth(tasks[1], 50));
    ASSERT_OK(lmo_task_set_units(tasks[2], LMO_UNITS_STANDARD));
    for (int k = 0; k < 3; k++)
        ck_assert_double_eq(figure_of(tasks[k], LMO_FIGURE_STANDARDISED), k == 2);
}
END_TEST

/* Five columns in random units, of which one is shifted by three deviations. */
START_TEST(no_unit_hides_a_column)
{
    seed_random(1 + (uint64_t)_i);
    const lmo_span x = normal_matrix(LMO_F64, 40, 5, 0, 1), y = normal_matrix(LMO_F64, 40, 5, 0, 1);
    rescale(y, _i % 5, 1, 3);
    for (int64_t col = 0; col < 5; col++) {
        const double unit = pow(10, col == _i % 5 ? random_uniform(-9, -3) : random_uniform(0, 6));
        rescale(x, col, unit, 0);
        rescale(y, col, unit, 0);
    }
    ck_assert_double_le(p_value(table_of(x), table_of(y)), 0.02);
    const lmo_span points = points_of(run(make_summary(table_of(y), 16)), 16);
    ck_assert_double_eq_tol(deviation_of(points, _i % 5) / deviation_of(y, _i % 5), 1, 0.25);
}
END_TEST

START_TEST(a_flag_or_a_level_counts_beside_wide_columns)
{
    lmo_table *tables[2];
    for (int t = 0; t < 2; t++) {
        const lmo_span flag = zeros(LMO_F64, 40, 1);
        for (int64_t row = 0; row < 40; row++)
            set(flag, row, 0, row % 10 == 0 ? 1 - t : t);
        tables[t] = table_of(normal_matrix(LMO_F64, 40, 3, 170, 1000));
        if (_i)
            add_text(tables[t], "", flag, TEXTS("u", "v"));
        else
            add_numbers(tables[t], "", flag);
    }
    ck_assert_double_le(p_value(tables[0], tables[1]), 0.02);
}
END_TEST

START_TEST(values_that_differ_by_rounding_are_equal)
{
    const lmo_span x = cycle(40, 1 + 3 * _i), y = copy_as(LMO_F64, x);
    rescale(x, 0, 0.7, 0.3);
    rescale(y, 0, 0.7, 0.1);
    rescale(y, 0, 1, 0.2);
    ck_assert(!same_bits(x, y));
    ck_assert_double_eq(p_value(table_of(x), table_of(y)), 1);
    ck_assert_double_eq(p_value(table_of(x), table_of(copy_as(LMO_F32, x))), 1);
}
END_TEST

/* As Julian dates, or seconds since 1970, lie within one step of f32. */
START_TEST(real_detail_below_f32_is_kept)
{
    const lmo_span x = _i ? cycle(60, 3) : normal_matrix(LMO_F64, 60, 1, 0, 1);
    const lmo_span y = copy_as(LMO_F64, x);
    rescale(x, 0, 1, 1e9);
    rescale(y, 0, 1, 1e9 + 3);
    ck_assert_double_le(p_value(table_of(x), table_of(y)), 0.02);
    const lmo_span points = points_of(run(make_summary(table_of(x), 12)), 12);
    ck_assert_double_eq_tol(deviation_of(points, 0) / deviation_of(x, 0), 1, 0.2);

    lmo_task *narrow = make_summary(table_of(x), 2);
    ASSERT_OK(lmo_task_set_precision(narrow, LMO_F32));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "column 0 (from 0) of the array runs from", prepare(narrow));
    narrow = make_summary(table_of(cycle(60, 3)), 2);
    ASSERT_OK(lmo_task_set_precision(narrow, LMO_F32));
    ASSERT_OK(prepare(narrow));
}
END_TEST

/* Training surveys 4,096 of the rows, and a comparison as few as 256. */
START_TEST(a_column_that_a_sample_misses_still_has_its_values)
{
    const int64_t rows = 20000;
    const lmo_span numbers = normal_matrix(LMO_F64, rows, 5, 0, 1);
    for (int64_t col = 1; col < 5; col++) {
        rescale(numbers, col, MISSING, 0);
        set(numbers, 100 * col, col, 7);
    }
    ck_assert_int_eq(count_features(table_of(numbers), rows), 5 + 4);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, scales_that_are_alike_stay_raw);
    tcase_add_test(tests, other_scales_are_the_deviations_without_outliers_or_missing_cells);
    tcase_add_test(tests, pixels_stay_raw_but_not_beside_a_flag);
    tcase_add_loop_test(tests, a_code_for_missing_values_in_every_column_is_no_common_end, 0, 2);
    tcase_add_test(tests, principal_components_stay_raw);
    tcase_add_test(tests, a_choice_of_units_or_a_length_overrules_the_rule);
    tcase_add_loop_test(tests, no_unit_hides_a_column, 0, 5);
    tcase_add_loop_test(tests, a_flag_or_a_level_counts_beside_wide_columns, 0, 2);
    tcase_add_loop_test(tests, values_that_differ_by_rounding_are_equal, 0, 2);
    tcase_add_loop_test(tests, real_detail_below_f32_is_kept, 0, 2);
    tcase_add_test(tests, a_column_that_a_sample_misses_still_has_its_values);
}
