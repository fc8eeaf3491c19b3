/* Choosing rows that will get weights, by orthogonal least squares: a pivoted Cholesky
 * factorisation whose every pivot is the candidate that lowers the MMD most once all weights are
 * fitted again. */
#ifndef LMO_TASK_SUMMARY_PIVOTING_H
#define LMO_TASK_SUMMARY_PIVOTING_H

#include "task/summary/candidates.h"
#include "task/task.h"

/* Writes 1 for each of `count` chosen candidates, and 0 for the others. It takes count² operations
 * and 8·count bytes for each candidate, and reports to the task. */
lmo_status lmo_choose_pivots(lmo_task *task, lmo_radial kernel, const lmo_candidates *candidates,
                             int64_t count, int32_t *uses);

#endif
