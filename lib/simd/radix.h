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

/* The differences of the keys must not overflow. */
typedef struct radix_sort {
    const real *keys;
    int32_t *levels; /* this and the next have room for all the keys */
    uint32_t *spare;
    int32_t (*cursors)[1 << MAX_DIGIT_BITS]; /* two rows */
    int64_t count;
} radix_sort;

/* Where a key stands among the levels from 0 to `top`, given 0 <= offset <= span. It never falls as
 * the key rises. Unlike a reciprocal, the division holds for the narrowest span. */
INLINE int32_t level_of(real offset, real span, int32_t top)
{
    return (int32_t)(offset / span * (real)top);
}

/* Turns counts into the places where each kind starts. */
INLINE void accumulate(int32_t *counts, int64_t kinds)
{
    int32_t total = 0;
    UNROLL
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

INLINE int bit_length(int64_t count)
{
    return 64 - __builtin_clzll((uint64_t)count);
}

/* Here `is_whole` says that order[k] is k, whatever it holds. Returns false if all are equal. */
INLINE bool find_levels(radix_sort sort, const int32_t *order, int64_t count, bool is_whole,
                        int bits)
{
    vec lows = vec_splat(REAL_MAX);
    vec highs = -lows;
    const int64_t in_vectors = is_whole ? count - count % LANES : 0;
    for (int64_t k = 0; k < in_vectors; k += LANES) {
        lows = vec_min(lows, vec_load(sort.keys + k));
        highs = vec_max(highs, vec_load(sort.keys + k));
    }
    real low = -vec_largest(-lows);
    real high = vec_largest(highs);
    for (int64_t k = in_vectors; k < count; k++) {
        const real key = sort.keys[is_whole ? k : order[k]];
        low = key < low ? key : low;
        high = key > high ? key : high;
    }
    if (!(high - low > 0))
        return false;
    for (int64_t k = 0; k < count; k++) {
        const int64_t index = is_whole ? k : order[k];
        sort.levels[index] = level_of(sort.keys[index] - low, high - low, (1 << bits) - 1);
    }
    return true;
}

/* Between the passes, the major digit travels in the bits that the index leaves free. */
INLINE bool order_levels(radix_sort sort, int32_t *order, int64_t count, bool is_whole)
{
    const int bits = (int)lmo_min(lmo_min((bit_length(count) + SPARE_BITS) / 2, MAX_DIGIT_BITS),
                                  32 - bit_length(sort.count));
    if (!find_levels(sort, order, count, is_whole, 2 * bits))
        return false;
    const uint32_t mask = (1U << bits) - 1;
    int32_t *minor = memset(sort.cursors[0], 0, sizeof *minor << bits);
    int32_t *major = memset(sort.cursors[1], 0, sizeof *major << bits);
    UNROLL
    for (int64_t k = 0; k < count; k++) {
        const uint32_t level = (uint32_t)sort.levels[is_whole ? k : order[k]];
        minor[level & mask]++;
        major[level >> bits]++;
    }
    accumulate(minor, mask + 1);
    accumulate(major, mask + 1);
    UNROLL
    for (int64_t k = 0; k < count; k++) {
        const uint32_t index = (uint32_t)(is_whole ? k : order[k]);
        const uint32_t level = (uint32_t)sort.levels[index];
        sort.spare[minor[level & mask]++] = index << bits | level >> bits;
    }
    UNROLL
    for (int64_t k = 0; k < count; k++) {
        const uint32_t item = sort.spare[k];
        order[major[item & mask]++] = (int32_t)(item >> bits);
    }
    return true;
}

/* The first place after `from` whose key is under the one before it, or else `count`. */
INLINE int64_t find_fall(const real *keys, const int32_t *order, int64_t from, int64_t count)
{
    real previous = keys[order[from]];
    UNROLL
    for (int64_t k = from + 1; k < count; k++) {
        if (keys[order[k]] < previous)
            return k;
        previous = keys[order[k]];
    }
    return count;
}

/* A level is a small part of the range, so the exponent's range bounds the depth of the recursion.
 */
static inline void sort_within_levels(const radix_sort *sort, int32_t *order, int64_t count)
{
    const real *keys = sort->keys;
    for (int64_t k = 0; (k = find_fall(keys, order, k, count)) < count;) {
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
static inline void sort_keys(radix_sort sort, int32_t *order)
{
    if (order_levels(sort, order, sort.count, true)) {
        sort_within_levels(&sort, order, sort.count);
        return;
    }
    for (int64_t k = 0; k < sort.count; k++)
        order[k] = (int32_t)k;
}

#endif
