#include "task/compare/bins.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/parallel.h"
#include "base/random.h"

#include <string.h>

enum {
    MOST_MIDDLING = 1024,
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
    int32_t *orders[2];                    /* of each sample's units */
    int64_t bounds[LMO_MOST_BINS + 1];     /* of the bins, in units */
    const int32_t *members[LMO_MOST_BINS]; /* each bin's units */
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
    uint16_t split[LMO_MOST_SMALLER_BINS + 1] = {0};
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

static void cut(lmo_bins *self, int64_t *bounds)
{
    self->smaller = self->units[1].count < self->units[0].count;
    const int64_t few = self->units[self->smaller].count, many = self->units[!self->smaller].count;
    /* In a middling sample the splits would cost more than all the rest. */
    const bool is_middling = few > LMO_MOST_SMALLER_BINS && few <= MOST_MIDDLING;
    const int64_t size = lmo_divide_up(few, LMO_MOST_SMALLER_BINS >> is_middling);
    const int chosen = (int)(few / size);
    self->split_length = chosen + 1;
    self->moving = (int)lmo_min(LMO_MOST_MOVING_BINS, chosen + many / size);
    for (int bin = 0; bin <= self->moving; bin++)
        bounds[bin] = bin * size;

    const int64_t first = self->moving * size + few % size, rest = few + many - first;
    const int pieces = (int)lmo_min(LMO_MOST_RESTING_BINS, 1 + rest / LEAST_RESTING_ROWS);
    for (int piece = 0; piece <= pieces; piece++)
        bounds[self->moving + 1 + piece] = first + rest * piece / pieces;
    self->count = self->moving + 1 + pieces;
}

static void shuffle_samples(void *job, lmo_range range)
{
    const shuffling *self = job;
    const int64_t count = self->bins->units[range.begin].count;
    count_up(self->orders[range.begin], count);
    shuffle(self->orders[range.begin], count, count,
            (lmo_stream){self->seed, LMO_PURPOSE_BINS, range.begin});
}

static int64_t unit_start(const lmo_bins *self, int sample, int64_t unit)
{
    const lmo_sampling_units *own = &self->units[sample];
    return own->order ? own->starts[unit] : unit * self->rows[sample] / own->count;
}

/* Returns the number of a bin's rows, and lists them if there is a place for that. */
static int64_t list_rows(const shuffling *job, int64_t bin, int32_t *rows)
{
    const lmo_bins *self = job->bins;
    const int sample = self->samples[bin];
    const lmo_sampling_units *own = &self->units[sample];
    const int64_t count = job->bounds[bin + 1] - job->bounds[bin];
    const int32_t *units = job->members[bin];
    if (!own->order && own->count == self->rows[sample]) {
        if (rows)
            memcpy(rows, units, (size_t)count * sizeof *units);
        return count;
    }
    int64_t filled = 0;
    for (int64_t k = 0; k < count; k++) {
        const int64_t first = unit_start(self, sample, units[k]);
        const int64_t length = unit_start(self, sample, units[k] + 1) - first;
        for (int64_t i = 0; rows && i < length; i++)
            rows[filled + i] = own->order ? own->order[first + i] : (int32_t)(first + i);
        filled += length;
    }
    return filled;
}

static void fill_bins(void *job, lmo_range range)
{
    const lmo_bins *self = ((const shuffling *)job)->bins;
    for (int64_t bin = range.begin; bin < range.end; bin++)
        list_rows(job, bin, self->origins + self->starts[bin]);
}

lmo_status lmo_bins_shuffle(lmo_context *context, lmo_bins *self, uint64_t seed,
                            int64_t permutations)
{
    shuffling job = {.bins = self, .seed = seed};
    cut(self, job.bounds);
    const int64_t all = count_splits(self->moving, self->split_length - 1, permutations + 1);
    self->has_all_splits = all <= permutations + 1;
    self->split_count = lmo_min(all, permutations + 1);
    self->origins = lmo_allocate(context, lmo_pooled_rows(self), sizeof *self->origins);
    self->splits =
        lmo_allocate(context, self->split_count * self->split_length, sizeof *self->splits);
    if (!self->origins || !self->splits)
        return LMO_ERROR_MEMORY;
    LMO_SCRATCH(scratch, context);
    for (int sample = 0; sample < 2; sample++)
        job.orders[sample] = lmo_scratch_take(&scratch, self->units[sample].count, sizeof(int32_t));
    LMO_TRY(scratch.status);

    lmo_parallel_for(context, self->has_all_splits ? 1 : self->split_count, 128, draw_splits, &job);
    if (self->has_all_splits)
        list_splits(self);
    memset(self->samples, !self->smaller, sizeof self->samples);
    for (int i = 0; i < self->split_length; i++)
        self->samples[self->splits[i]] = (uint8_t)self->smaller;
    lmo_parallel_for(context, 2, 1, shuffle_samples, &job);
    for (int bin = 0; bin < self->count; bin++) {
        job.members[bin] = job.orders[self->samples[bin]];
        job.orders[self->samples[bin]] += job.bounds[bin + 1] - job.bounds[bin];
        self->starts[bin + 1] = self->starts[bin] + list_rows(&job, bin, NULL);
    }
    lmo_parallel_for(context, self->count, lmo_row_grain(lmo_pooled_rows(self) / self->count),
                     fill_bins, &job);
    return LMO_OK;
}

void lmo_bins_free(lmo_bins *self)
{
    lmo_free(self->origins);
    lmo_free(self->splits);
    self->origins = NULL;
    self->splits = NULL;
}
