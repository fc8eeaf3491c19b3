#include "kernel/kernel.h"

#include "simd/gram.h"

#include <float.h>
#include <math.h>

lmo_status lmo_kernel_create(lmo_context *context, lmo_kernel_kind kind, double bandwidth,
                             lmo_kernel **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(LMO_CHECK_CHOICE(context, kind, "kind", LMO_KERNEL_ENERGY, LMO_KERNEL_GAUSSIAN,
                             LMO_KERNEL_IMQ, LMO_KERNEL_LAPLACE, LMO_KERNEL_MATERN32,
                             LMO_KERNEL_MATERN52));
    LMO_TRY(lmo_check_positive(context, bandwidth, "bandwidth"));
    if (bandwidth < DBL_MIN)
        return LMO_REFUSE(context, "bandwidth is %g, too small to divide by", bandwidth);
    lmo_kernel *kernel = lmo_handle_create(context, sizeof *kernel, NULL);
    if (!kernel)
        return LMO_ERROR_MEMORY;
    kernel->radial = (lmo_radial){kind, bandwidth};
    *out = kernel;
    return LMO_OK;
}

void lmo_kernel_destroy(lmo_kernel *kernel)
{
    lmo_release(kernel);
}

double lmo_kernel_value_factor(lmo_radial kernel, double rate)
{
    return kernel.kind == LMO_KERNEL_ENERGY ? -rate / 2 : 1;
}

double lmo_kernel_slope_factor(lmo_radial kernel, double rate)
{
    switch (kernel.kind) {
    case LMO_KERNEL_ENERGY:
    case LMO_KERNEL_LAPLACE:
        return 0.5 / kernel.bandwidth;
    case LMO_KERNEL_MATERN32:
        return 3 * rate / kernel.bandwidth;
    case LMO_KERNEL_MATERN52:
        return 5.0 / 3 * rate / kernel.bandwidth;
    default:
        return rate / kernel.bandwidth;
    }
}

/* The logarithm of the slope, which from t = 1 on falls, and is at least the value. */
static double log_slope(lmo_kernel_kind kind, double t)
{
    switch (kind) {
    case LMO_KERNEL_GAUSSIAN:
        return log(t) - t * t / 2;
    case LMO_KERNEL_MATERN32:
        return log(3 * t) - sqrt(3) * t;
    case LMO_KERNEL_MATERN52:
        return log(5 * t * (1 + sqrt(5) * t) / 3) - sqrt(5) * t;
    default:
        return -t;
    }
}

double lmo_kernel_reach(lmo_kernel_kind kind, double error)
{
    if (kind == LMO_KERNEL_ENERGY || kind == LMO_KERNEL_IMQ)
        return INFINITY;
    double near = 1;
    double far = 1024;
    for (int halving = 0; halving < 10; halving++) {
        const double middle = sqrt(near * far);
        *(log_slope(kind, middle) < log(error) ? &far : &near) = middle;
    }
    return far;
}

void lmo_kernel_column(const lmo_context *context, lmo_radial kernel, const void *point,
                       lmo_array rows, double *column)
{
    const lmo_gram_loops *loops = LMO_LOOPS(lmo_gram_loops, context, rows.dtype);
    for (int64_t j = 0; j < rows.rows; j++)
        column[j] = loops->squared_distance(point, lmo_array_rows(rows, j, j + 1).data, rows.cols,
                                            1 / kernel.bandwidth);
    LMO_LOOPS(lmo_gram_loops, context, LMO_F64)->apply_kernel(kernel.kind, column, rows.rows);
}
