/** @file
 * The mean-field network: a two-layer network whose neurons are the particles.
 *
 * It predicts f(z) = Σ aᵢ h(xᵢ, z). On M inputs zⱼ with labels yⱼ the objective is
 *
 *     F = (1/M) Σⱼ ℓ(f(zⱼ), yⱼ) + (c/2) Σ aᵢ‖xᵢ‖₂²
 *
 * A particle is x = (w, b, u): a weight for each column of the inputs, then the bias if there is
 * one, then a weight for each output if there are any. Its neuron is h(x, z) = u σ(w·z + b).
 */
#ifndef LMO_NETWORK_H
#define LMO_NETWORK_H

#include <lmo/objective.h>

LMO_BEGIN_DECLARATIONS

/** The function σ. */
typedef enum lmo_activation {
    LMO_ACTIVATION_TANH = 1,             /**< tanh(s) */
    LMO_ACTIVATION_SIGMOID = 2,          /**< 1/(1 + e⁻ˢ) */
    LMO_ACTIVATION_RELU = 3,             /**< max(s, 0), with slope 0 at 0 */
    LMO_ACTIVATION_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_activation;

/** The function ℓ. */
typedef enum lmo_loss {
    LMO_LOSS_SQUARED = 1,  /**< ‖f − y‖₂², with a column of labels for each output. */
    LMO_LOSS_LOGISTIC = 2, /**< log(1 + exp(−yf)), for one output and y = ±1. */
    LMO_LOSS_SOFTMAX = 3,  /**< log Σₖ exp(fₖ) − f_y, for classes y = 0 … outputs − 1. */
    LMO_LOSS_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_loss;

/** Makes the network's objective on the M x d `inputs`, for particles of dimension
 * d + `bias` + `outputs`. `bias` is 0 or 1. `outputs` is 0 for the plain neuron, which has one
 * output and no output weight; the softmax loss needs 2 or more.
 *
 * `labels` has M rows and the precision of `inputs`, with a column for each output under the
 * squared loss, and otherwise one column. Memory is linear in the data and in the particles. */
LMO_API lmo_status lmo_objective_create_network(lmo_context *context, lmo_activation activation,
                                                int32_t bias, int64_t outputs, lmo_loss loss,
                                                lmo_view inputs, lmo_view labels,
                                                lmo_objective **out);

/** Sets a network's ridge c ≥ 0, which covers every coordinate of a particle. The default is 0. */
LMO_API lmo_status lmo_objective_set_ridge(lmo_objective *objective, double ridge);

/** Writes a network's f(z) for each row z of `inputs` to that row of `predictions`, which has a
 * column for each output. Under the logistic and softmax losses these are logits. */
LMO_API lmo_status lmo_objective_predict(const lmo_objective *objective,
                                         const lmo_particles *particles, lmo_view inputs,
                                         lmo_span predictions);

LMO_END_DECLARATIONS

#endif
