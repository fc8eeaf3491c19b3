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
#define EXP2_BIAS (LMO_BITS == 32 ? FLT_MAX_EXP - 1 : DBL_MAX_EXP - 1)
#define EXP2_FLOOR(x) vec_max(x, vec_splat(NEGLIGIBLE_EXPONENT))

/* x·2^power, for x near 1, or 0 at NEGLIGIBLE_EXPONENT. The power is a multiple of
 * 2^-EXP2_TABLE_BITS, and the low bits of `shifted` hold that multiple plus EXP2_BIAS. */
INLINE vec vec_times_power(vec x, vec power, vec shifted)
{
    (void)power;
    return x * (vec)((vec_bits)shifted << MANTISSA_BITS) - NEGLIGIBLE;
}
#endif

/* 2^x, for x from -infinity up to the largest exponent. Negligible results are 0, because their
 * products would be subnormal, and those are many times slower. */
INLINE void vec_exp2_each(vec *x, int count)
{
    /* 1 + r·P(r), with P the Chebyshev interpolant of (2^r - 1)/r on the range of the rest. */
    static const double terms[] = {
#if EXP2_TABLE_BITS == 5
        1,
        0.6931573436657799,
        0.2402265069591007,
#elif LMO_BITS == 32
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
    const real rounder = (real)(((real_int)3 << (MANTISSA_BITS - 1 - EXP2_TABLE_BITS)) + EXP2_BIAS);
    const int degree = sizeof terms / sizeof *terms - 1;
    vec shifted[BATCH];
    vec sums[BATCH];
    EACH (k, count) {
        x[k] = EXP2_FLOOR(x[k]);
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

/* 2/√(xy²), which is what y ≈ 1/√x lacks of 2/√x, by `order` terms of its series in 1 - xy². For
 * the first order that is Newton's step, and the factor 2 spares it an operation. */
INLINE vec vec_rsqrt_correction(vec x_times_y, vec y, int order)
{
    static const double terms[] = {2, 1, 3.0 / 4, 5.0 / 8};
    return order == 1 ? 3 - x_times_y * y : vec_horner(1 - x_times_y * y, terms, order + 1);
}

/* 2√x and 2/√x, for finite x, but under REAL_MIN the second is only large. It takes a third of the
 * time of a root and a division. An instruction set may define VEC_RSQRT_ESTIMATE, good to 11 bits
 * in f32 and 14 in f64. */
INLINE void vec_doubled_roots_each(const vec *x, vec *roots, vec *inverses, int count)
{
    vec y[BATCH];
    EACH (k, count)
        y[k] = vec_max(x[k], vec_splat(REAL_MIN));
#ifdef VEC_RSQRT_ESTIMATE
    EACH (k, count)
        y[k] = VEC_RSQRT_ESTIMATE(y[k]);
#else
    /* Halving and negating the bits gives the first four. */
    const real_bits bias = (real_bits)(LMO_BITS == 32 ? 0x5f375a86 : 0x5fe6eb50c7b537a9);
    EACH (k, count)
        y[k] = (vec)(bias - ((vec_bits)y[k] >> 1));
    EACH (k, count)
        y[k] = y[k] / 2 * vec_rsqrt_correction(x[k] * y[k], y[k], 3);
#endif
    EACH (k, count)
        roots[k] = x[k] * y[k];
    EACH (k, count) {
        const vec correction = vec_rsqrt_correction(roots[k], y[k], LMO_BITS == 32 ? 1 : 3);
        roots[k] *= correction;
        inverses[k] = y[k] * correction;
    }
}

#endif
