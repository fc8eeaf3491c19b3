/* Summing f32 points in f64. */
#include "reduce/method.h"

static lmo_array take_like_in_f64(lmo_scratch *scratch, lmo_array model)
{
    return model.data ? lmo_scratch_take_array(scratch, model.rows, model.cols, LMO_F64) : model;
}

lmo_array lmo_take_in_f64(lmo_scratch *scratch, lmo_array array)
{
    const lmo_array copy = take_like_in_f64(scratch, array);
    if (copy.data)
        lmo_array_copy(scratch->context, copy, array);
    return copy;
}

lmo_status lmo_reduce_in_f64(lmo_context *context, const lmo_method_class *method,
                             const lmo_reduction *reduction, double budget,
                             lmo_reduction_report *report)
{
    LMO_SCRATCH(scratch, context);
    lmo_reduction wide = *reduction;
    wide.at = lmo_take_in_f64(&scratch, reduction->at);
    wide.columns = lmo_take_in_f64(&scratch, reduction->columns);
    for (int s = 0; s < reduction->source_count; s++)
        wide.sources[s].points = lmo_is_at_source(reduction, s)
                                     ? wide.at
                                     : lmo_take_in_f64(&scratch, reduction->sources[s].points);
    wide.gradient = take_like_in_f64(&scratch, reduction->gradient);
    wide.column_sums = take_like_in_f64(&scratch, reduction->column_sums);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_reduce_by(context, method, &wide, budget, report));
    if (report->method != LMO_METHOD_NONE && wide.gradient.data)
        lmo_array_copy(context, reduction->gradient, wide.gradient);
    if (report->method != LMO_METHOD_NONE && wide.column_sums.data)
        lmo_array_copy(context, reduction->column_sums, wide.column_sums);
    return LMO_OK;
}
