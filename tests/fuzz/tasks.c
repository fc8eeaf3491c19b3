/* Two tables of any kinds of column, through a task. It refuses them, or else gives
 * results without an infinite number, and with codes that its table has. */
#include "fuzz.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    MOST_ROWS = 12,
    MOST_COLUMNS = 4,
    MOST_LEVELS = 12,
    TEXT_SIZE = 32
};

#define PICK(array) (array)[take(sizeof(array) / sizeof *(array))]

static const uint8_t *next, *end;

static int64_t take(size_t choices)
{
    return next < end ? (int64_t)(*next++ % choices) : 0;
}

typedef struct sheet {
    lmo_table *table;
    int64_t rows, count, level_counts[MOST_COLUMNS];
    double cells[MOST_COLUMNS + 1][MOST_ROWS]; /* and then the weights */
    char texts[MOST_COLUMNS][MOST_LEVELS][TEXT_SIZE];
    const char *levels[MOST_COLUMNS][MOST_LEVELS];
} sheet;

static double take_number(void)
{
    static const double odd[] = {(double)NAN, (double)NAN,  0.3,     0.1 + 0.2,
                                 1e9,         1e9 + 0.5,    -9999,   1e30,
                                 DBL_MAX,     DBL_TRUE_MIN, -1e-300, HUGE_VAL};
    const int64_t small = take(64);
    return small < 56 ? (double)small / 2 : PICK(odd);
}

/* A usual text, or else the input's own bytes. */
static const char *take_text(char *room)
{
    static const char *const usual[] = {"u",          "v",
                                        "",           "TRUE",
                                        "false",      "7",
                                        "007",        "-1.5e3",
                                        "2024-01-31", "9:05 PM",
                                        "5 May 2024", "2024-02-29T09:05:30.25+01:00",
                                        "31/01/2024", "9007199254740993"};
    const int64_t length = take(2 * (size_t)TEXT_SIZE) - TEXT_SIZE;
    for (int64_t k = 0; k < length; k++)
        room[k] = (char)take(256);
    return length > 0 ? room : PICK(usual);
}

static void take_column(sheet *self, int64_t col)
{
    static const char *const names[] = {"a", "b", "c", "d", "A", "", "id", "Unnamed: 0", "user_id"};
    const char *name = take(4) ? PICK(names) : names[col];
    const int64_t kind = take(4),
                  levels = self->level_counts[col] = kind < 2 ? 0 : take(MOST_LEVELS);
    for (int64_t k = 0; k < levels; k++)
        self->levels[col][k] = take_text(self->texts[col][k]);
    for (int64_t row = 0; row < self->rows; row++) {
        const double cell = kind < 2 ? take_number() : (double)take((size_t)levels + 1);
        self->cells[col][row] = kind >= 2 && cell == (double)levels ? (double)NAN : cell;
    }
    const lmo_view cells = lmo_view_f64(self->cells[col], self->rows, 1);
    require(!(kind < 2 ? (kind == 0 ? lmo_table_add_numbers : lmo_table_add_dates)(self->table,
                                                                                   name, cells)
                       : (kind == 2 ? lmo_table_add_text : lmo_table_add_category)(
                             self->table, name, cells, self->levels[col], levels)));
    require(!lmo_table_set_use(self->table, col, take(4) ? (lmo_use)take(3) : LMO_USE_AUTOMATIC));
}

static void take_sheet(sheet *self)
{
    memset(self, 0, sizeof *self);
    self->rows = 1 + take(MOST_ROWS);
    self->count = 1 + take(MOST_COLUMNS);
    require(!lmo_table_create(fuzz_context(), "t", self->rows, &self->table));
    for (int64_t col = 0; col < self->count; col++)
        take_column(self, col);
    double *weights = self->cells[MOST_COLUMNS];
    for (int64_t row = take(4) == 3 ? 0 : self->rows; row < self->rows; row++)
        weights[row] = take_number();
    (void)lmo_table_set_weights(self->table, lmo_view_f64(weights, self->rows, 1));
}

static void check_points(lmo_task *task, const sheet *first, int64_t count)
{
    double numbers[MOST_ROWS * MOST_COLUMNS], cols;
    require(!lmo_task_measure(task, LMO_FIGURE_COLUMNS, &cols));
    const lmo_span points = lmo_span_f64(numbers, count, (int64_t)cols);
    if (lmo_task_read_points(task, points) != LMO_OK)
        return;
    require_numbers(points, true);
    for (int64_t col = 0; col < first->count; col++) {
        lmo_column_kind kind;
        int64_t place;
        require(!lmo_task_describe_column(task, 0, col, &kind, &place));
        for (int64_t i = 0; kind == LMO_COLUMN_CATEGORY && place >= 0 && i < count; i++) {
            const double code = numbers[i * points.cols + place];
            require(isnan(code) || (code >= 0 && code < (double)first->level_counts[col]));
        }
    }
}

/* What a task stores, it can read; and that takes the table that it came from. */
static void check_stored(lmo_task *task, const sheet sheets[2])
{
    lmo_context *context = fuzz_context();
    double numbers[MOST_ROWS * MOST_COLUMNS];
    int64_t columns[MOST_COLUMNS];
    lmo_map *map;
    lmo_model *model;
    require(lmo_map_create(context, task, &map) != LMO_ERROR_FORMAT);
    require(lmo_model_create(context, task, &model) != LMO_ERROR_FORMAT);
    for (int t = 0; t < 2 && (map || model); t++) {
        const lmo_span out =
            lmo_span_f64(numbers, sheets[t].rows, map ? lmo_map_dimension(map) : 1);
        const lmo_status status =
            map ? lmo_map_apply_table(map, sheets[t].table, out, columns, out.cols)
                : lmo_model_predict_table(model, sheets[t].table, out);
        require(t > 0 || status != LMO_ERROR_ARGUMENT);
        if (status == LMO_OK)
            require_numbers(out, map != NULL);
    }
    lmo_map_destroy(map);
    lmo_model_destroy(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const double classes[MOST_ROWS] = {0, 1, 0, 2, 1};
    static sheet sheets[2];
    next = data;
    end = data + size;
    const int64_t job = take(4), variant = take(2), count = 1 + take(4);
    take_sheet(&sheets[0]);
    take_sheet(&sheets[1]);
    lmo_context *context = fuzz_context();
    const lmo_table *x = sheets[0].table, *y = sheets[1].table;
    lmo_task *task;
    const lmo_status status =
        job == 0   ? lmo_task_create_table_summary(context, x, count, &task)
        : job == 1 ? lmo_task_create_table_match(context, x, y, &task)
        : job == 2
            ? lmo_task_create_table_comparison(context, x, y, &task)
            : (variant ? lmo_task_create_table_classification : lmo_task_create_table_regression)(
                  context, x, lmo_view_f64(classes, sheets[0].rows, 1), &task);
    /* Each task refuses the settings that it has no use for. */
    (void)(job == 0 && variant ? lmo_task_set_real_rows(task, 1) : lmo_task_set_steps(task, 2));
    (void)lmo_task_set_form(task, variant ? LMO_FORM_FLOW : LMO_FORM_AUTOMATIC);
    (void)lmo_task_set_permutations(task, 9);
    (void)lmo_task_set_width(task, 2);
    if (status == LMO_OK && lmo_task_run(task) == LMO_OK) {
        require(*lmo_task_verdict(task));
        check_points(task, sheets, job == 0 ? count : sheets[0].rows);
        check_stored(task, sheets);
    }
    lmo_task_destroy(task);
    lmo_table_destroy(sheets[0].table);
    lmo_table_destroy(sheets[1].table);
    return 0;
}
