#include "task/sample/ensemble.h"

#include "base/integer.h"
#include "base/random.h"
#include "base/sort.h"

#include <math.h>
#include <string.h>

enum {
    MAX_BLOCK_ROWS = 2048,
    MAX_ARRIVING_STEPS = 16,
    MAX_ARRIVING = 600, /* transitions */
    ARRIVAL_TEST_PERIOD = 5,
    MAX_REJECTIONS = 16,
    OUTLIER_SAMPLE = 256,
    TUNING_UNITS = 10, /* blocks of 1, 1, 2 and 4 units, and 2 more for the step size alone */
    FITTED_UNITS = 8
};
/* A Gaussian's quarter period, after which a draw is independent of the last. */
static const double QUARTER_TURN = 1.5707963267948966;
/* Times vary by this share either way, so that none stays in resonance with the density. */
static const double JITTER = 0.4;
/* So many paths take steps so much shorter, which frees a chain from a place of high curvature. */
static const double CAREFUL_SHARE = 0.0625, CAREFUL_FACTOR = 0.25;
/* In a heavy tail the Gaussian is so wrong that paths are rejected, and the leapfrog is nearly
 * exact. So as many paths take its steps as the others have rejections, up to this share. */
static const double MOST_LEAPFROG = 0.2;
/* The second is for a density on which paths still diverge once the metric is roughly right. */
static const double FIRST_ACCEPTANCE = 0.8, WARY_ACCEPTANCE = 0.93;
static const double MOST_BLOCKED = 0.5;
/* In the acceptance that is tuned, a divergence counts as this many rejections. */
static const double DIVERGENCE_WEIGHT = 200;

/* In log density: a dip that parts two modes. */
static const double LEAST_VALLEY = 2;
/* In median absolute deviations, which makes 6 of a Gaussian's standard ones. */
static const double OUTLYING = 9;

void lmo_ensemble_free(lmo_ensemble *self)
{
    lmo_states_free(self->chains);
    lmo_states_free(self->block);
    lmo_metric_free(&self->metric);
    lmo_free(self->paths);
    lmo_free(self->own_step_sizes);
    lmo_free(self->histories);
    *self = (lmo_ensemble){0};
}

static int64_t chain_count(const lmo_ensemble *self)
{
    return self->chains.points.rows;
}

static lmo_status find_quantile(lmo_context *context, const double *values, int64_t count,
                                double share, double *quantile)
{
    LMO_SCRATCH(scratch, context);
    double *sorted = lmo_scratch_take(&scratch, count, sizeof *sorted);
    LMO_TRY(scratch.status);
    memcpy(sorted, values, (size_t)count * sizeof *sorted);
    *quantile = lmo_sort_for_quantile(sorted, count, share);
    return LMO_OK;
}

/* A state under this log density is far behind the others: deeper in the tail than one in many
 * thousands would be, or so far under the best quarter that it could not matter. */
static lmo_status find_floor(const lmo_ensemble *self, const double *levels, int64_t count,
                             double *floor)
{
    double low, middle, high;
    LMO_TRY(find_quantile(self->metric.context, levels, count, 0.25, &low));
    LMO_TRY(find_quantile(self->metric.context, levels, count, 0.5, &middle));
    LMO_TRY(find_quantile(self->metric.context, levels, count, 0.75, &high));
    const double cols = (double)self->chains.points.cols;
    const double spread = fmax(0.75 * (high - low), sqrt(cols / 2));
    *floor = fmax(middle - 6 - 4 * spread, high - 50 - 20 * cols);
    return LMO_OK;
}

/* Multiples of the golden ratio cover the unit interval evenly. */
static double evenly(int64_t index)
{
    return fmod((double)index * 0.6180339887498949, 1);
}

static void begin_block(lmo_ensemble *self, int64_t length)
{
    self->block_rows = 0;
    self->block_begin = self->in_phase;
    self->block_end = self->in_phase + length;
}

/* A long block keeps evenly spaced transitions, which end with its last. */
static void remember_chains(lmo_ensemble *self)
{
    const int64_t rows = chain_count(self);
    const int64_t spacing =
        lmo_divide_up(self->block_end - self->block_begin, self->block.points.rows / rows);
    if ((self->block_end - self->in_phase) % spacing != 0 ||
        self->block_rows + rows > self->block.points.rows)
        return;
    lmo_states_copy(self->block, self->block_rows, self->chains, 0, rows);
    self->block_rows += rows;
}

