#include "data/survey.h"

#include "base/parallel.h"
#include "particles/statistics.h"

#include <float.h>
#include <math.h>

enum {
    SAMPLE = LMO_COLUMN_SAMPLE,
    MOST_PARTS = 32, /* gaps within one rounded value, which sums in f64 leave */
    MOST_WIDE = 2    /* of those, that f32 or its decimals leave */
};

typedef struct sampled_columns {
    lmo_array sample; /* with each column sorted */
    const lmo_survey *survey;
    bool trims;
    double *modes, *radii;
} sampled_columns;

static bool is_present(lmo_measure cells, int64_t row, int64_t col)
{
    return cells.weights[row] > 0 && !isnan(lmo_array_get(cells.positions, row, col));
}

/* A column that has missed some of the sample takes evenly spaced cells of its own. */
static void sample_present_cells(lmo_measure cells, int64_t col, lmo_array sample)
{
    bool is_whole = true;
    for (int64_t i = 0; i < SAMPLE; i++)
        is_whole &= !isnan(lmo_array_get(sample, i, col));
    int64_t count = 0, taken = 0;
    for (int64_t row = 0; !is_whole && row < cells.positions.rows; row++)
        count += is_present(cells, row, col);
    for (int64_t row = 0, passed = 0; count > 0 && taken < SAMPLE; row++)
        for (passed += is_present(cells, row, col);
             taken < SAMPLE && (2 * taken + 1) * count < 2 * passed * SAMPLE; taken++)
            lmo_array_set(sample, taken, col, lmo_array_get(cells.positions, row, col));
    for (; !is_whole && taken < SAMPLE; taken++)
        lmo_array_set(sample, taken, col, 0);
}

/* Rounding parts a repeated value into a few that lie within a step of f32, far from all others. A
 * column with real detail at that scale has more of them, gaps of a few steps too, or whole
 * numbers.
 */
static bool is_rounded(const double *values)
{
    bool has_parted = false;
    for (int64_t i = 1, first = 0, parts = 0, wide = 0; i < SAMPLE; i++) {
        const double gap = values[i] - values[i - 1], step = (double)FLT_EPSILON * fabs(values[i]);
        if (gap > 64 * step) {
            first = i;
            parts = wide = 0;
        } else if (gap > 0) {
            wide += gap > 64 * DBL_EPSILON * fabs(values[i]);
            if (++parts > MOST_PARTS || wide > MOST_WIDE || values[i] - values[first] > step ||
                gap == floor(gap) || !isnormal((float)values[i]))
                return false;
            has_parted |= i - first > 1 || (i + 1 < SAMPLE && values[i + 1] == values[i]);
        }
    }
    return has_parted;
}

/* Fills the medians, the modes of columns that are mostly one value, and the distance from each
 * median past which a value is left out. A missing-value code may fill most of a column, so with
 * `trims` the medians and distances count each value once. */
static void find_radii(void *job, lmo_range range)
{
    const sampled_columns *self = job;
    const lmo_survey *survey = self->survey;
    for (int64_t col = range.begin; col < range.end; col++) {
        double values[SAMPLE];
        for (int64_t i = 0; i < SAMPLE; i++)
            values[i] = lmo_array_get(self->sample, i, col);
        self->modes[col] = values[SAMPLE / 2];
        survey->is_rounded[col] = is_rounded(values);
        int64_t count = 1;
        for (int64_t i = 1; i < SAMPLE; i++)
            if (!self->trims || values[i] != values[count - 1])
                values[count++] = values[i];
        const double median = survey->median[col] = values[count / 2];
        const double reach = fmax(survey->most[col] - median, median - survey->least[col]);
        const double trimmed = self->trims ? lmo_trimming_radius(values, count) : 0;
        self->radii[col] = fmax(DBL_MIN, trimmed > 0 ? fmin(reach, trimmed) : reach);
    }
}

/* The sums are of 1, u, u² and being off the mode, for offsets u in units of the radius, which
 * cannot overflow. */
