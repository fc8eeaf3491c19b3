/* Finding a box for the bulk of a cloud, so that a few strays do not stretch its lattice. */
#ifndef LMO_REDUCE_GRID_STRAYS_H
#define LMO_REDUCE_GRID_STRAYS_H

#include "simd/spline.h"

enum {
    LMO_BULK_SIZES = 5
};

typedef struct lmo_bulk {
    lmo_box box;
    double strays; /* about the share of the points that are outside it */
} lmo_bulk;

/* Ever smaller boxes within `all`, the points' own, from the quantiles of a sample. */
void lmo_find_bulks(lmo_array points, lmo_box all, lmo_bulk bulks[LMO_BULK_SIZES]);

#endif
