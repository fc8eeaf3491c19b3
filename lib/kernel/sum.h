/* The weighted kernel sum: the one primitive beneath MMD, DrMMD and the density score. */
#ifndef LMO_KERNEL_SUM_H
#define LMO_KERNEL_SUM_H

#include "base/team.h"
#include "kernel/kernel.h"

#include <lmo/approximation.h>

/* A caller gives at most two. A divided sum cuts one of those in three. */
enum {
    LMO_MAX_SOURCES = 4
};

/* Points with weights of either sign. Its potential is φ(z) = Σ wⱼ k(z, yⱼ). */
typedef struct lmo_source {
    lmo_array points;
    const double *weights;
    double factor;     /* on its share of the gradient */
    double *potential; /* receives φ at each point of evaluation; optional */
} lmo_source;

/* What the user permits. All zeros ask for the exact sum. */
typedef struct lmo_accuracy {
    double tolerance; /* as in lmo_objective_set_tolerance() */
    int64_t slices;
    uint64_t seed; /* with the step, picks the slices */
    int64_t step;
    bool prefers_speed; /* passes over the slices where the exact sum is faster */
} lmo_accuracy;

/* All arrays are finite, and of one dimension and precision. A source whose points are `at` itself
 * costs about half as much. Asking for a potential changes no bit of the gradient. */
typedef struct lmo_sum {
    lmo_radial kernel;
    lmo_accuracy accuracy;
    lmo_array at;
    lmo_source sources[LMO_MAX_SOURCES];
    int source_count;
    lmo_array gradient; /* receives Σ factor·∇φ over the sources; optional */
    /* Receives ½ ΣΣ cᵢcⱼ k(yᵢ, yⱼ) over all sources, with c = factor·w, which must add up to 0. It
     * is optional, and only for a sum that sorts. */
    double *energy;
    lmo_team *team; /* ranks that all ask for this sum, and may share its work; optional */
} lmo_sum;

static inline bool lmo_is_at_source(const lmo_sum *sum, int source)
{
    const lmo_array points = sum->sources[source].points;
    return points.data == sum->at.data && points.rows == sum->at.rows;
}

lmo_status lmo_kernel_sum(lmo_context *context, const lmo_sum *sum, lmo_method *method);

/* Whether its method is LMO_METHOD_SORTED or LMO_METHOD_SLICED, whatever results it asks for. */
bool lmo_sum_sorts(const lmo_sum *sum);

/* The methods that it chooses among. One that declines a sum gives LMO_METHOD_NONE. */
lmo_status lmo_direct_sum(lmo_context *context, const lmo_sum *sum);
lmo_status lmo_divided_sum(lmo_context *context, const lmo_sum *sum);
lmo_status lmo_sliced_sum(lmo_context *context, const lmo_sum *sum);
lmo_status lmo_try_grid_sum(lmo_context *context, const lmo_sum *sum, lmo_method *method);

/* Leaves the direct sum's working memory with the context, untouched, for a later step. */
lmo_status lmo_reserve_direct_sum(lmo_context *context, const lmo_sum *sum);

#endif
