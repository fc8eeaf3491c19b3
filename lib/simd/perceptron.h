/* The network that training gives: an embedding of each variable (Gorishniy et al., 2022), two
 * hidden layers, and a linear term.
 *
 * A row of its inputs has the standard scores, and then a position in each lookup's table: a row's
 * number, plus the share of the way to the next. Its features x are the scores and the embeddings,
 * and its outputs are (g∘x)L + σ(σ((g∘x)A + a)B + b)H + c. */
#ifndef LMO_SIMD_PERCEPTRON_H
#define LMO_SIMD_PERCEPTRON_H

#include "base/array.h"
#include "simd/variants.h"

#include <lmo/network.h>

enum {
    LMO_EMBEDDING = 4,      /* the features that a lookup gives */
    LMO_PASS_ROWS = 132,    /* the most in one pass */
    LMO_ACTIVATION_SILU = 0 /* s/(1 + e⁻ˢ), which only this network has */
};

/* A row of a table. Its parameters multiply an indicator less its mean, times a scale: of the
 * level, or for a number a ramp that rises from the knot before to this one. So a lasso on them
 * prefers a function with few changes. The last row of each table is the indicator of a missing
 * cell. */
typedef struct lmo_knot {
    double variable, value, mean, scale;
} lmo_knot;

typedef struct lmo_lookup {
    int64_t first, count; /* of its knots */
    bool has_ramps;
} lmo_lookup;

typedef struct lmo_perceptron {
    lmo_activation activation;
    int64_t scores, features, width, outputs, lookup_count;
    lmo_lookup *lookups;
    const lmo_knot *knots;
    /* The parameters start with the tables. Then come g, L, H, (a, b, c), A and B, at these places.
     */
    int64_t gains, linear, head, biases, first, second, size;
} lmo_perceptron;

/* The numbers between two rows of a workspace, in an odd number of cache lines. */
static inline int64_t lmo_pass_stride(const lmo_perceptron *self)
{
    return ((2 * self->features + 6 * self->width + self->outputs + 15) / 16 | 1) * 16;
}

typedef struct lmo_pass {
    const lmo_perceptron *network;
    const void *weights; /* folded */
    lmo_array inputs;
    const int64_t *picks; /* of their rows; NULL for the first */
    int64_t count;
    void *workspace;
    double *outputs; /* count x outputs */
} lmo_pass;

typedef struct lmo_perceptron_loops {
    /* Parameters become weights, which are as many: each table holds its embeddings, and L and A
     * hold the gains. The way back turns the weights' gradient into the parameters', in place. */
    void (*fold)(const lmo_perceptron *network, const void *parameters, void *weights);
    void (*unfold)(const lmo_perceptron *network, const void *parameters, void *gradient);

    void (*forward)(const lmo_pass *pass);
    /* After that, with ∂ℓ/∂f in place of the outputs, adds to the weights' gradient. */
    void (*backward)(const lmo_pass *pass, void *gradient);

    /* Moves the tables and g towards 0 by `lasso`, and multiplies L, A and B by `kept`. */
    void (*shrink)(const lmo_perceptron *network, void *parameters, double lasso, double kept);
} lmo_perceptron_loops;

LMO_DECLARE_VARIANTS(lmo_perceptron_loops);

#endif
