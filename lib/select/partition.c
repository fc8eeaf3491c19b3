#include "select/partition.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/jobs.h"
#include "base/sort.h"

#include <math.h>
#include <string.h>

enum {
    SAMPLE = 128,
    ITERATIONS = 8
};

typedef struct cutter {
    lmo_context *context;
    const lmo_dataset *data;
    double per_spread;
    lmo_partition *partition;
    int64_t groups;  /* of parts, which are each cut in two */
    lmo_array block; /* in f64 */
    lmo_keyed *keys; /* for each row, and as many spare */
    double *direction, *image;
} cutter;

static double along(const cutter *self, const double *point)
{
    double sum = 0;
    for (int64_t col = 0; col < self->block.cols; col++)
        sum += self->direction[col] * (point[col] * self->per_spread);
    return isfinite(sum) ? sum : 0;
}

/* The first principal direction of a sample, by power iteration. */
static void find_direction(const cutter *self, const int64_t *rows, int64_t count)
{
    const int64_t size = lmo_min(SAMPLE, count), width = self->block.cols;
    int64_t sample[SAMPLE];
    for (int64_t i = 0; i < size; i++)
        sample[i] = rows[(2 * i + 1) * count / (2 * size)];
    lmo_dataset_read(self->context, self->data, sample, 0, lmo_array_rows(self->block, 0, size));
    const double *points = self->block.data;
    for (int64_t col = 0; col < width; col++)
        self->direction[col] = sin((double)((col + 1) * (col + 1))); /* in general position */
    for (int round = 0; round < ITERATIONS; round++) {
        double scores[SAMPLE], mean = 0, largest = 0;
        for (int64_t i = 0; i < size; i++)
            mean += (scores[i] = along(self, points + i * width)) / (double)size;
        memset(self->image, 0, (size_t)width * sizeof *self->image);
        for (int64_t i = 0; i < size; i++)
            for (int64_t col = 0; col < width; col++)
                self->image[col] +=
                    (scores[i] - mean) * (points[i * width + col] * self->per_spread);
        for (int64_t col = 0; col < width; col++)
            largest = fmax(largest, fabs(self->image[col]));
        for (int64_t col = 0; isnormal(largest) && col < width; col++)
            self->direction[col] = self->image[col] / largest;
    }
}

/* Cuts the rows of the parts from `first` to `end` in two, at the start of part `middle`. */
static void halve(const cutter *self, int64_t first, int64_t middle, int64_t end)
{
    const lmo_partition *all = self->partition;
    int64_t *rows = all->rows + all->starts[first];
    const int64_t count = all->starts[end] - all->starts[first];
    const double *weights = self->data->measure.weights;
    find_direction(self, rows, count);
    double mass = 0;
    for (int64_t done = 0; done < count; done += self->block.rows) {
        const lmo_array block =
            lmo_array_rows(self->block, 0, lmo_min(self->block.rows, count - done));
        lmo_dataset_read(self->context, self->data, rows + done, 0, block);
        for (int64_t i = 0; i < block.rows; i++) {
            const double key = along(self, (const double *)self->block.data + i * block.cols);
            self->keys[done + i] = (lmo_keyed){(double)(float)key, rows[done + i]};
            mass += weights[rows[done + i]];
        }
    }
    lmo_sort_keyed(self->keys, self->keys + count, count);
    const int64_t left = lmo_chosen_before(all, middle) - lmo_chosen_before(all, first),
                  right = lmo_chosen_before(all, end) - lmo_chosen_before(all, middle);
    double rest = mass * (double)left / (double)(left + right);
    int64_t cut = 0;
    for (int64_t i = 0; i < count; i++) {
        rows[i] = self->keys[i].index;
        cut += rest > weights[rows[i]] / 2;
        rest -= weights[rows[i]];
    }
    all->starts[middle] = all->starts[first] + lmo_max(left, lmo_min(cut, count - right));
}

static lmo_status halve_group(void *shared, int64_t group, lmo_context *context)
{
    cutter self = *(const cutter *)shared;
    const int64_t parts = self.partition->parts, width = lmo_dataset_width(self.data),
                  first = parts * group / self.groups, end = parts * (group + 1) / self.groups,
                  middle = parts * (2 * group + 1) / (2 * self.groups);
    if (first == middle || middle == end)
        return LMO_OK;
    self.context = context;
    LMO_SCRATCH(scratch, context);
    self.block = lmo_scratch_take_array(&scratch, 32 * (int64_t)SAMPLE, width, LMO_F64);
    self.direction = lmo_scratch_take(&scratch, 2 * width, sizeof(double));
    LMO_TRY(scratch.status);
    self.image = self.direction + width;
    self.keys += 2 * self.partition->starts[first];
    halve(&self, first, middle, end);
    return LMO_OK;
}

lmo_status lmo_partition_rows(lmo_scratch *scratch, const lmo_dataset *data, const bool *is_kept,
                              double spread, lmo_partition *self)
{
    const int64_t rows = data->measure.positions.rows;
    self->rows = lmo_scratch_take(scratch, rows, sizeof *self->rows);
    self->starts = lmo_scratch_take_zeros(scratch, self->parts + 1, sizeof *self->starts);
    LMO_TRY(scratch->status);
    for (int64_t row = 0; row < rows; row++)
        if (data->measure.weights[row] > 0 || (is_kept && is_kept[row]))
            self->rows[self->starts[self->parts]++] = row;

    LMO_SCRATCH(own, scratch->context);
    cutter job = {NULL, data, 1 / spread,
                  self, 1,    .keys = lmo_scratch_take(&own, 2 * rows, sizeof(lmo_keyed))};
    LMO_TRY(own.status);
    for (; job.groups < self->parts && self->starts[self->parts] >= self->count; job.groups *= 2)
        LMO_TRY(
            lmo_run_jobs((lmo_reporter){.context = own.context}, job.groups, halve_group, &job));
    return LMO_OK;
}
