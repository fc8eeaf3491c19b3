/* A table with columns of every kind, through every task. */
#include "sheet.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ID,
    GROUP,
    MASS,
    WHEN,
    LENGTH,
    COLUMNS,
    ROWS = 48,
    POINTS = 6
};

static const int in_order[] = {ID, GROUP, MASS, WHEN, LENGTH},
                 reordered[] = {LENGTH, WHEN, GROUP, ID, MASS};

/* Every seventh mass and every eleventh group is missing. */
static lmo_span draw_cells(double shift)
{
    const lmo_span cells = zeros(LMO_F64, ROWS, COLUMNS);
    for (int64_t row = 0; row < ROWS; row++) {
        set(cells, row, ID, (double)row);
        set(cells, row, GROUP, row % 11 == 5 ? MISSING : (double)random_below(3));
        set(cells, row, MASS, row % 7 == 3 ? MISSING : 4000 + 500 * (random_normal() + shift));
        set(cells, row, WHEN, 1.7e9 + 86400 * random_uniform(0, 300));
        set(cells, row, LENGTH, 0.2 + 0.01 * (random_normal() - shift));
    }
    return cells;
}

static lmo_table *arrange(lmo_span cells, const int *order)
{
    const char *names[] = {"bird_id", "group", "mass", "when", "length"};
    lmo_table *table = make_table("the birds", cells.rows);
    for (const int *col = order; col < order + COLUMNS; col++) {
        const lmo_span own = column_of(cells, *col);
        if (*col == GROUP)
            add_text(table, names[*col], own, TEXTS("north", "east", "south"));
        else if (*col == WHEN)
            ASSERT_OK(lmo_table_add_dates(table, names[*col], lmo_view_of(own)));
        else
            add_numbers(table, names[*col], own);
    }
    return table;
}

typedef enum job {
    NEW_POINTS,
    WEIGHTED_POINTS,
    REAL_ROWS,
    MAP,
    FLOW,
    COMPARISON,
    REGRESSION,
    JOBS
} job;

static lmo_task *make_job(job which, const lmo_table *x, const lmo_table *y)
{
    lmo_task *task = which <= REAL_ROWS    ? make_summary(x, POINTS)
                     : which <= FLOW       ? make_match(x, y)
                     : which == COMPARISON ? make_comparison(x, y)
                                           : make_regression(x, cycle(ROWS, 5));
    if (which == WEIGHTED_POINTS)
        ASSERT_OK(lmo_task_set_weighted(task, 1));
    if (which == MAP || which == FLOW)
        ASSERT_OK(lmo_task_set_form(task, which == MAP ? LMO_FORM_MAP : LMO_FORM_FLOW));
    ASSERT_OK(which == REAL_ROWS    ? lmo_task_set_real_rows(task, 1)
              : which == COMPARISON ? lmo_task_set_permutations(task, 99)
                                    : lmo_task_set_steps(task, 12));
    return task;
}

/* A model predicts for the second table. */
static lmo_span result_of(job which, lmo_task *task, const lmo_table *y)
{
    run(task);
    if (which == COMPARISON)
        return MATRIX(LMO_F64, 1, 2, figure_of(task, LMO_FIGURE_STATISTIC),
                      figure_of(task, LMO_FIGURE_P_VALUE));
    return which == REGRESSION ? predictions_of(model_of(task), y, ROWS)
                               : points_of(task, which <= REAL_ROWS ? POINTS : ROWS);
}

static lmo_span do_job(job which, lmo_span x, lmo_span y, const int *order)
{
    const lmo_table *second = arrange(y, order);
    return result_of(which, make_job(which, arrange(x, in_order), second), second);
}

START_TEST(each_task_tells_what_its_columns_are)
{
    const job which = (job)_i;
    const bool is_match = which == MAP || which == FLOW, is_training = which == REGRESSION;
    lmo_task *task =
        make_job(which, arrange(draw_cells(0), in_order), arrange(draw_cells(1), reordered));
    const lmo_column_kind kinds[] = {LMO_COLUMN_IDENTIFIER, LMO_COLUMN_CATEGORY, LMO_COLUMN_NUMBER,
                                     LMO_COLUMN_DATE, LMO_COLUMN_NUMBER};
    const int64_t places[] = {-1, is_match ? -1 : 2 + is_training, 0, is_training ? 1 : -1,
                              1 + is_training};
    for (int col = 0; col < COLUMNS; col++) {
        assert_role(task, 0, col, kinds[col], places[col]);
        if (is_match || which == COMPARISON)
            assert_role(task, 1, col, kinds[reordered[col]], places[reordered[col]]);
    }
    ck_assert_double_eq(figure_of(task, LMO_FIGURE_COLUMNS), 3 - is_match + is_training);
    ck_assert_double_eq(figure_of(task, LMO_FIGURE_STANDARDISED), 1);
    ck_assert_str_eq(lmo_task_verdict(task), "");
    const char *verdict = lmo_task_verdict(run(task));
    ck_assert(*verdict && verdict[strlen(verdict) - 1] == '.');
}
END_TEST

