/* The rows that a summary chooses or starts from, and their weights. */
#include "task/summary/summary.h"

#include "base/integer.h"
#include "linalg/arithmetic.h"
#include "objective/stream.h"
#include "select/herding.h"
#include "select/partition.h"
#include "select/pivoting.h"
#include "select/simplex.h"

#include <inttypes.h>
#include <math.h>

enum {
    /* Candidates for each row. Real rows get more while that is cheap. */
    START_CANDIDATES = 2,
    LEAST_CANDIDATES = 8,
    MOST_CANDIDATES = 16,
    FEW_CANDIDATES = 2048,
    MANY_CANDIDATES = 8192,
    START_SWEEPS = 1,
    SWEEPS = 12,
    FEW_SWEEPS = 4, /* for many rows, where each costs more than the pass over the data */
    /* Past this many points herding costs more than a start is worth. */
    MOST_HERDED_START = 4096,
    MOST_PIVOTS = 1024,
    /* Herding is quadratic, so more real rows than the first are chosen in parts of the second. */
    MOST_AT_ONCE = 2048,
    PART = 300
};
/* A value this many spreads out pulls as any farther one does, and would drown the others' digits.
 */
#define FARTHEST 1e7
/* Under this share of the kernel's mean, a gain is not worth weights that are far from equal. */
#define LEAST_GAIN 1e-9

/* The target for sums of the kernel itself, rather than of its gradient. */
static lmo_dataset clipped_target(const lmo_flow *self)
{
    lmo_dataset data = lmo_flow_target(self);
    if (self->data->spread.median > 0)
        data.limit = fmin(data.limit, FARTHEST * self->data->spread.median);
    return data;
}

/* Whether the choice of rows decides anything that steps cannot mend. */
static bool is_final(const lmo_flow *self)
{
    return self->task->settings.real_rows ||
           lmo_data_width(self->data) > self->data->expansion.numbers;
}

static int64_t count_candidates(const lmo_flow *self, int64_t count)
{
    if (!is_final(self))
        return lmo_max(START_CANDIDATES * count, 64);
    return lmo_max(lmo_max(LEAST_CANDIDATES * count, FEW_CANDIDATES),
                   lmo_min(MOST_CANDIDATES * count, MANY_CANDIDATES));
}

static lmo_status check_enough_rows(const lmo_flow *self, int64_t rows, const char *kind)
{
    if (self->task->settings.real_rows && rows < self->task->count)
        return LMO_REFUSE(lmo_context_of(self),
                          "count is %" PRId64 ", but the data has only %" PRId64
                          " rows%s to choose from",
                          self->task->count, rows, kind);
    return LMO_OK;
}

/* Some of the candidates, in rising order. */
typedef struct selection {
    int64_t count;
    int64_t *picks;
    double *weights; /* if the summary has any */
    double value;    /* of F with those, but for a constant */
} selection;

static lmo_status list_selection(lmo_scratch *scratch, const lmo_flow *self,
                                 const lmo_candidates *pool, int32_t *uses, selection *out)
{
    const int64_t count = out->count;
    out->picks = lmo_scratch_take(scratch, count, sizeof *out->picks);
    out->weights = lmo_scratch_take(scratch, count, sizeof *out->weights);
    double *means = lmo_scratch_take(scratch, count, sizeof *means);
    const lmo_array points =
        lmo_scratch_take_array(scratch, count, pool->points.cols, pool->points.dtype);
    LMO_TRY(scratch->status);
    for (int64_t i = 0, c = 0; i < count; i++) {
        while (uses[c] == 0)
            c++;
        uses[out->picks[i] = c]--;
        means[i] = pool->means[c];
    }
    if (!self->task->settings.weighted)
        return LMO_OK;
    lmo_dataset_read(scratch->context, &(lmo_dataset){.measure.positions = pool->points},
                     out->picks, 0, points);
    return lmo_solve_weights(scratch->context, lmo_flow_kernel(self), points, means, out->weights,
                             &out->value);
}

