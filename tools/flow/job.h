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

/* `work` starts with its options and zeros, and needs freeing after a failure too. */
bool job_create(job *work);
void job_free(job *work);

/* False, with the library's message as the failure, unless `status` is LMO_OK. */
bool succeeded(const job *work, lmo_status status);

bool measure(const job *work, lmo_figure figure, double *value);

/* One of the task's choices, which it can always tell once it is prepared. */
double choice_of(const job *work, lmo_figure figure);

/* Whether the prepared task is a smooth map. */
bool is_map(const job *work);

/* The parts of job_create() and read_result() that a job without a task needs. */
bool create_context(job *work);
void allocate_points(job *work, int64_t count, int64_t cols);

bool read_result(job *work);

#endif
