/* From the sums over pairs of bins to the statistic of each split, and to the p-value. */
#include "task/compare/comparison.h"

#include "base/parallel.h"

/* Statistics tie if they are within this share of the kernel's mean size. Features come through a
 * linear system, which magnifies their rounding. */
#define PAIR_ROUNDING 1e-12
#define FEATURE_ROUNDING 1e-8
/* Above what squares.h adds to a kernel that has vanished. */
#define LEAST_ROUNDING 1e-16

double lmo_given_mmd(const lmo_comparison *self, lmo_bin_sums sums, int bandwidth, bool unbiased)
{
    const lmo_bins *bins = &self->bins;
    const double rows[2] = {(double)bins->rows[0], (double)bins->rows[1]};
    double totals[2][2] = {0}, pairs[2] = {rows[0] * rows[0], rows[1] * rows[1]};
    for (int i = 0; i < bins->count; i++) {
        const double size = (double)lmo_bin_rows(bins, i);
        const int sample = bins->samples[i];
        /* Features cannot leave out a row's pair with itself, but by leaving out its bin's. */
        const bool skips_bin = unbiased && sums.is_by_rank;
        const double *line = sums.values + (int64_t)i * bins->count * self->bandwidths + bandwidth;
        for (int64_t j = 0; j < bins->count; j++)
            totals[sample][bins->samples[j]] +=
                skips_bin && i == j ? 0 : line[j * self->bandwidths];
        if (unbiased)
            pairs[sample] -= skips_bin ? size * size : size;
        else
            totals[sample][sample] += size * sums.own;
    }
    const double mmd =
        totals[0][0] / pairs[0] + totals[1][1] / pairs[1] - 2 * totals[0][1] / (rows[0] * rows[1]);
    return unbiased ? mmd : fmax(mmd, 0);
}

typedef struct testing {
    const lmo_comparison *comparison;
    const double *sums;
    double *margins;    /* each bin's sums over all the others and itself */
    double *statistics; /* splits x bandwidths */
    double totals[LMO_SQUARES];
} testing;

/* With the sum S within the smaller sample's n rows, and the sum R between those and all n + m,
 * MMD² is a constant plus (1/n + 1/m)²·(S - 2R·n/(n + m)). Bins of groups differ in size, so n
 * varies, and with it the share of the sum over all pairs in that constant. */
static inline void find_statistics(const testing *self, int64_t index, int64_t bandwidths)
{
    const lmo_bins *bins = &self->comparison->bins;
    const uint16_t *split = lmo_split(bins, index);
    const double few = (double)bins->rows[bins->smaller], many = (double)bins->rows[!bins->smaller];
    int64_t rows = 0;
    for (int i = 0; i < bins->split_length; i++)
        rows += lmo_bin_rows(bins, split[i]);
    const double share = (double)rows / (few + many), factor = 1 / few + 1 / many;
    const double given = few / (few + many);
    double halves[LMO_SQUARES];
    for (int64_t s = 0; s < bandwidths; s++)
        halves[s] = (share - given) * (share + given) * self->totals[s] / 2;
    for (int i = 0; i < bins->split_length; i++) {
        const double *line = self->sums + (int64_t)split[i] * bins->count * bandwidths;
        const int64_t own = split[i] * bandwidths;
        double terms[LMO_SQUARES];
        for (int64_t s = 0; s < bandwidths; s++)
            terms[s] = line[own + s] / 2 - share * self->margins[own + s];
        /* Explicit vectors keep the sums in registers. */
        typedef double pair __attribute__((vector_size(16), aligned(8), may_alias));
        pair pairs[LMO_SQUARES / 2] = {0};
        double last = 0;
        for (int j = 0; j < i; j++) {
            const double *entry = line + split[j] * bandwidths;
#pragma GCC unroll 4
            for (int64_t s = 0; s < bandwidths / 2; s++)
                pairs[s] += ((const pair *)entry)[s];
            last += entry[bandwidths - 1];
        }
        for (int64_t s = 0; s < bandwidths; s++)
            terms[s] += s < bandwidths - 1 ? pairs[s / 2][s % 2] : last;
        for (int64_t s = 0; s < bandwidths; s++)
            halves[s] += terms[s];
    }
    for (int64_t s = 0; s < bandwidths; s++)
        self->statistics[index * bandwidths + s] = 2 * factor * factor * halves[s];
}

