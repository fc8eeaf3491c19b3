#include "task/units.h"

#include "base/parallel.h"
#include "particles/particles.h"
#include "particles/statistics.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    SAMPLE = LMO_COLUMN_SAMPLE
};
/* A wild value is this many times farther from the median than three quarters of the other values.
 * For a normal law that is 23 deviations. */
#define WILD 20
/* Units are mixed if the widest column is this many times the lower quartile. That leaves pixels,
 * embeddings and principal components alone. */
#define MIXED 30
/* A column is far from 0 if its median is this many deviations away. */
#define FAR 4

typedef struct sampled_columns {
    lmo_array sample; /* with each column sorted */
    const lmo_columns *columns;
    bool trims;
    double *modes, *radii;
} sampled_columns;

/* The distance from the middle of `count` sorted values within which three quarters of the others
 * lie. */
static double usual_distance(const double *values, int64_t count)
{
    const double median = values[count / 2];
    int64_t low = count / 2, high = low;
    for (int64_t taken = 0; count > 1 && taken <= 3 * (count - 2) / 4; taken++) {
        if (high + 1 == count || (low > 0 && median - values[low - 1] < values[high + 1] - median))
            low--;
        else
            high++;
    }
    return fmax(median - values[low], values[high] - median);
}

/* Fills the medians, the modes of columns that are mostly one value, and the distance from each
 * median past which a value is left out. A missing-value code may fill most of a column, so with
 * `trims` the medians and distances count each value once. */
static void find_radii(void *job, lmo_range range)
{
    const sampled_columns *self = job;
    const lmo_columns *columns = self->columns;
    for (int64_t col = range.begin; col < range.end; col++) {
        double values[SAMPLE];
        for (int64_t i = 0; i < SAMPLE; i++)
            values[i] = lmo_array_get(self->sample, i, col);
        self->modes[col] = values[SAMPLE / 2];
        int64_t count = 1;
        for (int64_t i = 1; i < SAMPLE; i++)
            if (!self->trims || values[i] != values[count - 1])
                values[count++] = values[i];
        const double median = columns->median[col] = values[count / 2];
        const double reach = fmax(columns->most[col] - median, median - columns->least[col]);
        const double usual = self->trims ? usual_distance(values, count) : 0;
        self->radii[col] = fmax(DBL_MIN, usual > 0 ? fmin(reach, WILD * usual) : reach);
    }
}

/* The sums are of 1, u, u² and being off the mode, for offsets u in units of the radius, which
 * cannot overflow. */
static void add_moments(lmo_measure measure, const double *median, const double *modes,
                        const double *radii, double *sums)
{
    const int64_t count = measure.positions.cols;
    for (int64_t i = 0; i < measure.positions.rows; i++) {
        for (int64_t col = 0; col < count; col++) {
            const double value = lmo_array_get(measure.positions, i, col),
                         offset = value - median[col];
            const bool is_tame = fabs(offset) <= radii[col];
            const double weight = is_tame ? measure.weights[i] : 0;
            const double u = (is_tame ? offset : 0) / radii[col];
            sums[col] += weight;
            sums[count + col] += weight * u;
            sums[2 * count + col] += weight * u * u;
            sums[3 * count + col] += value != modes[col] ? weight : 0;
        }
    }
}

lmo_status lmo_survey_columns(lmo_context *context, lmo_measure measure, bool trims,
                              lmo_columns *out)
{
    const int64_t count = measure.positions.cols;
    double *all = lmo_allocate(context, 6 * count, sizeof *all);
    if (!all)
        return LMO_ERROR_MEMORY;
    *out = (lmo_columns){
        count,          all, all + count, all + 2 * count, all + 3 * count, all + 4 * count,
        all + 5 * count};
    lmo_measure_range(measure, out->least, out->most);
    for (int64_t col = 0; col < count; col++)
        out->least[col] *= -1;
    LMO_TRY(lmo_team_max(measure.team, all, 2 * count));
    for (int64_t col = 0; col < count; col++)
        out->least[col] *= -1;

    LMO_SCRATCH(scratch, context);
    double *radii = lmo_scratch_take(&scratch, count, sizeof *radii);
    double *modes = lmo_scratch_take(&scratch, count, sizeof *modes);
    double *sums = lmo_scratch_take_zeros(&scratch, 4 * count, sizeof *sums);
    LMO_TRY(scratch.status);
    lmo_measure sample;
    LMO_TRY(lmo_dataset_sample(&scratch, &(lmo_dataset){measure, .dtype = LMO_F64},
                               (lmo_stream){.purpose = LMO_PURPOSE_STATISTICS}, SAMPLE, &sample));
    lmo_sort_each_column(context, sample.positions);
    lmo_parallel_for(context, count, 16, find_radii,
                     &(sampled_columns){sample.positions, out, trims, modes, radii});
    add_moments(measure, out->median, modes, radii, sums);
    LMO_TRY(lmo_team_sum(measure.team, sums, 4 * count));
    for (int64_t col = 0; col < count; col++) {
        const double mass = sums[col], mean = sums[count + col] / mass;
        out->mean[col] = out->median[col] + radii[col] * mean;
        out->deviation[col] =
            radii[col] * sqrt(fmax(sums[2 * count + col] / mass - mean * mean, 0));
        out->varying[col] = sums[3 * count + col] / mass;
    }
    return LMO_OK;
}