static void add_moments(lmo_measure measure, int64_t count, const double *median,
                        const double *modes, const double *radii, double *sums)
{
    for (int64_t i = 0; i < measure.positions.rows; i++) {
        for (int64_t col = 0; col < count; col++) {
            const double value = lmo_array_get(measure.positions, i, col),
                         offset = value - median[col];
            const bool is_kept = fabs(offset) <= radii[col];
            const double weight = is_kept ? measure.weights[i] : 0;
            const double u = (is_kept ? offset : 0) / radii[col];
            sums[col] += weight;
            sums[count + col] += weight * u;
            sums[2 * count + col] += weight * u * u;
            sums[3 * count + col] += value != modes[col] ? weight : 0;
        }
    }
}

static lmo_status find_ranges(lmo_context *context, lmo_measure cells, lmo_survey *self,
                              bool widens)
{
    const int64_t count = cells.positions.cols;
    LMO_SCRATCH(scratch, context);
    double *least = lmo_scratch_take(&scratch, 2 * count, sizeof *least);
    LMO_TRY(scratch.status);
    double *most = least + count;
    lmo_measure_range(cells, least, most);
    for (int64_t col = 0; col < count; col++)
        least[col] *= -1;
    LMO_TRY(lmo_team_max(cells.team, least, 2 * count));
    for (int64_t col = 0; col < self->numbers; col++) {
        if (widens && isinf(self->least[col]))
            self->median[col] = self->mean[col] = most[col];
        self->least[col] = widens ? fmin(self->least[col], -least[col]) : -least[col];
        self->most[col] = widens ? fmax(self->most[col], most[col]) : most[col];
    }
    return LMO_OK;
}

lmo_status lmo_survey_widen(lmo_context *context, lmo_survey *self, lmo_measure cells)
{
    return find_ranges(context, cells, self, true);
}

lmo_status lmo_survey_columns(lmo_context *context, lmo_measure cells, int64_t numbers,
                              int64_t width, bool trims, lmo_survey *out)
{
    double *all = lmo_allocate(context, 7 * width, sizeof *all);
    if (!all)
        return LMO_ERROR_MEMORY;
    *out = (lmo_survey){width,           numbers,         all,
                        all + width,     all + 2 * width, all + 3 * width,
                        all + 4 * width, all + 5 * width, (bool *)(all + 6 * width)};
    for (int64_t k = 0; k < 6 * width; k++)
        all[k] = k / width == 1;
    LMO_TRY(find_ranges(context, cells, out, false));

    LMO_SCRATCH(scratch, context);
    double *radii = lmo_scratch_take(&scratch, numbers, sizeof *radii);
    double *modes = lmo_scratch_take(&scratch, numbers, sizeof *modes);
    double *sums = lmo_scratch_take_zeros(&scratch, 4 * numbers, sizeof *sums);
    LMO_TRY(scratch.status);
    lmo_measure sample;
    LMO_TRY(lmo_dataset_sample(&scratch, &(lmo_dataset){cells, .dtype = LMO_F64},
                               (lmo_stream){.purpose = LMO_PURPOSE_STATISTICS}, SAMPLE, &sample));
    for (int64_t col = 0; col < numbers; col++)
        sample_present_cells(cells, col, sample.positions);
    lmo_sort_each_column(context, sample.positions);
    lmo_parallel_for(context, numbers, 16, find_radii,
                     &(sampled_columns){sample.positions, out, trims, modes, radii});
    add_moments(cells, numbers, out->median, modes, radii, sums);
    LMO_TRY(lmo_team_sum(cells.team, sums, 4 * numbers));
    for (int64_t col = 0; col < numbers; col++) {
        const double mass = fmax(sums[col], DBL_MIN), mean = sums[numbers + col] / mass;
        out->mean[col] = out->median[col] + radii[col] * mean;
        out->deviation[col] =
            radii[col] * sqrt(fmax(sums[2 * numbers + col] / mass - mean * mean, 0));
        out->varying[col] = sums[3 * numbers + col] / mass;
    }
    return LMO_OK;
}
