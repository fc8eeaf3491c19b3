/* Standard normal numbers. */
#ifndef LMO_SIMD_NORMAL_H
#define LMO_SIMD_NORMAL_H

#include "base/array.h"
#include "base/random.h"
#include "simd/variants.h"

typedef struct lmo_normal_loops {
    /* Fills `out` with the rows from `first_row` on of the stream's endless matrix, which is the
     * same in both precisions but for rounding. The tails end at 6.7 deviations. */
    void (*fill)(lmo_array out, lmo_stream stream, int64_t first_row);
} lmo_normal_loops;

LMO_DECLARE_VARIANTS(lmo_normal_loops);

#endif
