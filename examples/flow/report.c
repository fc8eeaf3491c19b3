#include "report.h"

#include "message.h"
#include "run.h"

#include <inttypes.h>
#include <stdio.h>

void report_start(const problem *task)
{
    const options *given = task->given;
    const int64_t count = task->clouds->source.points.rows;
    const table *target = &task->clouds->target.points;
    if (given->source)
        note("Moving %" PRId64 " x %" PRId64 " points onto %" PRId64 " x %" PRId64, count,
             target->cols, target->rows, target->cols);
    else
        note("Summarising %" PRId64 " x %" PRId64 " points by %" PRId64, target->rows, target->cols,
             count);

    const char *kernel = kernel_name((lmo_kernel_kind)given->kernel);
    if (given->objective == OBJECTIVE_DRMMD)
        note("Objective: DrMMD, %s kernel, bandwidth %g, lambda %g", kernel, task->bandwidth,
             given->lambda);
    else if (given->kernel != LMO_KERNEL_ENERGY)
        note("Objective: MMD, %s kernel, bandwidth %g", kernel, task->bandwidth);
    else
        note("Objective: MMD, %s kernel", kernel);
}

void report_end(const problem *task, const table *trace)
{
    const double *first = table_at(trace, 0, 0), *last = table_at(trace, trace->rows - 1, 0);
    char change[64] = "";
    if (last[TRACE_DISTANCE] > first[TRACE_DISTANCE])
        snprintf(change, sizeof change, ": farther than it began");
    else if (last[TRACE_DISTANCE] > 0 && trace->rows > 1)
        snprintf(change, sizeof change, ": %.3g times lower",
                 first[TRACE_DISTANCE] / last[TRACE_DISTANCE]);
    note("%s: %.6g at step %.0f, %.6g at step %.0f%s", distance_name(task->given),
         first[TRACE_DISTANCE], first[TRACE_STEP], last[TRACE_DISTANCE], last[TRACE_STEP], change);
}
