/* A table: the coordinates of its rows, and the weights and labels that stood beside them. */
#ifndef TOOLS_TABLE_H
#define TOOLS_TABLE_H

#include <lmo/array.h>
#include <stdbool.h>

typedef enum column_role {
    COLUMN_OPEN,    /* no cell so far was a number or text */
    COLUMN_AMOUNTS, /* the likes of $5, which are refused unless text follows */
    COLUMN_TEXT,
    COLUMN_INDEX,
    COLUMN_IGNORED,
    COLUMN_WEIGHT, /* which is kept as a label too */
    COLUMN_COORDINATE
} column_role;

/* One of the file's columns. All but the coordinates are labels. */
typedef struct table_column {
    char *name; /* "" for none */
    column_role role;
    bool is_filled;     /* some label of it is not empty */
    int64_t coordinate; /* its place in a row of values */
} table_column;

typedef struct table {
    int64_t rows, cols; /* of the coordinates, which are finite */
    double *values;     /* row by row */
    float *singles;     /* in their place, for a .npy file of float32 */
    double *weights;    /* as given, or NULL; none is negative, and one is positive */

    int64_t width;
    table_column *columns;
    bool has_header, header_is_comment;

    char *labels;         /* each with its terminator, row by row */
    bool has_cells;       /* the coordinates' own text is among the labels */
    char decimal;         /* the mark in that text, or 0 */
    char integer_type[3]; /* of a .npy file, such as "i8"; or "" */
    size_t labels_size, labels_capacity;
    size_t *label_starts; /* of each row */

    int64_t *dropped; /* the file's incomplete rows, rising from 0 */
    int64_t dropped_count;
    int64_t empty_count; /* of rows with nothing in any cell, which are not among those */

    void *storage;      /* that holds the coordinates, if they do not start it */
    size_t mapped_size; /* of that, or 0 if it is allocated */
} table;

/* Zeros, under a copy of `names` unless that is NULL. */
table table_create(int64_t rows, int64_t cols, char *const *names);
void table_free(table *data);

/* Copies as many of the `count` names as there are columns from `first` on. */
void table_name_columns(table *data, int64_t first, char *const *names, int64_t count);

/* Numbers the coordinates in the file's order. Adding the first row does so too. */
void table_number_coordinates(table *data);

/* Each array has an entry for each of the file's columns. Labels come from `cells`. Without
 * `numbers`, the row is counted as dropped. */
void table_add_row(table *data, const double *numbers, char *const *cells);

/* Counts all the rows so far as dropped, so that roles may change. */
void table_drop_all(table *data);

/* Turns `singles` into `values`. */
void table_widen(table *data);

/* The header of a coordinate, or "". It searches the columns. */
const char *coordinate_name(const table *data, int64_t coordinate);

/* A column without a name or any content, which outputs leave out. */
static inline bool is_margin(const table *data, int64_t col)
{
    const table_column *each = &data->columns[col];
    return each->role != COLUMN_COORDINATE && !each->is_filled && !*each->name;
}

/* The coordinates, ready for lmo_particles_wrap(). */
static inline lmo_span table_span(const table *data)
{
    return data->singles ? lmo_span_f32(data->singles, data->rows, data->cols)
                         : lmo_span_f64(data->values, data->rows, data->cols);
}

static inline lmo_view table_view(const table *data)
{
    return lmo_view_of(table_span(data));
}

static inline double view_at(lmo_view view, int64_t row, int64_t col)
{
    const int64_t index = row * view.row_stride + col * view.col_stride;
    return view.dtype == LMO_F32 ? (double)((const float *)view.data)[index]
                                 : ((const double *)view.data)[index];
}

static inline double *table_at(const table *data, int64_t row, int64_t col)
{
    return &data->values[row * data->cols + col];
}

#endif
