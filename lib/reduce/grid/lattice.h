/* One pass of a Gaussian sum over a lattice, in f64: spread each source, convolve it one axis at a
 * time, and interpolate. Each cloud has a patch of its own, so the space between costs nothing. */
#ifndef LMO_REDUCE_GRID_LATTICE_H
#define LMO_REDUCE_GRID_LATTICE_H

#include "reduce/grid/stencil.h"
#include "reduce/method.h"

/* What a sum's points and weights come to, whatever the lattice. */
typedef struct lmo_bounds {
    const lmo_reduction *reduction;
    lmo_strengths strengths;
    lmo_box clouds[LMO_MAX_SOURCES];  /* of all of each source */
    lmo_box at;                       /* of the points that the lattice serves */
    lmo_box sources[LMO_MAX_SOURCES]; /* as far as they are in reach of those */
    lmo_box whole;
    double sampled_norms; /* as lmo_estimate_norms() gives them, or 0 */
} lmo_bounds;

typedef struct lmo_lattice {
    int order;
    double spacing; /* in bandwidths */
    lmo_patch at, sources[LMO_MAX_SOURCES];
    /* A source is spread on several copies of its patch, so that threads never share a node, and
     * in several batches if so many additions to one node would round too much. */
    int64_t copies[LMO_MAX_SOURCES], batches[LMO_MAX_SOURCES];
    double cost;      /* in cycles, roughly */
    double node_cost; /* the part of that which a smaller box would lessen */
    double rounding;  /* what it adds to the stencil's error */
} lmo_lattice;

lmo_box lmo_find_box(lmo_context *context, lmo_array points);

/* For all of `at`, and for only its points in a box. */
lmo_bounds lmo_find_bounds(lmo_context *context, const lmo_reduction *reduction);
lmo_bounds lmo_narrow_bounds(lmo_bounds bounds, lmo_box at);

/* False if no spacing meets the demand at this order in `capacity` numbers. */
bool lmo_lattice_plan(const lmo_context *context, const lmo_bounds *bounds, lmo_demand demand,
                      int order, int64_t capacity, lmo_lattice *out);

/* Writes the sum's results. Returns the norm of its repulsion plus that of its attraction, over
 * the strength and in bandwidths: the unit of the stencil's error. */
double lmo_lattice_sum(lmo_context *context, const lmo_bounds *bounds, const lmo_lattice *lattice,
                       const lmo_stencil *stencil, double *memory);

#endif