START_TEST(the_order_of_the_second_tables_columns_changes_no_bit)
{
    const job which = (job)(MAP + _i);
    const lmo_span x = draw_cells(0), y = draw_cells(0.3);
    ck_assert(same_bits(do_job(which, x, y, reordered), do_job(which, x, y, in_order)));
}
END_TEST

START_TEST(nor_does_a_power_of_two_in_the_unit_of_one_column)
{
    const job which = (job)_i;
    const lmo_span x = draw_cells(0), y = draw_cells(0.3), expected = do_job(which, x, y, in_order);
    scale_by(column_of(x, MASS), 1024);
    scale_by(column_of(y, MASS), 1024);
    if (which < COMPARISON)
        scale_by(column_of(expected, 0), 1024);
    ck_assert(same_bits(do_job(which, x, y, in_order), expected));
}
END_TEST

START_TEST(real_rows_come_back_with_their_own_cells)
{
    const lmo_span cells = draw_cells(0), expected = zeros(LMO_F64, POINTS, 3);
    lmo_task *task = run(make_job(REAL_ROWS, arrange(cells, in_order), NULL));
    int64_t rows[POINTS];
    ASSERT_OK(lmo_task_read_indices(task, rows, POINTS));
    for (int64_t i = 0; i < POINTS; i++)
        for (int place = 0; place < 3; place++)
            set(expected, i, place, get(cells, rows[i], (int[]){MASS, LENGTH, GROUP}[place]));
    ck_assert(same_bits(points_of(task, POINTS), expected));
}
END_TEST

START_TEST(a_match_moves_the_numbers_and_leaves_missing_cells_missing)
{
    const lmo_span x = draw_cells(0), y = draw_cells(4);
    lmo_task *task = make_match(arrange(x, in_order), arrange(y, reordered));
    const lmo_form asked = _i ? LMO_FORM_FLOW : LMO_FORM_MAP;
    ASSERT_OK(lmo_task_set_form(task, _i ? asked : LMO_FORM_AUTOMATIC));
    const lmo_span points = points_of(run(task), ROWS);
    lmo_form form;
    ASSERT_OK(lmo_task_form(task, &form));
    ck_assert_int_eq(form, asked);
    double displacement = 0;
    for (int place = 0; place < 2; place++) {
        const int col = place == 0 ? MASS : LENGTH;
        ck_assert_double_eq_tol(mean_of(points, place), mean_of(y, col),
                                0.4 * deviation_of(y, col));
        for (int64_t row = 0; row < ROWS; row++) {
            const double move = get(points, row, place) - get(x, row, col);
            ck_assert(isnan(get(points, row, place)) == isnan(get(x, row, col)));
            displacement += isnan(move) ? 0 : move * move / ROWS;
        }
    }
    ck_assert_double_eq_tol(figure_of(task, LMO_FIGURE_DISPLACEMENT) / displacement, 1, 1e-12);
}
END_TEST

START_TEST(a_stored_map_moves_a_reordered_table_as_the_match_did)
{
    const lmo_span x = draw_cells(0), y = draw_cells(2), moved = zeros(LMO_F64, ROWS, 2);
    for (int64_t row = 0; row < ROWS; row++) /* two modes, which no stretch can make */
        set(y, row, LENGTH, get(y, row, LENGTH) + (double)(row % 2));
    lmo_task *task = run(make_match(arrange(x, in_order), arrange(y, in_order)));
    const lmo_map *made = map_of(task);
    const int64_t size = lmo_map_saved_size(made);
    void *bytes = test_allocate(size, 1);
    lmo_map *map;
    ASSERT_OK(lmo_map_save(made, bytes, size));
    ASSERT_OK(lmo_map_load(context, bytes, size, &map));
    int64_t columns[2];
    ASSERT_OK(lmo_map_apply_table(KEEP(map), arrange(x, reordered), moved, columns, 2));
    ck_assert(reordered[columns[0]] == MASS && reordered[columns[1]] == LENGTH);
    ck_assert_str_eq(lmo_map_column_name(map, 1), "length");
    ck_assert(same_bits(moved, points_of(task, ROWS)));
    ASSERT_FAILS(
        LMO_ERROR_ARGUMENT, "the map has the column \"length\" and t does not",
        lmo_map_apply_table(map, table_named("t", ROWS, TEXTS("mass")), moved, columns, 2));
}
END_TEST

