/** @file
 * An objective of the caller's own, and a check of its gradient.
 */
#ifndef LMO_CALLBACK_H
#define LMO_CALLBACK_H

#include <lmo/objective.h>

LMO_BEGIN_DECLARATIONS

/** What else a gradient callback may ask. It is valid until the callback returns. */
typedef struct lmo_call lmo_call;

/** Writes the Wasserstein gradient of F at the whole measure (`positions`, `weights`), evaluated at
 * each row of `at`. For F = ∫V dμ that is ∇V, with no factor of a weight. `at` is usually the
 * positions, and differs from them under noise injection and in lmo_objective_gradient_at().
 *
 * All arrays are present, dense, row-major and of the particles' precision. The weights sum to 1.
 * `gradient` holds NaN on entry, and a NaN or an infinity left in it is #LMO_ERROR_NUMERICAL.
 * `value` is NULL when F is not wanted, and holds NaN on entry: leaving it so means that F is
 * unknown. A non-zero return fails the call with #LMO_ERROR_CALLBACK, and
 * lmo_context_callback_code() reads it back.
 *
 * One call covers all particles, on the calling thread. It may call the library on any handle but
 * those of the call in progress, which refuse. */
typedef int (*lmo_gradient_fn)(void *user, const lmo_call *call, lmo_view positions,
                               lmo_view weights, lmo_view at, lmo_span gradient, double *value);

/** Makes an objective that calls `gradient` with `user`, which must outlive every use of it. It
 * takes particles of any dimension and precision. */
LMO_API lmo_status lmo_objective_create_callback(lmo_context *context, lmo_gradient_fn gradient,
                                                 void *user, lmo_objective **out);

/** Hands a callback objective its `user`: `destructor` runs when the objective and all that shares
 * it are gone. NULL takes `user` back. */
LMO_API lmo_status lmo_objective_set_destructor(lmo_objective *objective,
                                                lmo_destructor_fn destructor);

/** The number of the step, from 0. It is 0 outside a run, and −1 for NULL. */
LMO_API int64_t lmo_call_step(const lmo_call *call);

/** The stepper's seed, or that of lmo_objective_evaluate_seeded(); otherwise, and for NULL, 0. A
 * callback that draws its random numbers from the seed and the step keeps runs repeatable. */
LMO_API uint64_t lmo_call_seed(const lmo_call *call);

/** The index, among all particles, of the first row of `at`. It is 0 when one process holds them
 * all, and −1 for NULL. */
LMO_API int64_t lmo_call_first_row(const lmo_call *call);

/** Compares any objective's gradient with central differences of its value, in 2Nd evaluations: so
 * use few particles, in f64 if possible, and away from a stationary point.
 *
 * `error` receives the largest difference between aᵢgᵢ and the estimate of ∂F/∂xᵢ, over the largest
 * entry of either; `particle` and `coordinate` receive its place. Each is optional. A right
 * gradient gives about 10⁻⁸ in f64 and 10⁻³ in f32, and a wrong one about 1. A particle of weight
 * zero does not move F, so its gradient goes unchecked.
 *
 * Each coordinate moves by ±`spacing`. With 0 that is chosen from the precision and the cloud's
 * radius; give a shorter one if F bends over a much shorter length than that radius. An objective
 * whose value is unknown gives #LMO_ERROR_UNSUPPORTED. */
LMO_API lmo_status lmo_objective_check_gradient(lmo_objective *objective,
                                                const lmo_particles *particles, double spacing,
                                                double *error, int64_t *particle,
                                                int64_t *coordinate);

LMO_END_DECLARATIONS

#endif
