/* The warm-up of a mixture: which mode or lead is worked on next. */
#include "task/sample/mixture.h"

#include "base/integer.h"
#include "linalg/arithmetic.h"

#include <math.h>

enum {
    MAX_MISSES = 3, /* trials that find nothing new, among one set of leads */
    MAX_TRIALS = 4 * LMO_MAX_MODES,
    LEAST_CLIMB = 30, /* gradients */
    MOST_CLIMB = 400,
    SETTLING = 20 /* transitions, in which the chains find the modes' weights */
};
/* The scouts begin between so many deviations from a mode, in each whitened variable. */
static const double NEAREST_SCOUT = 3, FARTHEST_SCOUT = 4096;
/* Their climbs may cost this share of the calls so far, if that is over the least. */
static const double SCOUTING_SHARE = 0.1;

/* A trial that spends over this share of its time in a known mode is a part of that. */
static const double MOST_VISITS = 0.002;

void lmo_mixture_free(lmo_mixture *self)
{
    for (int k = 0; k <= LMO_MAX_MODES; k++)
        lmo_ensemble_free(&self->modes[k]);
    lmo_states_free(self->chains);
    lmo_free(self->leads.points.data);
    lmo_free(self->leads.heights);
    lmo_free(self->leads.are_prominent);
    lmo_free(self->labels);
    lmo_free(self->paths);
    *self = (lmo_mixture){0};
}

/* Each ensemble has random numbers of its own, apart from those of any nearby seed. */
static uint64_t ensemble_seed(const lmo_mixture *self)
{
    return self->seed + (uint64_t)(self->trials + 1) * UINT64_C(0x9e3779b97f4a7c15);
}

lmo_status lmo_mixture_create(lmo_mixture *self, lmo_array start, int64_t chains)
{
    lmo_context *context = self->density->context;
    lmo_leads *leads = &self->leads;
    const int64_t room = lmo_max(start.rows + 2 * chains + 32, self->scouts);
    LMO_TRY(lmo_states_allocate(context, chains, start.cols, &self->chains));
    LMO_TRY(lmo_array_allocate(context, room, start.cols, LMO_F64, &leads->points));
    leads->heights = lmo_allocate(context, room, sizeof *leads->heights);
    leads->are_prominent = lmo_allocate(context, room, sizeof *leads->are_prominent);
    self->labels = lmo_allocate(context, chains, sizeof *self->labels);
    self->paths = lmo_allocate(context, chains, sizeof *self->paths);
    if (!leads->heights || !leads->are_prominent || !self->labels || !self->paths)
        return LMO_ERROR_MEMORY;
    LMO_TRY(lmo_density_start(self->density, start, self->seed, self->chains));
    LMO_TRY(lmo_density_check_gradient(self->density, self->chains.points));
    for (int64_t row = chains; row < start.rows; row++)
        if (lmo_density_contains(self->density, lmo_row(start, row), start.cols))
            lmo_density_from_user(self->density, lmo_row(start, row), start.cols,
                                  lmo_row(leads->points, leads->count++));
    self->count = 1;
    return lmo_ensemble_create(self->density, leads, self->chains, ensemble_seed(self), self->unit,
                               self->modes);
}

static bool is_negligible(const lmo_mixture *self, const lmo_ensemble *mode)
{
    const double bar = lmo_ensemble_log_mass(mode) + lmo_negligible(self->chains.points.cols);
    for (int k = 0; k < self->count; k++)
        if (lmo_ensemble_log_mass(&self->modes[k]) > bar)
            return true;
    return false;
}

static void drop_negligible_modes(lmo_mixture *self)
{
    for (int k = self->count - 1; k >= 0; k--) {
        if (!is_negligible(self, &self->modes[k]))
            continue;
        lmo_ensemble_free(&self->modes[k]);
        memmove(&self->modes[k], &self->modes[k + 1],
                (size_t)(--self->count - k) * sizeof *self->modes);
        self->modes[self->count] = (lmo_ensemble){0};
        self->scouted -= k < self->scouted;
    }
}

/* Whether the trial's chains pass freely into a known mode, or have its centre and level up to the
 * noise of their number. */
