/* Rprop (Riedmiller and Braun, 1993), with a step for each particle: it grows while the gradient
 * agrees with the momentum, and shrinks when it turns. So a few can travel to a far cluster or a
 * tail while the rest lie still, and do not drown their faint pull.
 *
 * The state is the step's Euclidean length, which makes one plan serve every norm. */
#include "stepper/step.h"

#include <math.h>

#define GROWTH 1.2
#define SHRINKAGE 0.5
/* The longest step, over the target's spread and over a particle's distance past that. */
#define NEAR_STRIDE 0.1
#define FAR_STRIDE 0.2
/* Gains for each dimension: see find_gain(). A short phase starts from the one that adds up to
 * FLOW_TIME over its steps. */
#define FIRST_GAIN 0.05
#define LAST_GAIN 200
#define FLOW_TIME 100
/* Noise of this share of the length parts particles that would otherwise move as one for ever. */
#define JITTER 1e-3

typedef struct rprop {
    lmo_step *step;
    double floor, gain;
    bool starts_phase, is_past_end;
} rprop;

/* All that the rule needs to know of one particle. The norms are Euclidean. */
typedef struct motion {
    double range;     /* its distance from the target's centre, and at least the target's spread */
    double agreement; /* has the sign of the gradient's product with the earlier momentum */
    double momentum, earlier_momentum, unit;
} motion;

static inline motion observe_as(const lmo_step *step, int64_t i, lmo_dtype dtype)
{
    const lmo_stepper *stepper = step->stepper;
    lmo_array arrays[] = {step->measure.positions, step->field, stepper->momenta.present,
                          stepper->momenta.next, step->units};
    for (int a = 0; a < 5; a++)
        arrays[a].dtype = dtype;
    const double *centre = stepper->extent.data;
    /* These keep the squares in range. */
    const double spread = step->progress.plan.scales.spread, per_spread = 1 / spread;
    const double dual = step->duals[i] > 0x1p-1000 ? step->duals[i] : 1, per_dual = 1 / dual;
    motion sums = {0};
    for (int64_t axis = 0; axis < step->field.cols; axis++) {
        const double offset = (lmo_array_get(arrays[0], i, axis) - centre[axis]) * per_spread;
        const double earlier = lmo_array_get(arrays[2], i, axis) * per_dual;
        const double momentum = lmo_array_get(arrays[3], i, axis) * per_dual;
        const double unit = lmo_array_get(arrays[4], i, axis);
        sums.range += offset * offset;
        sums.agreement += earlier * lmo_array_get(arrays[1], i, axis);
        sums.momentum += momentum * momentum;
        sums.earlier_momentum += earlier * earlier;
        sums.unit += unit * unit;
    }
    return (motion){spread * sqrt(fmin(fmax(sums.range, 1), 0x1p1000)), sums.agreement,
                    dual * sqrt(sums.momentum), dual * sqrt(sums.earlier_momentum),
                    sqrt(sums.unit)};
}

static motion observe(const lmo_step *step, int64_t i)
{
    return step->field.dtype == LMO_F32 ? observe_as(step, i, LMO_F32)
                                        : observe_as(step, i, LMO_F64);
}

static double longest_step(const lmo_step *step, motion particle)
{
    const double spread = step->progress.plan.scales.spread;
    return fmin(step->phase->ceiling,
                fmax(NEAR_STRIDE * spread, FAR_STRIDE * (particle.range - spread)));
}

/* In proportion to the gradient, so that a good start is left alone. */
static double opening_step(const lmo_step *step, motion particle)
{
    const double gradient = particle.momentum / (1 - step->stepper->settings.momentum);
    const double unit = step->phase->gradient_unit;
    return unit > 0 ? longest_step(step, particle) * fmin(1, gradient / unit) : 0;
}

/* Returns Σ aᵢ times the lengths, of which none counts for more than a near particle's longest. */
static double sum_opening_steps(void *job, lmo_range range)
{
    const lmo_step *step = job;
    const double most = NEAR_STRIDE * step->progress.plan.scales.spread;
    double sum = 0;
    for (int64_t i = range.begin; i < range.end; i++)
        sum += step->measure.weights[i] * fmin(most, opening_step(step, observe(step, i)));
    return sum;
}

