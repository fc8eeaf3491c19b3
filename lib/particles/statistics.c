#include "particles/statistics.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/parallel.h"
#include "particles/dataset.h"

#include <math.h>
#include <string.h>

enum {
    SAMPLE = LMO_COLUMN_SAMPLE,
    PAIRS = 2048,
    STRIP = 16 /* columns, whose sample stays in the L1 cache */
};

static const lmo_stream fixed_stream = {.purpose = LMO_PURPOSE_STATISTICS};

/* Where this rank's rows start and end, in the running total of the weight. The last rank with any
 * weight has no end, so that rounding loses no draw. */
static lmo_status find_interval(lmo_scratch *scratch, lmo_measure measure, double *begin,
                                double *end)
{
    *begin = 0;
    *end = HUGE_VAL;
    if (!measure.is_share)
        return LMO_OK;
    const int ranks = measure.team->collectives.size, own = measure.team->collectives.rank;
    double *totals = lmo_scratch_take_zeros(scratch, ranks, sizeof *totals);
    LMO_TRY(scratch->status);
    totals[own] = lmo_total(scratch->context, measure.weights, measure.positions.rows);
    LMO_TRY(lmo_team_sum(measure.team, totals, ranks));
    bool is_last = totals[own] > 0;
    for (int rank = 0; rank < ranks; rank++) {
        *begin += rank < own ? totals[rank] : 0;
        is_last &= rank <= own || totals[rank] == 0;
    }
    if (!is_last)
        *end = *begin + totals[own];
    return LMO_OK;
}

lmo_status lmo_measure_sample(lmo_scratch *scratch, lmo_measure measure, lmo_stream stream,
                              int64_t count, lmo_sample *out)
{
    *out = (lmo_sample){.rows = lmo_scratch_take(scratch, count, sizeof *out->rows)};
    LMO_TRY(scratch->status);
    double begin, end;
    LMO_TRY(find_interval(scratch, measure, &begin, &end));
    const double total =
        measure.is_share ? 1 : lmo_total(scratch->context, measure.weights, measure.positions.rows);
    double passed = begin;
    for (int64_t i = 0, chosen = 0, next = 0; i < count; i++) {
        const double place =
            total * ((double)i + lmo_random_uniform(stream, (uint64_t)i)) / (double)count;
        out->first += place < begin;
        if (place < begin || place >= end)
            continue;
        for (; next < measure.positions.rows && passed <= place; next++) {
            passed += measure.weights[next];
            chosen = measure.weights[next] > 0 ? next : chosen;
        }
        out->rows[out->drawn++] = chosen;
    }
    return LMO_OK;
}

static void order_pairs(double *restrict low, double *restrict high, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): sort_strip() copied them */
        const double a = low[i], b = high[i];
        low[i] = a < b ? a : b; /* with one test for both, GCC would branch */
        high[i] = a > b ? a : b;
    }
}

/* Sorts each column by Batcher's merge exchange, whose steps do not depend on the values. So they
 * have no branch to mispredict, and run along whole rows. */
static void sort_columns(double *values, int64_t rows, int64_t cols)
{
    int64_t top = 1;
    while (2 * top < rows)
        top *= 2;
    for (int64_t run = top; run > 0; run /= 2)
        for (int64_t span = 2 * top, first = 0, gap = run; span >= 2 * run;
             span /= 2, first = run, gap = span - run)
            for (int64_t i = first; i + gap < rows; i += 2 * run)
                order_pairs(values + i * cols, values + (i + gap) * cols,
                            lmo_min(run, rows - gap - i) * cols);
}

double lmo_sort_for_quantile(double *values, int64_t count, double share)
{
    sort_columns(values, count, 1);
    return count > 0 ? values[(int64_t)(share * (double)(count - 1) + 0.5)] : 0;
}

