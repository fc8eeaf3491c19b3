/* Arithmetic on sizes. */
#ifndef LMO_BASE_INTEGER_H
#define LMO_BASE_INTEGER_H

#include <stdint.h>

static inline int64_t lmo_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t lmo_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t lmo_divide_up(int64_t count, int64_t unit)
{
    return (count + unit - 1) / unit;
}

static inline int64_t lmo_round_up(int64_t count, int64_t unit)
{
    return lmo_divide_up(count, unit) * unit;
}

/* For sizes that are not negative. An overflow gives INT64_MAX, which no allocation accepts. */
static inline int64_t lmo_times(int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

#define LMO_IS_LITTLE_ENDIAN (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

/* Between the processor's order of bytes and that of stored data, either way. */
static inline uint64_t lmo_little_endian(uint64_t word)
{
    return LMO_IS_LITTLE_ENDIAN ? word : __builtin_bswap64(word);
}

#endif
