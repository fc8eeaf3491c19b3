/* Principal components from the winsorised spatial sign covariance (Raymaekers and Rousseeuw,
 * 2019), by subspace iteration, which never forms the d x d matrix. */
#include "base/context.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/sort.h"
#include "base/view.h"
#include "linalg/arithmetic.h"
#include "linalg/strided.h"
#include "linalg/svd.h"
#include "particles/draw.h"
#include "particles/particles.h"

#include <lmo/projection.h>
#include <math.h>

enum {
    MEDIAN_ROWS = 2048,
    SPARE_AXES = 6, /* which speed the convergence of the others */
    ITERATIONS = 20
};

typedef struct fit {
    lmo_measure cloud;
    lmo_array scales;
    double *centre;
    int64_t *sample, sampled; /* the rows that medians are taken over: all, or draws by weight */
    lmo_keyed *values;        /* a value and its row for each of those, and as many spare */
} fit;

static double median(const fit *f, int64_t count)
{
    const double *weights = f->cloud.positions.rows > MEDIAN_ROWS ? NULL : f->cloud.weights;
    double rest = 0;
    for (int64_t i = 0; i < count; i++)
        rest += (weights ? weights[f->values[i].index] : 1) / 2;
    lmo_sort_keyed(f->values, f->values + count, count);
    int64_t i = 0;
    while (i + 1 < count && (rest -= weights ? weights[f->values[i].index] : 1) > 0)
        i++;
    return f->values[i].key;
}

static lmo_status find_centre(lmo_scratch *scratch, fit *f)
{
    const lmo_array x = f->cloud.positions;
    lmo_sample drawn = {f->sample, 0, 0};
    for (int64_t i = 0; x.rows <= MEDIAN_ROWS && i < x.rows; i++)
        if (f->cloud.weights[i] > 0)
            drawn.rows[drawn.drawn++] = i;
    if (x.rows > MEDIAN_ROWS)
        LMO_TRY(lmo_measure_sample(scratch, f->cloud,
                                   (lmo_stream){.purpose = LMO_PURPOSE_STATISTICS}, MEDIAN_ROWS,
                                   &drawn));
    f->sample = drawn.rows;
    f->sampled = drawn.drawn;
    for (int64_t col = 0; col < x.cols; col++) {
        for (int64_t i = 0; i < f->sampled; i++)
            f->values[i] = (lmo_keyed){lmo_array_get(x, f->sample[i], col), f->sample[i]};
        f->centre[col] = median(f, f->sampled);
    }
    return LMO_OK;
}

/* Writes a row's unit direction from the centre, and returns its distance. */
static double take_direction(const fit *f, lmo_array x, int64_t row, double *direction)
{
    double largest = 0, squares = 0;
    for (int64_t col = 0; col < x.cols; col++) {
        const double scale = f->scales.data ? lmo_array_get(f->scales, 0, col) : 1;
        direction[col] = (lmo_array_get(x, row, col) - f->centre[col]) / scale;
        largest = lmo_max_abs(largest, direction[col]);
    }
    if (largest == 0 || isinf(largest))
        return largest;
    for (int64_t col = 0; col < x.cols; col++)
        squares += (direction[col] / largest) * (direction[col] / largest);
    const double length = largest * sqrt(squares);
    for (int64_t col = 0; col < x.cols; col++)
        direction[col] /= length;
    return length;
}

/* Rows whose Gram matrix is the covariance, with each pulled in to the median distance. */
static lmo_status winsorise(lmo_context *context, const fit *f, double *lengths, lmo_array rows)
{
    double *data = rows.data;
    for (int64_t i = 0; i < rows.rows; i++) {
        lengths[i] = take_direction(f, f->cloud.positions, i, data + i * rows.cols);
        if (isinf(lengths[i]))
            return LMO_FAIL(context, LMO_ERROR_NUMERICAL, "the cloud's size overflows");
    }
    int64_t count = 0;
    for (int64_t i = 0; i < f->sampled; i++)
        if (lengths[f->sample[i]] > 0)
            f->values[count++] = (lmo_keyed){lengths[f->sample[i]], f->sample[i]};
    const double radius = count > 0 ? median(f, count) : 1;
    for (int64_t i = 0; i < rows.rows; i++) {
        const double factor = sqrt(f->cloud.weights[i]) * fmin(1, lengths[i] / radius);
        for (int64_t col = 0; col < rows.cols; col++)
            data[i * rows.cols + col] *= factor;
    }
    return LMO_OK;
}

