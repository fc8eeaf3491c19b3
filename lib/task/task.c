/* The calls that every kind of task answers. */
#include "task/task.h"

#include "base/context.h"
#include "base/view.h"

#include <math.h>

void *lmo_task_allocate(lmo_context *context, const lmo_task_class *class, size_t size,
                        void (*dispose)(void *self))
{
    lmo_task *task = lmo_handle_create(context, size, dispose);
    if (task) {
        task->class = class;
        task->settings.kernel.kind = LMO_KERNEL_ENERGY;
        task->stage_end = 1;
    }
    return task;
}

void lmo_task_dispose(void *self)
{
    lmo_release(((lmo_task *)self)->settings.norm);
}

void lmo_task_destroy(lmo_task *task)
{
    lmo_release(task);
}

lmo_status lmo_task_check_class(const lmo_task *task, const lmo_task_class *class, const char *what)
{
    LMO_TRY(lmo_check_self(task, "task"));
    if (task->class != class)
        return LMO_FAIL(lmo_context_of(task), LMO_ERROR_UNSUPPORTED, "%s has no %s",
                        task->class->name, what);
    return LMO_OK;
}

lmo_status lmo_task_set_progress(lmo_task *task, lmo_progress_fn progress, void *user)
{
    LMO_TRY(lmo_check_self(task, "task"));
    task->progress = progress;
    task->progress_user = user;
    return LMO_OK;
}

lmo_status lmo_task_report(lmo_task *task, double done)
{
    lmo_context *context = lmo_context_of(task);
    LMO_TRY(lmo_check_interrupt(context));
    const double share = task->stage_begin + done * (task->stage_end - task->stage_begin);
    const int code = task->progress ? task->progress(task->progress_user, share) : 0;
    if (code != 0)
        context->callback_code = code;
    task->was_stopped = code != 0;
    LMO_TRY(lmo_team_any(task->team, &task->was_stopped));
    if (task->was_stopped)
        return LMO_FAIL(context, LMO_ERROR_INTERRUPTED, "the progress callback stopped the task");
    return LMO_OK;
}

static lmo_status report(void *task, double done)
{
    return lmo_task_report(task, done);
}

lmo_reporter lmo_task_reporter(lmo_task *task)
{
    return (lmo_reporter){lmo_context_of(task), report, task, task->progress != NULL};
}

lmo_status lmo_task_prepare(lmo_task *task)
{
    lmo_context *context = lmo_context_of(task);
    if (task->is_prepared)
        return lmo_context_start(context);
    if (task->is_working)
        return LMO_REFUSE(context, "the task has no results yet for its progress callback");
    task->is_working = true;
    lmo_status status = lmo_context_start(context);
    if (status == LMO_OK)
        status = task->class->prepare(task);
    status = lmo_team_agree(task->team, status);
    task->is_working = false;
    task->is_prepared = status == LMO_OK;
    return status;
}

lmo_status lmo_task_run(lmo_task *task)
{
    LMO_TRY(lmo_check_self(task, "task"));
    if (task->is_working)
        return LMO_REFUSE(lmo_context_of(task), "a task cannot run from its own callback");
    LMO_KEEP(kept, task);
    lmo_outcome outcome = LMO_OUTCOME_STEPS_DONE;
    task->outcome = LMO_OUTCOME_NONE;
    task->was_stopped = false;
    lmo_task_drop_draft(task);
    lmo_status status = lmo_task_prepare(task);
    task->is_draft = task->was_stopped;
    if (status == LMO_OK) {
        task->is_working = true;
        status = lmo_team_agree(task->team, task->class->run(task, &outcome));
        task->is_working = false;
    }
    if (!task->was_stopped)
        LMO_TRY(status);
    task->outcome = task->was_stopped ? LMO_OUTCOME_STOPPED : outcome;
    return LMO_OK;
}

lmo_outcome lmo_task_outcome(const lmo_task *task)
{
    return task ? task->outcome : LMO_OUTCOME_NONE;
}

lmo_status lmo_task_measure(lmo_task *task, lmo_figure figure, double *value)
{
    LMO_TRY(lmo_check_self(task, "task"));
    lmo_context *context = lmo_context_of(task);
    LMO_TRY(lmo_check_pointer(context, value, "value"));
    if (figure < LMO_FIGURE_DISTANCE || figure == LMO_FIGURE_MAX_ENUM)
        return LMO_REFUSE(context, "figure is %d, which is no lmo_figure", (int)figure);
    LMO_KEEP(kept, task);
    LMO_TRY(lmo_task_prepare(task));
    double found = NAN;
    LMO_TRY(lmo_team_agree(task->team, task->class->measure(task, figure, &found)));
    *value = found;
    return LMO_OK;
}

lmo_status lmo_task_deliver(lmo_context *context, lmo_span to, lmo_array from, const char *name)
{
    LMO_TRY(lmo_check_span(context, to, name));
    LMO_SCRATCH(scratch, context);
    const lmo_array converted =
        lmo_scratch_take_array(&scratch, from.rows, from.cols, (lmo_dtype)to.dtype);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_check_span_like(context, to, converted, name));
    lmo_array_copy(context, converted, from);
    LMO_TRY(lmo_check_finite(context, converted, LMO_ERROR_NUMERICAL, name));
    lmo_scatter(context, to, converted);
    return LMO_OK;
}

lmo_status lmo_task_read_scales(lmo_task *task, lmo_span scales)
{
    LMO_TRY(lmo_check_self(task, "task"));
    LMO_TRY(lmo_task_check_class(task, task->class->scales ? task->class : NULL, "scales"));
    LMO_KEEP(kept, task);
    LMO_TRY(lmo_task_prepare(task));
    LMO_SCRATCH(scratch, lmo_context_of(task));
    const lmo_array own = task->class->scales(task);
    const lmo_array positive = lmo_scratch_take_like(&scratch, own);
    LMO_TRY(scratch.status);
    for (int64_t col = 0; col < own.cols; col++) {
        const double scale = lmo_array_get(own, 0, col);
        lmo_array_set(positive, 0, col, scale > 0 ? scale : 1);
    }
    return lmo_task_deliver(scratch.context, scales, positive, "scales");
}
