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
    lmo_team team;    /* if the measure has one */
};

/* From checked positions. `wrapped` is the same array, or is left out for a copy. */
lmo_status lmo_particles_make(lmo_context *context, lmo_view positions, lmo_span wrapped,
                              lmo_particles **out);

/* The team with which a call on these particles must agree. It is NULL if they are NULL or not
 * split, and in a callback, whose call on them is refused on its own rank. */
lmo_team *lmo_particles_team(const lmo_particles *particles);

lmo_status lmo_check_undivided(const lmo_particles *particles, const char *name);

/* The present measure, or this rank's share of it. It fails if the caller has left a non-finite
 * number in a wrapped array. */
lmo_status lmo_particles_measure(const lmo_particles *particles, lmo_measure *out);

/* lmo_particles_set_weights() for any measure, whose positions are not read. */
lmo_status lmo_measure_set_weights(lmo_context *context, lmo_measure measure, lmo_view weights);

/* Replaces the positions by finite ones of the same shape and precision. */
void lmo_particles_move(lmo_particles *particles, lmo_array positions);

#endif
