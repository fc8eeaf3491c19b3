/* Drawing, and trying harder where that may help.
 *
 * Chains that are nearly good enough run longer, and keep every second draw if there is no room for
 * more. Chains that are far off, diverge or stray discard their draws and tune again. Once nothing
 * can help, the draws are completed at little cost. */
#include "task/sample/sampler.h"

#include "base/integer.h"

#include <math.h>

enum {
    MAX_RETUNINGS = 2,
    MAX_THINNING = 32,
    MOST_DRAWS_FOR_EACH_EFFECTIVE = 8,
    LEAST_PREVIEW = 24, /* draws */
    RETUNED_COST = 4,   /* of a transition with shortened steps */
    COSTLY_PATH = 8     /* steps */
};
/* What a run in a funnel is expected to need, over the most transitions that any run may take. */
static const double FUNNEL_TRANSITIONS = 0.125, FUNNEL_CALLS = 8;
/* Of the work of one attempt. */
static const double WARM_UP_SHARE = 0.25;

/* An attempt gets a share of the progress that is left: less if it is likely to be lengthened. */
static void begin_attempt(lmo_sampler *self, double begin)
{
    self->done = 0;
    lmo_task_begin_stage(&self->task, begin, begin + (self->effective ? 0.4 : 0.9) * (1 - begin));
}

/* Keeps each chain's last draw, and every second one before it. */
static void thin(lmo_sampler *self)
{
    const int64_t kept = self->drawn / 2, odd = self->drawn % 2;
    for (int64_t chain = 0; chain < self->chains; chain++)
        for (int64_t k = 0; k < kept; k++) {
            const int64_t to = chain * self->wanted + k, from = to + k + 1 + odd;
            lmo_array_copy(lmo_context_of(self), lmo_array_rows(self->draws, to, to + 1),
                           lmo_array_rows(self->draws, from, from + 1));
            double *statistics = lmo_row(self->statistics, from);
            for (int64_t skipped = k == 0 ? to : from - 1; skipped < from; skipped++)
                statistics[LMO_DIVERGENCES] += lmo_row(self->statistics, skipped)[LMO_DIVERGENCES];
            memcpy(lmo_row(self->statistics, to), statistics, LMO_STATISTICS * sizeof *statistics);
        }
    self->drawn = kept;
    self->thinning *= 2;
    self->is_diagnosed = false;
}

/* The estimate of a large shortfall is rough, so the run at most doubles before the next test. */
static lmo_status lengthen(lmo_sampler *self, lmo_findings found)
{
    if (!self->effective) {
        thin(self);
        return LMO_OK;
    }
    const double by_size = 1.05 * lmo_sampler_least_size(self) / found.size;
    const double factor = fmin(fmax(fmax(by_size, sqrt(found.shortfall)), 1.15), 2);
    int64_t wanted = (int64_t)ceil(factor * (double)self->drawn);
    const double most = MOST_DRAWS_FOR_EACH_EFFECTIVE * lmo_sampler_least_size(self);
    const bool thins = (double)(wanted * self->chains) > most &&
                       wanted / 2 > lmo_max(self->length, LMO_DEFAULT_DRAWS);
    if (thins)
        thin(self);
    return lmo_sampler_reserve(self, thins ? wanted / 2 : wanted);
}

static void retune(lmo_sampler *self, const bool *strays, bool shortens_steps)
{
    lmo_mixture_retune(&self->mixture, strays, shortens_steps);
    self->retunings++;
    self->drawn = self->since_drawn = self->transitions = self->divergences = 0;
    self->total_chance = 0;
    self->thinning = 1;
    self->is_diagnosed = self->is_previewed = false;
}

static bool any_mode(const lmo_sampler *self, bool (*test)(const lmo_ensemble *))
{
    for (int k = 0; k < self->mixture.count; k++)
        if (test(&self->mixture.modes[k]))
            return true;
    return false;
}

/* The transitions past which a chain is taken to be getting nowhere. */
static double most_transitions(const lmo_sampler *self)
{
    if (!self->effective)
        return MAX_THINNING * (double)self->wanted;
    const double share = lmo_sampler_least_size(self) / (double)self->chains;
    return MAX_THINNING * fmax(2 * share, (double)lmo_max(self->length, LMO_DEFAULT_DRAWS));
}

/* Whether there are too many divergences even for the best draws that there is room for. */
static bool has_diverged(const lmo_sampler *self)
{
    const double size = fmax((double)(self->chains * self->wanted), lmo_sampler_least_size(self));
    return (double)self->divergences > lmo_most_divergences(size);
}

/* In a funnel the chains mix slowly, on steps that divergences have made short. Shorter ones only
 * take them deeper into its neck. */
static bool is_funnel(const lmo_sampler *self, lmo_findings found, bool diverges)
{
    const double most = fmax(most_transitions(self), MAX_THINNING * LMO_DEFAULT_DRAWS);
    const double calls =
        (double)(self->density.calls - self->warm_up_calls) * (diverges ? RETUNED_COST : 1);
    return !self->is_insistent && any_mode(self, lmo_ensemble_is_wary) &&
           found.shortfall * (double)self->transitions > FUNNEL_TRANSITIONS * most &&
           found.shortfall * calls > FUNNEL_CALLS * most;
}