static lmo_status is_known(const lmo_mixture *self, const lmo_ensemble *trial, bool *known)
{
    const lmo_array points = self->chains.points,
                    centre = {trial->metric.centre, 1, points.cols, LMO_F64};
    *known = (double)self->visits > 1 + MOST_VISITS * (double)(points.rows * trial->in_phase);
    for (int k = 0; k < self->count; k++) {
        const lmo_ensemble *mode = &self->modes[k];
        double distance;
        LMO_TRY(lmo_metric_distances(&mode->metric, centre, &distance));
        *known |=
            distance < 2 * mode->metric.widest + mode->metric.radius / sqrt((double)points.rows) &&
            fabs(trial->level - mode->level) < 3 + 2 * sqrt((double)points.cols);
    }
    return LMO_OK;
}

/* Gathers the chains of a confined trial that have crossed a shallow valley, and counts another's
 * visits to known modes. A chain that is far higher than a mode is in a narrow one within it. */
static lmo_status watch_crossings(lmo_mixture *self, lmo_ensemble *trial)
{
    const lmo_array points = trial->chains.points;
    LMO_SCRATCH(scratch, self->density->context);
    double *own = lmo_scratch_take(&scratch, 2 * points.rows, sizeof *own);
    bool *strays = lmo_scratch_take_zeros(&scratch, points.rows, sizeof *strays);
    LMO_TRY(scratch.status);
    double *other = own + points.rows;
    LMO_TRY(lmo_metric_distances(&trial->metric, points, own));
    for (int k = 0; k < self->count; k++) {
        LMO_TRY(lmo_metric_distances(&self->modes[k].metric, points, other));
        for (int64_t row = 0; row < points.rows; row++)
            strays[row] |=
                other[row] < (self->is_confined ? own[row] : self->modes[k].metric.radius) &&
                trial->chains.log_density[row] < lmo_ensemble_ceiling(&self->modes[k]);
    }
    if (self->is_confined)
        lmo_ensemble_gather(trial, strays);
    else if (trial->phase != LMO_PHASE_ARRIVING)
        for (int64_t row = 0; row < points.rows; row++)
            self->visits += strays[row];
    return LMO_OK;
}

/* A trial is judged once it has arrived, after each fit of its tuning, and at its end. */
static lmo_status advance_trial(lmo_mixture *self)
{
    lmo_ensemble *trial = &self->modes[self->count];
    LMO_TRY(lmo_ensemble_advance(trial));
    LMO_TRY(watch_crossings(self, trial));
    const bool is_done = trial->phase == LMO_PHASE_FROZEN;
    if (trial->phase == LMO_PHASE_ARRIVING ||
        (!is_done && trial->in_phase > 1 && trial->in_phase != trial->block_begin))
        return LMO_OK;
    bool known;
    LMO_TRY(is_known(self, trial, &known));
    const bool is_miss = known || is_negligible(self, trial);
    if (!is_miss && !is_done)
        return LMO_OK;
    self->has_trial = false;
    self->has_too_many |= !is_miss && self->count == LMO_MAX_MODES;
    if (is_miss || self->has_too_many) {
        lmo_ensemble_free(trial);
        self->misses++;
        self->leads.count = self->climbed;
        return LMO_OK;
    }
    self->count++;
    drop_negligible_modes(self);
    /* The leads that are left may belong to the new mode, so they climb again. */
    lmo_leads *leads = &self->leads;
    const int64_t count = leads->count;
    leads->count = 0;
    for (int64_t k = 0; k < count; k++)
        if (k >= self->climbed || isfinite(leads->heights[k]))
            lmo_leads_add(leads, lmo_row(leads->points, k));
    self->climbed = 0;
    self->are_scouts = false;
    return LMO_OK;
}

/* The leads at the same peak are spent with it. */
static lmo_status begin_trial(lmo_mixture *self, int64_t lead)
{
    lmo_leads *leads = &self->leads;
    const lmo_array points = lmo_array_rows(leads->points, 0, leads->count);
    LMO_SCRATCH(scratch, self->density->context);
    const lmo_array white = lmo_scratch_take_like(&scratch, points);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_metric_standardise(&self->modes[self->count - 1].metric, white, points));
    LMO_TRY(lmo_density_start_at(self->density, lmo_row(points, lead), ensemble_seed(self),
                                 self->chains));
    self->trials++;
    lmo_ensemble_free(&self->modes[self->count]);
    LMO_TRY(lmo_ensemble_create(self->density, leads, self->chains, ensemble_seed(self), self->unit,
                                &self->modes[self->count]));
    self->has_trial = true;
    self->visits = 0;
    self->is_confined = leads->are_prominent[lead];
    for (int64_t k = 0; k < points.rows; k++)
        if (k == lead || lmo_are_near(white, k, lead))
            leads->heights[k] = -(double)INFINITY;
    return LMO_OK;
}

