/* 128-bit vectors in plain C, which on x86 become SSE2. vector.h has the contracts. */
#ifndef LMO_SIMD_ISA_PORTABLE_H
#define LMO_SIMD_ISA_PORTABLE_H

#include <math.h>

#define VEC_REGISTERS 16

INLINE vec vec_min(vec a, vec b)
{
    return vec_select(a < b, a, b);
}

INLINE vec vec_max(vec a, vec b)
{
    return vec_select(a > b, a, b);
}

INLINE vec vec_sqrt(vec x)
{
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = (real)sqrt((double)x[lane]);
    return x;
}

INLINE real vec_sum(vec x)
{
    real sum = x[0];
    for (int lane = 1; lane < LANES; lane++)
        sum += x[lane];
    return sum;
}

INLINE bool vec_any(vec_mask mask)
{
    real_int any = 0;
    for (int lane = 0; lane < LANES; lane++)
        any |= mask[lane];
    return any != 0;
}

INLINE vec vec_zip_low(vec a, vec b)
{
#if LMO_BITS == 32
    return (vec){a[0], b[0], a[1], b[1]};
#else
    return (vec){a[0], b[0]};
#endif
}

INLINE vec vec_zip_high(vec a, vec b)
{
#if LMO_BITS == 32
    return (vec){a[2], b[2], a[3], b[3]};
#else
    return (vec){a[1], b[1]};
#endif
}

/* A vector is one part. */
#define vec_even_parts(a, b) (a)
#define vec_odd_parts(a, b) (b)

INLINE vec_wide vec_multiply_halves(vec_wide x, uint32_t factor)
{
    return (x & UINT32_MAX) * factor;
}

INLINE vec vec_load_first(const real *from, int64_t count)
{
    vec x = {0};
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = lane < count ? from[lane] : 0;
    return x;
}

INLINE void vec_store_first(real *to, int64_t count, vec x)
{
    for (int lane = 0; lane < LANES; lane++)
        if (lane < count)
            to[lane] = x[lane];
}

#endif
