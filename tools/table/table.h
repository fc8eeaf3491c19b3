/* A file's table: what each cell is. The library decides what each column means. */
#ifndef TOOLS_TABLE_H
#define TOOLS_TABLE_H

#include <lmo/table.h>
#include <stdbool.h>

typedef enum column_role {
    COLUMN_IGNORED, /* its cells are not read */
    COLUMN_TEXT,
    COLUMN_NUMBERS, /* or nothing so far */
    COLUMN_WEIGHT
} column_role;

/* Distinct texts, and a hash table of their places plus 1. */
typedef struct levels {
    char **texts;
    int64_t count, *slots;
} levels;

typedef struct table_column {
    char *name; /* "" for none */
    column_role role;
    bool is_chosen;    /* by --columns */
    bool is_batch;     /* by --batch-column or --group-column: it is read, and does not count */
    bool is_group;     /* by the second of those */
    bool is_filled;    /* some cell of it is not empty */
    bool has_no_codes; /* digits with leading zeros are numbers in it */
    levels text;
    char *stray; /* the fault to report, if its text proves to be mostly numbers; or NULL */

    /* As the library tells them. Until then the numbers have the places, in their order. */
    lmo_column_kind kind;
    int64_t place;
} table_column;

typedef struct table {
    int64_t rows, width;
    double *values;  /* row by row: a number, the place of a text, or NaN for a missing cell */
    float *singles;  /* in their place, for a .npy file of float32 */
    double *weights; /* as given, or NULL; none is negative, and one is positive */
    table_column *columns;
    bool has_header, header_is_comment;
    bool has_missing; /* some cell of a text file was read as missing */
    const char *path;
    lmo_table *handle; /* which borrows the cells; NULL until it is loaded */

    bool has_cells; /* the text of each is kept, to be written back */
    char *cells;    /* each with its terminator, row by row */
    size_t cells_size, cells_capacity;
    size_t *cell_starts;  /* of each row */
    char decimal;         /* the mark in that text, or 0 */
    char integer_type[3]; /* of a .npy file, such as "i8"; or "" */

    int64_t *dropped; /* the file's incomplete rows, rising from 0 */
    int64_t dropped_count;
    int64_t empty_count; /* of rows with nothing in any cell, which are not among those */

    void *storage;      /* that holds the values, if they do not start it */
    size_t mapped_size; /* of that, or 0 if it is allocated */
} table;

/* Zeros, under a copy of `names` unless that is NULL. */
table table_create(int64_t rows, int64_t width, char *const *names);
void table_free(table *data);

/* Copies as many of the `count` names as there are columns from `first` on. */
void table_name_columns(table *data, int64_t first, char *const *names, int64_t count);

/* Each array has an entry for each column. `cells` is read only if the table keeps them. */
void table_add_row(table *data, const double *values, char *const *cells);

/* The place of a text among a column's, to which it is added if it is new. */
int64_t level_of(levels *known, const char *text);

/* The same without adding it: -1 if it is new. */
int64_t find_level(const levels *known, const char *text);

/* Leaves out and counts the rows that lack a number or a weight. */
void table_drop_incomplete(table *data);

/* Turns `singles` into `values`. */
void table_widen(table *data);

/* A column without a name or any content, which counts for nothing and is not written. */
static inline bool is_margin(const table *data, int64_t col)
{
    return !data->columns[col].is_filled && !*data->columns[col].name;
}

/* Whether the task takes it as a number. */
static inline bool is_coordinate(const table_column *column)
{
    return column->place >= 0 && column->kind == LMO_COLUMN_NUMBER;
}

static inline lmo_view table_view(const table *data)
{
    return data->singles ? lmo_view_f32(data->singles, data->rows, data->width)
                         : lmo_view_f64(data->values, data->rows, data->width);
}

static inline double view_at(lmo_view view, int64_t row, int64_t col)
{
    const int64_t index = row * view.row_stride + col * view.col_stride;
    return view.dtype == LMO_F32 ? (double)((const float *)view.data)[index]
                                 : ((const double *)view.data)[index];
}

static inline double *table_at(const table *data, int64_t row, int64_t col)
{
    return &data->values[row * data->width + col];
}

#endif
