/* The inside of a summary: a flow that starts at well-chosen rows, and may stay there. */
#ifndef LMO_TASK_SUMMARY_SUMMARY_H
#define LMO_TASK_SUMMARY_SUMMARY_H

#include "task/flow.h"

typedef struct lmo_summary {
    lmo_flow flow;
    int64_t *rows;   /* that it starts at; NULL if they are just a sample */
    lmo_array cells; /* of real rows, in f64 */
} lmo_summary;

/* The share of the work of a summary by new points that goes to choosing its start. */
#define LMO_START_SHARE 0.2

/* Makes the particles, as a flow's class asks; and fits weights to them where they are now. */
lmo_status lmo_summary_start(lmo_flow *self, bool chooses);
lmo_status lmo_summary_weigh(lmo_flow *self);

/* Stretches the flow's points, once their steps are done, in the directions where they fall short
 * of the data's spread. */
lmo_status lmo_summary_spread(lmo_flow *self);

/* A run that release 1.1 saved, which had no categories, ends by that release's methods. */
static inline bool lmo_summary_is_old(const lmo_flow *self)
{
    return !(self->data->schema->uses & LMO_USES_CATEGORIES);
}

#endif
