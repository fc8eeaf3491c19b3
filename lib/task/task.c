/* The calls that every kind of task answers. */
#include "task/task.h"

#include "base/context.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void *lmo_task_allocate(lmo_context *context, const lmo_task_class *class, size_t size,
                        void (*dispose)(void *self))
{
    lmo_task *task = lmo_handle_create(context, size, dispose);
    if (task) {
        task->class = class;
        task->stage_end = 1;
    }
    return task;
}

void lmo_task_dispose(void *self)
{
    lmo_task *task = self;
    for (int t = 0; t < 2; t++)
        if (task->tables[t] && !task->tables[t]->particles)
            task->tables[t]->tasks--;
    void *handles[] = {task->work, task->data, task->tables[0], task->tables[1],
                       task->settings.norm};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++)
        lmo_release(handles[i]);
}

lmo_status lmo_task_take_data(lmo_task *task, lmo_task_data data, const char *first,
                              const char *second)
{
    lmo_context *context = lmo_context_of(task);
    const char *names[] = {first, second};
    for (int t = 0; t < 2 && names[t]; t++) {
        const lmo_particles *cloud = data.clouds[t];
        if (!cloud) {
            LMO_TRY(lmo_check_table(context, data.tables[t], names[t]));
            task->tables[t] = lmo_retain(data.tables[t]);
            task->tables[t]->tasks++;
            continue;
        }
        LMO_TRY(lmo_check_handle(context, cloud, names[t]));
        LMO_TRY(second ? lmo_check_undivided(cloud, names[t]) : LMO_OK);
        if (t > 0 && data.clouds[0])
            LMO_TRY(lmo_check_same_space(context, data.clouds[0]->measure.positions, first,
                                         cloud->measure.positions, names[t]));
        LMO_TRY(lmo_table_of_particles(cloud, names[t], &task->tables[t]));
        task->team = cloud->measure.team;
    }
    return LMO_OK;
}

lmo_status lmo_task_survey(lmo_task *task, bool trims, lmo_units units)
{
    lmo_data *data = task->data;
    LMO_TRY(lmo_data_survey(data, NULL, trims));
    LMO_TRY(task->settings.precision == LMO_F32 ? lmo_data_check_fits_f32(data) : LMO_OK);
    LMO_TRY(lmo_data_choose_units(data, data->cells[data->target].measure, units, true));
    return lmo_data_locate(data);
}

void lmo_task_say(lmo_task *task, const char *format, ...)
{
    const size_t used = strlen(task->verdict);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(task->verdict + used, sizeof task->verdict - used, format, arguments);
    va_end(arguments);
}

const char *lmo_task_verdict(const lmo_task *task)
{
    return task ? task->verdict : "";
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

static lmo_status prepare(lmo_task *task)
{
    LMO_TRY(lmo_context_start(lmo_context_of(task)));
    LMO_TRY(lmo_team_check_same(task->team, lmo_task_fingerprint(task), "their tasks' settings"));
    LMO_TRY(lmo_task_check_settings(task));
    lmo_release(task->work);
    lmo_release(task->data);
    task->work = task->data = NULL;
    if (task->tables[0])
        LMO_TRY(lmo_data_create(task->tables, NULL, task->class->uses, &task->data));
    return task->class->prepare(task);
}

lmo_status lmo_task_prepare(lmo_task *task)
{
    lmo_context *context = lmo_context_of(task);
    if (task->is_prepared)
        return lmo_context_start(context);
    if (task->is_working)
        return LMO_REFUSE(context, "the task has no results yet for its progress callback");
    task->is_working = true;
    const lmo_status status = lmo_team_agree(task->team, prepare(task));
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
    task->verdict[0] = '\0';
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
    if (task->was_stopped)
        lmo_task_say(task, "The run was stopped before its end.");
    else if (task->class->judge)
        task->class->judge(task);
    return LMO_OK;
}

lmo_outcome lmo_task_outcome(const lmo_task *task)
{
    return task ? task->outcome : LMO_OUTCOME_NONE;
}
