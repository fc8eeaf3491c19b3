/* Dense, row-major matrices of either precision: the form of all data inside the library. */
#ifndef LMO_BASE_ARRAY_H
#define LMO_BASE_ARRAY_H

#include "base/memory.h"

#include <lmo/array.h>
#include <stdbool.h>

/* It does not own its data. An optional array is left out by a NULL data pointer. */
typedef struct lmo_array {
    void *data;
    int64_t rows, cols;
    lmo_dtype dtype;
} lmo_array;

static inline size_t lmo_dtype_size(lmo_dtype dtype)
{
    return dtype == LMO_F32 ? sizeof(float) : sizeof(double);
}

static inline const char *lmo_dtype_name(lmo_dtype dtype)
{
    return dtype == LMO_F32 ? "f32" : "f64";
}

static inline lmo_array lmo_vector_f64(double *data, int64_t count)
{
    return (lmo_array){data, count, 1, LMO_F64};
}

static inline int64_t lmo_array_count(lmo_array array)
{
    return array.rows * array.cols;
}

static inline size_t lmo_array_bytes(lmo_array array)
{
    return (size_t)lmo_array_count(array) * lmo_dtype_size(array.dtype);
}

/* Rows [begin, end). An array that is left out stays so. */
static inline lmo_array lmo_array_rows(lmo_array array, int64_t begin, int64_t end)
{
    const size_t offset = (size_t)(begin * array.cols) * lmo_dtype_size(array.dtype);
    return (lmo_array){array.data ? (char *)array.data + offset : NULL, end - begin, array.cols,
                       array.dtype};
}

/* As one column, so that a few long rows are shared among threads too. */
static inline lmo_array lmo_array_flat(lmo_array array)
{
    return (lmo_array){array.data, lmo_array_count(array), 1, array.dtype};
}

/* As one row, for a factor that all rows share. */
static inline lmo_array lmo_array_as_row(lmo_array array)
{
    return (lmo_array){array.data, 1, lmo_array_count(array), array.dtype};
}

/* Single elements, for code that is not hot. */
static inline double lmo_array_get(lmo_array array, int64_t row, int64_t col)
{
    const int64_t index = row * array.cols + col;
    return array.dtype == LMO_F32 ? (double)((const float *)array.data)[index]
                                  : ((const double *)array.data)[index];
}

static inline void lmo_array_set(lmo_array array, int64_t row, int64_t col, double value)
{
    const int64_t index = row * array.cols + col;
    if (array.dtype == LMO_F32)
        ((float *)array.data)[index] = (float)value;
    else
        ((double *)array.data)[index] = value;
}

static inline lmo_span lmo_array_span(lmo_array array)
{
    return (lmo_span){array.data, array.rows,           array.cols,     array.cols,
                      1,          (int32_t)array.dtype, LMO_MEMORY_HOST};
}

static inline lmo_view lmo_array_view(lmo_array array)
{
    return lmo_view_of(lmo_array_span(array));
}

/* Uninitialised arrays: from working memory, and for lmo_free(). */
lmo_array lmo_scratch_take_array(lmo_scratch *scratch, int64_t rows, int64_t cols, lmo_dtype dtype);
lmo_array lmo_scratch_take_like(lmo_scratch *scratch, lmo_array model);
lmo_status lmo_array_allocate(lmo_context *context, int64_t rows, int64_t cols, lmo_dtype dtype,
                              lmo_array *out);

/* Copies between arrays of one shape, converting the precision if they differ in it. */
void lmo_array_copy(lmo_context *context, lmo_array to, lmo_array from);

/* Checks that two sets of points have one dimension and one precision. */
lmo_status lmo_check_same_space(lmo_context *context, lmo_array a, const char *a_name, lmo_array b,
                                const char *b_name);

/* On the calling thread alone. */
bool lmo_is_finite(lmo_array array);

/* Fails with `status` at the first infinity or NaN, naming its row and column. */
lmo_status lmo_check_finite(lmo_context *context, lmo_array array, lmo_status status,
                            const char *name);

/* Σ aᵢ and Σ aᵢbᵢ, with errors that grow only as the logarithm of the count. */
double lmo_total(lmo_context *context, const double *a, int64_t count);
double lmo_dot(lmo_context *context, const double *a, const double *b, int64_t count);

#endif
