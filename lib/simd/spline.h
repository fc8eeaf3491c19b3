/* Moving numbers between scattered points and a regular grid, through B-splines.
 *
 * Grids are in f64 for points of either precision, as slopes on them are small differences. So
 * only the f64 tables are filled. */
#ifndef LMO_SIMD_SPLINE_H
#define LMO_SIMD_SPLINE_H

#include "base/array.h"
#include "simd/variants.h"

enum {
    LMO_MAX_AXES = 3,
    LMO_ORDER_STEP = 4, /* every order is a multiple of this */
    LMO_MAX_ORDER = 16,
    LMO_MAX_LAYERS = 4,
};

/* A point gives weight to `order` nodes on each axis. Node j's is Σₖ terms[k][j]·vᵏ, where v is the
 * point's offset from the middle of its cell. Nodes past the order have zeros. */
typedef struct lmo_spline {
    int order;
    _Alignas(LMO_ALIGNMENT) double terms[LMO_MAX_ORDER][LMO_MAX_ORDER];
} lmo_spline;

typedef struct lmo_box {
    double low[LMO_MAX_AXES], high[LMO_MAX_AXES];
} lmo_box;

static inline bool lmo_box_holds(const lmo_box *box, int axes, lmo_array points, int64_t row)
{
    bool holds = true;
    for (int axis = 0; axis < axes; axis++) {
        const double x = lmo_array_get(points, row, axis);
        holds = holds && x >= box->low[axis] && x <= box->high[axis];
    }
    return holds;
}

/* The part of a lattice that serves the points in a box. Its nodes are stored row-major. */
typedef struct lmo_patch {
    lmo_box box;
    double origin[LMO_MAX_AXES]; /* of the lattice; not above the box */
    double scale;                /* cells in a unit of length */
    int64_t first[LMO_MAX_AXES], nodes[LMO_MAX_AXES];
} lmo_patch;

/* The lattice's number for a coordinate's cell, and equally for the first node of its spline. */
static inline int64_t lmo_patch_cell(const lmo_patch *patch, int axis, double coordinate)
{
    return (int64_t)((coordinate - patch->origin[axis]) * patch->scale);
}

/* The coefficients of one function, and what is wanted of it. */
typedef struct lmo_interpolant {
    const double *grid;
    double factor;  /* on its share of the gradient */
    double *values; /* optional */
} lmo_interpolant;

typedef struct lmo_interpolation {
    lmo_interpolant layers[LMO_MAX_LAYERS];
    int layer_count;
    lmo_array at;          /* its points outside the patch's box are skipped */
    const double *weights; /* of `at` in the norms; NULL for ones */
    lmo_array gradient;    /* optional; receives gain·Σ factor·∇, with ∇ in cells */
    double gain;
} lmo_interpolation;

/* Σ |weight|·‖Σ factor·∇‖², over the layers with a positive factor and over the others. */
typedef struct lmo_squares {
    double repulsion, attraction;
} lmo_squares;

typedef struct lmo_spline_loops {
    /* The loops touch the nodes of the last axis in multiples of this many. */
    int lanes;
    lmo_box (*bound)(lmo_array points);
    /* Adds the weights of the points that are inside the patch's box. */
    void (*spread)(const lmo_spline *spline, const lmo_patch *patch, lmo_array points,
                   const double *weights, double *grid);
    lmo_squares (*gather)(const lmo_spline *spline, const lmo_patch *patch,
                          const lmo_interpolation *job, int64_t begin, int64_t end);
} lmo_spline_loops;

LMO_DECLARE_VARIANTS(lmo_spline_loops);

#endif
