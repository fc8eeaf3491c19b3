#include "norm/norm.h"

#include "base/context.h"
#include "base/view.h"
#include "linalg/arithmetic.h"

#include <inttypes.h>

void lmo_norm_destroy(lmo_norm *norm)
{
    lmo_release(norm);
}

lmo_status lmo_norm_clone(const lmo_norm *norm, lmo_norm **out)
{
    lmo_norm *copy = lmo_handle_create(lmo_context_of(norm), sizeof *copy, NULL);
    if (!copy)
        return LMO_ERROR_MEMORY;
    const lmo_handle handle = copy->handle;
    *copy = *norm;
    copy->handle = handle;
    *out = copy;
    return LMO_OK;
}

lmo_status lmo_norm_check_dimension(const lmo_norm *norm, int64_t dimension)
{
    if (norm->dimension == 0 || norm->dimension == dimension)
        return LMO_OK;
    return LMO_REFUSE(lmo_context_of(norm),
                      "the norm is for rows of %" PRId64 " numbers, not %" PRId64, norm->dimension,
                      dimension);
}

lmo_status lmo_norm_steepest(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                             double *duals)
{
    return norm->class->steepest(norm, gradients, units, duals);
}

lmo_status lmo_norm_oracle(lmo_norm *norm, int32_t tau, lmo_view gradients, lmo_span directions,
                           lmo_span dual_norms)
{
    LMO_TRY(lmo_check_self(norm, "norm"));
    lmo_context *context = lmo_context_of(norm);
    LMO_TRY(lmo_check_range(context, tau, 0, 1, "tau"));
    LMO_TRY(lmo_check_view(context, gradients, "gradients"));
    LMO_TRY(lmo_norm_check_dimension(norm, gradients.cols));
    lmo_array input = lmo_view_as_array(gradients);
    lmo_array lengths = {NULL, input.rows, 1, input.dtype};
    LMO_TRY(lmo_check_span_like(context, directions, input, "directions"));
    if (dual_norms.data)
        LMO_TRY(lmo_check_span_like(context, dual_norms, lengths, "dual_norms"));
    LMO_TRY(lmo_context_start(context));

    LMO_HOLD(held, norm);
    LMO_SCRATCH(scratch, context);
    const lmo_array units = lmo_scratch_take_like(&scratch, input);
    double *duals = lmo_scratch_take(&scratch, input.rows, sizeof *duals);
    lengths = lmo_scratch_take_like(&scratch, lengths);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_view_borrow(&scratch, gradients, "gradients", &input));
    LMO_TRY(lmo_norm_steepest(norm, input, units, duals));

    if (dual_norms.data) {
        lmo_array_copy(context, lengths, lmo_vector_f64(duals, input.rows));
        LMO_TRY(lmo_check_finite(context, lengths, LMO_ERROR_NUMERICAL, "dual_norms"));
    }
    for (int64_t i = 0; i < input.rows; i++)
        duals[i] = tau == 1 ? -duals[i] : -1;
    lmo_scale_rows(context, units, duals, units);
    LMO_TRY(lmo_check_finite(context, units, LMO_ERROR_NUMERICAL, "directions"));
    lmo_scatter(context, directions, units);
    if (dual_norms.data)
        lmo_scatter(context, dual_norms, lengths);
    return LMO_OK;
}
