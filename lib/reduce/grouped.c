#include "reduce/grouped.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "reduce/gram.h"

#include <string.h>

enum {
    SIDE = 256,         /* of a block */
    STRIDE = SIDE + 16, /* which spreads a column over the cache's sets */
    PAIR_GROUPS = 24,
    POINT_GROUPS = 128,
    REPORTS = 16
};

/* A piece of work takes a group of consecutive bins, or a pair of groups, so that it alone writes
 * their sums. */
typedef struct pass {
    const lmo_grouping *bins;
    const lmo_squares_loops *loops;
    lmo_gram_plan plan;
    lmo_workspaces blocks;
    int groups, first_bins[LMO_MOST_BINS + 1];
    int64_t first_piece;
    double *sums;
} pass;

static lmo_status begin_pass(lmo_scratch *scratch, lmo_array columns, int groups, pass *self)
{
    const lmo_array rows = self->bins->rows;
    const lmo_grouping *bins = self->bins;
    const int64_t least = lmo_max(SIDE, rows.rows / groups);
    for (int bin = 1; bin <= bins->count; bin++)
        if (bin == bins->count ||
            bins->starts[bin] - bins->starts[self->first_bins[self->groups]] >= least)
            self->first_bins[++self->groups] = bin;
    self->loops = LMO_LOOPS(lmo_squares_loops, scratch->context, rows.dtype);
    self->blocks =
        lmo_scratch_take_workspaces(scratch, (int64_t)SIDE * STRIDE, lmo_dtype_size(rows.dtype));
    LMO_TRY(scratch->status);
    return lmo_gram_plan_take(scratch, self->bins->kernel, rows, columns, rows.dtype, &self->plan);
}

static lmo_status run_pass(pass *self, int64_t pieces, lmo_range_fn *work)
{
    const lmo_reporter reporter = self->bins->reporter;
    const int64_t round =
        reporter.is_watched ? lmo_round_up(lmo_divide_up(pieces, REPORTS), 16) : pieces;
    for (; self->first_piece < pieces; self->first_piece += round) {
        const int64_t count = lmo_min(round, pieces - self->first_piece);
        LMO_TRY(lmo_parallel_for_interruptible(reporter.context, count, 1, work, self));
        LMO_TRY(lmo_report_share(reporter, (double)(self->first_piece + count) / (double)pieces));
    }
    return LMO_OK;
}

static int64_t group_start(const pass *self, int group)
{
    return self->bins->starts[self->first_bins[group]];
}

/* A block of the Gram matrix, and where it starts. */
typedef struct block {
    lmo_array values;
    int64_t row, col;
} block;

static block find_block(const pass *self, int group, int64_t row, int64_t col, int64_t end_col,
                        int worker)
{
    const lmo_array values = {lmo_workspace(self->blocks, worker),
                              lmo_min(SIDE, group_start(self, group + 1) - row),
                              lmo_min(SIDE, end_col - col), self->plan.dtype};
    lmo_gram_block(&self->plan, row, col, values, STRIDE, worker);
    return (block){values, row, col};
}

/* The part of a bin among the `count` rows from `first` on, counted from there. */
static lmo_range overlap(const lmo_grouping *bins, int bin, int64_t first, int64_t count)
{
    return (lmo_range){.begin = lmo_max(bins->starts[bin] - first, 0),
                       .end = lmo_min(bins->starts[bin + 1] - first, count)};
}

static void add_rows(const pass *self, lmo_array values, lmo_range rows, double *sums,
                     int64_t sums_stride)
{
    values.data = (char *)values.data + (size_t)rows.begin * STRIDE * lmo_dtype_size(values.dtype);
    values.rows = rows.end - rows.begin;
    self->loops->add_column_sums(values, STRIDE, self->bins->bandwidths, sums, sums_stride);
}

static inline void add_across(const double *sums, lmo_range cols, int bandwidths, double weight,
                              double *to)
{
    double totals[LMO_SQUARES] = {0};
    for (int64_t col = cols.begin; col < cols.end; col++) {
#pragma GCC unroll 16
        for (int64_t s = 0; s < bandwidths; s++)
            totals[s] += sums[s * SIDE + col];
    }
    for (int s = 0; s < bandwidths; s++)
        to[s] += weight * totals[s];
}

