/* The tables of a run, and the library's task on them. */
#ifndef FLOW_JOB_H
#define FLOW_JOB_H

#include "options.h"
#include "table.h"

enum {
    TRACE_STEP,
    TRACE_DISTANCE,
    TRACE_COLUMNS
};

typedef struct job {
    const options *given;
    table source, target; /* the source is empty for a summary */
    lmo_context *context;
    lmo_task *task;

    lmo_figure traced; /* the figure that the report and the trace follow */
    table trace;
    lmo_span points;
    double *weights; /* of a weighted summary */
    int64_t *rows;   /* of a summary by real rows */
} job;

/* Has the library judge the flags, on a table of one point, so that no file need be read first. */
bool check_flags(const options *given);

/* `work` starts with its options and zeros, and needs freeing after a failure too. */
bool job_create(job *work);
void job_free(job *work);

bool measure(const job *work, lmo_figure figure, double *value);

/* One of the task's choices, which it can always tell once it is prepared. */
double choice_of(const job *work, lmo_figure figure);

/* Prepares the task, and notes what it makes of each table's columns. */
bool take_columns(job *work);

/* Whether the prepared task is a smooth map. */
bool is_map(const job *work);

/* The part of read_result() that a job without a task needs. */
void allocate_points(job *work, int64_t count, int64_t cols);

bool read_result(job *work);

#endif
