/* Ranks hide one chain among many, however far off it is, so each is also tested by its values.
 *
 * A coordinate's fences lie a little outside the extremes of the median chain. A chain's weight
 * past them is the share of its draws there, times their share of all the variance. The first alone
 * would blame harmless slow chains, and the second alone any heavy tail. A chain that
 * began outside gets no such benefit of the doubt, as it was left there by the warm-up. */
#include "task/sample/sampler.h"

#include "base/sort.h"

#include <math.h>

enum {
    LEAST_OUTSIDE = 8 /* draws */
};
/* Of the median chain's range. The fences of 200 Gaussian draws are then 3.4 deviations out. */
static const double MARGIN = 0.125;
static const double MOST_WEIGHT = 0.02;
/* A range of fewer representable numbers than this shows their spacing in the draws. */
static const double LEAST_VALUES = 16;

static void test_column(const lmo_sampler *self, int64_t col, lmo_array values, double *lows,
                        double *highs, bool *strays, lmo_findings *found)
{
    const int64_t chains = values.rows;
    double mean = 0;
    for (int64_t chain = 0; chain < chains; chain++) {
        double low = INFINITY, high = -(double)INFINITY, sum = 0;
        for (int64_t k = 0; k < self->drawn; k++) {
            const double x = lmo_array_get(self->draws, chain * self->wanted + k, col);
            lmo_row(values, chain)[k] = x;
            low = x < low ? x : low;
            high = x > high ? x : high;
            sum += x;
        }
        lows[chain] = low;
        highs[chain] = high;
        mean += sum / (double)lmo_array_count(values);
    }
    const double low = lmo_sort_for_quantile(lows, chains, 0.5);
    const double high = lmo_sort_for_quantile(highs, chains, 0.5);
    const double whole = highs[chains - 1] - lows[0], margin = MARGIN * fabs(high - low);
    if (whole < LEAST_VALUES * lmo_density_epsilon(&self->density) * fabs(high))
        found->rounded_col = col;
    const double least = low - margin, most = high + margin, unit = 1 / whole;
    double total = 0;
    for (int64_t k = 0; k < lmo_array_count(values); k++)
        total += pow((lmo_row(values, 0)[k] - mean) * unit, 2);
    for (int64_t chain = 0; chain < chains; chain++) {
        double count = 0, squares = 0;
        const double *x = lmo_row(values, chain);
        for (int64_t k = 0; k < self->drawn; k++)
            if (x[k] < least || x[k] > most) {
                count++;
                squares += pow((x[k] - mean) * unit, 2);
            }
        const bool began_outside = x[0] < least || x[0] > most;
        const double share = began_outside ? 1 : count / (double)self->drawn;
        if (count >= LEAST_OUTSIDE && share * squares > MOST_WEIGHT * total) {
            found->stray = chain;
            found->stray_col = col;
            strays[chain] |= share > 0.5;
        }
    }
}

lmo_status lmo_sampler_find_strays(const lmo_sampler *self, bool *strays, lmo_findings *found)
{
    LMO_SCRATCH(scratch, lmo_context_of(self));
    const lmo_array values = lmo_scratch_take_array(&scratch, self->chains, self->drawn, LMO_F64);
    double *lows = lmo_scratch_take(&scratch, 2 * self->chains, sizeof *lows);
    LMO_TRY(scratch.status);
    memset(strays, 0, (size_t)self->chains * sizeof *strays);
    found->stray = found->stray_col = found->rounded_col = -1;
    for (int64_t col = 0; col < self->draws.cols; col++)
        test_column(self, col, values, lows, lows + self->chains, strays, found);
    return LMO_OK;
}
