/* Between the units of the data and those that a task works in. */
#ifndef LMO_TASK_UNITS_H
#define LMO_TASK_UNITS_H

#include "particles/dataset.h"

#include <lmo/task.h>

/* Of each column, over the rows of positive weight on all ranks. The arrays share one allocation.
 */
typedef struct lmo_columns {
    int64_t count;
    double *least, *most, *median, *mean, *deviation;
    double *varying; /* the share of the weight that is off a value that most rows have */
} lmo_columns;

/* With `trims`, the mean and the deviation leave out wild values. Free `least`, even after a
 * failure. */
lmo_status lmo_survey_columns(lmo_context *context, lmo_measure measure, bool trims,
                              lmo_columns *out);

/* Resolves LMO_UNITS_AUTOMATIC: standard units if the columns' scales differ widely. */
lmo_status lmo_wants_standard_units(lmo_context *context, lmo_units units,
                                    const lmo_columns *columns, bool *standard);

/* A number of the data is origin + scale·(the task's). A column with one value throughout has a
 * scale of 0, so it comes back exactly. The arrays lie one after another. */
typedef struct lmo_scaling {
    int64_t count;
    double *origin, *scale, *gain;
} lmo_scaling;

/* Free `origin`. */
lmo_status lmo_scaling_allocate(lmo_context *context, int64_t count, lmo_scaling *out);

/* The target gives the scales. `other` is a second cloud in the same units, or the target again.
 * With `centres`, raw columns that lie far from 0 get a nearer origin, which saves their digits. */
void lmo_scaling_choose(lmo_scaling self, const lmo_columns *target, const lmo_columns *other,
                        bool standard, bool centres);

/* Derives the gains from the scales. */
void lmo_scaling_invert(lmo_scaling self);

static inline double lmo_to_task_units(lmo_scaling self, int64_t col, double value)
{
    return (value - self.origin[col]) * self.gain[col];
}

static inline double lmo_to_data_units(lmo_scaling self, int64_t col, double value)
{
    return self.origin[col] + self.scale[col] * value;
}

lmo_dataset lmo_scaled_dataset(lmo_measure measure, lmo_scaling scaling, lmo_dtype dtype);

/* New particles that hold a whole dataset, with its weights. */
lmo_status lmo_dataset_particles(lmo_context *context, const lmo_dataset *data,
                                 lmo_particles **out);

#endif
