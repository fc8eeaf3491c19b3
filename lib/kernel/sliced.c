/* Not written yet: it declines every sum. */
#include "kernel/sum.h"

lmo_status lmo_try_sliced_sum(lmo_context *context, const lmo_sum *sum, lmo_method *method)
{
    (void)context;
    (void)sum;
    *method = LMO_METHOD_NONE;
    return LMO_OK;
}
