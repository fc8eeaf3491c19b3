/* The kernels as functions of a squared distance, on vectors. */
#ifndef LMO_SIMD_PROFILE_H
#define LMO_SIMD_PROFILE_H

#include "simd/elementary.h"

#include <lmo/kernel.h>

/* k(x, y) is a constant times `value`, and its gradient in x another times slope·(y - x). The
 * constants are left to the end of a sum: kernel/kernel.c has them. */
typedef struct vec_profile {
    vec value, slope;
} vec_profile;

#define FOR_EACH_KERNEL(kind) \
    UNROLL                    \
    for (int kind = LMO_KERNEL_ENERGY; kind <= LMO_KERNEL_MATERN52; kind++)

/* The kernel's argument is t = rate·√square. `kind` is a constant where this is inlined. */
INLINE vec_profile vec_kernel(int kind, real rate, vec square)
{
    if (kind == LMO_KERNEL_GAUSSIAN) {
        const vec value = vec_exp2(square * (rate * rate * (real)(-LOG2_E / 2)));
        return (vec_profile){value, value};
    }
    if (kind != LMO_KERNEL_ENERGY) /* whose points are scaled so that no square overflows */
        square = vec_min(square, vec_splat(REAL_MAX / 64));
    if (kind == LMO_KERNEL_IMQ) {
        const vec value = vec_rsqrt(1 + square * (rate * rate));
        return (vec_profile){value, value * value * value};
    }
    const vec inverse = vec_where(square >= REAL_MIN, vec_rsqrt(square));
    const vec distance = square * inverse;
    if (kind == LMO_KERNEL_ENERGY)
        return (vec_profile){distance, inverse};

    if (kind != LMO_KERNEL_LAPLACE)
        rate *= (real)(kind == LMO_KERNEL_MATERN32 ? 1.7320508075688772 : 2.2360679774997897);
    const vec decay = vec_exp2(distance * (rate * (real)-LOG2_E));
    if (kind == LMO_KERNEL_LAPLACE)
        return (vec_profile){decay, decay * inverse};
    const vec u = distance * rate;
    const vec linear = decay + decay * u;
    if (kind == LMO_KERNEL_MATERN32)
        return (vec_profile){linear, decay};
    return (vec_profile){linear + decay * u * (u * (real)(1.0 / 3)), linear};
}

#endif
