#include "task/sample/ensemble.h"

#include "base/integer.h"
#include "base/random.h"
#include "particles/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_STEPS = 256, /* of a path */
    MAX_BLOCK_ROWS = 2048,
    MAX_ARRIVING_STEPS = 16,
    MAX_ARRIVING = 600, /* transitions */
    ARRIVAL_TEST_PERIOD = 5,
    REGROUPING_PERIOD = 25,
    TUNING_UNITS = 10, /* blocks of 1, 1, 2 and 4 units, and 2 more for the step size alone */
    FITTED_UNITS = 8
};
/* A Gaussian's quarter period, after which a draw is independent of the last. */
static const double QUARTER_TURN = 1.5707963267948966;
/* Times vary by this share either way, so that none stays in resonance with the density. */
static const double JITTER = 0.4;
/* So many paths take steps so much shorter, which frees a chain from a place of high curvature. */
static const double CAREFUL_SHARE = 0.0625, CAREFUL_FACTOR = 0.25;
/* The second is for a density on which paths still diverge once the metric is roughly right. */
static const double FIRST_ACCEPTANCE = 0.8, WARY_ACCEPTANCE = 0.93;
static const double MOST_BLOCKED = 0.5;
/* In the acceptance that is tuned, a divergence counts as this many rejections. */
static const double DIVERGENCE_WEIGHT = 200;

static lmo_status allocate_states(lmo_context *context, int64_t rows, int64_t cols, lmo_states *out)
{
    LMO_TRY(lmo_array_allocate(context, rows, cols, LMO_F64, &out->points));
    LMO_TRY(lmo_array_allocate(context, rows, cols, LMO_F64, &out->gradient));
    out->log_density = lmo_allocate(context, rows, sizeof(double));
    return out->log_density ? LMO_OK : LMO_ERROR_MEMORY;
}

static void free_states(lmo_states states)
{
    free(states.points.data);
    free(states.gradient.data);
    free(states.log_density);
}

void lmo_ensemble_free(lmo_ensemble *self)
{
    free_states(self->chains);
    free_states(self->block);
    lmo_metric_free(&self->metric);
    free(self->paths);
    free(self->own_step_sizes);
    *self = (lmo_ensemble){0};
}

static int64_t chain_count(const lmo_ensemble *self)
{
    return self->chains.points.rows;
}

static lmo_status find_median(lmo_context *context, const double *values, int64_t count,
                              double *median)
{
    LMO_SCRATCH(scratch, context);
    double *sorted = lmo_scratch_take(&scratch, count, sizeof *sorted);
    LMO_TRY(scratch.status);
    memcpy(sorted, values, (size_t)count * sizeof *sorted);
    *median = lmo_sort_for_quantile(sorted, count, 0.5);
    return LMO_OK;
}

/* A state under this log density is far behind the best: a mode there would have to be e²⁰ times
 * wider in every direction to matter. */
static double least_plausible(const double *log_density, int64_t count, int64_t cols)
{
    double best = -(double)INFINITY;
    for (int64_t k = 0; k < count; k++)
        best = fmax(best, log_density[k]);
    return best - 50 - 20 * (double)cols;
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
    double least;
    LMO_TRY(find_median(self->metric.context, block.log_density, self->block_rows, &least));
    least = fmin(least, least_plausible(block.log_density, self->block_rows, block.points.cols));
    int64_t kept = 0;
    for (int64_t row = 0; row < self->block_rows; row++)
        if (block.log_density[row] >= least)
            lmo_states_copy(block, kept++, block, row, 1);
    self->block_rows = block.points.rows = block.gradient.rows = kept;
    return lmo_metric_fit(&self->metric, block);
}

lmo_status lmo_ensemble_create(lmo_density *density, lmo_array start, int64_t chains, uint64_t seed,
                               lmo_ensemble *out)
{
    lmo_context *context = density->context;
    *out = (lmo_ensemble){.density = density,
                          .seed = seed,
                          .last_level = -(double)INFINITY,
                          .tuning_unit = lmo_max(4, 256 / chains),
                          .acceptance = FIRST_ACCEPTANCE,
                          .step_size = QUARTER_TURN / 2,
                          .reach = 1};
    LMO_TRY(allocate_states(context, chains, start.cols, &out->chains));
    LMO_TRY(allocate_states(context, lmo_max(chains, MAX_BLOCK_ROWS), start.cols, &out->block));
    LMO_TRY(lmo_metric_create(context, start.cols, &out->metric));
    out->paths = lmo_allocate(context, chains, sizeof *out->paths);
    out->own_step_sizes = lmo_allocate(context, chains, sizeof *out->own_step_sizes);
    if (!out->paths || !out->own_step_sizes)
        return LMO_ERROR_MEMORY;
    for (int64_t row = 0; row < chains; row++)
        out->own_step_sizes[row] = QUARTER_TURN / 2;
    LMO_TRY(lmo_density_start(density, start, seed, out->chains));
    LMO_TRY(lmo_density_check_gradient(density, out->chains.points));
    begin_block(out, 1);
    lmo_states_copy(out->block, 0, out->chains, 0, chains);
    out->block_rows = chains;
    LMO_TRY(fit_block(out));
    begin_block(out, 1);
    return LMO_OK;
}

static void begin_tuning(lmo_ensemble *self)
{
    self->phase = LMO_PHASE_TUNING;
    self->in_phase = 0;
    self->mean_log_step_size = 0;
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
    return usual_time(self) > MAX_STEPS * self->step_size;
}

