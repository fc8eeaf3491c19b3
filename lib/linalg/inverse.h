/* The inverse of a small positive definite matrix, for work that every step repeats. LAPACK would
 * allocate on each call, and its bits would depend on its own threads. */
#ifndef LMO_LINALG_INVERSE_H
#define LMO_LINALG_INVERSE_H

#include "base/array.h"

/* Inverts a symmetric f64 matrix in place, and returns the logarithm of its determinant. If a pivot
 * is not positive it returns NaN, and leaves the matrix spoiled. */
double lmo_invert_positive_definite(lmo_array matrix);

#endif
