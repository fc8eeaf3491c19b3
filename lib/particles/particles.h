/* The inside of a particles handle. */
#ifndef LMO_PARTICLES_PARTICLES_H
#define LMO_PARTICLES_PARTICLES_H

#include "base/handle.h"
#include "particles/measure.h"

#include <lmo/particles.h>

struct lmo_particles {
    lmo_handle handle;
    /* Its positions are the caller's own if those are dense, and otherwise a copy. Only their shape
     * and precision may be read without lmo_particles_measure(). */
    lmo_measure measure;
    lmo_span wrapped; /* NULL data unless the positions are borrowed */
};

/* The present measure. It fails if the caller has left a non-finite number in a wrapped array. */
lmo_status lmo_particles_measure(const lmo_particles *particles, lmo_measure *out);

/* Replaces the positions by finite ones of the same shape and precision. */
void lmo_particles_move(lmo_particles *particles, lmo_array positions);

#endif
