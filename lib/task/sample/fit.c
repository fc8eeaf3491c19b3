/* Fitting the metric by Fisher divergence (Seyboldt et al., 2026).
 *
 * The best Σ is the geometric mean of cov(x) and cov(∇log p)⁻¹, which is exact for a Gaussian from
 * any cloud. Half of the states choose its directions, and the other half measure along them, so
 * that a direction that is only noise gets a variance near 1, however few the states are. */
#include "task/sample/metric.h"

#include "base/integer.h"
#include "linalg/arithmetic.h"
#include "linalg/eigen.h"
#include "linalg/strided.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_STATES = 2,
    LEAST_STATES_FOR_DIRECTIONS = 16,
    POWER_ITERATIONS = 12
};
/* Of a covariance, relative to its mean eigenvalue. */
static const double RIDGE = 1e-13;
/* For the density itself var(x)·var(∇log p) ≥ 1. Where it is flat or linear, this floor on that
 * product keeps the metric within a few times the cloud. */
static const double LEAST_PRODUCT = 1e-2;
/* Past a whole basis, a direction costs time in each step, and must change a variance this much. */
static const double LEAST_LOG_VARIANCE = 0.25;

static double fisher_variance(double of_points, double of_gradients)
{
    return fmin(sqrt(of_points) / sqrt(of_gradients), of_points / sqrt(LEAST_PRODUCT));
}

static void find_mean_squares(lmo_array rows, double *squares)
{
    memset(squares, 0, (size_t)rows.cols * sizeof *squares);
    const double weight = 1 / (double)rows.rows;
    for (int64_t row = 0; row < rows.rows; row++)
        for (int64_t col = 0; col < rows.cols; col++)
            squares[col] += weight * lmo_row(rows, row)[col] * lmo_row(rows, row)[col];
}

/* Takes out the mean, and puts the even rows before the odd ones. */
static void centre_and_halve(lmo_array to, lmo_array from, double *mean)
{
    memset(mean, 0, (size_t)from.cols * sizeof *mean);
    const double weight = 1 / (double)from.rows;
    for (int64_t row = 0; row < from.rows; row++)
        for (int64_t col = 0; col < from.cols; col++)
            mean[col] += weight * (lmo_row(from, row)[col] - lmo_row(from, 0)[col]);
    for (int64_t col = 0; col < from.cols; col++)
        mean[col] += lmo_row(from, 0)[col];
    for (int64_t row = 0; row < from.rows; row++) {
        double *out = lmo_row(to, row / 2 + row % 2 * ((from.rows + 1) / 2));
        for (int64_t col = 0; col < from.cols; col++)
            out[col] = lmo_row(from, row)[col] - mean[col];
    }
}

static lmo_array half_of(lmo_array rows, int which)
{
    const int64_t middle = (rows.rows + 1) / 2;
    return which == 0 ? lmo_array_rows(rows, 0, middle) : lmo_array_rows(rows, middle, rows.rows);
}

/* left·right in working memory, or nothing once that has run out. */
static lmo_array product(lmo_scratch *scratch, lmo_span left, lmo_span right)
{
    const lmo_array out = lmo_scratch_take_array(scratch, left.rows, right.cols, LMO_F64);
    if (scratch->status == LMO_OK)
        lmo_multiply(scratch->context, lmo_array_span(out), left, right);
    return out;
}

static lmo_span plain(lmo_array array)
{
    return lmo_array_span(array);
}

static lmo_span turned(lmo_array array)
{
    return lmo_transposed(lmo_array_span(array));
}

/* RᵀR over its trace, plus the ridge. Only the eigenvectors of the mean are wanted, so the factor
 * does no harm. */
static lmo_array covariance_of(lmo_scratch *scratch, lmo_array rows)
{
    const lmo_array out = product(scratch, turned(rows), plain(rows));
    if (scratch->status != LMO_OK)
        return out;
    double trace = DBL_MIN;
    for (int64_t k = 0; k < out.rows; k++)
        trace += lmo_row(out, k)[k];
    for (int64_t k = 0; k < out.rows * out.cols; k++)
        lmo_row(out, 0)[k] = lmo_row(out, 0)[k] / trace + (k % (out.cols + 1) == 0 ? RIDGE : 0);
    return out;
}

static void weigh_rows(lmo_array rows, const double *values, double power)
{
    const double least = fmax(values[rows.rows - 1] * DBL_EPSILON, DBL_MIN);
    for (int64_t row = 0; row < rows.rows; row++) {
        const double factor = pow(fmax(values[row], least), power);
        for (int64_t col = 0; col < rows.cols; col++)
            lmo_row(rows, row)[col] *= factor;
    }
}

