/* Elementary functions on vectors, good to a few units in the last place. They are inlined because
 * a call for each vector costs more than the function. */
#ifndef LMO_SIMD_ELEMENTARY_H
#define LMO_SIMD_ELEMENTARY_H

#include "simd/vector.h"

#define LOG2_E 1.4426950408889634

/* These functions are long chains of dependent operations, and a processor looks ahead over only
 * two or three. A loop that is mostly such a function runs faster through its `_each` form, which
 * takes up to BATCH vectors through each operation in turn. `count` is a constant. */
enum {
    BATCH = 4
};
/* NOLINTBEGIN(bugprone-macro-parentheses): `k` is being declared */
#define EACH(k, count) \
    UNROLL             \
    for (int k = 0; k < (count); k++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Σ terms[i] xⁱ */
#define VEC_POLYNOMIAL(x, terms) vec_horner(x, terms, sizeof(terms) / sizeof *(terms))

INLINE vec vec_horner(vec x, const double *terms, int count)
{
    vec sum = vec_splat((real)terms[count - 1]);
    UNROLL
    for (int i = count - 2; i >= 0; i--)
        sum = sum * x + (real)terms[i];
    return sum;
}

#ifndef EXP2_TABLE_BITS
#define EXP2_TABLE_BITS 0

/* x·2^power, or 0 under NEGLIGIBLE_EXPONENT, for x near 1. The power is a multiple of
 * 2^-EXP2_TABLE_BITS, and the low bits of `shifted` hold that multiple. */
INLINE vec vec_times_power(vec x, vec power, vec shifted)
{
    const vec_bits scaled = (vec_bits)x + ((vec_bits)shifted << MANTISSA_BITS);
    return vec_where(power >= NEGLIGIBLE_EXPONENT, (vec)scaled);
}
#endif

/* 2^x, for x from -infinity up to where the result is finite. Negligible results are 0, because
 * their products would be subnormal, and those are many times slower. */
INLINE void vec_exp2_each(vec *x, int count)
{
    /* 1 + r·P(r), with P the Chebyshev interpolant of (2^r - 1)/r on the range of the rest. */
    static const double terms[] = {
#if LMO_BITS == 32
        1,
        0.69314718055994531,
        0.24022349038020361,
        0.055503810137964574,
        0.0096663685153854483,
        0.0013381302537320796,
#elif EXP2_TABLE_BITS == 4
        1,
        0.69314718055994575,
        0.24022650695910075,
        0.055504108656639299,
        0.0096181291069195379,
        0.0013333781576784269,
        0.00015403723980749256,
#else
        1,
        0.69314718055994616,
        0.24022650695910076,
        0.055504108664651672,
        0.0096181291076186656,
        0.0013333558200794593,
        0.00015403530424776528,
        1.5252672924850736e-5,
        1.3215451633221434e-6,
        1.0205905413765596e-7,
        7.0709778665081386e-9,
#endif
    };
    const real rounder = (real)((real_int)3 << (MANTISSA_BITS - 1 - EXP2_TABLE_BITS));
    const int degree = sizeof terms / sizeof *terms - 1;
    vec shifted[BATCH];
    vec sums[BATCH];
    EACH (k, count) {
        shifted[k] = x[k] + rounder;
        x[k] -= shifted[k] - rounder;
        sums[k] = vec_splat((real)terms[degree]);
    }
    UNROLL
    for (int i = degree - 1; i >= 0; i--)
        EACH (k, count)
            sums[k] = sums[k] * x[k] + (real)terms[i];
    EACH (k, count)
        x[k] = vec_times_power(sums[k], shifted[k] - rounder, shifted[k]);
}

INLINE vec vec_exp2(vec x)
{
    vec_exp2_each(&x, 1);
    return x;
}

/* log2(x), for finite x from REAL_MIN. */
INLINE vec vec_log2(vec x)
{
    /* The series of atanh(s)/s in s², where x = 2^exponent·(1 + s)/(1 - s) and |s| < 0.172. */
    static const double terms[] = {1,        1.0 / 3,  1.0 / 5,  1.0 / 7,  1.0 / 9,
                                   1.0 / 11, 1.0 / 13, 1.0 / 15, 1.0 / 17, 1.0 / 19};
    const vec_bits one = (vec_bits)vec_splat(1);
    const vec_bits biased =
        ((vec_bits)x + one - (vec_bits)vec_splat((real)0.70710678118654752)) >> MANTISSA_BITS;
    const vec mantissa = (vec)((vec_bits)x + one - (biased << MANTISSA_BITS));
    /* Small integers convert through the low bits of 2^MANTISSA_BITS. */
    const vec_bits whole = (vec_bits)vec_splat(1 / REAL_EPSILON);
    const vec exponent = (vec)(whole | biased) - (vec)(whole | one >> MANTISSA_BITS);
    const vec s = (mantissa - 1) / (mantissa + 1);
    return exponent + (real)(2 * LOG2_E) * s * vec_horner(s * s, terms, LMO_BITS == 32 ? 5 : 10);
}

/* Improves y ≈ 1/√x by `order` terms of the series of 1/√(1 - e), where e = 1 - xy². */
INLINE void vec_refine_rsqrt(const vec *x, vec *y, int count, int order)
{
    static const double terms[] = {1.0 / 2, 3.0 / 8, 5.0 / 16};
    vec errors[BATCH];
    EACH (k, count)
        errors[k] = 1 - x[k] * y[k] * y[k];
    EACH (k, count)
        y[k] += y[k] * errors[k] * vec_horner(errors[k], terms, order);
}

/* y = 1/√x, for finite x from REAL_MIN. It takes half the time of a root and a division. An
 * instruction set may define VEC_RSQRT_ESTIMATE, good to 11 bits in f32 and 14 in f64. */
INLINE void vec_rsqrt_each(const vec *x, vec *y, int count)
{
#ifdef VEC_RSQRT_ESTIMATE
    EACH (k, count)
        y[k] = VEC_RSQRT_ESTIMATE(x[k]);
#else
    /* Halving and negating the bits gives the first four. */
    const real_bits bias = (real_bits)(LMO_BITS == 32 ? 0x5f375a86 : 0x5fe6eb50c7b537a9);
    EACH (k, count)
        y[k] = (vec)(bias - ((vec_bits)x[k] >> 1));
    vec_refine_rsqrt(x, y, count, 3);
#endif
    vec_refine_rsqrt(x, y, count, LMO_BITS == 32 ? 1 : 3);
}

#endif
