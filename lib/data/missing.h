/* Filling missing numbers, for work that can give them no coordinate of their own. */
#ifndef LMO_DATA_MISSING_H
#define LMO_DATA_MISSING_H

#include "base/array.h"

enum {
    LMO_MOST_DONORS = 256
};

/* Hot-deck imputation (Andridge and Little, 2010): each NaN of `rows` takes the cell of the nearest
 * donor that has one, and so a column keeps its distribution, where its centre would gain a spike.
 */
typedef struct lmo_hot_deck {
    lmo_array rows;
    lmo_array donors;       /* if there are too many, evenly spaced ones serve */
    const double *gains;    /* on each column's differences; NULL for 1 */
    const double *defaults; /* for a column that no donor has; NULL for 0 */
    bool takes_turns;       /* among equally near donors, by the row's number */
} lmo_hot_deck;

void lmo_fill_missing(lmo_context *context, lmo_hot_deck deck);

#endif