static void sort_strip(void *job, lmo_range range)
{
    const lmo_array sample = *(const lmo_array *)job;
    const int64_t cols = range.end - range.begin;
    double strip[LMO_COLUMN_SAMPLE * STRIP], *first = (double *)sample.data + range.begin;
    for (int64_t i = 0; i < sample.rows; i++)
        memcpy(strip + i * cols, first + i * sample.cols, (size_t)cols * sizeof *strip);
    sort_columns(strip, sample.rows, cols);
    for (int64_t i = 0; i < sample.rows; i++)
        memcpy(first + i * sample.cols, strip + i * cols, (size_t)cols * sizeof *strip);
}

void lmo_sort_each_column(lmo_context *context, lmo_array sample)
{
    lmo_parallel_for(context, sample.cols, STRIP, sort_strip, &sample);
}

static double distance_to(lmo_array points, int64_t row, const double *other)
{
    double square = 0, weight = 1;
    for (int64_t axis = 0; axis < points.cols; axis++) {
        const double offset = lmo_array_get(points, row, axis) - other[axis];
        square += offset * offset;
    }
    if (square > 1e-200 && square < HUGE_VAL)
        return sqrt(square);
    return lmo_measure_radius(
        (lmo_measure){.positions = lmo_array_rows(points, row, row + 1), .weights = &weight},
        other);
}

lmo_status lmo_measure_spread(lmo_context *context, lmo_measure measure, double *centre,
                              lmo_spread *spread)
{
    const lmo_array points = measure.positions;
    LMO_SCRATCH(scratch, context);
    double *values = lmo_scratch_take(&scratch, PAIRS, sizeof *values);
    const lmo_array sorted = lmo_scratch_take_array(&scratch, SAMPLE, points.cols, LMO_F64);
    lmo_sample sample;
    LMO_TRY(lmo_measure_sample(&scratch, measure, fixed_stream, SAMPLE, &sample));

    int64_t count = 0;
    for (int64_t pair = 0; pair < PAIRS; pair++) {
        const int64_t other = lmo_random_below(fixed_stream, SAMPLE + (uint64_t)pair, SAMPLE);
        for (int64_t axis = 0; axis < points.cols; axis++)
            centre[axis] = lmo_array_get(points, sample.rows[other], axis);
        values[count] = distance_to(points, sample.rows[pair % SAMPLE], centre);
        count += values[count] > 0;
    }
    spread->median = lmo_sort_for_quantile(values, count, 0.5);
    spread->decile = count > 0 ? values[count / 10] : 0;

    lmo_dataset_read(context, &(lmo_dataset){.measure = measure}, sample.rows, 0, sorted);
    lmo_sort_each_column(context, sorted);
    for (int64_t axis = 0; axis < points.cols; axis++)
        centre[axis] = lmo_array_get(sorted, SAMPLE / 2, axis);
    return LMO_OK;
}

lmo_status lmo_measure_median_distance(lmo_context *context, lmo_measure measure,
                                       const double *centre, double *distance)
{
    LMO_SCRATCH(scratch, context);
    lmo_sample sample;
    LMO_TRY(lmo_measure_sample(&scratch, measure, fixed_stream, SAMPLE, &sample));
    double values[SAMPLE];
    int64_t count = 0;
    for (int64_t i = 0; i < SAMPLE; i++) {
        values[count] = distance_to(measure.positions, sample.rows[i], centre);
        count += values[count] > 0;
    }
    *distance = lmo_sort_for_quantile(values, count, 0.5);
    return LMO_OK;
}

void lmo_measure_range(lmo_measure measure, double *least, double *most)
{
    const lmo_array points = measure.positions;
    for (int64_t axis = 0; axis < points.cols; axis++) {
        least[axis] = HUGE_VAL;
        most[axis] = -HUGE_VAL;
    }
    for (int64_t i = 0; i < points.rows; i++) {
        for (int64_t axis = 0; axis < points.cols && measure.weights[i] > 0; axis++) {
            const double x = lmo_array_get(points, i, axis);
            least[axis] = x < least[axis] ? x : least[axis];
            most[axis] = x > most[axis] ? x : most[axis];
        }
    }
}
