/** @file
 * The stepper: one update rule, of which gradient descent, SignGD, Muon and Langevin are settings.
 *
 * At step k = 0, 1, …, with every gradient gᵢ taken at the same measure:
 *
 *     mᵢ ← β mᵢ + (1 − β) gᵢ
 *     xᵢ ← (1 − ηᵢ w) xᵢ + ηᵢ lmo(mᵢ; τ) + √(2 T ηᵢ) ξᵢ,    ξᵢ ~ N(0, I)
 *
 * Settings may change between steps and in any order. Those that contradict each other are refused,
 * with the reason, when a step is asked for. A step is atomic: after a failed one, particles and
 * stepper are as they were before it.
 */
#ifndef LMO_STEPPER_H
#define LMO_STEPPER_H

#include <lmo/norm.h>
#include <lmo/objective.h>

LMO_BEGIN_DECLARATIONS

/** The settings and the state of one descent. */
typedef struct lmo_stepper lmo_stepper;

/** Makes a stepper that moves `particles` along the oracle of `norm`, which it copies, with τ = 0
 * (normalized) or 1. The step size η is constant, and there is no momentum, noise or decay, until
 * they are set. */
LMO_API lmo_status lmo_stepper_create(lmo_context *context, lmo_particles *particles,
                                      const lmo_norm *norm, int32_t tau, double step_size,
                                      lmo_stepper **out);

/** Makes a stepper that chooses its settings from the data, for a run of `steps` steps on
 * `objective`: normalized ℓ2 steps with momentum, whose length falls to a small part of the
 * target's size. A particle that keeps its direction takes longer ones, and a little seeded noise
 * parts those that coincide. A kernel of short range cannot pull from afar, so for those the first
 * half of the steps follow the energy kernel's MMD. Past `steps` the last step size holds.
 *
 * Its first steps are in proportion to the gradient, so it leaves a good start alone. Unless there
 * is a temperature or a weight decay, the last planned step puts back the start if F was lower
 * there.
 *
 * The plan suits that target and kernel, and an objective of another spread or bandwidth is
 * refused. So are a step size, its schedule, adaptive steps and a momentum of 0.
 * lmo_stepper_set_norm() gives it any other norm and τ.
 *
 * A network, a callback or a sum has no target. The lengths then come from the distance between the
 * particles, so start them about as far apart as the details that matter. */
LMO_API lmo_status lmo_stepper_create_auto(lmo_context *context, lmo_particles *particles,
                                           const lmo_objective *objective, int64_t steps,
                                           lmo_stepper **out);

/** Gives up the handle. Accepts NULL. */
LMO_API void lmo_stepper_destroy(lmo_stepper *stepper);

/** @name Running
 * @{ */

/** Takes `steps` more steps, unless the monitor or a stopping rule ends the run. If a step fails,
 * the steps before it stand. Runs add up: 40 steps and then 60 give the bits of 100. A run on
 * another objective than the last starts adaptive λ afresh. */
LMO_API lmo_status lmo_stepper_run(lmo_stepper *stepper, lmo_objective *objective, int64_t steps);

/** Takes one step from N x d Wasserstein gradients that the caller computed. */
LMO_API lmo_status lmo_stepper_step(lmo_stepper *stepper, lmo_view gradients);

/** Refuses the gradients and settings that lmo_stepper_step() would, and changes nothing. With it,
 * several steppers can all be checked before any moves. Under MPI it looks at this rank alone. */
LMO_API lmo_status lmo_stepper_check_step(const lmo_stepper *stepper, lmo_view gradients);

/** lmo_stepper_step() for gradients that lmo_stepper_check_step() has passed, without a second
 * search for NaN and infinity. If they hold one, the step fails or is meaningless. */
LMO_API lmo_status lmo_stepper_step_unchecked(lmo_stepper *stepper, lmo_view gradients);

/** The number of steps taken so far, or 0 for NULL. */
LMO_API int64_t lmo_stepper_steps_taken(const lmo_stepper *stepper);

/** @}
 * @name State that the caller keeps
 * A framework that stores an optimiser's state itself needs no checkpoint. Without adaptive steps
 * or annealing, these two are all the state of steps from given gradients. The automatic stepper
 * refuses both.
 * @{ */

/** Sets the number of the next step, on which its noise and the schedules depend. Step 0 starts
 * from m = 0. */
LMO_API lmo_status lmo_stepper_set_steps_taken(lmo_stepper *stepper, int64_t steps);

/** Borrows a dense, row-major N x d array as the momenta m, for as long as β stays above 0. The
 * caller may give it other finite values between steps. It is updated in place, so a step that is
 * begun and not taken may have advanced it. */
LMO_API lmo_status lmo_stepper_wrap_momenta(lmo_stepper *stepper, lmo_span momenta);

/** @}
 * @name Direction and step size
 * @{ */

/** Replaces the norm by a copy of `norm`, and sets τ = 0 or 1. */
LMO_API lmo_status lmo_stepper_set_norm(lmo_stepper *stepper, const lmo_norm *norm, int32_t tau);

/** Keeps each coordinate between those of `lower` and `upper`, which it copies. Each is 1 x d, may
 * hold infinities, and is left out for no bound on that side. A step ignores the parts of a
 * gradient that lead out of a bound at which the particle lies, and then clips the particle to the
 * bounds. */
LMO_API lmo_status lmo_stepper_set_bounds(lmo_stepper *stepper, lmo_view lower, lmo_view upper);

/** Sets η ≥ 0. With a schedule, it is the value at step 0. */
LMO_API lmo_status lmo_stepper_set_step_size(lmo_stepper *stepper, double step_size);

