/* A test of each column alone, over the same splits: Anderson and Darling's statistic, at a few
 * quantiles of the pooled column. It depends on ranks alone, so units and outliers do not
 * matter.
 */
#include "task/compare/comparison.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "base/sort.h"

#include <string.h>

enum {
    CUTS = 32,
    CUT_SAMPLE = 1024,
    BLOCK = 16 /* columns, which share the rows' cache lines */
};
#define PI 3.141592653589793
#define ROUNDING 1e-10

typedef struct block {
    const lmo_comparison *comparison;
    lmo_array sample;
    int64_t first, count;
    double cuts[BLOCK][CUTS];
    int32_t (*counts)[CUTS]; /* columns x bins: the rows at or below each cut */
    double *statistics;      /* columns x splits */
    lmo_column_test *columns;
} block;

/* Chebyshev's nodes crowd into the tails. One that falls among equal values moves to the nearer end
 * of them, so that a value is told from its neighbours on both sides. */
static void choose_cuts(void *job, lmo_range range)
{
    block *self = job;
    const int64_t count = self->sample.rows;
    double values[CUT_SAMPLE];
    for (int64_t i = 0; i < count; i++)
        values[i] = lmo_array_get(self->sample, i, self->first + range.begin);
    lmo_sort_for_quantile(values, count, 0);
    int64_t begin = 0, end = 0;
    for (int k = 0; k < CUTS; k++) {
        const double place = (double)count * (1 - cos(PI * (k + 0.5) / CUTS)) / 2;
        const double value = values[(int64_t)place];
        while (values[begin] < value)
            begin++;
        while (end < count && values[end] <= value)
            end++;
        const bool is_below = 2 * place < (double)(begin + end);
        self->cuts[range.begin][k] = is_below ? nextafter(value, -HUGE_VAL) : value;
    }
}

static void count_bin(void *job, lmo_range range)
{
    const block *self = job;
    const lmo_bins *bins = &self->comparison->bins;
    int32_t between[BLOCK][CUTS + 1] = {0};
    for (int64_t row = bins->starts[range.begin]; row < bins->starts[range.end]; row++) {
        for (int64_t col = 0; col < self->count; col++) {
            const double value = lmo_array_get(self->comparison->pool.rows, row, self->first + col);
            const double *cuts = self->cuts[col];
            int64_t below = 0;
#pragma GCC unroll 8
            for (int64_t step = CUTS / 2; step > 0; step /= 2)
                below += step * (cuts[below + step - 1] < value);
            between[col][below + (cuts[below] < value)]++;
        }
    }
    for (int64_t col = 0; col < self->count; col++) {
        int32_t total = 0;
        for (int k = 0; k < CUTS; k++)
            self->counts[col * bins->count + range.begin][k] = total += between[col][k];
    }
}

/* Explicit vectors keep the sums in registers. */
static inline void count_split(const lmo_bins *bins, int32_t (*counts)[CUTS], int64_t index,
                               int32_t *totals)
{
    typedef int32_t quad __attribute__((vector_size(16)));
    const uint16_t *split = lmo_split(bins, index);
    quad sums[CUTS / 4] = {0};
    for (int i = 0; i < bins->split_length; i++) {
#pragma GCC unroll 8
        for (int k = 0; k < CUTS / 4; k++)
            sums[k] += ((const quad *)counts[split[i]])[k];
    }
    memcpy(totals, sums, sizeof sums);
}

static void test_column(void *job, lmo_range range)
{
    const block *self = job;
    const lmo_bins *bins = &self->comparison->bins;
    int32_t(*counts)[CUTS] = self->counts + range.begin * bins->count;
    const double all = (double)lmo_pooled_rows(bins), few = (double)bins->rows[bins->smaller];
    double expected[CUTS], weights[CUTS], gap = 0;
    int32_t totals[CUTS];
    count_split(bins, counts, 0, totals);
    for (int k = 0; k < CUTS; k++) {
        double total = 0;
        for (int bin = 0; bin < bins->count; bin++)
            total += counts[bin][k];
        const double share = total / all;
        expected[k] = few * share;
        /* The statistic's 1/F(1 - F), times the cuts' spacing. */
        weights[k] = total > 0 && total < all ? 1 / (few * sqrt(share * (1 - share))) : 0;
        gap = fmax(gap, fabs(totals[k] / few - (total - totals[k]) / (all - few)));
    }
    self->columns[self->first + range.begin] = (lmo_column_test){0, gap, self->first + range.begin};
    for (int64_t index = 0; index < bins->split_count; index++) {
        count_split(bins, counts, index, totals);
        double statistic = 0;
        for (int k = 0; k < CUTS; k++)
            statistic += weights[k] * (totals[k] - expected[k]) * (totals[k] - expected[k]);
        self->statistics[range.begin * bins->split_count + index] = statistic;
    }
}

lmo_status lmo_test_coordinates(const lmo_comparison *self, lmo_column_test *columns)
{
    const lmo_array rows = self->pool.rows;
    const int64_t splits = self->bins.split_count, most = lmo_min(BLOCK, rows.cols);
    lmo_context *context = lmo_context_of(self);
    LMO_SCRATCH(scratch, context);
    block job = {
        .comparison = self,
        .sample = lmo_take_landmarks(&scratch, self, lmo_min(CUT_SAMPLE, rows.rows)),
        .counts = lmo_scratch_take(&scratch, most * self->bins.count, sizeof *job.counts),
        .statistics = lmo_scratch_take(&scratch, most * splits, sizeof *job.statistics),
        .columns = columns,
    };
    double *largest = lmo_scratch_take(&scratch, splits, sizeof *largest);
    LMO_TRY(scratch.status);
    for (int64_t i = 0; i < splits; i++)
        largest[i] = -HUGE_VAL;
    for (; job.first < rows.cols; job.first += BLOCK) {
        job.count = lmo_min(BLOCK, rows.cols - job.first);
        lmo_parallel_for(context, job.count, 1, choose_cuts, &job);
        lmo_parallel_for(context, self->bins.count, 1, count_bin, &job);
        LMO_TRY(lmo_parallel_for_interruptible(context, job.count, 1, test_column, &job));
        for (int64_t col = 0; col < job.count; col++)
            columns[job.first + col].p_value =
                lmo_raise_largest(job.statistics + col * splits, 1, splits, ROUNDING, largest);
    }
    for (int64_t col = 0; col < rows.cols; col++)
        columns[col].p_value = lmo_share_at_least(largest, splits, columns[col].p_value);
    return LMO_OK;
}
