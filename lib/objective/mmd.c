/* The maximum mean discrepancy. */
#include "objective/discrepancy.h"

static lmo_status evaluate(lmo_discrepancy *self, lmo_evaluation *evaluation)
{
    if (!evaluation->value || lmo_discrepancy_sorts(self, evaluation))
        return lmo_discrepancy_field(self, evaluation, self->target.weights, 1, NULL);
    lmo_energies energies;
    LMO_TRY(lmo_discrepancy_know_target(self));
    LMO_TRY(lmo_discrepancy_field(self, evaluation, self->target.weights, 1, &energies));
    const double squared =
        (energies.repulsion - energies.attraction) + (self->target_energy - energies.attraction);
    *evaluation->value = squared < 0 ? 0 : squared / 2;
    return LMO_OK;
}

lmo_status lmo_objective_create_mmd(lmo_context *context, const lmo_kernel *kernel,
                                    const lmo_particles *target, lmo_objective **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    return lmo_discrepancy_create(context, kernel, target, evaluate, sizeof(lmo_discrepancy),
                                  lmo_discrepancy_dispose, out);
}
