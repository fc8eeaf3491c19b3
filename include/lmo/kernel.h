/** @file
 * Radial kernels, and a bandwidth for them.
 */
#ifndef LMO_KERNEL_H
#define LMO_KERNEL_H

#include <lmo/particles.h>

LMO_BEGIN_DECLARATIONS

/** A kernel and its bandwidth σ. */
typedef struct lmo_kernel lmo_kernel;

/** The kernels, as functions of t = ‖x − y‖₂/σ. Energy and Laplace have a cusp at x = y, where
 * their gradient is 0. */
typedef enum lmo_kernel_kind {
    LMO_KERNEL_ENERGY = 1,   /**< −t. It pulls from any distance; σ only scales it. */
    LMO_KERNEL_GAUSSIAN = 2, /**< exp(−t²/2) */
    LMO_KERNEL_IMQ = 3,      /**< The inverse multiquadric, 1/√(1 + t²) */
    LMO_KERNEL_LAPLACE = 4,  /**< exp(−t) */
    LMO_KERNEL_MATERN32 = 5, /**< (1 + √3t) exp(−√3t) */
    LMO_KERNEL_MATERN52 = 6, /**< (1 + √5t + 5t²/3) exp(−√5t) */
    LMO_KERNEL_KIND_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_kernel_kind;

/** Makes a kernel with a finite bandwidth of at least `DBL_MIN`. */
LMO_API lmo_status lmo_kernel_create(lmo_context *context, lmo_kernel_kind kind, double bandwidth,
                                     lmo_kernel **out);

/** Gives up the handle. Accepts NULL. */
LMO_API void lmo_kernel_destroy(lmo_kernel *kernel);

/** The median heuristic: the median of the non-zero distances between the points of `cloud`, pooled
 * with those of `other` unless that is NULL. Points of weight zero are left out, and other weights
 * are ignored. Past 1,448 points it is the median of 2²⁰ pairs drawn by `seed`. If all points are
 * equal there is no such distance, which is #LMO_ERROR_ARGUMENT. */
LMO_API lmo_status lmo_median_bandwidth(const lmo_particles *cloud, const lmo_particles *other,
                                        uint64_t seed, double *bandwidth);

LMO_END_DECLARATIONS

#endif
