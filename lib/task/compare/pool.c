/* Pooling the samples. All that is chosen here comes from the pooled rows, as bins.h explains. */
#include "task/compare/comparison.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "linalg/arithmetic.h"

#include <float.h>

enum {
    SURVEYED_NUMBERS = 1 << 16,
    LEAST_SURVEYED_ROWS = 256,
    PAIRS = 2048,
    FEW_ROWS = 512, /* which cost little in f64, and whose splits may tie */
    READ_BATCH = 2048
};
/* A test needs two digits of a distance, which is a hundredth of the usual detail. */
#define COARSE 100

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

typedef struct gathering {
    const lmo_comparison *comparison;
    lmo_dataset how;
    lmo_array out;
} gathering;

static void gather_rows(void *job, lmo_range range)
{
    const gathering *self = job;
    const lmo_bins *bins = &self->comparison->bins;
    const int64_t all = lmo_pooled_rows(bins);
    lmo_dataset how = self->how;
    int64_t rows[READ_BATCH];
    for (int64_t first = range.begin, i = first, bin = 0; first < range.end; first = i, bin++) {
        for (; i < range.end; i++) {
            const int64_t row = self->out.rows == all ? i : spaced_row(all, i, self->out.rows);
            if (row >= bins->starts[bin + 1])
                break;
            rows[i - first] = bins->origins[row];
        }
        how.measure = self->comparison->task.data->clouds[bins->samples[bin]];
        if (i > first)
            lmo_dataset_read_in_task(lmo_context_of(self->comparison), &how, rows,
                                     lmo_array_rows(self->out, first, i));
    }
}

/* Fills `out` with all the pooled rows, or with some that are evenly spaced. */
static void gather(const lmo_comparison *self, lmo_dataset how, lmo_array out)
{
    lmo_parallel_for(lmo_context_of(self), out.rows, lmo_min(READ_BATCH, lmo_row_grain(out.cols)),
                     gather_rows, &(gathering){self, how, out});
}

static lmo_status choose_units(lmo_comparison *self, lmo_measure surveyed)
{
    const lmo_task_settings *given = &self->task.settings;
    lmo_data *data = self->task.data;
    LMO_TRY(lmo_data_survey(data, &surveyed, !lmo_has_given_length(given)));
    LMO_TRY(lmo_data_choose_units(data, surveyed, lmo_given_units(given), true));
    const lmo_survey *survey = lmo_target_survey(data);
    double deviation = 0, range = 0;
    for (int64_t k = 0; k < survey->count; k++) {
        const double gain = data->scaling.gain[k];
        deviation = fmax(deviation, survey->deviation[k] * gain);
        range = fmax(range, (survey->most[k] / 2 - survey->least[k] / 2) * gain);
        if (k < survey->numbers)
            data->expansion.columns[k].is_rounded = survey->is_rounded[k];
    }
    self->pool.unit = 1 / lmo_inverse_power_of_two(deviation > 0 ? deviation
                                                   : range > 0   ? range
                                                                 : 1);
    return LMO_OK;
}

static lmo_status fill(lmo_comparison *self, lmo_dataset how, lmo_dtype dtype)
{
    lmo_array *rows = &self->pool.rows;
    lmo_free(rows->data);
    rows->data = NULL;
    LMO_TRY(lmo_array_allocate(lmo_context_of(self), lmo_pooled_rows(&self->bins),
                               lmo_data_width(self->task.data), dtype, rows));
    how.limit = fmin(how.limit, dtype == LMO_F32 ? (double)FLT_MAX : DBL_MAX);
    gather(self, how, *rows);
    return LMO_OK;
}

static lmo_status fill_in_least_precision(lmo_comparison *self, lmo_dataset how)
{
    const lmo_task_settings *given = &self->task.settings;
    const lmo_pooled_sample *pool = &self->pool;
    if (given->precision)
        return fill(self, how, given->precision);
    const double bandwidth = given->kernel.kind != LMO_KERNEL_ENERGY && given->kernel.bandwidth > 0
                                 ? given->kernel.bandwidth / pool->unit
                                 : pool->median;
    if (lmo_pooled_rows(&self->bins) > FEW_ROWS && bandwidth <= WIDE_FOR_F32 * pool->median) {
        LMO_TRY(fill(self, how, LMO_F32));
        const double reach = lmo_largest(lmo_context_of(self), pool->rows) / (COARSE * bandwidth);
        if (lmo_choose_precision(0, true, reach) == LMO_F32)
            return LMO_OK;
    }
    return fill(self, how, LMO_F64);
}

lmo_status lmo_comparison_pool(lmo_comparison *self)
{
    lmo_pooled_sample *pool = &self->pool;
    const lmo_data *data = self->task.data;
    const int64_t width = lmo_data_width(data);
    const int64_t count = lmo_min(lmo_pooled_rows(&self->bins),
                                  lmo_max(LEAST_SURVEYED_ROWS, SURVEYED_NUMBERS / width));
    LMO_SCRATCH(scratch, lmo_context_of(self));
    lmo_measure surveyed[2] = {
        {.positions = lmo_scratch_take_array(&scratch, count, width, LMO_F64),
         .weights = lmo_scratch_take(&scratch, count, sizeof(double))}};
    double *gains = lmo_scratch_take(&scratch, width, sizeof *gains);
    LMO_TRY(scratch.status);
    lmo_weigh_equally(*surveyed);
    surveyed->positions.cols = data->schema->used;
    gather(self, (lmo_dataset){0}, surveyed->positions);
    LMO_TRY(choose_units(self, *surveyed));

    lmo_dataset how = lmo_data_points(data, 0, LMO_F64);
    for (int64_t k = 0; k < width; k++)
        gains[k] = fmin(DBL_MAX, how.gain[k] / pool->unit);
    how.gain = gains;
    how.limit = FARTHEST;
    surveyed->positions.cols = width;
    gather(self, how, surveyed->positions);
    LMO_TRY(lmo_median_distance(scratch.context, surveyed, PAIRS, self->task.settings.seed,
                                &pool->median));
    pool->median += pool->median == 0;
    if (self->is_linear && self->task.settings.kernel.kind == LMO_KERNEL_ENERGY &&
        lmo_task_has(&self->task, LMO_TASK_KERNEL))
        how.limit = fmin(FARTHEST, FARTHEST_FOR_FEATURES * pool->median);
    return fill_in_least_precision(self, how);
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

static int64_t landmark_reach(const lmo_bins *bins, int64_t count)
{
    return lmo_max(count, bins->starts[bins->moving]);
}

void lmo_find_landmark_bins(const lmo_bins *bins, int64_t count, int32_t *found)
{
    for (int32_t i = 0, bin = 0; i < count; found[i++] = bin)
        while (spaced_row(landmark_reach(bins, count), i, count) >= bins->starts[bin + 1])
            bin++;
}

lmo_array lmo_take_landmarks(lmo_scratch *scratch, const lmo_comparison *self, int64_t count)
{
    const int64_t end = landmark_reach(&self->bins, count);
    return lmo_take_spaced_rows(scratch, lmo_array_rows(self->pool.rows, 0, end), count);
}
