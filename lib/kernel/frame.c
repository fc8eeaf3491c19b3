#include "kernel/frame.h"

#include "base/random.h"
#include "linalg/arithmetic.h"
#include "simd/gram.h"
#include "simd/rows.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Where products overtake differences, and the pairs that decide whether they are safe. */
enum {
    PRODUCT_DIMENSION = 16,
    PRODUCT_POINTS = 48,
    SAMPLE = 64,
    MOST_NEAR = SAMPLE / 8
};

static double find_magnitude(lmo_context *context, const lmo_sum *sum)
{
    double magnitude = fmax(DBL_MIN, lmo_largest(context, sum->at));
    for (int s = 0; s < sum->source_count; s++)
        magnitude = fmax(magnitude, lmo_largest(context, sum->sources[s].points));
    return magnitude;
}

static lmo_array sample(lmo_array points, int64_t index)
{
    const int64_t row =
        lmo_random_below((lmo_stream){.purpose = LMO_PURPOSE_FRAME}, (uint64_t)index, points.rows);
    return lmo_array_rows(points, row, row + 1);
}

static void find_centre(const lmo_context *context, lmo_array points, lmo_array centre)
{
    const lmo_rows_loops *loops = LMO_LOOPS(lmo_rows_loops, context, points.dtype);
    memset(centre.data, 0, lmo_array_bytes(centre));
    for (int i = 0; i < SAMPLE; i++)
        loops->blend(centre, 1, centre, 1.0 / SAMPLE, sample(points, i));
}

/* Tight clusters, far from each other, are where most pairs are near. */
static bool has_few_near_pairs(const lmo_context *context, const lmo_sum *sum,
                               const lmo_frame *frame)
{
    const lmo_gram_loops *loops = LMO_LOOPS(lmo_gram_loops, context, sum->at.dtype);
    int near = 0;
    for (int i = 0; i < SAMPLE; i++) {
        const void *x = sample(sum->at, i).data;
        const void *y = sample(sum->sources[i % sum->source_count].points, SAMPLE + i).data;
        const double sizes =
            loops->squared_distance(x, frame->centre, frame->dimension, frame->scale) +
            loops->squared_distance(y, frame->centre, frame->dimension, frame->scale);
        near +=
            loops->squared_distance(x, y, frame->dimension, frame->scale) < LMO_NEAR_SHARE * sizes;
    }
    return near <= MOST_NEAR;
}

bool lmo_may_use_products(const lmo_sum *sum)
{
    return sum->at.cols >= PRODUCT_DIMENSION && sum->at.rows >= PRODUCT_POINTS;
}

lmo_status lmo_choose_frame(lmo_scratch *scratch, const lmo_sum *sum, lmo_frame *frame,
                            const lmo_tile_loops **loops)
{
    lmo_context *context = scratch->context;
    const lmo_radial kernel = sum->kernel;
    const lmo_array at = sum->at;
    const double limit = at.dtype == LMO_F32 ? (double)FLT_MAX : DBL_MAX;
    const double magnitude = find_magnitude(context, sum);
    /* The distances that matter are scaled to near 1. The energy kernel has no length of its own,
     * so it leaves room both above and below. */
    const double unit =
        kernel.kind == LMO_KERNEL_ENERGY ? magnitude * 0x1p-32 : fmin(magnitude, kernel.bandwidth);
    const double scale = lmo_inverse_power_of_two(unit);
    if (magnitude * scale > limit / 4)
        return LMO_FAIL(context, LMO_ERROR_NUMERICAL,
                        "a coordinate of %g over the bandwidth %g overflows %s", magnitude,
                        kernel.bandwidth, lmo_dtype_name(at.dtype));
    *frame = (lmo_frame){kernel.kind, at.cols, scale, 1 / scale / kernel.bandwidth, NULL};
    *loops = LMO_LOOPS(lmo_difference_loops, context, at.dtype);

    if (!lmo_may_use_products(sum))
        return LMO_OK;
    const lmo_array centre = lmo_scratch_take_array(scratch, 1, at.cols, at.dtype);
    LMO_TRY(scratch->status);
    find_centre(context, at, centre);
    frame->centre = centre.data;
    const bool norms_overflow = magnitude * scale > sqrt(limit / (double)at.cols) / 8;
    if (!norms_overflow && has_few_near_pairs(context, sum, frame))
        *loops = LMO_LOOPS(lmo_product_loops, context, at.dtype);
    return LMO_OK;
}
