/* Each chain is split into halves, which are the series of a table with a row for each time. The
 * middle draw of an odd chain counts only in the quantiles. */
#include "task/sample/diagnostics.h"

#include "base/context.h"
#include "base/integer.h"
#include "base/parallel.h"
#include "base/view.h"
#include "task/sample/autocovariance.h"

#include <inttypes.h>
#include <lmo/sample.h>
#include <math.h>
#include <string.h>

enum {
    DIGIT_BITS = 11,
    DIGITS = 6
};

typedef struct entry {
    double value;
    int64_t slot; /* in the table; those of middle draws lie past its end */
} entry;

typedef struct diagnosis {
    lmo_array draws, table;
    int64_t chains, length;
    int64_t times, width, slots; /* of the table */
    double *scores;              /* the normal score of the rank 1 + k/2 */
    lmo_workspaces entries, work;
} diagnosis;

/* Blom's scores, by Halley's method from the middle outward. */
static void find_scores(double *scores, int64_t count)
{
    double z = 0;
    for (int64_t k = count - 1; k >= 0; k--) {
        const double share = ((double)k / 2 + 0.625) / ((double)count + 0.25);
        double change;
        do {
            const double ratio =
                (erfc(-z * sqrt(0.5)) / 2 - share) * 2.5066282746310002 * exp(z * z / 2);
            change = ratio / (1 + z * ratio / 2);
            z -= change;
        } while (fabs(change) > 1e-4);
        scores[2 * count - 2 - k] = -z;
        scores[k] = z;
    }
}

/* A digit of an integer that is ordered as the value is. */
static int digit_of(double value, int digit)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits ^= (0 - (bits >> 63)) | (uint64_t)1 << 63;
    return (int)(bits >> digit * DIGIT_BITS & ((1 << DIGIT_BITS) - 1));
}

/* Radix sort, whose even number of passes ends in `entries`. */
static void sort(entry *entries, entry *spare, int64_t count)
{
    for (int digit = 0; digit < DIGITS; digit++) {
        const entry *from = digit % 2 ? spare : entries;
        entry *to = digit % 2 ? entries : spare;
        int64_t starts[(1 << DIGIT_BITS) + 1] = {0};
        for (int64_t k = 0; k < count; k++)
            starts[digit_of(from[k].value, digit) + 1]++;
        for (int k = 0; k < 1 << DIGIT_BITS; k++)
            starts[k + 1] += starts[k];
        for (int64_t k = 0; k < count; k++)
            to[starts[digit_of(from[k].value, digit)]++] = from[k];
    }
}

/* Hyndman and Fan's seventh definition. */
static double quantile(const entry *sorted, int64_t count, double share)
{
    const double place = (double)count * share + (1 - share), whole = floor(place);
    const double part = place - whole;
    return (1 - part) * sorted[(int64_t)whole - 1].value + part * sorted[(int64_t)whole].value;
}

/* Ties share their mean rank. */
static void score_ranks(const diagnosis *self, const entry *sorted, double *series)
{
    for (int64_t first = 0, end = 0; first < self->slots; first = end) {
        while (end < self->slots && sorted[end].value == sorted[first].value)
            end++;
        for (int64_t k = first; k < end; k++)
            series[sorted[k].slot] = self->scores[first + end - 1];
    }
}

/* The distances from the median, which two sorted runs give in order. */
static void fold(const entry *sorted, int64_t count, entry *folded)
{
    int64_t up = count / 2, down = up - 1;
    const double median = (sorted[down].value + sorted[up].value) / 2;
    for (int64_t k = 0; k < count; k++) {
        const bool goes_up =
            down < 0 || (up < count && sorted[up].value - median < median - sorted[down].value);
        const entry next = sorted[goes_up ? up : down];
        up += goes_up;
        down -= !goes_up;
        folded[k] = (entry){fabs(next.value - median), next.slot};
    }
}

typedef struct variances {
    double within, pooled;
} variances;

/* Centres each series. The two rows after them are spoiled. */
static variances analyse(const diagnosis *self, double *series)
{
    const int64_t width = self->width;
    const double times = (double)self->times;
    double *restrict means = series + self->slots, *restrict squares = means + width;
    memset(means, 0, 2 * (size_t)width * sizeof *means);
    for (int64_t t = 0; t < self->times; t++)
        for (int64_t k = 0; k < width; k++)
            means[k] += series[t * width + k];
    double mean = 0, between = 0, within = 0;
    for (int64_t k = 0; k < width; k++) {
        mean += means[k];
        means[k] /= times;
    }
    mean /= (double)self->slots;
    for (int64_t t = 0; t < self->times; t++)
        for (int64_t k = 0; k < width; k++) {
            series[t * width + k] -= means[k];
            squares[k] += series[t * width + k] * series[t * width + k];
        }
    for (int64_t k = 0; k < width; k++) {
        between += (means[k] - mean) * (means[k] - mean) / (double)(width - 1);
        within += squares[k] / (double)width;
    }
    return (variances){within / (times - 1), within / times + between};
}

/* Sums the autocorrelations of centred series by Geyer's initial monotone sequence. */
static double effective_size(const diagnosis *self, double *series, variances of)
{
    const double size = (double)self->slots;
    if (of.pooled == 0)
        return size;
    lmo_autocovariance(series, self->times, self->width);
    double *rho = series;
    for (int64_t lag = 0; lag < self->times; lag++)
        rho[lag] = lag == 0 ? 1 : 1 - (of.within - rho[lag] / size) / of.pooled;
    double time = -1, least = INFINITY;
    int64_t lag = 0;
    for (; lag + 4 < self->times && rho[lag] + rho[lag + 1] > 0; lag += 2) {
        least = fmin(least, rho[lag] + rho[lag + 1]);
        time += 2 * least;
    }
    /* Half of the next pair lessens the bias for antithetic chains. */
    if (rho[lag] > 0 || rho[lag] + rho[lag + 1] >= 0)
        time += rho[lag];
    return size / fmax(time, 1 / log10(size));
}

