/* The eigendecomposition of a symmetric matrix, through LAPACKE. */
#ifndef LMO_LINALG_EIGEN_H
#define LMO_LINALG_EIGEN_H

#include "base/array.h"

/* The bytes that an order-n matrix and its decomposition need together. */
double lmo_eigen_bytes(int64_t order);

/* Refuses an order that is past LAPACK's integers or the machine's memory. */
lmo_status lmo_check_eigen_order(lmo_context *context, int64_t order);

/* Reads the upper triangle of a finite, square f64 matrix, and replaces its rows by the
 * eigenvectors. The eigenvalues come in rising order. */
lmo_status lmo_symmetric_eigen(lmo_context *context, lmo_array matrix, double *values);

#endif