/* Before all the draws are there, it acts only on a fault that they could not mend. */
static lmo_status review(lmo_sampler *self)
{
    LMO_SCRATCH(scratch, lmo_context_of(self));
    bool *strays = lmo_scratch_take(&scratch, self->chains, sizeof *strays);
    LMO_TRY(scratch.status);
    lmo_findings found;
    LMO_TRY(lmo_sampler_judge(self, strays, &found));
    const bool is_whole = self->drawn == self->wanted;
    if (self->is_ending || (is_whole && found.fault == LMO_FAULT_NONE)) {
        LMO_TRY(lmo_sampler_explain(
            self, self->is_ending && found.fault != self->lasting.fault ? self->lasting : found));
        self->outcome = self->is_ending ? LMO_OUTCOME_NOT_CONVERGED : LMO_OUTCOME_CONVERGED;
        return LMO_OK;
    }
    self->is_previewed = true;
    const bool is_cut_short = any_mode(self, lmo_ensemble_is_cut_short);
    const bool diverges = has_diverged(self) || (is_whole && found.fault == LMO_FAULT_BENDS);
    const bool has_strays = is_whole && memchr(strays, true, (size_t)self->chains);
    /* Thinning cannot make the draws worth much more than their number, nor mend rounding. */
    const bool is_hopeless =
        (found.fault != LMO_FAULT_NONE && found.fault < LMO_FAULT_BENDS) ||
        (!self->effective && (double)(self->chains * self->wanted) < lmo_sampler_least_size(self));
    const bool may_go_on = !is_hopeless && !is_funnel(self, found, diverges);
    const double spent = (double)self->transitions / most_transitions(self);
    const bool length_may_do = may_go_on && !diverges && fmax(found.shortfall, 1) * spent < 1;
    const bool tuning_may_do = may_go_on && self->retunings < (is_cut_short ? 1 : MAX_RETUNINGS) &&
                               (diverges || has_strays || spent <= 2.0 / MAX_THINNING);
    if (length_may_do && !(has_strays && tuning_may_do)) {
        if (!is_whole)
            return LMO_OK;
        LMO_TRY(lengthen(self, found));
    } else if (tuning_may_do) {
        retune(self, strays, diverges);
    } else {
        self->lasting = found;
        if (!is_hopeless && (diverges || is_cut_short || !may_go_on))
            self->lasting.fault = LMO_FAULT_BENDS;
        self->is_ending = true;
        self->mixture.most_steps = COSTLY_PATH;
        return LMO_OK;
    }
    begin_attempt(self, self->task.stage_end);
    return LMO_OK;
}

/* A costly attempt is also reviewed an eighth of the way through. */
static bool is_review_due(const lmo_sampler *self)
{
    if (self->drawn == self->wanted)
        return true;
    if (self->is_ending || self->drawn < LMO_LEAST_DRAWS)
        return false;
    const int64_t steps = (self->density.calls - self->warm_up_calls) / self->transitions;
    return has_diverged(self) || (!self->is_previewed && steps >= COSTLY_PATH &&
                                  self->drawn >= lmo_max(self->wanted / 8, LEAST_PREVIEW));
}

static void record(lmo_sampler *self, double *point)
{
    const lmo_mixture *mixture = &self->mixture;
    const int64_t cols = self->draws.cols;
    const bool is_first = self->since_drawn == 0, is_kept = ++self->since_drawn == self->thinning;
    int modes[LMO_MAX_MODES];
    lmo_mixture_number_modes(mixture, modes);
    self->transitions++;
    for (int64_t chain = 0; chain < self->chains; chain++) {
        const int64_t row = chain * self->wanted + self->drawn;
        double *statistics = lmo_row(self->statistics, row);
        const bool diverged = mixture->paths[chain].end == LMO_PATH_DIVERGED;
        self->divergences += diverged;
        self->total_chance += mixture->paths[chain].chance;
        statistics[LMO_DIVERGENCES] = (is_first ? 0 : statistics[LMO_DIVERGENCES]) + diverged;
        if (!is_kept)
            continue;
        statistics[LMO_MODE] = modes[mixture->labels[chain]];
        statistics[LMO_LOG_DENSITY] =
            mixture->chains.log_density[chain] -
            lmo_density_to_user(&self->density, lmo_row(mixture->chains.points, chain), cols,
                                point);
        for (int64_t col = 0; col < cols; col++)
            lmo_array_set(self->draws, row, col, point[col]);
    }
    if (!is_kept)
        return;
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
    if (self->outcome == LMO_OUTCOME_NONE && task->stage_end == 1 && !self->is_previewed)
        begin_attempt(self, 0);
    if (self->outcome != LMO_OUTCOME_NONE)
        LMO_TRY(review(self)); /* every run writes its verdict anew */
    while (self->outcome == LMO_OUTCOME_NONE) {
        if (is_review_due(self)) {
            LMO_TRY(review(self));
            continue;
        }
        if (lmo_mixture_is_frozen(&self->mixture)) {
            LMO_TRY(lmo_mixture_advance(&self->mixture));
            record(self, point);
        } else {
            LMO_TRY(lmo_mixture_warm_up(&self->mixture));
            self->warm_up_calls = self->density.calls;
        }
        const double drawn = (double)self->drawn / (double)self->wanted;
        self->done = fmax(self->done, WARM_UP_SHARE * lmo_ensemble_progress(self->mixture.modes) +
                                          (1 - WARM_UP_SHARE) * drawn);
        LMO_TRY(lmo_task_report(task, self->done));
    }
    *outcome = self->outcome;
    if (task->stage_begin == 1)
        return LMO_OK;
    lmo_task_begin_stage(task, 1, 1);
    return lmo_task_report(task, 1);
}
