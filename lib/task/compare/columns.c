/* The variables of the coordinates: their values, their ties, and their residuals on each other.
 * All go by ranks, so units and outliers do not matter, and all take one pass over the rows. */
#include "task/compare/comparison.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "linalg/arithmetic.h"
#include "linalg/strided.h"
#include "simd/multiply.h"

#include <string.h>

enum {
    MOST_REGRESSED = 128, /* coordinates in a block */
    BATCH = 256,
    /* Past so many rows, a smaller sample keeps the rankings in cache. */
    MANY_ROWS = 1 << 16,
    TAILS = 7,
    LEAST_TAIL = 14 /* rows */
};
#define RIDGE 1e-3
#define FAINT 0.02 /* a predictor's part in a residual's deviation */

/* Its variables are the values, the ties, the residuals, and last the Mahalanobis distance. */
typedef struct block {
    const lmo_comparison *comparison;
    const lmo_multiply_loops *loops;
    int64_t first, cols;
    const int64_t *markers; /* of each coordinate: the one that marks it as missing, or -1 */
    lmo_variable *variables;
    lmo_array sample;
    float *normal, *scores, *residuals, *precision; /* of that sample */
    lmo_ranking *rankings;                          /* of the values, and then the residuals */
    lmo_workspaces batches;
    int32_t *counts; /* variables x bins x classes */
    lmo_feature *features;
} block;

static void read_values(const block *self, lmo_array rows, int64_t col, double *values)
{
    const int64_t marker = self->markers[self->first + col];
    for (int64_t i = 0; i < rows.rows; i++)
        values[i] = lmo_array_get(rows, i, self->first + col);
    for (int64_t i = 0; marker >= 0 && i < rows.rows; i++)
        values[i] = lmo_array_get(rows, i, marker) != 0 ? (double)NAN : values[i];
}

/* Residual `col`, of which a missing number has none; or past those the distance. */
static void read_residuals(const block *self, lmo_array rows, const float *scores,
                           const float *residuals, int64_t col, double *values)
{
    const int64_t count = rows.rows,
                  marker = col < self->cols ? self->markers[self->first + col] : -1;
    for (int64_t i = 0; i < count; i++)
        values[i] = col < self->cols ? (double)residuals[col * count + i] : 0;
    for (int64_t i = 0; marker >= 0 && i < count; i++)
        values[i] = lmo_array_get(rows, i, marker) != 0 ? (double)NAN : values[i];
    for (int64_t k = 0; col == self->cols && k < self->cols; k++)
        for (int64_t i = 0; i < count; i++)
            values[i] += (double)(scores[k * count + i] * residuals[k * count + i]);
}

/* The precision matrix takes scores to multiples of their residuals. */
static void regress(const block *self, const float *scores, int64_t count, void *residuals)
{
    self->loops->multiply(&(lmo_product){self->cols,
                                         count,
                                         self->cols,
                                         {self->precision, self->cols, 1},
                                         {scores, count, 1},
                                         residuals,
                                         count,
                                         .scale = 1});
}

static void rank_values(void *job, lmo_range range)
{
    const block *self = job;
    const int64_t col = range.begin, count = self->sample.rows;
    lmo_ranking *ranking = &self->rankings[col];
    double values[LMO_MOST_RANKED];
    int32_t places[LMO_MOST_RANKED];
    read_values(self, self->sample, col, values);
    lmo_ranking_fit(ranking, values, count, self->normal, self->variables[col].edges);
    lmo_ranking_find(ranking, values, count, places);
    for (int64_t i = 0; i < count; i++)
        self->scores[col * count + i] = ranking->places[places[i]].score;
}

static void rank_residuals(void *job, lmo_range range)
{
    const block *self = job;
    double values[LMO_MOST_RANKED];
    read_residuals(self, self->sample, self->scores, self->residuals, range.begin, values);
    lmo_ranking_fit(&self->rankings[self->cols + range.begin], values, self->sample.rows,
                    self->normal, self->variables[2 * self->cols + range.begin].edges);
}