START_TEST(a_comparison_names_a_changed_level_or_a_column_that_goes_missing)
{
    const lmo_span x = draw_cells(0), y = copy_as(LMO_F64, x);
    for (int64_t row = 0; row < ROWS; row++)
        if (row % 10 > 0)
            set(y, row, _i ? LENGTH : GROUP, _i ? MISSING : 1);
    lmo_task *task = make_comparison(arrange(x, in_order), arrange(y, reordered));
    ASSERT_OK(lmo_task_set_level(task, 0.01));
    ck_assert_double_eq(figure_of(run(task), LMO_FIGURE_DIFFER), 1);
    int64_t place;
    double p_value, gap;
    ASSERT_OK(lmo_task_read_differing_columns(task, &place, &p_value, &gap, 1));
    ck_assert(place == (_i ? 1 : 2) && p_value <= 0.01);
}
END_TEST

START_TEST(a_table_does_not_differ_from_itself_under_other_identifiers_and_dates)
{
    const lmo_span x = draw_cells(0), y = copy_as(LMO_F64, x);
    scale_by(column_of(y, ID), -1);
    scale_by(column_of(y, WHEN), 2);
    ck_assert_double_eq(get(do_job(COMPARISON, x, y, reordered), 0, 1), 1);
}
END_TEST

START_TEST(a_comparison_differs_just_if_its_p_value_is_within_its_level)
{
    const lmo_table *x = arrange(draw_cells(0), in_order), *y = arrange(draw_cells(0.3), in_order);
    const double levels[] = {1e-6, 0.05, 0.5};
    for (int k = 0; k < LENGTH_OF(levels); k++) {
        lmo_task *task = make_job(COMPARISON, x, y);
        ASSERT_OK(lmo_task_set_level(task, levels[k]));
        const double p_value = figure_of(run(task), LMO_FIGURE_P_VALUE);
        ck_assert_double_eq(figure_of(task, LMO_FIGURE_DIFFER), p_value <= levels[k]);
        ASSERT_FAILS(LMO_ERROR_ARGUMENT, "fixes its level", lmo_task_set_level(task, 0.1));
    }
}
END_TEST

/* The labels follow from the level, from the date, and from whether the mass is missing. */
START_TEST(a_regression_learns_from_levels_dates_and_missing_cells)
{
    const lmo_span cells = draw_cells(0), labels = zeros(LMO_F64, ROWS, 1);
    for (int64_t row = 0; row < ROWS; row++)
        set(labels, row, 0,
            (get(cells, row, GROUP) == 1) + (get(cells, row, WHEN) - 1.7e9) / 2e7 -
                (isnan(get(cells, row, MASS)) ? 1 : 0));
    lmo_task *task = make_regression(arrange(cells, in_order), labels);
    ASSERT_OK(lmo_task_set_steps(task, 300));
    const lmo_model *model = model_of(run(task));
    ck_assert(lmo_model_input_count(model) == 4 && lmo_model_feature_count(model) == 3 + 1 + 3 + 1);
    ck_assert_double_lt(
        relative_error(predictions_of(model, arrange(cells, reordered), ROWS), labels), 0.1);
}
END_TEST

START_TEST(a_stored_classifier_predicts_for_a_reordered_table)
{
    const lmo_span cells = draw_cells(0), labels = zeros(LMO_F64, ROWS, 1);
    for (int64_t row = 0; row < ROWS; row++)
        set(labels, row, 0, isnan(get(cells, row, GROUP)) || get(cells, row, GROUP) == 2 ? 7 : -1);
    lmo_task *task;
    ASSERT_OK(lmo_task_create_table_classification(context, arrange(cells, in_order),
                                                   lmo_view_of(labels), &task));
    ASSERT_OK(lmo_task_set_steps(KEEP(task), 200));
    const lmo_model *made = model_of(run(task));
    const int64_t size = lmo_model_saved_size(made);
    void *bytes = test_allocate(size, 1);
    lmo_model *model;
    ASSERT_OK(lmo_model_save(made, bytes, size));
    ASSERT_OK(lmo_model_load(context, bytes, size, &model));
    ck_assert(same_bits(predictions_of(KEEP(model), arrange(cells, reordered), ROWS), labels));
    const lmo_span before = zeros(LMO_F64, ROWS, 2), after = zeros(LMO_F64, ROWS, 2);
    ASSERT_OK(lmo_model_predict_table_probabilities(made, arrange(cells, in_order), before));
    ASSERT_OK(lmo_model_predict_table_probabilities(model, arrange(cells, reordered), after));
    ck_assert(same_bits(before, after));
    ck_assert_double_eq_tol(mean_of(after, 0) + mean_of(after, 1), 1, 1e-12);
}
END_TEST

