/* The inside of a table: the cells as the caller gave them. */
#ifndef LMO_DATA_TABLE_H
#define LMO_DATA_TABLE_H

#include "particles/particles.h"

#include <lmo/table.h>

typedef struct lmo_column {
    char *name; /* NULL for none */
    lmo_view cells;
    lmo_column_kind declared; /* a number, a date or a category; or 0 for text */
    lmo_use use;
    const char *const *levels;
    int64_t level_count;
    int64_t *counts; /* the rows at each level; NULL unless the cells are codes */
} lmo_column;

struct lmo_table {
    lmo_handle handle;
    char *name;
    int64_t rows, count, capacity;
    lmo_column *columns;
    double *weights;
    bool has_weights, is_named;
    int64_t index_count;      /* the first columns, as far as each came alone and without a name */
    _Atomic int64_t tasks;    /* that have it, and so fix it; any thread may destroy one */
    lmo_particles *particles; /* that stand for the cells and the weights; or NULL */
};

lmo_status lmo_table_of_particles(const lmo_particles *particles, const char *name,
                                  lmo_table **out);

/* Checks an argument, which must have a column. */
lmo_status lmo_check_table(lmo_context *context, const lmo_table *table, const char *name);

static inline double lmo_cell(const lmo_column *column, int64_t row)
{
    const int64_t index = row * column->cells.row_stride;
    return column->cells.dtype == LMO_F32 ? (double)((const float *)column->cells.data)[index]
                                          : ((const double *)column->cells.data)[index];
}

/* A cell's place among the levels, or -1 if it has none. */
static inline int64_t lmo_code(const lmo_column *column, int64_t row)
{
    const double cell = lmo_cell(column, row);
    return cell >= 0 && cell < (double)column->level_count ? (int64_t)cell : -1;
}

static inline const char *lmo_name_or_none(const char *name)
{
    return name ? name : "";
}

/* For lmo_free(). An empty text gives NULL. */
lmo_status lmo_copy_text(lmo_context *context, const char *text, char **out);

/* Refuses, with a message that starts by naming the column and its table. */
#define LMO_REFUSE_COLUMN(table, column, ...)                                              \
    (lmo_set_message(lmo_context_of(table), __VA_ARGS__), lmo_blame_column(table, column), \
     LMO_ERROR_ARGUMENT)
void lmo_blame_column(const lmo_table *table, int64_t column);

#endif
