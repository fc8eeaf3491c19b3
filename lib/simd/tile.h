/* The tile of a direct kernel sum: all pairs between two blocks of points. */
#ifndef LMO_SIMD_TILE_H
#define LMO_SIMD_TILE_H

#include "base/array.h"
#include "simd/variants.h"

#include <lmo/kernel.h>

/* What all tiles of a sum share. */
typedef struct lmo_frame {
    lmo_kernel_kind kind;
    int64_t dimension;
    double scale; /* a power of two that keeps squares in range, and so rounds nothing */
    double rate;  /* the kernel's argument for a scaled distance of 1 */
} lmo_frame;

/* Consecutive points of a cloud, and their running sums. The layout is the tile's own affair. */
typedef struct lmo_block {
    int64_t count;
    int64_t width;     /* the room for points */
    void *packed;      /* packed_size(width) numbers */
    double *gradient;  /* dimension x width, or NULL if not wanted */
    double *potential; /* width, or NULL if not wanted */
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
    void (*pack)(const lmo_frame *frame, lmo_block block, const void *points, const double *weights,
                 double weight_scale);
    void (*add)(const lmo_tile *tile);
    void (*unpack_gradient)(lmo_block block, lmo_array rows);
} lmo_tile_loops;

/* By differences of coordinates, which are accurate for any pair. */
typedef lmo_tile_loops lmo_difference_loops;
LMO_DECLARE_VARIANTS(lmo_difference_loops);

#endif
