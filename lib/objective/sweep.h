/* Rows of data passing through a network in batches: forward, the losses, and back. */
#ifndef LMO_OBJECTIVE_SWEEP_H
#define LMO_OBJECTIVE_SWEEP_H

#include "objective/objective.h"
#include "simd/neurons.h"

/* All is borrowed, and of the neurons' precision. */
typedef struct lmo_examples {
    lmo_loss loss;
    lmo_array inputs, labels;
    const int64_t *picks; /* the rows to visit; NULL for all, in order */
    int64_t count;        /* of the visits */
} lmo_examples;

/* Finds the mean loss, and the evaluation's gradient of it if that is wanted. */
lmo_status lmo_sweep_losses(lmo_context *context, lmo_neuron neuron, lmo_examples examples,
                            const lmo_evaluation *evaluation, double *loss);

/* Writes f(z) for each row of `inputs`, in either precision. The measure is a whole one. */
lmo_status lmo_sweep_predictions(lmo_context *context, lmo_neuron neuron, lmo_measure neurons,
                                 lmo_array inputs, lmo_array predictions);

#endif
