/* Bounds on the coordinates, kept by gradient projection. */
#include "stepper/step.h"

#include "base/view.h"
#include "particles/particles.h"
#include "simd/rows.h"

#include <inttypes.h>
#include <math.h>

/* An automatic run has had time to bring the particles in by this step. From then on it keeps them
 * in a box around the target, as one of little weight would otherwise drift down the witness for
 * ever. */
enum {
    CONFINING_STEP = 100
};

static lmo_status read_side(lmo_scratch *scratch, lmo_view given, const char *name, double absent,
                            lmo_dtype dtype, lmo_array side)
{
    for (int64_t axis = 0; axis < side.cols; axis++)
        lmo_array_set(side, 0, axis, absent);
    if (!given.data)
        return LMO_OK;
    const lmo_array dense = lmo_scratch_take_array(scratch, 1, side.cols, dtype);
    LMO_TRY(scratch->status);
    LMO_TRY(lmo_check_view_like(scratch->context, given, dense, name));
    lmo_gather(scratch->context, dense, given);
    lmo_array_copy(scratch->context, side, dense);
    return LMO_OK;
}

static lmo_status read_bounds(lmo_context *context, lmo_view lower, lmo_view upper, lmo_dtype dtype,
                              lmo_array bounds)
{
    LMO_SCRATCH(scratch, context);
    lmo_array side = {bounds.data, 1, bounds.cols, LMO_F64};
    LMO_TRY(read_side(&scratch, lower, "lower", -HUGE_VAL, dtype, side));
    side.data = (double *)bounds.data + bounds.cols;
    LMO_TRY(read_side(&scratch, upper, "upper", HUGE_VAL, dtype, side));
    for (int64_t axis = 0; axis < bounds.cols; axis++) {
        const double least = lmo_array_get(bounds, 0, axis), most = lmo_array_get(bounds, 1, axis);
        if (!(least <= most && least < HUGE_VAL && most > -HUGE_VAL))
            return LMO_REFUSE(context,
                              "lower is %g and upper %g in column %" PRId64
                              ", which leaves no number between them",
                              least, most, axis);
    }
    return LMO_OK;
}

lmo_status lmo_stepper_set_bounds(lmo_stepper *stepper, lmo_view lower, lmo_view upper)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    lmo_context *context = lmo_context_of(stepper);
    const lmo_array positions = stepper->particles->measure.positions;
    lmo_array bounds = {0};
    if (lower.data || upper.data) {
        LMO_TRY(lmo_array_allocate(context, 2, positions.cols, LMO_F64, &bounds));
        const lmo_status status = read_bounds(context, lower, upper, positions.dtype, bounds);
        if (status != LMO_OK) {
            lmo_free(bounds.data);
            return status;
        }
    }
    lmo_free(stepper->bounds.data);
    stepper->bounds = bounds;
    return LMO_OK;
}

typedef struct projection {
    const lmo_step *step;
    lmo_array out, positions, gradients;
} projection;

/* Without gradients, it clips the positions in place. */
static void confine(const lmo_step *step, lmo_array out, lmo_array positions, lmo_array gradients)
{
    const lmo_stepper *stepper = step->stepper;
    const bool is_confined = step->report.step >= CONFINING_STEP && lmo_step_descends_f_alone(step);
    const lmo_array boxes[] = {is_confined ? lmo_array_rows(stepper->extent, 1, 3) : (lmo_array){0},
                               stepper->bounds};
    for (int i = 0; i < 2; i++) {
        if (!boxes[i].data)
            continue;
        LMO_LOOPS(lmo_rows_loops, step->context, out.dtype)
            ->confine(out, boxes[i], positions, gradients);
        gradients.data = gradients.data ? out.data : NULL;
    }
    for (int64_t i = 0; gradients.data && out.data && stepper->fixed > 0 && i < out.rows; i++)
        for (int64_t axis = out.cols - stepper->fixed; axis < out.cols; axis++)
            lmo_array_set(out, i, axis, 0);
}

static void project_rows(void *job, lmo_range range)
{
    const projection *self = job;
    confine(self->step, lmo_array_rows(self->out, range.begin, range.end),
            lmo_array_rows(self->positions, range.begin, range.end),
            lmo_array_rows(self->gradients, range.begin, range.end));
    const bool *is_held = self->step->stepper->is_held;
    for (int64_t k = range.begin * self->out.cols; is_held && k < range.end * self->out.cols; k++)
        if (is_held[k])
            lmo_array_set(self->out, 0, k, 0);
}

void lmo_bounds_project_into(const lmo_step *step, lmo_array out, lmo_array positions,
                             lmo_array gradients)
{
    if (step->stepper->bounds.data || step->stepper->extent.data)
        lmo_parallel_for(step->context, positions.rows, lmo_row_grain(positions.cols), project_rows,
                         &(projection){step, out, positions, gradients});
}

void lmo_bounds_clip(const lmo_step *step, lmo_array positions)
{
    confine(step, positions, positions, (lmo_array){0});
}
