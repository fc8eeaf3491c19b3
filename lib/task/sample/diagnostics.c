/* Each chain is split into halves, which are the series of a table with a row for each time. The
 * middle draw of an odd chain counts only in the quantiles. A sorted draw's index is its slot in
 * the table, or for a middle one lies past the end. */
#include "task/sample/diagnostics.h"

#include "base/context.h"
#include "base/integer.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "base/view.h"
#include "task/sample/autocovariance.h"

#include <float.h>
#include <inttypes.h>
#include <lmo/sample.h>
#include <math.h>
#include <string.h>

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

/* Hyndman and Fan's seventh definition. */
static double quantile(const lmo_keyed *sorted, int64_t count, double share)
{
    const double place = (double)count * share + (1 - share), whole = floor(place);
    const double part = place - whole;
    return (1 - part) * sorted[(int64_t)whole - 1].key + part * sorted[(int64_t)whole].key;
}

/* Ties share their mean rank. */
static void score_ranks(const diagnosis *self, const lmo_keyed *sorted, double *series)
{
    for (int64_t first = 0, end = 0; first < self->slots; first = end) {
        while (end < self->slots && sorted[end].key == sorted[first].key)
            end++;
        for (int64_t k = first; k < end; k++)
            series[sorted[k].index] = self->scores[first + end - 1];
    }
}

/* The distances from the median, which two sorted runs give in order. */
static void fold(const lmo_keyed *sorted, int64_t count, lmo_keyed *folded)
{
    int64_t up = count / 2, down = up - 1;
    const double median = (sorted[down].key + sorted[up].key) / 2;
    for (int64_t k = 0; k < count; k++) {
        const bool goes_up =
            down < 0 || (up < count && sorted[up].key - median < median - sorted[down].key);
        const lmo_keyed next = sorted[goes_up ? up : down];
        up += goes_up;
        down -= !goes_up;
        folded[k] = (lmo_keyed){fabs(next.key - median), next.index};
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

static double size_at_quantile(const diagnosis *self, const lmo_keyed *sorted, double limit,
                               double *series)
{
    memset(series, 0, (size_t)self->slots * sizeof *series);
    /* The rarer side is marked, which changes no correlation. */
    const int64_t last = self->slots - 1;
    if (limit < sorted[last / 2].key)
        for (int64_t k = 0; sorted[k].key <= limit; k++)
            series[sorted[k].index] = 1;
    else
        for (int64_t k = last; sorted[k].key > limit; k--)
            series[sorted[k].index] = 1;
    return effective_size(self, series, analyse(self, series));
}

/* The values are taken about their median and over their range, so that no square overflows. */
static double error_of_mean(const diagnosis *self, const lmo_keyed *sorted, double *series)
{
    const double median = sorted[self->slots / 2].key;
    const double unit = fmax(sorted[self->slots - 1].key / 2 - sorted[0].key / 2, DBL_MIN);
    double sum = 0, square = 0;
    for (int64_t k = 0; k < self->slots; k++) {
        const double x = series[sorted[k].index] = (sorted[k].key - median) / unit;
        sum += x;
        square += x * x;
    }
    const double variance = (square - sum * sum / (double)self->slots) / (double)(self->slots - 1);
    return unit * sqrt(variance / effective_size(self, series, analyse(self, series)));
}

static void gather(const diagnosis *self, int64_t col, lmo_keyed *entries)
{
    const int64_t stride = self->draws.rows / self->chains, second = self->length - self->times;
    for (int64_t chain = 0; chain < self->chains; chain++)
        for (int64_t t = 0; t < self->length; t++) {
            int64_t slot = self->slots;
            if (t < self->times)
                slot = t * self->width + chain;
            else if (t >= second)
                slot = (t - second) * self->width + self->chains + chain;
            *entries++ = (lmo_keyed){lmo_array_get(self->draws, chain * stride + t, col), slot};
        }
}

static void diagnose_columns(void *job, lmo_range range)
{
    const diagnosis *self = job;
    const int64_t count = self->chains * self->length;
    lmo_keyed *sorted = lmo_workspace(self->entries, range.worker), *spare = sorted + count;
    double *series = lmo_workspace(self->work, range.worker);
    for (int64_t col = range.begin; col < range.end; col++) {
        gather(self, col, sorted);
        lmo_sort_keyed(sorted, spare, count);
        const double low = quantile(sorted, count, 0.05), high = quantile(sorted, count, 0.95);
        for (int64_t k = 0, kept = 0; k < count; k++)
            if (sorted[k].index < self->slots)
                sorted[kept++] = sorted[k];

        score_ranks(self, sorted, series);
        const variances bulk = analyse(self, series);
        lmo_array_set(self->table, LMO_BULK_SIZE, col, effective_size(self, series, bulk));
        fold(sorted, self->slots, spare);
        score_ranks(self, spare, series);
        const variances tail = analyse(self, series);
        lmo_array_set(self->table, LMO_RHAT, col,
                      sqrt(fmax(bulk.pooled / bulk.within, tail.pooled / tail.within)));
        lmo_array_set(self->table, LMO_MCSE, col, error_of_mean(self, sorted, series));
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
    self.entries = lmo_scratch_take_workspaces(&scratch, 2 * chains * length, sizeof(lmo_keyed));
    self.work = lmo_scratch_take_workspaces(
        &scratch, lmo_autocovariance_room(self.times, self.width), sizeof(double));
    LMO_TRY(scratch.status);
    find_scores(self.scores, self.slots);
    return lmo_parallel_for_interruptible(context, draws.cols, 1, diagnose_columns, &self);
}

lmo_status lmo_deliver_diagnostics(lmo_context *context, const lmo_span *spans, lmo_array table)
{
    static const char *const names[LMO_DIAGNOSTICS] = {"rhat", "bulk_size", "tail_size", "mcse"};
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
    return lmo_deliver_diagnostics(
        context, (const lmo_span[LMO_DIAGNOSTICS]){rhat, bulk_size, tail_size}, table);
}
