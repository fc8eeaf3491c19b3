/* The two forms of a match, each of which is a class of task. match.c chooses between them. */
#ifndef LMO_TASK_MATCH_MATCH_H
#define LMO_TASK_MATCH_MATCH_H

#include "task/flow.h"

extern const lmo_task_class lmo_match_flow_class;
extern const lmo_flow_class lmo_source_flow;

/* What the classes share. */
#define LMO_MATCH_ENTRIES                                             \
    .name = "a match", .settings = LMO_FLOW_SETTINGS | LMO_TASK_FORM, \
    .prepare = lmo_match_prepare, .load = lmo_match_load

lmo_status lmo_match_prepare(lmo_task *task);
lmo_status lmo_match_load(lmo_task *task, const lmo_saved *saved);

/* The mean square, in the data's units. */
lmo_status lmo_match_displacement(lmo_task *task, double *displacement);

#endif
