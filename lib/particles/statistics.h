/* Robust statistics of a weighted cloud: a few wild points change them little. */
#ifndef LMO_PARTICLES_STATISTICS_H
#define LMO_PARTICLES_STATISTICS_H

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

/* Sorts into rising order, and returns the value at this share of the way up. */
double lmo_sort_for_quantile(double *values, int64_t count, double share);

enum {
    LMO_COLUMN_SAMPLE = 256
};

/* The same for each column of a sample in f64, of up to LMO_COLUMN_SAMPLE rows. */
void lmo_sort_each_column(lmo_context *context, lmo_array sample);

typedef struct lmo_spread {
    double median, decile; /* of the non-zero distances between two points; 0 if there are none */
} lmo_spread;

/* These take a whole measure, and work on a sample. The centre is the median of each coordinate. */
lmo_status lmo_measure_spread(lmo_context *context, lmo_measure measure, double *centre,
                              lmo_spread *spread);
lmo_status lmo_measure_median_distance(lmo_context *context, lmo_measure measure,
                                       const double *centre, double *distance);

/* The least and the greatest of each coordinate, over this rank's points of positive weight. */
void lmo_measure_range(lmo_measure measure, double *least, double *most);

#endif
