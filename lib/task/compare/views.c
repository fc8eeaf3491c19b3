/* From features to the views' statistics at every split, and from those to one p-value. */
#include "task/compare/comparison.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "simd/multiply.h"

#include <string.h>

enum {
    SPLITS = 64,  /* in a tile */
    FEATURES = 96 /* likewise */
};
/* Statistics this close are tied. They are standardised, and summed in f32. */
#define ROUNDING 1e-4
#define MOST_EXCESS 1.5

/* Each view's share of the level, in proportion. The power is flat over a wide range of them. */
static const double weights[LMO_VIEWS] = {2, 2, 1, 1, 0.5, 0.5, 2, 2};

bool lmo_standardise_feature(const lmo_bins *bins, lmo_feature *self, double reach, double spread)
{
    const double count = bins->moving, share = (bins->split_length - 1) / count;
    double mean = 0, squares = 0;
    for (int bin = 0; bin < bins->moving; bin++)
        mean += (double)self->sums[bin];
    mean /= count;
    for (int bin = 0; bin < bins->moving; bin++)
        squares += ((double)self->sums[bin] - mean) * ((double)self->sums[bin] - mean);
    /* A change widens the bins' own variance, and so would hide itself. But by the rows' variance
     * alone, a large change would drown all others. */
    const double variance = fmax(spread, squares / MOST_EXCESS);
    /* Between unequal samples a sum of few rows is skewed, and one row must not pass for many. */
    const double skew = (0.5 - share) * reach;
    const double gain = 1 / sqrt(share * (1 - share) * variance + skew * skew);
    if (!(squares > ROUNDING * reach * reach))
        return false;
    for (int bin = 0; bin < bins->moving; bin++)
        self->sums[bin] = (float)(((double)self->sums[bin] - mean) * gain);
    return true;
}

typedef struct viewing {
    const lmo_comparison *comparison;
    const lmo_feature *features;
    int64_t count;
} viewing;

static void view_splits(void *job, lmo_range range)
{
    const viewing *self = job;
    const lmo_bins *bins = &self->comparison->bins;
    float marks[LMO_MOST_MOVING_BINS][SPLITS] = {0}, sums[FEATURES][SPLITS];
    float found[LMO_VIEW_KERNELS][SPLITS] = {0};
    for (int64_t index = range.begin; index < range.end; index++)
        for (int i = 0; i < bins->split_length - 1; i++)
            marks[lmo_split(bins, index)[i]][index - range.begin] = 1;
    for (int64_t first = 0; first < self->count; first += FEATURES) {
        const lmo_feature *features = self->features + first;
        const int64_t count = lmo_min(FEATURES, self->count - first);
        LMO_LOOPS(lmo_multiply_loops, lmo_context_of(self->comparison), LMO_F32)
            ->multiply(&(lmo_product){count,
                                      SPLITS,
                                      bins->moving,
                                      {features, sizeof *features / sizeof(float), 1},
                                      {marks, SPLITS, 1},
                                      sums,
                                      SPLITS,
                                      .scale = 1});
        for (int64_t f = 0; f < count; f++) {
            lmo_variable *variable = features[f].variable;
            float *largest = found[variable->view];
            for (int i = 0; i < SPLITS; i++)
                largest[i] = fabsf(sums[f][i]) > largest[i] ? fabsf(sums[f][i]) : largest[i];
            if (features[f].is_shift && variable->view <= LMO_VIEW_RESIDUALS)
                for (int i = 0; i < SPLITS; i++)
                    found[LMO_VIEW_SHIFTS + variable->view][i] += sums[f][i] * sums[f][i];
            if (range.begin == 0)
                variable->statistic = fmax(variable->statistic, fabs((double)sums[f][0]));
        }
    }
    for (lmo_view_kind view = 0; view < LMO_VIEW_KERNELS; view++) {
        double *to = lmo_view_statistics(self->comparison, view) + range.begin;
        for (int64_t i = 0; i < range.end - range.begin; i++)
            to[i] = view < LMO_VIEW_SHIFTS ? fmax(to[i], (double)found[view][i])
                                           : to[i] + (double)found[view][i];
    }
}

