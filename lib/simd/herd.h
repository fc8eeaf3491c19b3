/* The passes of kernel herding over its candidates. `row` is one of the kernel's matrix. */
#ifndef LMO_SIMD_HERD_H
#define LMO_SIMD_HERD_H

#include "simd/variants.h"

#include <stdint.h>

typedef struct lmo_herd_loops {
    /* total += sign·row */
    void (*add)(int64_t size, double *total, double sign, const void *row);
    /* scores = total - row - count·means, where the row may be NULL. Returns the least. */
    double (*score)(int64_t size, double *scores, const double *total, const void *row,
                    double count, const double *means);
} lmo_herd_loops;

LMO_DECLARE_VARIANTS(lmo_herd_loops);

#endif
