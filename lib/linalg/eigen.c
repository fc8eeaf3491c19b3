#include "linalg/eigen.h"

#include "linalg/blas_lock.h"

#include <inttypes.h>
#include <lapacke.h>

/* dsyevd's workspace of 2n² + 6n + 1 numbers is counted in 32 bits. */
enum {
    MAX_ORDER = 32766
};

double lmo_eigen_bytes(int64_t order)
{
    return 3.0 * (double)order * (double)order * sizeof(double);
}

lmo_status lmo_check_eigen_order(lmo_context *context, int64_t order)
{
    if (order > MAX_ORDER)
        return LMO_FAIL(context, LMO_ERROR_MEMORY,
                        "an order of %" PRId64 " is past LAPACK's limit of %d", order, MAX_ORDER);
    return lmo_check_memory(context, lmo_eigen_bytes(order));
}

lmo_status lmo_symmetric_eigen(lmo_context *context, lmo_array matrix, double *values)
{
    LMO_TRY(lmo_check_eigen_order(context, matrix.rows));
    const lapack_int order = (lapack_int)matrix.rows;
    const lapack_int work_count = 2 * order * order + 6 * order + 1;
    const lapack_int index_count = 5 * order + 3;
    LMO_SCRATCH(scratch, context);
    double *work = lmo_scratch_take(&scratch, work_count, sizeof *work);
    lapack_int *indices = lmo_scratch_take(&scratch, index_count, sizeof *indices);
    LMO_TRY(scratch.status);
    /* The row-major interface allocates and prints, so the matrix goes as its transpose. */
    lapack_int info;
    LMO_WITH_BLAS(context,
                  info = LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, 'V', 'L', order, matrix.data, order,
                                             values, work, work_count, indices, index_count));
    if (info != 0)
        return LMO_FAIL(context, LMO_ERROR_NUMERICAL, "LAPACK's dsyevd did not converge (info %d)",
                        (int)info);
    return LMO_OK;
}
