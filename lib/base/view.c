#include "base/view.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/parallel.h"

#include <inttypes.h>
#include <string.h>

/* No machine holds more, and sizes derived from it by small factors cannot overflow. */
#define MAX_ELEMENTS ((int64_t)1 << 48)

enum {
    SHORT_ROW = 8,
    SHORT_BYTES = 32,
    LINE_ROWS = 16 /* that fill a cache line of a column */
};

typedef struct transfer {
    lmo_span to;
    lmo_view from;
} transfer;

/* The elements between the ends of an axis; INT64_MAX if that overflows. */
static int64_t axis_extent(int64_t count, int64_t stride)
{
    return lmo_times(count - 1, stride == INT64_MIN ? INT64_MAX : imaxabs(stride));
}

static int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    while (b != 0) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static bool overlaps_itself(lmo_span span)
{
    if ((span.rows > 1 && span.row_stride == 0) || (span.cols > 1 && span.col_stride == 0))
        return true;
    if (span.rows == 1 || span.cols == 1)
        return false;
    /* The fewest steps down and across that meet. */
    const int64_t down = imaxabs(span.row_stride);
    const int64_t across = imaxabs(span.col_stride);
    const int64_t common = greatest_common_divisor(down, across);
    return across / common < span.rows && down / common < span.cols;
}

lmo_status lmo_check_view(lmo_context *context, lmo_view view, const char *name)
{
    if (!view.data)
        return LMO_REFUSE(context, "%s has a NULL data pointer", name);
    if (view.dtype != LMO_F32 && view.dtype != LMO_F64)
        return LMO_REFUSE(context, "%s has dtype %d, which is neither LMO_F32 nor LMO_F64", name,
                          view.dtype);
    if (view.memory != LMO_MEMORY_HOST)
        return LMO_REFUSE(context, "%s has memory %d, which is not LMO_MEMORY_HOST", name,
                          view.memory);
    if (view.rows < 1 || view.cols < 1 || lmo_times(view.rows, view.cols) > MAX_ELEMENTS)
        return LMO_REFUSE(context,
                          "%s is %" PRId64 " x %" PRId64 "; it must have from 1 to 2^48 elements",
                          name, view.rows, view.cols);
    if (axis_extent(view.rows, view.row_stride) > MAX_ELEMENTS ||
        axis_extent(view.cols, view.col_stride) > MAX_ELEMENTS)
        return LMO_REFUSE(
            context, "%s has strides %" PRId64 " and %" PRId64 ", which reach past 2^48 elements",
            name, view.row_stride, view.col_stride);
    if ((uintptr_t)view.data % lmo_dtype_size((lmo_dtype)view.dtype) != 0)
        return LMO_REFUSE(context, "%s is not aligned for %s", name,
                          lmo_dtype_name((lmo_dtype)view.dtype));
    return LMO_OK;
}

lmo_status lmo_check_span(lmo_context *context, lmo_span span, const char *name)
{
    LMO_TRY(lmo_check_view(context, lmo_view_of(span), name));
    if (overlaps_itself(span))
        return LMO_REFUSE(context,
                          "%s has strides %" PRId64 " and %" PRId64 ", so its elements overlap",
                          name, span.row_stride, span.col_stride);
    return LMO_OK;
}

static lmo_status check_likeness(lmo_context *context, lmo_view view, lmo_array model,
                                 const char *name)
{
    if (view.rows != model.rows || view.cols != model.cols)
        return LMO_REFUSE(context,
                          "%s is %" PRId64 " x %" PRId64 "; it must be %" PRId64 " x %" PRId64,
                          name, view.rows, view.cols, model.rows, model.cols);
    if ((lmo_dtype)view.dtype != model.dtype)
        return LMO_REFUSE(context, "%s is %s; it must be %s, as precisions do not mix", name,
                          lmo_dtype_name((lmo_dtype)view.dtype), lmo_dtype_name(model.dtype));
    return LMO_OK;
}

lmo_status lmo_check_view_like(lmo_context *context, lmo_view view, lmo_array model,
                               const char *name)
{
    if (model.rows == 0) /* a rank without particles, whose arrays are never touched */
        return lmo_check_range(context, view.rows, 0, 0, "the number of rows on this rank");
    LMO_TRY(lmo_check_view(context, view, name));
    return check_likeness(context, view, model, name);
}

lmo_status lmo_check_span_like(lmo_context *context, lmo_span span, lmo_array model,
                               const char *name)
{
    if (model.rows > 0)
        LMO_TRY(lmo_check_span(context, span, name));
    return lmo_check_view_like(context, lmo_view_of(span), model, name);
}

lmo_array lmo_view_as_array(lmo_view view)
{
    const bool dense = (view.cols == 1 || view.col_stride == 1) &&
                       (view.rows == 1 || view.row_stride == view.cols);
    return (lmo_array){dense ? (void *)view.data : NULL, view.rows, view.cols,
                       (lmo_dtype)view.dtype};
}

/* `count` elements of `size` bytes, with strides in bytes. */
static inline void copy_line(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                             int64_t count, size_t size)
{
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memmove(to + i * to_stride, from + i * from_stride, size);
}

