/* The modes that are known, the search for more, and the chains that draw from them all.
 *
 * The chains warm up in one mode at a time. Between those, leads climb until they reach a known
 * mode or a peak of their own, where the next warm-up begins. When no lead is left the mixture is
 * frozen, and each chain is an exact Markov chain. */
#ifndef LMO_TASK_SAMPLE_MIXTURE_H
#define LMO_TASK_SAMPLE_MIXTURE_H

#include "task/sample/ensemble.h"

enum {
    LMO_MAX_MODES = 16
};

typedef struct lmo_mixture {
    /* Given. */
    lmo_density *density;
    uint64_t seed;
    int64_t unit;       /* of each ensemble */
    int64_t scouts;     /* the leads that are sent out from each mode */
    int64_t most_steps; /* of a path */

    lmo_ensemble modes[LMO_MAX_MODES + 1];
    int count, scouted;
    bool has_trial;   /* the ensemble after the last mode, which may prove to be no new one */
    bool is_confined; /* it began at a prominent peak, and is kept from leaking out */
    bool has_too_many;
    int64_t visits; /* of its chains to known modes, while it tunes */
    int trials, misses;

    lmo_leads leads;
    int64_t climbed; /* the first so many leads */
    bool are_scouts;

    bool is_settled; /* the chains are in place */
    lmo_states chains;
    int *labels;                /* the mode of each */
    lmo_path *paths;            /* of the last transition */
    int64_t index, frozen_from; /* in transitions */
    /* While they settle: for the paths of each label, the sums of the shares at their ends. */
    double arrivals[LMO_MAX_MODES][LMO_MAX_MODES];
} lmo_mixture;

/* Completes a mixture that has only what is given. Rows of `start` past the chains become leads.
 * lmo_mixture_free() applies to zeros, and after a failure. */
lmo_status lmo_mixture_create(lmo_mixture *self, lmo_array start, int64_t chains);
void lmo_mixture_free(lmo_mixture *self);

static inline bool lmo_mixture_is_frozen(const lmo_mixture *self)
{
    return self->is_settled && self->index >= self->frozen_from;
}

/* Takes a step of the warm-up. After a failed callback, the same step can be taken again. */
lmo_status lmo_mixture_warm_up(lmo_mixture *self);

/* lmo_ensemble_retune() in each mode, from where the chains are, but for those that stray. */
void lmo_mixture_retune(lmo_mixture *self, const bool *strays, bool shortens_steps);

/* Makes one transition of the settled chains. A failure leaves them as they were. */
lmo_status lmo_mixture_advance(lmo_mixture *self);

/* Two fits that overlap are parts of one mode, whatever their peaks. This writes the number by
 * which the user knows each fit's mode, and returns how many those are. */
int lmo_mixture_number_modes(const lmo_mixture *self, int numbers[LMO_MAX_MODES]);

/* Moves each lead uphill, for at most `steps` gradients, and sets its height. A lead is spent if it
 * reaches a known mode, or cannot be in one that matters. A failure changes nothing. */
lmo_status lmo_mixture_climb(lmo_mixture *mixture, int64_t steps);

/* A mode whose log mass seems this much under another's is left out. The estimates grow rougher
 * with the dimension. */
static inline double lmo_negligible(int64_t cols)
{
    return 12 + (double)cols / 4;
}

#endif
