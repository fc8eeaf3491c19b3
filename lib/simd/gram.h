/* Single entries of distance and Gram matrices, for work that is done once. */
#ifndef LMO_SIMD_GRAM_H
#define LMO_SIMD_GRAM_H

#include "simd/variants.h"

#include <lmo/kernel.h>

typedef struct lmo_gram_loops {
    /* Σ (scale·(aᵢ - bᵢ))² */
    double (*squared_distance)(const void *a, const void *b, int64_t dimension, double scale);
    /* Replaces each t² by the value of a positive definite kernel. */
    void (*apply_kernel)(lmo_kernel_kind kind, void *squares, int64_t count);
} lmo_gram_loops;

LMO_DECLARE_VARIANTS(lmo_gram_loops);

#endif