/* From `piece` bytes to twice as many, as two pieces that may overlap. */
static inline void copy_ends(char *to, const char *from, size_t bytes, size_t piece)
{
    char first[SHORT_BYTES / 2], last[SHORT_BYTES / 2];
    memcpy(first, from, piece);
    memcpy(last, from + bytes - piece, piece);
    memcpy(to, first, piece);
    memcpy(to + bytes - piece, last, piece);
}

/* A call would take longer than a short row. */
static inline void copy_row(char *to, const char *from, size_t bytes)
{
    if (bytes > SHORT_BYTES)
        memmove(to, from, bytes);
    else if (bytes >= 16)
        copy_ends(to, from, bytes, 16);
    else if (bytes >= 8)
        copy_ends(to, from, bytes, 8);
    else
        copy_ends(to, from, bytes, 4);
}

static void copy_tile(lmo_span to, lmo_view from)
{
    const int64_t size = (int64_t)lmo_dtype_size((lmo_dtype)to.dtype);
    /* The stride of an axis with one element may be anything. */
    const int64_t to_stride = to.cols > 1 ? to.col_stride * size : size;
    const int64_t from_stride = to.cols > 1 ? from.col_stride * size : size;
    for (int64_t row = 0; row < to.rows; row++) {
        char *write = (char *)to.data + row * to.row_stride * size;
        const char *read = (const char *)from.data + row * from.row_stride * size;
        if (to_stride == size && from_stride == size)
            copy_row(write, read, (size_t)(to.cols * size));
        else if (to.dtype == LMO_F32)
            copy_line(write, to_stride, read, from_stride, to.cols, sizeof(float));
        else
            copy_line(write, to_stride, read, from_stride, to.cols, sizeof(double));
    }
}

/* The inner loop goes down the columns if the rows are short and have gaps, or if it then writes in
 * order. */
static void transfer_rows(void *job, lmo_range range)
{
    lmo_span to = ((const transfer *)job)->to;
    lmo_view from = ((const transfer *)job)->from;
    const int64_t size = (int64_t)lmo_dtype_size((lmo_dtype)to.dtype);
    to.data = (char *)to.data + range.begin * to.row_stride * size;
    from.data = (const char *)from.data + range.begin * from.row_stride * size;
    to.rows = from.rows = range.end - range.begin;
    const bool has_gaps = to.cols == 1 || to.col_stride != 1 || from.col_stride != 1;
    if (to.rows > 1 &&
        ((has_gaps && to.cols < SHORT_ROW) || imaxabs(to.row_stride) < imaxabs(to.col_stride))) {
        to = (lmo_span){to.data,       to.cols,  to.rows,  to.col_stride,
                        to.row_stride, to.dtype, to.memory};
        from = (lmo_view){from.data,       from.cols,  from.rows,  from.col_stride,
                          from.row_stride, from.dtype, from.memory};
    }
    copy_tile(to, from);
}

void lmo_copy_view(lmo_span to, lmo_view from)
{
    transfer_rows(&(transfer){to, from}, (lmo_range){.end = to.rows});
}

static void copy_elements(lmo_context *context, lmo_span to, lmo_view from)
{
    const lmo_array dense_to = lmo_view_as_array(lmo_view_of(to));
    const lmo_array dense_from = lmo_view_as_array(from);
    if (dense_to.data && dense_from.data)
        lmo_array_copy(context, dense_to, dense_from);
    else
        lmo_parallel_for(context, to.rows, lmo_round_up(lmo_row_grain(to.cols), LINE_ROWS),
                         transfer_rows, &(transfer){to, from});
}

void lmo_gather(lmo_context *context, lmo_array to, lmo_view from)
{
    copy_elements(context, lmo_array_span(to), from);
}

void lmo_scatter(lmo_context *context, lmo_span to, lmo_array from)
{
    copy_elements(context, to, lmo_array_view(from));
}

lmo_status lmo_view_borrow_like(lmo_scratch *scratch, lmo_view view, lmo_array model,
                                const char *name, lmo_array *out)
{
    LMO_TRY(lmo_check_view_like(scratch->context, view, model, name));
    *out = model;
    return model.rows > 0 ? lmo_view_borrow(scratch, view, name, out) : LMO_OK;
}

lmo_status lmo_view_borrow(lmo_scratch *scratch, lmo_view view, const char *name, lmo_array *out)
{
    LMO_TRY(lmo_check_view(scratch->context, view, name));
    *out = lmo_view_as_array(view);
    if (!out->data) {
        *out = lmo_scratch_take_like(scratch, *out);
        LMO_TRY(scratch->status);
        lmo_gather(scratch->context, *out, view);
    }
    return lmo_check_finite(scratch->context, *out, LMO_ERROR_ARGUMENT, name);
}

lmo_status lmo_view_clone(lmo_context *context, lmo_view view, const char *name, lmo_array *out)
{
    LMO_TRY(lmo_check_view(context, view, name));
    lmo_array copy;
    LMO_TRY(lmo_array_allocate(context, view.rows, view.cols, (lmo_dtype)view.dtype, &copy));
    lmo_gather(context, copy, view);
    const lmo_status status = lmo_check_finite(context, copy, LMO_ERROR_ARGUMENT, name);
    if (status == LMO_OK)
        *out = copy;
    else
        lmo_free(copy.data);
    return status;
}
