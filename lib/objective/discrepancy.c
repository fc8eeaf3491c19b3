#include "objective/discrepancy.h"

#include "base/integer.h"
#include "kernel/sum.h"
#include "objective/scales.h"
#include "particles/particles.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_SLICES = 1 << 20,
    /* The stand-in takes a whole frame of directions, within these bounds. */
    LEAST_STAND_IN_SLICES = 12,
    MOST_STAND_IN_SLICES = 128
};

lmo_status lmo_discrepancy_know_target(lmo_discrepancy *self)
{
    const double tolerance = self->objective.tolerance;
    if (self->knows_target && self->known_tolerance == tolerance)
        return LMO_OK;
    lmo_context *context = lmo_context_of(self);
    const lmo_measure target = self->target;
    const lmo_sum sum = {
        .kernel = self->kernel,
        .accuracy = {.tolerance = tolerance, .slices = self->slices},
        .at = target.positions,
        .sources = {{target.positions, target.weights, 1, self->target_potential}},
        .source_count = 1,
    };
    lmo_method method;
    LMO_TRY(lmo_kernel_sum(context, &sum, &method));
    self->target_energy =
        lmo_dot(context, target.weights, self->target_potential, target.positions.rows);
    self->knows_target = true;
    self->known_tolerance = tolerance;
    return LMO_OK;
}

static lmo_sum field_sum(const lmo_discrepancy *self, const lmo_evaluation *evaluation,
                         const double *target_weights, double factor)
{
    lmo_sum sum = {
        .kernel = self->kernel,
        .accuracy = {self->objective.tolerance, self->slices, evaluation->seed, evaluation->step,
                     false},
        .at = evaluation->at,
        .sources = {{evaluation->measure.positions, evaluation->measure.weights, factor, NULL},
                    {self->target.positions, target_weights, -factor, NULL}},
        .source_count = 2,
        .gradient = evaluation->gradient,
        .team = evaluation->measure.team,
    };
    if (!evaluation->long_range)
        return sum;
    sum.kernel = (lmo_radial){LMO_KERNEL_ENERGY, 1};
    /* Slices cannot keep a tolerance, but the stand-in has only to bring the particles near. */
    if (self->objective.tolerance > 0) {
        sum.accuracy.slices =
            lmo_max(LEAST_STAND_IN_SLICES, lmo_min(sum.at.cols, MOST_STAND_IN_SLICES));
        sum.accuracy.prefers_speed = true;
    }
    return sum;
}

bool lmo_discrepancy_sorts(const lmo_discrepancy *self, const lmo_evaluation *evaluation)
{
    const lmo_sum sum = field_sum(self, evaluation, self->target.weights, 1);
    return lmo_sum_sorts(&sum);
}

/* Here `energies` requires that the evaluation is at the particles. */
static lmo_status sum_field(lmo_discrepancy *self, const lmo_evaluation *evaluation,
                            const double *target_weights, double factor, lmo_energies *energies)
{
    lmo_sum sum = field_sum(self, evaluation, target_weights, factor);
    sum.energy = lmo_sum_sorts(&sum) ? evaluation->value : NULL;
    if (!sum.gradient.data && !sum.energy && !evaluation->variation && !energies)
        return LMO_OK;
    lmo_context *context = lmo_context_of(self);
    const lmo_measure measure = evaluation->measure;
    const int64_t count = evaluation->at.rows;
    LMO_SCRATCH(scratch, context);
    const bool wants_potentials = energies || evaluation->variation;
    double *own = wants_potentials ? lmo_scratch_take(&scratch, count, sizeof *own) : NULL;
    double *target = wants_potentials ? lmo_scratch_take(&scratch, count, sizeof *target) : NULL;
    LMO_TRY(scratch.status);
    sum.sources[0].potential = own;
    sum.sources[1].potential = target;
    LMO_TRY(lmo_kernel_sum(context, &sum, &self->method));
    for (int64_t i = 0; evaluation->variation && i < count; i++)
        evaluation->variation[i] = factor * (own[i] - target[i]);
    if (energies)
        *energies = (lmo_energies){lmo_dot(context, measure.weights, own, count),
                                   lmo_dot(context, measure.weights, target, count)};
    return LMO_OK;
}

lmo_status lmo_discrepancy_field(lmo_discrepancy *self, const lmo_evaluation *evaluation,
                                 const double *target_weights, double factor,
                                 lmo_energies *energies)
{
    if (lmo_is_at_particles(evaluation))
        return sum_field(self, evaluation, target_weights, factor, energies);
    lmo_evaluation at_particles = lmo_evaluation_of(evaluation->measure);
    at_particles.seed = evaluation->seed;
    at_particles.step = evaluation->step;
    LMO_TRY(sum_field(self, &at_particles, target_weights, factor, energies));
    return sum_field(self, evaluation, target_weights, factor, NULL);
}

