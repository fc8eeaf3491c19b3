#include "objective/scales.h"

#include "objective/discrepancy.h"

#include <math.h>

lmo_status lmo_discrepancy_scales(const lmo_objective *objective, lmo_measure measure,
                                  lmo_scales *scales)
{
    const lmo_discrepancy *self = (const lmo_discrepancy *)objective;
    LMO_SCRATCH(scratch, lmo_context_of(self));
    double *centre = lmo_scratch_take(&scratch, measure.positions.cols, sizeof *centre);
    LMO_TRY(scratch.status);
    lmo_measure_mean(self->target, centre);
    const double radius = lmo_measure_radius(self->target, centre);
    *scales = (lmo_scales){
        .distance = hypot(lmo_measure_radius(measure, centre), radius),
        .spread = sqrt(2) * radius,
        .reach = self->kernel.kind == LMO_KERNEL_ENERGY ? (double)INFINITY : self->kernel.bandwidth,
    };
    return LMO_OK;
}

/* Particles drawn at random from the target bound the least MMD from above, so a cloud that does
 * worse than those is far from it. The margin is for targets that a sample matches exactly. */
lmo_status lmo_discrepancy_is_far(lmo_objective *objective, lmo_measure measure, bool *far)
{
    lmo_discrepancy *self = (lmo_discrepancy *)objective;
    const lmo_evaluation evaluation = lmo_evaluation_of(measure);
    lmo_energies energies;
    LMO_TRY(lmo_discrepancy_know_target(self));
    LMO_TRY(lmo_discrepancy_field(self, &evaluation, self->target.weights, 1, &energies));
    const double squared = energies.repulsion - 2 * energies.attraction + self->target_energy;
    const double concentration =
        lmo_dot(lmo_context_of(self), measure.weights, measure.weights, measure.positions.rows);
    const double of_a_sample =
        concentration * (lmo_kernel_at_zero(self->kernel) - self->target_energy);
    const double margin = 0.01 * fabs(energies.repulsion + self->target_energy);
    *far = squared > of_a_sample + margin;
    return LMO_OK;
}
