/** @file
 * Norms and their linear minimization oracles.
 *
 * The oracle is lmo(g; τ) = argmin ⟨g, v⟩ over ‖v‖ ≤ ‖g‖*^τ, where ‖·‖* is the dual norm: the
 * direction of steepest descent, of length 1 for τ = 0 and ‖g‖* for τ = 1. lmo(0; τ) = 0.
 */
#ifndef LMO_NORM_H
#define LMO_NORM_H

#include <lmo/array.h>
#include <lmo/context.h>

LMO_BEGIN_DECLARATIONS

/** A norm on one particle. */
typedef struct lmo_norm lmo_norm;

/** The ℓp norm, for 1 ≤ p ≤ INFINITY, in any dimension. ℓ2 gives gradient descent, ℓ∞ SignGD, and
 * ℓ1 greedy coordinate descent, which takes the first of equal coordinates. */
LMO_API lmo_status lmo_norm_create_lp(lmo_context *context, double p, lmo_norm **out);

/** Gives up the handle. Accepts NULL. */
LMO_API void lmo_norm_destroy(lmo_norm *norm);

/** Writes lmo(g; τ) for each row g of `gradients`, with τ = 0 or 1. `directions` may be the same
 * array. `dual_norms` is N x 1 and optional. */
LMO_API lmo_status lmo_norm_oracle(lmo_norm *norm, int32_t tau, lmo_view gradients,
                                   lmo_span directions, lmo_span dual_norms);

LMO_END_DECLARATIONS

#endif
