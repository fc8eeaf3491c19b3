/* A low-rank factor of a measure's Gram matrix, K = LLᵀ + E with E positive semidefinite, by
 * pivoted Cholesky. It reads only the pivots' columns of K. */
#ifndef LMO_KERNEL_CHOLESKY_H
#define LMO_KERNEL_CHOLESKY_H

#include "kernel/kernel.h"
#include "particles/measure.h"

typedef struct lmo_cholesky {
    lmo_array rows;   /* Lᵀ: rank x M, in f64, for lmo_free() */
    double remainder; /* Σ bⱼ Eⱼⱼ */
} lmo_cholesky;

/* Adds pivots until the remainder is at most `goal`, which is under 1, or the rank is `max_rank`,
 * or only rounding is left. The rows are the caller's to free even after a failure. */
lmo_status lmo_cholesky_factor(lmo_context *context, lmo_radial kernel, lmo_measure measure,
                               double goal, int64_t max_rank, lmo_cholesky *out);

#endif
