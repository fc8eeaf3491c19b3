/* Passes over strided matrices. */
#ifndef LMO_SIMD_STRIDED_H
#define LMO_SIMD_STRIDED_H

#include "simd/variants.h"

typedef struct lmo_strided_loops {
    /* to = scale·from. `to` has the variant's precision and dense rows; `from` has any precision
     * and strides, and lies apart from it. */
    void (*copy)(lmo_span to, double scale, lmo_span from);
    /* Σ aᵢⱼbᵢⱼ, for dense rows of the variant's precision. */
    double (*dot)(lmo_span a, lmo_span b);
} lmo_strided_loops;

LMO_DECLARE_VARIANTS(lmo_strided_loops);

#endif
