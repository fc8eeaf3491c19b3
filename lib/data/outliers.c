/* Which values are outliers. */
#include "data/survey.h"

#include "particles/statistics.h"

#include <math.h>
#include <string.h>

/* A deviation leaves out what is this many times farther from the median than three quarters of the
 * other values. For a normal law that is 23 deviations. */
#define TRIMMED 20

enum {
    SAMPLE = 512
};
/* In deviations of the widest column, no value is an outlier within the first, and any is past the
 * second. Between them it must be this many times as far as all but a rare share. */
#define NEVER_OUTLIER 30
#define ALWAYS_OUTLIER 1e4
#define BEYOND_THE_REST 10
#define RARE 0.02
/* The share of the others' range by which outliers end outside it. */
#define MARGIN 0.1

double lmo_trimming_radius(const double *values, int64_t count)
{
    const double median = values[count / 2];
    int64_t low = count / 2, high = low;
    for (int64_t taken = 0; count > 1 && taken <= 3 * (count - 2) / 4; taken++) {
        if (high + 1 == count || (low > 0 && median - values[low - 1] < values[high + 1] - median))
            low--;
        else
            high++;
    }
    return TRIMMED * fmax(median - values[low], values[high] - median);
}

/* Writes each column's distance from its median past which a value is an outlier. */
static lmo_status find_fences(lmo_context *context, lmo_measure cloud, const lmo_survey *survey,
                              const double *scales, double *fences)
{
    LMO_SCRATCH(scratch, context);
    lmo_sample sample;
    LMO_TRY(lmo_measure_sample(&scratch, cloud, (lmo_stream){.purpose = LMO_PURPOSE_STATISTICS},
                               SAMPLE, &sample));
    double widest = 0;
    for (int64_t col = 0; col < survey->count; col++)
        widest = fmax(widest, scales[col] > 0 ? survey->deviation[col] * (1 / scales[col]) : 0);
    for (int64_t col = 0; col < survey->count; col++) {
        const double median = survey->median[col], deviation = widest * scales[col];
        fences[col] = NEVER_OUTLIER * deviation;
        if (fmax(survey->most[col] - median, median - survey->least[col]) <= fences[col])
            continue;
        double distances[SAMPLE];
        for (int64_t i = 0; i < SAMPLE; i++)
            distances[i] = fabs(lmo_array_get(cloud.positions, sample.rows[i], col) - median);
        const double rest = lmo_sort_for_quantile(distances, SAMPLE, 1 - RARE);
        fences[col] = fmax(fences[col], fmin(BEYOND_THE_REST * rest, ALWAYS_OUTLIER * deviation));
    }
    return LMO_OK;
}

static void find_bounds(lmo_measure cloud, bool counts_weightless, const lmo_survey *survey,
                        const double *fences, double *low, double *high)
{
    const double *median = survey->median;
    memcpy(low, median, (size_t)survey->count * sizeof *low);
    memcpy(high, median, (size_t)survey->count * sizeof *high);
    for (int64_t i = 0; i < cloud.positions.rows; i++) {
        if (cloud.weights[i] == 0 && !counts_weightless)
            continue;
        for (int64_t col = 0; col < survey->count; col++) {
            const double x = lmo_array_get(cloud.positions, i, col);
            const double kept = fabs(x - median[col]) <= fences[col] ? x : median[col];
            low[col] = kept < low[col] ? kept : low[col];
            high[col] = kept > high[col] ? kept : high[col];
        }
    }
    for (int64_t col = 0; col < survey->count; col++) {
        const double margin = MARGIN * high[col] - MARGIN * low[col];
        low[col] = fmin(low[col], fmax(survey->least[col], low[col] - margin));
        high[col] = fmax(high[col], fmin(survey->most[col], high[col] + margin));
    }
}

lmo_status lmo_winsorising_bounds(lmo_context *context, lmo_measure cloud, const lmo_survey *survey,
                                  const double *scales, bool counts_weightless, double *low,
                                  double *high)
{
    LMO_SCRATCH(scratch, context);
    double *fences = lmo_scratch_take(&scratch, survey->count, sizeof *fences);
    LMO_TRY(scratch.status);
    LMO_TRY(find_fences(context, cloud, survey, scales, fences));
    find_bounds(cloud, counts_weightless, survey, fences, low, high);
    return LMO_OK;
}
