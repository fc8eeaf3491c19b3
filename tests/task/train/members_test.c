/* What the members learn from raw tables whose law is known, and what the task says of it. */
#include "data/sheet.h"

#include <string.h>

#define ROWS INT64_C(1000)

/* R² on new rows, with the model that the first ROWS rows give. */
static double share_explained(lmo_table *(*make)(lmo_span cells), lmo_span cells, lmo_span labels)
{
    lmo_span halves[] = {cells, labels};
    halves[0].rows = halves[1].rows = cells.rows / 2;
    const lmo_model *model = model_of(run(make_regression(make(halves[0]), halves[1])));
    const lmo_span predictions = predictions_of(model, make(cells), cells.rows);
    double sum = 0;
    for (int64_t row = cells.rows / 2; row < cells.rows; row++)
        sum += pow(get(predictions, row, 0) - get(labels, row, 0), 2);
    return 1 - 2 * sum / (double)cells.rows / pow(deviation_of(labels, 0), 2);
}

/* The start and the end have a correlation of 0.99995, or far more. A third column is noise, of
 * which half is missing. The label is their difference, or its size. */
START_TEST(a_small_difference_of_two_columns_is_learnt)
{
    const lmo_span cells = normal_matrix(LMO_F64, 2 * ROWS, 3, 0, 1);
    const lmo_span labels = zeros(LMO_F64, 2 * ROWS, 1);
    for (int64_t row = 0; row < cells.rows; row++) {
        const double start = 1.7e9 + (_i ? 1e7 : 100) * get(cells, row, 0),
                     span = get(cells, row, 2);
        set(cells, row, 0, start);
        set(cells, row, 1, row % 2 ? MISSING : get(cells, row, 1));
        set(cells, row, 2, start + span);
        set(labels, row, 0, _i ? fabs(span) : span);
    }
    ck_assert_double_gt(share_explained(table_of, cells, labels), 0.99);
}
END_TEST

START_TEST(a_wave_is_learnt)
{
    const lmo_span cells = uniform_matrix(LMO_F64, 2 * ROWS, 1, 0, 50);
    const lmo_span labels = zeros(LMO_F64, 2 * ROWS, 1);
    for (int64_t row = 0; row < cells.rows; row++)
        set(labels, row, 0, sin(get(cells, row, 0)));
    ck_assert_double_gt(share_explained(table_of, cells, labels), 0.95);
}
END_TEST

static lmo_table *of_dates(lmo_span cells)
{
    lmo_table *table = make_table("t", cells.rows);
    ASSERT_OK(lmo_table_add_dates(table, "when", lmo_view_of(cells)));
    return table;
}

/* The new rows come after all the others. */
START_TEST(a_date_gives_its_hour_and_its_weekday)
{
    const lmo_span cells = zeros(LMO_F64, 2 * ROWS, 1), labels = zeros(LMO_F64, 2 * ROWS, 1);
    for (int64_t row = 0; row < cells.rows; row++) {
        const double days = 19000 + 0.1 * ((double)row + random_uniform(0, 1));
        set(cells, row, 0, 86400 * days);
        set(labels, row, 0, sin(2 * M_PI * days) + 2 * (fmod(days, 7) > 5));
    }
    ck_assert_double_gt(share_explained(of_dates, cells, labels), 0.9);
}
END_TEST

static lmo_table *of_levels(lmo_span cells)
{
    lmo_table *table = make_table("t", cells.rows);
    add_category(table, "zip", cells, numbered("z", 200));
    return table;
}

/* The 64 commonest levels would explain a third. */
START_TEST(each_of_many_levels_has_its_own_effect)
{
    const lmo_span cells = cycle(4 * ROWS, 200), effects = normal_matrix(LMO_F64, 200, 1, 0, 1);
    const lmo_span labels = zeros(LMO_F64, 4 * ROWS, 1);
    for (int64_t row = 0; row < cells.rows; row++)
        set(labels, row, 0, get(effects, row % 200, 0));
    ck_assert_double_gt(share_explained(of_levels, cells, labels), 0.9);
}
END_TEST