/* The gradients of states that are far behind would drown the others, so the worse half may go. */
static lmo_status fit_block(lmo_ensemble *self)
{
    lmo_states block = self->block;
    double least, middle;
    LMO_TRY(find_floor(self, block.log_density, self->block_rows, &least));
    LMO_TRY(find_quantile(self->metric.context, block.log_density, self->block_rows, 0.5, &middle));
    least = fmin(least, middle);
    int64_t kept = 0;
    self->level = 0;
    for (int64_t row = 0; row < self->block_rows; row++)
        if (block.log_density[row] >= least) {
            lmo_states_copy(block, kept++, block, row, 1);
            self->level += (block.log_density[row] - self->level) / (double)kept;
        }
    self->block_rows = block.points.rows = block.gradient.rows = kept;
    return lmo_metric_fit(&self->metric, block);
}

lmo_status lmo_ensemble_create(lmo_density *density, lmo_leads *leads, lmo_states chains,
                               uint64_t seed, int64_t unit, lmo_ensemble *out)
{
    lmo_context *context = density->context;
    const int64_t rows = chains.points.rows, cols = chains.points.cols;
    *out = (lmo_ensemble){.density = density,
                          .leads = leads,
                          .seed = seed,
                          .last_level = -(double)INFINITY,
                          .tuning_unit = lmo_max(4, unit / rows),
                          .acceptance = FIRST_ACCEPTANCE,
                          .step_size = QUARTER_TURN / 2,
                          .reach = 1};
    LMO_TRY(lmo_states_allocate(context, rows, cols, &out->chains));
    LMO_TRY(lmo_states_allocate(context, lmo_max(rows, MAX_BLOCK_ROWS), cols, &out->block));
    LMO_TRY(lmo_metric_create(context, cols, &out->metric));
    out->paths = lmo_allocate(context, rows, sizeof *out->paths);
    out->own_step_sizes = lmo_allocate(context, rows, sizeof *out->own_step_sizes);
    out->histories = lmo_allocate(context, rows, sizeof *out->histories);
    if (!out->paths || !out->own_step_sizes || !out->histories)
        return LMO_ERROR_MEMORY;
    for (int64_t row = 0; row < rows; row++) {
        out->own_step_sizes[row] = QUARTER_TURN / 2;
        out->histories[row] = (lmo_history){0};
    }
    lmo_states_copy(out->chains, 0, chains, 0, rows);
    lmo_states_copy(out->block, 0, chains, 0, rows);
    out->block_rows = rows;
    LMO_TRY(fit_block(out));
    begin_block(out, 1);
    return LMO_OK;
}

double lmo_ensemble_log_mass(const lmo_ensemble *self)
{
    return self->level + lmo_metric_log_volume(&self->metric);
}

static void begin_tuning(lmo_ensemble *self)
{
    self->phase = LMO_PHASE_TUNING;
    self->in_phase = 0;
    self->mean_log_step_size = 0;
    memset(self->histories, 0, (size_t)chain_count(self) * sizeof *self->histories);
    begin_block(self, self->tuning_unit);
}

void lmo_ensemble_retune(lmo_ensemble *self, bool shortens_steps)
{
    self->tuning_unit *= 2;
    if (shortens_steps)
        self->acceptance = 1 - (1 - self->acceptance) / 3;
    begin_tuning(self);
}

static double usual_time(const lmo_ensemble *self)
{
    return QUARTER_TURN * self->reach *
           (self->phase == LMO_PHASE_ARRIVING ? 1 : self->metric.widest);
}

bool lmo_ensemble_is_cut_short(const lmo_ensemble *self)
{
    return usual_time(self) > LMO_MAX_PATH_STEPS * self->step_size;
}

bool lmo_ensemble_is_wary(const lmo_ensemble *self)
{
    return self->acceptance > FIRST_ACCEPTANCE;
}

double lmo_ensemble_progress(const lmo_ensemble *self)
{
    const double done = (double)self->in_phase;
    if (self->phase == LMO_PHASE_ARRIVING)
        return 0.25 * done / (done + 5 * ARRIVAL_TEST_PERIOD);
    if (self->phase == LMO_PHASE_TUNING)
        return 0.25 + 0.75 * done / (double)(TUNING_UNITS * self->tuning_unit);
    return 1;
}

void lmo_ensemble_gather(lmo_ensemble *self, const bool *strays)
{
    const int64_t rows = chain_count(self);
    if (!memchr(strays, false, (size_t)rows))
        return;
    for (int64_t row = 0, other = 0; row < rows; row++) {
        if (!strays[row])
            continue;
        do
            other = (other + 1) % rows;
        while (strays[other]);
        if (!self->histories[row].has_left_lead)
            lmo_leads_add(self->leads, lmo_row(self->chains.points, row));
        lmo_states_copy(self->chains, row, self->chains, other, 1);
        self->own_step_sizes[row] = self->own_step_sizes[other];
        self->histories[row] = (lmo_history){.has_left_lead = true};
    }
}

/* Gathers the chains that a valley parts from a leading one, or that are far behind. They have
 * arrived once none is far behind, and their log density has stopped rising. */