/* By Gauss and Jordan, as LAPACK's bits would depend on its threads. */
static void invert(double *matrix, int64_t size)
{
    for (int64_t k = 0; k < size; k++) {
        double *pivot = matrix + k * size;
        const double inverse = 1 / pivot[k];
        pivot[k] = 1;
        for (int64_t j = 0; j < size; j++)
            pivot[j] *= inverse;
        for (int64_t i = 0; i < size; i++) {
            const double factor = i == k ? 0 : matrix[i * size + k];
            matrix[i * size + k] -= factor;
            for (int64_t j = 0; i != k && j < size; j++)
                matrix[i * size + j] -= factor * pivot[j];
        }
    }
}

/* A coordinate's partner is the one of another column with the largest correlation. */
static void fit_regression(block *self, double *matrix)
{
    const int64_t cols = self->cols;
    const lmo_expansion *expansion = &self->comparison->task.data->expansion;
    const lmo_span scores = lmo_span_f32(self->scores, cols, self->sample.rows);
    lmo_multiply_symmetric(lmo_context_of(self->comparison),
                           lmo_span_f32(self->precision, cols, cols), scores,
                           lmo_transposed(scores));
    for (int64_t k = 0; k < cols * cols; k++)
        matrix[k] = (double)self->precision[k] / (double)self->sample.rows;
    for (int64_t k = 0; k < cols * cols; k += cols + 1)
        matrix[k] += RIDGE * (matrix[k] + RIDGE);
    int64_t owners[MOST_REGRESSED];
    double variances[MOST_REGRESSED];
    for (int64_t i = 0; i < cols; i++) {
        owners[i] = lmo_column_of(expansion, self->first + i);
        variances[i] = matrix[i * cols + i];
    }
    lmo_variable *residuals = self->variables + 2 * cols;
    for (int64_t i = 0; i < cols; i++) {
        double best = 0;
        for (int64_t j = 0; j < cols; j++) {
            const double tie = matrix[i * cols + j] * matrix[i * cols + j] / variances[j];
            if (owners[i] != owners[j] && tie > best) {
                best = tie;
                residuals[i].partner = self->first + j;
            }
        }
    }
    invert(matrix, cols);
    for (int64_t i = 0; i < cols; i++) {
        for (int64_t j = 0; j < cols; j++) {
            const double entry = matrix[i * cols + j];
            self->precision[i * cols + j] = (float)entry;
            /* A category's indicators add up to 1, so their own entries show only the ridge. */
            if (self->first + i >= expansion->numbers ||
                entry * entry * variances[j] > FAINT * FAINT * matrix[i * cols + i])
                residuals[i].predictors |= lmo_column_bit(owners[j]);
        }
    }
    regress(self, self->scores, self->sample.rows, self->residuals);
}

static void count_batch(const block *self, lmo_array rows, const int32_t *lines, float *scores)
{
    const int64_t cols = self->cols, count = rows.rows;
    const int64_t stride = (int64_t)self->comparison->bins.count * LMO_CLASSES;
    float *residuals = scores + cols * count;
    double values[BATCH];
    int32_t places[BATCH];
    const bool has_ties = !self->comparison->overlaps;
    for (int64_t col = 0; col < cols; col++) {
        const lmo_ranking *ranking = &self->rankings[col];
        int32_t *classes = self->counts + col * stride, *ties = classes + cols * stride;
        read_values(self, rows, col, values);
        lmo_ranking_find(ranking, values, count, places);
        for (int64_t i = 0; i < count; i++) {
            const struct lmo_place place = ranking->places[places[i]];
            const bool is_new = islessgreater(ranking->cuts[places[i]], values[i]);
            scores[col * count + i] = place.score;
            classes[lines[i] + place.class]++;
            ties[lines[i] + place.ties * (!is_new & has_ties)]++;
        }
    }
    regress(self, scores, count, residuals);
    for (int64_t col = 0; col <= cols; col++) {
        const lmo_ranking *ranking = &self->rankings[cols + col];
        int32_t *classes = self->counts + (2 * cols + col) * stride;
        read_residuals(self, rows, scores, residuals, col, values);
        lmo_ranking_find(ranking, values, count, places);
        for (int64_t i = 0; i < count; i++)
            classes[lines[i] + ranking->places[places[i]].class]++;
    }
}

