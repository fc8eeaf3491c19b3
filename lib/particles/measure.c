#include "particles/measure.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

lmo_status lmo_measure_collect(lmo_scratch *scratch, lmo_measure measure, lmo_measure *whole)
{
    *whole = measure;
    if (!measure.is_share)
        return LMO_OK;
    lmo_array weights = lmo_vector_f64(measure.weights, measure.positions.rows);
    LMO_TRY(lmo_team_collect(measure.team, scratch, measure.positions, &whole->positions));
    LMO_TRY(lmo_team_collect(measure.team, scratch, weights, &weights));
    whole->weights = weights.data;
    whole->is_share = false;
    return LMO_OK;
}

void lmo_weigh_equally(lmo_measure measure)
{
    const int64_t count = lmo_all_rows(measure);
    for (int64_t i = 0; i < measure.positions.rows; i++)
        measure.weights[i] = 1 / (double)count;
}

lmo_status lmo_measure_clone(lmo_context *context, lmo_measure measure, lmo_measure *out)
{
    const lmo_array positions = measure.positions;
    LMO_TRY(lmo_array_allocate(context, positions.rows, positions.cols, positions.dtype,
                               &out->positions));
    out->weights = lmo_allocate(context, positions.rows, sizeof *out->weights);
    if (!out->weights)
        return LMO_ERROR_MEMORY;
    lmo_array_copy(context, out->positions, positions);
    memcpy(out->weights, measure.weights, (size_t)positions.rows * sizeof *out->weights);
    return LMO_OK;
}

void lmo_measure_free(lmo_measure measure)
{
    lmo_free(measure.positions.data);
    lmo_free(measure.weights);
}

void lmo_measure_mean(lmo_measure measure, double *mean)
{
    /* Offsets from a point of the cloud stay accurate far from the origin. */
    const lmo_array points = measure.positions;
    int64_t anchor = 0;
    while (measure.weights[anchor] == 0)
        anchor++;
    memset(mean, 0, (size_t)points.cols * sizeof *mean);
    for (int64_t i = anchor; i < points.rows; i++)
        for (int64_t axis = 0; axis < points.cols; axis++)
            mean[axis] += measure.weights[i] *
                          (lmo_array_get(points, i, axis) - lmo_array_get(points, anchor, axis));
    for (int64_t axis = 0; axis < points.cols; axis++)
        mean[axis] += lmo_array_get(points, anchor, axis);
}

double lmo_measure_radius(lmo_measure measure, const double *centre)
{
    const lmo_array points = measure.positions;
    double largest = 0;
    double sum = 0; /* in units of largest² */
    for (int64_t i = 0; i < points.rows; i++) {
        for (int64_t axis = 0; axis < points.cols && measure.weights[i] > 0; axis++) {
            const double offset = fabs(lmo_array_get(points, i, axis) - centre[axis]);
            if (offset > largest) {
                sum *= (largest / offset) * (largest / offset);
                largest = offset;
            }
            if (offset > 0)
                sum += measure.weights[i] * (offset / largest) * (offset / largest);
        }
    }
    return largest * sqrt(sum);
}
