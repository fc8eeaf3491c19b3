/** @file
 * Estimates of the score ∇log μ, for lmo_stepper_set_drift().
 *
 * The score is the gradient of the entropy ∫ log μ dμ. A cloud of points has no density, so each
 * estimator smooths it into one, afresh at every evaluation. It is an objective like any other, for
 * particles of any dimension and precision, and is exact whatever its tolerance.
 */
#ifndef LMO_SCORE_H
#define LMO_SCORE_H

#include <lmo/objective.h>

LMO_BEGIN_DECLARATIONS

/** The score of the Gaussian with the cloud's mean x̄ and covariance Σ = Σᵢ aᵢ(xᵢ − x̄)(xᵢ − x̄)ᵀ:
 * the gradient is −Σ⁻¹(x − x̄), and the value −½ log det(2πeΣ), whose gradient that is. It takes
 * O(Nd²) time, and suits a law with one mode.
 *
 * Particles that lie in a hyperplane, to within rounding, give #LMO_ERROR_NUMERICAL. So there must
 * be more than d of them, and they cannot all start at one point. */
LMO_API lmo_status lmo_objective_create_gaussian_score(lmo_context *context, lmo_objective **out);

/** The score ∇ρ/ρ of the density estimate ρ = Σ aⱼ exp(−‖· − xⱼ‖₂²/(2h²)). It takes O(N²d) time,
 * and stays right far from the cloud, where ρ itself underflows. It is the gradient of no function
 * of the particles, so the value is unknown: NaN. Smoothing biases it, most of all at a particle
 * with no neighbour within a few h, whose score is near 0.
 *
 * h is `bandwidth`. For 0 it follows Silverman's rule, h = s·(4/((d + 2)n))^(1/(d + 4)), where s²
 * is the mean variance of the coordinates and n = 1/Σ aᵢ². Particles that are all at one point then
 * give #LMO_ERROR_NUMERICAL. */
LMO_API lmo_status lmo_objective_create_kde_score(lmo_context *context, double bandwidth,
                                                  lmo_objective **out);

LMO_END_DECLARATIONS

#endif
