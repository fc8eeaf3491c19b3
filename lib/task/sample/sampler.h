/* The inside of a sampling task. */
#ifndef LMO_TASK_SAMPLE_SAMPLER_H
#define LMO_TASK_SAMPLE_SAMPLER_H

#include "task/sample/diagnostics.h"
#include "task/sample/ensemble.h"
#include "task/task.h"

typedef struct lmo_sampler {
    lmo_task task;
    lmo_density density;
    lmo_array start; /* f64 */
    int64_t chains, wanted;
    lmo_ensemble ensemble;

    lmo_array draws; /* room for `wanted` rows of each chain, in the user's precision */
    int64_t drawn, thinning, since_drawn;
    lmo_array diagnostics;
    bool is_diagnosed; /* of the draws as they are */

    /* Since the settings were last frozen. */
    int64_t transitions, divergences, warm_up_calls;
    double total_chance;

    int retunings;
    lmo_outcome outcome; /* LMO_OUTCOME_NONE until the work is done */
    char verdict[320];
} lmo_sampler;

lmo_status lmo_sampler_run(lmo_task *task, lmo_outcome *outcome);

/* Brings the diagnostics up to date. */
lmo_status lmo_sampler_diagnose(lmo_sampler *self);

#endif
