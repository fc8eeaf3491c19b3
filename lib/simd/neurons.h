/* The network's forward and backward passes, for a block of neurons on a slab of rows of data.
 *
 * Neurons lie in the vector lanes, so that one loop suits every dimension. A panel holds
 * `panel_width` of them, as one line of that many numbers for each coordinate. */
#ifndef LMO_SIMD_NEURONS_H
#define LMO_SIMD_NEURONS_H

#include "base/array.h"
#include "simd/variants.h"

#include <lmo/network.h>

enum {
    LMO_BLOCK_NEURONS = 128, /* the most in a block */
    LMO_ROW_MULTIPLE = 24,   /* so many rows fill whole register tiles, in every variant */
};

typedef struct lmo_neuron {
    lmo_activation activation;
    int64_t inputs;  /* with the bias, which is the weight of a constant input */
    int64_t outputs; /* at least 1 */
    bool is_plain;   /* its one output weight is 1, and no coordinate of a particle */
} lmo_neuron;

/* The dimension of a particle. */
static inline int64_t lmo_neuron_dimension(lmo_neuron neuron)
{
    return neuron.inputs + (neuron.is_plain ? 0 : neuron.outputs);
}

/* The lines of a panel: input weights, output weights, and those times the particles' weights. */
static inline int64_t lmo_panel_lines(lmo_neuron neuron)
{
    return neuron.inputs + 2 * neuron.outputs;
}

typedef struct lmo_neuron_block {
    lmo_neuron neuron;
    const void *panels;
    int64_t panel_count;
    lmo_array inputs; /* a row may have unread columns at its end */

    /* What forward() leaves for backward(): a line for each row, panel after panel. Both are NULL
     * if there is no backward pass, and a plain neuron needs no activations. */
    void *slopes, *activations;
} lmo_neuron_block;

typedef struct lmo_neuron_loops {
    int64_t panel_width;
    /* Fills the panels for these points. Without `weights`, all are 0. */
    void (*pack)(lmo_neuron neuron, lmo_array points, const double *weights, void *panels);
    /* Writes the block's share of the predictions, rows x outputs, unless that is NULL. */
    void (*forward)(const lmo_neuron_block *block, void *predictions);
    /* From ∂ℓ/∂f, rows x outputs, finds Σⱼ ∂ℓ·∇h: for each panel a line for each coordinate. It
     * writes that to `sums`, or adds it. */
    void (*backward)(const lmo_neuron_block *block, const void *residuals, double *sums, bool add);
    /* gradient = factor·(the total of `count` arrays of sums, which lie `stride` apart) */
    void (*unpack)(lmo_array gradient, double factor, const double *sums, int64_t count,
                   int64_t stride);
} lmo_neuron_loops;

LMO_DECLARE_VARIANTS(lmo_neuron_loops);

#endif
