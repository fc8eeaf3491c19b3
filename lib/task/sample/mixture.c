/* A transition among several modes, after Pompe, Holmes and Łatuszyński (2020).
 *
 * A chain's state is a point x and the label k of a mode, with the density p(x)·rₖ(x). The shares
 * rₖ sum to 1, so x follows p however poorly the modes are fitted. The chain follows a path in its
 * mode's metric, and then may jump to the place that has the same whitened coordinates in another.
 */
#include "task/sample/mixture.h"

#include "base/integer.h"
#include "base/random.h"

#include <math.h>

/* The shares are those of Student's laws, so that a narrow mode keeps its own tails. */
static const double DEGREES = 7;
/* This share of the jumps ignores the estimated masses, which may be far off. */
static const double EVEN_SHARE = 0.2;
/* Fits overlap if this share of the paths from one end in the other. */
static const double OVERLAP = 0.1;

enum {
    DRAW_LABEL,
    TEST_PATH,
    DRAW_TARGET,
    TEST_JUMP,
    RANDOM_CHOICES
};

static double uniform(const lmo_mixture *self, int64_t row, int choice)
{
    return lmo_random_uniform((lmo_stream){self->seed, LMO_PURPOSE_MODES, self->index},
                              (uint64_t)(row * RANDOM_CHOICES + choice));
}

/* Turns logarithms of weights into shares. */
static void normalise(double *values, int count)
{
    double most = -(double)INFINITY, sum = 0;
    for (int k = 0; k < count; k++)
        most = fmax(most, values[k]);
    for (int k = 0; k < count; k++)
        sum += values[k] = exp(values[k] - most);
    for (int k = 0; k < count; k++)
        values[k] /= sum;
}

static int pick(const double *shares, int count, double place)
{
    int k = 0;
    for (; k + 1 < count && place >= shares[k]; k++)
        place -= shares[k];
    return k;
}

/* rₖ(x), with a row for each point. */
static lmo_status find_shares(const lmo_mixture *self, lmo_array points, lmo_array shares)
{
    LMO_SCRATCH(scratch, self->density->context);
    double *distances = lmo_scratch_take(&scratch, points.rows, sizeof *distances);
    LMO_TRY(scratch.status);
    for (int k = 0; k < self->count; k++) {
        LMO_TRY(lmo_metric_distances(&self->modes[k].metric, points, distances));
        for (int64_t row = 0; row < points.rows; row++)
            lmo_row(shares, row)[k] =
                self->modes[k].level - (DEGREES + (double)points.cols) *
                                           log(fmin(hypot(sqrt(DEGREES), distances[row]), DBL_MAX));
    }
    for (int64_t row = 0; row < points.rows; row++)
        normalise(lmo_row(shares, row), self->count);
    return LMO_OK;
}

static lmo_status follow_paths(lmo_mixture *self, const int *labels, lmo_states chains)
{
    lmo_transition transition = {self->seed, self->index, 1, false, self->paths};
    for (int k = 0; k < self->count; k++)
        transition.steps =
            lmo_max(transition.steps, lmo_ensemble_steps(&self->modes[k], self->index));
    transition.steps = lmo_min(transition.steps, self->most_steps);
    for (int64_t row = 0; row < chains.points.rows; row++)
        self->paths[row] = lmo_ensemble_path(&self->modes[labels[row]], transition, row);
    return lmo_make_transition(self->density, transition, chains);
}

