#include "run.h"

#include "allocate.h"
#include "checkpoint.h"
#include "interrupt.h"
#include "message.h"
#include "progress.h"

#include <inttypes.h>

static const double seconds_between_saves = 60;

static int64_t steps_between_rows(const problem *task)
{
    const options *given = task->given;
    if (!given->trace && !given->plot)
        return INT64_MAX;
    /* On a large input, a measurement costs as much as several steps. */
    const int64_t most_rows = task->sums.gauge_slices > 0 || task->sums.tolerance > 0 ? 100 : 1000;
    return 1 + (given->steps - 1) / most_rows;
}

static bool add_to_trace(const problem *task, int64_t step, table *trace)
{
    trace->values = grow(trace->values, trace->rows, TRACE_COLUMNS * sizeof(double));
    double *row = table_at(trace, trace->rows++, 0);
    row[TRACE_STEP] = (double)step;
    return measure_distance(task, &row[TRACE_DISTANCE]);
}

static bool take_steps(const problem *task, const plan *legs, int64_t *step, table *trace)
{
    const options *given = task->given;
    const int64_t every = steps_between_rows(task);
    progress bar = progress_start();
    double saved_at = seconds_now();
    bool ok = true;
    while (ok && *step < given->steps && !is_interrupted()) {
        const leg *now = leg_at(legs, *step);
        ok = succeeded(task, lmo_stepper_run(now->stepper, now->objective, 1));
        progress_show(&bar, (double)++*step / (double)given->steps);
        if (ok && (*step % every == 0 || *step == given->steps))
            ok = add_to_trace(task, *step, trace);
        if (ok && given->checkpoint && seconds_now() - saved_at >= seconds_between_saves) {
            if (!save_checkpoint(given->checkpoint, task, legs, *step))
                report_failure(); /* the run is worth more than its checkpoint */
            saved_at = seconds_now();
        }
    }
    progress_erase(&bar);
    return ok;
}

bool run_steps(const problem *task, const plan *legs, int64_t step, table *trace)
{
    const options *given = task->given;
    char *names[] = {"step", given->objective == OBJECTIVE_DRMMD ? "drmmd" : "mmd_squared"};
    *trace = table_create(0, TRACE_COLUMNS, names);
    TRY(add_to_trace(task, step, trace));

    defer_interrupts(given->checkpoint != NULL);
    const bool ok = take_steps(task, legs, &step, trace) &&
                    (!is_interrupted() || save_checkpoint(given->checkpoint, task, legs, step));
    defer_interrupts(false);
    if (ok && given->checkpoint && is_interrupted())
        return FAIL("interrupted and saved at step %" PRId64 "; to go on, add --resume %s", step,
                    given->checkpoint);
    return ok;
}
