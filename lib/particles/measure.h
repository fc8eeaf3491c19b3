/* A weighted cloud as objectives read it. */
#ifndef LMO_PARTICLES_MEASURE_H
#define LMO_PARTICLES_MEASURE_H

#include "base/team.h"

typedef struct lmo_measure {
    lmo_array positions; /* finite */
    double *weights;     /* they sum to 1 */
    lmo_team *team;      /* the ranks that work on it together, or NULL */
    bool is_share;       /* it is only this rank's rows, whose weights sum to less */
} lmo_measure;

/* N, over all ranks. */
static inline int64_t lmo_all_rows(lmo_measure measure)
{
    return measure.is_share ? measure.team->all_rows : measure.positions.rows;
}

/* The shape and precision of the positions on all ranks, with no data. */
static inline lmo_array lmo_whole_shape(lmo_measure measure)
{
    return (lmo_array){NULL, lmo_all_rows(measure), measure.positions.cols,
                       measure.positions.dtype};
}

/* Gives all of a measure to each rank of its team. */
lmo_status lmo_measure_collect(lmo_scratch *scratch, lmo_measure measure, lmo_measure *whole);

void lmo_weigh_equally(lmo_measure measure);

/* A copy that owns its memory, which lmo_measure_free() frees even after a failure. */
lmo_status lmo_measure_clone(lmo_context *context, lmo_measure measure, lmo_measure *out);
void lmo_measure_free(lmo_measure measure);

/* Writes the d coordinates of Σ aᵢxᵢ. */
void lmo_measure_mean(lmo_measure measure, double *mean);

/* √Σ aᵢ‖xᵢ - centre‖², at any scale. */
double lmo_measure_radius(lmo_measure measure, const double *centre);

#endif