static double size_at_quantile(const diagnosis *self, const entry *sorted, double limit,
                               double *series)
{
    memset(series, 0, (size_t)self->slots * sizeof *series);
    /* The rarer side is marked, which changes no correlation. */
    const int64_t last = self->slots - 1;
    if (limit < sorted[last / 2].value)
        for (int64_t k = 0; sorted[k].value <= limit; k++)
            series[sorted[k].slot] = 1;
    else
        for (int64_t k = last; sorted[k].value > limit; k--)
            series[sorted[k].slot] = 1;
    return effective_size(self, series, analyse(self, series));
}

static void gather(const diagnosis *self, int64_t col, entry *entries)
{
    const int64_t stride = self->draws.rows / self->chains, second = self->length - self->times;
    for (int64_t chain = 0; chain < self->chains; chain++)
        for (int64_t t = 0; t < self->length; t++) {
            int64_t slot = self->slots;
            if (t < self->times)
                slot = t * self->width + chain;
            else if (t >= second)
                slot = (t - second) * self->width + self->chains + chain;
            *entries++ = (entry){lmo_array_get(self->draws, chain * stride + t, col), slot};
        }
}

static void diagnose_columns(void *job, lmo_range range)
{
    const diagnosis *self = job;
    const int64_t count = self->chains * self->length;
    entry *sorted = lmo_workspace(self->entries, range.worker), *spare = sorted + count;
    double *series = lmo_workspace(self->work, range.worker);
    for (int64_t col = range.begin; col < range.end; col++) {
        gather(self, col, sorted);
        sort(sorted, spare, count);
        const double low = quantile(sorted, count, 0.05), high = quantile(sorted, count, 0.95);
        for (int64_t k = 0, kept = 0; k < count; k++)
            if (sorted[k].slot < self->slots)
                sorted[kept++] = sorted[k];

        score_ranks(self, sorted, series);
        const variances bulk = analyse(self, series);
        lmo_array_set(self->table, LMO_BULK_SIZE, col, effective_size(self, series, bulk));
        fold(sorted, self->slots, spare);
        score_ranks(self, spare, series);
        const variances tail = analyse(self, series);
        lmo_array_set(self->table, LMO_RHAT, col,
                      sqrt(fmax(bulk.pooled / bulk.within, tail.pooled / tail.within)));
        const double at_low = size_at_quantile(self, sorted, low, series);
        lmo_array_set(self->table, LMO_TAIL_SIZE, col,
                      fmin(at_low, size_at_quantile(self, sorted, high, series)));
    }
}

lmo_status lmo_diagnose(lmo_context *context, lmo_array draws, int64_t chains, int64_t length,
                        lmo_array table)
{
    diagnosis self = {.draws = draws,
                      .table = table,
                      .chains = chains,
                      .length = length,
                      .times = length / 2,
                      .width = 2 * chains,
                      .slots = length / 2 * 2 * chains};
    LMO_SCRATCH(scratch, context);
    self.scores = lmo_scratch_take(&scratch, 2 * self.slots, sizeof *self.scores);
    self.entries = lmo_scratch_take_workspaces(&scratch, 2 * chains * length, sizeof(entry));
    self.work = lmo_scratch_take_workspaces(
        &scratch, lmo_autocovariance_room(self.times, self.width), sizeof(double));
    LMO_TRY(scratch.status);
    find_scores(self.scores, self.slots);
    return lmo_parallel_for_interruptible(context, draws.cols, 1, diagnose_columns, &self);
}

lmo_status lmo_deliver_diagnostics(lmo_context *context, const lmo_span *spans, lmo_array table)
{
    static const char *const names[LMO_DIAGNOSTICS] = {"rhat", "bulk_size", "tail_size"};
    for (int k = 0; k < LMO_DIAGNOSTICS; k++)
        if (spans[k].data)
            LMO_TRY(lmo_check_span_like(context, spans[k], lmo_array_rows(table, 0, 1), names[k]));
    for (int k = 0; k < LMO_DIAGNOSTICS; k++)
        if (spans[k].data)
            lmo_scatter(context, spans[k], lmo_array_rows(table, k, k + 1));
    return LMO_OK;
}

lmo_status lmo_diagnose_chains(lmo_context *context, lmo_view draws, int64_t chains, lmo_span rhat,
                               lmo_span bulk_size, lmo_span tail_size)
{
    if (!context)
        return LMO_ERROR_ARGUMENT;
    LMO_TRY(lmo_check_view(context, draws, "draws"));
    LMO_TRY(lmo_check_range(context, chains, 2, INT64_MAX, "chains"));
    if (draws.rows % chains != 0 || draws.rows / chains < LMO_LEAST_DRAWS)
        return LMO_REFUSE(context,
                          "draws has %" PRId64 " rows, which are not %" PRId64
                          " chains of one length, at least %d",
                          draws.rows, chains, LMO_LEAST_DRAWS);
    LMO_TRY(lmo_context_start(context));
    LMO_SCRATCH(scratch, context);
    lmo_array dense;
    LMO_TRY(lmo_view_borrow(&scratch, draws, "draws", &dense));
    const lmo_array table = lmo_scratch_take_array(&scratch, LMO_DIAGNOSTICS, draws.cols, LMO_F64);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_diagnose(context, dense, chains, draws.rows / chains, table));
    return lmo_deliver_diagnostics(context, (const lmo_span[]){rhat, bulk_size, tail_size}, table);
}
