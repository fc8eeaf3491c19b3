#include "plan.h"

#include "message.h"

#include <float.h>
#include <math.h>

static bool create_stepper(const problem *task, double step_size, lmo_stepper **out)
{
    lmo_norm *norm;
    TRY(succeeded(task, lmo_norm_create_lp(task->context, task->given->norm, &norm)));
    const lmo_status status = lmo_stepper_create(task->context, task->particles, norm,
                                                 (int32_t)task->given->tau, step_size, out);
    lmo_norm_destroy(norm);
    return succeeded(task, status);
}

/* Steps whose Euclidean length starts at `first`, and falls to about `last`. */
static bool create_falling(const problem *task, double first, double last, int64_t steps,
                           lmo_stepper **out)
{
    const options *given = task->given;
    const double dimension = (double)lmo_particles_dimension(task->particles);
    const double longest_unit = pow(dimension, fmax(0.5 - 1 / given->norm, 0));
    TRY(create_stepper(task, first / longest_unit, out));
    if (given->tau == 1) {
        /* The adaptive rule cancels the gradient's scale. It also shortens the steps as the
         * gradient shrinks, which leaves little for the schedule to do. */
        TRY(succeeded(task, lmo_stepper_set_adaptive(*out, LMO_ADAPTIVE_PER_PARTICLE, DBL_MIN)));
        last *= 3000;
    }
    return succeeded(task,
                     lmo_stepper_set_schedule(*out, LMO_SETTING_STEP_SIZE, LMO_SCHEDULE_GEOMETRIC,
                                              last / longest_unit, steps > 2 ? steps : 2));
}

/* The automatic stepper's recipe, for any norm and τ. */
static bool create_from_data(const problem *task, int64_t steps, plan *legs)
{
    const lengths data = measure_lengths(task->clouds, task->units);
    const double distance = data.distance > 0 ? data.distance : 1;
    const double stride = task->given->tau == 1 ? distance : 0.1 * distance;
    double detail = data.spread > 0 ? data.spread : distance;
    /* Particles that start at one point would otherwise move as one for ever. */
    if (task->given->steps > 0)
        TRY(scatter_particles(task, 1e-4 * distance));
    if (task->given->kernel == LMO_KERNEL_ENERGY || steps < 2)
        return create_falling(task, stride, 1e-4 * detail, steps, &legs->finish.stepper);

    detail = fmin(detail, task->bandwidth);
    const int64_t half = steps / 2;
    legs->finish.first_step = half;
    return create_energy_mmd(task, task->sums.step_slices, &legs->approach.objective) &&
           create_falling(task, stride, 1e-3 * detail, half, &legs->approach.stepper) &&
           create_falling(task, 0.01 * detail, 1e-5 * detail, steps - half, &legs->finish.stepper);
}

static bool equip(const problem *task, lmo_stepper *stepper)
{
    return succeeded(task, lmo_stepper_set_momentum(stepper, task->given->momentum)) &&
           succeeded(task, lmo_stepper_set_seed(stepper, (uint64_t)task->given->seed));
}

bool plan_create(const problem *task, plan *legs)
{
    const options *given = task->given;
    const int64_t steps = given->steps > 0 ? given->steps : 1;
    legs->finish.objective = task->objective;
    if (given->automatic)
        TRY(succeeded(task, lmo_stepper_create_auto(task->context, task->particles, task->objective,
                                                    steps, &legs->finish.stepper)));
    else if (given->step_size > 0)
        TRY(create_stepper(task, given->step_size, &legs->finish.stepper));
    else
        TRY(create_from_data(task, steps, legs));
    return equip(task, legs->finish.stepper) &&
           (!legs->approach.stepper || equip(task, legs->approach.stepper));
}

void plan_free(plan *legs)
{
    lmo_stepper_destroy(legs->approach.stepper);
    lmo_objective_destroy(legs->approach.objective);
    lmo_stepper_destroy(legs->finish.stepper);
}
