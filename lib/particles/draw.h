/* Drawing rows: a sample by weight, and the minibatches of a run. */
#ifndef LMO_PARTICLES_DRAW_H
#define LMO_PARTICLES_DRAW_H

#include "base/random.h"
#include "particles/measure.h"

/* Stratified sampling: draw i is the row at a random place in the i-th of `count` equal parts of
 * the weight, so the rows rise. Of a share, it gives just the draws that fall on this rank, which
 * are `drawn` in number and start at draw `first`. */
typedef struct lmo_sample {
    int64_t *rows;
    int64_t first, drawn;
} lmo_sample;

lmo_status lmo_measure_sample(lmo_scratch *scratch, lmo_measure measure, lmo_stream stream,
                              int64_t count, lmo_sample *out);

/* A uniformly random subset of `count` of the numbers under `total`, in O(count) time and in
 * working memory. */
lmo_status lmo_draw_minibatch(lmo_scratch *scratch, lmo_stream stream, int64_t count, int64_t total,
                              const int64_t **out);

/* An endless order of this rank's rows, for drawing without replacement: any `count` draws in a row
 * take each row once, or by its weight if those differ. It is a Kronecker sequence, which steps by
 * the golden ratio of the rows, so that a batch is spread evenly over sorted data. */
typedef struct lmo_row_order {
    int64_t count, stride;
    int64_t *resampled; /* the rows, as often as their weights call for; NULL for equal weights */
    double mass;        /* the sum of the weights */
} lmo_row_order;

/* Leaves `resampled` for lmo_free(). */
lmo_status lmo_row_order_create(lmo_context *context, lmo_measure measure, lmo_row_order *out);

/* Writes the rows of `count` draws, from draw `first` ≥ 0 on. */
void lmo_row_order_draw(const lmo_row_order *self, uint64_t seed, int64_t first, int64_t count,
                        int64_t *rows);

/* `a`·`b` modulo the number of rows, for numbers that are not negative. */
int64_t lmo_row_order_wrap(const lmo_row_order *self, int64_t a, int64_t b);

#endif
