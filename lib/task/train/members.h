/* Perceptrons as particles. Each is a member of an ensemble, and the objective is their mean loss,
 * so each has the gradient of its own. */
#ifndef LMO_TASK_TRAIN_MEMBERS_H
#define LMO_TASK_TRAIN_MEMBERS_H

#include "objective/objective.h"
#include "objective/sweep.h"
#include "task/train/variables.h"

/* Each member holds out its own stretch of the row table. A step of a run draws a minibatch from
 * the rest, and any other evaluation is of the held-out rows. All is borrowed. */
typedef struct lmo_folds {
    const lmo_perceptron *network;
    lmo_examples examples; /* in the order of the data's rows */
    const lmo_row_table *table;
    double held_share;
    int64_t held_rows, minibatch; /* of each member */
    /* The share of each label that the gradient spreads over all classes. Without it, normalized
     * steps would make a member ever surer of classes that it has parted. */
    double smoothing;
} lmo_folds;

lmo_status lmo_members_objective(lmo_context *context, lmo_folds folds, lmo_objective **out);

/* Writes, in f64, the members' mean output for each row of the cells. A classifier's are
 * probabilities. */
lmo_status lmo_members_predict(const lmo_encoding *encoding, const lmo_perceptron *network,
                               lmo_array members, lmo_array cells, lmo_array outputs);

#endif
