/* Starting potentials: from the solution for subsets of large clouds, and for small ones by
 * ε-scaling (Schmitzer, 2019). */
#include "objective/sinkhorn/transport.h"

#include "base/error.h"
#include "base/integer.h"
#include "particles/dataset.h"

#include <math.h>
#include <string.h>

enum {
    THINNING = 6,
    LEAST_SUBSET = 256,
    MOST_EVALUATIONS = 300
};
/* Clouds of this radius in blurs need no larger blur first. */
#define SMALL_RADIUS 12
#define ROUGH_ERROR 0.01

static bool is_large(lmo_marginal side)
{
    return side.points.rows >= (int64_t)THINNING * LEAST_SUBSET;
}

static lmo_transport roughly(const lmo_transport *self)
{
    lmo_transport rough = *self;
    rough.aim = rough.need = ROUGH_ERROR;
    rough.most_evaluations = MOST_EVALUATIONS;
    return rough;
}

static lmo_status take_subset(lmo_scratch *scratch, lmo_marginal side, lmo_marginal *out)
{
    *out = side;
    if (!is_large(side))
        return LMO_OK;
    const lmo_dataset all = {{side.points, (double *)side.weights, NULL, false},
                             .dtype = side.points.dtype};
    lmo_measure subset;
    LMO_TRY(lmo_dataset_sample(scratch, &all, (lmo_stream){.purpose = LMO_PURPOSE_STATISTICS},
                               side.points.rows / THINNING, &subset));
    return lmo_marginal_take(scratch, subset, NULL, out);
}

static lmo_status extend_to(const lmo_transport *self, lmo_marginal from, lmo_marginal to)
{
    return lmo_transport_extend(self, from,
                                (lmo_extension){to.points, to.potential, .at_cache = to.cache});
}

/* The blur halves each time. For a small blur a potential in the cost's own units is nearly linear
 * in ε, so the last two give the next. */
static lmo_status start_by_scaling(const lmo_transport *self, lmo_marginal source,
                                   lmo_marginal target)
{
    const int64_t count = target.points.rows;
    double *earlier = target.earlier;
    memset(source.potential, 0, (size_t)source.points.rows * sizeof(double));
    const int stages = (int)ceil(log2(fmax(1, self->radius / self->blur / SMALL_RADIUS)));
    lmo_transport rough = roughly(self);
    rough.blur = ldexp(self->blur, stages);
    LMO_TRY(extend_to(&rough, source, target));
    for (int stage = 0; stage < stages; stage++) {
        LMO_TRY(lmo_transport_refine(&rough, source, target, -HUGE_VAL, &(lmo_solution){0}));
        rough.blur /= 2;
        for (int64_t j = 0; j < count; j++) {
            const double present = 4 * target.potential[j];
            target.potential[j] = present + (stage > 0 ? (present - 4 * earlier[j]) / 4 : 0);
            earlier[j] = present;
        }
    }
    return LMO_OK;
}

/* NOLINTBEGIN(misc-no-recursion): each level has a sixth of the points */
lmo_status lmo_transport_start(const lmo_transport *self, lmo_marginal source, lmo_marginal target)
{
    if (!is_large(source) && !is_large(target))
        return start_by_scaling(self, source, target);
    LMO_SCRATCH(scratch, self->context);
    const lmo_transport rough = roughly(self);
    lmo_marginal few_sources, few_targets;
    LMO_TRY(take_subset(&scratch, source, &few_sources));
    LMO_TRY(take_subset(&scratch, target, &few_targets));
    LMO_TRY(lmo_transport_start(self, few_sources, few_targets));
    LMO_TRY(lmo_transport_refine(&rough, few_sources, few_targets, -HUGE_VAL, &(lmo_solution){0}));
    LMO_TRY(extend_to(self, few_targets, few_sources));
    return extend_to(self, few_sources, target);
}
/* NOLINTEND(misc-no-recursion) */

lmo_status lmo_transport_start_own(const lmo_transport *self, lmo_marginal cloud)
{
    memset(cloud.potential, 0, (size_t)cloud.points.rows * sizeof(double));
    if (!is_large(cloud))
        return LMO_OK;
    LMO_SCRATCH(scratch, self->context);
    const lmo_transport rough = roughly(self);
    lmo_marginal few;
    LMO_TRY(take_subset(&scratch, cloud, &few));
    LMO_TRY(lmo_transport_start_own(self, few));
    LMO_TRY(lmo_transport_refine_own(&rough, few, &(lmo_solution){0}));
    LMO_TRY(extend_to(self, few, cloud));
    /* A point's own term bounds its potential, and is most of its sum if the subset is far. */
    for (int64_t i = 0; i < cloud.points.rows; i++)
        cloud.potential[i] = fmin(cloud.potential[i], fmin(15, -cloud.log_weights[i] / 2));
    return LMO_OK;
}
