#include "run.h"

#include "allocate.h"
#include "interrupt.h"
#include "map.h"
#include "message.h"
#include "progress.h"
#include "report.h"

#include <math.h>

static const double seconds_between_saves = 60;

typedef struct watch {
    job *work;
    progress bar;
    bool is_stepping, has_failed;
    double steps_between_rows, saved_at;
} watch;

bool save_checkpoint(const job *work)
{
    return succeeded(work->context, lmo_task_save_file(work->task, work->given->checkpoint));
}

static double steps_between_rows(const job *work)
{
    if (!work->given->trace && !work->given->plot)
        return HUGE_VAL;
    /* On a large input, a measurement costs as much as several steps. */
    const bool is_large = choice_of(work, LMO_FIGURE_DISTANCE_SLICES) > 0 ||
                          choice_of(work, LMO_FIGURE_TOLERANCE) > 0;
    return fmax(1, ceil(choice_of(work, LMO_FIGURE_STEPS_PLANNED) / (is_large ? 100 : 1000)));
}

/* A row for the present step, in place of any that it has. */
static bool add_to_trace(job *work)
{
    table *trace = &work->trace;
    const double step = choice_of(work, LMO_FIGURE_STEPS_TAKEN);
    if (trace->rows == 0 || *table_at(trace, trace->rows - 1, TRACE_STEP) != step)
        trace->values = grow(trace->values, trace->rows++, TRACE_COLUMNS * sizeof(double));
    double *row = table_at(trace, trace->rows - 1, 0);
    row[TRACE_STEP] = step;
    return measure(work, work->traced, &row[TRACE_DISTANCE]);
}

static int on_progress(void *user, double done)
{
    watch *self = user;
    job *work = self->work;
    progress_show(&self->bar, done);
    if (!self->is_stepping)
        return 0;
    if (fmod(choice_of(work, LMO_FIGURE_STEPS_TAKEN), self->steps_between_rows) == 0)
        self->has_failed = !add_to_trace(work);
    if (work->given->checkpoint && seconds_now() - self->saved_at >= seconds_between_saves) {
        /* The run is worth more than its checkpoint. */
        if (!save_checkpoint(work))
            report_failure();
        self->saved_at = seconds_now();
    }
    return self->has_failed || is_interrupted();
}

static bool start_trace(job *work)
{
    double first;
    TRY(measure(work, LMO_FIGURE_OBJECTIVE, &first));
    work->traced = isnan(first) || is_map(work) ? LMO_FIGURE_DISTANCE : LMO_FIGURE_OBJECTIVE;
    char *names[] = {"step", work->traced == LMO_FIGURE_DISTANCE      ? "energy_distance"
                             : choice_of(work, LMO_FIGURE_BLUR) > 0   ? "sinkhorn"
                             : choice_of(work, LMO_FIGURE_LAMBDA) > 0 ? "drmmd"
                                                                      : "mmd_squared"};
    work->trace = table_create(0, TRACE_COLUMNS, names);
    return add_to_trace(work);
}

static bool take_steps(watch *self)
{
    job *work = self->work;
    const char *checkpoint = work->given->checkpoint;
    self->is_stepping = true;
    self->steps_between_rows = steps_between_rows(work);
    self->saved_at = seconds_now();
    defer_interrupts(checkpoint != NULL);
    const lmo_status status = lmo_task_run(work->task);
    progress_erase(&self->bar);
    TRY(!self->has_failed && succeeded(work->context, status));
    if (checkpoint && is_interrupted())
        return save_checkpoint(work) &&
               FAIL("interrupted and saved at step %.0f; to go on, add --resume %s",
                    choice_of(work, LMO_FIGURE_STEPS_TAKEN), checkpoint);
    return add_to_trace(work);
}

bool run_job(job *work)
{
    watch self = {work, progress_start(), .is_stepping = false};
    const char *resume = work->given->resume;
    double planned;
    bool ok = succeeded(work->context, lmo_task_set_progress(work->task, on_progress, &self)) &&
              (!resume || succeeded(work->context, lmo_task_load_file(work->task, resume))) &&
              measure(work, LMO_FIGURE_STEPS_PLANNED, &planned);
    progress_erase(&self.bar);
    ok = ok && take_columns(work) && check_has_map(work) && report_choices(work) &&
         start_trace(work) && take_steps(&self);
    lmo_task_set_progress(work->task, NULL, NULL);
    return ok;
}