static void find_all_statistics(void *job, lmo_range range)
{
    const testing *self = job;
    for (int64_t index = range.begin; index < range.end; index++) {
        if (self->comparison->bandwidths == 1)
            find_statistics(self, index, 1);
        else
            find_statistics(self, index, LMO_SQUARES);
    }
}

/* Westfall and Young's largest statistic. Standardises one statistic over all the splits, whose
 * values lie `stride` apart, and raises each split's entry in `largest` to it. Returns the given
 * split's, lowered by `rounding` so that its ties count against it. One that does not vary raises
 * nothing, and returns -∞. */
static double raise_largest(const double *values, int64_t stride, int64_t count, double rounding,
                            double *largest)
{
    double least = values[0], most = values[0], total = 0, squares = 0;
    for (int64_t i = 0; i < count; i++) {
        const double value = values[i * stride];
        least = value < least ? value : least;
        most = value > most ? value : most;
        total += value - values[0];
    }
    if (!(most - least > rounding))
        return -HUGE_VAL;
    const double mean = values[0] + total / (double)count, inverse = 1 / (most - least);
    for (int64_t i = 0; i < count; i++) {
        const double offset = (values[i * stride] - mean) * inverse;
        squares += offset * offset;
    }
    const double gain = inverse / sqrt(squares / (double)count);
    for (int64_t i = 0; i < count; i++) {
        const double standard = (values[i * stride] - mean) * gain;
        largest[i] = standard > largest[i] ? standard : largest[i];
    }
    return (values[0] - rounding - mean) * gain;
}

double lmo_share_at_least(const double *largest, int64_t count, double given)
{
    int64_t found = 0;
    for (int64_t i = 0; i < count; i++)
        found += largest[i] >= given;
    return (double)found / (double)count;
}

lmo_status lmo_test_splits(lmo_comparison *self, lmo_bin_sums sums, double *largest)
{
    const int64_t bins = self->bins.count, splits = self->bins.split_count;
    const int bandwidths = self->bandwidths;
    LMO_SCRATCH(scratch, lmo_context_of(self));
    testing job = {self,
                   sums.values,
                   lmo_scratch_take_zeros(&scratch, bins * bandwidths, sizeof(double)),
                   lmo_scratch_take(&scratch, splits * bandwidths, sizeof(double)),
                   {0}};
    double *maxima = lmo_view_statistics(self, LMO_VIEW_KERNELS);
    LMO_TRY(scratch.status);
    double sizes[LMO_SQUARES] = {0};
    for (int64_t pair = 0; pair < bins * bins; pair++) {
        double *margin = job.margins + pair / bins * bandwidths;
        for (int s = 0; s < bandwidths; s++) {
            margin[s] += sums.values[pair * bandwidths + s];
            job.totals[s] += sums.values[pair * bandwidths + s];
            sizes[s] += fabs(sums.values[pair * bandwidths + s]);
        }
    }
    LMO_TRY(lmo_parallel_for_interruptible(scratch.context, splits, 64, find_all_statistics, &job));

    for (int64_t i = 0; i < splits; i++)
        maxima[i] = -HUGE_VAL;
    const double rows = (double)lmo_pooled_rows(&self->bins);
    const double share = (sums.is_by_rank ? FEATURE_ROUNDING : PAIR_ROUNDING) / rows / rows;
    double given = -HUGE_VAL;
    for (int s = 0; s < bandwidths; s++) {
        const double standard = raise_largest(job.statistics + s, bandwidths, splits,
                                              share * sizes[s] + LEAST_ROUNDING, maxima);
        self->strongest = standard > given ? s : self->strongest;
        given = fmax(given, standard);
    }
    self->p_value = lmo_share_at_least(maxima, splits, given);
    for (int64_t i = 0; i < splits; i++)
        maxima[i] = isfinite(maxima[i]) ? maxima[i] : 0;
    *largest = maxima[0];
    return LMO_OK;
}
