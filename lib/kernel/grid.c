/* The Gaussian sum on a grid: choosing one, and holding it to the tolerance.
 *
 * A lattice bounds the error absolutely, while the promise is relative to norms that only the sum
 * reveals. So the first lattice is for a guess at them, and a finer one follows if they are less.
 */
#include "kernel/grid.h"

#include "kernel/lattice.h"

#include <math.h>

#define SETUP_COST 2e5 /* cycles to choose a lattice and make its stencil */
#define MOST_ROOM 0x1p24
#define LEAST_ERROR 1e-14 /* under which a finer stencil is lost in rounding */
#define MOST_ERROR 1e-3

/* In cycles, like a lattice's. */
static double direct_cost(const lmo_sum *sum)
{
    double pairs = 0;
    for (int s = 0; s < sum->source_count; s++)
        pairs += (double)sum->at.rows * (double)sum->sources[s].points.rows *
                 (lmo_is_at_source(sum, s) ? 0.6 : 1);
    return pairs * (sum->at.dtype == LMO_F32 ? 1.6 : 4);
}

/* In bandwidths. */
static double extent(const lmo_survey *survey, int axis)
{
    return (survey->at.high[axis] - survey->at.low[axis]) / survey->sum->kernel.bandwidth;
}

/* The potential of a unit mass that fills the box evenly. Few clouds in that box have less. */
static double guess_potential(const lmo_survey *survey)
{
    double potential = 1;
    for (int axis = 0; axis < survey->sum->at.cols; axis++)
        potential /= 1 + extent(survey, axis) / sqrt(2 * M_PI);
    return potential;
}

/* A narrow cloud's gradient is in proportion to its width, and a wide one's is at its edges. */
static double guess_norms(const lmo_survey *survey)
{
    double width = 0;
    for (int axis = 0; axis < survey->sum->at.cols; axis++)
        width = fmax(width, extent(survey, axis));
    return fmin(0.05 * width + 1e-4, 0.35 * guess_potential(survey) / sqrt(1 + width));
}

/* Finds the cheapest lattice that meets the demand, if any costs less than `budget`. */
static bool choose_lattice(const lmo_context *context, const lmo_survey *survey, lmo_demand demand,
                           int64_t room, double budget, lmo_lattice *best)
{
    bool found = false;
    for (int order = LMO_ORDER_STEP; order <= LMO_MAX_ORDER; order += LMO_ORDER_STEP) {
        lmo_lattice lattice;
        if (lmo_lattice_plan(context, survey, demand, order, room, &lattice) &&
            lattice.cost < budget) {
            *best = lattice;
            budget = lattice.cost;
            found = true;
        }
    }
    return found;
}

/* All attempts together cost less than the direct sum would. */
static bool sum_to_tolerance(lmo_context *context, const lmo_survey *survey, lmo_array room)
{
    const lmo_sum *sum = survey->sum;
    const bool gradient = sum->gradient.data != NULL;
    const double tolerance = sum->accuracy.tolerance * (gradient ? LMO_GRID_SHARE : 1);
    double budget = direct_cost(sum);
    double wanted = tolerance * (gradient ? guess_norms(survey) : guess_potential(survey) / 4);
    for (;;) {
        const lmo_demand demand = {(int)sum->at.cols, gradient,
                                   fmin(fmax(wanted, LEAST_ERROR), MOST_ERROR)};
        lmo_lattice lattice;
        budget -= SETUP_COST;
        if (!choose_lattice(context, survey, demand, room.rows, budget, &lattice) ||
            lattice.rounding > tolerance)
            return false;
        lmo_stencil stencil;
        lmo_stencil_make(demand, lattice.order, lattice.spacing, &stencil);
        const double error = stencil.error + lattice.rounding;
        const double norms = lmo_lattice_sum(context, survey, &lattice, &stencil, room.data);
        if (error <= tolerance * (gradient ? norms - error : 1))
            return true;
        if (demand.error == LEAST_ERROR || !(lattice.rounding < tolerance * norms))
            return false;
        wanted = fmin(demand.error, tolerance * norms - lattice.rounding) / 2;
        budget -= lattice.cost;
    }
}

static bool could_use_grid(const lmo_sum *sum)
{
    return sum->kernel.kind == LMO_KERNEL_GAUSSIAN && sum->accuracy.tolerance > 0 &&
           sum->at.cols <= LMO_MAX_AXES && direct_cost(sum) >= 4 * SETUP_COST;
}

/* The room depends on the counts alone, so that moving points never cause an allocation. The part
 * that a lattice leaves untouched takes up no memory. */
static lmo_array take_room(lmo_scratch *scratch, const lmo_sum *sum)
{
    const double numbers = fmin(direct_cost(sum) / 16, MOST_ROOM);
    return lmo_scratch_take_array(scratch, (int64_t)numbers, 1, LMO_F64);
}

lmo_status lmo_reserve_sum(lmo_context *context, const lmo_sum *sum)
{
    LMO_TRY(lmo_reserve_direct_sum(context, sum));
    LMO_SCRATCH(scratch, context);
    if (could_use_grid(sum))
        take_room(&scratch, sum);
    return scratch.status;
}

lmo_status lmo_try_grid_sum(lmo_context *context, const lmo_sum *sum, lmo_method *method)
{
    *method = LMO_METHOD_NONE;
    if (!could_use_grid(sum))
        return LMO_OK;
    LMO_TRY(lmo_reserve_sum(context, sum));
    LMO_SCRATCH(scratch, context);
    const lmo_array room = take_room(&scratch, sum);
    LMO_TRY(scratch.status);
    const lmo_survey survey = lmo_survey_sum(context, sum);
    if (isnormal(survey.strength) && sum_to_tolerance(context, &survey, room))
        *method = LMO_METHOD_GRID;
    return LMO_OK;
}
