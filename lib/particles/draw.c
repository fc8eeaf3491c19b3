#include "particles/draw.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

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

/* An open-addressed hash table of 2^bits slots. Each holds a member plus 1, or 0. */
typedef struct row_set {
    int64_t *slots;
    int bits;
} row_set;

/* Returns false if the row was there already. */
static bool insert(row_set set, int64_t row)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    uint64_t slot = (uint64_t)row * golden_ratio >> (64 - set.bits);
    while (set.slots[slot] != 0 && set.slots[slot] != row + 1)
        slot = (slot + 1) % ((uint64_t)1 << set.bits);
    const bool is_new = set.slots[slot] == 0;
    set.slots[slot] = row + 1;
    return is_new;
}

/* Floyd's algorithm (Bentley and Floyd, 1987). */
lmo_status lmo_draw_minibatch(lmo_scratch *scratch, lmo_stream stream, int64_t count, int64_t total,
                              const int64_t **out)
{
    row_set drawn = {.bits = 1};
    while ((int64_t)1 << drawn.bits < 2 * count)
        drawn.bits++;
    drawn.slots = lmo_scratch_take_zeros(scratch, (int64_t)1 << drawn.bits, sizeof *drawn.slots);
    int64_t *picks = lmo_scratch_take(scratch, count, sizeof *picks);
    LMO_TRY(scratch->status);
    for (int64_t i = 0; i < count; i++) {
        const int64_t last = total - count + i;
        picks[i] = lmo_random_below(stream, (uint64_t)i, last + 1);
        if (!insert(drawn, picks[i])) {
            picks[i] = last;
            insert(drawn, last);
        }
    }
    *out = picks;
    return LMO_OK;
}

static bool are_coprime(int64_t a, int64_t b)
{
    while (b > 0) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a == 1;
}

lmo_status lmo_row_order_create(lmo_context *context, lmo_measure measure, lmo_row_order *out)
{
    const int64_t count = measure.positions.rows;
    *out = (lmo_row_order){count, (int64_t)((sqrt(5) - 1) / 2 * (double)count), NULL,
                           lmo_total(context, measure.weights, count)};
    while (count > 0 && !are_coprime(count, out->stride))
        out->stride++;
    bool are_equal = true;
    for (int64_t i = 1; i < count; i++)
        are_equal &= measure.weights[i] == measure.weights[0];
    if (are_equal)
        return LMO_OK;
    LMO_SCRATCH(scratch, context);
    lmo_sample sample;
    measure.is_share = false;
    LMO_TRY(lmo_measure_sample(&scratch, measure, (lmo_stream){.purpose = LMO_PURPOSE_MINIBATCH},
                               count, &sample));
    out->resampled = lmo_allocate(context, count, sizeof *out->resampled);
    if (!out->resampled)
        return LMO_ERROR_MEMORY;
    memcpy(out->resampled, sample.rows, (size_t)count * sizeof *sample.rows);
    return LMO_OK;
}

/* By doubling, so that nothing overflows. */
int64_t lmo_row_order_wrap(const lmo_row_order *self, int64_t a, int64_t b)
{
    int64_t product = 0;
    for (a %= self->count; b > 0; b /= 2, a = 2 * a % self->count)
        product = (product + b % 2 * a) % self->count;
    return product;
}

void lmo_row_order_draw(const lmo_row_order *self, uint64_t seed, int64_t first, int64_t count,
                        int64_t *rows)
{
    const lmo_stream stream = {seed, LMO_PURPOSE_MINIBATCH, 0};
    int64_t place =
        lmo_random_below(stream, 0, self->count) + lmo_row_order_wrap(self, first, self->stride);
    for (int64_t i = 0; i < count; i++, place += self->stride) {
        place -= place >= self->count ? self->count : 0;
        rows[i] = self->resampled ? self->resampled[place] : place;
    }
}
