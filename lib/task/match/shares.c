/* The shares that the target's populations have in the source. The target becomes a mixture of
 * Gaussians. Then the mixture's shares, and a gain and a shift for each column, are estimated in
 * turn. The covariances are diagonal: full ones weigh most the thin directions, in which a batch
 * that is not yet corrected is most wrong, and they gave twice the error. */
#include "task/match/populations.h"

#include "base/context.h"
#include "base/error.h"
#include "base/integer.h"
#include "linalg/strided.h"

#include <math.h>
#include <string.h>

enum {
    MOST = LMO_MOST_CLUSTERS,
    CHUNK = 256,
    PRIOR_ROWS = 30, /* with which a cluster's variances lean on the pooled ones */
    MOST_ROUNDS = 20
};
/* Correlated columns count their evidence more than once, so rows are classified less surely. */
#define TEMPERATURE 2
/* A column may be constant within clusters, or throughout. */
#define RIDGE 1e-4
#define LEAST_VARIANCE 1e-12
#define SETTLED 5e-3 /* a round's move, in the frame */
/* A population is the source's alone if its squared Mahalanobis distances are this many times those
 * of the best fitting one of some size, and longer by this much. A batch may shift each population
 * a little in its own way, so it must also lie this far off in the frame, unless the ratio is
 * plain. */
#define FOREIGN_RATIO 1.5
#define FOREIGN_EXCESS 25
#define FOREIGN_LENGTH 0.4
#define PLAIN_RATIO 8
#define SOME_SIZE 0.1
/* What a fit loses, in log-likelihood a row, by leaving all rows out and by a move of length 1. */
#define FOREIGN_COST 0.5
#define MOVE_COST 0.3

typedef struct mixture {
    lmo_context *context;
    int count;
    int64_t cols;
    const float *centres;
    const int *population_of;
    double *precisions; /* for each cluster and column, 1 over the deviation */
    double volumes[MOST], shares[MOST];
    double typical[MOST];       /* the mean squared Mahalanobis distance of its own rows */
    double *moments;            /* of each: d means, then d mean squares */
    float *distances, *chances; /* working memory, with a number for each cluster and row */
} mixture;

static void fit_deviations(mixture *self, lmo_measure target, const int *labels)
{
    const int64_t rows = target.positions.rows, cols = self->cols;
    for (int64_t i = 0; i < rows; i++) {
        const float *row = (const float *)target.positions.data + i * cols;
        const int64_t first = labels[i] * cols;
        self->shares[labels[i]] += target.weights[i];
        for (int64_t col = 0; col < cols; col++) {
            const double offset = (double)(row[col] - self->centres[first + col]);
            self->precisions[first + col] += target.weights[i] * offset * offset;
        }
    }
    const double prior = PRIOR_ROWS * lmo_dot(self->context, target.weights, target.weights, rows);
    for (int64_t col = 0; col < cols; col++) {
        double pooled = LEAST_VARIANCE;
        for (int k = 0; k < self->count; k++)
            pooled += self->precisions[k * cols + col] +
                      RIDGE * self->shares[k] * pow((double)self->centres[k * cols + col], 2);
        for (int k = 0; k < self->count; k++) {
            double *own = &self->precisions[k * cols + col];
            *own = sqrt((self->shares[k] + prior) / (*own + prior * pooled));
            self->volumes[k] += log(*own);
        }
    }
}

/* Fills the squared Mahalanobis distances of the rows under a map, which has d gains and then d
 * shifts. `columns` is their transpose. */
static void measure(const mixture *self, lmo_array columns, const double *map)
{
    const int64_t rows = columns.cols, cols = self->cols;
    memset(self->distances, 0, (size_t)(self->count * rows) * sizeof(float));
    for (int64_t begin = 0; begin < rows; begin += CHUNK) {
        const int64_t count = lmo_min(CHUNK, rows - begin);
        for (int64_t k = 0, at = 0; k < self->count; k++) {
            for (int64_t col = 0; col < cols; col++, at++) {
                float *restrict sums = self->distances + k * rows + begin;
                const float *x = (const float *)columns.data + col * rows + begin;
                const float gain = (float)(self->precisions[at] * map[col]);
                const float shift =
                    (float)(self->precisions[at] * (map[cols + col] - (double)self->centres[at]));
                for (int64_t i = 0; i < count; i++)
                    sums[i] += (gain * x[i] + shift) * (gain * x[i] + shift);
            }
        }
    }
}

/* Fills each measured row's chances of being from each cluster under these shares, and its
 * log-likelihood. */
