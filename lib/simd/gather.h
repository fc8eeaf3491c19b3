/* Copying rows into other units and another precision. */
#ifndef LMO_SIMD_GATHER_H
#define LMO_SIMD_GATHER_H

#include "base/array.h"
#include "simd/variants.h"

/* With an origin, a value x becomes (x - origin)·gain for its column, clipped to ±limit. */
typedef struct lmo_gathering {
    lmo_array from;
    const int64_t *indices; /* of the rows; NULL for the first ones */
    const double *origin, *gain;
    double limit;
} lmo_gathering;

typedef struct lmo_gather_loops {
    void (*gather)(lmo_array out, const lmo_gathering *rows);
} lmo_gather_loops;

LMO_DECLARE_VARIANTS(lmo_gather_loops);

#endif
