/* The tests of a sample's draws, and their result in words. */
#include "task/sample/sampler.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_NAMED = 3
};
static const double MAX_RHAT = 1.01;
/* The chains follow the rounded density, whose steps would begin to show past this. */
static const double MAX_ROUNDING = 0.5;

/* A divergence turns back an excursion that is worth about one effective sample, so among n of
 * those the share that is missed stays well under the Monte Carlo error while there are few beside
 * √n. */
double lmo_most_divergences(double size)
{
    return 0.1 * sqrt(size);
}

lmo_status lmo_sampler_diagnose(lmo_sampler *self)
{
    if (self->is_diagnosed)
        return LMO_OK;
    if (self->drawn >= LMO_LEAST_DRAWS)
        LMO_TRY(lmo_diagnose(lmo_context_of(self), self->draws, self->chains, self->drawn,
                             self->diagnostics));
    else
        memset(self->diagnostics.data, 0xff, lmo_array_bytes(self->diagnostics)); /* NaN */
    self->is_diagnosed = true;
    return LMO_OK;
}

/* It is NaN if no chain moved. */
static double rhat_of(const lmo_sampler *self, int64_t col)
{
    return fmin(lmo_row(self->diagnostics, LMO_RHAT)[col], INFINITY);
}

static double size_of(const lmo_sampler *self, int64_t col)
{
    return fmin(lmo_row(self->diagnostics, LMO_BULK_SIZE)[col],
                lmo_row(self->diagnostics, LMO_TAIL_SIZE)[col]);
}

static lmo_fault gravest(const lmo_sampler *self, lmo_findings found)
{
    if (self->mixture.has_too_many)
        return LMO_FAULT_MANY_MODES;
    if (found.rounding > MAX_ROUNDING)
        return LMO_FAULT_ROUNDED_DENSITY;
    if (found.rounded_col >= 0)
        return LMO_FAULT_ROUNDED_COORDINATE;
    if ((double)self->divergences > lmo_most_divergences(found.size))
        return LMO_FAULT_BENDS;
    if (found.rhat > MAX_RHAT)
        return LMO_FAULT_RHAT;
    if (found.stray >= 0)
        return LMO_FAULT_STRAY;
    return found.size < lmo_sampler_least_size(self) ? LMO_FAULT_SIZE : LMO_FAULT_NONE;
}

lmo_status lmo_sampler_judge(lmo_sampler *self, bool *strays, lmo_findings *out)
{
    LMO_TRY(lmo_sampler_diagnose(self));
    lmo_findings found = {.size = INFINITY};
    LMO_TRY(lmo_sampler_find_strays(self, strays, &found));
    for (int64_t col = 0; col < self->draws.cols; col++) {
        found.rhat = fmax(found.rhat, rhat_of(self, col));
        found.size = fmin(found.size, size_of(self, col));
    }
    for (int64_t chain = 0; chain < self->chains; chain++)
        found.rounding = fmax(found.rounding, fabs(self->mixture.chains.log_density[chain]));
    found.rounding *= lmo_density_epsilon(&self->density);
    /* R̂² - 1 falls as the inverse of the length. */
    found.shortfall = (found.rhat * found.rhat - 1) / (MAX_RHAT * MAX_RHAT - 1);
    found.fault = gravest(self, found);
    *out = found;
    return LMO_OK;
}

LMO_PRINTF_LIKE static void say(lmo_sampler *self, const char *format, ...)
{
    const size_t used = strlen(self->task.verdict);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(self->task.verdict + used, sizeof self->task.verdict - used, format, arguments);
    va_end(arguments);
}

/* Names the coordinates with the most blame, if that is over 0 and half of the worst's. */
static void name_worst(lmo_sampler *self, double *blame, int most)
{
    double least = 0;
    for (int named = 0; named < most; named++) {
        int64_t worst = 0;
        for (int64_t col = 0; col < self->draws.cols; col++)
            worst = blame[col] > blame[worst] ? col : worst;
        if (named > 0 && !(blame[worst] > 0 && blame[worst] >= least))
            return;
        say(self, "%scoordinate %" PRId64, named > 0 ? " and " : "", worst);
        least = fmax(least, blame[worst] / 2);
        blame[worst] = 0;
    }
}

/* How far the draws that follow a divergence lie from the rest, in deviations of the chains'
 * variables. A divergence is a rejection, so they are mostly where its path began. */
