/* NEON, which every 64-bit Arm processor has. vector.h and elementary.h have the contracts. */
#ifndef LMO_SIMD_ISA_NEON_H
#define LMO_SIMD_ISA_NEON_H

#include <arm_neon.h>

#define VEC_REGISTERS 32

#if LMO_BITS == 32
#define NEON(operation) v##operation##q_f32
#else
#define NEON(operation) v##operation##q_f64
#endif

/* NEON's own minimum and maximum would not give b for a NaN in either place. */
INLINE vec vec_min(vec a, vec b)
{
    return NEON(bsl)(NEON(clt)(a, b), a, b);
}

INLINE vec vec_max(vec a, vec b)
{
    return NEON(bsl)(NEON(cgt)(a, b), a, b);
}

INLINE bool vec_any(vec_mask mask)
{
    return vmaxvq_u32((uint32x4_t)mask) != 0;
}

#define vec_sqrt(x) ((vec)NEON(sqrt)(x))
#define vec_sum(x) NEON(addv)(x)
#define vec_zip_low(a, b) NEON(zip1)(a, b)
#define vec_zip_high(a, b) NEON(zip2)(a, b)
#define vec_even_parts(a, b) (a)
#define vec_odd_parts(a, b) (b)

/* The estimate has 8 bits, and Newton's step doubles them. */
INLINE vec vec_rsqrt_estimate(vec x)
{
    const vec y = NEON(rsqrte)(x);
    return y * NEON(rsqrts)(x * y, y);
}
#define VEC_RSQRT_ESTIMATE(x) vec_rsqrt_estimate(x)

INLINE vec_wide vec_multiply_halves(vec_wide x, uint32_t factor)
{
    return (vec_wide)vmull_n_u32(vmovn_u64((uint64x2_t)x), factor);
}

INLINE vec vec_load_first(const real *from, int64_t count)
{
    if (count == LANES)
        return vec_load(from);
    vec x = {0};
    UNROLL
    for (int lane = 0; lane < LANES - 1; lane++)
        if (lane < count)
            x[lane] = from[lane];
    return x;
}

INLINE void vec_store_first(real *to, int64_t count, vec x)
{
    if (count == LANES) {
        vec_store(to, x);
        return;
    }
    UNROLL
    for (int lane = 0; lane < LANES - 1; lane++)
        if (lane < count)
            to[lane] = x[lane];
}

#endif
