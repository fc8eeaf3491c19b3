/* AVX-512 F, DQ, BW and VL. vector.h and elementary.h have the contracts. */
#ifndef LMO_SIMD_ISA_AVX512_H
#define LMO_SIMD_ISA_AVX512_H

#include <immintrin.h>

#define VEC_REGISTERS 32

#if LMO_BITS == 32
#define AVX512(operation) _mm512_##operation##_ps
#define AVX512_AT_LEAST(a, b) _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ)
#define EXP2_TABLE_BITS 0
typedef __mmask16 lane_set;
#else
#define AVX512(operation) _mm512_##operation##_pd
#define AVX512_AT_LEAST(a, b) _mm512_cmp_pd_mask(a, b, _CMP_GE_OQ)
#define EXP2_TABLE_BITS 4
typedef __mmask8 lane_set;
#endif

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

INLINE vec vec_times_power(vec x, vec power, vec shifted)
{
#if EXP2_TABLE_BITS == 4
    /* 2^(i/16). The scaling below takes the floor of the power, and leaves this part to the table.
     */
    const vec low = {1.0,
                     1.0442737824274138,
                     1.0905077326652577,
                     1.1387886347566917,
                     1.1892071150027211,
                     1.241857812073484,
                     1.2968395546510097,
                     1.3542555469368927};
    const vec high = {1.414213562373095,  1.4768261459394993, 1.5422108254079408,
                      1.6104903319492543, 1.6817928305074291, 1.7562521603732995,
                      1.8340080864093425, 1.9152065613971473};
    x *= _mm512_permutex2var_pd(low, (__m512i)shifted, high);
#else
    (void)shifted;
#endif
    return AVX512(maskz_scalef)(AVX512_AT_LEAST(power, vec_splat(NEGLIGIBLE_EXPONENT)), x, power);
}

#endif
