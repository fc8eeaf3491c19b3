/* Two tables, and what the library's comparison finds in them. */
#ifndef COMPARE_JOB_H
#define COMPARE_JOB_H

#include "options.h"
#include "table.h"

typedef struct side {
    table data;
    double *witness;
    int64_t *excess, excess_count; /* the rows most in excess, the most first */
} side;

typedef struct job {
    const options *given;
    side sides[2];
    lmo_context *context;
    lmo_task *task;
    bool differs;

    /* Of all the columns, with those that differ most first. */
    int64_t *columns;
    double *p_values, *gaps;
    const char **names; /* by their own numbers; "" for none */
    int64_t *places;    /* likewise: in the first file, from 1 */
} job;

/* `work` starts with its options and zeros, and needs freeing after a failure too. */
bool run_job(job *work);
void job_free(job *work);

/* Any figure of a job that has run. */
double figure_of(const job *work, lmo_figure figure);

/* A row's number among its file's, from 1, counting those that were dropped but not the header. */
int64_t row_number(const table *data, int64_t row);

/* A column's name, or else "column N" in `spare`. */
const char *column_title(const job *work, int64_t col, char spare[static 32]);

/* For free(): a column's values in rising order. A long one gives a sample of its rows. */
double *sorted_column(const table *data, int64_t col, int64_t *count);

/* The i-th of `count` rows that are spread over a table, whatever its order. */
int64_t spread_row(const table *data, int64_t i, int64_t count);

#endif
