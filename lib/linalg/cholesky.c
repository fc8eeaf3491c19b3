/* The row-major interface allocates and prints, so each matrix goes as its transpose. */
#include "linalg/cholesky.h"

#include "linalg/blas_lock.h"

#include <lapacke.h>

lmo_status lmo_potrf(lmo_context *context, lmo_span matrix)
{
    LMO_TRY(lmo_check_blas_size(context, matrix));
    lapack_int info;
    LMO_WITH_BLAS(context,
                  info = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (lapack_int)matrix.rows,
                                             matrix.data, (lapack_int)matrix.row_stride));
    if (info != 0)
        return LMO_FAIL(context, LMO_ERROR_NUMERICAL,
                        "a matrix is not positive definite, from row %d on", (int)info - 1);
    return LMO_OK;
}

lmo_status lmo_potrs(lmo_context *context, lmo_span factor, lmo_span b)
{
    LMO_TRY(lmo_trsm(context, factor, LMO_LOWER, b));
    return lmo_trsm(context, lmo_transposed(factor), LMO_UPPER, b);
}

lmo_status lmo_potri(lmo_context *context, lmo_span factor)
{
    double *entries = factor.data;
    /* It fails only for a zero on the diagonal, which lmo_potrf() does not leave. */
    LMO_WITH_BLAS(context, LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', (lapack_int)factor.rows,
                                               entries, (lapack_int)factor.row_stride));
    for (int64_t row = 0; row < factor.rows; row++)
        for (int64_t col = 0; col < row; col++)
            entries[col * factor.row_stride + row] = entries[row * factor.row_stride + col];
    return LMO_OK;
}
