/** @file
 * Saving a run, and resuming it with the same bits.
 *
 * A checkpoint holds the particles with their weights, the momentum, the adaptive accumulators, the
 * step, the seed, adaptive λ and the automatic stepper's plan. To resume, make the objective and
 * the stepper as before, and load. Every later release opens it, on any platform.
 */
#ifndef LMO_CHECKPOINT_H
#define LMO_CHECKPOINT_H

#include <lmo/stepper.h>

LMO_BEGIN_DECLARATIONS

/** The bytes in a checkpoint of this stepper, or 0 for NULL. Only a change of settings alters it,
 * or the first step on an objective that keeps arrays as its state.
 */
LMO_API int64_t lmo_stepper_checkpoint_size(const lmo_stepper *stepper);

/** Writes a checkpoint to the start of `buffer`, which has room for `capacity` bytes. */
LMO_API lmo_status lmo_stepper_save(const lmo_stepper *stepper, void *buffer, int64_t capacity);

/** Restores the stepper and its particles from the `size` bytes of a checkpoint. One of another
 * shape, precision, norm or setting is #LMO_ERROR_ARGUMENT, and the message has the difference; a
 * damaged one is #LMO_ERROR_FORMAT. The objective, the monitor and the stopping rules are neither
 * saved nor compared. */
LMO_API lmo_status lmo_stepper_load(lmo_stepper *stepper, const void *buffer, int64_t size);

/** Saves to a new file beside `path`, flushes it to disk and renames it into place, so that a kill
 * or a full disk leaves an earlier checkpoint whole. */
LMO_API lmo_status lmo_stepper_save_file(const lmo_stepper *stepper, const char *path);

/** lmo_stepper_load() from a file. */
LMO_API lmo_status lmo_stepper_load_file(lmo_stepper *stepper, const char *path);

LMO_END_DECLARATIONS

#endif