/* The eigenvectors of A # B⁻¹ = F⁻¹(FAFᵀ)^½F⁻ᵀ, for B = FᵀF, as rows. */
static lmo_status find_eigenvectors(lmo_scratch *scratch, lmo_array points, lmo_array gradients,
                                    lmo_array *out)
{
    lmo_context *context = scratch->context;
    const lmo_array a = covariance_of(scratch, points), factor = covariance_of(scratch, gradients);
    const lmo_array inverse = lmo_scratch_take_like(scratch, factor); /* F⁻ᵀ */
    double *values = lmo_scratch_take(scratch, a.rows, sizeof *values);
    LMO_TRY(scratch->status);
    LMO_TRY(lmo_symmetric_eigen(context, factor, values));
    lmo_array_copy(context, inverse, factor);
    weigh_rows(factor, values, 0.5);
    weigh_rows(inverse, values, -0.5);
    const lmo_array left = product(scratch, plain(factor), plain(a));
    const lmo_array middle = product(scratch, plain(left), turned(factor));
    LMO_TRY(scratch->status);
    LMO_TRY(lmo_symmetric_eigen(context, middle, values));
    weigh_rows(middle, values, 0.25);
    const lmo_array root = product(scratch, plain(middle), plain(inverse));
    *out = product(scratch, turned(root), plain(root));
    LMO_TRY(scratch->status);
    return lmo_symmetric_eigen(context, *out, values);
}

/* Orthonormal rows that span some of the points, which lie along the wide directions, and their
 * gradients, which lie along the narrow ones. */
static lmo_status find_basis(lmo_scratch *scratch, lmo_array points, lmo_array gradients,
                             lmo_array *out)
{
    const int64_t count = lmo_min(points.rows, LMO_MAX_METRIC_RANK / 2);
    const lmo_array both = lmo_scratch_take_array(scratch, 2 * count, points.cols, LMO_F64);
    double *values = lmo_scratch_take(scratch, 2 * count, sizeof *values);
    LMO_TRY(scratch->status);
    for (int64_t k = 0; k < 2 * count; k++)
        memcpy(lmo_row(both, k), lmo_row(k % 2 ? gradients : points, k / 2 * points.rows / count),
               (size_t)points.cols * sizeof(double));
    const lmo_array gram = product(scratch, plain(both), turned(both));
    LMO_TRY(scratch->status);
    LMO_TRY(lmo_symmetric_eigen(scratch->context, gram, values));
    int64_t first = 0;
    while (first + 1 < gram.rows && values[first] <= 1e-6 * values[gram.rows - 1])
        first++;
    weigh_rows(gram, values, -0.5);
    *out = product(scratch, plain(lmo_array_rows(gram, first, gram.rows)), plain(both));
    return scratch->status;
}

static lmo_status find_directions(lmo_scratch *scratch, lmo_array points, lmo_array gradients,
                                  lmo_array *out)
{
    if (points.cols <= LMO_MAX_METRIC_RANK)
        return find_eigenvectors(scratch, points, gradients, out);
    lmo_array basis, within;
    LMO_TRY(find_basis(scratch, points, gradients, &basis));
    const lmo_array few_points = product(scratch, plain(points), turned(basis));
    const lmo_array few_gradients = product(scratch, plain(gradients), turned(basis));
    LMO_TRY(find_eigenvectors(scratch, few_points, few_gradients, &within));
    *out = product(scratch, plain(within), plain(basis));
    return scratch->status;
}

static lmo_status fit_directions(lmo_metric *metric, lmo_array points, lmo_array gradients)
{
    LMO_SCRATCH(scratch, metric->context);
    lmo_array directions;
    LMO_TRY(find_directions(&scratch, half_of(points, 0), half_of(gradients, 0), &directions));
    const lmo_array x = product(&scratch, plain(half_of(points, 1)), turned(directions));
    const lmo_array g = product(&scratch, plain(half_of(gradients, 1)), turned(directions));
    double *of_x = lmo_scratch_take(&scratch, directions.rows, sizeof *of_x);
    double *of_g = lmo_scratch_take(&scratch, directions.rows, sizeof *of_g);
    LMO_TRY(scratch.status);
    find_mean_squares(x, of_x);
    find_mean_squares(g, of_g);
    for (int64_t k = 0; k < directions.rows; k++) {
        /* Λ - I must keep some digits of Λ. */
        const double variance = fmin(fmax(fisher_variance(of_x[k], of_g[k]), 1e-7), 1e7);
        const bool is_basis = points.cols <= LMO_MAX_METRIC_RANK;
        if (of_x[k] == 0 || (!is_basis && fabs(log(variance)) < LEAST_LOG_VARIANCE))
            continue;
        metric->variances[metric->directions.rows] = variance;
        memcpy(lmo_row(metric->directions, metric->directions.rows++), lmo_row(directions, k),
               (size_t)points.cols * sizeof(double));
    }
    return lmo_metric_refresh(metric);
}

