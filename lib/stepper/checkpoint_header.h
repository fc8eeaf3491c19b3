/* The fixed-size start of a checkpoint. docs/checkpoints.md has the format. */
#ifndef LMO_STEPPER_CHECKPOINT_HEADER_H
#define LMO_STEPPER_CHECKPOINT_HEADER_H

#include "stepper/stepper.h"

enum {
    LMO_HEADER_BYTES = 8 * 60
};

/* The numbers that a header restores. The rest of it is compared. */
typedef struct lmo_resumption {
    uint64_t seed;
    lmo_progress progress;
    lmo_plan plan;
} lmo_resumption;

/* `size` is that of the whole checkpoint. */
void lmo_header_write(const lmo_stepper *stepper, int64_t size, unsigned char *bytes);

/* Checks that the header is whole, tells the truth about `size`, and suits the stepper. */
lmo_status lmo_header_read(const lmo_stepper *stepper, int64_t size, const unsigned char *bytes,
                           lmo_resumption *out);

/* A hash of the settings, the stopping rules, the seed and the step. */
uint64_t lmo_stepper_fingerprint(const lmo_stepper *stepper);

#endif
