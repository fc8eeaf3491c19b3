/* A summary by many points. Herding and steps are quadratic in their count, so the data is cut into
 * compact parts, and each is summarised alone. */
#include "task/summary/summary.h"

#include "base/integer.h"
#include "base/jobs.h"
#include "linalg/arithmetic.h"
#include "select/partition.h"

#include <math.h>

enum {
    MOST_AT_ONCE = 2048,
    LEAST_PART = 300,
    /* These belong to one descent of all the points. */
    OF_THE_WHOLE = LMO_TASK_EXACT | LMO_TASK_STEPS | LMO_TASK_NORM | LMO_TASK_STEP_SIZE |
                   LMO_TASK_MOMENTUM | LMO_TASK_SLICES | LMO_TASK_TOLERANCE
};

typedef struct division {
    lmo_flow *flow;
    const lmo_dataset *data;
    lmo_partition rows;
    int64_t *firsts; /* of each part's points */
    lmo_measure points;
    lmo_keyed *chosen; /* for each real row, its number and its place among the points */
} division;

/* The points of each part are a little too narrow, all in the same way, by about one over their
 * number. That error does not average out, so it must fall as the error of chance does. */
static int64_t count_parts(int64_t count)
{
    const int64_t size = lmo_max(LEAST_PART, (int64_t)(2 * sqrt((double)count)));
    return lmo_divide_up(count, lmo_min(size, MOST_AT_ONCE / 2));
}

/* Parts that have more than their share of kept rows leave the others less. */
static void share_points(const division *self, const bool *is_kept)
{
    const lmo_partition *all = &self->rows;
    int64_t *counts = self->firsts + 1, left = all->count - lmo_summary_task_of(self->flow)->kept;
    for (int64_t part = 0; is_kept && part < all->parts; part++)
        for (int64_t i = all->starts[part]; i < all->starts[part + 1]; i++)
            counts[part] += is_kept[all->rows[i]];
    for (int64_t lacking = all->count / all->parts; left > 0; lacking--) {
        for (int64_t part = 0; part < all->parts && left > 0; part++) {
            const int64_t share = lmo_chosen_before(all, part + 1) - lmo_chosen_before(all, part);
            const bool takes = counts[part] < share - lacking;
            counts[part] += takes;
            left -= takes;
        }
    }
    for (int64_t part = 0; part < all->parts; part++)
        counts[part] += self->firsts[part];
}

static lmo_status run_part(const division *self, int64_t part, lmo_task *task, double mass)
{
    const lmo_flow *whole = self->flow;
    const bool *is_kept = lmo_summary_task_of(whole)->is_kept;
    const int64_t *rows = self->rows.rows + self->rows.starts[part], first = self->firsts[part],
                  size = self->rows.starts[part + 1] - self->rows.starts[part];
    LMO_SCRATCH(scratch, lmo_context_of(task));
    int64_t *kept = lmo_scratch_take(&scratch, size, sizeof *kept), count = 0;
    LMO_TRY(scratch.status);
    for (int64_t i = 0; is_kept && i < size; i++)
        if (is_kept[rows[i]])
            kept[count++] = i;
    LMO_TRY(lmo_task_set_kept_rows(task, kept, count));
    task->settings = whole->task->settings;
    task->settings.units = LMO_UNITS_RAW;
    task->settings.kernel.bandwidth =
        task->settings.kernel.kind == LMO_KERNEL_ENERGY ? 0 : whole->choices.bandwidth;
    task->settings.given |= LMO_TASK_KERNEL;
    lmo_summary_task *own = (lmo_summary_task *)task;
    own->is_part = true;
    own->indicators = lmo_summary_task_of(whole)->indicators + lmo_data_width(whole->data) -
                      whole->data->expansion.numbers;
    LMO_TRY(lmo_task_run(task));
    const lmo_summary *found = task->work;
    for (int64_t i = 0; i < task->count; i++) {
        self->points.weights[first + i] = mass * lmo_flow_weights(task)[i];
        if (task->settings.real_rows)
            self->chosen[first + i] = (lmo_keyed){(double)rows[found->rows[i]], first + i};
    }
    return lmo_task_read_points(
        task, lmo_array_span(lmo_array_rows(self->points.positions, first, first + task->count)));
}

