#include "report.h"

#include "allocate.h"
#include "message.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_SHARES = 12
};

static const char hint[] = "pass --exact for exact sums";

const char *distance_name(const job *work)
{
    if (work->traced == LMO_FIGURE_DISTANCE)
        return "Energy distance";
    if (choice_of(work, LMO_FIGURE_BLUR) > 0)
        return "Sinkhorn divergence";
    return choice_of(work, LMO_FIGURE_LAMBDA) > 0 ? "DrMMD" : "MMD²";
}

static void report_start(const job *work)
{
    const options *given = work->given;
    const table *target = &work->target;
    const int64_t cols = (int64_t)choice_of(work, LMO_FIGURE_COLUMNS);
    if (!given->target)
        note("Aligning %" PRId64 " x %" PRId64 " points in %.0f batches", work->source.rows, cols,
             choice_of(work, LMO_FIGURE_BATCHES));
    else if (given->source)
        note("Moving %" PRId64 " x %" PRId64 " points onto %" PRId64 " x %" PRId64,
             work->source.rows, cols, target->rows, cols);
    else
        note("Summarising %" PRId64 " x %" PRId64 " points by %" PRId64 "%s%s", target->rows, cols,
             given->count, given->task.rows ? " of their rows" : "",
             given->task.weighted ? ", with weights" : "");
}

static int kernel_of(const job *work)
{
    const task_flags *given = &work->given->task;
    const bool is_smooth = given->bandwidth > 0 || choice_of(work, LMO_FIGURE_LAMBDA) > 0;
    return given->kernel ? given->kernel : is_smooth ? LMO_KERNEL_GAUSSIAN : LMO_KERNEL_ENERGY;
}

static void report_objective(const job *work)
{
    const char *kernel = kernel_names[kernel_of(work) - LMO_KERNEL_ENERGY];
    const double bandwidth = choice_of(work, LMO_FIGURE_BANDWIDTH);
    const double lambda = choice_of(work, LMO_FIGURE_LAMBDA);
    if (lambda > 0)
        note("Objective: DrMMD, %s kernel, bandwidth %g, lambda %g", kernel, bandwidth, lambda);
    else if (kernel_of(work) > LMO_KERNEL_ENERGY)
        note("Objective: MMD, %s kernel, bandwidth %g", kernel, bandwidth);
    else
        note("Objective: MMD, %s kernel", kernel);
}

bool report_choices(const job *work)
{
    report_start(work);
    if (!work->given->task.standardise && choice_of(work, LMO_FIGURE_STANDARDISED) > 0)
        note("Units: standardised, as the columns share no unit; --no-standardise keeps "
             "them");
    if (work->given->aligns)
        return true;
    const double blur = choice_of(work, LMO_FIGURE_BLUR);
    if (is_map(work))
        note("Method: a smooth map; --form flow lands on the target's own points instead");
    else if (blur > 0)
        note("Objective: Sinkhorn divergence, blur %g", blur);
    if (blur > 0)
        return true;
    report_objective(work);
    lmo_method method;
    const lmo_status status = lmo_task_method(work->task, &method);
    if (status == LMO_ERROR_MEMORY && choice_of(work, LMO_FIGURE_LAMBDA) > 0)
        return FAIL("%s; --form flow needs little memory", lmo_context_message(work->context));
    TRY(succeeded(work->context, status));
    const double tolerance = choice_of(work, LMO_FIGURE_TOLERANCE);
    const double batch = choice_of(work, LMO_FIGURE_MINIBATCH),
                 rank = choice_of(work, LMO_FIGURE_RANK);
    if (method == LMO_METHOD_SLICED)
        note("Sums: sliced, along %.0f random directions a step; %s",
             choice_of(work, LMO_FIGURE_SLICES), hint);
    else if (method == LMO_METHOD_GRID)
        note("Sums: on a grid, to a tolerance of %g; %s", tolerance, hint);
    else if (batch > 0)
        note("Sums: over minibatches of about %.0f rows; %s", batch, hint);
    else if (method == LMO_METHOD_SORTED)
        note("Sums: exact, by sorting");
    else if (method == LMO_METHOD_DIRECT)
        note("Sums: exact, over all pairs");
    else if (method == LMO_METHOD_DEVICE)
        note("Sums: exact, over all pairs, on %s", lmo_context_device(work->context));
    else
        note("Sums: over near pairs, to a tolerance of %g; %s", tolerance, hint);
    if (rank < (double)work->target.rows)
        note("Target: factored to rank %.0f, for a tolerance of %g; %s", rank, tolerance, hint);
    return true;
}

