/* Sorting and selection. No value is NaN. */
#ifndef LMO_BASE_SORT_H
#define LMO_BASE_SORT_H

#include "base/array.h"

/* Sorts up to a few thousand values into rising order, and returns the one at this share of the way
 * up, or 0 if there are none. */
double lmo_sort_for_quantile(double *values, int64_t count, double share);

enum {
    LMO_COLUMN_SAMPLE = 256
};

/* Sorts each column of a sample in f64, of up to LMO_COLUMN_SAMPLE rows. */
void lmo_sort_each_column(lmo_context *context, lmo_array sample);

typedef struct lmo_keyed {
    double key;
    int64_t index;
} lmo_keyed;

/* A stable sort by rising key, in linear time. `spare` has room for as many items. */
void lmo_sort_keyed(lmo_keyed *items, lmo_keyed *spare, int64_t count);

/* The mean of the two middle ones of 1 to 2^31 values, in linear time. It overwrites them. */
double lmo_select_median(double *values, int64_t count);

#endif
