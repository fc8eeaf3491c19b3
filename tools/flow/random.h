/* Seeded uniform numbers, which POSIX makes the same everywhere. */
#ifndef FLOW_RANDOM_H
#define FLOW_RANDOM_H

#include <stdint.h>
#include <stdlib.h>

typedef struct generator {
    unsigned short state[3];
} generator;

static inline generator seeded(uint64_t seed)
{
    /* The product spreads a small seed over all 48 bits. */
    const uint64_t mixed = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return (generator){{(unsigned short)(mixed >> 16), (unsigned short)(mixed >> 32),
                        (unsigned short)(mixed >> 48)}};
}

/* In [0, 1). */
static inline double uniform(generator *draws)
{
    return erand48(draws->state);
}

#endif
