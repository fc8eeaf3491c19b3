/* The loops of a Gaussian sum on a lattice, in logarithms to base 2. A point touches 3 nodes along
 * each axis through quadratic B-splines, which are positive, so no term ever cancels another. */
#ifndef LMO_SIMD_POSITIVE_H
#define LMO_SIMD_POSITIVE_H

#include "base/array.h"
#include "simd/variants.h"

enum {
    LMO_PATCH = 32,        /* numbers, with room for the 3³ nodes that a point touches */
    LMO_LINE_GROUP = 16,   /* lines that are convolved together */
    LMO_KERNEL_MARGIN = 8, /* gaps that a convolution may read beyond its longest */
    LMO_SPREAD_STAGES = 4
};

/* The logarithm of nothing. It is finite, so that differences are too. */
#define LMO_LOG_ZERO (-1e30)

typedef struct lmo_nodes {
    int dimension;
    double low[3], per_cell;
    int64_t sides[3], count;
    int touched; /* 3^dimension */
    int64_t offsets[LMO_PATCH];
} lmo_nodes;

/* Consecutive nodes, with the points and patches of their cells. Those touch the next slab at most.
 */
typedef struct lmo_slab {
    int64_t first_node, end_node, first_patch, end_patch, count;
    int32_t *points;
} lmo_slab;

/* Points of one cell share a patch. Arrays of no stated type are in the variant's precision. */
typedef struct lmo_placement {
    int64_t count;
    lmo_slab *slabs;
    int32_t *patch_of; /* each point's; locate() leaves its cell here */
    void *fractions;   /* of a cell, along each axis for each point */
    int32_t *cell_of;  /* each patch's first node */
    void *peaks;       /* each patch's numbers are in units of 2^peak */
    void *patches;
} lmo_placement;

/* From points whose weights have these logarithms, to their field. `sums` is as large as that. */
typedef struct lmo_spreading {
    const lmo_nodes *nodes;
    const lmo_placement *placed;
    void *logs, *field, *sums;
} lmo_spreading;

typedef struct lmo_positive_loops {
    /* Widens the range of each of the (up to 3) columns to hold the points. */
    void (*widen)(lmo_array points, double *low, double *high);
    void (*locate)(const lmo_nodes *nodes, lmo_array points, const lmo_placement *placed,
                   int64_t begin, int64_t end);
    /* All slabs take each stage in turn. In the middle two, a slab writes to the next one too. */
    void (*spread[LMO_SPREAD_STAGES])(lmo_spreading work, lmo_slab slab);
    /* Convolves the columns [begin, end) of `in`, and writes them as rows of `out`. The kernel has
     * all gaps of either sign under rows + margin. The workspace holds 2·(rows + margin) cache
     * lines. */
    void (*convolve)(lmo_array in, const void *kernel, void *out, int64_t begin, int64_t end,
                     void *workspace);
    /* The first takes a range of patches from the field, and the second a range of points from
     * those. */
    void (*fill_patches)(const lmo_nodes *nodes, const lmo_placement *placed, const void *field,
                         int64_t begin, int64_t end);
    void (*interpolate)(const lmo_nodes *nodes, const lmo_placement *placed, double *logs,
                        int64_t begin, int64_t end);
    /* out = log2(e)·(logs - top) + log2(column - least), where a NULL column adds nothing. */
    void (*weigh)(void *out, const double *logs, double top, const void *column, int64_t stride,
                  double least, int64_t count);
} lmo_positive_loops;

LMO_DECLARE_VARIANTS(lmo_positive_loops);

#endif
