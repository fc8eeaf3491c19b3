/* What the command line asks for. */
#ifndef FLOW_OPTIONS_H
#define FLOW_OPTIONS_H

#include "reading.h"

#include <lmo/lmo.h>
#include <stdbool.h>

/* A path that was not given is NULL, and a number that is left to the data is 0, or -1
 * where 0 could be given. */
typedef struct options {
    int wants_help, wants_version, quiet;

    const char *source, *target, *source_weights, *target_weights;
    int64_t count; /* of the points in a summary */
    int rows, weighted, standardise, no_standardise;
    reading tables;

    int objective; /* an lmo_task_objective */
    int kernel;    /* an lmo_kernel_kind, or 0 for the task's default */
    double bandwidth, lambda, blur;

    int64_t steps, tau, seed;
    double norm, step_size, momentum;

    int precision; /* an lmo_dtype */
    int exact;
    int64_t slices, threads;
    double tolerance;

    const char *output, *trace, *plot, *checkpoint, *resume, *save_map, *apply;
} options;

/* Fills in the defaults, and refuses flags that contradict each other. It prints the help, if
 * that is asked for. */
bool parse_options(int argc, char **argv, options *given);

const char *kernel_name(lmo_kernel_kind kernel);

#endif
