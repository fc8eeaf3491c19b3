/* Reading a match's or a summary's points, weights and rows. */
#include "task/flow/flow.h"

#include "particles/particles.h"
#include "task/match/fit.h"

#include <math.h>
#include <string.h>

/* The way back from the task's units rounds. So a number that has not moved is taken from the
 * source, and one that is bounded is clipped once more. */
static double in_data_units(const lmo_flow *self, int64_t row, int64_t col)
{
    const lmo_array positions = self->particles->measure.positions;
    const double now = lmo_array_get(positions, row, col);
    double value = lmo_to_data_units(self->scaling, col, now);
    if (self->task->source) {
        const double given = lmo_array_get(self->source.positions, row, col);
        const double first = lmo_to_task_units(self->scaling, col, given);
        const bool is_unmoved = now == (positions.dtype == LMO_F32 ? (double)(float)first : first);
        value = is_unmoved && self->scaling.scale[col] > 0 ? given : value;
    }
    return lmo_flow_is_bounded(self)
               ? fmax(self->target_columns.least[col], fmin(value, self->target_columns.most[col]))
               : value;
}

/* In the data's units and f64. */
static lmo_status find_points(lmo_scratch *scratch, lmo_flow_task *task, lmo_array *out)
{
    if (task->fit)
        return lmo_fit_points(task->fit, out);
    const lmo_flow *self = task->flow;
    *out = self->exact;
    if (out->data)
        return LMO_OK;
    *out = lmo_scratch_take_array(scratch, self->task->count, self->scaling.count, LMO_F64);
    LMO_TRY(scratch->status);
    for (int64_t row = 0; row < out->rows; row++)
        for (int64_t col = 0; col < out->cols; col++)
            lmo_array_set(*out, row, col, in_data_units(self, row, col));
    return LMO_OK;
}

lmo_status lmo_task_displacement(lmo_flow_task *task, double *displacement)
{
    LMO_SCRATCH(scratch, lmo_context_of(task));
    const lmo_measure source = (task->fit ? task->fit->survey : task->flow)->source;
    lmo_array points;
    LMO_TRY(find_points(&scratch, task, &points));
    double sum = 0;
    for (int64_t i = 0; i < points.rows; i++) {
        for (int64_t col = 0; col < points.cols && source.weights[i] > 0; col++) {
            const double move =
                lmo_array_get(points, i, col) - lmo_array_get(source.positions, i, col);
            sum += source.weights[i] * move * move;
        }
    }
    *displacement = sum;
    return LMO_OK;
}

lmo_status lmo_task_read_points(lmo_task *task, lmo_span points)
{
    LMO_TRY(lmo_check_flow_task(task, "points"));
    LMO_KEEP(kept, task);
    LMO_TRY(lmo_task_prepare(task));
    LMO_SCRATCH(scratch, lmo_context_of(task));
    lmo_array found;
    LMO_TRY(find_points(&scratch, (lmo_flow_task *)task, &found));
    return lmo_task_deliver(scratch.context, points, found, "points");
}

lmo_status lmo_task_read_weights(lmo_task *task, lmo_span weights)
{
    LMO_TRY(lmo_check_flow_task(task, "weights"));
    LMO_KEEP(kept, task);
    LMO_TRY(lmo_task_prepare(task));
    const lmo_flow_task *self = (lmo_flow_task *)task;
    double *found = self->fit             ? self->fit->survey->source.weights
                    : self->flow->weights ? self->flow->weights
                                          : self->flow->particles->measure.weights;
    return lmo_task_deliver(lmo_context_of(task), weights, lmo_vector_f64(found, self->count),
                            "weights");
}

lmo_status lmo_task_read_indices(lmo_task *task, int64_t *indices, int64_t count)
{
    LMO_TRY(lmo_task_check_class(task, &lmo_summary_class, "indices"));
    lmo_context *context = lmo_context_of(task);
    const lmo_flow_task *self = (const lmo_flow_task *)task;
    if (!task->settings.real_rows)
        return LMO_FAIL(context, LMO_ERROR_UNSUPPORTED, "only a summary by real rows has indices");
    LMO_TRY(lmo_check_pointer(context, indices, "indices"));
    LMO_TRY(lmo_check_range(context, count, self->count, self->count, "count"));
    LMO_KEEP(kept, task);
    LMO_TRY(lmo_task_prepare(task));
    memcpy(indices, self->flow->rows, (size_t)count * sizeof *indices);
    return LMO_OK;
}