static void report_distance(const job *work)
{
    const table *trace = &work->trace;
    const double *first = table_at(trace, 0, 0), *last = table_at(trace, trace->rows - 1, 0);
    const bool is_energy =
        work->traced == LMO_FIGURE_DISTANCE ||
        (kernel_of(work) <= LMO_KERNEL_ENERGY && isnan(choice_of(work, LMO_FIGURE_BLUR)));
    const char *how =
        is_energy && choice_of(work, LMO_FIGURE_DISTANCE_SLICES) > 0 ? ", estimated by slices" : "";
    if (work->given->task.rows) {
        note("%s%s: %.6g", distance_name(work), how, last[TRACE_DISTANCE]);
        return;
    }
    char change[64] = "";
    if (last[TRACE_DISTANCE] > first[TRACE_DISTANCE])
        snprintf(change, sizeof change, ": farther than it began%s",
                 work->given->task.step_size > 0 ? ", so lower --step-size" : "");
    else if (last[TRACE_DISTANCE] == 0 && first[TRACE_DISTANCE] > 0)
        snprintf(change, sizeof change, ": too small to measure");
    else if (last[TRACE_DISTANCE] < first[TRACE_DISTANCE])
        snprintf(change, sizeof change, ": %.3g times lower",
                 first[TRACE_DISTANCE] / last[TRACE_DISTANCE]);
    note("%s%s: %.6g at step %.0f, %.6g at step %.0f%s", distance_name(work), how,
         first[TRACE_DISTANCE], first[TRACE_STEP], last[TRACE_DISTANCE], last[TRACE_STEP], change);
}

static bool report_shares(const job *work)
{
    const int64_t rows = (int64_t)choice_of(work, LMO_FIGURE_POPULATIONS) + 1;
    const int64_t cols = work->given->target ? 2 : (int64_t)choice_of(work, LMO_FIGURE_BATCHES);
    double *shares = allocate(rows * cols, sizeof *shares);
    const bool ok = succeeded(work->context,
                              lmo_task_read_shares(work->task, lmo_span_f64(shares, rows, cols)));
    for (int64_t row = 0; ok && row + 1 < rows; row++) {
        char line[8 * MOST_SHARES] = "";
        for (int64_t col = 0; col < cols && col < MOST_SHARES; col++)
            snprintf(line + strlen(line), 8, " %5.1f%%", 100 * shares[row * cols + col]);
        note("Population %" PRId64 ", in %s:%s%s", row + 1,
             work->given->target ? "the source and the target" : "each batch", line,
             cols > MOST_SHARES ? " ..." : "");
    }
    free(shares);
    return ok;
}

bool report_end(const job *work)
{
    if (is_quiet())
        return true;
    if (work->given->target)
        report_distance(work);
    double figure;
    TRY(measure(work, work->given->source ? LMO_FIGURE_DISPLACEMENT : LMO_FIGURE_JOINT_RANDOM_ROWS,
                &figure));
    if (work->given->source)
        note("Mean squared displacement: %.6g", figure);
    else
        note("As close to the data as about %.0f random rows, and in its worst column or direction "
             "as %.0f",
             figure, choice_of(work, LMO_FIGURE_RANDOM_ROWS));
    if (is_map(work) && isfinite(choice_of(work, LMO_FIGURE_BLUR)))
        note("The map matches detail down to a blur of %.3g; --blur sets that",
             choice_of(work, LMO_FIGURE_BLUR));
    TRY(!work->given->aligns || report_shares(work));
    note("%s", lmo_task_verdict(work->task));
    return true;
}
