/* The picture of a run: the result on the target, where the rows went, and the trace. */
#ifndef FLOW_PLOT_H
#define FLOW_PLOT_H

#include "table.h"

#include <lmo/context.h>

typedef struct weighted_points {
    lmo_view points;       /* in the files' units and either precision */
    const double *weights; /* of any sum, or NULL for equal ones */
} weighted_points;

typedef struct picture {
    const table *named; /* for the names of the coordinates */
    weighted_points target, result;
    lmo_view start;  /* where each row of the result began; lmo_view_none() for a summary */
    lmo_view scales; /* 1 x d and positive, that divide the columns; or lmo_view_none() */
    lmo_view trace;  /* rows of a step and a distance */
    const char *distance_name;
} picture;

bool save_plot(const char *path, lmo_context *context, const picture *run);

#endif
