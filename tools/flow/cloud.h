/* Weighted points, and their statistics. */
#ifndef FLOW_CLOUD_H
#define FLOW_CLOUD_H

#include "table.h"

typedef struct cloud {
    table points;
    table weights; /* one column that sums to 1, or no rows for equal weights */
} cloud;

/* Of one column, over the points of positive weight. */
typedef struct statistics {
    double mean, deviation, least, most;
} statistics;

double cloud_weight(const cloud *points, int64_t row);
statistics cloud_statistics(const cloud *points, int64_t col);

/* `count` points, each drawn by weight from its own share of the rows. */
table cloud_sample(const cloud *points, int64_t count, uint64_t seed);

void cloud_free(cloud *points);

#endif
