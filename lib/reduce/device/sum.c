/* The device sees points and weights near 1. The host takes their units out, and puts them back in
 * f64 as it adds up the launches. */
#include "reduce/device/sum.h"

#include "base/integer.h"
#include "base/parallel.h"

#include <math.h>
#include <string.h>

typedef struct pass {
    const lmo_device_sum *sum;
    int source;
    double
        units[LMO_MAX_SOURCES]; /* the largest weight of each: a factor, or in logarithms a term */
    lmo_array numbers;          /* on their way to the device, or from it */
    double *totals;             /* the slots of each point in the band */
    int64_t first_row;
    bool starts_source, ends_band;
} pass;

/* Products are in such units that the device takes two to their power. */
static double stretch_of(const lmo_geometry *geometry)
{
    return geometry->centre ? geometry->rate * sqrt(M_LOG2E) : 1;
}

static lmo_status send_frame(const lmo_device_sum *self)
{
    const lmo_geometry *geometry = &self->geometry;
    const lmo_array at = self->reduction->at;
    LMO_SCRATCH(scratch, self->context);
    const lmo_array frame =
        lmo_scratch_take_array(&scratch, 3 + (geometry->centre ? at.cols : 0), 1, at.dtype);
    LMO_TRY(scratch.status);
    const double first = ldexp(1, ilogb(geometry->scale) / 2); /* as f32 may not hold the whole */
    lmo_array_set(frame, 0, 0, first);
    lmo_array_set(frame, 1, 0, geometry->scale / first * stretch_of(geometry));
    lmo_array_set(frame, 2, 0, geometry->rate);
    const lmo_array centre = lmo_array_rows(frame, 3, frame.rows);
    if (geometry->centre)
        memcpy(centre.data, geometry->centre, lmo_array_bytes(centre));
    return lmo_buffer_write(self->context, &self->context->device->buffers[LMO_FRAME_BUFFER],
                            frame);
}

static lmo_status send_points(const lmo_device_sum *self, int index, const lmo_buffer **out)
{
    lmo_device *device = self->context->device;
    const lmo_source cloud = lmo_cloud_of(self->reduction, index);
    lmo_device_copies *kept = lmo_prepared(&lmo_device_method, cloud);
    lmo_buffer *buffer = kept ? &kept->by_precision[cloud.points.dtype == LMO_F64]
                              : &device->buffers[LMO_POINTS_BUFFER + index];
    *out = buffer;
    return kept && buffer->device == device->serial
               ? LMO_OK
               : lmo_buffer_write(self->context, buffer, cloud.points);
}

static void convert_weights(void *job, lmo_range range)
{
    const pass *self = job;
    const double *weights = self->sum->reduction->sources[self->source].weights;
    const double *decays = self->sum->geometry.centre ? self->sum->decays[self->source] : NULL;
    const double unit = self->units[self->source];
    for (int64_t j = range.begin; j < range.end; j++)
        lmo_array_set(self->numbers, j, 0,
                      self->sum->geometry.in_logarithms
                          ? (weights[j] - unit) * M_LOG2E
                          : weights[j] / unit * (decays ? decays[j] : 1));
}

static lmo_status send_weights(pass *self)
{
    lmo_context *context = self->sum->context;
    const lmo_array points = self->sum->reduction->sources[self->source].points;
    LMO_SCRATCH(scratch, context);
    self->numbers = lmo_scratch_take_array(&scratch, points.rows, 1, points.dtype);
    LMO_TRY(scratch.status);
    self->units[self->source] = lmo_weight_unit(context, self->sum->reduction, self->source);
    lmo_parallel_for(context, points.rows, lmo_row_grain(1), convert_weights, self);
    return lmo_buffer_write(context, &context->device->buffers[LMO_WEIGHTS_BUFFER + self->source],
                            self->numbers);
}

