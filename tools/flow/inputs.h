/* The two clouds of a run, read and checked against each other. */
#ifndef FLOW_INPUTS_H
#define FLOW_INPUTS_H

#include "cloud.h"
#include "options.h"

typedef struct inputs {
    cloud source; /* for a summary, a sample of the target */
    cloud target;
} inputs;

/* `clouds` starts zeroed, and needs freeing after a failure too. */
bool load_inputs(const options *given, inputs *clouds);
void inputs_free(inputs *clouds);

#endif
