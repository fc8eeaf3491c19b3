/* Comparing an objective's gradient with central differences of its value. */
#include "objective/objective.h"

#include "base/context.h"
#include "linalg/arithmetic.h"
#include "particles/particles.h"

#include <float.h>
#include <inttypes.h>
#include <lmo/callback.h>
#include <math.h>

typedef struct checker {
    lmo_objective *objective;
    lmo_measure measure; /* its positions are a copy, to be moved */
    lmo_array gradient;
    double spacing;
    double worst, largest; /* of the differences, and of the slopes */
    int64_t particle, coordinate;
} checker;

static double precision_of(lmo_array array)
{
    return array.dtype == LMO_F32 ? (double)FLT_EPSILON : DBL_EPSILON;
}

/* The cube root balances the error of the formula against that of rounding. `mean` is workspace. */
static double choose_spacing(lmo_context *context, lmo_measure measure, double *mean)
{
    const double precision = precision_of(measure.positions);
    const double size = lmo_largest(context, measure.positions);
    lmo_measure_mean(measure, mean);
    double length = lmo_measure_radius(measure, mean) / sqrt((double)measure.positions.cols);
    if (length == 0)
        length = size > 0 ? size : 1;
    return fmax(cbrt(precision) * length, 2 * precision * size);
}

static lmo_status find_value(const checker *self, lmo_array gradient, double *value)
{
    lmo_evaluation evaluation = lmo_evaluation_of(self->measure);
    evaluation.value = value;
    evaluation.gradient = gradient;
    LMO_TRY(lmo_objective_compute(self->objective, &evaluation));
    if (evaluation.value_is_unknown)
        return LMO_FAIL(lmo_context_of(self->objective), LMO_ERROR_UNSUPPORTED,
                        "checking a gradient needs an objective that gives its value");
    return LMO_OK;
}

static lmo_status find_slope(const checker *self, int64_t row, int64_t col, double *slope)
{
    const lmo_array positions = self->measure.positions;
    const double centre = lmo_array_get(positions, row, col);
    double ends[2];
    double values[2];
    for (int side = 0; side < 2; side++) {
        lmo_array_set(positions, row, col, centre + (2 * side - 1) * self->spacing);
        ends[side] = lmo_array_get(positions, row, col);
        if (ends[side] == centre || !isfinite(ends[side]))
            return LMO_REFUSE(lmo_context_of(self->objective),
                              "spacing is %g, which cannot move %g in row %" PRId64
                              ", column %" PRId64 " to another finite number",
                              self->spacing, centre, row, col);
        LMO_TRY(find_value(self, (lmo_array){0}, &values[side]));
    }
    lmo_array_set(positions, row, col, centre);
    *slope = (values[1] - values[0]) / (ends[1] - ends[0]);
    if (!isfinite(*slope))
        return LMO_FAIL(lmo_context_of(self->objective), LMO_ERROR_NUMERICAL,
                        "the value's slope overflows in row %" PRId64 ", column %" PRId64, row,
                        col);
    return LMO_OK;
}

static lmo_status compare(checker *self)
{
    double value;
    LMO_TRY(find_value(self, self->gradient, &value));
    for (int64_t row = 0; row < self->gradient.rows; row++) {
        for (int64_t col = 0; col < self->gradient.cols; col++) {
            double slope = 0;
            LMO_TRY(find_slope(self, row, col, &slope));
            const double claim =
                self->measure.weights[row] * lmo_array_get(self->gradient, row, col);
            self->largest = fmax(self->largest, fmax(fabs(slope), fabs(claim)));
            if (fabs(slope - claim) > self->worst) {
                self->worst = fabs(slope - claim);
                self->particle = row;
                self->coordinate = col;
            }
        }
    }
    return LMO_OK;
}

lmo_status lmo_objective_check_gradient(lmo_objective *objective, const lmo_particles *particles,
                                        double spacing, double *error, int64_t *particle,
                                        int64_t *coordinate)
{
    LMO_TRY(lmo_check_self(objective, "objective"));
    lmo_context *context = lmo_context_of(objective);
    LMO_TRY(lmo_check_handle(context, particles, "particles"));
    LMO_TRY(lmo_check_undivided(particles, "particles"));
    LMO_TRY(lmo_check_not_negative(context, spacing, "spacing"));
    LMO_TRY(lmo_context_start(context));

    LMO_KEEP(kept, objective);
    LMO_HOLD(held, particles);
    LMO_SCRATCH(scratch, context);
    lmo_measure measure;
    LMO_TRY(lmo_particles_measure(particles, &measure));
    checker self = {.objective = objective, .measure = measure};
    self.measure.positions = lmo_scratch_take_like(&scratch, measure.positions);
    self.gradient = lmo_scratch_take_like(&scratch, measure.positions);
    double *mean = lmo_scratch_take(&scratch, measure.positions.cols, sizeof *mean);
    LMO_TRY(scratch.status);
    lmo_array_copy(context, self.measure.positions, measure.positions);
    self.spacing = spacing > 0 ? spacing : choose_spacing(context, measure, mean);
    LMO_TRY(compare(&self));

    if (error)
        *error = self.worst > 0 ? self.worst / self.largest : 0;
    if (particle)
        *particle = self.particle;
    if (coordinate)
        *coordinate = self.coordinate;
    return LMO_OK;
}