lmo_status lmo_view_features(lmo_comparison *self, lmo_feature *features, int64_t count)
{
    viewing job = {self, features, 0};
    for (int64_t f = 0; f < count; f++)
        if (features[f].variable)
            features[job.count++] = features[f];
    return lmo_parallel_for_interruptible(lmo_context_of(self), self->bins.split_count, SPLITS,
                                          view_splits, &job);
}

/* One statistic of all the splits, in rising order. */
typedef struct law {
    lmo_keyed *sorted;
    int64_t count;
    double deviation;
} law;

/* `sorted` has room for twice the splits. */
static law law_of(const double *values, int64_t count, lmo_keyed *sorted)
{
    double mean = 0, squares = 0;
    for (int64_t i = 0; i < count; i++) {
        sorted[i] = (lmo_keyed){values[i], i};
        mean += values[i] / (double)count;
    }
    for (int64_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    lmo_sort_keyed(sorted, sorted + count, count);
    return (law){sorted, count, sqrt(squares / (double)count)};
}

/* The share of the splits that reach a value. */
static double tail_of(law self, double value)
{
    const double bar = value - ROUNDING * fmax(1, fabs(value));
    int64_t below = 0;
    for (int64_t length = self.count; length > 1; length -= length / 2)
        below += length / 2 * (self.sorted[below + length / 2 - 1].key < bar);
    return (double)(self.count - below) / (double)self.count;
}

/* One over that share. Past all splits but one it goes on as an exponential tail would, or else a
 * blatant change in one view would only tie with the luckiest split of each other view. */
static double surprise_of(law self, double value)
{
    const double tail = tail_of(self, value), second = self.sorted[self.count - 2].key;
    return (tail * (double)self.count < 1.5 ? exp(fmin(100, (value - second) / self.deviation))
                                            : 1) /
           tail;
}

/* A split's statistic is the weighted sum of its surprises, which is one over Wilson's harmonic
 * mean p-value. A variable's p-value is that which its own term would give, so it is adjusted for
 * all the others, and is never under that of the whole. */
static lmo_status combine(lmo_comparison *self)
{
    const int64_t count = self->bins.split_count;
    const bool is_whole = self->bandwidths > 1;
    LMO_SCRATCH(scratch, lmo_context_of(self));
    lmo_keyed *sorted = lmo_scratch_take(&scratch, 2 * count, sizeof *sorted);
    double *totals = lmo_scratch_take_zeros(&scratch, count, sizeof *totals);
    LMO_TRY(scratch.status);
    double *products = lmo_view_statistics(self, LMO_VIEW_PRODUCT);
    memset(products, 0, (size_t)count * sizeof *products);
    for (lmo_view_kind view = 0; view < LMO_VIEWS; view++) {
        /* Beside a kernel that the user named, the columns' values are a test of their own. */
        const bool counts = is_whole || view == LMO_VIEW_VALUES;
        if (!is_whole && view == LMO_VIEW_SHIFTS)
            break;
        const double *values = lmo_view_statistics(self, view);
        const law own = law_of(values, count, sorted);
        for (int64_t i = 0; counts && i < count; i++) {
            const double surprise = surprise_of(own, values[i]);
            totals[i] += weights[view] * surprise;
            if (view != LMO_VIEW_PRODUCT)
                products[i] += log(surprise);
        }
        for (int64_t k = 0; k < self->variable_count; k++)
            if (self->variables[k].view == view)
                self->variables[k].p_value =
                    weights[view] * surprise_of(own, self->variables[k].statistic);
    }
    const law whole = law_of(totals, count, sorted);
    for (int64_t k = 0; k < self->variable_count; k++)
        self->variables[k].p_value = tail_of(whole, self->variables[k].p_value);
    if (is_whole)
        self->p_value = tail_of(whole, totals[0]);
    return LMO_OK;
}

lmo_status lmo_test_views(lmo_comparison *self)
{
    LMO_TRY(lmo_context_start(lmo_context_of(self)));
    if (self->has_views)
        return LMO_OK;
    lmo_free(self->variables);
    self->variable_count = 0;
    memset(self->statistics, 0, LMO_VIEW_KERNELS * (size_t)self->bins.split_count * sizeof(double));
    LMO_TRY(lmo_view_columns(self));
    LMO_TRY(lmo_view_clusters(self));
    LMO_TRY(combine(self));
    self->has_views = true;
    return LMO_OK;
}
