/* What the command line asks for. */
#ifndef FLOW_OPTIONS_H
#define FLOW_OPTIONS_H

#include "reading.h"
#include "settings.h"

/* A path that was not given is NULL. */
typedef struct options {
    int wants_help, wants_version, quiet, aligns;

    const char *source, *target, *source_weights, *target_weights; /* batches have no target */
    int64_t count;                                                 /* of the points in a summary */
    reading tables;
    task_flags task;

    const char *output, *trace, *plot, *checkpoint, *resume, *save_map, *apply, *keep;
} options;

/* Fills in the defaults, and refuses flags that do not suit the files. It prints the help, if
 * that is asked for. */
bool parse_options(int argc, char **argv, options *given);

#endif
