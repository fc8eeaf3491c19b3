/* Tables and their tasks in few words. All that these make is destroyed when the test ends. */
#ifndef LMO_TESTS_SHEET_H
#define LMO_TESTS_SHEET_H

#include "support/harness.h"
#include "support/matrix.h"

#include <math.h>

#define MISSING ((double)NAN)

/* Lists that end in NULL. */
#define TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})

lmo_table *make_table(const char *name, int64_t rows);

/* A column of a matrix, in place. */
lmo_span column_of(lmo_span matrix, int64_t col);

/* 0, 1, ..., period - 1, 0, 1, ... */
lmo_span cycle(int64_t rows, int64_t period);

/* `count` texts: the prefix, and then 0, 1, ... */
const char *const *numbered(const char *prefix, int64_t count);

void add_numbers(lmo_table *table, const char *name, lmo_span numbers);
void add_text(lmo_table *table, const char *name, lmo_span codes, const char *const *levels);
void add_category(lmo_table *table, const char *name, lmo_span codes, const char *const *levels);

/* Normal numbers under each name. */
lmo_table *table_named(const char *name, int64_t rows, const char *const *columns);
lmo_table *table_of(lmo_span numbers);

/* None has run. */
lmo_task *make_summary(const lmo_table *data, int64_t count);
lmo_task *make_match(const lmo_table *source, const lmo_table *target);
lmo_task *make_comparison(const lmo_table *x, const lmo_table *y);
lmo_task *make_regression(const lmo_table *inputs, lmo_span labels);

/* Prepares the task, and gives the status of that. */
lmo_status prepare(lmo_task *task);

/* Runs it, and returns it. */
lmo_task *run(lmo_task *task);

double figure_of(lmo_task *task, lmo_figure figure);
lmo_span points_of(lmo_task *task, int64_t count);
lmo_span scales_of(lmo_task *task);
lmo_map *map_of(lmo_task *task);
lmo_model *model_of(lmo_task *task);
lmo_span predictions_of(const lmo_model *model, const lmo_table *inputs, int64_t rows);

/* The coordinates that the two-layer network gives a table. */
int64_t count_features(const lmo_table *inputs, int64_t rows);

void assert_role(lmo_task *task, int32_t table, int64_t column, lmo_column_kind kind,
                 int64_t place);

/* Of a column, over the cells that it has. The deviation divides by their number. */
double mean_of(lmo_span matrix, int64_t col);
double deviation_of(lmo_span matrix, int64_t col);

#endif