/* The largest variance of an axis, or of the first half's principal component in the second. */
static lmo_status fit_widest(lmo_metric *metric, lmo_array centred)
{
    lmo_context *context = metric->context;
    LMO_SCRATCH(scratch, context);
    const lmo_array white = lmo_scratch_take_like(&scratch, centred);
    const lmo_array axis = lmo_scratch_take_array(&scratch, 1, centred.cols, LMO_F64);
    lmo_array along = lmo_scratch_take_array(&scratch, 1, half_of(centred, 0).rows, LMO_F64);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_metric_apply(metric, LMO_METRIC_WHITEN, white, centred));
    find_mean_squares(white, axis.data);
    metric->radius =
        sqrt(lmo_dot(context, white.data, white.data, lmo_array_count(white)) / (double)white.rows);
    const double of_axes = lmo_largest(context, axis);
    for (int k = 0; k <= POWER_ITERATIONS; k++) {
        const lmo_array half = half_of(white, k == POWER_ITERATIONS);
        const double length = sqrt(lmo_dot(context, axis.data, axis.data, axis.cols));
        along.cols = half.rows;
        for (int64_t row = 0; row < half.rows; row++)
            lmo_row(along, 0)[row] =
                lmo_dot(context, axis.data, lmo_row(half, row), half.cols) / length;
        lmo_multiply(context, plain(axis), plain(along), plain(half));
    }
    const double square = lmo_dot(context, along.data, along.data, along.cols);
    metric->widest = sqrt(fmax(1, fmax(of_axes, square / (double)along.cols)));
    return LMO_OK;
}

lmo_status lmo_metric_fit(lmo_metric *metric, lmo_states states)
{
    const int64_t rows = states.points.rows, cols = states.points.cols;
    if (rows < LEAST_STATES)
        return LMO_OK;
    LMO_SCRATCH(scratch, metric->context);
    const lmo_array centred = lmo_scratch_take_like(&scratch, states.points);
    const lmo_array x = lmo_scratch_take_like(&scratch, states.points);
    const lmo_array g = lmo_scratch_take_like(&scratch, states.points);
    const lmo_array moments = lmo_scratch_take_array(&scratch, 4, cols, LMO_F64);
    LMO_TRY(scratch.status);
    double *mean = lmo_row(moments, 0), *of_x = lmo_row(moments, 2), *of_g = lmo_row(moments, 3);
    centre_and_halve(centred, states.points, mean);
    centre_and_halve(g, states.gradient, lmo_row(moments, 1));
    find_mean_squares(centred, of_x);
    find_mean_squares(g, of_g);
    for (int64_t col = 0; col < cols; col++)
        if (!(of_x[col] < 1e290 && of_g[col] < 1e290 && sqrt(of_x[col]) * sqrt(of_g[col]) < 1e250))
            return LMO_OK;

    for (int64_t col = 0; col < cols; col++) {
        const double variance = fisher_variance(of_x[col], of_g[col]);
        if (isnormal(variance))
            metric->scales[col] = sqrt(variance);
    }
    for (int64_t row = 0; row < rows; row++)
        for (int64_t col = 0; col < cols; col++) {
            lmo_row(x, row)[col] = lmo_row(centred, row)[col] / metric->scales[col];
            lmo_row(g, row)[col] *= metric->scales[col];
        }
    metric->directions.rows = 0;
    if (rows >= LEAST_STATES_FOR_DIRECTIONS && cols > 1)
        LMO_TRY(fit_directions(metric, x, g));

    /* A step of Newton's method from the mean. */
    LMO_TRY(lmo_metric_apply(metric, LMO_METRIC_COVARIANCE, lmo_array_rows(moments, 2, 3),
                             lmo_array_rows(moments, 1, 2)));
    for (int64_t col = 0; col < cols; col++)
        metric->centre[col] = mean[col] + lmo_row(moments, 2)[col];
    return fit_widest(metric, centred);
}
