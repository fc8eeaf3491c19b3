#include "base/sort.h"

#include "base/integer.h"
#include "base/parallel.h"

#include <math.h>
#include <string.h>

enum {
    STRIP = 16, /* columns, whose sample stays in the L1 cache */
    MOST_INSERTED = 48,
    MOST_BUCKETS = 8192,
    MOST_BUCKETED = 12 * MOST_BUCKETS,
    /* Both digits cover a key in an even number of passes. The wide one's table repays many keys.
     */
    NARROW_BITS = 8,
    WIDE_BITS = 11,
    MANY_KEYS = 2048
};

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

/* A digit of an integer that is ordered as the value is. Adding 0 makes -0 tie with +0. */
static inline int64_t digit_of(double value, int shift, int width)
{
    uint64_t bits;
    value += 0.0;
    memcpy(&bits, &value, sizeof bits);
    bits ^= (0 - (bits >> 63)) | (uint64_t)1 << 63;
    return (int64_t)(bits >> shift) & ((1 << width) - 1);
}

static inline void sort_by_digits(lmo_keyed *from, lmo_keyed *to, int64_t count, int width)
{
    for (int shift = 0; shift < 64; shift += width) {
        int64_t starts[(1 << WIDE_BITS) + 1];
        memset(starts, 0, (((size_t)1 << width) + 1) * sizeof *starts);
        for (int64_t k = 0; k < count; k++)
            starts[digit_of(from[k].key, shift, width) + 1]++;
        for (int k = 0; k < 1 << width; k++)
            starts[k + 1] += starts[k];
        for (int64_t k = 0; k < count; k++)
            to[starts[digit_of(from[k].key, shift, width)]++] = from[k];
        lmo_keyed *sorted = to;
        to = from;
        from = sorted;
    }
}

/* Evenly spaced buckets leave most data nearly sorted in one pass, where digits take six or eight.
 * Only a crowded bucket needs those. */
static void sort_by_buckets(lmo_keyed *items, lmo_keyed *spare, int64_t count)
{
    double least = items->key, most = least;
    for (int64_t k = 1; k < count; k++) {
        least = items[k].key < least ? items[k].key : least;
        most = items[k].key > most ? items[k].key : most;
    }
    const int64_t buckets = lmo_min(2 * count, MOST_BUCKETS);
    const double gain = (double)(buckets - 1) / (most - least);
    if (!(gain > 0 && gain < HUGE_VAL) || count > MOST_BUCKETED) {
        sort_by_digits(items, spare, count, count < MANY_KEYS ? NARROW_BITS : WIDE_BITS);
        return;
    }
    int64_t ends[MOST_BUCKETS + 1];
    memset(ends, 0, (size_t)(buckets + 1) * sizeof *ends);
    memcpy(spare, items, (size_t)count * sizeof *spare);
    for (int64_t k = 0; k < count; k++)
        ends[(int64_t)((spare[k].key - least) * gain) + 1]++;
    for (int64_t b = 0; b < buckets; b++)
        ends[b + 1] += ends[b];
    for (int64_t k = 0; k < count; k++)
        items[ends[(int64_t)((spare[k].key - least) * gain)]++] = spare[k];
    for (int64_t b = 0, first = 0; b < buckets; first = ends[b++]) {
        const int64_t size = ends[b] - first;
        if (size > MOST_INSERTED)
            sort_by_digits(items + first, spare, size, size < MANY_KEYS ? NARROW_BITS : WIDE_BITS);
    }
}

void lmo_sort_keyed(lmo_keyed *items, lmo_keyed *spare, int64_t count)
{
    if (count > MOST_INSERTED)
        sort_by_buckets(items, spare, count);
    for (int64_t k = 1; k < count; k++) {
        const lmo_keyed item = items[k];
        int64_t place = k;
        for (; place > 0 && items[place - 1].key > item.key; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

/* Each round keeps the values that share one more digit with the lower of the two. The last
 * round's digit overlaps the one before it. */
double lmo_select_median(double *values, int64_t count)
{
    const bool is_even = count % 2 == 0;
    int64_t rank = (count - 1) / 2;
    double next = INFINITY; /* the least of those dropped from above */
    for (int top = 64; top > 0 && count > 1; top -= WIDE_BITS) {
        const int shift = (int)lmo_max(top - WIDE_BITS, 0);
        int32_t counts[1 << WIDE_BITS] = {0};
        for (int64_t i = 0; i < count; i++)
            counts[digit_of(values[i], shift, WIDE_BITS)]++;
        int64_t digit = 0, kept = 0;
        while (rank >= counts[digit])
            rank -= counts[digit++];
        const bool is_last = rank + 1 == counts[digit];
        for (int64_t i = 0; i < count; i++) {
            const double value = values[i];
            const int64_t own = digit_of(value, shift, WIDE_BITS);
            next = is_last && own > digit && value < next ? value : next;
            values[kept] = value;
            kept += own == digit;
        }
        count = kept;
    }
    return is_even && rank + 1 == count ? values[0] / 2 + next / 2 : values[0];
}
