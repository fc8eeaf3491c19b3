/* Numbers in rows and columns: what every file is read into and written from. */
#ifndef FLOW_TABLE_H
#define FLOW_TABLE_H

#include <stdint.h>

typedef struct table {
    int64_t rows, cols;
    double *values; /* row by row */
    char **names;   /* of the columns, or NULL */
} table;

/* Zeros, under a copy of `names` unless that is NULL. */
table table_create(int64_t rows, int64_t cols, char *const *names);
table table_copy(const table *original);
void table_free(table *numbers);

static inline double *table_at(const table *numbers, int64_t row, int64_t col)
{
    return &numbers->values[row * numbers->cols + col];
}

#endif