/** Sets the momentum, 0 ≤ β < 1. It starts from m = 0. It changes the law that noise settles at, so
 * sampling needs β = 0. */
LMO_API lmo_status lmo_stepper_set_momentum(lmo_stepper *stepper, double beta);

/** With `enabled` = 1, the oracle reads β mᵢ + (1 − β) gᵢ, after m is updated. It needs β > 0. */
LMO_API lmo_status lmo_stepper_set_nesterov(lmo_stepper *stepper, int32_t enabled);

/** Sets the decoupled weight decay w ≥ 0. With τ = 0 and w = 1 the step is Scion's constrained
 * (Frank-Wolfe) step, which without noise keeps particles inside the norm's unit ball once they are
 * there. ηᵢ w may not exceed 1. */
LMO_API lmo_status lmo_stepper_set_weight_decay(lmo_stepper *stepper, double decay);

/** The rules of adaptive LMO particle descent (Wu et al., Algorithm 1). S starts at `s_init` and
 * grows, before each step, by the squared norm of the direction vᵢ. */
typedef enum lmo_adaptivity {
    LMO_ADAPTIVE_OFF = 0,          /**< ηᵢ = η */
    LMO_ADAPTIVE_GLOBAL = 1,       /**< S ← S + Σ aᵢ‖vᵢ‖², and ηᵢ = η/√S */
    LMO_ADAPTIVE_PER_PARTICLE = 2, /**< Sᵢ ← Sᵢ + ‖vᵢ‖², and ηᵢ = η/√Sᵢ */
    LMO_ADAPTIVITY_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_adaptivity;

/** Chooses the adaptive rule, and starts S afresh at `s_init` > 0, which #LMO_ADAPTIVE_OFF ignores.
 */
LMO_API lmo_status lmo_stepper_set_adaptive(lmo_stepper *stepper, lmo_adaptivity scope,
                                            double s_init);

/** @}
 * @name Noise
 * @{ */

/** Sets the seed of the noise, and of the objective's random choices. The default is 0. */
LMO_API lmo_status lmo_stepper_set_seed(lmo_stepper *stepper, uint64_t seed);

/** Sets the temperature T ≥ 0, the weight of the entropy. With ℓ2 and τ = 1 the steps are
 * mean-field Langevin dynamics. With other oracles the plain drift optimises, but does not sample
 * the Gibbs measure: see lmo_stepper_set_drift(). */
LMO_API lmo_status lmo_stepper_set_temperature(lmo_stepper *stepper, double temperature);

/** With `enabled` = 1, divides the temperature by log(e + t), where t adds up Σ aᵢηᵢ over the
 * earlier steps (Wu et al., Theorem 15). It needs T > 0, and excludes a schedule for T. */
LMO_API lmo_status lmo_stepper_set_annealing(lmo_stepper *stepper, int32_t enabled);

/** How the entropy enters a step (Wu et al., Algorithm 2). ŝ is an estimate of the score ∇log μ. */
typedef enum lmo_drift {
    LMO_DRIFT_PLAIN = 0,            /**< η lmo(g) + √(2Tη) ξ */
    LMO_DRIFT_SCORE_CORRECTED = 1,  /**< η lmo(g + Tŝ) + ηTŝ + √(2Tη) ξ */
    LMO_DRIFT_DETERMINISTIC = 2,    /**< η lmo(g + Tŝ) */
    LMO_DRIFT_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_drift;

/** Chooses the drift. The score is the gradient of the entropy ∫ log μ dμ, so its estimator is an
 * objective: one of score.h, or a callback. `score` is NULL for the plain drift. The others need
 * T > 0, and rest at the Gibbs measure for any oracle when ŝ is exact. */
LMO_API lmo_status lmo_stepper_set_drift(lmo_stepper *stepper, lmo_drift drift,
                                         lmo_objective *score);

/** Noise injection (Arbel et al., 2019): takes each gradient at xᵢ + `deviation`·ξᵢ. The measure is
 * not perturbed, and no noise enters the update. The default is 0. */
LMO_API lmo_status lmo_stepper_set_injection(lmo_stepper *stepper, double deviation);

/** @}
 * @name Schedules
 * @{ */

/** The settings that can follow a schedule. */
typedef enum lmo_setting {
    LMO_SETTING_STEP_SIZE = 0,        /**< η */
    LMO_SETTING_TEMPERATURE = 1,      /**< T */
    LMO_SETTING_INJECTION = 2,        /**< The deviation of injected noise. */
    LMO_SETTING_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_setting;

/** The ways from a setting's first value to its last. */
typedef enum lmo_schedule {
    LMO_SCHEDULE_CONSTANT = 0,         /**< It stays at the first; the last is ignored. */
    LMO_SCHEDULE_LINEAR = 1,           /**< By equal differences. */
    LMO_SCHEDULE_GEOMETRIC = 2,        /**< By equal ratios. Both ends must be positive. */
    LMO_SCHEDULE_COSINE = 3,           /**< Along half a period of the cosine. */
    LMO_SCHEDULE_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_schedule;

/** Takes a setting from its own value at step 0 to `last` ≥ 0 at step `steps` − 1 ≥ 1, where it
 * stays. For any other path, set the value between runs or from the monitor. */
LMO_API lmo_status lmo_stepper_set_schedule(lmo_stepper *stepper, lmo_setting setting,
                                            lmo_schedule schedule, double last, int64_t steps);

/** @} */

LMO_END_DECLARATIONS

#endif
