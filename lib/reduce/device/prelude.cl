/* What the device's kernels share. A program is built for one form of sum, which launch.c gives in
 * macros, as only constant sizes let a work-item keep its numbers in registers. */
#if BITS == 64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double4 real4;
#define REAL_MIN DBL_MIN
#define REAL_MAX DBL_MAX
#define fast_exp2 exp2
#define fast_rsqrt rsqrt
#else
typedef float real;
typedef float4 real4;
#define REAL_MIN FLT_MIN
#define REAL_MAX FLT_MAX
#ifdef cl_nv_pragma_unroll /* NVIDIA's built-ins rescale subnormals, at three more instructions */
inline float fast_exp2(float x) { float y; asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x)); return y; }
inline float fast_rsqrt(float x) { float y; asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x)); return y; }
#else
#define fast_exp2 native_exp2
#define fast_rsqrt native_rsqrt
#endif
#endif

#define INLINE static inline __attribute__((always_inline))
#define EACH(i, n) _Pragma("unroll") for (int i = 0; i < (n); i++)
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define ITEM ((int)get_local_id(0))

/* The vectors of simd/profile.h have one lane here. */
typedef real vec;
#define BATCH 1
#define LOG2_E 1.4426950408889634
#define vec_splat(x) ((real)(x))
#define vec_min fmin

INLINE void vec_exp2_each(vec *x, int count)
{
    *x = fast_exp2(*x);
}

INLINE void vec_doubled_roots_each(const vec *x, vec *roots, vec *inverses, int count)
{
    *inverses = 2 * fast_rsqrt(fmax(*x, REAL_MIN));
    *roots = *x * *inverses;
}

/* A frame holds the two factors of the scale, the kernel's rate, and then the centre. */
#define RATE frame[2]
#define LOG2_GAUSSIAN (RATE * RATE * (real)(-LOG2_E / 2)) /* at a square of 1 */

INLINE real scaled(global const real *frame, real x, int axis)
{
    return (x * frame[0] - (PRODUCTS ? frame[3 + axis] * frame[0] : 0)) * frame[1];
}

/* The second axis of a launch cuts the sources into parts, so that few points still fill the
 * device. A part has SLOTS sums for each point: the gradient, the columns, the potential, and in
 * logarithms the power of two that scales those. The points are the fastest index. */
#define POTENTIAL (GRADIENT * D + COLUMNS)
#define SLOTS (POTENTIAL + 2)

