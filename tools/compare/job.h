/* Two tables, and what the library's comparison finds in them. */
#ifndef COMPARE_JOB_H
#define COMPARE_JOB_H

#include "options.h"
#include "table.h"

typedef struct side {
    table data;
    double *witness;
    int64_t *excess, excess_count; /* the rows most in excess, the most first */
    int64_t *placed;               /* the column at each of the task's places */
} side;

typedef struct job {
    const options *given;
    side sides[2];
    lmo_context *context;
    lmo_task *task;
    bool differs, fails, is_misused;

    /* The places of the columns that count, with those that differ most first. */
    int64_t count, *places;
    double *p_values, *gaps;
} job;

/* `work` starts with its options and zeros, and needs freeing after a failure too. */
bool run_job(job *work);
void job_free(job *work);

/* Any figure of a job that has run. */
double figure_of(const job *work, lmo_figure figure);

/* A row's number among its file's, from 1, counting those that were dropped but not the header. */
int64_t row_number(const table *data, int64_t row);

/* A sample's column of this rank: its number in the file, and the column itself. */
static inline int64_t ranked(const job *work, int sample, int64_t rank)
{
    return work->sides[sample].placed[work->places[rank]];
}

static inline const table_column *ranked_column(const job *work, int sample, int64_t rank)
{
    return &work->sides[sample].data.columns[ranked(work, sample, rank)];
}

/* Its name in either file, or ""; and that, or else "column N" in `spare`. */
const char *column_name(const job *work, int64_t rank);
const char *column_title(const job *work, int64_t rank, char spare[static 32]);

/* Whether both files hold it as numbers. */
bool has_numbers(const job *work, int64_t rank);

#endif