/* A column that is mostly one value is judged by its other values, as its unit is the question. */
lmo_status lmo_wants_standard_units(lmo_context *context, lmo_units units,
                                    const lmo_columns *columns, bool *standard)
{
    *standard = units == LMO_UNITS_STANDARD;
    if (units != LMO_UNITS_AUTOMATIC)
        return LMO_OK;
    LMO_SCRATCH(scratch, context);
    double *sizes = lmo_scratch_take(&scratch, columns->count, sizeof *sizes);
    LMO_TRY(scratch.status);
    int64_t count = 0;
    for (int64_t col = 0; col < columns->count; col++)
        if (columns->deviation[col] > 0)
            sizes[count++] = columns->deviation[col] / sqrt(columns->varying[col]);
    const double widest = lmo_sort_for_quantile(sizes, count, 1);
    *standard = count > 0 && widest > MIXED * sizes[(count - 1) / 4];
    return LMO_OK;
}

lmo_status lmo_scaling_allocate(lmo_context *context, int64_t count, lmo_scaling *out)
{
    double *all = lmo_allocate(context, 3 * count, sizeof *all);
    if (!all)
        return LMO_ERROR_MEMORY;
    *out = (lmo_scaling){count, all, all + count, all + 2 * count};
    return LMO_OK;
}

void lmo_scaling_choose(lmo_scaling self, const lmo_columns *target, const lmo_columns *other,
                        bool standard, bool centres)
{
    for (int64_t col = 0; col < self.count; col++) {
        const double median = target->median[col], deviation = target->deviation[col];
        const double range =
            fmax(target->most[col], other->most[col]) - fmin(target->least[col], other->least[col]);
        /* Where the target is constant, the other cloud's distance from it is the only length. */
        const double distance = hypot(other->deviation[col], other->mean[col] - target->mean[col]);
        if (range == 0) {
            self.origin[col] = median;
            self.scale[col] = 0;
        } else if (standard) {
            self.origin[col] = target->mean[col];
            self.scale[col] = fmax(DBL_MIN, deviation > 0  ? deviation
                                            : distance > 0 ? distance
                                                           : range);
        } else {
            self.origin[col] = centres && fabs(median) > FAR * deviation ? median : 0;
            self.scale[col] = 1;
        }
    }
    lmo_scaling_invert(self);
}

void lmo_scaling_invert(lmo_scaling self)
{
    for (int64_t col = 0; col < self.count; col++)
        self.gain[col] = self.scale[col] > 0 ? 1 / self.scale[col] : 0;
}

lmo_dataset lmo_scaled_dataset(lmo_measure measure, lmo_scaling scaling, lmo_dtype dtype)
{
    return (lmo_dataset){measure, scaling.origin, scaling.gain,
                         dtype == LMO_F32 ? (double)FLT_MAX : DBL_MAX, dtype};
}

lmo_status lmo_dataset_particles(lmo_context *context, const lmo_dataset *data, lmo_particles **out)
{
    const lmo_array all = data->measure.positions;
    LMO_SCRATCH(scratch, context);
    const lmo_array rows = lmo_scratch_take_array(&scratch, all.rows, all.cols, data->dtype);
    LMO_TRY(scratch.status);
    lmo_dataset_read(context, data, NULL, 0, rows);
    LMO_TRY(lmo_particles_create(context, lmo_array_view(rows), out));
    memcpy((*out)->measure.weights, data->measure.weights, (size_t)all.rows * sizeof(double));
    return LMO_OK;
}
