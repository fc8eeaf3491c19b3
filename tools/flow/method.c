#include "method.h"

/* Exact sums are kept while a step takes a few hundredths of a second, and set-up a few seconds. */
static const double most_pairs_a_step = 1e8;
static const double most_pairs_once = 2e9;
static const double most_rows_to_factor = 2000;

/* Under this, sorting the target costs more than visiting it from every particle. */
static const double least_particles_to_slice = 1000;

static const double usual_tolerance = 1e-4;

/* Whole frames of directions, where that is affordable. */
static int64_t usual_slices(int64_t dimension)
{
    const int64_t least = 12, most = 128;
    return dimension > most ? most : (least + dimension - 1) / dimension * dimension;
}

method choose_method(const options *given, const inputs *clouds)
{
    method chosen = {.step_slices = given->slices, .tolerance = given->tolerance};
    if (given->exact)
        return chosen;
    const double count = (double)clouds->source.points.rows;
    const double targets = (double)clouds->target.points.rows;
    const int64_t slices = usual_slices(clouds->target.points.cols);
    const bool steps_are_slow = count * (count + targets) > most_pairs_a_step;
    const bool is_large = steps_are_slow || targets * targets > most_pairs_once;
    const bool is_slow_to_factor =
        given->objective == OBJECTIVE_DRMMD && targets > most_rows_to_factor;

    if (!chosen.step_slices && steps_are_slow && count >= least_particles_to_slice)
        chosen.step_slices = slices;
    if (given->kernel == LMO_KERNEL_ENERGY)
        chosen.gauge_slices = is_large ? 4 * slices : 0;
    else if (chosen.tolerance == 0 && (is_large || is_slow_to_factor))
        chosen.tolerance = usual_tolerance;
    return chosen;
}
