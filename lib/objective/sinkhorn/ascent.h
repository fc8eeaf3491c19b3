/* Maximising a smooth concave function by L-BFGS (Nocedal, 1980), from a diagonal metric that the
 * function supplies at each point. */
#ifndef LMO_OBJECTIVE_SINKHORN_ASCENT_H
#define LMO_OBJECTIVE_SINKHORN_ASCENT_H

#include "base/array.h"

typedef struct lmo_iterate {
    double *place;
    double *gradient;
    double *metric; /* times the gradient, it gives a step that is sure to rise */
    double value;
    double error; /* by the function's own measure */
} lmo_iterate;

typedef struct lmo_ascent {
    lmo_status (*evaluate)(void *job, lmo_iterate *iterate); /* fills all but the place */
    void *job;
    int64_t count;
    double value_noise;
    double aim;  /* the error at which to stop */
    double need; /* a larger one, which will do after `easy` evaluations */
    int64_t easy, most;
    bool contracts; /* safe steps alone converge at a steady rate */
} lmo_ascent;

/* Moves `place` uphill, and ends with the safe step. It gives the value and the error before that
 * step, which may be over the need if evaluations ran out or rounding stopped all progress. */
lmo_status lmo_ascend(lmo_context *context, const lmo_ascent *ascent, double *place, double *value,
                      double *error);

#endif
