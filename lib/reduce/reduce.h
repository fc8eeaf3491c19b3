/* The pair reduction: the one primitive beneath every objective and task over pairs of points.
 *
 * A reduction names a kernel, the points `at` which sums are wanted, the sources that are summed
 * over, and the accuracy permitted. The cheapest method that accepts it runs. The same reduction
 * gives the same bits on any number of threads. */
#ifndef LMO_REDUCE_REDUCE_H
#define LMO_REDUCE_REDUCE_H

#include "base/team.h"
#include "kernel/kernel.h"

#include <float.h>
#include <lmo/approximation.h>

enum {
    LMO_MAX_SOURCES = 4, /* a caller gives at most two; dividing among ranks cuts one in three */
    LMO_MAX_METHODS = 8
};

/* What the methods have prepared for a source whose points never change. It starts as zeros, holds
 * no pointer to the points, and changes no bit of any result. The weights may change between
 * reductions, unless those ask for the energy. */
typedef struct lmo_source_cache {
    double magnitude; /* the largest coordinate in size; 0 until known */
    void *prepared[LMO_MAX_METHODS];
    struct {
        lmo_radial kernel;
        double tolerance;
        int64_t slices;
        double value;
    } energies[2]; /* ΣΣ wᵢwⱼ k(yᵢ, yⱼ), by `in_f64` */
} lmo_source_cache;

/* Frees what it holds, and leaves zeros. */
void lmo_source_cache_clear(lmo_source_cache *cache);

/* Points with weights of either sign. They are borrowed, and exact sums never copy them. */
typedef struct lmo_source {
    lmo_array points;
    const double *weights;
    double factor;           /* on its share of the gradient and of the energy */
    double *potential;       /* receives φ(z) = Σ wⱼ k(z, yⱼ) at each point z; optional */
    lmo_source_cache *cache; /* optional */
} lmo_source;

/* What is permitted. All zeros ask for the exact sum in the points' precision.
 *
 * With a tolerance τ, the sources with a positive factor are the repulsion, and the others the
 * attraction. Their gradients' norms are root mean squares over `at`, with its weights if it is a
 * source, and otherwise with equal ones.
 * - At every point, the gradient's error is at most LMO_TOLERANCE_SHARE·τ times the sum of those
 *   norms. The potentials are then as good as the gradient needed.
 * - In logarithms it instead permits an error of about τ in the logarithm of a term that is two
 *   bandwidths away, and more in a farther one. The report bounds what that comes to.
 * - Without a gradient, a potential's error is at most τ·Σ|wⱼ|. As far as rounding allows, it is
 *   smaller again by the cloud's volume in bandwidths, as the potential itself is. */
typedef struct lmo_accuracy {
    double tolerance;
    int64_t slices; /* of the energy kernel, as in lmo_objective_set_slices() */
    uint64_t seed;  /* with the step, picks the slices */
    int64_t step;
    bool prefers_speed; /* passes over the slices where the exact sum is faster */
    bool in_f64;        /* sums f32 points in f64, on a copy */
} lmo_accuracy;

/* The rest of the tolerance is left for errors in the weights, which DrMMD has. */
#define LMO_TOLERANCE_SHARE 0.5

/* All arrays are finite and of one precision, and all points of one dimension. Every output is
 * optional, and asking for a potential or the energy changes no bit of the gradient. A source whose
 * points are `at` itself costs about half as much, unless it is in logarithms. */
typedef struct lmo_reduction { /* NOLINT(clang-analyzer-optin.performance.Padding): by topic */
    lmo_radial kernel;
    lmo_accuracy accuracy;
    lmo_array at;
    lmo_source sources[LMO_MAX_SOURCES];
    int source_count;
    lmo_array gradient; /* receives Σ factor·∇φ over the sources */

    /* Receives ½ ΣΣ cᵢcⱼ k(yᵢ, yⱼ) ≥ 0 with c = factor·w, over two sources of which the first is
     * `at`. The c must add up to 0. Where f32's rounding would hide it, it is found in f64. */
    double *energy;
    bool energy_is_relative; /* lets a method leave out the second source's own pairs */

    /* Several columns of weights, for one source: given a row cⱼ for each of its points,
     * `column_sums` receives the row Σ wⱼ k(z, yⱼ) cⱼ for each z. */
    lmo_array columns, column_sums;

    /* For one source and the Gaussian kernel: the weights are logarithms, some of which may be -∞,
     * and the sums keep a running maximum, so that they never underflow. The potential is log φ,
     * the gradient factor·∇log φ, and the column sums are divided by φ. An exponent's error is the
     * precision times its terms, log w (less the largest) and ‖z - y‖²/2σ². */
    bool in_logarithms;

    lmo_team *team;             /* ranks that all ask for this, and may share its work; optional */
    lmo_source_cache *at_cache; /* for an `at` that never changes; optional */
} lmo_reduction;

/* The bounds hold at every point, but for rounding, and for the slices' unbiased random error. */
typedef struct lmo_reduction_report {
    lmo_method method;      /* for users to read; the bounds say how accurate it was */
    double potential_error; /* of each source, for each unit of its Σ|wⱼ| */
    double gradient_error;  /* in the Euclidean norm */
    double energy_error;    /* an estimate, which does include rounding */
    bool is_stochastic;
} lmo_reduction_report;

/* `report` is optional. */
lmo_status lmo_reduce(lmo_context *context, const lmo_reduction *reduction,
                      lmo_reduction_report *report);

/* Leaves with the context the working memory of any method that the reduction could take, wherever
 * its points lie, so that a later step need not allocate. */
lmo_status lmo_reduce_reserve(lmo_context *context, const lmo_reduction *reduction);

/* ΣΣ wᵢwⱼ k(yᵢ, yⱼ) of one source, which its cache keeps. Slices come from seed 0. */
lmo_status lmo_source_energy(lmo_context *context, lmo_radial kernel, lmo_accuracy accuracy,
                             lmo_source source, double *energy);

/* About the most that rounding does to a potential, relative to its terms. */
static inline double lmo_rounding_of(const lmo_reduction *reduction)
{
    const bool is_f32 = reduction->at.dtype == LMO_F32 && !reduction->accuracy.in_f64;
    return 4 * (is_f32 ? (double)FLT_EPSILON : DBL_EPSILON);
}

static inline bool lmo_is_at_source(const lmo_reduction *reduction, int source)
{
    const lmo_array points = reduction->sources[source].points;
    return points.data == reduction->at.data && points.rows == reduction->at.rows;
}

#endif
