/* Choosing among the builds of a hot loop.
 *
 * Each .c file in this folder is compiled once for every instruction set and precision, and fills a
 * table of functions that its header declares. Those functions run on one thread, and never
 * allocate or fail. */
#ifndef LMO_SIMD_VARIANTS_H
#define LMO_SIMD_VARIANTS_H

#include "base/context.h"

#include <lmo/array.h>

/* The table of type `type` for a context's instruction set and a precision. */
#define LMO_LOOPS(type, context, dtype) \
    (((const type *const[][2]){         \
        LMO_ALL_VARIANTS(type)})[(context)->isa - LMO_ISA_PORTABLE][(dtype) == LMO_F64])

#define LMO_DECLARE_VARIANTS(type)                                                                \
    extern const type type##_portable_f32, type##_portable_f64, type##_avx2_f32, type##_avx2_f64, \
        type##_avx512_f32, type##_avx512_f64

#ifdef __x86_64__
#define LMO_ALL_VARIANTS(type) \
    LMO_BOTH(type##_portable), LMO_BOTH(type##_avx2), LMO_BOTH(type##_avx512)
#else
#define LMO_ALL_VARIANTS(type) LMO_BOTH(type##_portable)
#endif
#define LMO_BOTH(prefix)             \
    {                                \
        &prefix##_f32, &prefix##_f64 \
    }

#endif
