/* The spectrum of a measure's covariance operator, which solves DrMMD's system for every λ.
 *
 * With B the weights and K the Gram matrix, the system is α = B^½ (λ + A)⁻¹ B^½ r, where
 * A = B^½ K B^½. All is in f64. */
#ifndef LMO_KERNEL_SPECTRUM_H
#define LMO_KERNEL_SPECTRUM_H

#include "kernel/kernel.h"
#include "particles/measure.h"

/* The eigenvalues μₖ that matter, in rising order, and their eigenvectors times B^½, the rows uₖ.
 *
 * A dense spectrum is that of A, down to its rounding, and α = Σ uₖ (uₖ·r)/(μₖ + λ).
 *
 * A low-rank one is that of a matrix just under A. Its rows are times √μₖ as well, and by
 * Woodbury's identity λα = Br - Σ uₖ (uₖ·r)/(μₖ + λ). That α lives on all the points, and its error
 * is linear in what the matrix leaves out. One on the pivots alone would be cheaper, but away from
 * the target its error goes as the square root, which f64 cannot take under about 1e-9. */
typedef struct lmo_spectrum {
    lmo_array vectors;
    double *values;
    const double *weights; /* B, borrowed from the measure, if it is of low rank; or NULL */
    int64_t rank;          /* of the factorisation behind it */
    double remainder;      /* bounds the norm of what is left out of A */
} lmo_spectrum;

/* A failure of either leaves *out as it was. The low-rank one stops at `max_rank`; if its remainder
 * is then over `goal`, that and the rank are all that it holds, and the remainder may be that of a
 * sample. */
lmo_status lmo_spectrum_create(lmo_context *context, lmo_radial kernel, lmo_measure measure,
                               lmo_spectrum *out);
lmo_status lmo_spectrum_create_low_rank(lmo_context *context, lmo_radial kernel,
                                        lmo_measure measure, double goal, int64_t max_rank,
                                        lmo_spectrum *out);
void lmo_spectrum_free(lmo_spectrum spectrum);

/* The λ under which a solve is lost in rounding, or in the remainder. */
double lmo_spectrum_least_lambda(lmo_spectrum spectrum);

lmo_status lmo_spectrum_solve(lmo_context *context, lmo_spectrum spectrum, double lambda,
                              const double *r, double *alpha);

#endif
