#include "stepper/plan.h"

#include "base/integer.h"
#include "particles/particles.h"
#include "stepper/stepper.h"

#include <math.h>

static lmo_status find_scales(const lmo_objective *objective, lmo_measure measure,
                              lmo_scales *scales)
{
    if (!objective->class->scales)
        return LMO_FAIL(
            lmo_context_of(objective), LMO_ERROR_UNSUPPORTED,
            "the automatic stepper needs an objective with a target, such as MMD or DrMMD");
    LMO_TRY(lmo_objective_check_points(objective, measure.positions));
    return objective->class->scales(objective, measure, scales);
}

static lmo_course falling(double first, double last, int64_t steps)
{
    return (lmo_course){LMO_SCHEDULE_GEOMETRIC, first, last, steps};
}

static lmo_plan make_plan(lmo_scales scales, int64_t steps)
{
    const double distance = scales.distance > 0 ? scales.distance : 1;
    const double detail = scales.spread > 0 ? fmin(scales.spread, distance) : distance;
    lmo_plan plan = {.scales = scales};
    if (isinf(scales.reach)) {
        plan.finish = falling(0.1 * distance, 1e-4 * detail, steps);
        return plan;
    }
    const double fine = fmin(scales.reach, detail);
    const int64_t finish_steps = (int64_t)(0.5 * (double)steps);
    plan.approach = falling(0.1 * distance, 1e-3 * fine, steps - finish_steps);
    plan.finish = falling(0.01 * fine, 1e-5 * fine, finish_steps);
    return plan;
}

lmo_leg lmo_plan_leg(const lmo_plan *plan, int64_t step)
{
    const int64_t into_finish = step - plan->approach.steps;
    const double step_size = into_finish < 0 ? lmo_course_at(plan->approach, step)
                                             : lmo_course_at(plan->finish, into_finish);
    return (lmo_leg){
        .step_size = step_size,
        .long_range = into_finish < 0,
        /* The two gradients differ in size, and the larger would drown the other for many steps. */
        .forgets_momentum = into_finish == 0,
        /* Particles that start at one point would otherwise move as one for ever. */
        .jitter = step == 0 ? 1e-3 * step_size : 0,
    };
}

lmo_status lmo_plan_check_objective(const lmo_plan *plan, const lmo_objective *objective,
                                    lmo_measure measure)
{
    lmo_scales scales;
    LMO_TRY(find_scales(objective, measure, &scales));
    const double planned = plan->scales.spread;
    const bool same_reach =
        scales.reach == plan->scales.reach || fabs(scales.reach / plan->scales.reach - 1) < 1e-9;
    if (!same_reach || fabs(scales.spread - planned) > 1e-9 * planned)
        return LMO_REFUSE(lmo_context_of(objective),
                          "the automatic stepper was made for another target or kernel");
    return LMO_OK;
}

lmo_status lmo_stepper_create_auto(lmo_context *context, lmo_particles *particles,
                                   const lmo_objective *objective, int64_t steps, lmo_stepper **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_handle(context, particles, "particles"));
    LMO_TRY(lmo_check_handle(context, objective, "objective"));
    LMO_TRY(lmo_check_range(context, steps, 1, INT64_MAX, "steps"));
    lmo_measure measure;
    lmo_scales scales;
    LMO_TRY(lmo_particles_measure(particles, &measure));
    LMO_TRY(find_scales(objective, measure, &scales));
    if (!isfinite(scales.distance))
        return LMO_FAIL(context, LMO_ERROR_NUMERICAL, "the distance to the target overflows");

    lmo_norm *norm;
    lmo_stepper *stepper;
    LMO_TRY(lmo_norm_create_lp(context, 2, &norm));
    const lmo_status status = lmo_stepper_create(context, particles, norm, 0, 1, &stepper);
    lmo_norm_destroy(norm);
    LMO_TRY(status);
    stepper->settings.budget = steps;
    stepper->plan = make_plan(scales, steps);
    return lmo_end_constructor(lmo_stepper_set_momentum(stepper, 0.9), stepper, out);
}
