/* The rows from which a summary chooses. */
#ifndef LMO_SELECT_CANDIDATES_H
#define LMO_SELECT_CANDIDATES_H

#include "particles/dataset.h"

/* Distinct rows in rising order, the same on all ranks. */
typedef struct lmo_candidates {
    lmo_array points;
    double *rows;  /* their numbers among all ranks' */
    double *means; /* the kernel's mean between each and the data; left unset */
} lmo_candidates;

/* Draws about `size` rows of positive weight and no fewer, or all that there are, into working
 * memory. A row's chance grows with its weight and with its distance from `centre`, for data of
 * this `spread`, so that a rare far cluster is not missed. Those that `is_kept` marks, by their
 * numbers among all ranks', are always drawn. It is optional. */
lmo_status lmo_draw_candidates(lmo_scratch *scratch, const lmo_dataset *data, const bool *is_kept,
                               const double *centre, double spread, uint64_t seed, int64_t size,
                               lmo_candidates *out);

#endif
