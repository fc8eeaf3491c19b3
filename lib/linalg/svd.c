#include "linalg/svd.h"

#include "base/integer.h"
#include "linalg/blas_lock.h"

#include <inttypes.h>
#include <lapacke.h>

/* dgesdd counts the entries, and a workspace of over 4n² numbers, in 32 bits. */
enum {
    MAX_SHORT_SIDE = 20000,
    MAX_ENTRIES = 2000000000
};

lmo_status lmo_check_svd_shape(lmo_context *context, int64_t rows, int64_t cols)
{
    if (lmo_min(rows, cols) <= MAX_SHORT_SIDE && lmo_times(rows, cols) <= MAX_ENTRIES)
        return LMO_OK;
    return LMO_FAIL(context, LMO_ERROR_MEMORY,
                    "a matrix of %" PRId64 " x %" PRId64
                    " is past LAPACK's limits of %d on the short side and %d entries",
                    rows, cols, MAX_SHORT_SIDE, MAX_ENTRIES);
}

/* The row-major interface allocates and prints, so the matrix goes as its transpose. */
static lapack_int call_dgesdd(lmo_span matrix, lmo_span left, double *values, lmo_span right,
                              double *work, lapack_int work_count, lapack_int *indices)
{
    return LAPACKE_dgesdd_work(LAPACK_COL_MAJOR, left.data ? 'S' : 'N', (lapack_int)matrix.cols,
                               (lapack_int)matrix.rows, matrix.data, (lapack_int)matrix.row_stride,
                               values, right.data, (lapack_int)lmo_max(1, right.row_stride),
                               left.data, (lapack_int)lmo_max(1, left.row_stride), work, work_count,
                               indices);
}

lmo_status lmo_svd(lmo_context *context, lmo_span matrix, lmo_span left, double *values,
                   lmo_span right)
{
    LMO_SCRATCH(scratch, context);
    lapack_int *indices = lmo_scratch_take(&scratch, 8 * matrix.rows, sizeof *indices);
    LMO_TRY(scratch.status);
    double work_count = 0;
    call_dgesdd(matrix, left, values, right, &work_count, -1, indices);
    double *work = lmo_scratch_take(&scratch, (int64_t)work_count, sizeof *work);
    LMO_TRY(scratch.status);
    lapack_int info;
    LMO_WITH_BLAS(context, info = call_dgesdd(matrix, left, values, right, work,
                                              (lapack_int)work_count, indices));
    if (info != 0)
        return LMO_FAIL(context, LMO_ERROR_NUMERICAL, "LAPACK's dgesdd did not converge (info %d)",
                        (int)info);
    return LMO_OK;
}
