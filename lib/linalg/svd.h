/* The singular value decomposition, through LAPACKE. */
#ifndef LMO_LINALG_SVD_H
#define LMO_LINALG_SVD_H

#include "base/array.h"

/* Refuses a shape that is past LAPACK's integers. */
lmo_status lmo_check_svd_shape(lmo_context *context, int64_t rows, int64_t cols);

/* matrix = left·diag(values)·right, with the values falling. The matrix is finite and no taller
 * than wide, and is destroyed. `left` is square. All are f64 with dense rows. `left` and `right`
 * may be left out together. */
lmo_status lmo_svd(lmo_context *context, lmo_span matrix, lmo_span left, double *values,
                   lmo_span right);

#endif
