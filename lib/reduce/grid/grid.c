/* The Gaussian sum on a grid: choosing one, and holding it to the tolerance.
 *
 * A lattice bounds the error absolutely, while the promise is relative to norms that only the sum
 * reveals. So the first lattice is for a guess at them, and a finer one follows if they are less.
 * Points that would stretch the lattice are left to the sum over near pairs.
 */
#include "reduce/method.h"

#include "reduce/grid/estimate.h"
#include "reduce/grid/lattice.h"
#include "reduce/grid/strays.h"
#include "reduce/nearby/nearby.h"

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
    return fmax(0.7 * bounds->sampled_norms,
                fmin(0.05 * width + 1e-4, 0.35 * guess_potential(bounds) / sqrt(1 + width)));
}

static double tolerance_of(const lmo_reduction *reduction)
{
    return reduction->accuracy.tolerance * (reduction->gradient.data ? LMO_TOLERANCE_SHARE : 1);
}

static lmo_demand first_demand(const lmo_bounds *bounds)
{
    const bool gradient = bounds->reduction->gradient.data != NULL;
    const double wanted = tolerance_of(bounds->reduction) *
                          (gradient ? guess_norms(bounds) : guess_potential(bounds) / 4);
    return (lmo_demand){(int)bounds->reduction->at.cols, gradient,
                        fmin(fmax(wanted, LEAST_ERROR), MOST_ERROR)};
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

/* Strays lie where points are sparse, so they meet only a part of the sources. */
static double cost_of_strays(const lmo_context *context, const lmo_reduction *reduction,
                             double share)
{
    const double tree_levels = log2(1 + share * (double)reduction->at.rows / 256) + 1;
    return share * lmo_direct_method.cost(context, reduction) / 4 +
           LMO_TREE_COST * fmin(1, tree_levels / 5) * (double)lmo_source_rows(reduction);
}

/* Chooses the first lattice, and narrows the bounds if leaving out strays costs less. */
static bool choose_bulk(const lmo_context *context, lmo_bounds *bounds, int64_t capacity,
                        double budget, lmo_lattice *best, bool *has_strays)
{
    const lmo_reduction *reduction = bounds->reduction;
    bool found = choose_lattice(context, bounds, first_demand(bounds), capacity, budget, best);
    if (found && best->node_cost < best->cost / 8 + 2 * cost_of_strays(context, reduction, 0))
        return true;
    budget = found ? best->cost : budget;
    lmo_bulk bulks[LMO_BULK_SIZES];
    lmo_find_bulks(reduction->at, bounds->at, bulks);
    for (const lmo_bulk *bulk = bulks; bulk < bulks + LMO_BULK_SIZES; bulk++) {
        const lmo_bounds narrowed = lmo_narrow_bounds(*bounds, bulk->box);
        const double of_strays = cost_of_strays(context, reduction, bulk->strays);
        if (!choose_lattice(context, &narrowed, first_demand(&narrowed), capacity,
                            budget - of_strays, best))
            continue;
        *bounds = narrowed;
        budget = best->cost + of_strays;
        found = *has_strays = true;
        if (best->node_cost < best->cost / 8)
            break;
    }
    return found;
}

/* All attempts together cost less than the budget. */
static void sum_to_tolerance(lmo_context *context, const lmo_bounds *bounds, lmo_array nodes,
                             lmo_lattice lattice, double budget, lmo_reduction_report *report)
{
    const lmo_reduction *reduction = bounds->reduction;
    const bool gradient = reduction->gradient.data != NULL;
    const double tolerance = tolerance_of(reduction);
    for (lmo_demand demand = first_demand(bounds); lattice.rounding <= tolerance;) {
        lmo_stencil stencil;
        lmo_stencil_make(demand, lattice.order, lattice.spacing, &stencil);
        const double error = stencil.error + lattice.rounding;
        const double norms = lmo_lattice_sum(context, bounds, &lattice, &stencil, nodes.data);
        if (error <= tolerance * (gradient ? norms - error : 1)) {
            *report = (lmo_reduction_report){
                LMO_METHOD_GRID, stencil.value_error + lattice.rounding,
                .gradient_error =
                    gradient ? error * bounds->strengths.total / reduction->kernel.bandwidth : 0};
            return;
        }
        if (demand.error == LEAST_ERROR || !(lattice.rounding < tolerance * norms))
            return;
        demand.error =
            fmax(fmin(demand.error, tolerance * norms - lattice.rounding) / 2, LEAST_ERROR);
        budget -= lattice.cost + SETUP_COST;
        if (!choose_lattice(context, bounds, demand, nodes.rows, budget, &lattice))
            return;
    }
}

/* The least that any lattice costs. */
static double cost(const lmo_context *context, const lmo_reduction *reduction)
{
    const bool applies = reduction->kernel.kind == LMO_KERNEL_GAUSSIAN && lmo_is_plain(reduction) &&
                         reduction->accuracy.tolerance > 0 && reduction->at.cols <= LMO_MAX_AXES;
    return applies && lmo_direct_method.cost(context, reduction) >= LMO_LEAST_COST_TO_ADAPT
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

static lmo_status prepare(lmo_context *context, lmo_array points, void **prepared)
{
    lmo_box *box = *prepared = lmo_allocate(context, 1, sizeof *box);
    if (!box)
        return LMO_ERROR_MEMORY;
    *box = lmo_find_box(context, points);
    return LMO_OK;
}

static lmo_status reserve(lmo_context *context, const lmo_reduction *reduction)
{
    LMO_SCRATCH(scratch, context);
    take_nodes(&scratch, reduction);
    return scratch.status;
}

/* A cloud that fills little of its box has far larger norms than the box suggests. */
static bool repays_sampling(const lmo_reduction *reduction)
{
    const double points = (double)(reduction->at.rows + lmo_source_rows(reduction));
    return reduction->gradient.data &&
           points * pow(8, (double)reduction->at.cols) > 50 * SETUP_COST;
}

static lmo_status sum_bulk(lmo_context *context, lmo_bounds *bounds, double budget,
                           bool *has_strays, lmo_reduction_report *report)
{
    LMO_SCRATCH(scratch, context);
    const lmo_array nodes = take_nodes(&scratch, bounds->reduction);
    LMO_TRY(scratch.status);
    lmo_lattice lattice;
    if (choose_bulk(context, bounds, nodes.rows, budget - SETUP_COST, &lattice, has_strays))
        sum_to_tolerance(context, bounds, nodes, lattice, budget - SETUP_COST, report);
    return LMO_OK;
}

/* The bulk's norms are at most those of all the points, so the error that they allow serves the
 * strays too. */
static lmo_status apply(lmo_context *context, const lmo_reduction *reduction, double budget,
                        lmo_reduction_report *report)
{
    lmo_bounds bounds = lmo_find_bounds(context, reduction);
    bool has_strays = false;
    if (!isnormal(bounds.strengths.total))
        return LMO_OK;
    if (repays_sampling(reduction))
        LMO_TRY(lmo_estimate_norms(context, reduction, bounds.strengths, &bounds.sampled_norms));
    LMO_TRY(sum_bulk(context, &bounds, budget, &has_strays, report));
    if (!has_strays || report->method == LMO_METHOD_NONE)
        return LMO_OK;
    double error = report->potential_error;
    if (reduction->gradient.data)
        error = fmin(error,
                     report->gradient_error / bounds.strengths.total * reduction->kernel.bandwidth);
    double norms;
    return lmo_nearby_sum(context, reduction, &bounds.at, error, &norms);
}

const lmo_method_class lmo_grid_method = {cost,    prepare, lmo_free,
                                          reserve, apply,   .is_adaptive = true};
