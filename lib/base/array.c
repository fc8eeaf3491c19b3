#include "base/array.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/parallel.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct array_pair {
    lmo_array to, from;
} array_pair;

typedef struct vector_pair {
    const double *a, *b;
    int64_t b_stride;
} vector_pair;

lmo_array lmo_scratch_take_array(lmo_scratch *scratch, int64_t rows, int64_t cols, lmo_dtype dtype)
{
    void *data = lmo_scratch_take(scratch, lmo_times(rows, cols), lmo_dtype_size(dtype));
    return (lmo_array){data, rows, cols, dtype};
}

lmo_array lmo_scratch_take_like(lmo_scratch *scratch, lmo_array model)
{
    return lmo_scratch_take_array(scratch, model.rows, model.cols, model.dtype);
}

lmo_status lmo_array_allocate(lmo_context *context, int64_t rows, int64_t cols, lmo_dtype dtype,
                              lmo_array *out)
{
    void *data = lmo_allocate(context, lmo_times(rows, cols), lmo_dtype_size(dtype));
    if (!data)
        return LMO_ERROR_MEMORY;
    *out = (lmo_array){data, rows, cols, dtype};
    return LMO_OK;
}

static void copy_entries(void *job, lmo_range range)
{
    const lmo_array to = ((const array_pair *)job)->to;
    const lmo_array from = ((const array_pair *)job)->from;
    const size_t size = lmo_dtype_size(to.dtype);
    if (to.dtype == from.dtype) {
        const size_t offset = (size_t)range.begin * size;
        memcpy((char *)to.data + offset, (const char *)from.data + offset,
               (size_t)range.end * size - offset);
    } else if (to.dtype == LMO_F32) {
        for (int64_t i = range.begin; i < range.end; i++)
            ((float *)to.data)[i] = (float)((const double *)from.data)[i];
    } else {
        for (int64_t i = range.begin; i < range.end; i++)
            ((double *)to.data)[i] = (double)((const float *)from.data)[i];
    }
}

void lmo_array_copy(lmo_context *context, lmo_array to, lmo_array from)
{
    if (to.data != from.data)
        lmo_parallel_for(context, lmo_array_count(to), lmo_row_grain(1), copy_entries,
                         &(array_pair){to, from});
}

lmo_status lmo_check_same_space(lmo_context *context, lmo_array a, const char *a_name, lmo_array b,
                                const char *b_name)
{
    if (a.cols != b.cols)
        return LMO_REFUSE(context, "the dimension is %" PRId64 " for %s and %" PRId64 " for %s",
                          a.cols, a_name, b.cols, b_name);
    if (a.dtype != b.dtype)
        return LMO_REFUSE(context, "the precision is %s for %s and %s for %s",
                          lmo_dtype_name(a.dtype), a_name, lmo_dtype_name(b.dtype), b_name);
    return LMO_OK;
}

/* Adding one to an exponent carries into the sign bit only if it is all ones. Unlike isfinite(),
 * that vectorises. A word holds one f64 or two f32s. */
bool lmo_is_finite(lmo_array array)
{
    typedef uint64_t words __attribute__((vector_size(16)));
    enum {
        CHAINS = 4
    };
    const bool is_f32 = array.dtype == LMO_F32;
    const uint64_t exponents = is_f32 ? 0x7f8000007f800000U : 0x7ff0000000000000U;
    const uint64_t ones = is_f32 ? 0x0080000000800000U : 0x0010000000000000U;
    const char *bytes = array.data;
    size_t left = lmo_array_bytes(array);
    words flags[CHAINS] = {{0}}, bits;
    for (; left >= sizeof flags; left -= sizeof flags) {
#pragma GCC unroll 4
        for (int k = 0; k < CHAINS; k++, bytes += sizeof bits) {
            memcpy(&bits, bytes, sizeof bits);
            flags[k] |= (bits & exponents) + ones;
        }
    }
    bits = flags[0] | flags[1] | flags[2] | flags[3];
    bool is_finite = ((bits[0] | bits[1]) & (exponents + ones)) == 0;
    const int64_t count = lmo_array_count(array);
    for (int64_t i = count - (int64_t)(left / lmo_dtype_size(array.dtype)); i < count; i++)
        is_finite &= isfinite(lmo_array_get(array, 0, i)) != 0;
    return is_finite;
}

static double flag_non_finite(void *job, lmo_range range)
{
    const lmo_array *flat = job;
    char *begin = (char *)flat->data + (size_t)range.begin * lmo_dtype_size(flat->dtype);
    return !lmo_is_finite((lmo_array){begin, range.end - range.begin, 1, flat->dtype});
}

lmo_status lmo_check_finite(lmo_context *context, lmo_array array, lmo_status status,
                            const char *name)
{
    lmo_array flat = lmo_array_flat(array);
    if (lmo_parallel_sum(context, flat.rows, lmo_row_grain(1), flag_non_finite, &flat) == 0)
        return LMO_OK;
    int64_t index = 0;
    while (isfinite(lmo_array_get(array, 0, index)))
        index++;
    return LMO_FAIL(context, status, "%s has %s in row %" PRId64 ", column %" PRId64, name,
                    isnan(lmo_array_get(array, 0, index)) ? "a NaN" : "an infinity",
                    index / array.cols, index % array.cols);
}

/* Pairwise summation, with four independent chains at the leaves. */
static double dot_by_halves(const vector_pair *pair, int64_t begin, int64_t end)
{
    if (end - begin > 32) {
        const int64_t middle = begin + lmo_round_up((end - begin) / 2, 4);
        return dot_by_halves(pair, begin, middle) + dot_by_halves(pair, middle, end);
    }
    double sums[4] = {0};
    int64_t i = begin;
    for (; i + 4 <= end; i += 4)
        for (int k = 0; k < 4; k++)
            sums[k] += pair->a[i + k] * pair->b[(i + k) * pair->b_stride];
    for (; i < end; i++)
        sums[0] += pair->a[i] * pair->b[i * pair->b_stride];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static double dot_range(void *job, lmo_range range)
{
    return dot_by_halves(job, range.begin, range.end);
}

static double dot(lmo_context *context, vector_pair pair, int64_t count)
{
    return lmo_parallel_sum(context, count, lmo_max(lmo_row_grain(1), count / 32), dot_range,
                            &pair);
}

double lmo_total(lmo_context *context, const double *a, int64_t count)
{
    return dot(context, (vector_pair){a, &(double){1}, 0}, count);
}

double lmo_dot(lmo_context *context, const double *a, const double *b, int64_t count)
{
    return dot(context, (vector_pair){a, b, 1}, count);
}
