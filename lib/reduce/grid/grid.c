/* The Gaussian sum on a grid: choosing one, and holding it to the tolerance.
 *
 * A lattice bounds the error absolutely, while the promise is relative to norms that only the sum
 * reveals. So the first lattice is for a guess at them, and a finer one follows if they are less.
 */
#include "reduce/method.h"

#include "reduce/grid/lattice.h"

#include <math.h>

#define SETUP_COST 2e5 /* cycles to choose a lattice and make its stencil */
#define MOST_NODES 0x1p24
#define LEAST_ERROR 1e-14 /* under which a finer stencil is lost in rounding */
#define MOST_ERROR 1e-3

/* In bandwidths. */
static double extent(const lmo_bounds *bounds, int axis)
{
    return (bounds->at.high[axis] - bounds->at.low[axis]) / bounds->reduction->kernel.bandwidth;
}

/* The potential of a unit mass that fills the box evenly. Few clouds in that box have less. */
static double guess_potential(const lmo_bounds *bounds)
{
    double potential = 1;
    for (int axis = 0; axis < bounds->reduction->at.cols; axis++)
        potential /= 1 + extent(bounds, axis) / sqrt(2 * M_PI);
    return potential;
}

/* A narrow cloud's gradient is in proportion to its width, and a wide one's is at its edges. */
static double guess_norms(const lmo_bounds *bounds)
{
    double width = 0;
    for (int axis = 0; axis < bounds->reduction->at.cols; axis++)
        width = fmax(width, extent(bounds, axis));
    return fmin(0.05 * width + 1e-4, 0.35 * guess_potential(bounds) / sqrt(1 + width));
}

/* Finds the cheapest lattice that meets the demand, if any costs less than `budget`. */
static bool choose_lattice(const lmo_context *context, const lmo_bounds *bounds, lmo_demand demand,
                           int64_t capacity, double budget, lmo_lattice *best)
{
    bool found = false;
    for (int order = LMO_ORDER_STEP; order <= LMO_MAX_ORDER; order += LMO_ORDER_STEP) {
        lmo_lattice lattice;
        if (lmo_lattice_plan(context, bounds, demand, order, capacity, &lattice) &&
            lattice.cost < budget) {
            *best = lattice;
            budget = lattice.cost;
            found = true;
        }
    }
    return found;
}

/* All attempts together cost less than the budget. */
static void sum_to_tolerance(lmo_context *context, const lmo_bounds *bounds, lmo_array nodes,
                             double budget, lmo_reduction_report *report)
{
    const lmo_reduction *reduction = bounds->reduction;
    const bool gradient = reduction->gradient.data != NULL;
    const double tolerance = reduction->accuracy.tolerance * (gradient ? LMO_TOLERANCE_SHARE : 1);
    double wanted = tolerance * (gradient ? guess_norms(bounds) : guess_potential(bounds) / 4);
    for (;;) {
        const lmo_demand demand = {(int)reduction->at.cols, gradient,
                                   fmin(fmax(wanted, LEAST_ERROR), MOST_ERROR)};
        lmo_lattice lattice;
        budget -= SETUP_COST;
        if (!choose_lattice(context, bounds, demand, nodes.rows, budget, &lattice) ||
            lattice.rounding > tolerance)
            return;
        lmo_stencil stencil;
        lmo_stencil_make(demand, lattice.order, lattice.spacing, &stencil);
        const double error = stencil.error + lattice.rounding;
        const double norms = lmo_lattice_sum(context, bounds, &lattice, &stencil, nodes.data);
        if (error <= tolerance * (gradient ? norms - error : 1)) {
            *report = (lmo_reduction_report){
                LMO_METHOD_GRID, stencil.value_error + lattice.rounding,
                .gradient_error =
                    gradient ? error * bounds->strength / reduction->kernel.bandwidth : 0};
            return;
        }
        if (demand.error == LEAST_ERROR || !(lattice.rounding < tolerance * norms))
            return;
        wanted = fmin(demand.error, tolerance * norms - lattice.rounding) / 2;
        budget -= lattice.cost;
    }
}

/* The least that any lattice costs. */
static double cost(const lmo_context *context, const lmo_reduction *reduction)
{
    const bool applies = reduction->kernel.kind == LMO_KERNEL_GAUSSIAN && lmo_is_plain(reduction) &&
                         reduction->accuracy.tolerance > 0 && reduction->at.cols <= LMO_MAX_AXES;
    return applies && lmo_direct_method.cost(context, reduction) >= 4 * SETUP_COST
               ? SETUP_COST
               : (double)INFINITY;
}

/* The size depends on the counts alone, so that moving points never cause an allocation. The part
 * that a lattice leaves untouched takes up no memory. */
static lmo_array take_nodes(lmo_scratch *scratch, const lmo_reduction *reduction)
{
    const double numbers =
        fmin(lmo_direct_method.cost(scratch->context, reduction) / 16, MOST_NODES);
    return lmo_scratch_take_array(scratch, (int64_t)numbers, 1, LMO_F64);
}

static lmo_status reserve(lmo_context *context, const lmo_reduction *reduction)
{
    LMO_SCRATCH(scratch, context);
    take_nodes(&scratch, reduction);
    return scratch.status;
}

static lmo_status apply(lmo_context *context, const lmo_reduction *reduction, double budget,
                        lmo_reduction_report *report)
{
    LMO_SCRATCH(scratch, context);
    const lmo_array nodes = take_nodes(&scratch, reduction);
    LMO_TRY(scratch.status);
    const lmo_bounds bounds = lmo_find_bounds(context, reduction);
    if (isnormal(bounds.strength))
        sum_to_tolerance(context, &bounds, nodes, budget, report);
    return LMO_OK;
}

const lmo_method_class lmo_grid_method = {
    .cost = cost, .reserve = reserve, .apply = apply, .is_adaptive = true};
