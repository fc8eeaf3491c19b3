/* A layer of neurons at work on batches of data, on the context's threads.
 *
 * Each pass is one parallel loop over a grid: blocks of neurons by slabs of the batch's rows. The
 * shares of the predictions are added in the order of the blocks, and those of the gradient in the
 * order of the slabs. */
#ifndef LMO_OBJECTIVE_LAYER_H
#define LMO_OBJECTIVE_LAYER_H

#include "simd/neurons.h"

typedef struct lmo_layer {
    /* The caller sets these. */
    lmo_neuron neuron;
    lmo_array points;
    const double *weights; /* NULL if it makes no predictions */
    lmo_array gradient;    /* like the points; left out if it takes no backward pass */
    int64_t batch_rows;    /* of the first batch; no other is longer */

    lmo_context *context;
    const lmo_neuron_loops *loops;
    int64_t block_size, blocks, slab_rows, slabs;
    lmo_array panels;              /* a row's worth for each neuron */
    lmo_array slopes, activations; /* the same */
    lmo_array shares;              /* of the predictions: a batch of rows for each block */
    lmo_array sums;                /* of the gradient: a row for each slab */
    bool has_sums;
    lmo_array inputs; /* of the last forward pass */
} lmo_layer;

/* The length of the batches into which to cut `rows` rows, for layers of up to `neurons` neurons.
 * It depends on nothing else, and keeps their memory linear in the size of the particles. */
int64_t lmo_layer_batch_rows(lmo_neuron neuron, lmo_dtype dtype, int64_t neurons, int64_t rows);

/* Takes the layer's memory, and reads its points. */
lmo_status lmo_layer_start(lmo_layer *self, lmo_scratch *scratch);

/* `inputs` may have unread columns at its end, and must last until the backward pass. A layer with
 * weights writes Σ aᵢh(xᵢ, zⱼ) to `predictions`, rows x outputs. */
void lmo_layer_forward(lmo_layer *self, lmo_array inputs, double *predictions);

/* Takes ∂ℓ/∂f for the rows of the last forward pass. */
void lmo_layer_backward(lmo_layer *self, lmo_array residuals);

/* Writes the gradient: factor·Σⱼ ∂ℓⱼ·∇h(x, zⱼ), over the rows of all backward passes. */
void lmo_layer_finish(lmo_layer *self, double factor);

#endif