static lmo_status summarise_part(void *shared, int64_t part, lmo_context *context)
{
    const division *self = shared;
    const int64_t *rows = self->rows.rows + self->rows.starts[part],
                  size = self->rows.starts[part + 1] - self->rows.starts[part],
                  count = self->firsts[part + 1] - self->firsts[part];
    if (count == 0)
        return LMO_OK;
    LMO_SCRATCH(scratch, context);
    const lmo_array block =
        lmo_scratch_take_array(&scratch, size, lmo_dataset_width(self->data), self->data->dtype);
    double *weights = lmo_scratch_take(&scratch, size, sizeof *weights);
    LMO_TRY(scratch.status);
    lmo_dataset_read(context, self->data, rows, 0, block);
    for (int64_t i = 0; i < size; i++)
        weights[i] = self->data->measure.weights[rows[i]];
    const double mass = lmo_total(context, weights, size);
    lmo_particles *cloud = NULL;
    lmo_task *task = NULL;
    lmo_status status = lmo_particles_wrap(context, lmo_array_span(block), &cloud);
    if (status == LMO_OK && mass > 0)
        status = lmo_particles_set_weights(cloud, lmo_view_f64(weights, size, 1));
    if (status == LMO_OK)
        status = lmo_task_create_summary(context, cloud, count, &task);
    if (status == LMO_OK)
        status = run_part(self, part, task, mass);
    lmo_task_destroy(task);
    lmo_particles_destroy(cloud);
    return status;
}

lmo_status lmo_summarise_parts(lmo_flow *self, const lmo_dataset *data, double spread,
                               lmo_measure points)
{
    lmo_task *task = self->task;
    const int64_t count = task->count, parts = count_parts(count);
    if (count <= MOST_AT_ONCE || task->team || task->is_draft || lmo_task_has(task, OF_THE_WHOLE) ||
        task->settings.descends != LMO_TASK_MMD || lmo_summary_is_old(self))
        return LMO_OK;
    LMO_SCRATCH(scratch, lmo_context_of(self));
    division job = {
        self,
        data,
        {.count = count, .parts = parts},
        lmo_scratch_take_zeros(&scratch, parts + 1, sizeof *job.firsts),
        {points.positions, .weights = lmo_scratch_take(&scratch, count, sizeof(double))},
        lmo_scratch_take(&scratch, 2 * count, sizeof *job.chosen)};
    const bool *is_kept = lmo_summary_task_of(self)->is_kept;
    LMO_TRY(lmo_partition_rows(&scratch, data, is_kept, spread, &job.rows));
    if (job.rows.starts[parts] < count)
        return LMO_OK;
    share_points(&job, is_kept);
    lmo_task_begin_stage(task, 0, 1);
    LMO_TRY(lmo_run_jobs(lmo_task_reporter(task), parts, summarise_part, &job));
    const bool are_rows = task->settings.real_rows;
    if (are_rows)
        lmo_sort_keyed(job.chosen, job.chosen + count, count);
    const double mass = lmo_total(scratch.context, job.points.weights, count);
    for (int64_t i = 0; i < count; i++) {
        if (are_rows)
            ((lmo_summary *)self)->rows[i] = (int64_t)job.chosen[i].key;
        if (task->settings.weighted && mass > 0)
            points.weights[i] = job.points.weights[are_rows ? job.chosen[i].index : i] / mass;
    }
    self->is_placed = true;
    self->method = LMO_METHOD_DIRECT;
    self->choices.steps = self->choices.ends_early = self->choices.slices = 0;
    self->choices.passes = self->choices.tolerance = 0;
    return LMO_OK;
}
