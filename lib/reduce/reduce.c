/* The table of methods, and the choice among them. */
#include "reduce/method.h"

#include <math.h>

const lmo_method_class *const lmo_methods[] = {&lmo_direct_method,
                                               &lmo_sorted_method,
                                               &lmo_grid_method,
                                               &lmo_nearby_method,
                                               &lmo_positive_method,
                                               &lmo_device_method,
                                               NULL};

enum {
    METHOD_COUNT = sizeof lmo_methods / sizeof lmo_methods[0] - 1 /* NOLINT(bugprone-sizeof-*) */
};
_Static_assert((int)METHOD_COUNT <= (int)LMO_MAX_METHODS, "a cache has a place for each method");

static void **place_in(lmo_source_cache *cache, const lmo_method_class *method)
{
    int m = 0;
    while (lmo_methods[m] != method)
        m++;
    return &cache->prepared[m];
}

void *lmo_prepared(const lmo_method_class *method, lmo_source source)
{
    return source.cache ? *place_in(source.cache, method) : NULL;
}

void lmo_source_cache_clear(lmo_source_cache *cache)
{
    for (int m = 0; m < METHOD_COUNT; m++)
        if (cache->prepared[m])
            lmo_methods[m]->release(cache->prepared[m]);
    *cache = (lmo_source_cache){0};
}

static lmo_status prepare(lmo_context *context, const lmo_method_class *method,
                          const lmo_reduction *reduction)
{
    for (int s = 0; s <= reduction->source_count && method->prepare; s++) {
        const lmo_source source = lmo_cloud_of(reduction, s);
        if (source.cache && !lmo_prepared(method, source))
            LMO_TRY(method->prepare(context, source.points, place_in(source.cache, method)));
    }
    return LMO_OK;
}

lmo_status lmo_reduce_by(lmo_context *context, const lmo_method_class *method,
                         const lmo_reduction *reduction, double budget,
                         lmo_reduction_report *report)
{
    *report = (lmo_reduction_report){.method = LMO_METHOD_NONE};
    if (reduction->energy && !method->finds_energy)
        return lmo_reduce_with_energy(context, method, reduction, budget, report);
    if (reduction->accuracy.in_f64 && reduction->at.dtype == LMO_F32)
        return lmo_reduce_in_f64(context, method, reduction, budget, report);
    LMO_TRY(prepare(context, method, reduction));
    return method->apply(context, reduction, budget, report);
}

/* Returns whether the points, and not only their counts, will decide the method. */
static bool find_costs(const lmo_context *context, const lmo_reduction *reduction, double *costs)
{
    bool is_adaptive = false;
    for (int m = 0; m < METHOD_COUNT; m++) {
        costs[m] = lmo_methods[m]->cost(context, reduction);
        is_adaptive |= isfinite(costs[m]) && lmo_methods[m]->is_adaptive;
    }
    return is_adaptive;
}

static int cheapest(const double *costs)
{
    int best = 0;
    for (int m = 1; m < METHOD_COUNT; m++)
        best = costs[m] < costs[best] ? m : best;
    return best;
}

static lmo_status reserve(lmo_context *context, const lmo_reduction *reduction, const double *costs)
{
    for (int m = 0; m < METHOD_COUNT; m++) {
        if (!isfinite(costs[m]))
            continue;
        LMO_TRY(prepare(context, lmo_methods[m], reduction));
        if (lmo_methods[m]->reserve)
            LMO_TRY(lmo_methods[m]->reserve(context, reduction));
    }
    return LMO_OK;
}

lmo_status lmo_reduce_reserve(lmo_context *context, const lmo_reduction *reduction)
{
    double costs[METHOD_COUNT];
    find_costs(context, reduction, costs);
    return reserve(context, reduction, costs);
}

lmo_status lmo_reduce(lmo_context *context, const lmo_reduction *reduction,
                      lmo_reduction_report *report)
{
    double costs[METHOD_COUNT];
    if (find_costs(context, reduction, costs))
        LMO_TRY(reserve(context, reduction, costs));
    lmo_reduction_report found = {.method = LMO_METHOD_NONE};
    while (found.method == LMO_METHOD_NONE) { /* the direct method accepts everything */
        const int best = cheapest(costs);
        costs[best] = INFINITY;
        LMO_TRY(
            lmo_reduce_by(context, lmo_methods[best], reduction, costs[cheapest(costs)], &found));
    }
    if (report)
        *report = found;
    return LMO_OK;
}
