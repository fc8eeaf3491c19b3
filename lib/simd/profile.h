/* The kernels as functions of a squared distance, on vectors. It is also part of a device's
 * program, where reduce/device/prelude.cl stands in for its headers, so it keeps to what OpenCL C
 * has. */
#ifndef LMO_SIMD_PROFILE_H
#define LMO_SIMD_PROFILE_H

#ifndef __OPENCL_VERSION__
#include "simd/elementary.h"

#include <lmo/kernel.h>
#endif

/* k(x, y) is a constant times the value, and its gradient in x another times slope·(y - x). The
 * constants are left to the end of a sum: kernel/kernel.c has them. */
typedef struct profile {
    vec values[BATCH], slopes[BATCH];
} profile;

INLINE void gaussian_profile(profile *out, real rate, const vec *squares, int count)
{
    EACH (k, count)
        out->values[k] = squares[k] * (rate * rate * (real)(-LOG2_E / 2));
    vec_exp2_each(out->values, count);
    EACH (k, count)
        out->slopes[k] = out->values[k];
}

INLINE void imq_profile(profile *out, real rate, const vec *squares, int count)
{
    vec arguments[BATCH];
    EACH (k, count)
        arguments[k] = 4 + squares[k] * (4 * rate * rate);
    vec_doubled_roots_each(arguments, out->slopes, out->values, count);
    EACH (k, count)
        out->slopes[k] = out->values[k] * out->values[k] * out->values[k];
}

/* Twice the distance and twice its inverse, which at the cusp is finite, and so pulls by 0. */
INLINE void energy_profile(profile *out, const vec *squares, int count)
{
    vec_doubled_roots_each(squares, out->values, out->slopes, count);
}

/* Laplace's kernel is the Matérn kernel of order 1/2. */
INLINE void matern_profile(profile *out, int kind, real rate, const vec *squares, int count)
{
    rate /= 2;
    if (kind != LMO_KERNEL_LAPLACE)
        rate *= (real)(kind == LMO_KERNEL_MATERN32 ? 1.7320508075688772 : 2.2360679774997897);
    energy_profile(out, squares, count);
    vec decays[BATCH];
    EACH (k, count)
        decays[k] = out->values[k] * (rate * (real)-LOG2_E);
    vec_exp2_each(decays, count);
    EACH (k, count) {
        const vec u = out->values[k] * rate;
        const vec linear = decays[k] + decays[k] * u;
        if (kind == LMO_KERNEL_LAPLACE) {
            out->values[k] = decays[k];
            out->slopes[k] *= decays[k];
        } else if (kind == LMO_KERNEL_MATERN32) {
            out->values[k] = linear;
            out->slopes[k] = decays[k];
        } else {
            out->values[k] = linear + decays[k] * u * (u * (real)(1.0 / 3));
            out->slopes[k] = linear;
        }
    }
}

/* The kernel's argument is t = rate·√square. `count` is a constant where this is inlined. */
INLINE void find_profile(profile *out, int kind, real rate, const vec *squares, int count)
{
    vec finite[BATCH];
    EACH (k, count)
        finite[k] = vec_min(squares[k], vec_splat(REAL_MAX / 64));
    if (kind == LMO_KERNEL_GAUSSIAN)
        gaussian_profile(out, rate, squares, count);
    else if (kind == LMO_KERNEL_ENERGY) /* whose points are so scaled that no square overflows */
        energy_profile(out, squares, count);
    else if (kind == LMO_KERNEL_IMQ)
        imq_profile(out, rate, finite, count);
    else
        matern_profile(out, kind, rate, finite, count);
}

#endif
