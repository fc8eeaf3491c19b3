/** @file
 * Objectives that measure the distance to a target cloud through a kernel.
 *
 * The target is π = Σ bⱼ δ(yⱼ). Its size M is unrelated to N, while its dimension and precision are
 * those of the particles.
 */
#ifndef LMO_DISCREPANCY_H
#define LMO_DISCREPANCY_H

#include <lmo/kernel.h>
#include <lmo/objective.h>

LMO_BEGIN_DECLARATIONS

/** F = ½ MMD², the maximum mean discrepancy. Its witness is f = Σ aᵢ k(·, xᵢ) − Σ bⱼ k(·, yⱼ), and
 * its gradient ∇f. It needs O((N + M)d) memory. */
LMO_API lmo_status lmo_objective_create_mmd(lmo_context *context, const lmo_kernel *kernel,
                                            const lmo_particles *target, lmo_objective **out);

/** F = ½ DrMMD, the de-regularized MMD of Chen et al. (2024), for λ > 0 and any kernel but energy.
 * Its witness is h = (Σ + λ)⁻¹ f, with Σ the target's covariance operator, and its gradient is
 * (1 + λ)∇h. It tends to MMD as λ grows, and to χ² as λ shrinks.
 *
 * The first evaluation factors the target, in O(M³) time and O(M²) memory. With a tolerance, it
 * factors only to the rank R that the tolerance and the least λ of a run need, in O(MR²) time and
 * O(MR) memory. It is there that a target too large gives #LMO_ERROR_MEMORY, and a λ lost in
 * rounding #LMO_ERROR_NUMERICAL. */
LMO_API lmo_status lmo_objective_create_drmmd(lmo_context *context, const lmo_kernel *kernel,
                                              const lmo_particles *target, double lambda,
                                              lmo_objective **out);

/** Changes DrMMD's λ. An exact factorisation serves every λ; one to a tolerance is made again at
 * the next evaluation. */
LMO_API lmo_status lmo_objective_set_lambda(lmo_objective *objective, double lambda);

/** Caps the rank to which DrMMD factors its target when it has a tolerance, and so its memory of
 * 8·M·rank bytes. If that rank cannot meet the tolerance, evaluation is #LMO_ERROR_NUMERICAL.
 *
 * The default, 0, leaves it to the library, which goes up to M/2, 4,096 or 4 GiB, whichever is
 * least, and past that factors exactly. */
LMO_API lmo_status lmo_objective_set_max_rank(lmo_objective *objective, int64_t max_rank);

/** The rank to which DrMMD has factored its target: M if exactly, and 0 before its first evaluation
 * or for any other objective. */
LMO_API int64_t lmo_objective_rank(const lmo_objective *objective);

/** Lets DrMMD's λ fall as a run closes in: with D the DrMMD and λ₀ the objective's own λ,
 * λₖ₊₁ = λ₀ (Dₖ/D₀)^(1/(1 + regularity)), kept within [least_ratio·λ₀, λ₀]. Steps with τ = 1 shrink
 * with λ, down to a tenth of their size. Both arguments lie in (0, 1]. The usual choice is a
 * regularity of 1 and a least ratio of 0.01; a ratio of 1, the default, holds λ fixed. */
LMO_API lmo_status lmo_objective_set_adaptive_lambda(lmo_objective *objective, double regularity,
                                                     double least_ratio);

/** Sets the floor of the step under adaptive λ: with τ = 1, η is multiplied by the greater of λₖ/λ₀
 * and `ratio`, which lies in [0, 1]. With 1 the step keeps its size, and with 0 it follows λ all
 * the way. The default is 0.1, but 0 for a run that release 1.0 or 1.1 began. */
LMO_API lmo_status lmo_objective_set_least_step_ratio(lmo_objective *objective, double ratio);

/** Writes the witness (f for MMD, h for DrMMD) at each row of `at` to the vector `witness`, and its
 * gradient to `gradient`. Each is optional. The witness is positive where particles are in excess.
 */
LMO_API lmo_status lmo_objective_witness(lmo_objective *objective, const lmo_particles *particles,
                                         lmo_view at, lmo_span witness, lmo_span gradient);

LMO_END_DECLARATIONS

#endif