/* They go in opposite pairs, so that one of each is on the far side of any distant plane. */
static lmo_status send_scouts(lmo_mixture *self, const lmo_metric *metric)
{
    const lmo_array points = lmo_array_rows(self->leads.points, 0, self->scouts);
    const int64_t pairs = lmo_divide_up(points.rows, 2);
    LMO_SCRATCH(scratch, metric->context);
    const lmo_array white = lmo_scratch_take_array(&scratch, pairs, points.cols, LMO_F64);
    const lmo_array offsets = lmo_scratch_take_like(&scratch, white);
    LMO_TRY(scratch.status);
    lmo_fill_normal(scratch.context, white,
                    (lmo_stream){self->seed, LMO_PURPOSE_SCOUTS, self->trials}, 0);
    LMO_TRY(lmo_metric_apply(metric, LMO_METRIC_COLOUR, offsets, white));
    for (int64_t row = 0; row < points.rows; row++) {
        const int64_t pair = row / 2;
        const double place = ((double)pair + 0.5) / (double)pairs;
        const double spread =
            (row % 2 ? -1 : 1) * NEAREST_SCOUT * pow(FARTHEST_SCOUT / NEAREST_SCOUT, place);
        for (int64_t col = 0; col < points.cols; col++)
            lmo_row(points, row)[col] = metric->centre[col] + spread * lmo_row(offsets, pair)[col];
    }
    self->leads.count = points.rows;
    self->are_scouts = true;
    return LMO_OK;
}

/* Every mode gets chains, so that one which they cannot leave makes them disagree. */
static void settle(lmo_mixture *self)
{
    for (int64_t row = 0; row < self->chains.points.rows; row++) {
        self->labels[row] = (int)(row % self->count);
        lmo_states_copy(self->chains, row, self->modes[self->labels[row]].chains, row, 1);
    }
    memset(self->arrivals, 0, sizeof self->arrivals);
    self->is_settled = true;
    self->frozen_from = self->index + (self->count > 1 ? SETTLING : 0);
}

static lmo_status follow_leads(lmo_mixture *self)
{
    lmo_leads *leads = &self->leads;
    if (self->climbed < leads->count) {
        const double calls = SCOUTING_SHARE * (double)self->density->calls;
        const int64_t each = (int64_t)calls / lmo_divide_up(leads->count, self->chains.points.rows);
        LMO_TRY(lmo_mixture_climb(self, lmo_min(lmo_max(each, LEAST_CLIMB), MOST_CLIMB)));
        self->climbed = leads->count;
    }
    int64_t best = 0;
    for (int64_t k = 0; k < leads->count; k++)
        best = leads->heights[k] > leads->heights[best] ? k : best;
    if (leads->count > 0 && isfinite(leads->heights[best]) && self->misses < MAX_MISSES &&
        self->trials < MAX_TRIALS && !self->has_too_many)
        return begin_trial(self, best);
    leads->count = self->climbed = self->misses = 0;
    self->are_scouts = false;
    if (self->scouts == 0 || self->scouted == self->count || self->has_too_many) {
        settle(self);
        return LMO_OK;
    }
    LMO_TRY(send_scouts(self, &self->modes[self->scouted].metric));
    self->scouted++;
    return LMO_OK;
}

lmo_status lmo_mixture_warm_up(lmo_mixture *self)
{
    if (self->is_settled)
        return lmo_mixture_advance(self);
    for (int k = 0; k < self->count; k++)
        if (self->modes[k].phase != LMO_PHASE_FROZEN)
            return lmo_ensemble_advance(&self->modes[k]);
    return self->has_trial ? advance_trial(self) : follow_leads(self);
}

void lmo_mixture_retune(lmo_mixture *self, const bool *strays, bool shortens_steps)
{
    for (int64_t row = 0; row < self->chains.points.rows; row++)
        if (strays[row])
            lmo_leads_add(&self->leads, lmo_row(self->chains.points, row));
        else
            lmo_states_copy(self->modes[self->labels[row]].chains, row, self->chains, row, 1);
    for (int k = 0; k < self->count; k++) {
        lmo_ensemble_gather(&self->modes[k], strays);
        lmo_ensemble_retune(&self->modes[k], shortens_steps);
    }
    self->scouted = 0; /* a fit that spanned two modes may have hidden one from the scouts */
    self->is_settled = false;
}
