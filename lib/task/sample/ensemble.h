/* The warm-up of the chains in one mode, and the settings that they tune there for one another.
 *
 * While they arrive, each has a step size of its own and climbs greedily. While they tune, they
 * share one, and the metric is fitted to longer and longer blocks of transitions. Then all is
 * frozen. A chain that strays from the rest moves onto another, and leaves its place as a lead. */
#ifndef LMO_TASK_SAMPLE_ENSEMBLE_H
#define LMO_TASK_SAMPLE_ENSEMBLE_H

#include "task/sample/leads.h"
#include "task/sample/transition.h"

enum {
    LMO_MAX_PATH_STEPS = 256
};

typedef enum lmo_phase {
    LMO_PHASE_ARRIVING,
    LMO_PHASE_TUNING,
    LMO_PHASE_FROZEN
} lmo_phase;

/* Of one chain, in this phase. */
typedef struct lmo_history {
    int rejections;     /* in a row */
    bool has_left_lead; /* after which it only repeats another's history */
} lmo_history;

typedef struct lmo_ensemble {
    lmo_density *density;
    lmo_leads *leads;
    uint64_t seed;
    lmo_states chains;
    lmo_metric metric;
    lmo_path *paths; /* of the last transition */
    int64_t index;   /* transitions in all */
    lmo_phase phase;
    int64_t in_phase; /* transitions since it began */

    lmo_states block; /* states for the next fit */
    int64_t block_rows, block_begin, block_end;

    double level; /* the mean log density of the last block */

    double *own_step_sizes;
    lmo_history *histories;
    bool is_regrouping_due;
    double last_level; /* the mean log density at the last test of arrival */

    int64_t tuning_unit; /* the transitions of the first block */
    double acceptance;   /* the aim */
    double rejection;    /* the recent rate, of paths that follow the Gaussian */
    double step_size, mean_log_step_size;
    double reach; /* at most 1; shortens paths that would mostly meet a density of zero */
} lmo_ensemble;

/* Copies the usable states. The first block of the tuning holds about `unit` states.
 * lmo_ensemble_free() applies to zeros, and after a failure. */
lmo_status lmo_ensemble_create(lmo_density *density, lmo_leads *leads, lmo_states chains,
                               uint64_t seed, int64_t unit, lmo_ensemble *out);
void lmo_ensemble_free(lmo_ensemble *self);

/* Makes one transition of an ensemble that is not frozen, and learns from it. */
lmo_status lmo_ensemble_advance(lmo_ensemble *self);

/* The steps that the transition with this index needs, and a chain's path of so many. */
int64_t lmo_ensemble_steps(const lmo_ensemble *self, int64_t index);
lmo_path lmo_ensemble_path(const lmo_ensemble *self, lmo_transition transition, int64_t row);

/* Moves each chain that strays onto one that does not, if there is one. */
void lmo_ensemble_gather(lmo_ensemble *self, const bool *strays);

/* The logarithm of the mode's mass, up to a constant, were it the metric's Gaussian. */
double lmo_ensemble_log_mass(const lmo_ensemble *self);

/* A log density that the mode does not reach, even if it is far from Gaussian. */
static inline double lmo_ensemble_ceiling(const lmo_ensemble *self)
{
    return self->level + 5 + (double)self->chains.points.cols;
}

/* Tunes again from where the chains are, for twice as long, and with shorter steps if asked. */
void lmo_ensemble_retune(lmo_ensemble *self, bool shortens_steps);

/* Whether the steps are so short that a path ends at their limit, before its time is up. */
bool lmo_ensemble_is_cut_short(const lmo_ensemble *self);

/* Whether divergences have shortened them. */
bool lmo_ensemble_is_wary(const lmo_ensemble *self);

/* An estimate of the share of the warm-up that is done. */
double lmo_ensemble_progress(const lmo_ensemble *self);

#endif
