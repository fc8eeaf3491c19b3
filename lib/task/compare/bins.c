#include "task/compare/bins.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/parallel.h"
#include "base/random.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* More would add little power, and a split costs their square. */
    MOST_SMALLER_BINS = 64,
    LEAST_RESTING_ROWS = 256,
    BATCH = 32
};

/* The first `steps` swaps of Fisher and Yates's shuffle. Drawing a batch ahead lets the cache
 * misses of a long array overlap. */
static void shuffle(int32_t *items, int64_t count, int64_t steps, lmo_stream stream)
{
    for (int64_t first = 0; first < steps; first += BATCH) {
        const int64_t batch = lmo_min(BATCH, steps - first);
        int64_t others[BATCH];
        for (int64_t k = 0; k < batch; k += 2) {
            const philox4x32_ctr_t bits = lmo_random_bits(stream, (uint64_t)(first + k));
            for (int64_t half = 0; half < 2 && k + half < batch; half++) {
                /* The top of the product of 64 random bits and the bound. */
                const uint64_t bound = (uint64_t)(count - first - k - half);
                const uint64_t scaled =
                    bits.v[2 * half] * bound + (bits.v[2 * half + 1] * bound >> 32);
                others[k + half] = first + k + half + (int64_t)(scaled >> 32);
                __builtin_prefetch(items + others[k + half], 1);
            }
        }
        for (int64_t k = 0; k < batch; k++) {
            const int32_t item = items[others[k]];
            items[others[k]] = items[first + k];
            items[first + k] = item;
        }
    }
}

static void count_up(int32_t *items, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        items[i] = (int32_t)i;
}

typedef struct shuffling {
    lmo_bins *bins;
    uint64_t seed;
    int32_t *orders[2];
} shuffling;

static void draw_splits(void *job, lmo_range range)
{
    const shuffling *self = job;
    const lmo_bins *bins = self->bins;
    const int chosen = bins->split_length - 1;
    for (int64_t index = range.begin; index < range.end; index++) {
        int32_t order[LMO_MOST_MOVING_BINS];
        count_up(order, bins->moving);
        shuffle(order, bins->moving, chosen, (lmo_stream){self->seed, LMO_PURPOSE_SPLITS, index});
        bool is_chosen[LMO_MOST_MOVING_BINS] = {0};
        for (int i = 0; i < chosen; i++)
            is_chosen[order[i]] = true;
        uint16_t *split = bins->splits + index * bins->split_length;
        for (int bin = 0, found = 0; bin <= bins->moving; bin++) {
            split[found] = (uint16_t)bin;
            found += bin < bins->moving && is_chosen[bin];
        }
    }
}

/* Fills all but the first, in lexicographic order. */
static void list_splits(lmo_bins *self)
{
    const int chosen = self->split_length - 1;
    const size_t bytes = (size_t)self->split_length * sizeof *self->splits;
    uint16_t split[MOST_SMALLER_BINS + 1] = {0};
    for (int i = 0; i <= chosen; i++)
        split[i] = (uint16_t)(i < chosen ? i : self->moving);
    for (int64_t index = 1; index < self->split_count;) {
        if (memcmp(split, self->splits, bytes) != 0)
            memcpy(self->splits + index++ * self->split_length, split, bytes);
        int64_t place = lmo_max(chosen - 1, 0);
        while (place > 0 && split[place] + 1 == split[place + 1])
            place--;
        for (split[place++]++; place < chosen; place++)
            split[place] = split[place - 1] + 1;
    }
}

/* The binomial coefficient, or some number past `most`. */
static int64_t count_splits(int bins, int chosen, int64_t most)
{
    int64_t count = 1;
    for (int i = 1; i <= chosen && count <= most; i++)
        count = count * (bins - chosen + i) / i;
    return count;
}

static void cut(lmo_bins *self)
{
    self->smaller = self->rows[1] < self->rows[0];
    const int64_t few = self->rows[self->smaller], many = self->rows[!self->smaller];
    self->size = lmo_divide_up(few, MOST_SMALLER_BINS);
    const int chosen = (int)(few / self->size);
    self->split_length = chosen + 1;
    self->moving = (int)lmo_min(LMO_MOST_MOVING_BINS, chosen + many / self->size);
    for (int bin = 0; bin <= self->moving; bin++)
        self->starts[bin] = bin * self->size;

    const int64_t first = self->moving * self->size + few % self->size, rest = few + many - first;
    const int pieces = (int)lmo_min(LMO_MOST_RESTING_BINS, 1 + rest / LEAST_RESTING_ROWS);
    for (int piece = 0; piece <= pieces; piece++)
        self->starts[self->moving + 1 + piece] = first + rest * piece / pieces;
    self->count = self->moving + 1 + pieces;
}

static void shuffle_samples(void *job, lmo_range range)
{
    const shuffling *self = job;
    const lmo_bins *bins = self->bins;
    for (int64_t sample = range.begin; sample < range.end; sample++) {
        const int64_t rows = bins->rows[sample];
        int32_t *order = self->orders[sample];
        count_up(order, rows);
        shuffle(order, rows, rows, (lmo_stream){self->seed, LMO_PURPOSE_BINS, sample});
        for (int bin = 0; bin < bins->count; bin++) {
            if (bins->samples[bin] == sample) {
                const int64_t count = lmo_bin_rows(bins, bin);
                memcpy(bins->origins + bins->starts[bin], order, (size_t)count * sizeof *order);
                order += count;
            }
        }
    }
}

lmo_status lmo_bins_shuffle(lmo_context *context, lmo_bins *self, uint64_t seed,
                            int64_t permutations)
{
    cut(self);
    const int64_t all = count_splits(self->moving, self->split_length - 1, permutations + 1);
    self->has_all_splits = all <= permutations + 1;
    self->split_count = lmo_min(all, permutations + 1);
    self->origins = lmo_allocate(context, lmo_pooled_rows(self), sizeof *self->origins);
    self->splits =
        lmo_allocate(context, self->split_count * self->split_length, sizeof *self->splits);
    if (!self->origins || !self->splits)
        return LMO_ERROR_MEMORY;
    LMO_SCRATCH(scratch, context);
    shuffling job = {self,
                     seed,
                     {lmo_scratch_take(&scratch, self->rows[0], sizeof(int32_t)),
                      lmo_scratch_take(&scratch, self->rows[1], sizeof(int32_t))}};
    LMO_TRY(scratch.status);

    lmo_parallel_for(context, self->has_all_splits ? 1 : self->split_count, 128, draw_splits, &job);
    if (self->has_all_splits)
        list_splits(self);
    memset(self->samples, !self->smaller, sizeof self->samples);
    for (int i = 0; i < self->split_length; i++)
        self->samples[self->splits[i]] = (uint8_t)self->smaller;
    lmo_parallel_for(context, 2, 1, shuffle_samples, &job);
    return LMO_OK;
}

void lmo_bins_free(lmo_bins *self)
{
    free(self->origins);
    free(self->splits);
    self->origins = NULL;
    self->splits = NULL;
}
