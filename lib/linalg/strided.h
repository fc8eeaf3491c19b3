/* Strided matrices, held as spans, and their products on the context's threads. Unlike BLAS's, the
 * results have the same bits on any number of threads. */
#ifndef LMO_LINALG_STRIDED_H
#define LMO_LINALG_STRIDED_H

#include "base/array.h"

static inline lmo_span lmo_transposed(lmo_span m)
{
    return (lmo_span){m.data, m.cols, m.rows, m.col_stride, m.row_stride, m.dtype, m.memory};
}

static inline lmo_span lmo_submatrix(lmo_span m, int64_t row, int64_t col, int64_t rows,
                                     int64_t cols)
{
    const int64_t offset = row * m.row_stride + col * m.col_stride;
    m.data = (char *)m.data + offset * (int64_t)lmo_dtype_size((lmo_dtype)m.dtype);
    m.rows = rows;
    m.cols = cols;
    return m;
}

/* A row stride that suits the caches, in elements. */
int64_t lmo_padded_stride(int64_t cols, lmo_dtype dtype);

/* An uninitialised matrix with that stride. */
lmo_span lmo_scratch_take_padded(lmo_scratch *scratch, int64_t rows, int64_t cols, lmo_dtype dtype);

/* to = scale·from, converting the precision. They lie apart, and `to` has dense rows or columns. */
void lmo_strided_copy(lmo_context *context, lmo_span to, double scale, lmo_span from);

/* Σ aᵢⱼbᵢⱼ, for dense rows of one precision. */
double lmo_strided_dot(lmo_context *context, lmo_span a, lmo_span b);

/* scale·left·right + weight·addend + diagonal·I, all of one precision. `addend` may be left out,
 * and then so is the diagonal. */
typedef struct lmo_strided_product {
    double scale;
    lmo_span left, right;
    double weight;
    lmo_span addend;
    double diagonal;
    bool is_symmetric; /* a promise, which halves the work: the lower triangle copies the upper */
} lmo_strided_product;

/* `result` has dense rows, and lies apart from the operands. */
void lmo_strided_multiply(lmo_context *context, lmo_span result, lmo_strided_product product);

/* The short forms of result = left·right. */
static inline void lmo_multiply(lmo_context *context, lmo_span result, lmo_span left,
                                lmo_span right)
{
    lmo_strided_multiply(context, result,
                         (lmo_strided_product){.scale = 1, .left = left, .right = right});
}

static inline void lmo_multiply_symmetric(lmo_context *context, lmo_span result, lmo_span left,
                                          lmo_span right)
{
    lmo_strided_multiply(
        context, result,
        (lmo_strided_product){.scale = 1, .left = left, .right = right, .is_symmetric = true});
}

#endif
