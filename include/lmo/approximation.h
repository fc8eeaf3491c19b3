/** @file
 * Kernel sums in less than N·M, and asking which method ran.
 *
 * The library approximates only when lmo_objective_set_tolerance() or a setter here permits it.
 */
#ifndef LMO_APPROXIMATION_H
#define LMO_APPROXIMATION_H

#include <lmo/objective.h>

LMO_BEGIN_DECLARATIONS

/** The ways to compute a kernel sum. */
typedef enum lmo_method {
    LMO_METHOD_NONE = 0,             /**< The objective has computed none. */
    LMO_METHOD_DIRECT = 1,           /**< Over all pairs. Exact. */
    LMO_METHOD_SORTED = 2,           /**< The energy kernel on a line, by sorting. Exact. */
    LMO_METHOD_SLICED = 3,           /**< The energy kernel, by sorting along random directions. */
    LMO_METHOD_GRID = 4,             /**< The Gaussian kernel on a grid, to the tolerance. */
    LMO_METHOD_NEARBY = 5,           /**< Over the pairs that are near, to the tolerance. */
    LMO_METHOD_DEVICE = 6,           /**< Over all pairs, on the context's device. Exact. */
    LMO_METHOD_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_method;

/** Estimates MMD with the energy kernel from `slices` random directions, at most 2²⁰, in time
 * proportional to slices·(N + M) (Hertrich et al., 2024). The default, 0, is exact, and is all that
 * other objectives accept.
 *
 * The gradient, the value and the witness are unbiased, and their errors fall as slices^(−1/2) or
 * faster. The directions come in orthonormal bases, so a multiple of d is best. They are new for
 * each seed and step, and momentum averages them over a run: a dozen are enough for d = 3. The
 * value is never negative, and vanishes to rounding for equal clouds.
 *
 * For d = 1 sorting is exact, and the library uses it unasked where it is faster. */
LMO_API lmo_status lmo_objective_set_slices(lmo_objective *objective, int64_t slices);

/** The method of the objective's last gradient or value. */
LMO_API lmo_method lmo_objective_method(const lmo_objective *objective);

LMO_END_DECLARATIONS

#endif
