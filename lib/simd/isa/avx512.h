/* AVX-512 F, DQ, BW and VL. vector.h and elementary.h have the contracts. */
#ifndef LMO_SIMD_ISA_AVX512_H
#define LMO_SIMD_ISA_AVX512_H

#include <immintrin.h>

#define VEC_REGISTERS 32

#if LMO_BITS == 32
#define AVX512(operation) _mm512_##operation##_ps
#define AVX512_AT_LEAST(a, b) _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ)
#define EXP2_TABLE_BITS 5
typedef __mmask16 lane_set;
#else
#define AVX512(operation) _mm512_##operation##_pd
#define AVX512_AT_LEAST(a, b) _mm512_cmp_pd_mask(a, b, _CMP_GE_OQ)
#define EXP2_TABLE_BITS 4
typedef __mmask8 lane_set;
#endif

#define EXP2_BIAS 0
#define EXP2_FLOOR(x) (x)
#define VEC_RSQRT_ESTIMATE(x) AVX512(rsqrt14)(x)

INLINE vec vec_min(vec a, vec b)
{
    return AVX512(min)(a, b);
}

INLINE vec vec_max(vec a, vec b)
{
    return AVX512(max)(a, b);
}

INLINE vec vec_sqrt(vec x)
{
    return AVX512(sqrt)(x);
}

INLINE real vec_sum(vec x)
{
    return AVX512(reduce_add)(x);
}

INLINE bool vec_any(vec_mask mask)
{
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask) != 0;
}

INLINE vec vec_zip_low(vec a, vec b)
{
    return AVX512(unpacklo)(a, b);
}

INLINE vec vec_zip_high(vec a, vec b)
{
    return AVX512(unpackhi)(a, b);
}

INLINE vec vec_even_parts(vec a, vec b)
{
    return (vec)_mm512_shuffle_f64x2((__m512d)a, (__m512d)b, 0x88);
}

INLINE vec vec_odd_parts(vec a, vec b)
{
    return (vec)_mm512_shuffle_f64x2((__m512d)a, (__m512d)b, 0xdd);
}

INLINE vec_wide vec_multiply_halves(vec_wide x, uint32_t factor)
{
    return (vec_wide)_mm512_mul_epu32((__m512i)x, _mm512_set1_epi64(factor));
}

INLINE vec vec_load_first(const real *from, int64_t count)
{
    return AVX512(maskz_loadu)((lane_set)((1U << count) - 1), from);
}

INLINE void vec_store_first(real *to, int64_t count, vec x)
{
    AVX512(mask_storeu)(to, (lane_set)((1U << count) - 1), x);
}

/* The fraction of the power picks an entry of a table, and its whole part is added to that entry's
 * exponent. Both are integer operations, which leave the multipliers free. */
INLINE vec vec_times_power(vec x, vec power, vec shifted)
{
#if LMO_BITS == 32
    const vec low = {1.0F,        1.0218972F,  1.04427373F, 1.06714046F, 1.09050775F, 1.1143868F,
                     1.13878858F, 1.1637249F,  1.18920708F, 1.21524739F, 1.24185777F, 1.26905096F,
                     1.29683959F, 1.32523668F, 1.35425556F, 1.38390994F};
    const vec high = {1.41421354F, 1.44518077F, 1.47682619F, 1.50916445F, 1.54221082F, 1.5759809F,
                      1.61049032F, 1.64575553F, 1.68179286F, 1.71861935F, 1.75625217F, 1.79470909F,
                      1.8340081F,  1.87416768F, 1.91520655F, 1.95714414F};
    const vec_bits places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
#else
    const vec low = {1.0,
                     1.0442737824274138,
                     1.0905077326652577,
                     1.1387886347566916,
                     1.189207115002721,
                     1.241857812073484,
                     1.2968395546510096,
                     1.3542555469368927};
    const vec high = {1.4142135623730951, 1.4768261459394993, 1.5422108254079407,
                      1.6104903319492543, 1.681792830507429,  1.7562521603732995,
                      1.8340080864093424, 1.9152065613971474};
    const vec_bits places = {0, 1, 2, 3, 4, 5, 6, 7};
#endif
    const int shift = MANTISSA_BITS - EXP2_TABLE_BITS;
    const vec entry =
        AVX512(permutex2var)((vec)((vec_bits)low - (places << shift)), (__m512i)shifted,
                             (vec)((vec_bits)high - ((places + LANES) << shift)));
    return AVX512(maskz_mul)(AVX512_AT_LEAST(power, vec_splat(NEGLIGIBLE_EXPONENT)), x,
                             (vec)((vec_bits)entry + ((vec_bits)shifted << shift)));
}

#endif
