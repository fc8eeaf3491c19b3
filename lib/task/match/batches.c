/* Correcting all batches of one table: each is aligned with one of them, the reference. */
#include "task/match/match.h"

#include "base/sort.h"
#include "linalg/strided.h"
#include "task/match/fit.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    LEAST_ROWS = 2,
    NAME_BYTES = 64
};

typedef struct batch_task {
    lmo_task task;
    int64_t column;
} batch_task;

/* A task's work. */
typedef struct batches {
    lmo_handle handle;
    lmo_keyed *order; /* the rows, batch by batch */
    int64_t *starts;  /* of each batch among those, and then their number */
    int64_t count, reference;
    int64_t done, stalled; /* the batches that it has aligned, and the first that stalled or -1 */
    lmo_array points, shares;
    double distance; /* the largest that is left */
} batches;

static void dispose(void *handle)
{
    batches *self = handle;
    lmo_free(self->order);
    lmo_free(self->starts);
    lmo_free(self->points.data);
    lmo_free(self->shares.data);
}

static void name_batch(const lmo_task *task, int64_t batch, char name[NAME_BYTES])
{
    const batches *self = task->work;
    const lmo_column *column = &task->tables[0]->columns[((const batch_task *)task)->column];
    const lmo_keyed first = self->order[self->starts[batch]];
    if (column->counts)
        (void)snprintf(name, NAME_BYTES, "the batch '%.40s'", column->levels[(int64_t)first.key]);
    else
        (void)snprintf(name, NAME_BYTES, "the batch %.15g", first.key);
}

static lmo_status group_rows(lmo_task *task, batches *self)
{
    const lmo_table *table = task->tables[0];
    const int64_t rows = table->rows, index = ((const batch_task *)task)->column;
    const lmo_column *column = &table->columns[index];
    self->order = lmo_allocate(lmo_context_of(task), 2 * rows, sizeof *self->order);
    self->starts = lmo_allocate(lmo_context_of(task), rows + 1, sizeof *self->starts);
    if (!self->order || !self->starts)
        return LMO_ERROR_MEMORY;
    for (int64_t i = 0; i < rows; i++) {
        self->order[i] = (lmo_keyed){lmo_cell(column, i), i};
        if (column->counts ? lmo_code(column, i) < 0 : isnan(self->order[i].key))
            return LMO_REFUSE_COLUMN(table, index, "gives no batch for row %" PRId64, i);
    }
    lmo_sort_keyed(self->order, self->order + rows, rows);
    for (int64_t i = 0; i < rows; i++)
        if (i == 0 || self->order[i].key != self->order[i - 1].key)
            self->starts[self->count++] = i;
    self->starts[self->count] = rows;
    for (int64_t b = 0; b < self->count; b++)
        if (self->starts[b + 1] - self->starts[b] < LEAST_ROWS)
            return LMO_REFUSE_COLUMN(table, index, "gives row %" PRId64 " a batch of its own",
                                     self->order[self->starts[b]].index);
    return LMO_OK;
}

/* The batch with the most weight times variance is the likeliest to hold every population. Outliers
 * count as no farther than the median distance, twice. */
static lmo_status choose_reference(const lmo_task *task, batches *self)
{
    const lmo_data *data = task->data;
    const lmo_measure all = data->clouds[0];
    const int64_t cols = all.positions.cols;
    LMO_SCRATCH(scratch, lmo_context_of(task));
    double *sums = lmo_scratch_take(&scratch, cols, sizeof *sums), best = 0;
    LMO_TRY(scratch.status);
    const double *median = data->surveys[0].median, limit = 2 * data->spread.median;
    for (int64_t b = 0; b < self->count; b++) {
        double mass = 0, scatter = 0;
        memset(sums, 0, (size_t)cols * sizeof *sums);
        for (int64_t k = self->starts[b]; k < self->starts[b + 1]; k++) {
            const int64_t i = self->order[k].index;
            mass += all.weights[i];
            for (int64_t col = 0; col < cols; col++) {
                const double offset = lmo_array_get(all.positions, i, col) - median[col];
                const double x = lmo_clip(offset * data->scaling.gain[col], -limit, limit);
                sums[col] += all.weights[i] * x;
                scatter += all.weights[i] * x * x;
            }
        }
        scatter -= lmo_dot(scratch.context, sums, sums, cols) / mass;
        self->reference = scatter > best ? b : self->reference;
        best = scatter > best ? scatter : best;
    }
    return LMO_OK;
}

