#include "particles/statistics.h"

#include "base/error.h"

#include <math.h>

enum {
    SAMPLE = 256,
    PAIRS = 2048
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

/* Heapsort, as qsort() may allocate. */
static void sift_down(double *values, int64_t root, int64_t count)
{
    const double value = values[root];
    for (int64_t child; (child = 2 * root + 1) < count; root = child) {
        child += child + 1 < count && values[child + 1] > values[child];
        if (values[child] <= value)
            break;
        values[root] = values[child];
    }
    values[root] = value;
}

double lmo_sort_for_quantile(double *values, int64_t count, double share)
{
    for (int64_t root = count / 2; root-- > 0;)
        sift_down(values, root, count);
    for (int64_t last = count - 1; last > 0; last--) {
        const double largest = values[0];
        values[0] = values[last];
        values[last] = largest;
        sift_down(values, 0, last);
    }
    return count > 0 ? values[(int64_t)(share * (double)(count - 1) + 0.5)] : 0;
}

static double distance_to(lmo_array points, int64_t row, const double *other)
{
    double weight = 1;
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

    for (int64_t axis = 0; axis < points.cols; axis++) {
        for (int64_t i = 0; i < SAMPLE; i++)
            values[i] = lmo_array_get(points, sample.rows[i], axis);
        centre[axis] = lmo_sort_for_quantile(values, SAMPLE, 0.5);
    }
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
