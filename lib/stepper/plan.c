/* The automatic stepper: its plan, and making one. */
#include "stepper/plan.h"

#include "particles/particles.h"
#include "particles/statistics.h"
#include "stepper/stepper.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Over the target's spread. */
#define BOX_MARGIN 0.05

double lmo_phase_floor(const lmo_phase *phase, int64_t step)
{
    if (step >= phase->end)
        return phase->last_floor;
    return lmo_ramp_at((lmo_ramp){LMO_SCHEDULE_GEOMETRIC, phase->first_floor, phase->last_floor,
                                  phase->end - phase->decay_start},
                       step - phase->decay_start);
}

lmo_plan lmo_automatic_plan(lmo_scales scales, int64_t steps)
{
    const lmo_phase whole = {
        .rule = LMO_RULE_RPROP,
        .end = steps,
        .first_floor = (lmo_has_target(scales) ? 3e-3 : 0.05) * scales.detail,
        .last_floor = 1e-5 * scales.detail,
        .ceiling = HUGE_VAL,
        .gradient_unit = scales.gradient_unit,
    };
    if (isinf(scales.reach))
        return (lmo_plan){.phase_count = 1, .phases = {whole}, .scales = scales};

    /* Beyond a kernel's reach a particle feels only the others, and would flee from them. So the
     * surrogate brings all of them in first, and the steps after that are short. */
    const double detail = fmin(scales.detail, scales.reach);
    lmo_phase approach = whole, finish = whole;
    approach.objective = LMO_FOLLOW_SURROGATE;
    approach.end = finish.decay_start = steps - steps / 2;
    approach.last_floor = 1e-4 * detail;
    approach.gradient_unit = 1;
    finish.first_floor = 1e-3 * detail;
    finish.last_floor = 1e-5 * detail;
    finish.ceiling = 0.03 * detail;
    return (lmo_plan){.phase_count = 2, .phases = {approach, finish}, .scales = scales};
}

/* Momentum carries a particle past its goal for 1/(1 - β) steps, which a short phase cannot spare.
 */
static double momentum_for(const lmo_plan *plan)
{
    return fmin(0.9, 1 - 1 / (1.5 + (double)plan->phases[0].end / 100));
}

/* Without a target the particles' own size is the only length, and there is no box around them. */
static lmo_status find_own_scales(const lmo_objective *objective, lmo_measure measure,
                                  double *extent, lmo_scales *scales)
{
    const int64_t dimension = measure.positions.cols;
    lmo_spread spread;
    LMO_TRY(lmo_measure_spread(lmo_context_of(objective), measure, extent, &spread));
    double from_origin = 0;
    for (int64_t axis = 0; axis < dimension; axis++) {
        from_origin = hypot(from_origin, extent[axis]);
        extent[dimension + axis] = -DBL_MAX;
        extent[2 * dimension + axis] = DBL_MAX;
    }
    const double size = spread.median > 0 ? spread.median : from_origin > 0 ? from_origin : 1;
    *scales = (lmo_scales){.spread = size, .detail = size, .reach = HUGE_VAL};
    return LMO_OK;
}

/* The extent is in working memory. */
static lmo_status find_scales(lmo_scratch *scratch, const lmo_objective *objective,
                              lmo_measure measure, lmo_scales *scales, double **extent)
{
    lmo_context *context = scratch->context;
    LMO_TRY(lmo_objective_check_points(objective, lmo_whole_shape(measure)));
    *extent = lmo_scratch_take(scratch, 3 * measure.positions.cols, sizeof **extent);
    LMO_TRY(scratch->status);
    LMO_TRY(lmo_measure_collect(scratch, measure, &measure));
    LMO_TRY((objective->class->scales ? objective->class->scales
                                      : find_own_scales)(objective, measure, *extent, scales));
    if (!isfinite(scales->spread))
        return LMO_FAIL(context, LMO_ERROR_NUMERICAL, "the distance %s overflows",
                        objective->class->scales ? "to the target" : "between the particles");
    return LMO_OK;
}

