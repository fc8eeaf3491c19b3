/* Places that may belong to a mode which is not yet known. */
#ifndef LMO_TASK_SAMPLE_LEADS_H
#define LMO_TASK_SAMPLE_LEADS_H

#include "task/sample/density.h"

#include <math.h>
#include <string.h>

typedef struct lmo_leads {
    lmo_array points; /* the room, in the chains' variables */
    double *heights;  /* the log density of each once it has climbed, and −∞ once it is spent */
    bool *are_prominent; /* at a peak far higher than the known modes can account for */
    int64_t count;
} lmo_leads;

/* The earliest are kept when the room runs out, as later ones tend to repeat them. */
static inline void lmo_leads_add(lmo_leads *leads, const double *point)
{
    if (leads->count < leads->points.rows)
        memmove(lmo_row(leads->points, leads->count++), point,
                (size_t)leads->points.cols * sizeof *point);
}

/* Whether two rows of whitened points are within a deviation. */
static inline bool lmo_are_near(lmo_array white, int64_t one, int64_t other)
{
    double square = 0;
    for (int64_t col = 0; col < white.cols; col++)
        square += pow(lmo_row(white, one)[col] - lmo_row(white, other)[col], 2);
    return square < 1;
}

#endif
