/* Particles that are split over the ranks of a team. */
#include "particles/particles.h"

#include "base/context.h"
#include "base/view.h"

static lmo_status create_share(lmo_team *team, lmo_span positions, bool wraps, lmo_particles **out)
{
    lmo_context *context = team->context;
    LMO_TRY(lmo_check_pointer(context, out, "out"));
    const lmo_view view = lmo_view_of(positions);
    if (positions.rows == 0)
        LMO_TRY(lmo_check_view(
            context, (lmo_view){&(double){0}, 1, view.cols, 0, 0, view.dtype, view.memory},
            "a row of positions"));
    else
        LMO_TRY(wraps ? lmo_check_span(context, positions, "positions")
                      : lmo_check_view(context, view, "positions"));
    LMO_TRY(lmo_team_join(team, lmo_view_as_array(view)));
    return lmo_particles_make(context, view,
                              wraps && positions.rows > 0 ? positions : lmo_span_none(), out);
}

lmo_status lmo_private_split_particles(lmo_context *context, const lmo_collectives *collectives,
                                       const char *refusal, lmo_span positions, bool wraps,
                                       lmo_particles **out)
{
    if (out)
        *out = NULL;
    if (refusal)
        return context ? LMO_REFUSE(context, "%s", refusal) : LMO_ERROR_ARGUMENT;
    /* Even a rank without a context must answer the handshake, and that needs a message buffer. */
    lmo_context stand_in = {.message = "the context is NULL"};
    lmo_team team = {.context = context ? context : &stand_in, .collectives = *collectives};
    lmo_particles *particles = NULL;
    const lmo_status own = context ? create_share(&team, positions, wraps, out ? &particles : NULL)
                                   : LMO_ERROR_ARGUMENT;
    const lmo_status status = lmo_team_agree(&team, own);
    if (status != LMO_OK || !particles) {
        lmo_particles_destroy(particles);
        lmo_team_leave(&team);
        return status;
    }
    particles->team = team;
    particles->measure.team = &particles->team;
    particles->measure.is_share = true;
    lmo_weigh_equally(particles->measure);
    *out = particles;
    return LMO_OK;
}

lmo_team *lmo_particles_team(const lmo_particles *particles)
{
    return particles && !particles->handle.busy ? particles->measure.team : NULL;
}

lmo_status lmo_check_undivided(const lmo_particles *particles, const char *name)
{
    if (!particles->measure.team)
        return LMO_OK;
    return LMO_FAIL(lmo_context_of(particles), LMO_ERROR_UNSUPPORTED,
                    "%s is split over ranks; here each rank needs all of it", name);
}