/* The rows of `axes` are orthonormal, and each one's largest entry is positive. */
static lmo_status find_axes(lmo_context *context, lmo_array rows, lmo_array axes)
{
    LMO_SCRATCH(scratch, context);
    const int64_t count = axes.rows;
    const lmo_span x = lmo_array_span(rows), basis = lmo_array_span(axes);
    const lmo_span scores = lmo_scratch_take_padded(&scratch, count, x.rows, LMO_F64);
    const lmo_span images = lmo_array_span(lmo_scratch_take_like(&scratch, axes));
    const lmo_span left = lmo_array_span(lmo_scratch_take_array(&scratch, count, count, LMO_F64));
    double *values = lmo_scratch_take(&scratch, count, sizeof *values);
    LMO_TRY(scratch.status);
    double *axis = axes.data;
    for (int64_t i = 0; i < lmo_array_count(axes); i++)
        axis[i] = sin((double)(i + 1) * (double)(i + 1)); /* any start in general position */
    for (int i = 0; i < ITERATIONS; i++) {
        lmo_multiply(context, scores, basis, lmo_transposed(x));
        lmo_multiply(context, images, scores, x);
        LMO_TRY(lmo_svd(context, images, left, values, basis));
    }
    for (int64_t i = 0; i < count; i++, axis += axes.cols) {
        double largest = 0;
        for (int64_t col = 0; col < axes.cols; col++)
            largest = fabs(axis[col]) > fabs(largest) ? axis[col] : largest;
        for (int64_t col = 0; largest < 0 && col < axes.cols; col++)
            axis[col] = -axis[col];
    }
    return LMO_OK;
}

static void project(const fit *f, lmo_array axes, lmo_array points, double *direction,
                    lmo_array components)
{
    for (int64_t i = 0; i < points.rows; i++) {
        const double length = take_direction(f, points, i, direction);
        for (int64_t k = 0; k < components.cols; k++) {
            double along = 0;
            for (int64_t col = 0; col < points.cols; col++)
                along += lmo_array_get(axes, k, col) * direction[col];
            lmo_array_set(components, i, k, length * along);
        }
    }
}

static lmo_status borrow_scales(lmo_scratch *scratch, lmo_view scales, int64_t dimension,
                                lmo_array *out)
{
    if (!scales.data)
        return LMO_OK;
    LMO_TRY(lmo_view_borrow_like(
        scratch, scales, (lmo_array){NULL, 1, dimension, (lmo_dtype)scales.dtype}, "scales", out));
    for (int64_t col = 0; col < dimension; col++)
        LMO_TRY(lmo_check_positive(scratch->context, lmo_array_get(*out, 0, col), "a scale"));
    return LMO_OK;
}

lmo_status lmo_principal_components(const lmo_particles *cloud, lmo_view scales, lmo_view points,
                                    lmo_span components)
{
    LMO_TRY(lmo_check_self(cloud, "cloud"));
    lmo_context *context = lmo_context_of(cloud);
    const int64_t count = cloud->measure.positions.rows, d = cloud->measure.positions.cols;
    LMO_TRY(lmo_check_undivided(cloud, "cloud"));
    LMO_TRY(lmo_check_span(context, components, "components"));
    LMO_TRY(lmo_check_range(context, components.cols, 1, d, "the number of components"));
    const int64_t axis_count = lmo_min(d, components.cols + SPARE_AXES);
    LMO_TRY(lmo_check_svd_shape(context, axis_count, d));
    LMO_TRY(lmo_context_start(context));

    LMO_SCRATCH(scratch, context);
    fit f = {0};
    lmo_array shown = {NULL, components.rows, d, (lmo_dtype)points.dtype};
    LMO_TRY(lmo_view_borrow_like(&scratch, points, shown, "points", &shown));
    LMO_TRY(borrow_scales(&scratch, scales, d, &f.scales));
    LMO_TRY(lmo_particles_measure(cloud, &f.cloud));
    f.centre = lmo_scratch_take(&scratch, d, sizeof *f.centre);
    f.sample = lmo_scratch_take(&scratch, MEDIAN_ROWS, sizeof *f.sample);
    f.values = lmo_scratch_take(&scratch, 2 * (int64_t)MEDIAN_ROWS, sizeof *f.values);
    double *lengths = lmo_scratch_take(&scratch, count, sizeof *lengths);
    const lmo_array rows = lmo_scratch_take_array(&scratch, count, d, LMO_F64);
    const lmo_array axes = lmo_scratch_take_array(&scratch, axis_count, d, LMO_F64);
    const lmo_array result =
        lmo_scratch_take_array(&scratch, shown.rows, components.cols, (lmo_dtype)components.dtype);
    LMO_TRY(scratch.status);

    LMO_TRY(find_centre(&scratch, &f));
    LMO_TRY(winsorise(context, &f, lengths, rows));
    LMO_TRY(find_axes(context, rows, axes));
    project(&f, axes, shown, rows.data, result);
    LMO_TRY(lmo_check_finite(context, result, LMO_ERROR_NUMERICAL, "components"));
    lmo_scatter(context, components, result);
    return LMO_OK;
}
