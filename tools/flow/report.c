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

void report_method(const problem *task)
{
    const char *hint = "pass --exact for exact sums";
    switch (lmo_objective_method(task->objective)) {
    case LMO_METHOD_SLICED:
        note("Sums: sliced, along %" PRId64 " random directions a step; %s", task->sums.step_slices,
             hint);
        break;
    case LMO_METHOD_GRID:
        note("Sums: on a grid, to a tolerance of %g; %s", task->sums.tolerance, hint);
        break;
    case LMO_METHOD_SORTED:
        note("Sums: exact, by sorting");
        break;
    default:
        note("Sums: exact, over all pairs");
    }
    const int64_t rank = lmo_objective_rank(task->objective);
    if (rank > 0 && rank < task->clouds->target.points.rows)
        note("Target: factored to rank %" PRId64 ", for a tolerance of %g; %s", rank,
             task->sums.tolerance, hint);
}

void report_end(const problem *task, const table *trace)
{
    const double *first = table_at(trace, 0, 0), *last = table_at(trace, trace->rows - 1, 0);
    char change[64] = "";
    if (last[TRACE_DISTANCE] > first[TRACE_DISTANCE])
        snprintf(change, sizeof change, ": farther than it began");
    else if (last[TRACE_DISTANCE] == 0 && first[TRACE_DISTANCE] > 0)
        snprintf(change, sizeof change, ": too small to measure");
    else if (last[TRACE_DISTANCE] < first[TRACE_DISTANCE])
        snprintf(change, sizeof change, ": %.3g times lower",
                 first[TRACE_DISTANCE] / last[TRACE_DISTANCE]);
    const bool is_estimate = lmo_objective_method(task->gauge) == LMO_METHOD_SLICED;
    note("%s%s: %.6g at step %.0f, %.6g at step %.0f%s", distance_name(task->given),
         is_estimate ? ", estimated by slices" : "", first[TRACE_DISTANCE], first[TRACE_STEP],
         last[TRACE_DISTANCE], last[TRACE_STEP], change);
}
