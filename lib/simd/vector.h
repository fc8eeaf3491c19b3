/* The types and operations that hot loops are written in. Only this folder's .c files include it.
 *
 * The build sets LMO_BITS to 32 or 64, LMO_SUFFIX to the variant's name, and the instruction set's
 * flags. Arithmetic and comparison are the compilers' vector extensions, and a * b + c fuses. */
#ifndef LMO_SIMD_VECTOR_H
#define LMO_SIMD_VECTOR_H

#include <float.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The name of this build's table: const lmo_x_loops LMO_VARIANT(lmo_x_loops) = {...}; */
#define LMO_VARIANT(type) LMO_JOIN(type, LMO_SUFFIX)
#define LMO_JOIN(type, suffix) LMO_JOIN_TOKENS(type, suffix)
#define LMO_JOIN_TOKENS(type, suffix) type##_##suffix

/* For functions whose constant arguments choose the code, and loops over registers. */
#define INLINE static inline __attribute__((always_inline))
#ifdef __clang__ /* which ignores GCC's form when the count is an inlined argument */
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif

/* For a loop in which no turn reads what another writes, so that it vectorises even in place. */
#define INDEPENDENT _Pragma("omp simd")

#if LMO_BITS == 32
typedef float real;
typedef int32_t real_int;
typedef uint32_t real_bits;
#define REAL_MIN FLT_MIN
#define REAL_MAX FLT_MAX
#define REAL_EPSILON FLT_EPSILON
#define MANTISSA_BITS 23
#define NEGLIGIBLE_EXPONENT (-100)
#define NEGLIGIBLE 0x1p-100F
#else
typedef double real;
typedef int64_t real_int;
typedef uint64_t real_bits;
#define REAL_MIN DBL_MIN
#define REAL_MAX DBL_MAX
#define REAL_EPSILON DBL_EPSILON
#define MANTISSA_BITS 52
#define NEGLIGIBLE_EXPONENT (-960)
#define NEGLIGIBLE 0x1p-960
#endif

#if defined(__AVX512F__)
#define VEC_BYTES 64
#elif defined(__AVX2__)
#define VEC_BYTES 32
#else
#define VEC_BYTES 16
#endif

enum {
    LANES = VEC_BYTES / sizeof(real)
};

typedef real vec __attribute__((vector_size(VEC_BYTES)));
typedef real_int vec_mask __attribute__((vector_size(VEC_BYTES))); /* what a comparison gives */
typedef real_bits vec_bits __attribute__((vector_size(VEC_BYTES)));
typedef uint64_t vec_wide __attribute__((vector_size(VEC_BYTES)));
typedef real vec_unaligned __attribute__((vector_size(VEC_BYTES), aligned(sizeof(real))));

INLINE vec vec_splat(real x)
{
    return x - (vec){0};
}

INLINE vec vec_load(const real *from)
{
    return *(const vec_unaligned *)from;
}

INLINE void vec_store(real *to, vec x)
{
    *(vec_unaligned *)to = x;
}

/* Holds x in a register, where the compiler would load it again for each use. */
INLINE vec vec_held(vec x)
{
#ifdef __x86_64__
    __asm__("" : "+v"(x));
#elif defined __aarch64__
    __asm__("" : "+w"(x));
#endif
    return x;
}

/* x where the mask is set, and 0 elsewhere. */
INLINE vec vec_where(vec_mask mask, vec x)
{
    return (vec)(mask & (vec_mask)x);
}

INLINE vec vec_select(vec_mask mask, vec yes, vec no)
{
    return (vec)((mask & (vec_mask)yes) | (~mask & (vec_mask)no));
}

INLINE vec vec_abs(vec x)
{
    return (vec)((vec_bits)x & ~(vec_bits)vec_splat((real)-0.0));
}

/* An instruction set's header defines VEC_REGISTERS and these:
 *
 *   vec_min(a, b), vec_max(a, b)   b where either is NaN
 *   vec_sqrt(x)
 *   vec_sum(x)                     of the lanes
 *   vec_any(mask)
 *   vec_load_first(from, count)    0 <= count <= LANES; the other lanes are 0, and not read
 *   vec_store_first(to, count, x)
 *   vec_multiply_halves(x, factor) the low 32 bits of each wide lane, times a 32-bit factor
 *   vec_zip_low(a, b), vec_zip_high(a, b)     in each 128 bits, a half of a's lanes and b's by
 * turns vec_even_parts(a, b), vec_odd_parts(a, b) every other 128 bits of a, and then of b
 *
 * It may also define faster forms of the steps that elementary.h names. */
#if VEC_BYTES == 64
#include "simd/isa/avx512.h"
#elif VEC_BYTES == 32
#include "simd/isa/avx2.h"
#elif defined __aarch64__
#include "simd/isa/neon.h"
#else
#include "simd/isa/portable.h"
#endif

/* In place: first within each 128 bits, and then those parts as wholes. */
INLINE void vec_transpose(vec rows[LANES])
{
    enum {
        INNER = 16 / sizeof(real),
        PARTS = VEC_BYTES / 16
    };
    vec next[LANES];
    UNROLL
    for (int done = 1; done < INNER; done *= 2) {
        UNROLL
        for (int i = 0; i < LANES; i += 2) {
            const int from = i / INNER * INNER + i % INNER / 2;
            next[i] = vec_zip_low(rows[from], rows[from + INNER / 2]);
            next[i + 1] = vec_zip_high(rows[from], rows[from + INNER / 2]);
        }
        UNROLL
        for (int i = 0; i < LANES; i++)
            rows[i] = next[i];
    }
    UNROLL
    for (int done = 1; done < PARTS; done *= 2) {
        UNROLL
        for (int i = 0; i < LANES / 2; i++) {
            const int from = i + i / INNER * INNER;
            next[i] = vec_even_parts(rows[from], rows[from + INNER]);
            next[i + LANES / 2] = vec_odd_parts(rows[from], rows[from + INNER]);
        }
        UNROLL
        for (int i = 0; i < LANES; i++)
            rows[i] = next[i];
    }
}

INLINE real vec_largest(vec x)
{
    real largest = x[0];
    for (int lane = 1; lane < LANES; lane++)
        largest = x[lane] > largest ? x[lane] : largest;
    return largest;
}

#endif