static void classify(const mixture *self, int64_t rows, const double *shares, double temperature,
                     double *logs)
{
    float priors[MOST], terms[MOST];
    const float factor = (float)(0.5 / temperature);
    for (int k = 0; k < self->count; k++)
        priors[k] = (float)(self->volumes[k] / temperature + log(shares[k]));
    for (int64_t i = 0; i < rows; i++) {
        float most = -HUGE_VALF, total = 0;
        for (int k = 0; k < self->count; k++) {
            const float distance = self->distances[k * rows + i];
            terms[k] = priors[k] - factor * (distance < 1e30F ? distance : 1e30F);
            most = terms[k] > most ? terms[k] : most;
        }
        for (int k = 0; k < self->count; k++)
            total += terms[k] = terms[k] - most > -12 ? expf(terms[k] - most) : 0;
        for (int k = 0; k < self->count; k++)
            self->chances[k * rows + i] = terms[k] / total;
        logs[i] = (double)(most + logf(total));
    }
}

static lmo_array transpose(lmo_scratch *scratch, lmo_array rows)
{
    const lmo_array columns = lmo_scratch_take_array(scratch, rows.cols, rows.rows, LMO_F32);
    if (scratch->status == LMO_OK)
        lmo_strided_copy(scratch->context, lmo_array_span(columns), 1,
                         lmo_transposed(lmo_array_span(rows)));
    return columns;
}

static void add_moments(double *moments, const float *row, int64_t cols, double weight)
{
    for (int64_t col = 0; weight > 0 && col < cols; col++) {
        moments[col] += weight * (double)row[col];
        moments[cols + col] += weight * (double)row[col] * (double)row[col];
    }
}

/* The target has been measured. */
static void describe_clusters(mixture *self, lmo_measure target, double *logs)
{
    const int64_t rows = target.positions.rows, cols = self->cols;
    classify(self, rows, self->shares, TEMPERATURE, logs);
    for (int k = 0; k < self->count; k++) {
        const float *chances = self->chances + k * rows;
        self->shares[k] = 0;
        for (int64_t i = 0; i < rows; i++)
            self->shares[k] += target.weights[i] * (double)chances[i];
        for (int64_t i = 0; i < rows && self->shares[k] > 0; i++) {
            const double weight = target.weights[i] * (double)chances[i] / self->shares[k];
            self->typical[k] += weight > 0 ? weight * (double)self->distances[k * rows + i] : 0;
            add_moments(self->moments + 2 * cols * k, (float *)target.positions.data + i * cols,
                        cols, weight);
        }
    }
}

/* The source, and the state of one search for its map. */
typedef struct search {
    lmo_measure source;
    const lmo_clusters *own;
    double masses[MOST], *moments; /* of each of its populations */
    lmo_array columns;
    double *logs, *gain, *shift; /* the last two lie one after the other */
    bool is_foreign[MOST];
    double shares[MOST], kept; /* the first sum to 1 over the share of the source that is kept */
} search;

static int population_of(const search *self, int64_t row)
{
    return self->own->population_of[self->own->labels[row]];
}

/* Whether the mean of a population is far from that of the clusters that it is taken for. An error
 * in a gain moves it in proportion to its distance from the centre. */
static bool is_far_off(const mixture *model, const search *self, int p, const double *within)
{
    double square = 0, reach = 0;
    for (int64_t col = 0; col < model->cols; col++) {
        const double mean = self->moments[2 * model->cols * p + col] / self->masses[p];
        double aim = 0;
        for (int k = 0; k < model->count; k++)
            aim += within[k] / self->masses[p] * (double)model->centres[k * model->cols + col];
        square += pow(self->gain[col] * mean + self->shift[col] - aim, 2);
        reach += aim * aim;
    }
    return square > FOREIGN_LENGTH * FOREIGN_LENGTH * (1 + 2 * reach);
}

