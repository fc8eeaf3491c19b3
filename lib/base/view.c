#include "base/view.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/parallel.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* No machine holds more, and sizes derived from it by small factors cannot overflow. */
#define MAX_ELEMENTS ((int64_t)1 << 48)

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

static void transfer_rows(void *job, lmo_range range)
{
    const lmo_span to = ((const transfer *)job)->to;
    const lmo_view from = ((const transfer *)job)->from;
    for (int64_t row = range.begin; row < range.end; row++) {
        for (int64_t col = 0; col < to.cols; col++) {
            const int64_t write = row * to.row_stride + col * to.col_stride;
            const int64_t read = row * from.row_stride + col * from.col_stride;
            if (to.dtype == LMO_F32)
                ((float *)to.data)[write] = ((const float *)from.data)[read];
            else
                ((double *)to.data)[write] = ((const double *)from.data)[read];
        }
    }
}

static void copy_elements(lmo_context *context, lmo_span to, lmo_view from)
{

    const lmo_array dense_to = lmo_view_as_array(lmo_view_of(to));
    const lmo_array dense_from = lmo_view_as_array(from);
    if (dense_to.data && dense_from.data)
        lmo_array_copy(context, dense_to, dense_from);
    else
        lmo_parallel_for(context, to.rows, lmo_row_grain(to.cols), transfer_rows,
                         &(transfer){to, from});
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
        free(copy.data);
    return status;
}
