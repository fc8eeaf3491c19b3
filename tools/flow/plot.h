/* The picture of a run: the result on the target, where the rows went, and the trace. */
#ifndef FLOW_PLOT_H
#define FLOW_PLOT_H

#include "table.h"

#include <lmo/context.h>

/* It shows the columns that the task takes as numbers. */
typedef struct picture {
    const table *target, *source; /* the source is NULL for a summary */
    lmo_view result;              /* by the columns' places */
    const double *weights;        /* of the result, of any sum; or NULL for equal ones */
    lmo_view scales;              /* that divide the result's columns */
    lmo_view trace;               /* rows of a step and a distance */
    const char *distance_name;
} picture;

bool save_plot(const char *path, lmo_context *context, const picture *run);

#endif