/* A block above the diagonal stands for its mirror image too. */
static void add_block(const pass *self, block found, int down, int across)
{
    const lmo_grouping *bins = self->bins;
    const int bandwidths = self->bins->bandwidths;
    const double weight = found.row == found.col ? 1 : 2;
    for (int64_t i = 0; found.row == found.col && i < found.values.rows; i++)
        lmo_array_set(found.values, 0, i * (STRIDE + 1), 0);
    for (int i = self->first_bins[down]; i < self->first_bins[down + 1]; i++) {
        const lmo_range rows = overlap(bins, i, found.row, found.values.rows);
        if (rows.begin >= rows.end)
            continue;
        double sums[LMO_SQUARES * SIDE];
        memset(sums, 0, (size_t)bandwidths * SIDE * sizeof *sums);
        add_rows(self, found.values, rows, sums, SIDE);
        for (int j = self->first_bins[across]; j < self->first_bins[across + 1]; j++) {
            const lmo_range cols = overlap(bins, j, found.col, found.values.cols);
            double *to = self->sums + ((int64_t)i * bins->count + j) * bandwidths;
            if (bandwidths == 1)
                add_across(sums, cols, 1, weight, to);
            else
                add_across(sums, cols, LMO_SQUARES, weight, to);
        }
    }
}

static void sum_group_pair(void *job, lmo_range range)
{
    const pass *self = job;
    int down = (int)(self->first_piece + range.begin), across = 0;
    while (down > across)
        down -= ++across;
    const int64_t end = group_start(self, across + 1);
    for (int64_t row = group_start(self, down); row < group_start(self, down + 1); row += SIDE)
        for (int64_t col = lmo_max(row, group_start(self, across)); col < end; col += SIDE)
            add_block(self, find_block(self, down, row, col, end, range.worker), down, across);
}

lmo_status lmo_sum_bin_pairs(const lmo_grouping *bins, double *sums)
{
    LMO_SCRATCH(scratch, bins->reporter.context);
    pass job = {.bins = bins, .sums = sums};
    LMO_TRY(begin_pass(&scratch, bins->rows, PAIR_GROUPS, &job));
    LMO_TRY(run_pass(&job, job.groups * (job.groups + 1) / 2, sum_group_pair));

    for (int64_t i = 0; i < bins->count; i++) {
        for (int64_t j = i + 1; j < bins->count; j++) {
            double *above = sums + (i * bins->count + j) * bins->bandwidths;
            double *below = sums + (j * bins->count + i) * bins->bandwidths;
            for (int s = 0; s < bins->bandwidths; s++)
                above[s] = below[s] = (above[s] + below[s]) / 2;
        }
    }
    return LMO_OK;
}

static void sum_group_at(void *job, lmo_range range)
{
    const pass *self = job;
    const int group = (int)(self->first_piece + range.begin);
    const int64_t rank = self->plan.y.rows;
    for (int64_t row = group_start(self, group); row < group_start(self, group + 1); row += SIDE) {
        for (int64_t col = 0; col < rank; col += SIDE) {
            const block found = find_block(self, group, row, col, rank, range.worker);
            for (int i = self->first_bins[group]; i < self->first_bins[group + 1]; i++) {
                const lmo_range rows = overlap(self->bins, i, row, found.values.rows);
                if (rows.begin < rows.end)
                    add_rows(self, found.values, rows, self->sums + i * rank + col,
                             self->bins->count * rank);
            }
        }
    }
}

lmo_status lmo_sum_bins_at(const lmo_grouping *bins, lmo_array points, double *sums)
{
    LMO_SCRATCH(scratch, bins->reporter.context);
    pass job = {.bins = bins};
    job.sums = sums;
    LMO_TRY(begin_pass(&scratch, points, POINT_GROUPS, &job));
    return run_pass(&job, job.groups, sum_group_at);
}
