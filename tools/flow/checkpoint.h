/* A checkpoint file: lines of text that describe the run, and then the library's checkpoint. The
 * library compares the stepper's settings, but knows nothing of the files or the objective. */
#ifndef FLOW_CHECKPOINT_H
#define FLOW_CHECKPOINT_H

#include "plan.h"

bool save_checkpoint(const char *path, const problem *task, const plan *legs, int64_t step);

/* Restores the particles, and the stepper that is to take the next step. */
bool load_checkpoint(const char *path, const problem *task, const plan *legs, int64_t *step);

#endif
