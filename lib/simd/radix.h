/* A radix sort of real keys that fit the cache. Only this folder's .c files include it.
 *
 * Keys are rounded to an even grid over their range, with many more levels than keys, and two
 * counting passes order the levels. The few levels that are left in disorder are sorted in turn. So
 * f64 costs no more passes than f32, and -0 ties with +0. */
#ifndef LMO_SIMD_RADIX_H
#define LMO_SIMD_RADIX_H

#include "base/integer.h"
#include "simd/vector.h"

enum {
    MAX_DIGIT_BITS = 11,
    SPARE_BITS = 6, /* levels for each key, as a power of two */
    MAX_INSERTION_COUNT = 24
};

/* Each array but the last has room for all the keys, whose differences must not overflow. */
typedef struct radix_sort {
    const real *keys;
    int32_t *levels, *spare;
    int32_t (*cursors)[1 << MAX_DIGIT_BITS]; /* two rows */
} radix_sort;

/* Where a key stands among the levels from 0 to `top`. It never falls as the key rises. Unlike a
 * reciprocal, the division holds for the narrowest span. */
INLINE int32_t level_of(real key, real low, real span, int32_t top)
{
    const real share = (key - low) / span;
    const real raised = share > 0 ? share : 0;
    return (int32_t)((raised < 1 ? raised : 1) * (real)top);
}

/* Turns counts into the places where each kind starts. */
INLINE void accumulate(int32_t *counts, int64_t kinds)
{
    int32_t total = 0;
    for (int64_t kind = 0; kind < kinds; kind++) {
        const int32_t count = counts[kind];
        counts[kind] = total;
        total += count;
    }
}

static inline void sort_by_insertion(const real *keys, int32_t *order, int64_t count)
{
    for (int64_t k = 1; k < count; k++) {
        const int32_t index = order[k];
        int64_t place = k;
        for (; place > 0 && keys[order[place - 1]] > keys[index]; place--)
            order[place] = order[place - 1];
        order[place] = index;
    }
}

/* `is_whole` says that order[k] is k. Returns false if the keys are all equal. */
INLINE bool order_levels(radix_sort sort, int32_t *order, int64_t count, bool is_whole)
{
    real low = REAL_MAX;
    real high = -REAL_MAX;
#pragma omp simd reduction(min : low) reduction(max : high)
    for (int64_t k = 0; k < count; k++) {
        const real key = sort.keys[is_whole ? k : order[k]];
        low = key < low ? key : low;
        high = key > high ? key : high;
    }
    if (!(high - low > 0))
        return false;
    const int bits =
        (int)lmo_min((64 - __builtin_clzll((uint64_t)count) + SPARE_BITS) / 2, MAX_DIGIT_BITS);
    const int32_t digits = 1 << bits;
    INDEPENDENT
    for (int64_t k = 0; k < count; k++) {
        const int64_t index = is_whole ? k : order[k];
        sort.levels[index] = level_of(sort.keys[index], low, high - low, digits * digits - 1);
    }

    int32_t *minor = memset(sort.cursors[0], 0, (size_t)digits * sizeof *minor);
    int32_t *major = memset(sort.cursors[1], 0, (size_t)digits * sizeof *major);
    for (int64_t k = 0; k < count; k++) {
        const int32_t level = sort.levels[is_whole ? k : order[k]];
        minor[level & (digits - 1)]++;
        major[level >> bits]++;
    }
    accumulate(minor, digits);
    accumulate(major, digits);
    for (int64_t k = 0; k < count; k++) {
        const int32_t index = is_whole ? (int32_t)k : order[k];
        sort.spare[minor[sort.levels[index] & (digits - 1)]++] = index;
    }
    for (int64_t k = 0; k < count; k++) {
        const int32_t index = sort.spare[k];
        order[major[sort.levels[index] >> bits]++] = index;
    }
    return true;
}

/* Each level is under a thousandth of the range, which bounds the depth of the recursion. */
static inline void sort_within_levels(const radix_sort *sort, int32_t *order, int64_t count)
{
    const real *keys = sort->keys;
    for (int64_t k = 1; k < count; k++) {
        if (__builtin_expect(keys[order[k - 1]] <= keys[order[k]], true))
            continue;
        const int32_t level = sort->levels[order[k]];
        int64_t begin = k - 1;
        while (begin > 0 && sort->levels[order[begin - 1]] == level)
            begin--;
        while (k + 1 < count && sort->levels[order[k + 1]] == level)
            k++;
        const int64_t length = k + 1 - begin;
        if (length <= MAX_INSERTION_COUNT) {
            sort_by_insertion(keys, order + begin, length);
        } else if (order_levels(*sort, order + begin, length, false)) {
            sort_within_levels(sort, order + begin, length);
        }
    }
}

/* Writes the indices of the keys in rising order, and those of equal keys in their own. */
static inline void sort_keys(radix_sort sort, int32_t *order, int64_t count)
{
    if (order_levels(sort, order, count, true)) {
        sort_within_levels(&sort, order, count);
        return;
    }
    for (int64_t k = 0; k < count; k++)
        order[k] = (int32_t)k;
}

#endif
