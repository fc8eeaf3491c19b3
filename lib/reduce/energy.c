/* The energy of two sources, from their potentials at the first and the second's own energy. */
#include "reduce/method.h"

#include <math.h>

lmo_status lmo_source_energy(lmo_context *context, lmo_radial kernel, lmo_accuracy accuracy,
                             lmo_source source, double *energy)
{
    accuracy.seed = 0;
    accuracy.step = 0;
    lmo_source_cache unkept = {0};
    __auto_type known = &(source.cache ? source.cache : &unkept)->energies[accuracy.in_f64];
    if (known->kernel.kind != kernel.kind || known->kernel.bandwidth != kernel.bandwidth ||
        known->tolerance != accuracy.tolerance || known->slices != accuracy.slices) {
        LMO_SCRATCH(scratch, context);
        source.factor = 1;
        source.potential = lmo_scratch_take(&scratch, source.points.rows, sizeof(double));
        LMO_TRY(scratch.status);
        /* It takes no team, since one rank may have it from before while another has not. */
        const lmo_reduction alone = {kernel, accuracy, source.points, {source}, .source_count = 1};
        LMO_TRY(lmo_reduce(context, &alone, NULL));
        known->value = lmo_dot(context, source.weights, source.potential, source.points.rows);
        known->kernel = kernel;
        known->tolerance = accuracy.tolerance;
        known->slices = accuracy.slices;
    }
    *energy = known->value;
    return LMO_OK;
}

lmo_status lmo_reduce_with_energy(lmo_context *context, const lmo_method_class *method,
                                  const lmo_reduction *reduction, double budget,
                                  lmo_reduction_report *report)
{
    const int64_t count = reduction->at.rows;
    LMO_SCRATCH(scratch, context);
    lmo_reduction plain = *reduction;
    plain.energy = NULL;
    for (int s = 0; s < 2; s++)
        if (!plain.sources[s].potential)
            plain.sources[s].potential = lmo_scratch_take(&scratch, count, sizeof(double));
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_reduce_by(context, method, &plain, budget, report));
    if (report->method == LMO_METHOD_NONE)
        return LMO_OK;

    const lmo_source x = plain.sources[0];
    const lmo_source y = plain.sources[1];
    const lmo_accuracy unsliced = {reduction->accuracy.tolerance,
                                   .in_f64 = reduction->accuracy.in_f64};
    double yy = 0;
    if (!reduction->energy_is_relative)
        LMO_TRY(lmo_source_energy(context, reduction->kernel, unsliced, y, &yy));
    yy *= y.factor * y.factor;
    const double xx = x.factor * x.factor * lmo_dot(context, x.weights, x.potential, count);
    const double xy = x.factor * y.factor * lmo_dot(context, x.weights, y.potential, count);
    const double energy = ((xx + xy) + (yy + xy)) / 2;
    const double rounding = lmo_rounding_of(reduction) * (fabs(xx) + 2 * fabs(xy) + fabs(yy)) / 2;
    *reduction->energy = energy < 0 && !reduction->energy_is_relative ? 0 : energy;
    report->energy_error = rounding + 2 * report->potential_error * fabs(x.factor * y.factor);

    const bool is_hidden =
        energy < rounding && report->potential_error == 0 && !reduction->energy_is_relative;
    if (!is_hidden || reduction->at.dtype == LMO_F64 || reduction->accuracy.in_f64)
        return LMO_OK;
    lmo_reduction again = *reduction;
    again.accuracy = (lmo_accuracy){.in_f64 = true};
    again.gradient.data = again.sources[0].potential = again.sources[1].potential = NULL;
    lmo_reduction_report finer;
    LMO_TRY(lmo_reduce(context, &again, &finer));
    report->energy_error = finer.energy_error;
    return LMO_OK;
}
