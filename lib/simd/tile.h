/* The tile of a direct kernel sum: all pairs between two blocks of points. */
#ifndef LMO_SIMD_TILE_H
#define LMO_SIMD_TILE_H

#include "base/array.h"
#include "base/integer.h"
#include "simd/variants.h"

#include <lmo/kernel.h>

/* What all tiles of a sum share. */
typedef struct lmo_frame {
    lmo_kernel_kind kind;
    int64_t dimension;
    double scale;       /* a power of two that keeps squares in range, and so rounds nothing */
    double rate;        /* the kernel's argument for a scaled distance of 1 */
    const void *centre; /* a point amid those of evaluation, for the tile by products */
} lmo_frame;

/* Consecutive points of a cloud, and their running sums. The layout is the tile's own affair. */
typedef struct lmo_block {
    int64_t count;
    int64_t width;      /* the room for points */
    const void *points; /* as the user gave them */
    void *packed;       /* packed_size(width) numbers */
    double *gradient;   /* (dimension + 1) x width, or NULL if not wanted */
    double *potential;  /* width, or NULL if not wanted */
} lmo_block;

typedef struct lmo_tile {
    const lmo_frame *frame;
    lmo_block at, source;
    bool mirrored; /* whether `source` also receives the sums of `at`'s points */
    double value_factor, slope_factor;
    void *workspace;
} lmo_tile;

typedef struct lmo_tile_loops {
    /* The width for a cloud of `count` points, and the numbers that a block and a thread need. */
    int64_t (*width)(int64_t count, int64_t dimension);
    int64_t (*packed_size)(int64_t width, int64_t dimension);
    int64_t (*workspace_size)(int64_t width, int64_t dimension);

    /* `weights` is NULL for points that are no source. */
    void (*pack)(const lmo_frame *frame, lmo_block block, const double *weights,
                 double weight_scale);
    void (*add)(const lmo_tile *tile);
    void (*unpack_gradient)(const lmo_frame *frame, lmo_block block, lmo_array rows);
} lmo_tile_loops;

/* By differences of coordinates, which are accurate for any pair. */
typedef lmo_tile_loops lmo_difference_loops;
LMO_DECLARE_VARIANTS(lmo_difference_loops);

/* By ‖x - y‖² = ‖x‖² + ‖y‖² - 2x·y, which is faster in high dimension. It cancels for a near pair,
 * whose square is under this share of ‖x‖² + ‖y‖² about the centre. Those are redone by
 * differences, one at a time, so they should be few. */
#define LMO_NEAR_SHARE (1.0 / 16)
typedef lmo_tile_loops lmo_product_loops;
LMO_DECLARE_VARIANTS(lmo_product_loops);

/* A multiple of `unit`, up to about `most`, that cuts a cloud evenly. There is an even number of
 * blocks, and even a small cloud has enough for a few threads. */
static inline int64_t lmo_even_width(int64_t count, int64_t most, int64_t unit)
{
    const int64_t blocks =
        lmo_max(lmo_divide_up(count, most / unit * unit), lmo_min(count / 32, 4));
    return lmo_round_up(lmo_divide_up(count, blocks > 1 ? lmo_round_up(blocks, 2) : 1), unit);
}

#endif
