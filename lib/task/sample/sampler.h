/* The inside of a sampling task. */
#ifndef LMO_TASK_SAMPLE_SAMPLER_H
#define LMO_TASK_SAMPLE_SAMPLER_H

#include "task/sample/diagnostics.h"
#include "task/sample/mixture.h"
#include "task/task.h"

enum {
    LMO_DEFAULT_DRAWS = 200,
    LMO_DEFAULT_LEAST_SIZE = 400
};

/* The columns of the statistics of each draw. */
enum {
    LMO_LOG_DENSITY,
    LMO_DIVERGENCES, /* since the draw before */
    LMO_MODE,
    LMO_STATISTICS
};

/* Why draws cannot be used, from the gravest. */
typedef enum lmo_fault {
    LMO_FAULT_NONE,
    LMO_FAULT_MANY_MODES,
    LMO_FAULT_ROUNDED_DENSITY,
    LMO_FAULT_ROUNDED_COORDINATE,
    LMO_FAULT_BENDS,
    LMO_FAULT_RHAT,
    LMO_FAULT_STRAY,
    LMO_FAULT_SIZE
} lmo_fault;

typedef struct lmo_findings {
    lmo_fault fault;
    double rhat, size;                     /* the worst */
    double shortfall;                      /* how many times as long the run should be, by R̂ */
    double rounding;                       /* of the log density */
    int64_t stray, stray_col, rounded_col; /* each -1 for none */
} lmo_findings;

typedef struct lmo_sampler {
    lmo_task task;
    lmo_density density;
    lmo_array start;                                 /* f64 */
    int64_t given_chains, length, effective, scouts; /* as set; otherwise 0, or -1 for the scouts */
    lmo_mixture mixture;

    lmo_array draws;      /* room for `wanted` rows of each chain, in the user's precision */
    lmo_array statistics; /* the same rows, in f64 */
    int64_t chains, wanted, drawn, thinning, since_drawn;
    lmo_array diagnostics;
    bool is_diagnosed; /* of the draws as they are */

    /* Since the settings were last frozen. */
    int64_t transitions, divergences, warm_up_calls;
    double total_chance;

    int retunings;
    bool is_previewed, is_ending;
    bool is_insistent;    /* it was asked to go on after it had given up */
    lmo_findings lasting; /* those that ended the attempts */
    double done;          /* the share of this attempt */
    lmo_outcome outcome;  /* LMO_OUTCOME_NONE until the work is done */
} lmo_sampler;

static inline double lmo_sampler_least_size(const lmo_sampler *self)
{
    return (double)(self->effective ? self->effective : LMO_DEFAULT_LEAST_SIZE);
}

/* Makes room for `wanted` draws of each chain, which is at least as many as there are. */
lmo_status lmo_sampler_reserve(lmo_sampler *self, int64_t wanted);

lmo_status lmo_sampler_run(lmo_task *task, lmo_outcome *outcome);

/* Brings the diagnostics up to date. */
lmo_status lmo_sampler_diagnose(lmo_sampler *self);

/* The most divergences that draws of this effective size may have. */
double lmo_most_divergences(double size);

/* Tests the draws, and marks each stray that a longer run would not mend. */
lmo_status lmo_sampler_judge(lmo_sampler *self, bool *strays, lmo_findings *out);

/* Its test of each chain against the others, which also sees a coordinate that rounding spoils. */
lmo_status lmo_sampler_find_strays(const lmo_sampler *self, bool *strays, lmo_findings *found);

/* Writes the verdict. */
lmo_status lmo_sampler_explain(lmo_sampler *self, lmo_findings found);

#endif
