/** @file
 * Borrowed matrices: how arrays enter and leave the library.
 *
 * A matrix holds one point per row, and a vector is n x 1. Strides count elements and may be
 * negative. An optional argument is left out by a NULL data pointer.
 */
#ifndef LMO_ARRAY_H
#define LMO_ARRAY_H

#include <lmo/linkage.h>
#include <stddef.h>
#include <stdint.h>

LMO_BEGIN_DECLARATIONS

/** The precision of an array. */
typedef enum lmo_dtype {
    LMO_F32 = 1,                    /**< `float` */
    LMO_F64 = 2,                    /**< `double` */
    LMO_DTYPE_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_dtype;

/** Where an array lives. */
typedef enum lmo_memory {
    LMO_MEMORY_HOST = 0,             /**< Ordinary memory. */
    LMO_MEMORY_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_memory;

/** A matrix that the library reads. A stride of zero repeats a row or a column. */
typedef struct lmo_view {
    const void *data;   /**< The element in row 0 and column 0. */
    int64_t rows;       /**< The number of points. */
    int64_t cols;       /**< Their dimension. */
    int64_t row_stride; /**< Elements from one row to the next. */
    int64_t col_stride; /**< Elements from one column to the next. */
    int32_t dtype;      /**< An #lmo_dtype. */
    int32_t memory;     /**< An #lmo_memory. */
} lmo_view;

/** A matrix that the library writes. Its elements must not overlap each other. */
typedef struct lmo_span {
    void *data;         /**< The element in row 0 and column 0. */
    int64_t rows;       /**< The number of points. */
    int64_t cols;       /**< Their dimension. */
    int64_t row_stride; /**< Elements from one row to the next. */
    int64_t col_stride; /**< Elements from one column to the next. */
    int32_t dtype;      /**< An #lmo_dtype. */
    int32_t memory;     /**< An #lmo_memory. */
} lmo_span;

/** Views a dense, row-major array of `float`. */
static inline lmo_view lmo_view_f32(const float *data, int64_t rows, int64_t cols)
{
    const lmo_view view = {data, rows, cols, cols, 1, LMO_F32, LMO_MEMORY_HOST};
    return view;
}

/** Views a dense, row-major array of `double`. */
static inline lmo_view lmo_view_f64(const double *data, int64_t rows, int64_t cols)
{
    const lmo_view view = {data, rows, cols, cols, 1, LMO_F64, LMO_MEMORY_HOST};
    return view;
}

/** Spans a dense, row-major array of `float`. */
static inline lmo_span lmo_span_f32(float *data, int64_t rows, int64_t cols)
{
    const lmo_span span = {data, rows, cols, cols, 1, LMO_F32, LMO_MEMORY_HOST};
    return span;
}

/** Spans a dense, row-major array of `double`. */
static inline lmo_span lmo_span_f64(double *data, int64_t rows, int64_t cols)
{
    const lmo_span span = {data, rows, cols, cols, 1, LMO_F64, LMO_MEMORY_HOST};
    return span;
}

/** Leaves out an optional input. */
static inline lmo_view lmo_view_none(void)
{
    return lmo_view_f64(NULL, 0, 0);
}

/** Leaves out an optional output. */
static inline lmo_span lmo_span_none(void)
{
    return lmo_span_f64(NULL, 0, 0);
}

/** Views the elements of a span. */
static inline lmo_view lmo_view_of(lmo_span span)
{
    const lmo_view view = {span.data,       span.rows,  span.cols,  span.row_stride,
                           span.col_stride, span.dtype, span.memory};
    return view;
}

LMO_END_DECLARATIONS

#endif