static int stop_late(void *task, double done)
{
    double steps = 0;
    return done > 0 && lmo_task_measure(task, LMO_FIGURE_STEPS_TAKEN, &steps) == LMO_OK &&
           steps > 0;
}

START_TEST(a_checkpoint_resumes_to_the_same_bits_and_refuses_other_tables)
{
    const job which = (job)_i;
    const lmo_span x = draw_cells(0), y = draw_cells(1), other = copy_as(LMO_F64, x);
    char path[] = "checkpoint-XXXXXX";
    ck_assert_int_eq(close(mkstemp(path)), 0);
    lmo_task *first = make_job(which, arrange(x, in_order), arrange(y, in_order));
    ASSERT_OK(lmo_task_set_progress(first, stop_late, first));
    ASSERT_OK(lmo_task_save_file(run(first), path));

    const lmo_table *target = arrange(y, reordered), *bare = table_named("t", ROWS, TEXTS("mass"));
    lmo_task *resumed = make_job(which, arrange(x, reordered), target);
    ASSERT_OK(lmo_task_load_file(resumed, path));
    assert_role(resumed, 0, 0, LMO_COLUMN_NUMBER, 1);
    ck_assert(same_bits(result_of(which, resumed, target), do_job(which, x, y, in_order)));

    set(other, 0, MASS, MISSING);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, which < MAP ? "the target" : "the source",
                 lmo_task_load_file(make_job(which, arrange(other, in_order), target), path));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "the checkpoint has the column",
                 lmo_task_load_file(make_job(which, bare, target), path));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT,
                 which < MAP    ? "another task"
                 : which == MAP ? "map"
                                : "flow",
                 lmo_task_load_file(
                     make_job(which == MAP ? FLOW : MAP, arrange(x, in_order), target), path));
    ck_assert_int_eq(remove(path), 0);
}
END_TEST

START_TEST(settings_are_checked_without_reading_the_data)
{
    const lmo_table *x = table_named("x", ROWS, TEXTS("a")),
                    *y = table_named("y", ROWS, TEXTS("b"));
    lmo_task *match = make_match(x, y), *summary = make_summary(x, 2);
    ASSERT_OK(lmo_task_set_form(match, LMO_FORM_MAP));
    ASSERT_OK(lmo_task_check_settings(match));
    ASSERT_OK(lmo_task_set_bandwidth(match, 1));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "belong to a flow", lmo_task_check_settings(match));
    ASSERT_OK(lmo_task_set_form(match, LMO_FORM_AUTOMATIC));
    ASSERT_OK(lmo_task_check_settings(match));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "\"a\"", prepare(match));

    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "has no form", lmo_task_set_form(summary, LMO_FORM_FLOW));
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "has no level", lmo_task_set_level(summary, 0.1));
    ASSERT_OK(lmo_task_set_real_rows(summary, 1));
    ASSERT_OK(lmo_task_set_steps(summary, 3));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "real rows do not move", lmo_task_check_settings(summary));
    ASSERT_OK(lmo_task_set_real_rows(summary, 0));
    ASSERT_OK(lmo_task_check_settings(summary));

    lmo_task *comparison = make_comparison(x, x);
    ASSERT_OK(lmo_task_set_objective(comparison, LMO_TASK_SINKHORN));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "has no Sinkhorn", lmo_task_check_settings(comparison));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_task_tells_what_its_columns_are, 0, JOBS);
    tcase_add_loop_test(tests, the_order_of_the_second_tables_columns_changes_no_bit, 0,
                        JOBS - MAP);
    tcase_add_loop_test(tests, nor_does_a_power_of_two_in_the_unit_of_one_column, 0, JOBS);
    tcase_add_test(tests, real_rows_come_back_with_their_own_cells);
    tcase_add_loop_test(tests, a_match_moves_the_numbers_and_leaves_missing_cells_missing, 0, 2);
    tcase_add_test(tests, a_stored_map_moves_a_reordered_table_as_the_match_did);
    tcase_add_loop_test(tests, a_comparison_names_a_changed_level_or_a_column_that_goes_missing, 0,
                        2);
    tcase_add_test(tests, a_table_does_not_differ_from_itself_under_other_identifiers_and_dates);
    tcase_add_test(tests, a_comparison_differs_just_if_its_p_value_is_within_its_level);
    tcase_add_test(tests, a_regression_learns_from_levels_dates_and_missing_cells);
    tcase_add_test(tests, a_stored_classifier_predicts_for_a_reordered_table);
    tcase_add_loop_test(tests, a_checkpoint_resumes_to_the_same_bits_and_refuses_other_tables, 0,
                        COMPARISON);
    tcase_add_test(tests, settings_are_checked_without_reading_the_data);
}
