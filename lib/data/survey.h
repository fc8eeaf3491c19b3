/* The one survey of a table's columns, and which of their values are outliers. */
#ifndef LMO_DATA_SURVEY_H
#define LMO_DATA_SURVEY_H

#include "particles/dataset.h"

/* Of each coordinate, over the cells that it has in rows of positive weight, on all ranks. Those
 * past the numbers are indicators, which just run from 0 to 1. The arrays share one allocation. */
typedef struct lmo_survey {
    int64_t count, numbers;
    double *least, *most, *median, *mean, *deviation; /* `least` is infinite if there is no cell */
    double *varying;  /* the share of the weight that is off a value that most rows have */
    bool *is_rounded; /* some of its values differ by no more than f32's rounding, and none by a
                         little more */
} lmo_survey;

/* With `trims`, the mean and the deviation leave out outliers. Free `least`, even after a failure.
 */
lmo_status lmo_survey_columns(lmo_context *context, lmo_measure cells, int64_t numbers,
                              int64_t width, bool trims, lmo_survey *out);

/* Extends the ranges of a sample's survey to more rows. */
lmo_status lmo_survey_widen(lmo_context *context, lmo_survey *self, lmo_measure cells);

/* outliers.c: the distance from the middle of rising, distinct values past which one is an outlier
 * to a mean or a deviation; 0 if there is just one. */
double lmo_trimming_radius(const double *values, int64_t count);

/* The bounds that draw a cloud's outliers in to just beyond its other values. A long tail is data,
 * so these are far fewer than a deviation leaves out. `scales` are the columns' units. */
lmo_status lmo_winsorising_bounds(lmo_context *context, lmo_measure cloud, const lmo_survey *survey,
                                  const double *scales, bool counts_weightless, double *low,
                                  double *high);

#endif
