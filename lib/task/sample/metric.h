/* The Gaussian N(centre, Σ) nearest to the density in Fisher divergence. Σ is the chains' inverse
 * mass matrix, and the integrator follows this Gaussian's part of the motion exactly.
 *
 * Σ = D(I + Uᵀ(Λ - I)U)D, for a diagonal D and orthonormal rows U, which in low dimension are a
 * whole basis. */
#ifndef LMO_TASK_SAMPLE_METRIC_H
#define LMO_TASK_SAMPLE_METRIC_H

#include "task/sample/density.h"

enum {
    LMO_MAX_METRIC_RANK = 256
};

/* What can be done to rows. */
typedef enum lmo_metric_map {
    LMO_METRIC_COVARIANCE, /* a gradient to an acceleration */
    LMO_METRIC_COLOUR,     /* N(0, I) to N(0, Σ) */
    LMO_METRIC_WHITEN,     /* the inverse of that */
    LMO_METRIC_SLOPE,      /* a gradient to that in the whitened variables */
    LMO_METRIC_MAPS
} lmo_metric_map;

typedef struct lmo_metric {
    lmo_context *context;
    double *centre, *scales, *variances; /* the last two are D and Λ */
    lmo_array directions;                /* U */
    lmo_array dense[LMO_METRIC_MAPS];    /* each map as one matrix, in low dimension */
    double widest; /* the largest deviation of the whitened points; 1 for a Gaussian */
    double radius; /* their root mean square length */
} lmo_metric;

/* It starts as N(0, I). lmo_metric_free() applies to zeros, and after a failure. */
lmo_status lmo_metric_create(lmo_context *context, int64_t cols, lmo_metric *out);
void lmo_metric_free(lmo_metric *metric);

/* `to` and `from` lie apart. */
lmo_status lmo_metric_apply(const lmo_metric *metric, lmo_metric_map map, lmo_array to,
                            lmo_array from);

/* The points about the centre, whitened. The two lie apart. */
lmo_status lmo_metric_standardise(const lmo_metric *metric, lmo_array to, lmo_array points);

/* The length of each of those. */
lmo_status lmo_metric_distances(const lmo_metric *metric, lmo_array points, double *distances);

/* log √det Σ */
double lmo_metric_log_volume(const lmo_metric *metric);

/* Fits it to usable states, which need not follow the density. Too few, or numbers too large to
 * square, leave it as it is. */
lmo_status lmo_metric_fit(lmo_metric *metric, lmo_states states);

/* For lmo_metric_fit(), after it has changed D, U or Λ. */
lmo_status lmo_metric_refresh(lmo_metric *metric);

#endif
