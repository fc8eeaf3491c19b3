/* The task of a summary. */
#include "task/summary/summary.h"

#include "linalg/arithmetic.h"
#include "reduce/reduce.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    SAMPLE = 512
};

/* An outlier would swamp both sides of the count of random rows, so that clips the data this many
 * spreads beyond the summary. */
#define CLIPPED 100

static void dispose(void *self)
{
    lmo_free(((lmo_summary *)self)->rows);
    lmo_free(((lmo_summary *)self)->cells.data);
    lmo_flow_dispose(self);
}

static const lmo_flow_class flow_class = {sizeof(lmo_summary), dispose, lmo_summary_start, true,
                                          LMO_START_SHARE};

static lmo_status prepare(lmo_task *task)
{
    return lmo_flow_prepare(task, &flow_class);
}

static lmo_status load(lmo_task *task, const lmo_saved *saved)
{
    return lmo_flow_load(task, &flow_class, saved);
}

static lmo_status run(lmo_task *task, lmo_outcome *outcome)
{
    lmo_flow *flow = task->work;
    LMO_TRY(lmo_flow_take_steps(flow, NULL));
    const bool is_usual = task->settings.kernel.kind == LMO_KERNEL_ENERGY &&
                          flow->choices.blur == 0 && task->settings.step_size == 0 &&
                          !lmo_summary_is_old(flow);
    if (is_usual && lmo_flow_steps_taken(flow) > 0 && !flow->positions.data)
        LMO_TRY(lmo_summary_spread(flow));
    if (task->settings.weighted && flow->stepper && !flow->weights)
        LMO_TRY(lmo_summary_weigh(flow));
    return lmo_flow_find_outcome(flow, outcome);
}

static void judge(lmo_task *task)
{
    const lmo_flow *flow = task->work;
    if (task->outcome == LMO_OUTCOME_STALLED)
        lmo_flow_judge(task);
    else
        lmo_task_say(task, "The data's %" PRId64 " rows are summarised by %" PRId64 " %s%s.",
                     lmo_all_rows(lmo_flow_rows(flow)), task->count,
                     !flow->stepper    ? "of them"
                     : task->count > 1 ? "new points"
                                       : "new point",
                     task->settings.weighted ? ", with weights" : "");
}

/* k of M rows, drawn without replacement, are at an energy distance of (1/k - 1/M)·E‖y - y′‖. */
static lmo_status count_random_rows(lmo_flow *flow, double *count)
{
    LMO_SCRATCH(scratch, lmo_context_of(flow));
    lmo_dataset data = lmo_flow_target(flow);
    if (flow->data->spread.median > 0)
        data.limit = lmo_largest(scratch.context, lmo_flow_points(flow).positions) +
                     CLIPPED * flow->data->spread.median;
    double distance, energy;
    LMO_TRY(lmo_flow_distance(flow, data.limit, &distance));
    lmo_measure sample;
    LMO_TRY(lmo_dataset_sample(&scratch, &data, (lmo_stream){.purpose = LMO_PURPOSE_DISTANCE},
                               SAMPLE, &sample));
    LMO_TRY(
        lmo_source_energy(scratch.context, (lmo_radial){LMO_KERNEL_ENERGY, 1}, (lmo_accuracy){0},
                          (lmo_source){sample.positions, sample.weights, 1, NULL, NULL}, &energy));
    const double rows = (double)lmo_all_rows(data.measure);
    *count = energy < 0 ? 1 / (distance / -energy + 1 / rows) : rows;
    return LMO_OK;
}

static lmo_status measure(lmo_task *task, lmo_figure figure, double *value)
{
    return figure == LMO_FIGURE_RANDOM_ROWS ? count_random_rows(task->work, value)
                                            : lmo_flow_measure(task, figure, value);
}

static lmo_status read_points(lmo_task *task, lmo_scratch *scratch, lmo_array *points)
{
    const lmo_summary *self = task->work;
    const lmo_data *data = task->data;
    *points = lmo_scratch_take_array(scratch, task->count, data->schema->used, LMO_F64);
    LMO_TRY(scratch->status);
    if (!self->cells.data) {
        lmo_data_decode(data, lmo_flow_points(&self->flow).positions, true, *points);
        return LMO_OK;
    }
    lmo_array_copy(scratch->context, *points, self->cells);
    for (int64_t place = data->schema->numbers; place < points->cols; place++) {
        const lmo_column *column = &task->tables[0]->columns[data->cells[0].origins[place].column];
        for (int64_t i = 0; i < points->rows; i++)
            lmo_array_set(*points, i, place, lmo_cell(column, self->rows[i]));
    }
    return LMO_OK;
}

static const lmo_task_class summary_class = {
    .name = "a summary",
    .settings = LMO_FLOW_SETTINGS | LMO_TASK_REAL_ROWS | LMO_TASK_WEIGHTED,
    .uses = LMO_USES_CATEGORIES,
    .prepare = prepare,
    .run = run,
    .measure = measure,
    .judge = judge,
    .read_points = read_points,
    .weights = lmo_flow_weights,
    .method = lmo_flow_method,
    .form = LMO_FORM_FLOW,
    .save = lmo_flow_save,
    .load = load,
};

static lmo_status create(lmo_context *context, lmo_task_data data, int64_t count, lmo_task **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_range(context, count, 1, INT32_MAX, "count"));
    lmo_task *task = lmo_task_allocate(context, &summary_class, sizeof *task, lmo_task_dispose);
    if (!task)
        return LMO_ERROR_MEMORY;
    task->count = count;
    return lmo_end_constructor(lmo_task_take_data(task, data, "data", NULL), task, out);
}

lmo_status lmo_task_create_summary(lmo_context *context, const lmo_particles *data, int64_t count,
                                   lmo_task **out)
{
    return create(context, (lmo_task_data){.clouds = {data}}, count, out);
}

lmo_status lmo_task_create_table_summary(lmo_context *context, const lmo_table *data, int64_t count,
                                         lmo_task **out)
{
    return create(context, (lmo_task_data){.tables = {data}}, count, out);
}

lmo_status lmo_task_read_indices(lmo_task *task, int64_t *indices, int64_t count)
{
    LMO_TRY(lmo_task_check_class(task, &summary_class, "indices"));
    lmo_context *context = lmo_context_of(task);
    if (!task->settings.real_rows)
        return LMO_FAIL(context, LMO_ERROR_UNSUPPORTED, "only a summary by real rows has indices");
    LMO_TRY(lmo_check_pointer(context, indices, "indices"));
    LMO_TRY(lmo_check_range(context, count, task->count, task->count, "count"));
    LMO_KEEP(kept, task);
    LMO_TRY(lmo_task_prepare(task));
    memcpy(indices, ((const lmo_summary *)task->work)->rows, (size_t)count * sizeof *indices);
    return LMO_OK;
}
