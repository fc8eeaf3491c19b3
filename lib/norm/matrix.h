/* The norms that read a particle as a matrix. */
#ifndef LMO_NORM_MATRIX_H
#define LMO_NORM_MATRIX_H

#include "linalg/strided.h"
#include "norm/norm.h"
#include "simd/small.h"

extern const lmo_norm_class lmo_spectral_norm, lmo_nuclear_norm, lmo_row_norm, lmo_column_norm;

lmo_iteration lmo_repeated_quintic(int steps, lmo_quintic quintic);
lmo_iteration lmo_muon_iteration(void);
lmo_iteration lmo_express_iteration(double tolerance);

/* The two jobs of lmo_small_loops, for matrices of any size. */
lmo_status lmo_decompose_large(lmo_context *context, lmo_matrices matrices, lmo_cut cut);
lmo_status lmo_iterate_large(lmo_context *context, lmo_matrices matrices,
                             const lmo_iteration *iteration);

/* Row `index` of `matrices.in` or `.out` as a matrix, transposed if it is tall. */
static inline lmo_span lmo_wide_matrix(lmo_matrices matrices, lmo_array array, int64_t index)
{
    const lmo_span matrix = lmo_array_span((lmo_array){lmo_array_rows(array, index, index + 1).data,
                                                       matrices.rows, matrices.cols, array.dtype});
    return matrix.rows > matrix.cols ? lmo_transposed(matrix) : matrix;
}

/* Whether singular values that start in [0, 1] stay far from overflow. */
bool lmo_iteration_is_bounded(const lmo_iteration *iteration);

#endif