START_TEST(very_many_numbers_are_taken_as_they_are)
{
    const lmo_span cells = normal_matrix(LMO_F32, ROWS, 140, 0, 1),
                   labels = zeros(LMO_F64, ROWS, 1);
    for (int64_t row = 0; row < ROWS; row++) {
        set(cells, row, 5, row % 3 ? get(cells, row, 5) : MISSING);
        set(labels, row, 0, get(cells, row, 100) + (row % 3 == 0));
    }
    ck_assert_double_gt(share_explained(table_of, cells, labels), 0.9);
}
END_TEST

/* The rows are fewer than the columns, of which three count. */
START_TEST(a_sparse_linear_law_is_learnt_from_few_rows)
{
    const lmo_span cells = normal_matrix(LMO_F32, 240, 130, 0, 1), labels = zeros(LMO_F64, 240, 1);
    for (int64_t row = 0; row < cells.rows; row++)
        set(labels, row, 0, get(cells, row, 1) + get(cells, row, 50) - get(cells, row, 99));
    ck_assert_double_gt(share_explained(table_of, cells, labels), 0.98);
}
END_TEST

START_TEST(four_rows_give_their_exclusive_or)
{
    const lmo_table *inputs = table_of(MATRIX(LMO_F64, 4, 2, 0, 0, 0, 1, 1, 0, 1, 1));
    const lmo_span labels = MATRIX(LMO_F64, 4, 1, 0, 1, 1, 0);
    const lmo_model *model = model_of(run(make_regression(inputs, labels)));
    ck_assert_double_lt(relative_error(predictions_of(model, inputs, 4), labels), 0.05);
}
END_TEST

static lmo_task *make_training(const lmo_table *inputs, const lmo_table *labels)
{
    lmo_task *task;
    ASSERT_OK(lmo_task_create_training(context, inputs, labels, &task));
    return KEEP(task);
}

/* With noise of deviation 10 and a signal of 20 or 0, the least error is 10. */
START_TEST(the_verdict_sets_the_held_out_loss_beside_a_constants)
{
    const lmo_span cells = normal_matrix(LMO_F64, ROWS, 3, 0, 1);
    const lmo_span labels = normal_matrix(LMO_F64, ROWS, 1, 500, 10);
    for (int64_t row = 0; row < ROWS; row++)
        set(labels, row, 0, get(labels, row, 0) + 20 * _i * get(cells, row, 1));
    lmo_task *task = run(make_training(table_of(cells), table_of(labels)));
    ck_assert_double_eq_tol(figure_of(task, LMO_FIGURE_HELD_OUT_LOSS), 10, 1);
    ck_assert_double_eq_tol(figure_of(task, LMO_FIGURE_CONSTANT_LOSS), hypot(10, 20 * _i), 2);
    ck_assert_int_eq(strstr(lmo_task_verdict(task), "learnt nothing") == NULL, _i);
    ck_assert_ptr_nonnull(strstr(lmo_task_verdict(task), "root mean square error"));
}
END_TEST

START_TEST(classes_of_text_keep_their_names)
{
    lmo_table *labels = make_table("y", 60);
    add_text(labels, "bird", cycle(60, 4), TEXTS("tit", "owl", "tit", "auk", "unused"));
    lmo_task *task = run(make_training(table_of(cycle(60, 4)), labels));
    ck_assert_ptr_nonnull(strstr(lmo_task_verdict(task), "Its log loss over 3 classes"));
    const lmo_model *made = model_of(task);
    const int64_t size = lmo_model_saved_size(made);
    void *bytes = test_allocate(size, 1);
    lmo_model *model;
    ASSERT_OK(lmo_model_save(made, bytes, size));
    ASSERT_OK(lmo_model_load(context, bytes, size, &model));
    const lmo_span places = predictions_of(KEEP(model), table_of(cycle(4, 4)), 4);
    for (int k = 0; k < 4; k++)
        ck_assert_str_eq(lmo_model_class_name(model, (int64_t)get(places, k, 0)),
                         TEXTS("tit", "owl", "tit", "auk")[k]);
    ck_assert_str_eq(lmo_model_class_name(model, 0), "auk");
    ck_assert_str_eq(lmo_model_class_name(model, 3), "");
}
END_TEST

