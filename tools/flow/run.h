/* Running the task, with its progress bar, trace and checkpoints. */
#ifndef FLOW_RUN_H
#define FLOW_RUN_H

#include "job.h"

/* Fills the job's trace, whose first and last rows are the start and the end. With a checkpoint it
 * leaves interrupts deferred, as the last steps are not yet saved. */
bool run_job(job *work);

bool save_checkpoint(const job *work);

#endif