static double next_length(const rprop *self, motion particle, double length)
{
    if (self->is_past_end)
        return 0;
    if (self->starts_phase)
        return opening_step(self->step, particle);
    /* With τ = 1 it is the multiplier of the gradient that grows or shrinks. */
    if (self->step->stepper->settings.tau == 1 && particle.earlier_momentum > 0)
        length *= fmin(particle.momentum / particle.earlier_momentum, 2);
    return fmin(length * (particle.agreement > 0 ? GROWTH : SHRINKAGE),
                longest_step(self->step, particle));
}

/* Returns Σ aᵢηᵢ. */
static double advance(void *job, lmo_range range)
{
    const rprop *self = job;
    const lmo_step *step = self->step;
    const double *present = step->stepper->rule_state.present.data;
    double *next = step->stepper->rule_state.next.data;
    const double unit = step->phase->gradient_unit;
    double sum = 0;
    for (int64_t i = range.begin; i < range.end; i++) {
        const motion particle = observe(step, i);
        const double cap =
            unit > 0 ? self->gain * particle.range * (particle.momentum / unit) : HUGE_VAL;
        next[i] = fmax(self->floor, fmin(next_length(self, particle, present[i]), cap));
        const double direction =
            particle.unit * (step->stepper->settings.tau == 1 ? step->duals[i] : 1);
        const double size = fmin(next[i], cap) / direction;
        step->sizes[i] = size < HUGE_VAL ? size : 0;
        sum += step->measure.weights[i] * step->sizes[i];
    }
    return sum;
}

/* Steps that the start does not call for would only shake it. But at a saddle, such as a point of
 * symmetry, there is no gradient to go by, and the planned floors stand. */
static lmo_status lower_floors(lmo_step *step)
{
    lmo_plan *plan = &step->progress.plan;
    double mean;
    LMO_TRY(lmo_step_sum(step, step->field.cols, sum_opening_steps, step, &mean));
    const double rounding = step->field.dtype == LMO_F32 ? 0x1p-20 : 0x1p-44;
    if (mean <= rounding * NEAR_STRIDE * plan->scales.spread) {
        bool is_at_least;
        LMO_TRY(lmo_step_is_at_least(step, &is_at_least));
        mean = is_at_least ? 0 : HUGE_VAL;
    }
    for (lmo_phase *phase = plan->phases; phase < plan->phases + plan->phase_count; phase++) {
        if (mean == 0)
            phase->last_floor = phase->ceiling = 0;
        phase->first_floor = fmax(phase->last_floor, fmin(phase->first_floor, mean));
    }
    return LMO_OK;
}

/* A minibatch's noise turns the gradient at random, so the steps rest on the floor, and that must
 * serve as their schedule. */
static void raise_floors(lmo_step *step)
{
    step->phase->first_floor = 0.1 * step->progress.plan.scales.detail;
    step->phase->last_floor = 5e-3 * step->progress.plan.scales.detail;
}

/* No step is longer than the gain times the particle's range times its imbalance of mass. A low
 * gain makes the steps a gradient flow, which keeps neighbours together and does not blow up noise
 * in a small gradient. It then rises, for the last few particles to find a place. The imbalance
 * that a displacement makes falls as 1/d. */
static double find_gain(const lmo_step *step)
{
    const int64_t steps = step->phase->end;
    const double first = fmax(FIRST_GAIN, FLOW_TIME / (double)steps);
    const lmo_ramp gain = {LMO_SCHEDULE_GEOMETRIC, first, fmax(first, LAST_GAIN), steps};
    return (double)step->field.cols * lmo_ramp_at(gain, step->report.step);
}

lmo_status lmo_rprop_choose(lmo_step *step)
{
    const int64_t number = step->report.step;
    const bool has_target = lmo_has_target(step->progress.plan.scales);
    if (number == 0 && has_target && !step->stepper->settings.anneals)
        LMO_TRY(lower_floors(step));
    if (number == 0 && !has_target && step->is_stochastic)
        raise_floors(step);
    rprop self = {step, lmo_phase_floor(step->phase, number), find_gain(step), step->starts_phase,
                  number >= step->phase->end};
    step->jitter = JITTER;
    return lmo_step_sum(step, step->field.cols, advance, &self, &step->report.step_size);
}
