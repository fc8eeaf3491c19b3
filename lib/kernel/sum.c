/* Choosing the method of a kernel sum. */
#include "kernel/sum.h"

/* The costs are rough, and in units of a pair on a line. They depend on neither the processor nor
 * the threads, so that those never change the method. */
static bool sorting_is_faster(const lmo_sum *sum, int64_t slices)
{
    const double dimension = (double)sum->at.cols;
    double sources = 0;
    for (int s = 0; s < sum->source_count; s++)
        sources += (double)sum->sources[s].points.rows;
    const double pairs = (double)sum->at.rows * sources;
    const double keys = (double)slices * ((double)sum->at.rows + sources);
    return keys * (28 + dimension / 4) < pairs * (0.9 + dimension / 6);
}

bool lmo_sum_sorts(const lmo_sum *sum)
{
    const lmo_accuracy accuracy = sum->accuracy;
    if (sum->kernel.kind != LMO_KERNEL_ENERGY)
        return false;
    if (accuracy.slices > 0 && !accuracy.prefers_speed)
        return true;
    if (sum->at.cols == 1)
        return sorting_is_faster(sum, 1);
    return accuracy.slices > 0 && sorting_is_faster(sum, accuracy.slices);
}

lmo_status lmo_kernel_sum(lmo_context *context, const lmo_sum *sum, lmo_method *method)
{
    if (lmo_sum_sorts(sum)) {
        *method = sum->at.cols == 1 ? LMO_METHOD_SORTED : LMO_METHOD_SLICED;
        return lmo_sliced_sum(context, sum);
    }
    *method = LMO_METHOD_NONE;
    if (sum->kernel.kind == LMO_KERNEL_GAUSSIAN)
        LMO_TRY(lmo_try_grid_sum(context, sum, method));
    if (*method != LMO_METHOD_NONE)
        return LMO_OK;
    *method = LMO_METHOD_DIRECT;
    return sum->team ? lmo_divided_sum(context, sum) : lmo_direct_sum(context, sum);
}