static void find_shares(const mixture *model, search *self)
{
    const int64_t rows = self->columns.cols;
    double within[MOST][MOST] = {0}, distances[MOST] = {0}, typical[MOST] = {0}, best = HUGE_VAL;
    for (int k = 0; k < model->count; k++) {
        for (int64_t i = 0; i < rows; i++) {
            const double weight = self->source.weights[i] * (double)model->chances[k * rows + i];
            if (weight > 0) {
                const int p = population_of(self, i);
                within[p][k] += weight;
                distances[p] += weight * (double)model->distances[k * rows + i];
                typical[p] += weight * fmax(1, model->typical[k]);
            }
        }
    }
    const int count = self->own->populations;
    for (int p = 0; p < count; p++)
        if (self->masses[p] >= fmin(SOME_SIZE, 0.99 / count))
            best = fmin(best, fmax(1, distances[p] / typical[p]));
    memset(self->shares, 0, sizeof self->shares);
    self->kept = 0;
    for (int p = 0; p < count; p++) {
        const double ratio = distances[p] / typical[p] / best;
        self->is_foreign[p] = ratio > FOREIGN_RATIO &&
                              distances[p] > best * typical[p] + FOREIGN_EXCESS * self->masses[p] &&
                              (ratio > PLAIN_RATIO || is_far_off(model, self, p, within[p]));
        self->kept += self->is_foreign[p] ? 0 : self->masses[p];
        for (int k = 0; k < model->count && !self->is_foreign[p]; k++)
            self->shares[k] += within[p][k];
    }
    for (int k = 0; k < model->count; k++)
        self->shares[k] /= self->kept;
}

/* Gives each column the mean and the deviation of the reweighted target. Returns how far that
 * moves a row. */
static double find_map(const mixture *model, search *self)
{
    const int64_t cols = model->cols;
    double change = 0;
    for (int64_t col = 0; col < cols; col++) {
        double own[2] = {0}, aim[2] = {0};
        for (int power = 0; power < 2; power++) {
            for (int p = 0; p < self->own->populations; p++)
                own[power] += self->is_foreign[p]
                                  ? 0
                                  : self->moments[(2 * p + power) * cols + col] / self->kept;
            for (int k = 0; k < model->count; k++)
                aim[power] += self->shares[k] * model->moments[(2 * k + power) * cols + col];
        }
        const double spread = own[1] - own[0] * own[0], wanted = aim[1] - aim[0] * aim[0];
        const bool varies = spread > 1e-6 * own[1] && wanted > 1e-6 * aim[1];
        const double gain = varies ? sqrt(wanted / spread) : self->gain[col];
        change += pow(aim[0] - self->gain[col] * own[0] - self->shift[col], 2) +
                  pow(gain - self->gain[col], 2) * fabs(spread);
        self->gain[col] = gain;
        self->shift[col] = aim[0] - gain * own[0];
    }
    return sqrt(change);
}

/* The Kullback-Leibler divergence of the shares within each population from the target's. */
static double find_tilt(const mixture *model, const double *shares)
{
    double own[MOST] = {0}, target[MOST] = {0}, tilt = 0;
    for (int k = 0; k < model->count; k++) {
        own[model->population_of[k]] += shares[k];
        target[model->population_of[k]] += model->shares[k];
    }
    for (int k = 0; k < model->count; k++) {
        const int p = model->population_of[k];
        tilt +=
            shares[k] > 0 ? shares[k] * log(shares[k] / own[p] * target[p] / model->shares[k]) : 0;
    }
    return tilt;
}

/* Rows are classified under the target's own shares. So within a population, where other shares and
 * a shift look alike, each round hands more of the difference to the shift. */
static lmo_status settle(const mixture *model, search *self, const double *still_gain,
                         const double *still_shift, double *score)
{
    double change = HUGE_VAL, move = 0;
    for (int round = 0; round < MOST_ROUNDS && change > SETTLED; round++) {
        LMO_TRY(lmo_check_interrupt(model->context));
        measure(model, self->columns, self->gain);
        classify(model, self->columns.cols, model->shares, TEMPERATURE, self->logs);
        find_shares(model, self);
        change = find_map(model, self);
    }
    measure(model, self->columns, self->gain);
    classify(model, self->columns.cols, self->shares, 1, self->logs);
    *score = self->kept * (log(self->kept) - find_tilt(model, self->shares));
    for (int64_t i = 0; i < self->columns.cols; i++)
        if (!self->is_foreign[population_of(self, i)])
            *score += self->source.weights[i] * self->logs[i];
    for (int p = 0; p < self->own->populations; p++) {
        const double mass = self->masses[p], *moments = self->moments + 2 * model->cols * p;
        *score += self->is_foreign[p] ? mass * (log(mass) - FOREIGN_COST) : 0;
        for (int64_t col = 0; col < model->cols; col++) {
            /* A population that is left out has the likelihood of a Gaussian of its own. */
            const double mean = moments[col] / mass, square = moments[model->cols + col] / mass;
            const double variance = fabs(square - (1 - RIDGE) * mean * mean) + LEAST_VARIANCE;
            *score +=
                mass * (self->is_foreign[p] ? -(log(variance) + 1) / 2 : log(self->gain[col]));
            move += mass * (pow(self->shift[col] - still_shift[col], 2) +
                            pow(self->gain[col] - still_gain[col], 2) * square);
        }
    }
    *score -= MOVE_COST * sqrt(move);
    return LMO_OK;
}

