#include "particles/statistics.h"

#include "base/error.h"
#include "particles/dataset.h"

#include <math.h>

enum {
    SAMPLE = LMO_COLUMN_SAMPLE,
    PAIRS = 2048
};

static const lmo_stream fixed_stream = {.purpose = LMO_PURPOSE_STATISTICS};

static double distance_to(lmo_array points, int64_t row, const double *other)
{
    double square = 0, weight = 1;
    for (int64_t axis = 0; axis < points.cols; axis++) {
        const double offset = lmo_array_get(points, row, axis) - other[axis];
        square += offset * offset;
    }
    if (square > 1e-200 && square < HUGE_VAL)
        return sqrt(square);
    return lmo_measure_radius(
        (lmo_measure){.positions = lmo_array_rows(points, row, row + 1), .weights = &weight},
        other);
}

lmo_status lmo_measure_spread(lmo_context *context, lmo_measure measure, double *centre,
                              lmo_spread *spread)
{
    const lmo_array points = measure.positions;
    LMO_SCRATCH(scratch, context);
    double *values = lmo_scratch_take(&scratch, PAIRS, sizeof *values);
    const lmo_array sorted = lmo_scratch_take_array(&scratch, SAMPLE, points.cols, LMO_F64);
    lmo_sample sample;
    LMO_TRY(lmo_measure_sample(&scratch, measure, fixed_stream, SAMPLE, &sample));

    int64_t count = 0;
    for (int64_t pair = 0; pair < PAIRS; pair++) {
        const int64_t other = lmo_random_below(fixed_stream, SAMPLE + (uint64_t)pair, SAMPLE);
        for (int64_t axis = 0; axis < points.cols; axis++)
            centre[axis] = lmo_array_get(points, sample.rows[other], axis);
        values[count] = distance_to(points, sample.rows[pair % SAMPLE], centre);
        count += values[count] > 0;
    }
    spread->median = lmo_sort_for_quantile(values, count, 0.5);
    spread->decile = count > 0 ? values[count / 10] : 0;

    lmo_dataset_read(context, &(lmo_dataset){.measure = measure}, sample.rows, 0, sorted);
    lmo_sort_each_column(context, sorted);
    for (int64_t axis = 0; axis < points.cols; axis++)
        centre[axis] = lmo_array_get(sorted, SAMPLE / 2, axis);
    return LMO_OK;
}

lmo_status lmo_measure_median_distance(lmo_context *context, lmo_measure measure,
                                       const double *centre, double *distance)
{
    LMO_SCRATCH(scratch, context);
    lmo_sample sample;
    LMO_TRY(lmo_measure_sample(&scratch, measure, fixed_stream, SAMPLE, &sample));
    double values[SAMPLE];
    int64_t count = 0;
    for (int64_t i = 0; i < SAMPLE; i++) {
        values[count] = distance_to(measure.positions, sample.rows[i], centre);
        count += values[count] > 0;
    }
    *distance = lmo_sort_for_quantile(values, count, 0.5);
    return LMO_OK;
}

void lmo_measure_range(lmo_measure measure, double *least, double *most)
{
    const lmo_array points = measure.positions;
    for (int64_t axis = 0; axis < points.cols; axis++) {
        least[axis] = HUGE_VAL;
        most[axis] = -HUGE_VAL;
    }
    for (int64_t i = 0; i < points.rows; i++) {
        for (int64_t axis = 0; axis < points.cols && measure.weights[i] > 0; axis++) {
            const double x = lmo_array_get(points, i, axis);
            least[axis] = x < least[axis] ? x : least[axis];
            most[axis] = x > most[axis] ? x : most[axis];
        }
    }
}
