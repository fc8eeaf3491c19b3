/* The loop of steps, with its progress bar, trace and checkpoints. */
#ifndef FLOW_RUN_H
#define FLOW_RUN_H

#include "plan.h"

enum {
    TRACE_STEP,
    TRACE_DISTANCE,
    TRACE_COLUMNS
};

/* Goes on from `step`. `trace` gets that step and the last, and those between if the user asked for
 * a trace or a plot. It needs freeing after a failure too. An interrupt is a failure. */
bool run_steps(const problem *task, const plan *legs, int64_t step, table *trace);

#endif
