/* Cheap permutations (Domingo-Enrich, Dwivedi and Mackey, arXiv 2502.07672): each sample is
 * shuffled into bins of one size, and a split assigns whole bins to the samples.
 *
 * The bins are pooled in random order. So whatever is computed from the pooled rows, without
 * `samples`, cannot depend on which split is the given one, and leaves the level exact. Rows that
 * are left over, and the most of a far larger sample, go in bins that every split leaves where they
 * are. They count in the statistic, and the level stays exact, as the splits still form a group. */
#ifndef LMO_TASK_COMPARE_BINS_H
#define LMO_TASK_COMPARE_BINS_H

#include "reduce/grouped.h"

enum {
    /* More would add little power, and a split costs their square. */
    LMO_MOST_SMALLER_BINS = 64,
    LMO_MOST_MOVING_BINS = 256,
    /* Of the larger sample. There are several, to share among threads. */
    LMO_MOST_RESTING_BINS = LMO_MOST_BINS - LMO_MOST_MOVING_BINS - 1
};

/* What a shuffle keeps whole: a sample's single rows, its groups, or blocks of its series. */
typedef struct lmo_sampling_units {
    int64_t count;
    int32_t *order;  /* the rows, group by group; NULL without groups */
    int32_t *starts; /* of each group in that order, and then the end; they share its allocation */
} lmo_sampling_units;

typedef struct lmo_bins {
    int64_t rows[2]; /* of each sample */
    lmo_sampling_units units[2];
    int smaller;                       /* the sample with fewer of those */
    int count, moving;                 /* the bins that move come first */
    int64_t starts[LMO_MOST_BINS + 1]; /* among the pooled rows */
    uint8_t samples[LMO_MOST_BINS];    /* that each came from */
    int32_t *origins;                  /* of each pooled row, within its sample */

    /* A split lists the smaller sample's bins, in rising order, and its resting bin is the last of
     * them, even if that is empty. The first split is the given one. */
    uint16_t *splits;
    int64_t split_count;
    int split_length;
    bool has_all_splits;
} lmo_bins;

/* `self` starts with its rows, its units and zeros, and needs freeing after a failure too. */
lmo_status lmo_bins_shuffle(lmo_context *context, lmo_bins *self, uint64_t seed,
                            int64_t permutations);
void lmo_bins_free(lmo_bins *self);

static inline bool lmo_has_dependent_rows(const lmo_bins *self)
{
    return self->units[0].count < self->rows[0] || self->units[1].count < self->rows[1];
}

static inline int64_t lmo_bin_rows(const lmo_bins *self, int bin)
{
    return self->starts[bin + 1] - self->starts[bin];
}

static inline int64_t lmo_pooled_rows(const lmo_bins *self)
{
    return self->rows[0] + self->rows[1];
}

static inline const uint16_t *lmo_split(const lmo_bins *self, int64_t index)
{
    return self->splits + index * self->split_length;
}

/* That of a bin's rows in the difference between x's mean and y's. */
static inline double lmo_bin_weight(const lmo_bins *self, int bin)
{
    return self->samples[bin] == 0 ? 1 / (double)self->rows[0] : -1 / (double)self->rows[1];
}

#endif
