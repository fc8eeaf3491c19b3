#include "reduce/direct/geometry.h"

#include "base/integer.h"
#include "linalg/arithmetic.h"
#include "simd/gram.h"
#include "simd/rows.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Where products overtake differences, and the sample that decides whether they are safe. */
enum {
    PRODUCT_DIMENSION = 12,
    PRODUCT_PAIRS = 1 << 11,
    CENTRE_SAMPLE = 32,
    PAIR_SAMPLE = 96,
    MOST_NEAR = 2
};

/* A pair from `at` and the sources, in the geometry's scale. */
typedef struct pair {
    const void *x, *y;
    double square;
} pair;

static pair sample_pair(const lmo_gram_loops *loops, const lmo_reduction *reduction,
                        const lmo_geometry *geometry, int index)
{
    const void *x = lmo_sample_row(reduction->at, index).data;
    const void *y = lmo_sample_partner(reduction, index).data;
    return (pair){x, y, loops->squared_distance(x, y, geometry->dimension, geometry->scale)};
}

static void find_mean(const lmo_context *context, lmo_array points, lmo_array centre)
{
    const lmo_rows_loops *loops = LMO_LOOPS(lmo_rows_loops, context, points.dtype);
    memset(centre.data, 0, lmo_array_bytes(centre));
    for (int i = 0; i < CENTRE_SAMPLE; i++)
        loops->blend(centre, 1, centre, 1.0 / CENTRE_SAMPLE, lmo_sample_row(points, i));
}

/* Tight clusters, far from each other, are where many pairs are near. */
static bool has_few_near_pairs(const lmo_gram_loops *loops, const lmo_reduction *reduction,
                               const lmo_geometry *geometry, const void *centre)
{
    int near = 0;
    for (int i = 0; i < PAIR_SAMPLE && near <= MOST_NEAR; i++) {
        const pair drawn = sample_pair(loops, reduction, geometry, i);
        const double sizes =
            loops->squared_distance(drawn.x, centre, geometry->dimension, geometry->scale) +
            loops->squared_distance(drawn.y, centre, geometry->dimension, geometry->scale);
        near += drawn.x != drawn.y && drawn.square < LMO_NEAR_SHARE * sizes;
    }
    return near <= MOST_NEAR;
}

bool lmo_find_centre(const lmo_context *context, const lmo_reduction *reduction,
                     const lmo_geometry *geometry, lmo_array centre)
{
    find_mean(context, reduction->at, centre);
    return has_few_near_pairs(LMO_LOOPS(lmo_gram_loops, context, centre.dtype), reduction, geometry,
                              centre.data);
}

/* Beside a far point, the squares of ordinary distances underflow in f32. */
static bool has_tiny_distances(const lmo_gram_loops *loops, const lmo_reduction *reduction,
                               const lmo_geometry *geometry)
{
    for (int i = 0; i < 24; i++) {
        const double square = sample_pair(loops, reduction, geometry, i).square;
        if (square > 0 && square < 0x1p-64)
            return true;
    }
    return false;
}

lmo_status lmo_choose_geometry(lmo_scratch *scratch, const lmo_reduction *reduction,
                               lmo_geometry *geometry, bool *needs_f64)
{
    lmo_context *context = scratch->context;
    const lmo_gram_loops *loops = LMO_LOOPS(lmo_gram_loops, context, reduction->at.dtype);
    const lmo_radial kernel = reduction->kernel;
    const lmo_array at = reduction->at;
    const bool is_f32 = at.dtype == LMO_F32;
    const double limit = is_f32 ? (double)FLT_MAX : DBL_MAX;
    const double magnitude =
        fmax(lmo_reduction_magnitude(context, reduction), is_f32 ? 0x1p-149 : DBL_MIN);
    /* The distances that matter are scaled to near 1. The energy kernel has no length of its own,
     * so it leaves room both above and below. */
    const bool is_energy = kernel.kind == LMO_KERNEL_ENERGY;
    const double unit =
        is_energy ? magnitude * (is_f32 ? 0x1p-32 : 0x1p-400) : fmin(magnitude, kernel.bandwidth);
    const double scale = lmo_inverse_power_of_two(unit);
    if (magnitude * scale > limit / 4)
        return LMO_FAIL(context, LMO_ERROR_NUMERICAL,
                        "a coordinate of %g over the bandwidth %g overflows %s", magnitude,
                        kernel.bandwidth, lmo_dtype_name(at.dtype));
    *geometry = lmo_shape_of(reduction);
    geometry->scale = scale;
    geometry->rate = 1 / scale / kernel.bandwidth;
    const bool squares_overflow = magnitude * scale > sqrt(limit / (double)at.cols) / 8;
    *needs_f64 = is_f32 && (is_energy ? has_tiny_distances(loops, reduction, geometry)
                                      : reduction->in_logarithms && squares_overflow);

    const lmo_array centre = lmo_scratch_take_array(scratch, 1, at.cols, at.dtype);
    LMO_TRY(scratch->status);
    if (squares_overflow || at.cols < PRODUCT_DIMENSION ||
        lmo_times(at.rows, lmo_source_rows(reduction)) < PRODUCT_PAIRS)
        return LMO_OK;
    if (lmo_find_centre(context, reduction, geometry, centre))
        geometry->centre = centre.data;
    return LMO_OK;
}
