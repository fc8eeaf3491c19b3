/* Drawing, judging the draws, and trying harder where that may help.
 *
 * Chains that are nearly good enough run twice as long, and keep every second draw. Chains that are
 * far off, or that diverge, discard their draws and tune again. */
#include "task/sample/sampler.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_RETUNINGS = 2,
    MAX_THINNING = 32
};
static const double MAX_RHAT = 1.01, LEAST_SIZE = 400;
/* The chains follow the rounded density, whose steps would begin to show past this. */
static const double MAX_ROUNDING = 0.5;
/* A divergence turns back an excursion that is worth about one effective sample, so among n of
 * those the share that is missed stays well under the Monte Carlo error while there are few beside
 * √n. */
static const double DIVERGENCES_PER_ROOT = 0.1;
/* The warm-up's share of the work of one attempt, and that attempt's of all that is left. */
static const double WARM_UP_SHARE = 0.25, ATTEMPT_SHARE = 0.9;

typedef struct findings {
    double rhat, size; /* the worst */
    int64_t rhat_col, size_col;
    bool diverges;
    double rounding; /* of the log density */
} findings;

lmo_status lmo_sampler_diagnose(lmo_sampler *self)
{
    if (self->is_diagnosed)
        return LMO_OK;
    if (self->drawn >= LMO_LEAST_DRAWS)
        LMO_TRY(lmo_diagnose(lmo_context_of(self), self->draws, self->chains, self->drawn,
                             self->diagnostics));
    else
        memset(self->diagnostics.data, 0xff, lmo_array_bytes(self->diagnostics)); /* NaN */
    self->is_diagnosed = true;
    return LMO_OK;
}

static findings find_worst(const lmo_sampler *self)
{
    findings worst = {.size = INFINITY};
    for (int64_t col = 0; col < self->draws.cols; col++) {
        double rhat = lmo_array_get(self->diagnostics, LMO_RHAT, col);
        rhat = isnan(rhat) ? (double)INFINITY : rhat; /* no chain moved */
        const double size = fmin(lmo_array_get(self->diagnostics, LMO_BULK_SIZE, col),
                                 lmo_array_get(self->diagnostics, LMO_TAIL_SIZE, col));
        if (rhat > worst.rhat) {
            worst.rhat = rhat;
            worst.rhat_col = col;
        }
        if (size < worst.size) {
            worst.size = size;
            worst.size_col = col;
        }
    }
    const double *levels = self->ensemble.chains.log_density;
    for (int64_t chain = 0; chain < self->chains; chain++)
        worst.rounding = fmax(worst.rounding, fabs(levels[chain]));
    worst.rounding *= self->density.dtype == LMO_F32 ? (double)FLT_EPSILON : DBL_EPSILON;
    worst.diverges = (double)self->divergences > DIVERGENCES_PER_ROOT * sqrt(worst.size);
    return worst;
}

static void explain(lmo_sampler *self, findings worst)
{
    char *text = self->verdict;
    const size_t room = sizeof self->verdict;
    if (worst.rounding > MAX_ROUNDING)
        (void)snprintf(text, room,
                       "the log density is so large that %s rounds it by about %.1g: take a "
                       "constant from it, or use more precision",
                       lmo_dtype_name(self->density.dtype), worst.rounding);
    else if (worst.diverges || lmo_ensemble_is_cut_short(&self->ensemble))
        (void)snprintf(text, room,
                       "the worst R-hat is %.3f, and %" PRId64 " of %" PRId64
                       " transitions diverged: the density bends too sharply, as in a funnel, so "
                       "give its bounds, or write it in other variables, such as non-centred ones",
                       worst.rhat, self->divergences, self->transitions * self->chains);
    else if (worst.rhat > MAX_RHAT)
        (void)snprintf(text, room,
                       "coordinate %" PRId64
                       " has an R-hat of %.3f, over %g: the chains disagree, so take more draws, "
                       "or look for a funnel, several modes or an improper density",
                       worst.rhat_col, worst.rhat, MAX_RHAT);
    else
        (void)snprintf(text, room,
                       "coordinate %" PRId64
                       " has an effective size of %.0f, under %g: take more draws or more chains",
                       worst.size_col, worst.size, LEAST_SIZE);
}

/* Keeps each chain's last draw, and every second one before it. */
static void thin(lmo_sampler *self)
{
    const int64_t kept = self->drawn / 2;
    const size_t bytes = lmo_array_bytes(lmo_array_rows(self->draws, 0, 1));
    for (int64_t chain = 0; chain < self->chains; chain++) {
        char *rows = (char *)self->draws.data + (size_t)(chain * self->wanted) * bytes;
        for (int64_t k = 0; k < kept; k++)
            memcpy(rows + (size_t)k * bytes, rows + (size_t)(2 * k + 1 + self->drawn % 2) * bytes,
                   bytes);
    }
    self->drawn = kept;
    self->thinning *= 2;
}

