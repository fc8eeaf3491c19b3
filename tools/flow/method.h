/* Choosing between exact and fast kernel sums by the size of the input. */
#ifndef FLOW_METHOD_H
#define FLOW_METHOD_H

#include "inputs.h"

/* Zero is exact. */
typedef struct method {
    int64_t step_slices;  /* for the energy kernel's gradient */
    int64_t gauge_slices; /* for its value, which also sums over all pairs of target points */
    double tolerance;     /* for the other kernels */
} method;

method choose_method(const options *given, const inputs *clouds);

#endif