/* A start may repeat a row, as a heavy one needs. But only a kernel with a cusp parts such points.
 */
static lmo_status wants_distinct_rows(const lmo_flow *self, int64_t candidates, bool *distinct)
{
    const lmo_kernel_kind kind = lmo_flow_kernel(self).kind;
    double heaviest =
        lmo_largest(lmo_context_of(self), lmo_vector_f64(lmo_flow_rows(self).weights,
                                                         lmo_flow_rows(self).positions.rows));
    LMO_TRY(lmo_team_max(lmo_flow_rows(self).team, &heaviest, 1));
    *distinct = self->task->settings.real_rows ||
                (kind != LMO_KERNEL_ENERGY && kind != LMO_KERNEL_LAPLACE &&
                 candidates >= self->task->count && heaviest * (double)self->task->count <= 1);
    return LMO_OK;
}

/* Herding suits weights that are nearly equal, and pivoting a smooth kernel or a rare cluster. */
static lmo_status select_rows(lmo_scratch *scratch, const lmo_flow *self,
                              const lmo_candidates *pool, double begin, double end, selection *out)
{
    lmo_task *task = self->task;
    const int64_t count = out->count, size = pool->points.rows;
    const bool pivots = task->settings.weighted && count <= lmo_min(size, MOST_PIVOTS);
    const double middle = pivots ? (begin + end) / 2 : end;
    int32_t *uses = lmo_scratch_take(scratch, size, sizeof *uses);
    LMO_TRY(scratch->status);
    lmo_task_begin_stage(task, begin, middle);
    bool distinct;
    LMO_TRY(wants_distinct_rows(self, size, &distinct));
    LMO_TRY(lmo_herd(lmo_task_reporter(task), lmo_flow_kernel(self), pool, count, distinct,
                     !is_final(self)             ? START_SWEEPS
                     : task->count > MOST_PIVOTS ? FEW_SWEEPS
                                                 : SWEEPS,
                     uses));
    LMO_TRY(list_selection(scratch, self, pool, uses, out));
    if (!pivots)
        return LMO_OK;
    selection other = {.count = count};
    lmo_task_begin_stage(task, middle, end);
    LMO_TRY(lmo_choose_pivots(lmo_task_reporter(task), lmo_flow_kernel(self), pool, count, uses));
    LMO_TRY(list_selection(scratch, self, pool, uses, &other));
    if (other.value < out->value - LEAST_GAIN * fabs(out->value))
        *out = other;
    return LMO_OK;
}

static double spread_of(const lmo_flow *self)
{
    return lmo_kernel_scales(lmo_flow_kernel(self), self->data->spread, 0).spread;
}

/* Writes `count` of a dataset's rows, in rising order, and their weights if the summary has any.
 * The work runs between two shares of the task's. */
static lmo_status choose_among(lmo_flow *self, const lmo_dataset *data, int64_t count,
                               const double stage[2], int64_t *rows, double *weights)
{
    lmo_task *task = self->task;
    LMO_SCRATCH(scratch, lmo_context_of(self));
    lmo_candidates pool;
    LMO_TRY(lmo_draw_candidates(&scratch, data, self->data->extent, spread_of(self),
                                task->settings.seed, count_candidates(self, count), &pool));
    if (pool.points.rows < count)
        LMO_TRY(check_enough_rows(self, pool.points.rows, " of positive weight"));
    const double middle = 0.2 * stage[0] + 0.8 * stage[1];
    lmo_task_begin_stage(task, stage[0], middle);
    LMO_TRY(lmo_stream_means(lmo_task_reporter(task), data, lmo_flow_kernel(self), pool.points,
                             pool.means, &self->method));
    selection chosen = {.count = count};
    LMO_TRY(select_rows(&scratch, self, &pool, middle, stage[1], &chosen));
    for (int64_t i = 0; i < count; i++) {
        rows[i] = (int64_t)pool.rows[chosen.picks[i]];
        weights[i] = task->settings.weighted ? chosen.weights[i] : weights[i];
    }
    return LMO_OK;
}

