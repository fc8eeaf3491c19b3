/* Oracles and norms of the caller's arrays. Results are written only once they are known good. */
#include "norm/norm.h"

#include "base/context.h"
#include "base/view.h"
#include "linalg/arithmetic.h"

static lmo_status check_input(const lmo_norm *norm, lmo_view input, const char *name)
{
    LMO_TRY(lmo_check_self(norm, "norm"));
    LMO_TRY(lmo_check_view(lmo_context_of(norm), input, name));
    return lmo_norm_check_dimension(norm, input.cols);
}

/* The shape of an array with a number for each row. */
static lmo_array column_for(lmo_view input)
{
    return (lmo_array){NULL, input.rows, 1, (lmo_dtype)input.dtype};
}

static lmo_status round_lengths(lmo_context *context, lmo_array rounded, double *lengths,
                                const char *name)
{
    lmo_array_copy(context, rounded, lmo_vector_f64(lengths, rounded.rows));
    return lmo_check_finite(context, rounded, LMO_ERROR_NUMERICAL, name);
}

lmo_status lmo_norm_oracle(lmo_norm *norm, int32_t tau, lmo_view gradients, lmo_span directions,
                           lmo_span dual_norms)
{
    LMO_TRY(check_input(norm, gradients, "gradients"));
    lmo_context *context = lmo_context_of(norm);
    LMO_TRY(lmo_check_range(context, tau, 0, 1, "tau"));
    lmo_array input = lmo_view_as_array(gradients);
    LMO_TRY(lmo_check_span_like(context, directions, input, "directions"));
    if (dual_norms.data)
        LMO_TRY(lmo_check_span_like(context, dual_norms, column_for(gradients), "dual_norms"));
    LMO_TRY(lmo_context_start(context));

    LMO_HOLD(held, norm);
    LMO_SCRATCH(scratch, context);
    const lmo_array units = lmo_scratch_take_like(&scratch, input);
    const lmo_array rounded = lmo_scratch_take_like(&scratch, column_for(gradients));
    double *duals = lmo_scratch_take(&scratch, input.rows, sizeof *duals);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_view_borrow(&scratch, gradients, "gradients", &input));
    LMO_TRY(lmo_norm_steepest(norm, input, units, duals));

    if (dual_norms.data || tau == 1)
        LMO_TRY(round_lengths(context, rounded, duals, "the array of dual norms"));
    for (int64_t i = 0; i < input.rows; i++)
        duals[i] = tau == 1 ? -duals[i] : -1;
    lmo_scale_rows(context, units, duals, units);
    LMO_TRY(lmo_check_finite(context, units, LMO_ERROR_NUMERICAL, "the array of directions"));
    lmo_scatter(context, directions, units);
    if (dual_norms.data)
        lmo_scatter(context, dual_norms, rounded);
    return LMO_OK;
}

static lmo_status measure(lmo_norm *norm, lmo_side side, lmo_view input, const char *input_name,
                          lmo_span output, const char *output_name)
{
    LMO_TRY(check_input(norm, input, input_name));
    lmo_context *context = lmo_context_of(norm);
    LMO_TRY(lmo_check_span_like(context, output, column_for(input), output_name));
    LMO_TRY(lmo_context_start(context));

    LMO_HOLD(held, norm);
    LMO_SCRATCH(scratch, context);
    const lmo_array rounded = lmo_scratch_take_like(&scratch, column_for(input));
    double *lengths = lmo_scratch_take(&scratch, input.rows, sizeof *lengths);
    LMO_TRY(scratch.status);
    lmo_array points;
    LMO_TRY(lmo_view_borrow(&scratch, input, input_name, &points));
    LMO_TRY(lmo_norm_measure(norm, side, points, lengths));
    LMO_TRY(round_lengths(context, rounded, lengths, "the array of norms"));
    lmo_scatter(context, output, rounded);
    return LMO_OK;
}

lmo_status lmo_norm_primal(lmo_norm *norm, lmo_view points, lmo_span norms)
{
    return measure(norm, LMO_PRIMAL, points, "points", norms, "norms");
}

lmo_status lmo_norm_dual(lmo_norm *norm, lmo_view gradients, lmo_span dual_norms)
{
    return measure(norm, LMO_DUAL, gradients, "gradients", dual_norms, "dual_norms");
}
