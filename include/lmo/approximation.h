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
    LMO_METHOD_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_method;

/** The method of the objective's last gradient or value. */
LMO_API lmo_method lmo_objective_method(const lmo_objective *objective);

LMO_END_DECLARATIONS

#endif
