#include "simd/strided.h"

#include "base/array.h"
#include "simd/rowwise.h"

/* A transposing copy goes in strips this wide, so that the lines that it reads stay in L1. */
enum {
    STRIP_COLS = 8
};

INLINE void copy_strip(lmo_span to, double scale, lmo_span from, lmo_dtype dtype, int64_t first,
                       int64_t cols)
{
    const lmo_array source = {from.data, 1, 0, dtype};
    for (int64_t row = 0; row < to.rows; row++) {
        real *line = (real *)to.data + row * to.row_stride + first;
        const int64_t corner = row * from.row_stride + first * from.col_stride;
        INDEPENDENT
        for (int64_t col = 0; col < cols; col++)
            line[col] = (real)(scale * lmo_array_get(source, 0, corner + col * from.col_stride));
    }
}

INLINE void copy_from(lmo_span to, double scale, lmo_span from, lmo_dtype dtype)
{
    if (from.col_stride == 1) {
        copy_strip(to, scale, from, dtype, 0, to.cols);
        return;
    }
    int64_t first = 0;
    for (; first + STRIP_COLS <= to.cols; first += STRIP_COLS)
        copy_strip(to, scale, from, dtype, first, STRIP_COLS);
    copy_strip(to, scale, from, dtype, first, to.cols - first);
}

static void copy(lmo_span to, double scale, lmo_span from)
{
    if (from.dtype == LMO_F32)
        copy_from(to, scale, from, LMO_F32);
    else
        copy_from(to, scale, from, LMO_F64);
}

static double dot(lmo_span a, lmo_span b)
{
    double sum = 0;
    for (int64_t row = 0; row < a.rows; row++)
        sum += row_dot((const real *)a.data + row * a.row_stride,
                       (const real *)b.data + row * b.row_stride, a.cols);
    return sum;
}

const lmo_strided_loops LMO_VARIANT(lmo_strided_loops) = {.copy = copy, .dot = dot};
