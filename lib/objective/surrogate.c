/* MMD with the energy kernel, standing in for a discrepancy whose own kernel has a short reach. */
#include "objective/discrepancy.h"

#include "base/integer.h"

/* It takes a whole basis of directions, within these bounds. */
enum {
    LEAST_SLICES = 12,
    MOST_SLICES = 128
};

lmo_status lmo_discrepancy_surrogate(lmo_objective *objective, lmo_objective **out)
{
    lmo_discrepancy *parent = (lmo_discrepancy *)objective;
    if (!parent->surrogate)
        parent->surrogate = lmo_objective_allocate(lmo_context_of(parent), &lmo_mmd_class,
                                                   sizeof *parent, lmo_discrepancy_dispose);
    lmo_discrepancy *self = parent->surrogate;
    if (!self)
        return LMO_ERROR_MEMORY;
    self->parent = parent;
    self->kernel = (lmo_radial){LMO_KERNEL_ENERGY, 1};
    self->target = parent->target;
    self->minibatch = parent->minibatch;
    self->order = parent->order;
    /* Slices cannot keep a tolerance, but the surrogate has only to bring the particles near. */
    self->slices = objective->tolerance > 0
                       ? lmo_max(LEAST_SLICES, lmo_min(self->target.positions.cols, MOST_SLICES))
                       : 0;
    *out = &self->objective;
    return LMO_OK;
}
