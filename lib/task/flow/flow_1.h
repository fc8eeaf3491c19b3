/* Migration from the checkpoints of release 1.0's lmo-flow: lines of text that describe the run,
 * and then its stepper's checkpoint in format 1. */
#ifndef LMO_TASK_FLOW_1_H
#define LMO_TASK_FLOW_1_H

#include "task/flow/flow.h"

#define LMO_FLOW_1_MAGIC "lmo-flow checkpoint 1\n"

/* `bytes` has a terminator past its size. It leaves a flow to release, even after a failure. */
lmo_status lmo_migrate_flow_1(lmo_flow_task *task, const char *bytes, int64_t size, lmo_flow **out);

#endif