static void count_bins(void *job, lmo_range range)
{
    const block *self = job;
    const lmo_bins *bins = &self->comparison->bins;
    for (int64_t k = 0; k <= 3 * self->cols; k++)
        memset(self->counts + (k * bins->count + range.begin) * LMO_CLASSES, 0,
               (size_t)(range.end - range.begin) * LMO_CLASSES * sizeof *self->counts);
    int32_t lines[BATCH], bin = (int32_t)range.begin;
    for (int64_t row = bins->starts[bin], end = bins->starts[range.end]; row < end; row += BATCH) {
        lmo_array rows = self->comparison->pool.rows;
        rows.data = (char *)rows.data + (size_t)(row * rows.cols) * lmo_dtype_size(rows.dtype);
        rows.rows = lmo_min(BATCH, end - row);
        for (int64_t i = 0; i < rows.rows; i++) {
            while (row + i >= bins->starts[bin + 1])
                bin++;
            lines[i] = bin * LMO_CLASSES;
        }
        count_batch(self, rows, lines, lmo_workspace(self->batches, range.worker));
    }
}

/* Writes the value of each feature in each class: the score, its square, and marks of tails that
 * grow from a dozen rows to a tenth of them. Returns their number. */
static int design_features(lmo_view_kind view, const double *totals, double all,
                           float design[][LMO_MOST_FEATURES])
{
    int occupied = 0, count = 2;
    for (int k = 0; k < LMO_MISSING_CLASS; k++) {
        occupied += totals[k] > 0;
        design[k][0] = (float)k - LMO_MISSING_CLASS / 2.0F;
        design[k][1] = design[k][0] * design[k][0];
    }
    if (occupied <= 2 || view == LMO_VIEW_TIES)
        return occupied > 1;
    const double growth = fmax(2.7, pow(all / 10 / LEAST_TAIL, 1.0 / (TAILS - 1)));
    for (int side = 0; side < 2; side++) {
        double wanted = LEAST_TAIL, rows = 0;
        for (int k = 0; k < LMO_MISSING_CLASS && wanted < all / 9; k++) {
            rows += totals[side ? LMO_MISSING_CLASS - 1 - k : k];
            for (int j = 0; rows >= wanted && j <= k; j++)
                design[side ? LMO_MISSING_CLASS - 1 - j : j][count] = 1;
            count += rows >= wanted;
            while (rows >= wanted)
                wanted *= growth;
        }
    }
    return count;
}

/* Features are centred on the rows that have a value, so a missing one adds nothing. */
static void make_features(void *job, lmo_range range)
{
    const block *self = job;
    const lmo_bins *bins = &self->comparison->bins;
    const int32_t *counts = self->counts + range.begin * bins->count * LMO_CLASSES;
    lmo_variable *variable = &self->variables[range.begin];
    lmo_feature *features = self->features + range.begin * LMO_MOST_FEATURES;
    lmo_count_variable(bins, counts, variable);
    float lines[LMO_MOST_MOVING_BINS][LMO_CLASSES], design[LMO_CLASSES][LMO_MOST_FEATURES] = {0};
    double totals[LMO_CLASSES] = {0}, all = 0, reaches[LMO_MOST_FEATURES] = {0},
           spreads[LMO_MOST_FEATURES] = {0};
    for (int bin = 0; bin < bins->moving; bin++)
        for (int k = 0; k < LMO_CLASSES; k++)
            totals[k] += (double)(lines[bin][k] = (float)counts[bin * LMO_CLASSES + k]);
    for (int k = 0; k < LMO_MISSING_CLASS; k++)
        all += totals[k];
    const int count = design_features(variable->view, totals, all, design);
    for (int f = 0; f < count; f++) {
        double mean = 0;
        for (int k = 0; k < LMO_MISSING_CLASS; k++)
            mean += totals[k] * (double)design[k][f];
        for (int k = 0; k < LMO_MISSING_CLASS; k++) {
            design[k][f] -= (float)(mean / all);
            spreads[f] += totals[k] * (double)(design[k][f] * design[k][f]);
            reaches[f] = lmo_max_abs(reaches[f], totals[k] > 0 ? (double)design[k][f] : 0);
        }
    }
    float sums[LMO_MOST_MOVING_BINS][LMO_MOST_FEATURES];
    self->loops->multiply(&(lmo_product){bins->moving,
                                         LMO_MOST_FEATURES,
                                         LMO_CLASSES,
                                         {lines, LMO_CLASSES, 1},
                                         {design, LMO_MOST_FEATURES, 1},
                                         sums,
                                         LMO_MOST_FEATURES,
                                         .scale = 1});
    for (int f = 0; f < LMO_MOST_FEATURES; f++) {
        features[f].variable = NULL;
        for (int bin = 0; f < count && bin < bins->moving; bin++)
            features[f].sums[bin] = sums[bin][f];
        if (f < count && lmo_standardise_feature(bins, &features[f], reaches[f], spreads[f]))
            features[f].variable = variable;
        features[f].is_shift = f == 0;
    }
}

