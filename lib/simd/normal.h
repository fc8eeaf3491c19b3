/* Standard normal numbers, and uniform integers. */
#ifndef LMO_SIMD_NORMAL_H
#define LMO_SIMD_NORMAL_H

#include "base/array.h"
#include "base/random.h"
#include "simd/variants.h"

typedef struct lmo_normal_loops {
    /* Fills `out` with the rows from `first_row` on of the stream's endless matrix, which is the
     * same in both precisions but for rounding. The tails end at 6.7 deviations. */
    void (*fill)(lmo_array out, lmo_stream stream, int64_t first_row);
    /* lmo_random_below() for `count` indices from `first`. */
    void (*fill_below)(int64_t *out, lmo_stream stream, uint64_t first, int64_t count,
                       int64_t bound);
} lmo_normal_loops;

LMO_DECLARE_VARIANTS(lmo_normal_loops);

#endif
