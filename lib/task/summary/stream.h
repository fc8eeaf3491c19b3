/* Kernel sums over data that is read a block at a time, so that it is never copied whole. Ranks
 * that share the data exchange only the sums. */
#ifndef LMO_TASK_SUMMARY_STREAM_H
#define LMO_TASK_SUMMARY_STREAM_H

#include "task/flow/flow.h"

/* Writes Σ bⱼ k(z, yⱼ) over all the data, for each row z of `at`. It reports to the task. */
lmo_status lmo_stream_means(lmo_task *task, const lmo_dataset *data, lmo_radial kernel,
                            lmo_array at, double *means);

/* MMD to a flow's target, by minibatches that grow along its run. It borrows the flow, and its
 * value leaves out the target's own energy. */
lmo_status lmo_streamed_mmd_create(const lmo_flow *flow, lmo_objective **out);

#endif
