/* What every kind of task shares: the handle, its settings, and the table that a kind fills. */
#ifndef LMO_TASK_TASK_H
#define LMO_TASK_TASK_H

#include "base/handle.h"
#include "base/reporter.h"
#include "base/team.h"
#include "kernel/kernel.h"

#include <lmo/task.h>

/* The settings, as bits. A kind of task keeps any others in its own struct. */
enum {
    LMO_TASK_SEED = 1 << 0,
    LMO_TASK_UNITS = 1 << 1,
    LMO_TASK_KERNEL = 1 << 2,
    LMO_TASK_OBJECTIVE = 1 << 3,
    LMO_TASK_LAMBDA = 1 << 4,
    LMO_TASK_STEPS = 1 << 5,
    LMO_TASK_NORM = 1 << 6,
    LMO_TASK_STEP_SIZE = 1 << 7,
    LMO_TASK_MOMENTUM = 1 << 8,
    LMO_TASK_PRECISION = 1 << 9,
    LMO_TASK_EXACT = 1 << 10,
    LMO_TASK_SLICES = 1 << 11,
    LMO_TASK_TOLERANCE = 1 << 12,
    LMO_TASK_REAL_ROWS = 1 << 13,
    LMO_TASK_WEIGHTED = 1 << 14,
};

/* One that was not given is 0, but for the kernel, which is then energy. */
typedef struct lmo_task_settings {
    int given; /* the bits */
    uint64_t seed;
    lmo_units units;
    lmo_radial kernel;
    lmo_task_objective objective;
    double lambda;
    int64_t steps;
    lmo_norm *norm;
    int32_t tau;
    double step_size, momentum;
    lmo_dtype precision;
    bool exact;
    int64_t slices;
    double tolerance;
    bool real_rows, weighted;
} lmo_task_settings;

/* The entries run with the context's threads started and the task kept alive. */
typedef struct lmo_task_class {
    const char *name; /* with its article */
    int settings;     /* the bits that it takes */
    /* Runs before any other entry, and again only if it failed. */
    lmo_status (*prepare)(lmo_task *self);
    /* Leaves the outcome, which starts as LMO_OUTCOME_STEPS_DONE, alone or changes it. */
    lmo_status (*run)(lmo_task *self, lmo_outcome *outcome);
    /* Leaves the value, which starts as NaN, alone if the figure does not apply. */
    lmo_status (*measure)(lmo_task *self, lmo_figure figure, double *value);
    /* The d scales of the columns, of which a constant one's may be 0. Optional. */
    lmo_array (*scales)(const lmo_task *self);
} lmo_task_class;

/* The first member of each kind's struct. */
struct lmo_task {
    lmo_handle handle;
    const lmo_task_class *class;
    lmo_team *team; /* over which the data is split, or NULL */
    lmo_task_settings settings;
    lmo_progress_fn progress;
    void *progress_user;
    double stage_begin, stage_end; /* the shares of the whole work between which a stage lies */
    bool is_prepared, is_working, was_stopped;
    /* The last run was stopped as it prepared. So preparing for a reader skips all that is slow. */
    bool is_draft;
    lmo_outcome outcome;
};

/* lmo_handle_create() for a task's struct. `dispose` ends by calling lmo_task_dispose(). */
void *lmo_task_allocate(lmo_context *context, const lmo_task_class *class, size_t size,
                        void (*dispose)(void *self));
void lmo_task_dispose(void *self);

static inline bool lmo_task_has(const lmo_task *task, int settings)
{
    return (task->settings.given & settings) != 0;
}

/* Opens a function that only this kind of task has, such as "has no `what`" describes. */
lmo_status lmo_task_check_class(const lmo_task *task, const lmo_task_class *class,
                                const char *what);

/* Refuses to change the setting `name` of a task that is prepared. */
lmo_status lmo_task_check_unprepared(const lmo_task *task, const char *name);

/* Starts the threads, and prepares the task if need be. The caller keeps it alive with LMO_KEEP. */
lmo_status lmo_task_prepare(lmo_task *task);

/* Makes the next preparation a whole one, which a run or a checkpoint needs. */
static inline void lmo_task_drop_draft(lmo_task *task)
{
    task->is_prepared &= !task->is_draft;
    task->is_draft = false;
}

static inline void lmo_task_begin_stage(lmo_task *task, double begin, double end)
{
    task->stage_begin = begin;
    task->stage_end = end;
}

/* Tells the user that this share of the stage is done. It fails if they want a stop, which
 * lmo_task_run() turns into an outcome. It is collective. */
lmo_status lmo_task_report(lmo_task *task, double done);
lmo_reporter lmo_task_reporter(lmo_task *task);

/* Checks a span of either precision against the shape of f64 results, and writes them to it. */
lmo_status lmo_task_deliver(lmo_context *context, lmo_span to, lmo_array from, const char *name);

#endif
