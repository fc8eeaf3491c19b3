/* Robust statistics of a weighted cloud: a few wild points change them little. */
#ifndef LMO_PARTICLES_STATISTICS_H
#define LMO_PARTICLES_STATISTICS_H

#include "base/sort.h"
#include "particles/draw.h"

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
