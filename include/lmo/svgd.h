/** @file
 * Stein variational gradient descent (Liu and Wang, 2016), as an objective for any stepper.
 */
#ifndef LMO_SVGD_H
#define LMO_SVGD_H

#include <lmo/kernel.h>
#include <lmo/objective.h>

LMO_BEGIN_DECLARATIONS

/** The field g(z) = Σ aⱼ [k(xⱼ, z) ∇V(xⱼ) − ∇ₓk(xⱼ, z)], against which the particles move toward
 * the law exp(−V). ∇V is the gradient of `potential`, which is shared: usually a callback with
 * V = −log p. The field is the gradient of no function of the particles, so the value is NaN.
 *
 * The kernel is any but energy. A `bandwidth` of 0 follows the particles: it is their median
 * distance over √(2 log(N + 1)), and particles all at one point give #LMO_ERROR_NUMERICAL. */
LMO_API lmo_status lmo_objective_create_svgd(lmo_context *context, lmo_objective *potential,
                                             lmo_kernel_kind kind, double bandwidth,
                                             lmo_objective **out);

LMO_END_DECLARATIONS

#endif
