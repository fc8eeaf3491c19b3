/* The private seam between liblmo and a companion that splits particles over processes. The two are
 * built and installed together, so nothing here is a promise to users. */
#ifndef LMO_BASE_COLLECTIVES_H
#define LMO_BASE_COLLECTIVES_H

#include <lmo/particles.h>
#include <stdbool.h>

/* Each operation works in place, and returns 0 or the transport's error code. */
typedef struct lmo_collectives {
    int32_t rank, size;
    int64_t communicator;
    bool (*is_running)(void); /* if not, the operations would end the process */
    /* The sum over ranks, or the maximum. */
    int (*reduce)(int64_t communicator, double *values, int count, bool maximum);
    /* Rank r has counts[r] rows, from row offsets[r]. */
    int (*gather)(int64_t communicator, void *rows, int row_bytes, const int *counts,
                  const int *offsets);
    int (*broadcast)(int64_t communicator, void *bytes, int count, int root);
    void (*release)(int64_t communicator);
} lmo_collectives;

/* Makes this rank's share of the particles, collectively. It takes over the communicator, even if
 * it fails. `refusal` is NULL, or the reason that there is no communicator, to be reported. */
LMO_API lmo_status lmo_private_split_particles(lmo_context *context,
                                               const lmo_collectives *collectives,
                                               const char *refusal, lmo_span positions, bool wraps,
                                               lmo_particles **out);

#endif
