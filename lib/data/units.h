/* Between the units of the data and those that a task works in, and the precision that it needs. */
#ifndef LMO_DATA_UNITS_H
#define LMO_DATA_UNITS_H

#include "data/survey.h"

/* A coordinate of the data is origin + scale·(the task's). A column with one value throughout has a
 * scale of 0, so it comes back exactly. The arrays lie one after another. */
typedef struct lmo_scaling {
    int64_t count;
    double *origin, *scale, *gain;
} lmo_scaling;

/* Free `origin`. */
lmo_status lmo_scaling_allocate(lmo_context *context, int64_t count, lmo_scaling *out);

/* The target gives the scales. `other` is a second cloud in the same units, or the target again.
 * With `centres`, raw columns that lie far from 0 get a nearer origin, which saves their digits. */
void lmo_scaling_choose(lmo_scaling self, const lmo_survey *target, const lmo_survey *other,
                        bool standard, bool centres);

/* Derives the gains from the scales. */
void lmo_scaling_invert(lmo_scaling self);

/* Whether the columns of numbers show that they share a unit, given their standard scaling. */
lmo_status lmo_share_a_unit(lmo_context *context, lmo_measure cells, const lmo_survey *survey,
                            lmo_scaling standard, bool *shares);

static inline double lmo_to_task_units(lmo_scaling self, int64_t col, double value)
{
    return (value - self.origin[col]) * self.gain[col];
}

static inline double lmo_to_data_units(lmo_scaling self, int64_t col, double value)
{
    return self.origin[col] + self.scale[col] * value;
}

lmo_dataset lmo_scaled_dataset(lmo_measure measure, lmo_scaling scaling, lmo_dtype dtype);

/* `given`, unless that is 0. Otherwise f32 if the work is long enough to repay it, and if the
 * values `reach` few enough times the finest detail that matters for it to keep four digits of
 * that. */
static inline lmo_dtype lmo_choose_precision(lmo_dtype given, bool is_long, double reach)
{
    return given ? given : is_long && reach <= 1e3 ? LMO_F32 : LMO_F64;
}

#endif