START_TEST(numbers_are_classes_only_if_they_look_like_codes)
{
    static const struct {
        int64_t rows, values;
        double step;
        int64_t classes;
    } cases[] = {{4, 2, 100, 2},  {100, 10, 1, 10}, {12, 10, 1, 0},
                 {100, 10, 5, 0}, {100, 2, 0.5, 0}, {400, 40, 1, 0}};
    const lmo_span labels = cycle(cases[_i].rows, cases[_i].values);
    for (int64_t row = 0; row < labels.rows; row++)
        set(labels, row, 0, cases[_i].step * get(labels, row, 0));
    const lmo_model *model = model_of(make_training(table_of(labels), table_of(labels)));
    ck_assert_int_eq(lmo_model_class_count(model), cases[_i].classes);
    ck_assert_str_eq(lmo_model_class_name(model, 0), "");
}
END_TEST

START_TEST(members_go_on_from_a_model)
{
    const lmo_span cells = normal_matrix(LMO_F64, 200, 2, 0, 1), labels = column_of(cells, 0);
    lmo_task *first = make_regression(table_of(cells), labels);
    ASSERT_OK(lmo_task_set_steps(first, 30));
    const lmo_model *model = model_of(run(first));
    const lmo_span members =
        zeros(LMO_F32, lmo_model_member_count(model), lmo_model_dimension(model));
    ASSERT_OK(lmo_model_read_neurons(model, members));

    lmo_task *second = make_regression(table_of(cells), labels);
    ASSERT_OK(lmo_task_set_neurons(second, lmo_view_of(members)));
    ASSERT_OK(lmo_task_set_members(second, members.rows + 1));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "the number of members is", prepare(second));
    ASSERT_OK(lmo_task_set_members(second, members.rows));
    const double before = figure_of(first, LMO_FIGURE_HELD_OUT_LOSS);
    ck_assert_double_eq(figure_of(second, LMO_FIGURE_HELD_OUT_LOSS), before);
    ck_assert_double_lt(figure_of(run(second), LMO_FIGURE_HELD_OUT_LOSS), before);
}
END_TEST

START_TEST(bad_labels_are_refused)
{
    const lmo_table *inputs = table_of(cycle(80, 3));
    const lmo_span codes = cycle(80, 40);
    lmo_table *both = table_of(codes), *stray = make_table("y", 80);
    lmo_task *task;
    add_text(both, "bird", cycle(80, 2), TEXTS("owl", "tit"));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "classes come in one column",
                 lmo_task_create_training(context, inputs, both, &task));
    const char *levels[41] = {"n/a"};
    memcpy((void *)(levels + 1), (const void *)numbered("1.", 39), 39 * sizeof *levels);
    add_text(stray, "price", codes, levels);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "numbers as text",
                 lmo_task_create_training(context, inputs, stray, &task));
    set(codes, 7, 0, MISSING);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "row 7",
                 lmo_task_create_training(context, inputs, table_of(codes), &task));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_small_difference_of_two_columns_is_learnt, 0, 2);
    tcase_add_test(tests, a_wave_is_learnt);
    tcase_add_test(tests, a_date_gives_its_hour_and_its_weekday);
    tcase_add_test(tests, each_of_many_levels_has_its_own_effect);
    tcase_add_test(tests, very_many_numbers_are_taken_as_they_are);
    tcase_add_loop_test(tests, the_verdict_sets_the_held_out_loss_beside_a_constants, 0, 2);
    tcase_add_test(tests, a_sparse_linear_law_is_learnt_from_few_rows);
    tcase_add_test(tests, four_rows_give_their_exclusive_or);
    tcase_add_test(tests, classes_of_text_keep_their_names);
    tcase_add_loop_test(tests, numbers_are_classes_only_if_they_look_like_codes, 0, 6);
    tcase_add_test(tests, members_go_on_from_a_model);
    tcase_add_test(tests, bad_labels_are_refused);
}