static lmo_status check_points(const lmo_objective *objective, lmo_array points)
{
    const lmo_discrepancy *self = (const lmo_discrepancy *)objective;
    return lmo_check_same_space(lmo_context_of(self), points, "the particles",
                                self->target.positions, "the target");
}

static lmo_status evaluate(lmo_objective *objective, lmo_evaluation *evaluation)
{
    lmo_discrepancy *self = (lmo_discrepancy *)objective;
    if (evaluation->long_range)
        return lmo_discrepancy_field(self, evaluation, self->target.weights, 1, NULL);
    return self->evaluate(self, evaluation);
}

static const lmo_objective_class discrepancy_class = {
    .check_points = check_points,
    .evaluate = evaluate,
    .scales = lmo_discrepancy_scales,
    .is_far_from_least = lmo_discrepancy_is_far,
};

lmo_discrepancy *lmo_as_discrepancy(lmo_objective *objective)
{
    return objective->class == &discrepancy_class ? (lmo_discrepancy *)objective : NULL;
}

void lmo_discrepancy_dispose(void *self)
{
    const lmo_discrepancy *discrepancy = self;
    lmo_measure_free(discrepancy->target);
    free(discrepancy->target_potential);
}

static lmo_status copy_target(lmo_discrepancy *self, const lmo_particles *target)
{
    lmo_context *context = lmo_context_of(self);
    lmo_measure measure;
    LMO_TRY(lmo_particles_measure(target, &measure));
    LMO_TRY(lmo_measure_clone(context, measure, &self->target));
    self->target_potential = lmo_allocate(context, measure.positions.rows, sizeof(double));
    return self->target_potential ? LMO_OK : LMO_ERROR_MEMORY;
}

lmo_status lmo_discrepancy_create(lmo_context *context, const lmo_kernel *kernel,
                                  const lmo_particles *target, lmo_discrepancy_fn *own_evaluate,
                                  size_t size, void (*dispose)(void *self), lmo_objective **out)
{
    LMO_TRY(lmo_check_handle(context, kernel, "kernel"));
    LMO_TRY(lmo_check_handle(context, target, "target"));
    LMO_TRY(lmo_check_undivided(target, "target"));
    lmo_discrepancy *self = lmo_objective_allocate(context, &discrepancy_class, size, dispose);
    if (!self)
        return LMO_ERROR_MEMORY;
    self->evaluate = own_evaluate;
    self->kernel = kernel->radial;
    return lmo_end_constructor(copy_target(self, target), self, out);
}

lmo_status lmo_objective_witness(lmo_objective *objective, const lmo_particles *particles,
                                 lmo_view at, lmo_span witness, lmo_span gradient)
{
    const lmo_discrepancy *self = objective ? lmo_as_discrepancy(objective) : NULL;
    if (objective && !self)
        return lmo_team_agree(lmo_particles_team(particles),
                              LMO_FAIL(lmo_context_of(objective), LMO_ERROR_UNSUPPORTED,
                                       "only MMD and DrMMD have a witness"));
    const lmo_query query = {.at = &at,
                             .gradient = gradient,
                             .variation = witness,
                             .divisor = self ? 1 + self->lambda : 0};
    return lmo_objective_answer(objective, particles, query);
}

lmo_status lmo_objective_set_slices(lmo_objective *objective, int64_t slices)
{
    LMO_TRY(lmo_check_self(objective, "objective"));
    lmo_context *context = lmo_context_of(objective);
    LMO_TRY(lmo_check_range(context, slices, 0, MAX_SLICES, "slices"));
    lmo_discrepancy *self = lmo_as_discrepancy(objective);
    if (self && self->kernel.kind == LMO_KERNEL_ENERGY) {
        self->slices = slices;
        self->knows_target = false;
    } else if (slices > 0) {
        return LMO_FAIL(context, LMO_ERROR_UNSUPPORTED,
                        "slices is %" PRId64 ", but only MMD with the energy kernel has slices",
                        slices);
    }
    return LMO_OK;
}

lmo_method lmo_objective_method(const lmo_objective *objective)
{
    const lmo_discrepancy *self = objective ? lmo_as_discrepancy((lmo_objective *)objective) : NULL;
    return self ? self->method : LMO_METHOD_NONE;
}