static void retune(lmo_sampler *self, bool shortens_steps)
{
    lmo_ensemble_retune(&self->ensemble, shortens_steps);
    self->retunings++;
    self->drawn = self->transitions = self->divergences = 0;
    self->total_chance = 0;
    self->thinning = 1;
}

static lmo_status review(lmo_sampler *self)
{
    LMO_TRY(lmo_sampler_diagnose(self));
    const findings worst = find_worst(self);
    if (worst.rhat <= MAX_RHAT && worst.size >= LEAST_SIZE && !worst.diverges &&
        worst.rounding <= MAX_ROUNDING) {
        self->outcome = LMO_OUTCOME_CONVERGED;
        return LMO_OK;
    }
    /* R̂² - 1 and the inverse of the effective size both fall as the inverse of the length. */
    const double shortfall =
        fmax((worst.rhat * worst.rhat - 1) / (MAX_RHAT * MAX_RHAT - 1), LEAST_SIZE / worst.size);
    /* Thinning cannot make the draws worth much more than their number, nor mend rounding. */
    const bool is_hopeless =
        (double)(self->chains * self->wanted) < LEAST_SIZE || worst.rounding > MAX_ROUNDING;
    const bool length_may_do = !is_hopeless && !worst.diverges && self->thinning < MAX_THINNING &&
                               shortfall * (double)self->thinning < MAX_THINNING;
    const bool tuning_may_do =
        !is_hopeless &&
        self->retunings < (lmo_ensemble_is_cut_short(&self->ensemble) ? 1 : MAX_RETUNINGS) &&
        (worst.diverges || self->thinning <= 2);
    if (length_may_do) {
        thin(self);
    } else if (tuning_may_do) {
        retune(self, worst.diverges);
    } else {
        explain(self, worst);
        self->outcome = LMO_OUTCOME_NOT_CONVERGED;
        return LMO_OK;
    }
    self->is_diagnosed = false;
    lmo_task_begin_stage(&self->task, self->task.stage_end,
                         self->task.stage_end + ATTEMPT_SHARE * (1 - self->task.stage_end));
    return LMO_OK;
}

static void record(lmo_sampler *self, double *point)
{
    const lmo_ensemble *ensemble = &self->ensemble;
    self->transitions++;
    for (int64_t chain = 0; chain < self->chains; chain++) {
        self->divergences += ensemble->paths[chain].end == LMO_PATH_DIVERGED;
        self->total_chance += ensemble->paths[chain].chance;
    }
    if (++self->since_drawn < self->thinning)
        return;
    const int64_t cols = self->draws.cols;
    for (int64_t chain = 0; chain < self->chains; chain++) {
        lmo_density_to_user(&self->density, lmo_row(ensemble->chains.points, chain), cols, point);
        for (int64_t col = 0; col < cols; col++)
            lmo_array_set(self->draws, chain * self->wanted + self->drawn, col, point[col]);
    }
    self->drawn++;
    self->since_drawn = 0;
    self->is_diagnosed = false;
}

lmo_status lmo_sampler_run(lmo_task *task, lmo_outcome *outcome)
{
    lmo_sampler *self = (lmo_sampler *)task;
    LMO_SCRATCH(scratch, lmo_context_of(task));
    double *point = lmo_scratch_take(&scratch, self->draws.cols, sizeof *point);
    LMO_TRY(scratch.status);
    if (self->ensemble.index == 0)
        lmo_task_begin_stage(task, 0, ATTEMPT_SHARE);
    while (self->outcome == LMO_OUTCOME_NONE) {
        if (self->drawn == self->wanted) {
            LMO_TRY(review(self));
            continue;
        }
        const bool is_frozen = self->ensemble.phase == LMO_PHASE_FROZEN;
        LMO_TRY(lmo_ensemble_advance(&self->ensemble));
        if (is_frozen)
            record(self, point);
        else
            self->warm_up_calls = self->density.calls;
        const double drawn = (double)self->drawn / (double)self->wanted;
        LMO_TRY(lmo_task_report(task, WARM_UP_SHARE * lmo_ensemble_warmth(&self->ensemble) +
                                          (1 - WARM_UP_SHARE) * drawn));
    }
    *outcome = self->outcome;
    if (task->stage_begin == 1)
        return LMO_OK;
    lmo_task_begin_stage(task, 1, 1);
    return lmo_task_report(task, 1);
}
