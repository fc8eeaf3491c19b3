/* Noticing that two samples have rows in common, as a table and a subset of it do. Their values
 * then repeat for that reason, and ties are no sign of rounding. */
#include "task/compare/comparison.h"

#include "base/checksum.h"
#include "base/integer.h"
#include "base/parallel.h"

#include <string.h>

enum {
    PROBES = 256,
    SLOT_BITS = 12,
    SLOTS = 1 << SLOT_BITS
};
#define LEAST_SHARE 0.02

/* Some rows of the smaller sample, and how many copies of them each bin has. */
typedef struct probing {
    const lmo_comparison *comparison;
    uint64_t hashes[SLOTS];
    int32_t counts[SLOTS];
    double copies[LMO_MOST_BINS];
} probing;

static uint64_t hash_row(lmo_array rows, int64_t row)
{
    const size_t size = (size_t)rows.cols * lmo_dtype_size(rows.dtype);
    const char *bytes = (const char *)rows.data + (size_t)row * size;
    uint64_t hash = 1;
    for (size_t k = 0; k < size; k += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, bytes + k, sizeof word);
        hash = lmo_quick_hash(hash, word);
    }
    return hash;
}

static int64_t slot_of(const probing *self, uint64_t hash)
{
    int64_t slot = (int64_t)(hash >> (64 - SLOT_BITS));
    while (self->counts[slot] > 0 && self->hashes[slot] != hash)
        slot = (slot + 1) % SLOTS;
    return slot;
}

static void count_copies(void *job, lmo_range range)
{
    probing *self = job;
    const lmo_bins *bins = &self->comparison->bins;
    for (int64_t bin = range.begin; bin < range.end; bin++) {
        int64_t copies = 0;
        for (int64_t row = bins->starts[bin]; row < bins->starts[bin + 1]; row++)
            copies += self->counts[slot_of(self, hash_row(self->comparison->pool.rows, row))];
        self->copies[bin] = (double)copies;
    }
}

lmo_status lmo_find_overlap(lmo_comparison *self)
{
    const lmo_bins *bins = &self->bins;
    const int own = bins->rows[1] < bins->rows[0];
    LMO_SCRATCH(scratch, lmo_context_of(self));
    probing *job = lmo_scratch_take_zeros(&scratch, 1, sizeof *job);
    LMO_TRY(scratch.status);
    job->comparison = self;
    int64_t probes = 0;
    for (int bin = 0; bin < bins->count; bin++) {
        for (int64_t row = bins->starts[bin];
             bins->samples[bin] == own && row < bins->starts[bin + 1] && probes < PROBES;
             row++, probes++) {
            const uint64_t hash = hash_row(self->pool.rows, row);
            const int64_t slot = slot_of(job, hash);
            job->hashes[slot] = hash;
            job->counts[slot]++;
        }
    }
    const int64_t rows = lmo_divide_up(lmo_pooled_rows(bins), bins->count);
    lmo_parallel_for(scratch.context, bins->count,
                     lmo_divide_up(lmo_row_grain(self->pool.rows.cols), rows), count_copies, job);
    double copies[2] = {0};
    for (int bin = 0; bin < bins->count; bin++)
        copies[bins->samples[bin]] += job->copies[bin];
    /* Rows that repeat by chance do so at the same rate within their own sample. */
    const double expected =
        (copies[own] - (double)probes) * (double)bins->rows[!own] / (double)(bins->rows[own] - 1);
    self->overlaps = copies[!own] > 2 * expected + 4 + LEAST_SHARE * (double)probes;
    return LMO_OK;
}