/* Adds what a launch found for one point to its totals. */
static void add_point(const pass *self, int64_t i, double *totals)
{
    const lmo_reduction *reduction = self->sum->reduction;
    const lmo_geometry *geometry = &self->sum->geometry;
    const lmo_source *source = &reduction->sources[self->source];
    const lmo_array found = self->numbers,
                    centre = {(void *)geometry->centre, 1, found.cols, found.dtype};
    const int64_t row = self->first_row + i, last = found.cols - 2;
    double gain = self->units[self->source];
    if (centre.data)
        gain *= self->sum->decays[reduction->source_count][row];
    if (geometry->in_logarithms) {
        const double own = lmo_array_get(found, i, last + 1);
        const double before = self->starts_source ? own : totals[last + 1];
        totals[last + 1] = fmax(own, before);
        for (int64_t c = 0; own > before && c <= last; c++)
            totals[c] *= exp2(before - own);
        gain = own < before ? exp2(own - before) : 1;
    }
    const double mass = lmo_array_get(found, i, last), stretch = stretch_of(geometry);
    const double of_values = gain * lmo_kernel_value_factor(reduction->kernel, geometry->rate);
    const double of_slopes =
        gain * lmo_kernel_slope_factor(reduction->kernel, geometry->rate) * source->factor;
    for (int64_t c = 0; c < geometry->gradient_rows; c++) {
        double pull = lmo_array_get(found, i, c);
        if (centre.data)
            pull = pull / stretch -
                   mass * geometry->scale *
                       (lmo_array_get(reduction->at, row, c) - lmo_array_get(centre, 0, c));
        totals[c] += of_slopes * pull;
    }
    for (int64_t c = geometry->gradient_rows; c < last; c++)
        totals[c] += of_values * lmo_array_get(found, i, c);
    totals[last] = (self->starts_source ? 0 : totals[last]) + of_values * mass;
    if (source->potential)
        source->potential[row] =
            geometry->in_logarithms
                ? log(totals[last]) + totals[last + 1] / M_LOG2E + self->units[self->source]
                : totals[last];
}

static void add_launch(void *job, lmo_range range)
{
    const pass *self = job;
    const lmo_reduction *reduction = self->sum->reduction;
    const int64_t slots = self->numbers.cols, axes = self->sum->geometry.gradient_rows;
    for (int64_t i = range.begin; i < range.end; i++) {
        double *totals = self->totals + i * slots;
        if (self->starts_source && self->source == 0)
            memset(totals, 0, (size_t)slots * sizeof *totals);
        add_point(self, i, totals);
        const double factor = reduction->in_logarithms ? 1 / totals[slots - 2] : 1;
        for (int64_t c = 0; self->ends_band && c < axes; c++)
            lmo_array_set(reduction->gradient, self->first_row + i, c, factor * totals[c]);
        for (int64_t c = axes; self->ends_band && c < slots - 2; c++)
            lmo_array_set(reduction->column_sums, self->first_row + i, c - axes,
                          factor * totals[c]);
    }
}

static lmo_status send_input(lmo_device_sum *self, pass *job)
{
    const lmo_reduction *reduction = self->reduction;
    LMO_TRY(send_frame(self));
    self->at = NULL;
    for (job->source = 0; job->source < reduction->source_count; job->source++) {
        LMO_TRY(send_points(self, job->source, &self->points[job->source]));
        LMO_TRY(send_weights(job));
        if (lmo_is_at_source(reduction, job->source))
            self->at = self->points[job->source];
    }
    if (self->geometry.columns)
        LMO_TRY(lmo_buffer_write(self->context, &self->context->device->buffers[LMO_COLUMNS_BUFFER],
                                 reduction->columns));
    return self->at ? LMO_OK : send_points(self, reduction->source_count, &self->at);
}

lmo_status lmo_run_sum(lmo_device_sum *self)
{
    const lmo_reduction *reduction = self->reduction;
    pass job = {.sum = self};
    LMO_TRY(send_input(self, &job));
    int64_t band, span;
    lmo_cut_sum(self, &band, &span);
    const int64_t slots = lmo_slots_of(&self->geometry);
    LMO_SCRATCH(scratch, self->context);
    job.numbers = lmo_scratch_take_array(&scratch, band, slots, reduction->at.dtype);
    job.totals = lmo_scratch_take(&scratch, band * slots, sizeof *job.totals);
    LMO_TRY(scratch.status);
    for (; job.first_row < reduction->at.rows; job.first_row += band) {
        job.numbers.rows = lmo_min(band, reduction->at.rows - job.first_row);
        for (job.source = 0; job.source < reduction->source_count; job.source++) {
            const lmo_source source = reduction->sources[job.source];
            for (int64_t first = 0; first < source.points.rows && (slots > 2 || source.potential);
                 first += span) {
                const int64_t count = lmo_min(span, source.points.rows - first);
                LMO_TRY(lmo_check_interrupt(self->context));
                LMO_TRY(lmo_launch_sum(self, job.source, job.first_row, first, count, job.numbers));
                job.starts_source = first == 0;
                job.ends_band = job.source + 1 == reduction->source_count &&
                                first + count == source.points.rows;
                lmo_parallel_for(self->context, job.numbers.rows, lmo_row_grain(8 * slots),
                                 add_launch, &job);
            }
        }
    }
    return LMO_OK;
}
