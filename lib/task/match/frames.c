/* Transport must move every unit of mass, so one wild value would drag its cloud after it. Each
 * cloud is therefore winsorised: its wild values are drawn in to just beyond the others. */
#include "task/match/frames.h"

#include "task/match/map.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    SAMPLE = 512
};
/* In deviations of the widest column, no value is wild within the first, and any is past the
 * second. Between them it must be this many times as far as all but a rare share. */
#define NEVER_WILD 30
#define ALWAYS_WILD 1e4
#define BEYOND_THE_REST 10
#define RARE 0.02
/* The share of the tame range by which wild values end outside it. */
#define MARGIN 0.1

/* Writes each column's distance from its median past which a value is wild. */
static lmo_status find_fences(lmo_context *context, lmo_measure cloud, const lmo_columns *columns,
                              lmo_scaling scaling, double *fences)
{
    LMO_SCRATCH(scratch, context);
    lmo_sample sample;
    LMO_TRY(lmo_measure_sample(&scratch, cloud, (lmo_stream){.purpose = LMO_PURPOSE_STATISTICS},
                               SAMPLE, &sample));
    double widest = 0;
    for (int64_t col = 0; col < columns->count; col++)
        widest = fmax(widest, columns->deviation[col] * scaling.gain[col]);
    for (int64_t col = 0; col < columns->count; col++) {
        const double median = columns->median[col], deviation = widest * scaling.scale[col];
        fences[col] = NEVER_WILD * deviation;
        if (fmax(columns->most[col] - median, median - columns->least[col]) <= fences[col])
            continue;
        double distances[SAMPLE];
        for (int64_t i = 0; i < SAMPLE; i++)
            distances[i] = fabs(lmo_array_get(cloud.positions, sample.rows[i], col) - median);
        const double rest = lmo_sort_for_quantile(distances, SAMPLE, 1 - RARE);
        fences[col] = fmax(fences[col], fmin(BEYOND_THE_REST * rest, ALWAYS_WILD * deviation));
    }
    return LMO_OK;
}

static void find_bounds(lmo_measure cloud, bool counts_weightless, const lmo_columns *columns,
                        const double *fences, double *low, double *high)
{
    const double *median = columns->median;
    memcpy(low, median, (size_t)columns->count * sizeof *low);
    memcpy(high, median, (size_t)columns->count * sizeof *high);
    for (int64_t i = 0; i < cloud.positions.rows; i++) {
        if (cloud.weights[i] == 0 && !counts_weightless)
            continue;
        for (int64_t col = 0; col < columns->count; col++) {
            const double x = lmo_array_get(cloud.positions, i, col);
            const double tame = fabs(x - median[col]) <= fences[col] ? x : median[col];
            low[col] = tame < low[col] ? tame : low[col];
            high[col] = tame > high[col] ? tame : high[col];
        }
    }
    for (int64_t col = 0; col < columns->count; col++) {
        const double margin = MARGIN * high[col] - MARGIN * low[col];
        low[col] = fmin(low[col], fmax(columns->least[col], low[col] - margin));
        high[col] = fmax(high[col], fmin(columns->most[col], high[col] + margin));
    }
}

/* Fills a frame's source bounds and origin, and gives the cloud's root mean square radius in the
 * task's units. The moments are of offsets from the median, in units of the range. */
static lmo_status describe(const lmo_flow *survey, bool is_source, lmo_array frame, double *radius)
{
    const lmo_measure cloud = is_source ? survey->source : survey->target;
    const lmo_columns *columns = is_source ? &survey->source_columns : &survey->target_columns;
    const int64_t count = columns->count;
    double *low = lmo_frame_row(frame, LMO_SOURCE_LOW),
           *high = lmo_frame_row(frame, LMO_SOURCE_HIGH);
    LMO_SCRATCH(scratch, lmo_context_of(survey));
    double *fences = lmo_scratch_take_zeros(&scratch, 4 * count, sizeof *fences);
    LMO_TRY(scratch.status);
    double *gains = fences + count, *means = fences + 2 * count, *squares = fences + 3 * count;
    LMO_TRY(find_fences(scratch.context, cloud, columns, survey->scaling, fences));
    find_bounds(cloud, is_source, columns, fences, low, high);
    for (int64_t col = 0; col < count; col++)
        gains[col] = 1 / fmax(DBL_MIN, high[col] / 2 - low[col] / 2);
    for (int64_t i = 0; i < cloud.positions.rows; i++) {
        for (int64_t col = 0; col < count; col++) {
            double x = lmo_array_get(cloud.positions, i, col);
            x = x > low[col] ? x : low[col];
            x = ((x < high[col] ? x : high[col]) - columns->median[col]) * gains[col];
            means[col] += cloud.weights[i] * x;
            squares[col] += cloud.weights[i] * x * x;
        }
    }
    *radius = 0;
    for (int64_t col = 0; col < count; col++) {
        const double deviation = sqrt(fmax(0, squares[col] - means[col] * means[col])) / gains[col];
        lmo_frame_row(frame, LMO_ORIGIN)[col] = columns->median[col] + means[col] / gains[col];
        *radius = hypot(*radius, deviation * survey->scaling.gain[col]);
    }
    return LMO_OK;
}