/* Leaves a table to release, whose cells are working memory. */
static lmo_status take_batch(lmo_scratch *scratch, const lmo_task *task, int64_t batch,
                             lmo_table **out)
{
    const batches *self = task->work;
    const lmo_measure all = task->data->cells[0].measure;
    const int64_t count = self->starts[batch + 1] - self->starts[batch];
    const lmo_array cells =
        lmo_scratch_take_array(scratch, count, all.positions.cols, all.positions.dtype);
    int64_t *rows = lmo_scratch_take(scratch, count, sizeof *rows);
    double *weights = lmo_scratch_take(scratch, count, sizeof *weights);
    LMO_TRY(scratch->status);
    for (int64_t k = 0; k < count; k++) {
        rows[k] = self->order[self->starts[batch] + k].index;
        weights[k] = all.weights[rows[k]];
    }
    lmo_dataset_read(scratch->context, &(lmo_dataset){all, .dtype = cells.dtype}, rows, 0, cells);
    char name[NAME_BYTES];
    name_batch(task, batch, name);
    LMO_TRY(lmo_table_create(scratch->context, name, count, out));
    for (int64_t col = 0; col < cells.cols; col++) {
        LMO_TRY(lmo_table_add_numbers(
            *out, lmo_name_or_none(lmo_field_at(task->data->schema, col)->name),
            lmo_view_of(lmo_submatrix(lmo_array_span(cells), 0, col, count, 1))));
        LMO_TRY(lmo_table_set_use(*out, col, LMO_USE_ALWAYS));
    }
    return task->tables[0]->has_weights
               ? lmo_table_set_weights(*out, lmo_view_f64(weights, count, 1))
               : LMO_OK;
}

static lmo_status keep_result(batches *self, int64_t batch, lmo_task *pair)
{
    lmo_fit *fit = pair->work;
    lmo_array moved;
    LMO_TRY(lmo_fit_points(fit, &moved));
    for (int64_t k = 0; k < moved.rows; k++)
        memcpy((double *)self->points.data +
                   self->order[self->starts[batch] + k].index * moved.cols,
               (const double *)moved.data + k * moved.cols, (size_t)moved.cols * sizeof(double));
    /* The reference and the seed decide the populations, so every pair has the same. */
    self->shares.rows = fit->shares.populations + 1;
    for (int p = 0; p < self->shares.rows; p++) {
        lmo_array_set(self->shares, p, batch, fit->shares.found[p][0]);
        lmo_array_set(self->shares, p, self->reference, fit->shares.found[p][1]);
    }
    self->distance = fmax(self->distance, fit->frames.size * fit->progress.distance);
    if (self->stalled < 0 && pair->outcome == LMO_OUTCOME_STALLED)
        self->stalled = batch;
    return LMO_OK;
}

static lmo_status align_batch(lmo_task *task, int64_t batch)
{
    LMO_SCRATCH(scratch, lmo_context_of(task));
    batches *self = task->work;
    lmo_table *source = NULL, *target = NULL;
    lmo_task *pair = NULL;
    lmo_status status = take_batch(&scratch, task, batch, &source);
    if (status == LMO_OK)
        status = take_batch(&scratch, task, self->reference, &target);
    if (status == LMO_OK)
        status = lmo_task_create_table_alignment(scratch.context, source, target, &pair);
    if (status == LMO_OK) {
        pair->settings = task->settings;
        pair->settings.units = task->data->is_standard ? LMO_UNITS_STANDARD : LMO_UNITS_RAW;
        status = lmo_task_run(pair);
    }
    if (status == LMO_OK)
        status = keep_result(self, batch, pair);
    lmo_release(pair);
    lmo_release(source);
    lmo_release(target);
    return status;
}

static lmo_status prepare(lmo_task *task)
{
    lmo_context *context = lmo_context_of(task);
    batches *self = task->work = lmo_handle_create(context, sizeof *self, dispose);
    if (!self)
        return LMO_ERROR_MEMORY;
    self->stalled = -1;
    LMO_TRY(group_rows(task, self));
    LMO_TRY(lmo_task_survey(task, true, lmo_given_units(&task->settings)));
    LMO_TRY(choose_reference(task, self));
    const lmo_array cells = task->data->cells[0].measure.positions;
    LMO_TRY(lmo_array_allocate(context, cells.rows, cells.cols, LMO_F64, &self->points));
    lmo_array_copy(context, self->points, cells);
    LMO_TRY(
        lmo_array_allocate(context, LMO_MOST_CLUSTERS + 1, self->count, LMO_F64, &self->shares));
    /* Until a batch is aligned, none of it is known to be of the reference's populations. */
    memset(self->shares.data, 0, lmo_array_bytes(self->shares));
    self->shares.rows = 2;
    lmo_array_set(self->shares, 0, self->reference, 1);
    return LMO_OK;
}

