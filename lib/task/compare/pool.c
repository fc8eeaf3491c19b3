/* Pooling the samples. All that is chosen here comes from the pooled rows, as bins.h explains. */
#include "task/compare/comparison.h"

#include "base/integer.h"
#include "linalg/arithmetic.h"
#include "particles/statistics.h"
#include "simd/gram.h"

#include <float.h>
#include <stdlib.h>

enum {
    SURVEYED_NUMBERS = 1 << 16,
    LEAST_SURVEYED_ROWS = 256,
    PAIRS = 2048,
    FEW_ROWS = 512, /* which cost little in f64, and whose splits may tie */
    READ_BATCH = 1 << 16
};
/* In f32, a coordinate of this many bandwidths keeps two digits of a distance. */
#define FAR_FOR_F32 1e5
/* In f32, a kernel this many times wider than the rows' spread keeps four digits of its change. */
#define WIDE_FOR_F32 16
/* Any farther value acts as this one, whose square is finite. */
#define FARTHEST 1e100
/* The energy kernel's features are differences of distances, which rounding would drown past this
 * many median distances. They have long stopped changing by then. */
#define FARTHEST_FOR_FEATURES 1e10

/* The row at the middle of part `index` of `count` equal parts. */
static int64_t spaced_row(int64_t rows, int64_t index, int64_t count)
{
    return (2 * index + 1) * rows / (2 * count);
}

/* Fills `out` with all the pooled rows, or with some that are evenly spaced. */
static lmo_status gather(const lmo_comparison *self, const lmo_measure samples[2], lmo_dataset how,
                         lmo_array out)
{
    const lmo_bins *bins = &self->bins;
    const bool is_all = out.rows == lmo_pooled_rows(bins);
    LMO_SCRATCH(scratch, lmo_context_of(self));
    const int64_t most = lmo_min(out.rows, READ_BATCH);
    int64_t *rows = lmo_scratch_take(&scratch, most, sizeof *rows);
    LMO_TRY(scratch.status);
    int bin = 0;
    for (int64_t first = 0; first < out.rows;) {
        int64_t count = 0;
        for (; count < most && first + count < out.rows; count++) {
            const int64_t i = first + count,
                          row = is_all ? i : spaced_row(lmo_pooled_rows(bins), i, out.rows);
            if (row >= bins->starts[bin + 1])
                break;
            rows[count] = bins->origins[row];
        }
        how.measure = samples[bins->samples[bin]];
        lmo_dataset_read(scratch.context, &how, rows, 0, lmo_array_rows(out, first, first + count));
        first += count;
        bin += count < most;
    }
    return LMO_OK;
}

/* A column may be constant in the surveyed rows alone. */
static lmo_status widen_ranges(lmo_context *context, const lmo_measure samples[2],
                               const lmo_columns *columns)
{
    bool has_constant = false;
    for (int64_t col = 0; col < columns->count; col++)
        has_constant |= columns->least[col] == columns->most[col];
    LMO_SCRATCH(scratch, context);
    double *least = lmo_scratch_take(&scratch, columns->count, sizeof *least);
    double *most = lmo_scratch_take(&scratch, columns->count, sizeof *most);
    LMO_TRY(scratch.status);
    for (int sample = 0; has_constant && sample < 2; sample++) {
        lmo_measure_range(samples[sample], least, most);
        for (int64_t col = 0; col < columns->count; col++) {
            columns->least[col] = fmin(columns->least[col], least[col]);
            columns->most[col] = fmax(columns->most[col], most[col]);
        }
    }
    return LMO_OK;
}

static lmo_status choose_units(lmo_comparison *self, const lmo_measure samples[2],
                               lmo_measure surveyed, lmo_columns *columns)
{
    lmo_context *context = lmo_context_of(self);
    lmo_pool *pool = &self->pool;
    const lmo_task_settings *given = &self->task.settings;
    const bool has_length = given->kernel.bandwidth > 0;
    LMO_TRY(lmo_survey_columns(context, surveyed, !has_length, columns));
    LMO_TRY(widen_ranges(context, samples, columns));
    const bool stays_raw = has_length && given->units == LMO_UNITS_AUTOMATIC;
    LMO_TRY(lmo_wants_standard_units(context, stays_raw ? LMO_UNITS_RAW : given->units, columns,
                                     &pool->is_standard));
    LMO_TRY(lmo_scaling_allocate(context, columns->count, &pool->scaling));
    lmo_scaling_choose(pool->scaling, columns, columns, pool->is_standard, true);

    double deviation = 0, range = 0;
    for (int64_t col = 0; col < columns->count; col++) {
        const double gain = pool->scaling.gain[col];
        deviation = fmax(deviation, columns->deviation[col] * gain);
        range = fmax(range, (columns->most[col] / 2 - columns->least[col] / 2) * gain);
    }
    pool->unit = 1 / lmo_inverse_power_of_two(deviation > 0 ? deviation : range > 0 ? range : 1);
    return LMO_OK;
}

