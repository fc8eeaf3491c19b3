/* Independent jobs on the context's threads, for work that is too small to share among them and too
 * involved for a loop's task: a job may allocate, fail and call the whole library. */
#ifndef LMO_BASE_JOBS_H
#define LMO_BASE_JOBS_H

#include "base/reporter.h"

/* It must use only `context`, and release the handles that it makes there. */
typedef lmo_status lmo_job_fn(void *shared, int64_t index, lmo_context *context);

/* Runs the jobs numbered under `count`, and reports their progress if the reporter has a function.
 * A failure ends the rest, and gives the reporter's context its message. */
lmo_status lmo_run_jobs(lmo_reporter reporter, int64_t count, lmo_job_fn *job, void *shared);

#endif
