/* The witness of MMD or DrMMD, at any points. */
#include "objective/discrepancy.h"

#include "particles/particles.h"

lmo_status lmo_objective_witness(lmo_objective *objective, const lmo_particles *particles,
                                 lmo_view at, lmo_span witness, lmo_span gradient)
{
    const lmo_discrepancy *self = objective ? lmo_as_discrepancy(objective) : NULL;
    if (objective && !self)
        return lmo_team_agree(lmo_particles_team(particles),
                              LMO_FAIL(lmo_context_of(objective), LMO_ERROR_UNSUPPORTED,
                                       "only MMD and DrMMD have a witness"));
    const lmo_query query = {.at = &at,
                             .gradient = gradient,
                             .variation = witness,
                             .divisor = self && self->lambda > 0 ? 1 + self->lambda : 0};
    return lmo_objective_answer(objective, particles, query);
}
