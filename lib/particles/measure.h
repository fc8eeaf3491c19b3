/* A weighted cloud as objectives read it. */
#ifndef LMO_PARTICLES_MEASURE_H
#define LMO_PARTICLES_MEASURE_H

#include "base/array.h"

typedef struct lmo_measure {
    lmo_array positions; /* finite */
    double *weights;     /* they sum to 1 */
} lmo_measure;

/* A copy that owns its memory, which lmo_measure_free() frees even after a failure. */
lmo_status lmo_measure_clone(lmo_context *context, lmo_measure measure, lmo_measure *out);
void lmo_measure_free(lmo_measure measure);

/* Writes the d coordinates of Σ aᵢxᵢ. */
void lmo_measure_mean(lmo_measure measure, double *mean);

/* √Σ aᵢ‖xᵢ - centre‖², at any scale. */
double lmo_measure_radius(lmo_measure measure, const double *centre);

#endif