static lmo_status blame_divergences(const lmo_sampler *self, double *blame)
{
    const int64_t cols = self->draws.cols;
    LMO_SCRATCH(scratch, lmo_context_of(self));
    double *point = lmo_scratch_take_zeros(&scratch, 4 * cols, sizeof *point);
    LMO_TRY(scratch.status);
    double *means = point + cols, *squares = means + cols, *diverging = squares + cols;
    double count = 0, marked = 0;
    for (int64_t k = 0; k < self->chains * self->drawn; k++) {
        const int64_t row = k / self->drawn * self->wanted + k % self->drawn;
        const bool diverged = lmo_row(self->statistics, row)[LMO_DIVERGENCES] > 0;
        for (int64_t col = 0; col < cols; col++)
            point[col] = lmo_array_get(self->draws, row, col);
        lmo_density_from_user(&self->density, point, cols, point);
        count++;
        marked += diverged;
        for (int64_t col = 0; col < cols; col++) {
            const double offset = point[col] - means[col];
            means[col] += offset / count;
            squares[col] += offset * (point[col] - means[col]);
            diverging[col] += diverged ? (point[col] - diverging[col]) / marked : 0;
        }
    }
    for (int64_t col = 0; col < cols && marked > 0; col++)
        blame[col] = fmax(fabs(diverging[col] - means[col]) / sqrt(squares[col] / count), 0);
    return LMO_OK;
}

static void count_modes(lmo_sampler *self)
{
    const int count = lmo_mixture_number_modes(&self->mixture, (int[LMO_MAX_MODES]){0});
    double draws[LMO_MAX_MODES] = {0};
    for (int64_t chain = 0; chain < self->chains; chain++)
        for (int64_t k = 0; k < self->drawn; k++)
            draws[(int)lmo_row(self->statistics, chain * self->wanted + k)[LMO_MODE]]++;
    say(self, count == 1 ? "; 1 mode was found" : "; %d modes were found, with", count);
    for (int k = 0; k < count && count > 1; k++)
        say(self, " %.1f%%%s", 100 * draws[k] / (double)(self->chains * self->drawn),
            k + 2 < count   ? ","
            : k + 1 < count ? " and"
                            : " of the draws");
}

lmo_status lmo_sampler_explain(lmo_sampler *self, lmo_findings found)
{
    LMO_SCRATCH(scratch, lmo_context_of(self));
    double *blame = lmo_scratch_take(&scratch, self->draws.cols, sizeof *blame);
    LMO_TRY(scratch.status);
    for (int64_t col = 0; col < self->draws.cols; col++)
        blame[col] = found.fault == LMO_FAULT_SIZE
                         ? lmo_sampler_least_size(self) - size_of(self, col)
                         : rhat_of(self, col) - MAX_RHAT;
    const char *precision = lmo_dtype_name(self->density.dtype);
    self->task.verdict[0] = '\0';
    switch (found.fault) {
    case LMO_FAULT_NONE:
        say(self,
            "the chains converged, with an R-hat of at most %.3f and an effective size of at least "
            "%.0f",
            found.rhat, floor(found.size));
        break;
    case LMO_FAULT_MANY_MODES:
        say(self,
            "the density has more than %d modes, and the draws leave some out: break its symmetry, "
            "or send no scouts to sample only the modes of the start",
            LMO_MAX_MODES);
        return LMO_OK;
    case LMO_FAULT_ROUNDED_DENSITY:
        say(self,
            "the log density is so large that %s rounds it by about %.1g: take a constant from it, "
            "or use more precision",
            precision, found.rounding);
        break;
    case LMO_FAULT_ROUNDED_COORDINATE:
        say(self,
            "coordinate %" PRId64 " varies so little beside its size that %s rounds it to a few "
            "values: take a constant from it, or use more precision",
            found.rounded_col, precision);
        break;
    case LMO_FAULT_BENDS:
        LMO_TRY(blame_divergences(self, blame));
        say(self, "the density bends too sharply along ");
        /* Without divergences R-hat is the blame, and a funnel's neck raises the others' too. */
        name_worst(self, blame, self->divergences > 0 ? MOST_NAMED : 1);
        say(self, ", as in a funnel");
        if (self->divergences > 0)
            say(self, ", and %" PRId64 " of %" PRId64 " transitions diverged", self->divergences,
                self->transitions * self->chains);
        say(self, ": give its bounds, or write it in other variables, such as non-centred ones");
        break;
    case LMO_FAULT_RHAT:
        say(self, "the chains disagree on ");
        name_worst(self, blame, MOST_NAMED);
        say(self,
            ", with an R-hat of up to %.3f, over %g: take more draws, or look for a funnel, "
            "several modes or an improper density",
            found.rhat, MAX_RHAT);
        break;
    case LMO_FAULT_STRAY:
        say(self,
            "chain %" PRId64 " stays far from the others in coordinate %" PRId64
            ": take more draws, or look for a heavy tail or another mode",
            found.stray, found.stray_col);
        break;
    case LMO_FAULT_SIZE:
        name_worst(self, blame, MOST_NAMED);
        say(self,
            " reached an effective size of only %.0f, under %.0f: take more draws or more chains",
            floor(found.size), lmo_sampler_least_size(self));
        break;
    }
    count_modes(self);
    return LMO_OK;
}
