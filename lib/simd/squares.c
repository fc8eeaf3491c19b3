#include "simd/squares.h"

#include "base/integer.h"
#include "simd/elementary.h"

/* Subnormal numbers are many times slower. A fused addition keeps them away at no cost. */
#define FLOOR ((real)0x1p-60)

INLINE void add_lanes(const real *top, int64_t rows, int64_t stride, int64_t lanes, int count,
                      double *sums, int64_t sums_stride)
{
    vec totals[LMO_SQUARES];
    EACH (s, count)
        totals[s] = vec_splat(0);
    for (int64_t row = 0; row < rows; row++, top += stride) {
        vec power = lanes == LANES ? vec_load(top) : vec_load_first(top, lanes);
        EACH (s, count) {
            totals[s] += power;
            power = power * power + FLOOR;
        }
    }
    EACH (s, count) {
        const union {
            vec whole;
            real lanes[LANES];
        } spilled = {totals[s]};
        INDEPENDENT
        for (int64_t lane = 0; lane < lmo_min(lanes, LANES); lane++)
            sums[s * sums_stride + lane] += (double)spilled.lanes[lane];
    }
}

INLINE void add_block(lmo_array block, int64_t stride, int count, double *sums, int64_t sums_stride)
{
    const real *top = block.data;
    int64_t col = 0;
    for (; col + LANES <= block.cols; col += LANES)
        add_lanes(top + col, block.rows, stride, LANES, count, sums + col, sums_stride);
    if (col < block.cols)
        add_lanes(top + col, block.rows, stride, block.cols - col, count, sums + col, sums_stride);
}

static void add_column_sums(lmo_array block, int64_t stride, int count, double *sums,
                            int64_t sums_stride)
{
    if (count == 1)
        add_block(block, stride, 1, sums, sums_stride);
    else
        add_block(block, stride, LMO_SQUARES, sums, sums_stride);
}

const lmo_squares_loops LMO_VARIANT(lmo_squares_loops) = {.add_column_sums = add_column_sums};
