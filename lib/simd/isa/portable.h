/* 128-bit vectors in plain C, which compilers turn into SSE2 or NEON. vector.h has the contracts.
 */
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
