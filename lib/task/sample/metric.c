/* Applying the metric. */
#include "task/sample/metric.h"

#include "base/integer.h"
#include "linalg/strided.h"

#include <math.h>
#include <string.h>

lmo_status lmo_metric_create(lmo_context *context, int64_t cols, lmo_metric *out)
{
    *out = (lmo_metric){.context = context, .widest = 1, .radius = sqrt((double)cols)};
    const int64_t rank = lmo_min(cols, LMO_MAX_METRIC_RANK);
    out->centre = lmo_allocate(context, 2 * cols + rank, sizeof(double));
    if (!out->centre)
        return LMO_ERROR_MEMORY;
    out->scales = out->centre + cols;
    out->variances = out->scales + cols;
    for (int64_t col = 0; col < cols; col++) {
        out->centre[col] = 0;
        out->scales[col] = 1;
    }
    LMO_TRY(lmo_array_allocate(context, rank, cols, LMO_F64, &out->directions));
    out->directions.rows = 0;
    for (int map = 0; map < LMO_METRIC_MAPS && rank == cols; map++)
        LMO_TRY(lmo_array_allocate(context, cols, cols, LMO_F64, &out->dense[map]));
    return LMO_OK;
}

void lmo_metric_free(lmo_metric *metric)
{
    lmo_free(metric->centre);
    lmo_free(metric->directions.data);
    for (int map = 0; map < LMO_METRIC_MAPS; map++)
        lmo_free(metric->dense[map].data);
    *metric = (lmo_metric){0};
}

static void scale_columns(lmo_array to, lmo_array from, const double *factors)
{
    for (int64_t row = 0; row < to.rows; row++)
        for (int64_t col = 0; col < to.cols; col++)
            lmo_row(to, row)[col] = lmo_row(from, row)[col] * factors[col];
}

static lmo_status apply_factors(const lmo_metric *metric, lmo_metric_map map, lmo_array to,
                                lmo_array from)
{
    /* The powers of D, of Λ, and of D again. */
    static const double powers[LMO_METRIC_MAPS][3] = {
        {1, 1, 1}, {0, 0.5, 1}, {-1, -0.5, 0}, {1, 0.5, 0}};
    const int64_t rank = metric->directions.rows, cols = from.cols;
    LMO_SCRATCH(scratch, metric->context);
    const lmo_array scaled = lmo_scratch_take_like(&scratch, from);
    const lmo_array along = lmo_scratch_take_array(&scratch, from.rows, rank, LMO_F64);
    double *factors = lmo_scratch_take(&scratch, cols, sizeof *factors);
    LMO_TRY(scratch.status);
    for (int64_t col = 0; col < cols; col++)
        factors[col] = pow(metric->scales[col], powers[map][0]);
    scale_columns(rank > 0 ? scaled : to, from, factors);
    if (rank > 0) {
        const lmo_span directions = lmo_array_span(metric->directions);
        lmo_multiply(scratch.context, lmo_array_span(along), lmo_array_span(scaled),
                     lmo_transposed(directions));
        for (int64_t k = 0; k < rank; k++)
            factors[k] = pow(metric->variances[k], powers[map][1]) - 1;
        scale_columns(along, along, factors);
        lmo_strided_multiply(scratch.context, lmo_array_span(to),
                             (lmo_strided_product){.scale = 1,
                                                   .left = lmo_array_span(along),
                                                   .right = directions,
                                                   .weight = 1,
                                                   .addend = lmo_array_span(scaled)});
    }
    if (powers[map][2] != 0)
        scale_columns(to, to, metric->scales);
    return LMO_OK;
}

lmo_status lmo_metric_apply(const lmo_metric *metric, lmo_metric_map map, lmo_array to,
                            lmo_array from)
{
    if (!metric->dense[map].data || metric->directions.rows == 0)
        return apply_factors(metric, map, to, from);
    lmo_multiply(metric->context, lmo_array_span(to), lmo_array_span(from),
                 lmo_array_span(metric->dense[map]));
    return LMO_OK;
}

lmo_status lmo_metric_standardise(const lmo_metric *metric, lmo_array to, lmo_array points)
{
    LMO_SCRATCH(scratch, metric->context);
    const lmo_array centred = lmo_scratch_take_like(&scratch, points);
    LMO_TRY(scratch.status);
    for (int64_t row = 0; row < points.rows; row++)
        for (int64_t col = 0; col < points.cols; col++)
            lmo_row(centred, row)[col] = lmo_row(points, row)[col] - metric->centre[col];
    return lmo_metric_apply(metric, LMO_METRIC_WHITEN, to, centred);
}

lmo_status lmo_metric_distances(const lmo_metric *metric, lmo_array points, double *distances)
{
    LMO_SCRATCH(scratch, metric->context);
    const lmo_array white = lmo_scratch_take_like(&scratch, points);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_metric_standardise(metric, white, points));
    for (int64_t row = 0; row < points.rows; row++)
        distances[row] =
            sqrt(lmo_dot(metric->context, lmo_row(white, row), lmo_row(white, row), points.cols));
    return LMO_OK;
}

double lmo_metric_log_volume(const lmo_metric *metric)
{
    double sum = 0;
    for (int64_t col = 0; col < metric->directions.cols; col++)
        sum += log(metric->scales[col]);
    for (int64_t k = 0; k < metric->directions.rows; k++)
        sum += log(metric->variances[k]) / 2;
    return sum;
}

static lmo_status form_dense_maps(lmo_metric *metric)
{
    LMO_SCRATCH(scratch, metric->context);
    const lmo_array identity = lmo_scratch_take_like(&scratch, metric->dense[0]);
    LMO_TRY(scratch.status);
    memset(identity.data, 0, lmo_array_bytes(identity));
    for (int64_t k = 0; k < identity.rows; k++)
        lmo_row(identity, k)[k] = 1;
    for (int map = 0; map < LMO_METRIC_MAPS; map++)
        LMO_TRY(apply_factors(metric, (lmo_metric_map)map, metric->dense[map], identity));
    return LMO_OK;
}

lmo_status lmo_metric_refresh(lmo_metric *metric)
{
    if (!metric->dense[0].data || metric->directions.rows == 0)
        return LMO_OK;
    const lmo_status status = form_dense_maps(metric);
    if (status != LMO_OK)
        metric->directions.rows = 0; /* maps that disagreed would bias a run that goes on */
    return status;
}