static lmo_status run(lmo_task *task, lmo_outcome *outcome)
{
    batches *self = task->work;
    while (self->done < self->count) {
        LMO_TRY(self->done == self->reference ? LMO_OK : align_batch(task, self->done));
        LMO_TRY(lmo_task_report(task, (double)++self->done / (double)self->count));
    }
    if (self->stalled >= 0 || !lmo_task_has(task, LMO_TASK_BLUR | LMO_TASK_STEPS))
        *outcome = self->stalled >= 0 ? LMO_OUTCOME_STALLED : LMO_OUTCOME_CONVERGED;
    return LMO_OK;
}

static void judge(lmo_task *task)
{
    const batches *self = task->work;
    char name[NAME_BYTES];
    name_batch(task, self->reference, name);
    if (self->count == 1)
        lmo_task_say(task, "All rows are of %s, so none moved.", name);
    else
        lmo_task_say(task,
                     "%" PRId64 " other%s aligned with %s, which has %" PRId64 " population%s.",
                     self->count - 1, self->count == 2 ? " is" : "s are", name,
                     self->shares.rows - 1, self->shares.rows == 2 ? "" : "s");
    if (self->stalled < 0)
        return;
    name_batch(task, self->stalled, name);
    lmo_task_say(task, " The run stalled on %s; align it alone to learn why.", name);
}

static lmo_status measure(lmo_task *task, lmo_figure figure, double *value)
{
    const batches *self = task->work;
    if (figure == LMO_FIGURE_DISPLACEMENT)
        return lmo_match_displacement(task, value);
    *value = figure == LMO_FIGURE_DISTANCE        ? self->distance
             : figure == LMO_FIGURE_POPULATIONS   ? (double)(self->shares.rows - 1)
             : figure == LMO_FIGURE_BATCHES       ? (double)self->count
             : figure == LMO_FIGURE_REFERENCE     ? (double)self->reference
             : figure == LMO_FIGURE_STEPS_PLANNED ? (double)self->count
             : figure == LMO_FIGURE_STEPS_TAKEN   ? (double)self->done
                                                  : (double)NAN;
    return LMO_OK;
}

static lmo_status read_points(lmo_task *task, lmo_scratch *scratch, lmo_array *points)
{
    (void)scratch;
    *points = ((const batches *)task->work)->points;
    return LMO_OK;
}

lmo_array lmo_batches_shares(const lmo_task *task)
{
    return ((const batches *)task->work)->shares;
}

static lmo_status method(lmo_task *task, lmo_method *found)
{
    (void)task;
    *found = LMO_METHOD_NONE;
    return LMO_OK;
}

const lmo_task_class lmo_batches_class = {
    "an alignment of batches",  LMO_ALIGNMENT_SETTINGS,
    .prepare = prepare,         .run = run,
    .measure = measure,         .judge = judge,
    .read_points = read_points, .weights = lmo_match_weights,
    .method = method,           .form = LMO_FORM_MAP,
};

lmo_status lmo_task_create_batch_alignment(lmo_context *context, lmo_table *table, int64_t column,
                                           lmo_task **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_table(context, table, "table"));
    LMO_TRY(lmo_check_range(context, column, 0, table->count - 1, "column"));
    batch_task *self =
        lmo_task_allocate(context, &lmo_batches_class, sizeof *self, lmo_task_dispose);
    if (!self)
        return LMO_ERROR_MEMORY;
    self->column = column;
    self->task.count = table->rows;
    lmo_status status = table->columns[column].use == LMO_USE_NEVER
                            ? LMO_OK
                            : lmo_table_set_use(table, column, LMO_USE_NEVER);
    if (status == LMO_OK)
        status = lmo_task_take_data(&self->task, (lmo_task_data){.tables = {table}}, "table", NULL);
    return lmo_end_constructor(status, self, out);
}
