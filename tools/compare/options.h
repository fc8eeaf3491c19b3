/* lmo-compare's command line. */
#ifndef COMPARE_OPTIONS_H
#define COMPARE_OPTIONS_H

#include "reading.h"

#include <lmo/lmo.h>

/* Zero leaves a setting to the library. */
typedef struct options {
    const char *paths[2], *plot, *witness;
    reading tables;
    int standardise, no_standardise, kernel, objective, exact;
    double bandwidth, lambda, level;
    int64_t permutations, rank, seed, threads, top;
    int json, fails_if_different, quiet, wants_help, wants_version;
} options;

/* Prints the help if that is asked for. */
bool parse_options(int argc, char **argv, options *given);

#endif
