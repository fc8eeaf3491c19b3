#include "particles/particles.h"

#include "base/view.h"
#include "linalg/arithmetic.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void dispose(void *self)
{
    lmo_particles *particles = self;
    if (particles->measure.positions.data == particles->wrapped.data)
        particles->measure.positions.data = NULL;
    lmo_measure_free(particles->measure);
    if (particles->measure.team)
        lmo_team_leave(particles->measure.team);
}

static lmo_status take_positions(lmo_particles *particles, lmo_view positions)
{
    lmo_context *context = lmo_context_of(particles);
    lmo_measure *measure = &particles->measure;
    measure->weights = lmo_allocate(context, positions.rows, sizeof *measure->weights);
    if (!measure->weights)
        return LMO_ERROR_MEMORY;
    const lmo_array dense = lmo_view_as_array(positions);
    if (dense.rows == 0) {
        LMO_TRY(lmo_array_allocate(context, 0, dense.cols, dense.dtype, &measure->positions));
    } else if (particles->wrapped.data && dense.data) {
        measure->positions = dense;
        LMO_TRY(lmo_check_finite(context, dense, LMO_ERROR_ARGUMENT, "positions"));
    } else {
        LMO_TRY(lmo_view_clone(context, positions, "positions", &measure->positions));
    }
    lmo_weigh_equally(*measure);
    return LMO_OK;
}

lmo_status lmo_particles_make(lmo_context *context, lmo_view positions, lmo_span wrapped,
                              lmo_particles **out)
{
    lmo_particles *particles = lmo_handle_create(context, sizeof *particles, dispose);
    if (!particles)
        return LMO_ERROR_MEMORY;
    particles->wrapped = wrapped;
    return lmo_end_constructor(take_positions(particles, positions), particles, out);
}

lmo_status lmo_particles_create(lmo_context *context, lmo_view positions, lmo_particles **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_view(context, positions, "positions"));
    return lmo_particles_make(context, positions, lmo_span_none(), out);
}

lmo_status lmo_particles_wrap(lmo_context *context, lmo_span positions, lmo_particles **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_span(context, positions, "positions"));
    return lmo_particles_make(context, lmo_view_of(positions), positions, out);
}

void lmo_particles_destroy(lmo_particles *particles)
{
    lmo_release(particles);
}

/* Writes this rank's weights, scaled so that all sum to 1. */
static lmo_status normalise(lmo_context *context, lmo_measure measure, lmo_array given)
{
    lmo_team *team = measure.team;
    double *weights = measure.weights;
    for (int64_t i = 0; i < given.rows; i++)
        if (lmo_array_get(given, i, 0) < 0)
            return LMO_REFUSE(context, "weights has the negative value %g in row %" PRId64,
                              lmo_array_get(given, i, 0), i);
    double largest = lmo_largest(context, given);
    LMO_TRY(lmo_team_max(team, &largest, 1));
    if (largest == 0)
        return LMO_REFUSE(context, "weights are all zero; one must be positive");
    /* A checkpoint knows its weights by their bits. So they are rounded as the points are, whatever
     * precision they came in, after an exact scaling if that would leave the range of f32. */
    const int shift = largest < 0x1p-60 || largest > 0x1p120 ? -ilogb(largest) : 0;
    const bool rounds = measure.positions.dtype == LMO_F32;
    largest = ldexp(largest, shift);
    /* Dividing by the largest first keeps the total finite. */
    for (int64_t i = 0; i < given.rows; i++) {
        const double weight = lmo_array_get(given, i, 0);
        const double scaled = shift ? ldexp(weight, shift) : weight;
        weights[i] = rounds ? (double)(float)scaled / (double)(float)largest : scaled / largest;
    }
    double total = lmo_total(context, weights, given.rows);
    LMO_TRY(lmo_team_sum(team, &total, 1));
    for (int64_t i = 0; i < given.rows; i++)
        weights[i] /= total;
    return LMO_OK;
}

/* Replaces the measure's weights by new ones in working memory. */
static lmo_status read_weights(lmo_scratch *scratch, lmo_view weights, lmo_measure *measure)
{
    const int64_t count = measure->positions.rows;
    measure->weights = lmo_scratch_take(scratch, count, sizeof *measure->weights);
    LMO_TRY(scratch->status);
    bool are_given = weights.data != NULL && (count > 0 || weights.rows > 0);
    LMO_TRY(lmo_team_any(measure->team, &are_given));
    if (!are_given) {
        lmo_weigh_equally(*measure);
        return LMO_OK;
    }
    lmo_array given = {NULL, count, 1, weights.dtype == LMO_F32 ? LMO_F32 : LMO_F64};
    LMO_TRY(lmo_view_borrow_like(scratch, weights, given, "weights", &given));
    return normalise(scratch->context, *measure, given);
}

