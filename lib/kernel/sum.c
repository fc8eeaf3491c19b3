#include "kernel/sum.h"

lmo_status lmo_kernel_sum(lmo_context *context, const lmo_sum *sum)
{
    return lmo_direct_sum(context, sum);
}
