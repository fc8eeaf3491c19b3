/* The maximum mean discrepancy. */
#include "objective/discrepancy.h"

#include "objective/scales.h"

#include <inttypes.h>

enum {
    MAX_SLICES = 1 << 20
};

static lmo_status evaluate(lmo_objective *objective, lmo_evaluation *evaluation)
{
    if (evaluation->long_range) {
        LMO_TRY(lmo_discrepancy_surrogate(objective, &objective));
        lmo_discrepancy *surrogate = (lmo_discrepancy *)objective;
        return lmo_discrepancy_field(surrogate, evaluation, surrogate->target.weights, 1, NULL);
    }
    lmo_discrepancy *self = (lmo_discrepancy *)objective;
    return lmo_discrepancy_sum(self, evaluation,
                               (lmo_field){self->target.weights, 1, .gives_value = true});
}

const lmo_objective_class lmo_mmd_class = {
    .check_points = lmo_discrepancy_check_points,
    .evaluate = evaluate,
    .scales = lmo_discrepancy_scales,
    .surrogate = lmo_discrepancy_surrogate,
    .is_far_from_least = lmo_discrepancy_is_far,
};

lmo_status lmo_objective_create_mmd(lmo_context *context, const lmo_kernel *kernel,
                                    const lmo_particles *target, lmo_objective **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    return lmo_discrepancy_create(context, kernel, target, &lmo_mmd_class, sizeof(lmo_discrepancy),
                                  lmo_discrepancy_dispose, out);
}

lmo_status lmo_objective_set_slices(lmo_objective *objective, int64_t slices)
{
    LMO_TRY(lmo_check_self(objective, "objective"));
    lmo_context *context = lmo_context_of(objective);
    LMO_TRY(lmo_check_range(context, slices, 0, MAX_SLICES, "slices"));
    lmo_discrepancy *self = lmo_as_discrepancy(objective);
    if (self && self->kernel.kind == LMO_KERNEL_ENERGY)
        self->slices = slices;
    else if (slices > 0)
        return LMO_FAIL(context, LMO_ERROR_UNSUPPORTED,
                        "slices is %" PRId64 ", but only MMD with the energy kernel has slices",
                        slices);
    return LMO_OK;
}
