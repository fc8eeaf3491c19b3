/* Counter-based random numbers (Philox 4x32-10, Salmon et al., 2011). A draw is a function of its
 * stream and index alone, so neither threads nor checkpoints have any generator state to carry. */
#ifndef LMO_BASE_RANDOM_H
#define LMO_BASE_RANDOM_H

#include <Random123/philox.h>
#include <stdint.h>

/* These numbers decide what a seed gives, so they never change. */
typedef enum lmo_purpose {
    LMO_PURPOSE_NOISE = 1,
    LMO_PURPOSE_INJECTION = 2,
    LMO_PURPOSE_MEDIAN = 3,
    LMO_PURPOSE_MINIBATCH = 4,
    LMO_PURPOSE_SLICES = 5,
    LMO_PURPOSE_STATISTICS = 7,
    LMO_PURPOSE_START = 8,
    LMO_PURPOSE_POOL = 9,
    LMO_PURPOSE_DISTANCE = 10,
    LMO_PURPOSE_BINS = 30,
    LMO_PURPOSE_SPLITS = 31,
    LMO_PURPOSE_SCATTER = 40,
    LMO_PURPOSE_MOMENTUM = 41,
    LMO_PURPOSE_METROPOLIS = 42,
    LMO_PURPOSE_STEP_SIZE = 43,
    LMO_PURPOSE_SCOUTS = 44,
    LMO_PURPOSE_MODES = 45,
} lmo_purpose;

typedef struct lmo_stream {
    uint64_t seed;
    lmo_purpose purpose;
    int64_t step;
} lmo_stream;

/* The upper half of a counter. The index is the lower, and the seed the key. */
static inline uint64_t lmo_stream_counter(lmo_stream stream)
{
    return (uint64_t)stream.step << 8 | stream.purpose;
}

/* 128 random bits. */
static inline philox4x32_ctr_t lmo_random_bits(lmo_stream stream, uint64_t index)
{
    const uint64_t when = lmo_stream_counter(stream);
    const philox4x32_ctr_t counter = {
        {(uint32_t)index, (uint32_t)(index >> 32), (uint32_t)when, (uint32_t)(when >> 32)}};
    const philox4x32_key_t key = {{(uint32_t)stream.seed, (uint32_t)(stream.seed >> 32)}};
    return philox4x32(counter, key);
}

/* Uniform on [0, bound), but for a bias of bound/2^64. */
static inline int64_t lmo_random_below(lmo_stream stream, uint64_t index, int64_t bound)
{
    const philox4x32_ctr_t bits = lmo_random_bits(stream, index);
    return (int64_t)(((uint64_t)bits.v[0] << 32 | bits.v[1]) % (uint64_t)bound);
}

/* Uniform on [0, 1). */
static inline double lmo_random_uniform(lmo_stream stream, uint64_t index)
{
    return (double)lmo_random_below(stream, index, (int64_t)1 << 53) * 0x1p-53;
}

#endif
