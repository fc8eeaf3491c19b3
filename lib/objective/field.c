/* The field of a discrepancy, as one pair reduction. */
#include "objective/discrepancy.h"

/* The value and the energies require that the evaluation is at the particles. */
static lmo_status sum_at(lmo_discrepancy *self, lmo_evaluation *evaluation, lmo_field field)
{
    const bool wants_potentials = field.energies || evaluation->variation;
    double *value = field.gives_value ? evaluation->value : NULL;
    if (!evaluation->gradient.data && !value && !wants_potentials)
        return LMO_OK;
    lmo_context *context = lmo_context_of(self);
    const lmo_measure measure = evaluation->measure;
    const int64_t count = evaluation->at.rows;
    LMO_SCRATCH(scratch, context);
    double *own = wants_potentials ? lmo_scratch_take(&scratch, count, sizeof *own) : NULL;
    double *target = wants_potentials ? lmo_scratch_take(&scratch, count, sizeof *target) : NULL;
    LMO_TRY(scratch.status);
    const lmo_reduction reduction = {
        .kernel = self->kernel,
        .accuracy = {self->objective.tolerance, self->slices, evaluation->seed, evaluation->step,
                     .prefers_speed = self->parent != NULL,
                     .in_f64 = field.in_f64 || evaluation->in_f64},
        .at = evaluation->at,
        .sources = {{measure.positions, measure.weights, field.factor, own, NULL},
                    {field.batch.data ? field.batch : self->target.positions, field.target_weights,
                     -field.factor, target, field.batch.data ? NULL : &self->target_cache}},
        .source_count = 2,
        .gradient = evaluation->gradient,
        .energy = value,
        .energy_is_relative = evaluation->value_is_relative,
        .team = measure.team,
    };
    lmo_reduction_report report;
    LMO_TRY(lmo_reduce(context, &reduction, &report));
    (self->parent ? self->parent : self)->method = report.method;
    evaluation->is_stochastic |= report.is_stochastic;
    if (value)
        evaluation->value_error = report.energy_error;
    for (int64_t i = 0; evaluation->variation && i < count; i++)
        evaluation->variation[i] = field.factor * (own[i] - target[i]);
    if (field.energies)
        *field.energies = (lmo_energies){lmo_dot(context, measure.weights, own, count),
                                         lmo_dot(context, measure.weights, target, count),
                                         report.potential_error};
    return LMO_OK;
}

lmo_status lmo_discrepancy_sum(lmo_discrepancy *self, lmo_evaluation *evaluation, lmo_field field)
{
    if (lmo_is_at_particles(evaluation))
        return sum_at(self, evaluation, field);
    lmo_evaluation at_particles = *evaluation;
    at_particles.at = evaluation->measure.positions;
    at_particles.gradient.data = at_particles.variation = NULL;
    LMO_TRY(sum_at(self, &at_particles, field));
    evaluation->value_error = at_particles.value_error;
    evaluation->is_stochastic = at_particles.is_stochastic;
    field.gives_value = false;
    field.energies = NULL;
    return sum_at(self, evaluation, field);
}
