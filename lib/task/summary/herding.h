/* Choosing among candidates the rows of least MMD, by kernel herding (Chen et al., 2010) and then
 * sweeps of swaps (Dwivedi and Mackey, 2021). */
#ifndef LMO_TASK_SUMMARY_HERDING_H
#define LMO_TASK_SUMMARY_HERDING_H

#include "task/summary/candidates.h"
#include "task/task.h"

/* Writes how often each candidate is chosen, `count` times in all. If `distinct`, that is at most
 * once. It stops after `sweeps`, or one that changes little, and reports to the task. */
lmo_status lmo_herd(lmo_task *task, lmo_radial kernel, const lmo_candidates *candidates,
                    int64_t count, bool distinct, int sweeps, int32_t *uses);

#endif