/* `shares` are those of the chains. */
static lmo_status jump(lmo_mixture *self, lmo_array shares, int *labels, lmo_states chains)
{
    const int64_t rows = chains.points.rows, cols = chains.points.cols;
    LMO_SCRATCH(scratch, self->density->context);
    const lmo_states landed = lmo_scratch_take_states(&scratch, rows, cols);
    const lmo_array white = lmo_scratch_take_array(&scratch, 1, cols, LMO_F64);
    const lmo_array new_shares = lmo_scratch_take_like(&scratch, shares);
    int *targets = lmo_scratch_take(&scratch, rows, sizeof *targets);
    LMO_TRY(scratch.status);
    double chances[LMO_MAX_MODES] = {0}, log_factors[LMO_MAX_MODES] = {0};
    for (int k = 0; k < self->count; k++)
        chances[k] = lmo_ensemble_log_mass(&self->modes[k]);
    normalise(chances, self->count);
    for (int k = 0; k < self->count; k++) {
        chances[k] = (1 - EVEN_SHARE) * chances[k] + EVEN_SHARE / self->count;
        log_factors[k] = lmo_metric_log_volume(&self->modes[k].metric) - log(chances[k]);
    }
    for (int64_t row = 0; row < rows; row++) {
        targets[row] = pick(chances, self->count, uniform(self, row, DRAW_TARGET));
        const lmo_metric *target = &self->modes[targets[row]].metric;
        LMO_TRY(lmo_metric_standardise(&self->modes[labels[row]].metric, white,
                                       lmo_array_rows(chains.points, row, row + 1)));
        LMO_TRY(lmo_metric_apply(target, LMO_METRIC_COLOUR,
                                 lmo_array_rows(landed.points, row, row + 1), white));
        for (int64_t col = 0; col < cols; col++)
            lmo_row(landed.points, row)[col] += target->centre[col];
    }
    LMO_TRY(lmo_density_evaluate(self->density, landed));
    LMO_TRY(find_shares(self, landed.points, new_shares));
    for (int64_t row = 0; row < rows; row++) {
        const int from = labels[row], to = targets[row];
        const double gain = landed.log_density[row] - chains.log_density[row] + log_factors[to] -
                            log_factors[from] +
                            log(lmo_row(new_shares, row)[to] / lmo_row(shares, row)[from]);
        if (to != from && lmo_state_is_usable(landed, row) &&
            uniform(self, row, TEST_JUMP) < exp(gain)) {
            lmo_states_copy(chains, row, landed, row, 1);
            labels[row] = to;
        }
    }
    return LMO_OK;
}

static lmo_status advance_among_modes(lmo_mixture *self)
{
    const int64_t rows = self->chains.points.rows;
    LMO_SCRATCH(scratch, self->density->context);
    const lmo_states moved = lmo_scratch_take_states(&scratch, rows, self->chains.points.cols);
    const lmo_array before = lmo_scratch_take_array(&scratch, rows, self->count, LMO_F64);
    const lmo_array after = lmo_scratch_take_like(&scratch, before);
    int *labels = lmo_scratch_take(&scratch, rows, sizeof *labels);
    LMO_TRY(scratch.status);
    LMO_TRY(find_shares(self, self->chains.points, before));
    for (int64_t row = 0; row < rows; row++)
        labels[row] = pick(lmo_row(before, row), self->count, uniform(self, row, DRAW_LABEL));
    lmo_states_copy(moved, 0, self->chains, 0, rows);
    LMO_TRY(follow_paths(self, labels, moved));
    LMO_TRY(find_shares(self, moved.points, after));
    for (int64_t row = 0; row < rows && self->index < self->frozen_from; row++)
        for (int k = 0; k < self->count; k++)
            self->arrivals[labels[row]][k] += lmo_row(after, row)[k];
    /* A path has passed the test for p. This is the test for the other factor. */
    for (int64_t row = 0; row < rows; row++) {
        double *old = lmo_row(before, row), *new = lmo_row(after, row);
        if (uniform(self, row, TEST_PATH) * old[labels[row]] >= new[labels[row]]) {
            lmo_states_copy(moved, row, self->chains, row, 1);
            new[labels[row]] = old[labels[row]];
        }
    }
    LMO_TRY(jump(self, after, labels, moved));
    lmo_states_copy(self->chains, 0, moved, 0, rows);
    memcpy(self->labels, labels, (size_t)rows * sizeof *labels);
    return LMO_OK;
}

static bool overlaps(const lmo_mixture *self, int from, int to)
{
    double all = 0;
    for (int k = 0; k < self->count; k++)
        all += self->arrivals[from][k];
    return self->arrivals[from][to] > 2 + OVERLAP * all;
}

int lmo_mixture_number_modes(const lmo_mixture *self, int numbers[LMO_MAX_MODES])
{
    int firsts[LMO_MAX_MODES] = {0}, count = 0;
    for (int k = 0; k < self->count; k++) {
        firsts[k] = k;
        for (int j = 0; j < k; j++) {
            const int low = (int)lmo_min(firsts[j], firsts[k]),
                      high = (int)lmo_max(firsts[j], firsts[k]);
            for (int i = 0; i <= k && (overlaps(self, j, k) || overlaps(self, k, j)); i++)
                firsts[i] = firsts[i] == high ? low : firsts[i];
        }
    }
    for (int k = 0; k < self->count; k++)
        numbers[k] = firsts[k] == k ? count++ : numbers[firsts[k]];
    return count;
}

lmo_status lmo_mixture_advance(lmo_mixture *self)
{
    LMO_TRY(self->count > 1 ? advance_among_modes(self)
                            : follow_paths(self, self->labels, self->chains));
    self->index++;
    return LMO_OK;
}
