#include "linalg/blas.h"

#include "base/integer.h"
#include "linalg/blas_lock.h"

#include <cblas.h>
#include <inttypes.h>
#include <limits.h>

/* A matrix as row-major BLAS takes it. */
typedef struct operand {
    void *data;
    int rows, cols, stride;
    bool is_transposed;
    CBLAS_TRANSPOSE form;
} operand;

/* Calls the routine of a precision. The arguments may name its type as `scalar`. */
#define CALL(dtype, single, wide, ...) \
    do {                               \
        if ((dtype) == LMO_F32) {      \
            typedef float scalar;      \
            single(__VA_ARGS__);       \
        } else {                       \
            typedef double scalar;     \
            wide(__VA_ARGS__);         \
        }                              \
    } while (0)

lmo_status lmo_check_blas_size(lmo_context *context, lmo_span matrix)
{
    const int64_t largest =
        lmo_max(lmo_max(matrix.rows, matrix.cols), lmo_max(matrix.row_stride, matrix.col_stride));
    if (largest <= INT_MAX)
        return LMO_OK;
    return LMO_FAIL(context, LMO_ERROR_MEMORY, "a side of %" PRId64 " is past BLAS's limit of %d",
                    largest, INT_MAX);
}

/* BLAS prints an error unless the stride spans a row, even if there is only one. */
static lmo_status describe(lmo_context *context, lmo_span matrix, operand *out)
{
    LMO_TRY(lmo_check_blas_size(context, matrix));
    const bool by_columns = matrix.col_stride != 1 && matrix.cols > 1;
    const lmo_span stored = by_columns ? lmo_transposed(matrix) : matrix;
    *out = (operand){matrix.data,      (int)matrix.rows,
                     (int)matrix.cols, (int)lmo_max(1, lmo_max(stored.row_stride, stored.cols)),
                     by_columns,       by_columns ? CblasTrans : CblasNoTrans};
    return LMO_OK;
}

lmo_status lmo_syrk(lmo_context *context, double alpha, lmo_span a, double beta, lmo_span c)
{
    operand factor;
    operand result;
    LMO_TRY(describe(context, a, &factor));
    LMO_TRY(describe(context, c, &result));
    LMO_WITH_BLAS(context, CALL(c.dtype, cblas_ssyrk, cblas_dsyrk, CblasRowMajor, CblasUpper,
                                factor.form, factor.rows, factor.cols, (scalar)alpha, factor.data,
                                factor.stride, (scalar)beta, result.data, result.stride));
    return LMO_OK;
}

lmo_status lmo_trsm(lmo_context *context, lmo_span t, lmo_triangle triangle, lmo_span b)
{
    operand matrix;
    operand sides;
    LMO_TRY(describe(context, t, &matrix));
    LMO_TRY(describe(context, b, &sides));
    /* BLAS reads both matrices in b's order. */
    const bool orders_differ = matrix.is_transposed != sides.is_transposed;
    LMO_WITH_BLAS(context, CALL(b.dtype, cblas_strsm, cblas_dtrsm,
                                sides.is_transposed ? CblasColMajor : CblasRowMajor, CblasLeft,
                                (triangle == LMO_UPPER) != orders_differ ? CblasUpper : CblasLower,
                                orders_differ ? CblasTrans : CblasNoTrans, CblasNonUnit, sides.rows,
                                sides.cols, (scalar)1, matrix.data, matrix.stride, sides.data,
                                sides.stride));
    return LMO_OK;
}