/* Marks the rows that are chosen from one part. */
static lmo_status choose_in_part(lmo_flow *self, const lmo_dataset *data, const lmo_partition *all,
                                 int64_t part, bool *is_chosen)
{
    const int64_t *rows = all->rows + all->starts[part],
                  size = all->starts[part + 1] - all->starts[part];
    LMO_SCRATCH(scratch, lmo_context_of(self));
    const lmo_measure own = {
        lmo_scratch_take_array(&scratch, size, lmo_dataset_width(data), data->dtype),
        .weights = lmo_scratch_take(&scratch, size, sizeof(double))};
    LMO_TRY(scratch.status);
    lmo_dataset_read(scratch.context, data, rows, 0, own.positions);
    for (int64_t i = 0; i < size; i++)
        own.weights[i] = data->measure.weights[rows[i]];
    const double mass = lmo_total(scratch.context, own.weights, size), parts = (double)all->parts;
    for (int64_t i = 0; i < size; i++)
        own.weights[i] /= mass;
    const int64_t count = lmo_chosen_before(all, part + 1) - lmo_chosen_before(all, part);
    int64_t picks[PART];
    LMO_TRY(choose_among(self, &(lmo_dataset){own, .dtype = data->dtype}, count,
                         (double[]){(double)part / parts, (double)(part + 1) / parts}, picks,
                         own.weights));
    for (int64_t i = 0; i < count; i++)
        is_chosen[rows[picks[i]]] = true;
    return LMO_OK;
}

/* Fills the flow's rows, in rising order, and the weights if the summary has any. */
static lmo_status choose_rows(lmo_flow *self, double *weights)
{
    const lmo_task *task = self->task;
    const lmo_dataset data = clipped_target(self);
    int64_t *rows = ((lmo_summary *)self)->rows;
    if (!task->settings.real_rows || task->count <= MOST_AT_ONCE || task->settings.weighted ||
        task->team || lmo_summary_is_old(self))
        return choose_among(self, &data, task->count,
                            (double[]){0, task->settings.real_rows ? 1 : LMO_START_SHARE}, rows,
                            weights);
    LMO_SCRATCH(scratch, lmo_context_of(self));
    lmo_partition all = {.count = task->count, .parts = (task->count + PART - 1) / PART};
    bool *is_chosen =
        lmo_scratch_take_zeros(&scratch, data.measure.positions.rows, sizeof *is_chosen);
    LMO_TRY(lmo_partition_rows(&scratch, &data, spread_of(self), &all));
    LMO_TRY(check_enough_rows(self, all.starts[all.parts], " of positive weight"));
    for (int64_t part = 0; part < all.parts; part++)
        LMO_TRY(choose_in_part(self, &data, &all, part, is_chosen));
    for (int64_t row = 0; row < data.measure.positions.rows; row++)
        if (is_chosen[row])
            *rows++ = row;
    return LMO_OK;
}

/* Distinct rows, drawn by weight alone. */
static lmo_status draw_rows(lmo_flow *self)
{
    const int64_t count = self->task->count;
    const lmo_dataset data = lmo_flow_target(self);
    LMO_SCRATCH(scratch, lmo_context_of(self));
    lmo_candidates pool;
    LMO_TRY(lmo_draw_candidates(&scratch, &data, self->data->extent, HUGE_VAL,
                                self->task->settings.seed, count, &pool));
    LMO_TRY(check_enough_rows(self, pool.points.rows, " of positive weight"));
    for (int64_t i = 0; i < count; i++)
        ((lmo_summary *)self)->rows[i] = (int64_t)pool.rows[i * pool.points.rows / count];
    return LMO_OK;
}