static bool are_close(double a, double b)
{
    return a == b || fabs(a / b - 1) < 1e-9;
}

lmo_status lmo_plan_check_objective(const lmo_plan *plan, const lmo_objective *objective,
                                    lmo_measure measure)
{
    LMO_SCRATCH(scratch, lmo_context_of(objective));
    lmo_scales scales;
    double *extent;
    LMO_TRY(find_scales(&scratch, objective, measure, &scales, &extent));
    if (!are_close(scales.reach, plan->scales.reach) ||
        !are_close(scales.gradient_unit, plan->scales.gradient_unit) ||
        !are_close(scales.target_size, plan->scales.target_size))
        return LMO_REFUSE(scratch.context,
                          "the automatic stepper was made for another target or kernel");
    return LMO_OK;
}

/* To numbers that a particle can take, so that one that is clipped lies on the bound. */
static void widen(lmo_array extent, double margin, lmo_dtype dtype)
{
    const double limit = dtype == LMO_F32 ? (double)FLT_MAX : DBL_MAX;
    for (int64_t axis = 0; axis < extent.cols; axis++) {
        for (int side = 1; side <= 2; side++) {
            const double bound = lmo_array_get(extent, side, axis) + (side == 1 ? -margin : margin);
            const double finite = fmax(-limit, fmin(bound, limit));
            lmo_array_set(extent, side, axis, dtype == LMO_F32 ? (double)(float)finite : finite);
        }
    }
}

static lmo_status adopt_plan(lmo_stepper *stepper, lmo_scales scales, const double *extent,
                             int64_t steps)
{
    lmo_context *context = lmo_context_of(stepper);
    const lmo_array positions = stepper->particles->measure.positions;
    LMO_TRY(lmo_stepper_use_rule(stepper, LMO_RULE_RPROP, 0));
    LMO_TRY(lmo_array_allocate(context, 3, positions.cols, LMO_F64, &stepper->extent));
    LMO_TRY(lmo_array_allocate(context, positions.rows, positions.cols, positions.dtype,
                               &stepper->start));
    memcpy(stepper->extent.data, extent, lmo_array_bytes(stepper->extent));
    widen(stepper->extent, BOX_MARGIN * scales.spread, positions.dtype);
    memset(stepper->start.data, 0, lmo_array_bytes(stepper->start));
    stepper->settings.planned_steps = steps;
    stepper->progress.plan = lmo_automatic_plan(scales, steps);
    LMO_TRY(lmo_stepper_set_momentum(stepper, momentum_for(&stepper->progress.plan)));
    stepper->settings.momentum_is_derived = true;
    return LMO_OK;
}

/* Leaves *out NULL, or a stepper to destroy if it fails. */
static lmo_status create_auto(lmo_context *context, lmo_particles *particles,
                              const lmo_objective *objective, int64_t steps, lmo_stepper **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_handle(context, particles, "particles"));
    LMO_TRY(lmo_check_handle(context, objective, "objective"));
    LMO_TRY(lmo_check_range(context, steps, 1, INT64_MAX, "steps"));
    LMO_SCRATCH(scratch, context);
    lmo_measure measure;
    lmo_scales scales;
    double *extent;
    LMO_TRY(lmo_particles_measure(particles, &measure));
    LMO_TRY(find_scales(&scratch, objective, measure, &scales, &extent));

    lmo_norm *norm;
    LMO_TRY(lmo_norm_create_lp(context, 2, &norm));
    const lmo_status status = lmo_stepper_create(context, particles, norm, 0, 1, out);
    lmo_norm_destroy(norm);
    LMO_TRY(status);
    return adopt_plan(*out, scales, extent, steps);
}

lmo_status lmo_stepper_create_auto(lmo_context *context, lmo_particles *particles,
                                   const lmo_objective *objective, int64_t steps, lmo_stepper **out)
{
    const lmo_status status = lmo_team_agree(
        lmo_particles_team(particles), create_auto(context, particles, objective, steps, out));
    if (status != LMO_OK && out) {
        lmo_stepper_destroy(*out);
        *out = NULL;
    }
    return status;
}