static lmo_status regroup_arriving(lmo_ensemble *self)
{
    const int64_t rows = chain_count(self), cols = self->chains.points.cols;
    const double *levels = self->chains.log_density;
    LMO_SCRATCH(scratch, self->metric.context);
    const lmo_states between = lmo_scratch_take_states(&scratch, rows, cols);
    bool *strays = lmo_scratch_take(&scratch, rows, sizeof *strays);
    LMO_TRY(scratch.status);
    double leading, least;
    LMO_TRY(find_floor(self, levels, rows, &least));
    LMO_TRY(find_quantile(scratch.context, levels, rows, 0.75, &leading));
    int64_t leader = 0;
    while (levels[leader] != leading)
        leader++;
    const double share = 0.25 + 0.5 * evenly(self->index);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t col = 0; col < cols; col++)
            lmo_row(between.points, row)[col] =
                share * lmo_row(self->chains.points, row)[col] +
                (1 - share) * lmo_row(self->chains.points, leader)[col];
    LMO_TRY(lmo_density_evaluate(self->density, between));

    double level = 0;
    bool has_arrived = true;
    for (int64_t row = 0; row < rows; row++) {
        const bool is_parted = between.log_density[row] < fmin(levels[row], leading) - LEAST_VALLEY;
        const bool is_behind = levels[row] < least;
        strays[row] = is_parted || is_behind;
        has_arrived &= !is_behind;
        level += levels[row] / (double)rows;
    }
    has_arrived &= level - self->last_level < sqrt((double)cols / (double)rows);
    self->last_level = level;
    lmo_ensemble_gather(self, strays);
    if (has_arrived || self->in_phase >= MAX_ARRIVING)
        begin_tuning(self);
    return LMO_OK;
}

/* Marks the chains that lie far outside the block's states in some coordinate. The log density does
 * not show those in a narrow neck, where it is high. */
static void mark_outliers(const lmo_ensemble *self, bool *strays)
{
    const int64_t count = lmo_min(self->block_rows, OUTLIER_SAMPLE);
    const lmo_array latest =
        lmo_array_rows(self->block.points, self->block_rows - count, self->block_rows);
    double values[OUTLIER_SAMPLE];
    for (int64_t col = 0; col < self->chains.points.cols; col++) {
        for (int64_t k = 0; k < count; k++)
            values[k] = lmo_row(latest, k)[col];
        const double median = lmo_select_median(values, count);
        for (int64_t k = 0; k < count; k++)
            values[k] = fabs(lmo_row(latest, k)[col] - median);
        const double deviation = lmo_select_median(values, count);
        for (int64_t row = 0; row < chain_count(self); row++)
            strays[row] |=
                fabs(lmo_row(self->chains.points, row)[col] - median) > OUTLYING * deviation;
    }
}

/* Gathers the chains that are stuck, far behind or far outside. */
static lmo_status regroup_tuning(lmo_ensemble *self)
{
    const int64_t rows = chain_count(self);
    LMO_SCRATCH(scratch, self->metric.context);
    bool *strays = lmo_scratch_take(&scratch, rows, sizeof *strays);
    LMO_TRY(scratch.status);
    double least;
    LMO_TRY(find_floor(self, self->block.log_density, self->block_rows, &least));
    for (int64_t row = 0; row < rows; row++)
        strays[row] = self->chains.log_density[row] < least ||
                      self->histories[row].rejections >= MAX_REJECTIONS;
    mark_outliers(self, strays);
    lmo_ensemble_gather(self, strays);
    return LMO_OK;
}

static lmo_status learn_while_arriving(lmo_ensemble *self)
{
    const int64_t rows = chain_count(self);
    for (int64_t row = 0; row < rows; row++) {
        const lmo_path path = self->paths[row];
        const double factor = path.end == LMO_PATH_DIVERGED ? 0.2 : 0.4 + 1.2 * path.chance;
        self->own_step_sizes[row] = fmax(factor * path.step_size, DBL_MIN);
    }
    LMO_TRY(find_quantile(self->metric.context, self->own_step_sizes, rows, 0.5, &self->step_size));
    self->is_regrouping_due = self->in_phase % ARRIVAL_TEST_PERIOD == 0;
    remember_chains(self);
    if (self->in_phase >= self->block_end) {
        LMO_TRY(fit_block(self));
        const int64_t wanted = 64 + 3 * lmo_min(self->chains.points.cols, LMO_MAX_METRIC_RANK);
        begin_block(self, lmo_min(lmo_divide_up(wanted, rows), 1 + self->in_phase / 3));
    }
    return LMO_OK;
}

