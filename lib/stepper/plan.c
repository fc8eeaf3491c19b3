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

/* The size of what the particles must resolve. A target at one point has none of its own. */
static double detail_of(lmo_scales scales)
{
    if (scales.spread > 0)
        return fmin(scales.spread, scales.reach);
    return scales.distance > 0 ? fmin(scales.distance, scales.reach) : fmin(1, scales.reach);
}

static lmo_plan make_plan(lmo_scales scales, int64_t steps)
{
    const double detail = detail_of(scales);
    const double first = 0.03 * (scales.spread > 0 ? scales.spread : detail);
    if (isinf(scales.reach))
        return (lmo_plan){.scales = scales, .finish = falling(first, 1e-4 * detail, steps)};
    return (lmo_plan){
        .scales = scales,
        .approach = falling(first, 1e-3 * detail, steps - steps / 2),
        .finish = falling(1e-3 * detail, 1e-5 * detail, steps / 2),
    };
}

/* Momentum carries a particle past its goal for 1/(1 - β) steps, which a short run cannot spare. */
static double momentum_for(const lmo_plan *plan)
{
    const int64_t steps = lmo_max(plan->approach.steps, plan->finish.steps);
    return fmin(0.9, 1 - 1 / (1.5 + (double)steps / 100));
}

static double longest_step(const lmo_plan *plan, int64_t into_finish)
{
    if (into_finish >= plan->finish.steps)
        return 0;
    if (into_finish < 0)
        return 0.5 * plan->scales.distance;
    /* A noisy gradient, as from slices, throws some particles far by chance, with no phase to
     * follow. */
    if (isinf(plan->scales.reach))
        return 0.1 * plan->scales.distance;
    /* Beyond the kernel's reach a particle feels only the others, and must not flee from them. */
    return 0.03 * detail_of(plan->scales);
}

lmo_leg lmo_plan_leg(const lmo_plan *plan, int64_t step)
{
    const int64_t into_finish = step - plan->approach.steps;
    const bool approaches = into_finish < 0;
    return (lmo_leg){
        .step_size = approaches ? lmo_course_at(plan->approach, step)
                                : lmo_course_at(plan->finish, into_finish),
        .longest = step == 0 ? 0.1 * plan->scales.distance : longest_step(plan, into_finish),
        .starts_at_longest = step == 0,
        .long_range = approaches,
        /* The two gradients differ in size, and the larger would drown the other for many steps. */
        .forgets_momentum = into_finish == 0,
        /* Particles that start or meet at one point would otherwise move as one for ever. */
        .jitter = plan->scales.distance > 0 ? 1e-3 : 0,
    };
}

double lmo_leg_accumulate(lmo_leg leg, double accumulator, bool keeps_course)
{
    const double most = fmin(leg.longest / leg.step_size, 0x1p500); /* S must not underflow */
    double boost = (keeps_course ? 1.2 : 0.5) / sqrt(accumulator);
    if (leg.starts_at_longest)
        boost = most;
    else if (leg.forgets_momentum)
        boost = 1;
    boost = fmax(1, fmin(boost, most));
    return 1 / (boost * boost);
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

static lmo_status adopt_plan(lmo_stepper *stepper, lmo_scales scales, int64_t steps)
{
    LMO_TRY(lmo_stepper_set_adaptive(stepper, LMO_ADAPTIVE_PER_PARTICLE, 1));
    stepper->settings.budget = steps;
    stepper->plan = make_plan(scales, steps);
    return lmo_stepper_set_momentum(stepper, momentum_for(&stepper->plan));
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
    LMO_TRY(lmo_particles_measure(particles, &measure));
    LMO_TRY(lmo_measure_collect(&scratch, measure, &measure));
    LMO_TRY(find_scales(objective, measure, &scales));
    if (!isfinite(scales.distance))
        return LMO_FAIL(context, LMO_ERROR_NUMERICAL, "the distance to the target overflows");

    lmo_norm *norm;
    LMO_TRY(lmo_norm_create_lp(context, 2, &norm));
    const lmo_status status = lmo_stepper_create(context, particles, norm, 0, 1, out);
    lmo_norm_destroy(norm);
    LMO_TRY(status);
    return adopt_plan(*out, scales, steps);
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
