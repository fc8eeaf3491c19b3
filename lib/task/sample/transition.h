/* One transition of Hamiltonian Monte Carlo, for all chains in step. */
#ifndef LMO_TASK_SAMPLE_TRANSITION_H
#define LMO_TASK_SAMPLE_TRANSITION_H

#include "task/sample/metric.h"

typedef enum lmo_path_end {
    LMO_PATH_WHOLE,
    LMO_PATH_DIVERGED, /* its energy rose by over 1,000 */
    LMO_PATH_BLOCKED   /* it met a density of zero */
} lmo_path_end;

typedef struct lmo_path {
    /* Given. */
    const lmo_metric *metric;
    double step_size;
    bool is_leapfrog; /* it does not follow the metric's Gaussian */

    lmo_path_end end;
    double chance; /* of acceptance */
} lmo_path;

typedef struct lmo_transition {
    uint64_t seed;
    int64_t index; /* with the seed, picks the random numbers */
    int64_t steps;
    /* Forgives an error in the energy as far as the path climbed by more than chance would. That
     * breaks detailed balance, and brings chains in from afar. */
    bool is_greedy;
    lmo_path *paths; /* one for each chain */
} lmo_transition;

/* A failure leaves the chains as they were. */
lmo_status lmo_make_transition(lmo_density *density, lmo_transition transition, lmo_states chains);

#endif
