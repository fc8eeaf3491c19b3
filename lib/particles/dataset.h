/* A measure's rows in other units and another precision, converted as they are read. */
#ifndef LMO_PARTICLES_DATASET_H
#define LMO_PARTICLES_DATASET_H

#include "base/random.h"
#include "particles/measure.h"

/* A number x in column k reads as (x - origin[k])·gain[k], clipped to ±limit; or as it is, if
 * there is no origin. All is borrowed. */
typedef struct lmo_dataset {
    lmo_measure measure;
    const double *origin, *gain;
    double limit;
    lmo_dtype dtype;
} lmo_dataset;

/* Fills `out` with the listed rows of this rank, or with those from `first` on if there is no list.
 */
void lmo_dataset_read(lmo_context *context, const lmo_dataset *self, const int64_t *rows,
                      int64_t first, lmo_array out);

/* Working memory for a block of rows that is large enough to repay a pass of pair sums. */
lmo_array lmo_dataset_take_block(lmo_scratch *scratch, const lmo_dataset *self);

/* `count` rows drawn by weight from all ranks, with equal weights, in working memory on each. */
lmo_status lmo_dataset_sample(lmo_scratch *scratch, const lmo_dataset *self, lmo_stream stream,
                              int64_t count, lmo_measure *out);

/* Gives every rank an array whose rows from `first` on are this rank's listed ones. */
lmo_status lmo_dataset_share_rows(lmo_context *context, const lmo_dataset *self,
                                  const int64_t *rows, int64_t first, int64_t count, lmo_array out);

#endif
