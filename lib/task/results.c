/* The results that any kind of task may have. */
#include "task/task.h"

#include "base/view.h"

#include <math.h>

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
    if (task->data && figure == LMO_FIGURE_COLUMNS)
        found = (double)task->data->schema->used;
    else if (task->data && figure == LMO_FIGURE_STANDARDISED)
        found = task->data->is_standard;
    else
        LMO_TRY(lmo_team_agree(task->team, task->class->measure(task, figure, &found)));
    *value = found;
    return LMO_OK;
}

static lmo_status deliver(lmo_context *context, lmo_span to, lmo_array from, const char *name,
                          bool may_be_missing)
{
    LMO_TRY(lmo_check_span(context, to, name));
    LMO_SCRATCH(scratch, context);
    const lmo_array converted =
        lmo_scratch_take_array(&scratch, from.rows, from.cols, (lmo_dtype)to.dtype);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_check_span_like(context, to, converted, name));
    lmo_array_copy(context, converted, from);
    if (lmo_check_finite(context, converted, LMO_ERROR_NUMERICAL, name) != LMO_OK)
        for (int64_t k = 0; k < lmo_array_count(converted); k++)
            if (isinf(lmo_array_get(converted, 0, k)) || !may_be_missing)
                return LMO_ERROR_NUMERICAL;
    lmo_scatter(context, to, converted);
    return LMO_OK;
}

lmo_status lmo_task_deliver(lmo_context *context, lmo_span to, lmo_array from, const char *name)
{
    return deliver(context, to, from, name, false);
}

/* Opens a function for the tasks that have `what`, and prepares the task, which stays alive. */
#define BEGIN_READING(task, has, what)                                       \
    LMO_TRY(lmo_check_self(task, "task"));                                   \
    LMO_TRY(lmo_task_check_class(task, (has) ? (task)->class : NULL, what)); \
    LMO_KEEP(kept, task);                                                    \
    LMO_TRY(lmo_task_prepare(task));                                         \
    LMO_SCRATCH(scratch, lmo_context_of(task))

lmo_status lmo_task_read_scales(lmo_task *task, lmo_span scales)
{
    BEGIN_READING(task, task->tables[0], "scales");
    const lmo_data *data = task->data;
    const lmo_array found = lmo_scratch_take_array(&scratch, 1, data->schema->used, LMO_F64);
    LMO_TRY(scratch.status);
    for (int64_t place = 0; place < found.cols; place++) {
        const double scale = place < data->schema->numbers ? data->scaling.scale[place] : 1;
        lmo_array_set(found, 0, place, scale > 0 ? scale : 1);
    }
    return lmo_task_deliver(scratch.context, scales, found, "scales");
}

lmo_status lmo_task_describe_column(lmo_task *task, int32_t table, int64_t column,
                                    lmo_column_kind *kind, int64_t *place)
{
    BEGIN_READING(task, task->tables[0], "columns");
    LMO_TRY(lmo_check_range(scratch.context, table, 0, task->data->target, "table"));
    LMO_TRY(lmo_check_range(scratch.context, column, 0, task->tables[table]->count - 1, "column"));
    const lmo_role role = task->data->cells[table].roles[column];
    if (kind)
        *kind = role.kind;
    if (place)
        *place = role.place;
    return LMO_OK;
}

lmo_status lmo_task_read_points(lmo_task *task, lmo_span points)
{
    BEGIN_READING(task, task->class->read_points, "points");
    lmo_array found;
    LMO_TRY(task->class->read_points(task, &scratch, &found));
    return deliver(scratch.context, points, found, "points", task->data->cells[0].has_missing);
}

lmo_status lmo_task_read_weights(lmo_task *task, lmo_span weights)
{
    BEGIN_READING(task, task->class->weights, "weights");
    return lmo_task_deliver(scratch.context, weights,
                            lmo_vector_f64(task->class->weights(task), task->count), "weights");
}

lmo_status lmo_task_method(lmo_task *task, lmo_method *method)
{
    BEGIN_READING(task, task->class->method, "one method");
    LMO_TRY(lmo_check_pointer(scratch.context, method, "method"));
    return task->class->method(task, method);
}

lmo_status lmo_task_form(lmo_task *task, lmo_form *form)
{
    BEGIN_READING(task, task->class->form, "form");
    LMO_TRY(lmo_check_pointer(scratch.context, form, "form"));
    *form = task->class->form;
    return LMO_OK;
}
