/** @file
 * The Sinkhorn divergence: optimal transport to a target cloud, seen through a blur.
 */
#ifndef LMO_SINKHORN_H
#define LMO_SINKHORN_H

#include <lmo/objective.h>

LMO_BEGIN_DECLARATIONS

/** F = OT(μ, π) − ½ OT(μ, μ) − ½ OT(π, π) ≥ 0, where OT is entropic transport for the cost
 * ½‖x − y‖² and ε = `blur`² (Feydy et al., 2019). It tends to ½ W₂² as the blur shrinks. A blur of
 * 0 asks for a tenth of the median distance within the target. The gradient is a displacement, so a
 * step of size 1 with τ = 1 takes the particles most of the way. It needs O((N + M)d) memory, and
 * each step of a run starts from the last one's solution.
 *
 * A `reach` of INFINITY moves all of the mass. With a finite one, mass that would have to travel
 * much farther than that stays behind, at a price of reach² times the Kullback-Leibler divergence
 * of each marginal (Séjourné et al., 2019).
 *
 * lmo_objective_set_tolerance() bounds the share of the mass that a plan may misplace, and permits
 * a grid for d ≤ 3. Without one that share is 0.005, and small problems go on to rounding while
 * that is cheap. An evaluation that does not get there is #LMO_ERROR_NUMERICAL. */
LMO_API lmo_status lmo_objective_create_sinkhorn(lmo_context *context, const lmo_particles *target,
                                                 double blur, double reach, lmo_objective **out);

/** The blur of a Sinkhorn divergence, or 0 for any other objective. */
LMO_API double lmo_objective_blur(const lmo_objective *objective);

/** Applies the transport plan without forming it. Given M x k `values`, a row for each point of the
 * target, it writes N x k `means`: for each particle, the mean of those rows over where the plan
 * sends it. One-hot labels give the probability of each class. Both are in the particles'
 * precision. */
LMO_API lmo_status lmo_objective_apply_plan(lmo_objective *objective,
                                            const lmo_particles *particles, lmo_view values,
                                            lmo_span means);

LMO_END_DECLARATIONS

#endif
