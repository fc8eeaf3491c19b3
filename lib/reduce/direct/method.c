/* The direct sum as an entry of the table. It accepts every reduction. */
#include "reduce/direct/direct.h"

static double cost(const lmo_context *context, const lmo_reduction *reduction)
{
    (void)context;
    double pairs = 0;
    for (int s = 0; s < reduction->source_count; s++)
        pairs += (double)reduction->at.rows * (double)reduction->sources[s].points.rows *
                 (lmo_is_at_source(reduction, s) ? 0.6 : 1);
    return pairs * (1.1 + (double)reduction->at.cols / 6) *
           (reduction->at.dtype == LMO_F32 ? 1 : 2.5);
}

static lmo_status apply(lmo_context *context, const lmo_reduction *reduction, double budget,
                        lmo_reduction_report *report)
{
    /* A tile keeps either the kernel's values or its slopes, and only the Gaussian's are equal. */
    if (reduction->column_sums.data && reduction->gradient.data &&
        reduction->kernel.kind != LMO_KERNEL_GAUSSIAN) {
        lmo_reduction halves[] = {*reduction, *reduction};
        halves[0].gradient.data = halves[1].column_sums.data = NULL;
        LMO_TRY(apply(context, &halves[0], budget, report));
        return apply(context, &halves[1], budget, report);
    }
    LMO_SCRATCH(scratch, context);
    lmo_geometry geometry;
    bool needs_f64;
    LMO_TRY(lmo_choose_geometry(&scratch, reduction, &geometry, &needs_f64));
    if (needs_f64)
        return lmo_reduce_in_f64(context, &lmo_direct_method, reduction, budget, report);
    *report = (lmo_reduction_report){.method = LMO_METHOD_DIRECT};
    return (reduction->team ? lmo_divided_sum : lmo_direct_sum)(context, reduction, geometry);
}

const lmo_method_class lmo_direct_method = {
    .cost = cost, .reserve = lmo_direct_reserve, .apply = apply};