lmo_status lmo_measure_set_weights(lmo_context *context, lmo_measure measure, lmo_view weights)
{
    LMO_SCRATCH(scratch, context);
    lmo_measure weighed = measure;
    LMO_TRY(lmo_team_agree(weighed.team, read_weights(&scratch, weights, &weighed)));
    memcpy(measure.weights, weighed.weights, (size_t)measure.positions.rows * sizeof(double));
    return LMO_OK;
}

lmo_status lmo_particles_set_weights(lmo_particles *particles, lmo_view weights)
{
    LMO_TRY(lmo_check_self(particles, "particles"));
    return lmo_measure_set_weights(lmo_context_of(particles), particles->measure, weights);
}

lmo_status lmo_particles_measure(const lmo_particles *particles, lmo_measure *out)
{
    *out = particles->measure;
    if (!particles->wrapped.data)
        return LMO_OK;
    lmo_context *context = lmo_context_of(particles);
    lmo_gather(context, out->positions, lmo_view_of(particles->wrapped));
    return lmo_check_finite(context, out->positions, LMO_ERROR_ARGUMENT,
                            "the wrapped array of positions");
}

void lmo_particles_move(lmo_particles *particles, lmo_array positions)
{
    const lmo_span home =
        particles->wrapped.data ? particles->wrapped : lmo_array_span(particles->measure.positions);
    lmo_scatter(lmo_context_of(particles), home, positions);
}

lmo_status lmo_particles_read(const lmo_particles *particles, lmo_span positions)
{
    LMO_TRY(lmo_check_self(particles, "particles"));
    lmo_context *context = lmo_context_of(particles);
    LMO_TRY(lmo_check_span_like(context, positions, particles->measure.positions, "positions"));
    lmo_measure measure;
    LMO_TRY(lmo_particles_measure(particles, &measure));
    LMO_SCRATCH(scratch, context);
    lmo_array source = measure.positions;
    if (source.data == particles->wrapped.data) { /* which the span may overlap */
        source = lmo_scratch_take_like(&scratch, source);
        LMO_TRY(scratch.status);
        lmo_array_copy(context, source, measure.positions);
    }
    lmo_scatter(context, positions, source);
    return LMO_OK;
}

lmo_status lmo_particles_read_weights(const lmo_particles *particles, lmo_span weights)
{
    LMO_TRY(lmo_check_self(particles, "particles"));
    lmo_context *context = lmo_context_of(particles);
    const lmo_array own =
        lmo_vector_f64(particles->measure.weights, particles->measure.positions.rows);
    const lmo_array model = {NULL, own.rows, 1, weights.dtype == LMO_F32 ? LMO_F32 : LMO_F64};
    LMO_TRY(lmo_check_span_like(context, weights, model, "weights"));
    LMO_SCRATCH(scratch, context);
    const lmo_array converted = lmo_scratch_take_like(&scratch, model);
    LMO_TRY(scratch.status);
    lmo_array_copy(context, converted, own);
    lmo_scatter(context, weights, converted);
    return LMO_OK;
}

lmo_status lmo_particles_write(lmo_particles *particles, lmo_view positions)
{
    LMO_TRY(lmo_check_self(particles, "particles"));
    lmo_context *context = lmo_context_of(particles);
    LMO_TRY(lmo_check_view_like(context, positions, particles->measure.positions, "positions"));
    /* Through a copy, because the view may overlap a wrapped array. */
    LMO_SCRATCH(scratch, context);
    const lmo_array copy = lmo_scratch_take_like(&scratch, particles->measure.positions);
    LMO_TRY(scratch.status);
    lmo_gather(context, copy, positions);
    LMO_TRY(lmo_check_finite(context, copy, LMO_ERROR_ARGUMENT, "positions"));
    lmo_particles_move(particles, copy);
    return LMO_OK;
}

int64_t lmo_particles_count(const lmo_particles *particles)
{
    return particles ? particles->measure.positions.rows : 0;
}

int64_t lmo_particles_dimension(const lmo_particles *particles)
{
    return particles ? particles->measure.positions.cols : 0;
}

lmo_dtype lmo_particles_dtype(const lmo_particles *particles)
{
    return particles ? particles->measure.positions.dtype : LMO_F64;
}
