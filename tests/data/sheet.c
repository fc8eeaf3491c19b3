#include "sheet.h"

#include <stdio.h>
#include <string.h>

enum {
    TEXT_SIZE = 32
};

lmo_table *make_table(const char *name, int64_t rows)
{
    lmo_table *table;
    ASSERT_OK(lmo_table_create(context, name, rows, &table));
    return KEEP(table);
}

lmo_span column_of(lmo_span matrix, int64_t col)
{
    const int64_t size = matrix.dtype == LMO_F32 ? sizeof(float) : sizeof(double);
    matrix.data = (char *)matrix.data + col * matrix.col_stride * size;
    matrix.cols = 1;
    return matrix;
}

lmo_span cycle(int64_t rows, int64_t period)
{
    const lmo_span codes = zeros(LMO_F64, rows, 1);
    for (int64_t row = 0; row < rows; row++)
        set(codes, row, 0, (double)(row % period));
    return codes;
}

const char *const *numbered(const char *prefix, int64_t count)
{
    const char **texts = test_allocate(count + 1, sizeof *texts);
    char *next = test_allocate(count, TEXT_SIZE);
    for (int64_t k = 0; k < count; k++, next += TEXT_SIZE) {
        (void)snprintf(next, TEXT_SIZE, "%s%d", prefix, (int)k);
        texts[k] = next;
    }
    return texts;
}

void add_numbers(lmo_table *table, const char *name, lmo_span numbers)
{
    ASSERT_OK(lmo_table_add_numbers(table, name, lmo_view_of(numbers)));
}

/* The table borrows a copy of the list, so that one may be a literal of the caller. */
static void add_codes(lmo_table *table, const char *name, lmo_span codes, const char *const *levels,
                      bool is_category)
{
    int64_t count = 0;
    while (levels[count])
        count++;
    levels = memcpy(test_allocate(count, sizeof *levels), levels, (size_t)count * sizeof *levels);
    ASSERT_OK((is_category ? lmo_table_add_category
                           : lmo_table_add_text)(table, name, lmo_view_of(codes), levels, count));
}

void add_text(lmo_table *table, const char *name, lmo_span codes, const char *const *levels)
{
    add_codes(table, name, codes, levels, false);
}

void add_category(lmo_table *table, const char *name, lmo_span codes, const char *const *levels)
{
    add_codes(table, name, codes, levels, true);
}

lmo_table *table_named(const char *name, int64_t rows, const char *const *columns)
{
    lmo_table *table = make_table(name, rows);
    for (; *columns; columns++)
        add_numbers(table, *columns, normal_matrix(LMO_F64, rows, 1, 0, 1));
    return table;
}

lmo_table *table_of(lmo_span numbers)
{
    lmo_table *table = make_table("the array", numbers.rows);
    add_numbers(table, "", numbers);
    return table;
}

lmo_task *make_summary(const lmo_table *data, int64_t count)
{
    lmo_task *task;
    ASSERT_OK(lmo_task_create_table_summary(context, data, count, &task));
    return KEEP(task);
}

lmo_task *make_match(const lmo_table *source, const lmo_table *target)
{
    lmo_task *task;
    ASSERT_OK(lmo_task_create_table_match(context, source, target, &task));
    return KEEP(task);
}

lmo_task *make_comparison(const lmo_table *x, const lmo_table *y)
{
    lmo_task *task;
    ASSERT_OK(lmo_task_create_table_comparison(context, x, y, &task));
    return KEEP(task);
}

lmo_task *make_regression(const lmo_table *inputs, lmo_span labels)
{
    lmo_task *task;
    ASSERT_OK(lmo_task_create_table_regression(context, inputs, lmo_view_of(labels), &task));
    return KEEP(task);
}

lmo_status prepare(lmo_task *task)
{
    return lmo_task_describe_column(task, 0, 0, NULL, NULL);
}

lmo_task *run(lmo_task *task)
{
    ASSERT_OK(lmo_task_run(task));
    return task;
}

double figure_of(lmo_task *task, lmo_figure figure)
{
    double value;
    ASSERT_OK(lmo_task_measure(task, figure, &value));
    return value;
}

lmo_span points_of(lmo_task *task, int64_t count)
{
    const lmo_span points = zeros(LMO_F64, count, (int64_t)figure_of(task, LMO_FIGURE_COLUMNS));
    ASSERT_OK(lmo_task_read_points(task, points));
    return points;
}

lmo_span scales_of(lmo_task *task)
{
    const lmo_span scales = zeros(LMO_F64, 1, (int64_t)figure_of(task, LMO_FIGURE_COLUMNS));
    ASSERT_OK(lmo_task_read_scales(task, scales));
    return scales;
}

lmo_map *map_of(lmo_task *task)
{
    lmo_map *map;
    ASSERT_OK(lmo_map_create(context, task, &map));
    return KEEP(map);
}

lmo_model *model_of(lmo_task *task)
{
    lmo_model *model;
    ASSERT_OK(lmo_model_create(context, task, &model));
    return KEEP(model);
}

lmo_span predictions_of(const lmo_model *model, const lmo_table *inputs, int64_t rows)
{
    const lmo_span predictions = zeros(LMO_F64, rows, lmo_model_label_count(model));
    ASSERT_OK(lmo_model_predict_table(model, inputs, predictions));
    return predictions;
}

int64_t count_features(const lmo_table *inputs, int64_t rows)
{
    lmo_task *task = make_regression(inputs, cycle(rows, 2));
    ASSERT_OK(lmo_task_set_two_layer(task, 1));
    return lmo_model_feature_count(model_of(task));
}

void assert_role(lmo_task *task, int32_t table, int64_t column, lmo_column_kind kind, int64_t place)
{
    lmo_column_kind own_kind;
    int64_t own_place;
    ASSERT_OK(lmo_task_describe_column(task, table, column, &own_kind, &own_place));
    ck_assert_msg(own_kind == kind && own_place == place,
                  "column %d of table %d has the kind %d and the place %d, not %d and %d",
                  (int)column, table, own_kind, (int)own_place, kind, (int)place);
}

static double mean_power(lmo_span matrix, int64_t col, double centre, int power)
{
    double sum = 0, count = 0;
    for (int64_t row = 0; row < matrix.rows; row++) {
        const double cell = get(matrix, row, col);
        sum += isnan(cell) ? 0 : pow(cell - centre, power);
        count += !isnan(cell);
    }
    return sum / count;
}

double mean_of(lmo_span matrix, int64_t col)
{
    return mean_power(matrix, col, 0, 1);
}

double deviation_of(lmo_span matrix, int64_t col)
{
    return sqrt(mean_power(matrix, col, mean_of(matrix, col), 2));
}
