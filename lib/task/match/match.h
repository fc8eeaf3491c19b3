/* The classes of task that move a source: the two forms of a match, between which match.c chooses,
 * an alignment, and that of many batches. */
#ifndef LMO_TASK_MATCH_MATCH_H
#define LMO_TASK_MATCH_MATCH_H

#include "task/flow.h"

enum {
    LMO_ALIGNMENT_SETTINGS =
        LMO_TASK_SEED | LMO_TASK_UNITS | LMO_TASK_BLUR | LMO_TASK_STEPS | LMO_TASK_PRECISION
};

extern const lmo_task_class lmo_match_flow_class, lmo_batches_class;
extern const lmo_flow_class lmo_source_flow;

/* What the classes share. */
#define LMO_MATCH_ENTRIES                                             \
    .name = "a match", .settings = LMO_FLOW_SETTINGS | LMO_TASK_FORM, \
    .prepare = lmo_match_prepare, .load = lmo_match_load

lmo_status lmo_match_prepare(lmo_task *task);
lmo_status lmo_match_load(lmo_task *task, const lmo_saved *saved);

/* The source's. */
double *lmo_match_weights(const lmo_task *task);

/* What an alignment of batches has found, in place of lmo_task_read_shares()'s two columns. */
lmo_array lmo_batches_shares(const lmo_task *task);

/* The mean square, in the data's units. */
lmo_status lmo_match_displacement(lmo_task *task, double *displacement);

#endif
