/* AVX2 with FMA. vector.h has the contracts. */
#ifndef LMO_SIMD_ISA_AVX2_H
#define LMO_SIMD_ISA_AVX2_H

#include <immintrin.h>

#define VEC_REGISTERS 16

#if LMO_BITS == 32
#define AVX2(operation) _mm256_##operation##_ps
#define LANE_NUMBERS ((vec_mask){0, 1, 2, 3, 4, 5, 6, 7})
#define VEC_RSQRT_ESTIMATE(x) _mm256_rsqrt_ps(x)
#else
#define AVX2(operation) _mm256_##operation##_pd
#define LANE_NUMBERS ((vec_mask){0, 1, 2, 3})
#endif

INLINE vec vec_min(vec a, vec b)
{
    return AVX2(min)(a, b);
}

INLINE vec vec_max(vec a, vec b)
{
    return AVX2(max)(a, b);
}

INLINE vec vec_sqrt(vec x)
{
    return AVX2(sqrt)(x);
}

INLINE real vec_sum(vec x)
{
#if LMO_BITS == 32
    __m128 half = _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1);
    half += _mm_movehl_ps(half, half);
#else
    const __m128d half = _mm256_castpd256_pd128(x) + _mm256_extractf128_pd(x, 1);
#endif
    return half[0] + half[1];
}

INLINE bool vec_any(vec_mask mask)
{
    return AVX2(movemask)((vec)mask) != 0;
}

INLINE vec vec_zip_low(vec a, vec b)
{
    return AVX2(unpacklo)(a, b);
}

INLINE vec vec_zip_high(vec a, vec b)
{
    return AVX2(unpackhi)(a, b);
}

INLINE vec vec_even_parts(vec a, vec b)
{
    return AVX2(permute2f128)(a, b, 0x20);
}

INLINE vec vec_odd_parts(vec a, vec b)
{
    return AVX2(permute2f128)(a, b, 0x31);
}

INLINE vec_wide vec_multiply_halves(vec_wide x, uint32_t factor)
{
    return (vec_wide)_mm256_mul_epu32((__m256i)x, _mm256_set1_epi64x(factor));
}

INLINE vec vec_load_first(const real *from, int64_t count)
{
    return AVX2(maskload)(from, (__m256i)(LANE_NUMBERS < (real_int)count));
}

/* The masked store is microcoded on AMD's processors, where this is faster. */
INLINE void vec_store_first(real *to, int64_t count, vec x)
{
    enum {
        HALF = LANES / 2
    };
    if (count == LANES) {
        vec_store(to, x);
        return;
    }
    if (count >= HALF) {
        memcpy(to, &x, sizeof x / 2);
        x = vec_odd_parts(x, x);
        to += HALF;
        count -= HALF;
    }
    UNROLL
    for (int lane = 0; lane < HALF - 1; lane++)
        if (lane < count)
            to[lane] = x[lane];
}

#endif
