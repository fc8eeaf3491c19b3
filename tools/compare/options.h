/* lmo-compare's command line. */
#ifndef COMPARE_OPTIONS_H
#define COMPARE_OPTIONS_H

#include "reading.h"
#include "settings.h"

typedef struct options {
    const char *paths[2], *plot, *witness;
    reading tables;
    task_flags task;
    int64_t top;
    double fail_above; /* negative for none */
    int independent, json, fails_if_different, quiet, wants_help, wants_version;
} options;

/* Prints the help if that is asked for. */
bool parse_options(int argc, char **argv, options *given);

#endif
