/* The user's norm. */
#include "norm/norm.h"

#include "base/parallel.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct pairing_job {
    lmo_array gradients, units;
    double *duals;
} pairing_job;

/* Bytes of all ones are a NaN in either precision, so what the callback leaves out is noticed. */
static lmo_status call(const lmo_norm *norm, lmo_norm_fn function, lmo_array in, lmo_array out)
{
    memset(out.data, 0xff, lmo_array_bytes(out));
    const int code = function(norm->user->pointer, lmo_array_view(in), lmo_array_span(out));
    return code == 0 ? LMO_OK : lmo_fail_callback(lmo_context_of(norm), "norm", code);
}

/* ⟨g, s⟩, or NaN unless that is positive. It is summed at a scale where its sign cannot be lost. A
 * zero g gives 0, and has its s cleared. */
static double pair(lmo_array gradients, lmo_array units, int64_t row)
{
    double largest = 0;
    for (int64_t i = 0; i < gradients.cols; i++)
        largest = lmo_join_lengths(LMO_PRIMAL, largest, fabs(lmo_array_get(gradients, row, i)));
    if (largest == 0) {
        for (int64_t i = 0; i < units.cols; i++)
            lmo_array_set(units, row, i, 0);
        return 0;
    }
    double sum = 0;
    for (int64_t i = 0; i < gradients.cols; i++)
        sum += lmo_array_get(gradients, row, i) / largest * lmo_array_get(units, row, i);
    return sum > 0 ? sum * largest : (double)NAN;
}

static void pair_rows(void *job, lmo_range range)
{
    const pairing_job *self = job;
    for (int64_t row = range.begin; row < range.end; row++)
        self->duals[row] = pair(self->gradients, self->units, row);
}

/* `units` may be left out. */
static lmo_status find_steepest(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                                double *duals)
{
    lmo_context *context = lmo_context_of(norm);
    LMO_SCRATCH(scratch, context);
    const lmo_array written = lmo_scratch_take_like(&scratch, gradients);
    LMO_TRY(scratch.status);
    LMO_TRY(call(norm, norm->user_steepest, gradients, written));
    lmo_parallel_for(context, gradients.rows, lmo_row_grain(gradients.cols), pair_rows,
                     &(pairing_job){gradients, written, duals});
    LMO_TRY(lmo_check_finite(context, written, LMO_ERROR_NUMERICAL,
                             "the output of the norm's callback"));
    for (int64_t i = 0; i < gradients.rows; i++)
        if (isnan(duals[i]))
            return LMO_FAIL(context, LMO_ERROR_NUMERICAL,
                            "the output of the norm's callback in row %" PRId64
                            " does not point along the gradient",
                            i);
    if (units.data)
        lmo_array_copy(context, units, written);
    return LMO_OK;
}

static lmo_status measure(const lmo_norm *norm, lmo_side side, lmo_array points, double *lengths)
{
    lmo_context *context = lmo_context_of(norm);
    if (side == LMO_DUAL)
        return find_steepest(norm, points, (lmo_array){0}, lengths);
    if (!norm->user_primal)
        return LMO_FAIL(context, LMO_ERROR_UNSUPPORTED, "the norm has no primal callback");
    LMO_SCRATCH(scratch, context);
    const lmo_array written = lmo_scratch_take_array(&scratch, points.rows, 1, points.dtype);
    LMO_TRY(scratch.status);
    LMO_TRY(call(norm, norm->user_primal, points, written));
    lmo_array_copy(context, lmo_vector_f64(lengths, points.rows), written);
    for (int64_t i = 0; i < points.rows; i++)
        if (!(lengths[i] >= 0))
            return LMO_FAIL(context, LMO_ERROR_NUMERICAL,
                            "the norm's callback gave a norm of %g in row %" PRId64,
                            isnan(lengths[i]) ? (double)NAN : lengths[i], i);
    return LMO_OK;
}

lmo_status lmo_norm_create_callback(lmo_context *context, lmo_norm_fn steepest, lmo_norm_fn primal,
                                    void *user, lmo_norm **out)
{
    static const lmo_norm_class class = {LMO_TAG_CALLBACK, find_steepest, measure, NULL};
    LMO_BEGIN_CONSTRUCTOR(context, out);
    if (!steepest)
        return LMO_REFUSE(context, "steepest is NULL");
    lmo_norm *norm;
    LMO_TRY(lmo_norm_create(context, &class, &norm));
    norm->user_steepest = steepest;
    norm->user_primal = primal;
    return lmo_end_constructor(lmo_user_create(context, user, &norm->user), norm, out);
}

lmo_status lmo_norm_set_destructor(lmo_norm *norm, lmo_destructor_fn destructor)
{
    LMO_TRY(lmo_check_self(norm, "norm"));
    if (!norm->user)
        return LMO_REFUSE(lmo_context_of(norm), "norm has no callback");
    norm->user->destructor = destructor;
    return LMO_OK;
}