static void reweigh(const mixture *model, const search *found, const lmo_clusters *clusters,
                    lmo_measure target, lmo_shares *out)
{
    *out = (lmo_shares){.populations = clusters->populations};
    for (int p = 0; p < found->own->populations; p++)
        out->found[out->populations][0] += found->is_foreign[p] ? found->masses[p] : 0;
    for (int k = 0; k < model->count; k++) {
        out->found[clusters->population_of[k]][0] += found->kept * found->shares[k];
        out->found[clusters->population_of[k]][1] += model->shares[k];
    }
    for (int64_t i = 0; i < found->columns.cols; i++)
        found->source.weights[i] *=
            found->is_foreign[population_of(found, i)] ? 0 : 1 / found->kept;
    const int64_t rows = target.positions.rows;
    for (int64_t i = 0; i < rows; i++) {
        double factor = 0;
        for (int k = 0; k < model->count; k++)
            if (model->shares[k] > 0)
                factor +=
                    (double)model->chances[k * rows + i] * found->shares[k] / model->shares[k];
        target.weights[i] *= factor;
    }
}

lmo_status lmo_weigh_populations(lmo_context *context, lmo_measure source, lmo_measure target,
                                 uint64_t seed, double *gain, double *shift, lmo_shares *out)
{
    LMO_SCRATCH(scratch, context);
    const int64_t cols = source.positions.cols, others = target.positions.rows;
    const int64_t rows = lmo_max(source.positions.rows, others);
    lmo_clusters own, clusters;
    LMO_TRY(lmo_find_clusters(&scratch, source, seed, &own));
    LMO_TRY(lmo_find_clusters(&scratch, target, seed, &clusters));
    mixture model = {
        context,
        (int)clusters.centres.rows,
        cols,
        clusters.centres.data,
        clusters.population_of,
        .precisions = lmo_scratch_take_zeros(&scratch, cols * MOST, sizeof(double)),
        .moments = lmo_scratch_take_zeros(&scratch, 2 * cols * MOST, sizeof(double)),
        .distances = lmo_scratch_take(&scratch, rows * MOST, sizeof(float)),
        .chances = lmo_scratch_take(&scratch, others * MOST, sizeof(float)),
    };
    search start = {
        source,
        &own,
        .moments = lmo_scratch_take_zeros(&scratch, 2 * cols * MOST, sizeof(double)),
        .columns = transpose(&scratch, source.positions),
        .logs = lmo_scratch_take(&scratch, rows, sizeof(double)),
    };
    float *chances = lmo_scratch_take(&scratch, rows * MOST, sizeof *chances);
    double *maps = lmo_scratch_take(&scratch, 4 * cols, sizeof *maps), scores[2];
    const lmo_array columns = transpose(&scratch, target.positions);
    LMO_TRY(scratch.status);
    for (int64_t col = 0; col < cols; col++) {
        maps[col] = gain[col];
        maps[cols + col] = shift[col];
        maps[2 * cols + col] = 1;
        maps[3 * cols + col] = 0;
    }
    fit_deviations(&model, target, clusters.labels);
    measure(&model, columns, maps + 2 * cols);
    describe_clusters(&model, target, start.logs);
    mixture working = model;
    working.chances = chances;
    for (int64_t i = 0; i < source.positions.rows; i++) {
        start.masses[population_of(&start, i)] += source.weights[i];
        add_moments(start.moments + 2 * cols * population_of(&start, i),
                    (float *)source.positions.data + i * cols, cols, source.weights[i]);
    }
    /* Either start may settle on the wrong clusters: no move, or one onto the whole target. */
    search tried[2] = {start, start};
    for (int t = 0; t < 2; t++) {
        tried[t].gain = maps + 2 * cols * t;
        tried[t].shift = tried[t].gain + cols;
        LMO_TRY(settle(&working, &tried[t], gain, shift, &scores[t]));
    }
    const search *best = &tried[!(scores[0] >= scores[1])];
    memcpy(gain, best->gain, (size_t)cols * sizeof *gain);
    memcpy(shift, best->shift, (size_t)cols * sizeof *shift);
    reweigh(&model, best, &clusters, target, out);
    return LMO_OK;
}