static lmo_status view_block(lmo_comparison *comparison, block *self, double *matrix)
{
    static const lmo_view_kind views[] = {LMO_VIEW_VALUES, LMO_VIEW_TIES, LMO_VIEW_RESIDUALS,
                                          LMO_VIEW_CLUSTERS};
    lmo_context *context = lmo_context_of(comparison);
    const lmo_bins *bins = &comparison->bins;
    const int64_t cols = self->cols, count = 3 * cols + 1;
    self->variables = comparison->variables + comparison->variable_count;
    comparison->variable_count += count;
    for (int64_t k = 0; k < count; k++)
        self->variables[k] = (lmo_variable){
            views[k / cols], k < 3 * cols ? self->first + k % cols : -1, .partner = -1};
    lmo_parallel_for(context, cols, 1, rank_values, self);
    fit_regression(self, matrix);
    lmo_parallel_for(context, cols + 1, 1, rank_residuals, self);
    const int64_t grain = lmo_divide_up((int64_t)BATCH * bins->count, lmo_pooled_rows(bins));
    LMO_TRY(lmo_parallel_for_interruptible(context, bins->count, grain, count_bins, self));
    lmo_parallel_for(context, count, 1, make_features, self);
    return lmo_view_features(comparison, self->features, count * LMO_MOST_FEATURES);
}

lmo_status lmo_view_columns(lmo_comparison *self)
{
    const lmo_array rows = self->pool.rows;
    const lmo_expansion *expansion = &self->task.data->expansion;
    const int64_t blocks = lmo_divide_up(rows.cols, MOST_REGRESSED),
                  most = lmo_divide_up(rows.cols, blocks), variables = 3 * most + 1;
    const int64_t count =
        lmo_min(rows.rows, rows.rows > MANY_ROWS ? LMO_MOST_RANKED / 4 : LMO_MOST_RANKED);
    LMO_SCRATCH(scratch, lmo_context_of(self));
    int64_t *markers = lmo_scratch_take(&scratch, rows.cols, sizeof *markers);
    double *matrix = lmo_scratch_take(&scratch, most * most, sizeof *matrix);
    block job = {
        self,
        LMO_LOOPS(lmo_multiply_loops, scratch.context, LMO_F32),
        .markers = markers,
        .sample = lmo_take_landmarks(&scratch, self, count),
        .normal = lmo_scratch_take(&scratch, 2 * count + 1, sizeof(float)),
        .scores = lmo_scratch_take(&scratch, most * count, sizeof(float)),
        .residuals = lmo_scratch_take(&scratch, most * count, sizeof(float)),
        .precision = lmo_scratch_take(&scratch, most * most, sizeof(float)),
        .rankings = lmo_scratch_take(&scratch, 2 * most + 1, sizeof(lmo_ranking)),
        .batches = lmo_scratch_take_workspaces(&scratch, 2 * most * BATCH, sizeof(float)),
        .counts =
            lmo_scratch_take(&scratch, variables * self->bins.count * LMO_CLASSES, sizeof(int32_t)),
        .features = lmo_scratch_take(&scratch, variables * LMO_MOST_FEATURES, sizeof(lmo_feature)),
    };
    self->variables =
        lmo_allocate(scratch.context, 3 * rows.cols + blocks + 1, sizeof *self->variables);
    LMO_TRY(self->variables ? scratch.status : LMO_ERROR_MEMORY);
    for (int64_t k = 0; k < rows.cols; k++)
        markers[k] = k < expansion->numbers ? expansion->columns[k].missing : -1;
    lmo_fill_scores(job.normal, count);
    for (; job.first < rows.cols; job.first += most) {
        job.cols = lmo_min(most, rows.cols - job.first);
        LMO_TRY(view_block(self, &job, matrix));
    }
    return LMO_OK;
}
