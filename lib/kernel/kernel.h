/* A kernel as a plain value, and the inside of its handle. */
#ifndef LMO_KERNEL_KERNEL_H
#define LMO_KERNEL_KERNEL_H

#include "base/handle.h"
#include "particles/measure.h"

#include <lmo/kernel.h>

typedef struct lmo_radial {
    lmo_kernel_kind kind;
    double bandwidth;
} lmo_radial;

struct lmo_kernel {
    lmo_handle handle;
    lmo_radial radial;
};

/* k(x, x) */
static inline double lmo_kernel_at_zero(lmo_radial kernel)
{
    return kernel.kind == LMO_KERNEL_ENERGY ? 0 : 1;
}

/* The constants that simd/profile.h leaves out of the value and of the gradient, for points so
 * scaled that a distance of 1 is `rate` bandwidths. */
double lmo_kernel_value_factor(lmo_radial kernel, double rate);
double lmo_kernel_slope_factor(lmo_radial kernel, double rate);

/* The bandwidths past which the kernel and its slope are under `error`; infinite unless it falls
 * exponentially. */
double lmo_kernel_reach(lmo_kernel_kind kind, double error);

/* Writes k(point, yⱼ) for each row of `rows`, in f64, on one thread. The kernel is positive
 * definite, and `point` is a row of the same length and precision. */
void lmo_kernel_column(const lmo_context *context, lmo_radial kernel, const void *point,
                       lmo_array rows, double *column);

enum {
    LMO_MOST_MEDIAN_PAIRS = 1 << 20
};

/* The median of the distances that are not 0, between the pooled rows of positive weight; or 0 if
 * there are none. Past `most_pairs` they are drawn. The second cloud may be all zeros. */
lmo_status lmo_median_distance(lmo_context *context, const lmo_measure clouds[2],
                               int64_t most_pairs, uint64_t seed, double *median);

#endif