/* Stochastic approximation, and an average over the last units (Polyak and Juditsky, 1992). */
static void tune_step_size(lmo_ensemble *self)
{
    const double rows = (double)chain_count(self), unit = (double)self->tuning_unit;
    double judged = 0, chance = 0, diverged = 0, blocked = 0;
    for (int64_t row = 0; row < chain_count(self); row++) {
        const lmo_path path = self->paths[row];
        int *rejections = &self->histories[row].rejections;
        *rejections = path.chance < 0.1 ? *rejections + 1 : 0;
        diverged += path.end == LMO_PATH_DIVERGED;
        blocked += path.end == LMO_PATH_BLOCKED;
        judged += path.end != LMO_PATH_BLOCKED && !path.is_leapfrog;
        chance += path.is_leapfrog ? 0 : path.chance;
    }
    self->rejection += (judged - chance - self->rejection * judged) / (rows * unit);
    if (diverged > 0 && self->in_phase > FITTED_UNITS / 2 * self->tuning_unit)
        self->acceptance = fmax(self->acceptance, WARY_ACCEPTANCE);
    const double rate = fmin(1, sqrt(rows / 64)) / sqrt(1 + (double)self->in_phase / (4 * unit));
    const double excess =
        (chance - self->acceptance * judged - DIVERGENCE_WEIGHT * diverged) / fmax(judged, 1);
    const double longest = QUARTER_TURN * 2; /* past any one step, so that noise adds none */
    self->step_size = fmin(self->step_size * exp(rate * fmax(excess, -0.5)), longest);
    self->step_size = fmax(self->step_size, DBL_MIN);
    self->reach = fmin(self->reach * exp(rate * (MOST_BLOCKED - blocked / rows)), 1);
    if (self->in_phase > FITTED_UNITS * self->tuning_unit)
        self->mean_log_step_size += log(self->step_size) / ((TUNING_UNITS - FITTED_UNITS) * unit);
}

static lmo_status learn_while_tuning(lmo_ensemble *self)
{
    tune_step_size(self);
    remember_chains(self);
    if (self->in_phase < self->block_end)
        return LMO_OK;
    const int64_t left = TUNING_UNITS * self->tuning_unit - self->in_phase;
    if (left > 0) {
        LMO_TRY(fit_block(self));
    } else {
        self->step_size = exp(self->mean_log_step_size);
        self->phase = LMO_PHASE_FROZEN;
    }
    LMO_TRY(regroup_tuning(self));
    begin_block(self, lmo_min(self->in_phase, left));
    return LMO_OK;
}

static double path_time(const lmo_ensemble *self, int64_t index)
{
    return usual_time(self) * (1 + JITTER * (2 * evenly(index) - 1));
}

int64_t lmo_ensemble_steps(const lmo_ensemble *self, int64_t index)
{
    const int64_t most = self->phase == LMO_PHASE_ARRIVING ? lmo_min(MAX_ARRIVING_STEPS, index + 2)
                                                           : LMO_MAX_PATH_STEPS;
    return (int64_t)fmin(fmax(ceil(path_time(self, index) / self->step_size), 1), (double)most);
}

lmo_path lmo_ensemble_path(const lmo_ensemble *self, lmo_transition transition, int64_t row)
{
    const bool is_arriving = self->phase == LMO_PHASE_ARRIVING;
    double size = fmin(path_time(self, transition.index) / (double)transition.steps,
                       is_arriving ? self->own_step_sizes[row] : self->step_size);
    const lmo_stream stream = {transition.seed, LMO_PURPOSE_STEP_SIZE, transition.index};
    const double place = is_arriving ? 1 : lmo_random_uniform(stream, (uint64_t)row);
    const bool is_careful = place < CAREFUL_SHARE;
    const bool is_leapfrog =
        !is_careful && place < CAREFUL_SHARE + fmin(self->rejection, MOST_LEAPFROG);
    if (is_careful)
        size *= CAREFUL_FACTOR;
    if (is_leapfrog)
        size = fmin(size, 1); /* its steps are stable on a Gaussian only up to 2 */
    return (lmo_path){&self->metric, size, is_leapfrog, LMO_PATH_WHOLE, 0};
}

lmo_status lmo_ensemble_advance(lmo_ensemble *self)
{
    if (self->is_regrouping_due) {
        LMO_TRY(regroup_arriving(self));
        self->is_regrouping_due = false;
    }
    const bool is_arriving = self->phase == LMO_PHASE_ARRIVING;
    const lmo_transition transition = {
        self->seed, self->index, lmo_ensemble_steps(self, self->index), is_arriving, self->paths};
    for (int64_t row = 0; row < chain_count(self); row++)
        self->paths[row] = lmo_ensemble_path(self, transition, row);
    LMO_TRY(lmo_make_transition(self->density, transition, self->chains));
    self->index++;
    self->in_phase++;
    return is_arriving ? learn_while_arriving(self) : learn_while_tuning(self);
}
