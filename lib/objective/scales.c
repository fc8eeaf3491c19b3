#include "objective/scales.h"

#include "objective/discrepancy.h"

#include <math.h>

lmo_scales lmo_kernel_scales(lmo_radial kernel, lmo_spread spread, double fallback)
{
    const double size = spread.median > 0 ? spread.median : fallback > 0 ? fallback : 1;
    const bool is_energy = kernel.kind == LMO_KERNEL_ENERGY;
    return (lmo_scales){
        .target_size = spread.median,
        .spread = size,
        /* Of clusters that lie far apart, the median tells only the gaps. */
        .detail = spread.decile > 0 ? fmin(size, 10 * spread.decile) : size,
        .reach = is_energy ? HUGE_VAL : kernel.bandwidth,
        .gradient_unit = is_energy ? 1 / kernel.bandwidth : 0,
    };
}

lmo_status lmo_discrepancy_scales(const lmo_objective *objective, lmo_measure measure,
                                  double *extent, lmo_scales *scales)
{
    const lmo_discrepancy *self = (const lmo_discrepancy *)objective;
    lmo_context *context = lmo_context_of(self);
    const int64_t dimension = measure.positions.cols;
    double *centre = extent;
    lmo_measure_range(self->target, extent + dimension, extent + 2 * dimension);
    lmo_spread spread;
    LMO_TRY(lmo_measure_spread(context, self->target, centre, &spread));
    double distance = 0;
    if (spread.median == 0)
        LMO_TRY(lmo_measure_median_distance(context, measure, centre, &distance));
    *scales = lmo_kernel_scales(self->kernel, spread, distance);
    return LMO_OK;
}

/* Particles drawn at random from the target bound the least MMD from above, so a cloud that does
 * worse than those is far from it. The margin is for targets that a sample matches exactly. */
lmo_status lmo_discrepancy_is_far(lmo_objective *objective, lmo_measure measure, bool *far)
{
    lmo_discrepancy *self = (lmo_discrepancy *)objective;
    lmo_evaluation evaluation = lmo_evaluation_of(measure);
    lmo_energies energies;
    double target_energy;
    LMO_TRY(lmo_source_energy(
        lmo_context_of(self), self->kernel,
        (lmo_accuracy){.tolerance = objective->tolerance, .slices = self->slices},
        (lmo_source){self->target.positions, self->target.weights, 1, NULL, &self->target_cache},
        &target_energy));
    LMO_TRY(lmo_discrepancy_sum(self, &evaluation,
                                (lmo_field){self->target.weights, 1, .energies = &energies}));
    const double squared = energies.repulsion - 2 * energies.attraction + target_energy;
    const double concentration =
        lmo_dot(lmo_context_of(self), measure.weights, measure.weights, measure.positions.rows);
    const double of_a_sample = concentration * (lmo_kernel_at_zero(self->kernel) - target_energy);
    const double margin = 0.01 * fabs(energies.repulsion + target_energy);
    *far = squared > of_a_sample + margin;
    return LMO_OK;
}