/* Gives every rank the flow's rows of a dataset. */
static lmo_status fetch_rows(const lmo_flow *self, const lmo_dataset *data, lmo_array out)
{
    LMO_SCRATCH(scratch, lmo_context_of(self));
    int64_t *own = lmo_scratch_take(&scratch, out.rows, sizeof *own), before = 0, count = 0;
    LMO_TRY(scratch.status);
    for (int64_t i = 0; i < out.rows; i++) {
        own[count] = ((lmo_summary *)self)->rows[i] - lmo_team_first_row(lmo_flow_rows(self).team);
        before += own[count] < 0;
        count += own[count] >= 0 && own[count] < lmo_flow_rows(self).positions.rows;
    }
    return lmo_dataset_share_rows(scratch.context, data, own, before, count, out);
}

static lmo_status start_at_rows(lmo_flow *self, lmo_measure chosen)
{
    const lmo_array start = chosen.positions;
    lmo_context *context = lmo_context_of(self);
    ((lmo_summary *)self)->rows =
        lmo_allocate(context, start.rows, sizeof *((lmo_summary *)self)->rows);
    if (!((lmo_summary *)self)->rows)
        return LMO_ERROR_MEMORY;
    LMO_TRY(self->task->is_draft ? draw_rows(self) : choose_rows(self, chosen.weights));
    const lmo_dataset data = lmo_flow_target(self);
    LMO_TRY(fetch_rows(self, &data, start));
    if (!self->task->settings.real_rows)
        return LMO_OK;
    lmo_array *cells = &((lmo_summary *)self)->cells;
    LMO_TRY(lmo_array_allocate(context, start.rows, self->data->schema->used, LMO_F64, cells));
    return fetch_rows(self, &(lmo_dataset){lmo_flow_rows(self), .dtype = LMO_F64}, *cells);
}

lmo_status lmo_summary_start(lmo_flow *self, bool chooses)
{
    const lmo_task_settings *given = &self->task->settings;
    const int64_t count = self->task->count;
    LMO_SCRATCH(scratch, lmo_context_of(self));
    if (given->weighted)
        LMO_TRY(lmo_check_range(scratch.context, count, 1, LMO_MOST_WEIGHTED,
                                "the count of a weighted summary"));
    LMO_TRY(check_enough_rows(self, lmo_all_rows(lmo_flow_rows(self)), ""));
    const lmo_dataset data = lmo_flow_target(self);
    lmo_measure start;
    LMO_TRY(lmo_dataset_sample(&scratch, &data, (lmo_stream){given->seed, LMO_PURPOSE_START, 0},
                               count, &start));
    if (given->real_rows || (chooses && count <= MOST_HERDED_START))
        LMO_TRY(start_at_rows(self, start));
    return lmo_dataset_particles(scratch.context, &(lmo_dataset){start, .dtype = data.dtype},
                                 &self->particles);
}

lmo_status lmo_summary_weigh(lmo_flow *self)
{
    lmo_task *task = self->task;
    const lmo_array positions = lmo_flow_points(self).positions;
    const lmo_dataset data = clipped_target(self);
    LMO_SCRATCH(scratch, lmo_context_of(self));
    const lmo_array points = lmo_scratch_take_like(&scratch, positions);
    double *means = lmo_scratch_take(&scratch, points.rows, sizeof *means);
    LMO_TRY(scratch.status);
    for (int64_t k = 0; k < lmo_array_count(points); k++)
        lmo_array_set(points, 0, k,
                      fmax(-data.limit, fmin(lmo_array_get(positions, 0, k), data.limit)));
    lmo_task_begin_stage(task, 1, 1);
    LMO_TRY(lmo_stream_means(lmo_task_reporter(task), &data, lmo_flow_kernel(self), points, means,
                             NULL));
    double *weights = lmo_allocate(scratch.context, points.rows, sizeof *weights), least;
    if (!weights)
        return LMO_ERROR_MEMORY;
    const lmo_status status =
        lmo_solve_weights(scratch.context, lmo_flow_kernel(self), points, means, weights, &least);
    if (status == LMO_OK)
        self->weights = weights;
    else
        lmo_free(weights);
    return status;
}
