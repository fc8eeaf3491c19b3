/* The chains, with the settings that they tune for one another.
 *
 * They pass through three phases. While they arrive, each has a step size of its own and climbs
 * greedily. While they tune, they share one, and the metric is fitted to longer and longer blocks
 * of transitions. Then all is frozen, and each is an exact Markov chain. */
#ifndef LMO_TASK_SAMPLE_ENSEMBLE_H
#define LMO_TASK_SAMPLE_ENSEMBLE_H

#include "task/sample/transition.h"

typedef enum lmo_phase {
    LMO_PHASE_ARRIVING,
    LMO_PHASE_TUNING,
    LMO_PHASE_FROZEN
} lmo_phase;

typedef struct lmo_ensemble {
    lmo_density *density;
    uint64_t seed;
    lmo_states chains;
    lmo_metric metric;
    lmo_path *paths; /* of the last transition */
    int64_t index;   /* transitions in all */
    lmo_phase phase;
    int64_t in_phase; /* transitions since it began */

    lmo_states block; /* states for the next fit */
    int64_t block_rows, block_begin, block_end;

    double *own_step_sizes;
    double last_level; /* the mean log density at the last test of arrival */

    int64_t tuning_unit; /* the transitions of the first block */
    double acceptance;   /* the aim */
    double step_size, mean_log_step_size;
    double reach; /* at most 1; shortens paths that would mostly meet a density of zero */
} lmo_ensemble;

/* lmo_ensemble_free() applies to zeros, and after a failure. */
lmo_status lmo_ensemble_create(lmo_density *density, lmo_array start, int64_t chains, uint64_t seed,
                               lmo_ensemble *out);
void lmo_ensemble_free(lmo_ensemble *self);

/* Makes one transition, and learns from it unless the ensemble is frozen. */
lmo_status lmo_ensemble_advance(lmo_ensemble *self);

/* Tunes again from where the chains are, for twice as long, and with shorter steps if asked. */
void lmo_ensemble_retune(lmo_ensemble *self, bool shortens_steps);

/* Whether the steps are so short that a path ends at their limit, before its time is up. */
bool lmo_ensemble_is_cut_short(const lmo_ensemble *self);

/* An estimate of the share of the warm-up that is done. */
double lmo_ensemble_warmth(const lmo_ensemble *self);

#endif
