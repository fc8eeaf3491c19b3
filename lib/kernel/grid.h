/* What lmo_try_grid_sum() promises, for a tolerance τ.
 *
 * The sources with a positive factor are the repulsion, and the others the attraction. Their norms
 * are over `at`, with its weights if it is a source, and otherwise with equal ones.
 *
 * - At every point, the gradient's error is at most LMO_GRID_SHARE·τ times the sum of those norms.
 * - Without a gradient, a potential's error is at most τ·Σ|wⱼ|. As far as rounding allows, it is
 *   smaller again by the cloud's volume in bandwidths, as the potential itself is.
 * - With a gradient, the potentials come from the grid that the gradient needed. */
#ifndef LMO_KERNEL_GRID_H
#define LMO_KERNEL_GRID_H

#include "kernel/sum.h"

/* The rest is left for errors in the weights, which DrMMD has. */
#define LMO_GRID_SHARE 0.5

/* Leaves with the context the working memory of both the grid and the direct sum, since a later
 * step may need either. */
lmo_status lmo_reserve_sum(lmo_context *context, const lmo_sum *sum);

#endif
