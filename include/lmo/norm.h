/** @file
 * Norms and their linear minimization oracles.
 *
 * The oracle is lmo(g; τ) = argmin ⟨g, v⟩ over ‖v‖ ≤ ‖g‖*^τ, where ‖·‖* is the dual norm: the
 * direction of steepest descent, of length 1 for τ = 0 and ‖g‖* for τ = 1. So lmo(g; τ) =
 * −‖g‖*^τ s(g), where s(g) is the unit vector with ⟨g, s⟩ = ‖g‖*. lmo(0; τ) = 0.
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

/** The norms of a matrix G = UΣVᵀ. */
typedef enum lmo_matrix_norm {
    /** The largest singular value. s(G) is UVᵀ over the singular values above max(rows, cols)·ε·σ₁,
     * with the ε of G's precision. */
    LMO_NORM_SPECTRAL = 1,
    LMO_NORM_NUCLEAR = 2, /**< The sum of the singular values. s(G) is u₁v₁ᵀ. */
    LMO_NORM_ROW = 3,     /**< The largest ℓ2 norm of a row. s(G) has unit rows, or zero ones. */
    LMO_NORM_COLUMN = 4,  /**< The same for columns. */
    LMO_MATRIX_NORM_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_matrix_norm;

/** A norm that reads each particle as a row-major `rows` x `cols` matrix. */
LMO_API lmo_status lmo_norm_create_matrix(lmo_context *context, lmo_matrix_norm kind, int64_t rows,
                                          int64_t cols, lmo_norm **out);

/** Scion's norms for a layer's weights (Pethick et al., 2025), and the factor that each puts on
 * s(G). The factors let one step size serve layers of every width. */
typedef enum lmo_scion_norm {
    LMO_SCION_SPECTRAL = 1,              /**< The spectral norm, with √(outputs/inputs). */
    LMO_SCION_ROW = 2,                   /**< The row norm, with 1/√inputs. */
    LMO_SCION_COLUMN = 3,                /**< The column norm, with √outputs. */
    LMO_SCION_SIGN = 4,                  /**< ℓ∞, with 1/inputs. */
    LMO_SCION_BIAS = 5,                  /**< ℓ2, with √outputs. `inputs` must be 1. */
    LMO_SCION_NORM_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_scion_norm;

/** One of Scion's norms on a row-major `outputs` x `inputs` matrix. A radius multiplies its factor.
 */
LMO_API lmo_status lmo_norm_create_scion(lmo_context *context, lmo_scion_norm kind, int64_t outputs,
                                         int64_t inputs, lmo_norm **out);

/** Consecutive coordinates of a particle, and their norm. */
typedef struct lmo_norm_block {
    const lmo_norm *norm; /**< It is copied, with its present settings. */
    int64_t size;         /**< The number of coordinates. */
} lmo_norm_block;

/** The largest of the norms of `count` consecutive blocks: one norm for each layer of a network.
 * s(g) is that of each block, and ‖g‖* the sum of theirs. Block norms nest up to 16 deep. */
LMO_API lmo_status lmo_norm_create_blocks(lmo_context *context, const lmo_norm_block *blocks,
                                          int64_t count, lmo_norm **out);

/** A function of each row of `in`, written to that row of `out`. One call covers all rows, on the
 * calling thread. Both arrays are dense, row-major, of one precision, and apart; `in` is finite. A
 * non-zero return fails the call with #LMO_ERROR_CALLBACK. It may call the library on any handle
 * but those of the call in progress, which refuse. */
typedef int (*lmo_norm_fn)(void *user, lmo_view in, lmo_span out);

/** The user's norm, in any dimension.
 *
 * `steepest` writes s(g), which points along g and not against it. What it writes for g = 0 is
 * ignored. The dual norm is taken to be ⟨g, s⟩. An s that is unwritten or not finite, or has
 * ⟨g, s⟩ ≤ 0, is #LMO_ERROR_NUMERICAL.
 *
 * `primal` writes ‖x‖ to an N x 1 array. It may be NULL, as only lmo_norm_primal() calls it.
 *
 * `user` must outlive the norm, and the steppers and block norms made from it. */
LMO_API lmo_status lmo_norm_create_callback(lmo_context *context, lmo_norm_fn steepest,
                                            lmo_norm_fn primal, void *user, lmo_norm **out);

/** Hands a callback norm its `user`: `destructor` runs when the norm and all its copies, earlier or
 * later, in steppers and block norms are gone. NULL takes `user` back. */
LMO_API lmo_status lmo_norm_set_destructor(lmo_norm *norm, lmo_destructor_fn destructor);

/** Gives up the handle. Accepts NULL. */
LMO_API void lmo_norm_destroy(lmo_norm *norm);

/** Makes the norm ‖·‖/radius, which multiplies s(g) and ‖g‖* by the radius. It is 1 at first. */
LMO_API lmo_status lmo_norm_set_radius(lmo_norm *norm, double radius);

/** How the spectral oracle finds the polar factor UVᵀ. */
typedef enum lmo_polar_method {
    LMO_POLAR_EXACT = 0, /**< By a decomposition, to rounding. The default. */
    /** By Polar Express (Amsel et al., 2025). Singular values from 10⁻³·(Σσ⁴)^¼ up, and so all from
     * 10⁻³‖G‖_F up, go to within the tolerance of 1, apart from rounding. Others may fall short. */
    LMO_POLAR_EXPRESS = 1,
    /** By Muon's five steps (Jordan et al., 2024), for compatibility. They do not converge, and can
     * leave the unit ball by 20%. */
    LMO_POLAR_MUON = 2,
    LMO_POLAR_METHOD_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_polar_method;

/** For a spectral norm. `tolerance` lies between 0 and 1 for #LMO_POLAR_EXPRESS, and is 0 for the
 * other methods. */
LMO_API lmo_status lmo_norm_set_polar_method(lmo_norm *norm, lmo_polar_method method,
                                             double tolerance);

/** #LMO_POLAR_MUON with another Newton-Schulz iteration: `steps`, from 1 to 100, of σ ← aσ + bσ³ +
 * cσ⁵ on G/‖G‖_F. Muon's own is 5 steps of (3.4445, −4.7750, 2.0315). `a` is positive, and
 * coefficients with which a singular value could pass 100 are refused. */
LMO_API lmo_status lmo_norm_set_newton_schulz(lmo_norm *norm, int32_t steps, double a, double b,
                                              double c);

/** Writes lmo(g; τ) for each row g of `gradients`, with τ = 0 or 1. `directions` may be the same
 * array. `dual_norms` is N x 1 and optional. It gets ⟨g, s⟩, which is ‖g‖* as far as s is exact.
 * With τ = 1 or `dual_norms`, a ‖g‖* past the precision's range is #LMO_ERROR_NUMERICAL. */
LMO_API lmo_status lmo_norm_oracle(lmo_norm *norm, int32_t tau, lmo_view gradients,
                                   lmo_span directions, lmo_span dual_norms);

/** Writes ‖x‖ for each row x of `points` to the N x 1 array `norms`. */
LMO_API lmo_status lmo_norm_primal(lmo_norm *norm, lmo_view points, lmo_span norms);

/** The same for ‖g‖*. It is exact whatever the polar method, and counts every singular value. */
LMO_API lmo_status lmo_norm_dual(lmo_norm *norm, lmo_view gradients, lmo_span dual_norms);

LMO_END_DECLARATIONS

#endif
