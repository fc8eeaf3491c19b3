/** @file
 * Weighted sums of objectives, such as MMD plus a confining potential.
 */
#ifndef LMO_SUM_H
#define LMO_SUM_H

#include <lmo/objective.h>

LMO_BEGIN_DECLARATIONS

/** F = Σ `coefficients`[k]·`terms`[k], over `count` ≥ 1 terms with finite coefficients. A term may
 * be a sum itself, and may occur more than once.
 *
 * The sum shares its terms with the caller, so a setting of a term changes the sum too. A tolerance
 * on the sum serves, within it, for each term whose own is less. During a call on the sum, its
 * terms refuse the calls of a callback.
 *
 * F is unknown if any term's value is. In a run each DrMMD adapts its own λ; the monitor reports
 * the least, and steps with τ = 1 shrink as much as any term asks. A sum has no target, so it gets
 * no automatic stepper, and its runs never end as stalled. */
LMO_API lmo_status lmo_objective_create_sum(lmo_context *context, lmo_objective *const *terms,
                                            const double *coefficients, int64_t count,
                                            lmo_objective **out);

LMO_END_DECLARATIONS

#endif
