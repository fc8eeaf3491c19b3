/* The inside of a training task. */
#ifndef LMO_TASK_TRAIN_TRAIN_H
#define LMO_TASK_TRAIN_TRAIN_H

#include "objective/sweep.h"
#include "task/task.h"
#include "task/train/model.h"

#include <lmo/train.h>
#include <math.h>

/* On the same rows. Their ratio varies far less from batch to batch than either. */
typedef struct lmo_losses {
    double network, constant; /* the second is that of the best constant prediction */
} lmo_losses;

static inline double lmo_relative_loss(lmo_losses losses)
{
    return losses.constant > 0 ? losses.network / losses.constant : (double)NAN;
}

/* The steps shorten slowly while they are held, and then linearly to 0. */
typedef struct lmo_descent {
    lmo_particles *neurons;
    lmo_stepper *stepper;
    int64_t minibatch;
    double decay;          /* the share of its length by which a step draws the neurons in */
    double *surprisals;    /* minus the logarithm of each class's share; NULL for a regression */
    int64_t hold_end, end; /* the steps after the last of each stage */
    int64_t next_review;   /* 0 for none */
    bool has_converged;
    lmo_losses unreviewed; /* sums since the last review */
    double reviewed;       /* the relative loss at that review */
    lmo_losses recent;     /* sums in which older steps count less */
} lmo_descent;

typedef struct lmo_training {
    lmo_task task;
    lmo_array labels;

    lmo_array start; /* the neurons, if they are given */

    /* Preparing fills the rest, but for the encoding's classes. */
    lmo_encoding encoding;
    lmo_row_table table;
    lmo_examples examples; /* encoded, and at the table's places */
    lmo_descent descent;
} lmo_training;

static inline lmo_activation lmo_activation_of(const lmo_training *self)
{
    return self->task.settings.activation ? self->task.settings.activation : LMO_ACTIVATION_RELU;
}

/* Chooses all that was not set. Free what it holds even after a failure. */
lmo_status lmo_descent_start(lmo_training *self);

lmo_status lmo_descent_run(lmo_training *self, lmo_outcome *outcome);

#endif
