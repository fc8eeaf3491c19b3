/* The tile of a direct sum: all pairs between two blocks of points. A thread loads one block, whose
 * points become the lanes of vectors, and streams blocks of sources past it. */
#ifndef LMO_SIMD_TILE_H
#define LMO_SIMD_TILE_H

#include "base/array.h"
#include "simd/variants.h"

#include <lmo/kernel.h>

enum {
    LMO_TILE = 64, /* points each way */
    LMO_MAX_BLOCK = 512
};

/* Differences of coordinates are accurate for any pair. Products, ‖x - y‖² = ‖x‖² + ‖y‖² - 2x·y,
 * are faster in high dimension, but cancel for a near pair, whose square is under this share of
 * ‖x‖² + ‖y‖² about the centre. Those are redone one at a time, so they should be few. */
#define LMO_NEAR_SHARE (1.0 / 16)

/* The peak of a sum in logarithms that has no term yet. */
#define LMO_NO_PEAK (-1.7e308)

/* What all tiles of a sum share. */
typedef struct lmo_geometry {
    lmo_kernel_kind kind;
    int64_t dimension;
    double scale;          /* a power of two that keeps squares in range, and so rounds nothing */
    double rate;           /* the kernel's argument for a scaled distance of 1 */
    const void *centre;    /* a point amid the others, for products; NULL for differences */
    int64_t gradient_rows; /* the dimension, or 0 for no gradient */
    int64_t columns;       /* of weights. Only the Gaussian may have both these and a gradient. */
    bool in_logarithms;
    bool is_for_gram; /* alone, which halves the memory of a loaded block */
    int64_t width;    /* the room in a loaded block: a multiple of LMO_TILE, up to LMO_MAX_BLOCK */
} lmo_geometry;

/* Consecutive points, as the user gave them, with their weights and columns if they have any. */
typedef struct lmo_block {
    int64_t count;
    const void *points;
    const double *weights;
    const void *columns;
} lmo_block;

/* The running sums of a block. They start as zeros, and the peaks as LMO_NO_PEAK. */
typedef struct lmo_totals {
    double *vectors;    /* (gradient_rows + columns)·width, in an order of the tile's own */
    double *peaks;      /* width; in logarithms, the other sums are in units of 2^peak */
    double *potentials; /* width; optional, except in logarithms */
} lmo_totals;

typedef struct lmo_tile {
    lmo_block source;  /* up to LMO_MAX_BLOCK points */
    lmo_totals totals; /* of the loaded block */
    /* The totals of the source, if that receives the loaded block's sums too; never in logarithms.
     * If they are `totals`, the source is a part of that block from its point `first`, a multiple
     * of LMO_TILE, and each of its tiles meets only itself and the later ones. */
    lmo_totals mirror;
    int64_t first;
    double value_factor, slope_factor;
} lmo_tile;

typedef struct lmo_tile_loops {
    int64_t (*workspace_bytes)(const lmo_geometry *geometry);
    void (*load)(const lmo_geometry *geometry, lmo_block block, void *workspace);
    void (*add)(const lmo_tile *tile, void *workspace);
    /* Writes factor·k to the start of a row of `out` for each source, of which there may be any
     * number. `out` may be in f32 where the points are not. */
    void (*write_gram)(lmo_block source, double factor, lmo_array out, void *workspace);
    void (*merge_logarithms)(const lmo_geometry *geometry, lmo_totals into, lmo_totals from);
    /* Writes the vectors as rows, in logarithms divided by the potential. Each is optional. */
    void (*write)(const lmo_geometry *geometry, lmo_totals totals, lmo_array gradient,
                  lmo_array column_sums);
} lmo_tile_loops;

LMO_DECLARE_VARIANTS(lmo_tile_loops);

#endif
