/** @file
 * Weighted point clouds: the particles that move, and equally a target.
 */
#ifndef LMO_PARTICLES_H
#define LMO_PARTICLES_H

#include <lmo/array.h>
#include <lmo/context.h>

LMO_BEGIN_DECLARATIONS

/** The probability measure Σ aᵢ δ(xᵢ), in the precision of its positions. */
typedef struct lmo_particles lmo_particles;

/** Copies the N x d `positions`, and gives them equal weights. N and d are at least 1. */
LMO_API lmo_status lmo_particles_create(lmo_context *context, lmo_view positions,
                                        lmo_particles **out);

/** Borrows `positions`, so that a stepper moves the caller's own array in place. The array must
 * outlive every use of the particles. The caller may change it between steps. */
LMO_API lmo_status lmo_particles_wrap(lmo_context *context, lmo_span positions,
                                      lmo_particles **out);

/** Gives up the handle. Accepts NULL. */
LMO_API void lmo_particles_destroy(lmo_particles *particles);

/** Copies the N x 1 `weights`, of either precision and any size, scaled to sum to 1. None may be
 * negative, and one must be positive. lmo_view_none() restores equal weights. */
LMO_API lmo_status lmo_particles_set_weights(lmo_particles *particles, lmo_view weights);

/** Copies the positions into an N x d array. */
LMO_API lmo_status lmo_particles_read(const lmo_particles *particles, lmo_span positions);

/** Copies the weights, which sum to 1, into an N x 1 array of either precision. */
LMO_API lmo_status lmo_particles_read_weights(const lmo_particles *particles, lmo_span weights);

/** Replaces the positions by those of an N x d array. */
LMO_API lmo_status lmo_particles_write(lmo_particles *particles, lmo_view positions);

/** N, or 0 for NULL. */
LMO_API int64_t lmo_particles_count(const lmo_particles *particles);

/** d, or 0 for NULL. */
LMO_API int64_t lmo_particles_dimension(const lmo_particles *particles);

/** The precision of the positions, or #LMO_F64 for NULL. */
LMO_API lmo_dtype lmo_particles_dtype(const lmo_particles *particles);

LMO_END_DECLARATIONS

#endif