/* How far a frame's source bounds reach from its origin, once they are in it. */
static double reach_of(lmo_array frame)
{
    double reach = 0;
    for (int64_t col = 0; col < frame.cols; col++) {
        const double origin = lmo_array_get(frame, LMO_ORIGIN, col);
        const double offset = fmax(lmo_array_get(frame, LMO_SOURCE_HIGH, col) - origin,
                                   origin - lmo_array_get(frame, LMO_SOURCE_LOW, col));
        if (lmo_array_get(frame, LMO_UNIT, col) > 0)
            reach = hypot(reach, offset * lmo_array_get(frame, LMO_STRETCH, col) /
                                     lmo_array_get(frame, LMO_UNIT, col));
    }
    return reach;
}

static void complete(lmo_array frame, int64_t col, double image, double stretch, double unit,
                     const double bounds[2], const double range[2])
{
    const double rest[] = {image, stretch, unit, bounds[0], bounds[1], range[0], range[1]};
    for (int row = LMO_IMAGE; row < LMO_FRAME_ROWS; row++)
        lmo_array_set(frame, row, col, rest[row - LMO_IMAGE]);
}

lmo_status lmo_choose_frames(const lmo_flow *survey, lmo_frames *out)
{
    lmo_context *context = lmo_context_of(survey);
    const int64_t rows = LMO_FRAME_ROWS;
    lmo_array all;
    LMO_TRY(lmo_array_allocate(context, 4 * rows, survey->scaling.count, LMO_F64, &all));
    *out = (lmo_frames){lmo_array_rows(all, 0, rows), lmo_array_rows(all, rows, 2 * rows),
                        lmo_array_rows(all, 2 * rows, 3 * rows),
                        .target = lmo_array_rows(all, 3 * rows, 4 * rows)};
    double source_radius, target_radius;
    LMO_TRY(describe(survey, true, out->aligned, &source_radius));
    LMO_TRY(describe(survey, false, out->target, &target_radius));
    /* Wild values are most of the distances in a target that is nearly one point. */
    out->size = fmin(survey->spread.median, 2 * target_radius);
    out->size = out->size > 0 ? out->size : target_radius > 0 ? target_radius : 1;
    const double stretch =
        isfinite(target_radius / source_radius) ? target_radius / source_radius : 1;
    for (int64_t col = 0; col < all.cols; col++) {
        const double image = lmo_array_get(out->target, LMO_ORIGIN, col);
        const double unit = out->size * survey->scaling.scale[col];
        for (int row = LMO_SOURCE_LOW; row <= LMO_ORIGIN; row++) {
            const double value = row == LMO_ORIGIN ? image : lmo_array_get(out->aligned, row, col);
            lmo_array_set(out->still, row, col, value);
            lmo_array_set(out->bounded, row, col, value);
        }
        const double any[] = {-DBL_MAX, DBL_MAX};
        const double range[] = {survey->target_columns.least[col],
                                survey->target_columns.most[col]};
        const double bounds[] = {lmo_array_get(out->target, LMO_SOURCE_LOW, col),
                                 lmo_array_get(out->target, LMO_SOURCE_HIGH, col)};
        complete(out->still, col, image, 1, unit, any, any);
        complete(out->bounded, col, image, 1, unit, range, range);
        complete(out->aligned, col, image, unit > 0 ? stretch : 1, unit, bounds, range);
        complete(out->target, col, image, 1, unit, any, any);
    }
    out->radius = fmax(reach_of(out->aligned), reach_of(out->target));
    if (lmo_check_finite(context, all, LMO_ERROR_NUMERICAL, "") != LMO_OK)
        return LMO_FAIL(context, LMO_ERROR_NUMERICAL, "the distances between the points overflow");
    return LMO_OK;
}
