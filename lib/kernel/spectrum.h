/* The spectrum of a measure's covariance operator, which solves DrMMD's system for every λ. */
#ifndef LMO_KERNEL_SPECTRUM_H
#define LMO_KERNEL_SPECTRUM_H

#include "kernel/kernel.h"
#include "particles/measure.h"

/* With B the weights and K the Gram matrix: the eigenvalues μₖ of B^½ K B^½ that stand above its
 * rounding, in rising order, and their eigenvectors times B^½, the rows uₖ. All is in f64. */
typedef struct lmo_spectrum {
    lmo_array vectors;
    double *values;
} lmo_spectrum;

/* A failure leaves *out as it was. */
lmo_status lmo_spectrum_create(lmo_context *context, lmo_radial kernel, lmo_measure measure,
                               lmo_spectrum *out);
void lmo_spectrum_free(lmo_spectrum spectrum);

/* The λ under which a solve is lost in rounding. */
double lmo_spectrum_least_lambda(lmo_spectrum spectrum);

/* α = B^½ (λ + B^½ K B^½)⁻¹ B^½ r = Σ uₖ (uₖ·r)/(μₖ + λ) */
lmo_status lmo_spectrum_solve(lmo_context *context, lmo_spectrum spectrum, double lambda,
                              const double *r, double *alpha);

#endif
