/* Choosing the method of a kernel sum. */
#include "kernel/sum.h"

lmo_status lmo_kernel_sum(lmo_context *context, const lmo_sum *sum, lmo_method *method)
{
    *method = LMO_METHOD_NONE;
    if (sum->kernel.kind == LMO_KERNEL_ENERGY)
        LMO_TRY(lmo_try_sliced_sum(context, sum, method));
    if (sum->kernel.kind == LMO_KERNEL_GAUSSIAN)
        LMO_TRY(lmo_try_grid_sum(context, sum, method));
    if (*method != LMO_METHOD_NONE)
        return LMO_OK;
    *method = LMO_METHOD_DIRECT;
    return lmo_direct_sum(context, sum);
}
