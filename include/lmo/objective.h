/** @file
 * Objectives: functions F of a probability measure μ.
 *
 * "Gradient" always means the Wasserstein gradient g = ∇ δF/δμ, a vector field. At a particle of
 * weight aᵢ it is (∂F/∂xᵢ)/aᵢ, so it does not shrink as particles are added.
 */
#ifndef LMO_OBJECTIVE_H
#define LMO_OBJECTIVE_H

#include <lmo/particles.h>

LMO_BEGIN_DECLARATIONS

/** An objective. It keeps its own copy of its kernel, target and data. */
typedef struct lmo_objective lmo_objective;

/** Gives up the handle. Accepts NULL. */
LMO_API void lmo_objective_destroy(lmo_objective *objective);

/** Writes F to `value` and the gradient at each particle to the N x d `gradient`; each is optional.
 * It uses the whole data, the initial λ and seed 0. It advances nothing, so it never alters a run.
 */
LMO_API lmo_status lmo_objective_evaluate(lmo_objective *objective, const lmo_particles *particles,
                                          double *value, lmo_span gradient);

/** lmo_objective_evaluate() with another seed, for an objective that draws random numbers. */
LMO_API lmo_status lmo_objective_evaluate_seeded(lmo_objective *objective,
                                                 const lmo_particles *particles, uint64_t seed,
                                                 double *value, lmo_span gradient);

/** Writes the gradient of F at the measure `particles`, evaluated at each row of `at`. */
LMO_API lmo_status lmo_objective_gradient_at(lmo_objective *objective,
                                             const lmo_particles *particles, lmo_view at,
                                             lmo_span gradient);

/** Permits a faster method, for 0 ≤ tolerance < 1. The gradient is a repulsion minus an attraction;
 * its error, in the weighted ℓ2 norm over particles, stays under `tolerance` times the sum of their
 * norms. The default, 0, is exact to rounding. Any other value also lets the automatic stepper
 * estimate the energy steps of its first phase by slices. */
LMO_API lmo_status lmo_objective_set_tolerance(lmo_objective *objective, double tolerance);

/** Makes each step of a run take its gradient, and the value that it reports, from `rows` ≤ M rows
 * of a network's data or of MMD's target. The stepper's seed and the step's number choose them. The
 * default, 0, uses all rows, as calls outside a run always do.
 *
 * For a network every subset is as likely as any other. MMD draws without replacement from step to
 * step too, so any M draws in a row take each row once, or as often as its weight calls for. */
LMO_API lmo_status lmo_objective_set_minibatch(lmo_objective *objective, int64_t rows);

LMO_END_DECLARATIONS

#endif
