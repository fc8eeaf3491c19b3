#include "objective/discrepancy.h"

#include "objective/sinkhorn/sinkhorn.h"
#include "particles/particles.h"

lmo_status lmo_discrepancy_create(lmo_context *context, const lmo_kernel *kernel,
                                  const lmo_particles *target, const lmo_objective_class *class,
                                  size_t size, void (*dispose)(void *self), lmo_objective **out)
{
    LMO_TRY(lmo_check_handle(context, kernel, "kernel"));
    LMO_TRY(lmo_check_handle(context, target, "target"));
    LMO_TRY(lmo_check_undivided(target, "target"));
    lmo_measure measure;
    LMO_TRY(lmo_particles_measure(target, &measure));
    lmo_discrepancy *self = lmo_objective_allocate(context, class, size, dispose);
    if (!self)
        return LMO_ERROR_MEMORY;
    self->kernel = kernel->radial;
    return lmo_end_constructor(lmo_measure_clone(context, measure, &self->target), self, out);
}

void lmo_discrepancy_dispose(void *self)
{
    lmo_discrepancy *discrepancy = self;
    lmo_release(discrepancy->surrogate);
    lmo_source_cache_clear(&discrepancy->target_cache);
    if (discrepancy->parent)
        return;
    lmo_measure_free(discrepancy->target);
    lmo_free(discrepancy->order.resampled);
}

lmo_status lmo_discrepancy_check_points(const lmo_objective *objective, lmo_array points)
{
    const lmo_discrepancy *self = (const lmo_discrepancy *)objective;
    return lmo_check_same_space(lmo_context_of(self), points, "the particles",
                                self->target.positions, "the target");
}

lmo_method lmo_objective_method(const lmo_objective *objective)
{
    const lmo_discrepancy *self = objective ? lmo_as_discrepancy(objective) : NULL;
    return self ? self->method : lmo_sinkhorn_method(objective);
}
