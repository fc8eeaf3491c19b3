/* Nyström features: the kernel becomes k(z, Z)·G⁻¹·k(Z, z′), for landmarks Z among the pooled rows.
 *
 * For MMD, G is the landmarks' Gram matrix K. For DrMMD it is (C + λK)/(1 + λ), where C is the mean
 * of k(Z, z)·k(z, Z) over pooled rows: the regularised test of Hagrass, Sriperumbudur and Li. */
#include "task/compare/comparison.h"

#include "base/context.h"
#include "base/integer.h"
#include "linalg/cholesky.h"
#include "reduce/gram.h"

#include <float.h>
#include <string.h>

enum {
    COVARIANCE_ROWS = 4096
};

/* The energy kernel is positive definite only on weights that add up to 0. */
static void centre_lines(double *values, int64_t lines, int64_t line_stride, int64_t length,
                         int64_t stride)
{
    for (int64_t line = 0; line < lines; line++, values += line_stride) {
        double total = 0;
        for (int64_t k = 0; k < length; k++)
            total += values[k * stride];
        for (int64_t k = 0; k < length; k++)
            values[k * stride] -= total / (double)length;
    }
}

/* Taking the pooled mean from each row's features changes no statistic, and saves its digits. */
static void centre_features(const lmo_bins *bins, lmo_array sums, double *mean)
{
    double *values = sums.data;
    memset(mean, 0, (size_t)sums.cols * sizeof *mean);
    for (int64_t bin = 0; bin < sums.rows; bin++)
        for (int64_t k = 0; k < sums.cols; k++)
            mean[k] += values[bin * sums.cols + k];
    for (int bin = 0; bin < bins->count; bin++) {
        const double share = (double)lmo_bin_rows(bins, bin) / (double)lmo_pooled_rows(bins);
        for (int64_t k = 0; k < sums.cols; k++)
            values[bin * sums.cols + k] -= share * mean[k];
    }
}

static lmo_status regularise(const lmo_comparison *self, lmo_array landmarks, double lambda,
                             lmo_array metric)
{
    LMO_SCRATCH(scratch, lmo_context_of(self));
    const int64_t count = lmo_min(self->pool.rows.rows, lmo_max(COVARIANCE_ROWS, landmarks.rows));
    const lmo_array rows = lmo_take_spaced_rows(&scratch, self->pool.rows, count);
    const lmo_array gram = lmo_scratch_take_array(&scratch, landmarks.rows, count, LMO_F64);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_gram(scratch.context, self->kernel, landmarks, rows, gram));
    LMO_TRY(lmo_syrk(scratch.context, 1 / (double)count / (1 + lambda), lmo_array_span(gram),
                     lambda / (1 + lambda), lmo_array_span(metric)));
    for (int64_t i = 0; i < metric.rows; i++)
        for (int64_t j = 0; j < i; j++)
            lmo_array_set(metric, i, j, lmo_array_get(metric, j, i));
    return LMO_OK;
}

/* A ridge keeps rounding in the features, or in G, from passing for a direction of its own. */
static void add_ridge(lmo_array metric, double ridge)
{
    for (int64_t i = 0; i < metric.rows; i++)
        lmo_array_set(metric, i, i, lmo_array_get(metric, i, i) + ridge);
}

/* Leaves the Cholesky factor of G in `metric`, which starts as K. */
static lmo_status factor_metric(const lmo_comparison *self, lmo_array landmarks, double lambda,
                                lmo_array metric)
{
    add_ridge(metric, landmarks.dtype == LMO_F32 ? 1e-5 : 1e-9);
    if (lambda > 0)
        LMO_TRY(regularise(self, landmarks, lambda, metric));
    double trace = 0;
    for (int64_t i = 0; i < metric.rows; i++)
        trace += lmo_array_get(metric, i, i);
    add_ridge(metric, 1024 * DBL_EPSILON * trace);
    return lmo_potrf(lmo_context_of(self), lmo_array_span(metric));
}