double lmo_ensemble_warmth(const lmo_ensemble *self)
{
    const double done = (double)self->in_phase;
    if (self->phase == LMO_PHASE_ARRIVING)
        return 0.25 * done / (done + REGROUPING_PERIOD);
    if (self->phase == LMO_PHASE_TUNING)
        return 0.25 + 0.75 * done / (double)(TUNING_UNITS * self->tuning_unit);
    return 1;
}

/* Moves each chain that is far behind onto one that is not. */
static void regroup(lmo_ensemble *self, double least)
{
    const int64_t rows = chain_count(self);
    int64_t leader = 0;
    for (int64_t row = 0; row < rows; row++) {
        if (self->chains.log_density[row] >= least)
            continue;
        do
            leader = (leader + 1) % rows;
        while (self->chains.log_density[leader] < least);
        lmo_states_copy(self->chains, row, self->chains, leader, 1);
        self->own_step_sizes[row] = self->own_step_sizes[leader];
    }
}

/* The chains have arrived once none is far behind, and their log density has stopped rising. */
static bool test_arrival(lmo_ensemble *self)
{
    const int64_t rows = chain_count(self), cols = self->chains.points.cols;
    const double least = least_plausible(self->chains.log_density, rows, cols);
    double level = 0, lowest = INFINITY;
    for (int64_t row = 0; row < rows; row++) {
        level += self->chains.log_density[row] / (double)rows;
        lowest = fmin(lowest, self->chains.log_density[row]);
    }
    const double rise = level - self->last_level;
    self->last_level = level;
    if (self->in_phase % REGROUPING_PERIOD == 0)
        regroup(self, least);
    return lowest >= least && rise < sqrt((double)cols / (double)rows);
}

static lmo_status learn_while_arriving(lmo_ensemble *self)
{
    const int64_t rows = chain_count(self);
    for (int64_t row = 0; row < rows; row++) {
        const lmo_path path = self->paths[row];
        const double factor = path.end == LMO_PATH_DIVERGED ? 0.2 : 0.4 + 1.2 * path.chance;
        self->own_step_sizes[row] = fmax(factor * path.step_size, DBL_MIN);
    }
    LMO_TRY(find_median(self->metric.context, self->own_step_sizes, rows, &self->step_size));
    const bool has_arrived = self->in_phase % ARRIVAL_TEST_PERIOD == 0 && test_arrival(self);
    remember_chains(self);
    if (self->in_phase >= self->block_end) {
        LMO_TRY(fit_block(self));
        const int64_t wanted = 64 + 3 * lmo_min(self->chains.points.cols, LMO_MAX_METRIC_RANK);
        begin_block(self, lmo_min(lmo_divide_up(wanted, rows), 1 + self->in_phase / 3));
    }
    if (has_arrived || self->in_phase >= MAX_ARRIVING)
        begin_tuning(self);
    return LMO_OK;
}

/* Stochastic approximation, and an average over the last units (Polyak and Juditsky, 1992). */
static void tune_step_size(lmo_ensemble *self)
{
    const double rows = (double)chain_count(self), unit = (double)self->tuning_unit;
    double chance = 0, diverged = 0, blocked = 0;
    for (int64_t row = 0; row < chain_count(self); row++) {
        chance += self->paths[row].chance;
        diverged += self->paths[row].end == LMO_PATH_DIVERGED;
        blocked += self->paths[row].end == LMO_PATH_BLOCKED;
    }
    if (diverged > 0 && self->in_phase > FITTED_UNITS / 2 * self->tuning_unit)
        self->acceptance = fmax(self->acceptance, WARY_ACCEPTANCE);
    const double rate = fmin(1, sqrt(rows / 64)) / sqrt(1 + (double)self->in_phase / (4 * unit));
    const double excess = (chance - DIVERGENCE_WEIGHT * diverged) / fmax(rows - blocked, 1) -
                          (blocked < rows ? self->acceptance : 0);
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
    if (self->in_phase >= TUNING_UNITS * self->tuning_unit) {
        self->step_size = exp(self->mean_log_step_size);
        self->phase = LMO_PHASE_FROZEN;
    }
    if (self->in_phase > FITTED_UNITS * self->tuning_unit)
        return LMO_OK;
    remember_chains(self);
    if (self->in_phase >= self->block_end) {
        LMO_TRY(fit_block(self));
        begin_block(self, self->in_phase);
    }
    return LMO_OK;
}

lmo_status lmo_ensemble_advance(lmo_ensemble *self)
{
    const bool is_arriving = self->phase == LMO_PHASE_ARRIVING;
    /* Multiples of the golden ratio cover an interval evenly. */
    const double place = fmod((double)self->index * 0.6180339887498949, 1);
    const double time = usual_time(self) * (1 + JITTER * (2 * place - 1));
    const double most = is_arriving ? fmin(MAX_ARRIVING_STEPS, (double)self->index + 2) : MAX_STEPS;
    const double steps = fmin(fmax(ceil(time / self->step_size), 1), most);
    const lmo_stream stream = {self->seed, LMO_PURPOSE_STEP_SIZE, self->index};
    for (int64_t row = 0; row < chain_count(self); row++) {
        double size = fmin(time / steps, is_arriving ? self->own_step_sizes[row] : self->step_size);
        if (!is_arriving && lmo_random_uniform(stream, (uint64_t)row) < CAREFUL_SHARE)
            size *= CAREFUL_FACTOR;
        self->paths[row].step_size = size;
    }
    const lmo_transition transition = {self->seed, self->index, (int64_t)steps, is_arriving,
                                       self->paths};
    LMO_TRY(lmo_make_transition(self->density, &self->metric, transition, self->chains));
    self->index++;
    self->in_phase++;
    if (self->phase == LMO_PHASE_FROZEN)
        return LMO_OK;
    return is_arriving ? learn_while_arriving(self) : learn_while_tuning(self);
}
