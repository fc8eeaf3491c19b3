/* The Cholesky factorisation A = LLᵀ of a positive definite matrix, through LAPACKE. The matrices
 * are f64 with dense rows, and the notes in blas.h apply. */
#ifndef LMO_LINALG_CHOLESKY_H
#define LMO_LINALG_CHOLESKY_H

#include "linalg/blas.h"

/* Replaces the lower triangle of a finite A by L, and leaves the rest. A pivot that is not positive
 * is LMO_ERROR_NUMERICAL, and spoils the triangle. */
lmo_status lmo_potrf(lmo_context *context, lmo_span matrix);

/* b = A⁻¹·b, given L. */
lmo_status lmo_potrs(lmo_context *context, lmo_span factor, lmo_span b);

/* Replaces L by the whole of A⁻¹. */
lmo_status lmo_potri(lmo_context *context, lmo_span factor);

#endif