/* Over all pairs if they are few, and else over random ones. It is 1 if none of them differ. */
static double median_distance(const lmo_comparison *self, lmo_array rows)
{
    const lmo_gram_loops *loops = LMO_LOOPS(lmo_gram_loops, lmo_context_of(self), rows.dtype);
    const lmo_stream stream = {self->task.settings.seed, LMO_PURPOSE_MEDIAN, 0};
    const int64_t cells = rows.rows * rows.rows;
    const bool takes_all = (cells - rows.rows) / 2 <= PAIRS;
    double squares[PAIRS + 1];
    int64_t count = 0;
    for (int64_t k = 0; k < (takes_all ? cells : PAIRS); k++) {
        const int64_t cell = takes_all ? k : lmo_random_below(stream, (uint64_t)k, cells);
        const int64_t i = cell / rows.rows, j = cell % rows.rows;
        if (takes_all && i >= j)
            continue;
        squares[count] = loops->squared_distance(lmo_array_rows(rows, i, i + 1).data,
                                                 lmo_array_rows(rows, j, j + 1).data, rows.cols, 1);
        count += squares[count] > 0;
    }
    if (count == 0)
        return 1;
    const double upper = lmo_sort_for_quantile(squares, count, 0.5);
    return (sqrt(upper) + sqrt(squares[(count - 1) / 2])) / 2;
}

static lmo_status fill(lmo_comparison *self, const lmo_measure samples[2], lmo_dataset how,
                       lmo_dtype dtype)
{
    lmo_array *rows = &self->pool.rows;
    free(rows->data);
    rows->data = NULL;
    LMO_TRY(lmo_array_allocate(lmo_context_of(self), lmo_pooled_rows(&self->bins),
                               self->pool.scaling.count, dtype, rows));
    how.limit = fmin(how.limit, dtype == LMO_F32 ? (double)FLT_MAX : DBL_MAX);
    return gather(self, samples, how, *rows);
}

static lmo_status fill_in_least_precision(lmo_comparison *self, const lmo_measure samples[2],
                                          lmo_dataset how)
{
    const lmo_task_settings *given = &self->task.settings;
    const lmo_pool *pool = &self->pool;
    if (given->precision)
        return fill(self, samples, how, given->precision);
    const double bandwidth = given->kernel.kind != LMO_KERNEL_ENERGY && given->kernel.bandwidth > 0
                                 ? given->kernel.bandwidth / pool->unit
                                 : pool->median;
    if (lmo_pooled_rows(&self->bins) > FEW_ROWS && bandwidth <= WIDE_FOR_F32 * pool->median) {
        LMO_TRY(fill(self, samples, how, LMO_F32));
        if (lmo_largest(lmo_context_of(self), pool->rows) <= FAR_FOR_F32 * bandwidth)
            return LMO_OK;
    }
    return fill(self, samples, how, LMO_F64);
}

lmo_status lmo_comparison_pool(lmo_comparison *self, const lmo_measure samples[2])
{
    lmo_pool *pool = &self->pool;
    const int64_t cols = samples[0].positions.cols;
    const int64_t count = lmo_min(lmo_pooled_rows(&self->bins),
                                  lmo_max(LEAST_SURVEYED_ROWS, SURVEYED_NUMBERS / cols));
    LMO_SCRATCH(scratch, lmo_context_of(self));
    const lmo_measure surveyed = {
        .positions = lmo_scratch_take_array(&scratch, count, cols, LMO_F64),
        .weights = lmo_scratch_take(&scratch, count, sizeof *surveyed.weights)};
    double *gains = lmo_scratch_take(&scratch, cols, sizeof *gains);
    LMO_TRY(scratch.status);
    lmo_weigh_equally(surveyed);
    LMO_TRY(gather(self, samples, (lmo_dataset){0}, surveyed.positions));
    lmo_columns columns = {0};
    const lmo_status status = choose_units(self, samples, surveyed, &columns);
    free(columns.least);
    LMO_TRY(status);

    for (int64_t col = 0; col < cols; col++)
        gains[col] = fmin(DBL_MAX, pool->scaling.gain[col] / pool->unit);
    lmo_dataset how = {.origin = pool->scaling.origin, .gain = gains, .limit = FARTHEST};
    LMO_TRY(gather(self, samples, how, surveyed.positions));
    pool->median = median_distance(self, surveyed.positions);
    if (self->is_linear && self->task.settings.kernel.kind == LMO_KERNEL_ENERGY &&
        lmo_task_has(&self->task, LMO_TASK_KERNEL))
        how.limit = fmin(FARTHEST, FARTHEST_FOR_FEATURES * pool->median);
    return fill_in_least_precision(self, samples, how);
}

lmo_array lmo_take_spaced_rows(lmo_scratch *scratch, lmo_array all, int64_t count)
{
    const lmo_array out = lmo_scratch_take_array(scratch, count, all.cols, all.dtype);
    for (int64_t i = 0; scratch->status == LMO_OK && i < count; i++) {
        const int64_t row = spaced_row(all.rows, i, count);
        lmo_array_copy(scratch->context, lmo_array_rows(out, i, i + 1),
                       lmo_array_rows(all, row, row + 1));
    }
    return out;
}

lmo_array lmo_take_landmarks(lmo_scratch *scratch, const lmo_comparison *self, int64_t count)
{
    const int64_t end = lmo_max(count, self->bins.starts[self->bins.moving]);
    return lmo_take_spaced_rows(scratch, lmo_array_rows(self->pool.rows, 0, end), count);
}