/* Turns one bandwidth's sums at the landmarks into features, their products and the witness. */
static lmo_status multiply(lmo_comparison *self, lmo_array factor, lmo_array features,
                           int bandwidth, lmo_bin_sums *sums)
{
    const lmo_bins *bins = &self->bins;
    const int64_t rank = self->rank;
    LMO_SCRATCH(scratch, lmo_context_of(self));
    const lmo_array products = lmo_scratch_take_array(&scratch, bins->count, bins->count, LMO_F64);
    LMO_TRY(scratch.status);
    double *witness = self->coefficients + bandwidth * rank;
    centre_features(bins, features, witness);
    const lmo_span lower = lmo_array_span(factor), whitened = lmo_array_span(features);
    LMO_TRY(lmo_trsm(scratch.context, lower, LMO_LOWER, lmo_transposed(whitened)));
    LMO_TRY(lmo_syrk(scratch.context, 1, whitened, 0, lmo_array_span(products)));
    for (int64_t i = 0; i < bins->count; i++)
        for (int64_t j = 0; j < bins->count; j++)
            sums->values[(i * bins->count + j) * self->bandwidths + bandwidth] =
                lmo_array_get(products, lmo_min(i, j), lmo_max(i, j));

    memset(witness, 0, (size_t)rank * sizeof *witness);
    for (int bin = 0; bin < bins->count; bin++) {
        const double weight = lmo_bin_weight(bins, bin);
        for (int64_t k = 0; k < rank; k++)
            witness[k] += weight * lmo_array_get(features, bin, k);
    }
    return lmo_trsm(scratch.context, lmo_transposed(lower), LMO_UPPER,
                    lmo_array_span(lmo_vector_f64(witness, rank)));
}

lmo_status lmo_multiply_bin_features(lmo_comparison *self, double lambda, lmo_bin_sums *sums)
{
    const int64_t rank = self->rank, count = self->bins.count;
    LMO_SCRATCH(scratch, lmo_context_of(self));
    LMO_TRY(lmo_check_memory(scratch.context, 3 * sizeof(double) * (double)rank * (double)rank));
    const lmo_array landmarks = lmo_take_landmarks(&scratch, self, rank);
    const lmo_array gram = lmo_scratch_take_array(&scratch, rank, rank, LMO_F64);
    const lmo_array metric = lmo_scratch_take_like(&scratch, gram);
    double *at = lmo_scratch_take_zeros(&scratch, self->bandwidths * count * rank, sizeof *at);
    LMO_TRY(scratch.status);
    const lmo_grouping grouping = lmo_comparison_grouping(self);
    LMO_TRY(lmo_sum_bins_at(&grouping, landmarks, at));
    LMO_TRY(lmo_gram(scratch.context, self->kernel, landmarks, landmarks, gram));
    const bool is_energy = self->kernel.kind == LMO_KERNEL_ENERGY;
    if (is_energy) {
        centre_lines(at, count, rank, rank, 1);
        centre_lines(gram.data, rank, rank, rank, 1);
        centre_lines(gram.data, rank, 1, rank, rank);
    }
    for (int bandwidth = 0; bandwidth < self->bandwidths; bandwidth++) {
        double *entries = gram.data;
        /* Products of tiny entries would be subnormal, and slow. */
        for (int64_t k = 0; bandwidth > 0 && k < rank * rank; k++)
            entries[k] = entries[k] > 1e-10 ? entries[k] * entries[k] : 0;
        memcpy(metric.data, entries, lmo_array_bytes(gram));
        LMO_TRY(factor_metric(self, landmarks, lambda, metric));
        const lmo_array features = {at + bandwidth * count * rank, count, rank, LMO_F64};
        LMO_TRY(multiply(self, metric, features, bandwidth, sums));
        LMO_TRY(lmo_check_interrupt(scratch.context));
    }
    if (is_energy)
        centre_lines(self->coefficients, 1, 0, rank, 1);
    sums->is_by_rank = true;
    return LMO_OK;
}
