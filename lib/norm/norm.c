/* What all kinds of norm share. */
#include "norm/matrix.h"

#include "base/checksum.h"
#include "linalg/arithmetic.h"
#include "simd/rows.h"

#include <inttypes.h>
#include <string.h>

static void dispose(void *self)
{
    const lmo_norm *norm = self;
    lmo_release(norm->list);
    lmo_release(norm->user);
}

lmo_status lmo_norm_create(lmo_context *context, const lmo_norm_class *class, lmo_norm **out)
{
    lmo_norm *norm = lmo_handle_create(context, sizeof *norm, dispose);
    if (!norm)
        return LMO_ERROR_MEMORY;
    norm->class = class;
    norm->radius = norm->scaling = 1;
    *out = norm;
    return LMO_OK;
}

void lmo_norm_destroy(lmo_norm *norm)
{
    lmo_release(norm);
}

lmo_status lmo_norm_clone(const lmo_norm *norm, lmo_norm **out)
{
    lmo_norm *copy;
    LMO_TRY(lmo_norm_create(lmo_context_of(norm), norm->class, &copy));
    /* Past the handle, whose count another thread may be changing. */
    memcpy(&copy->class, &norm->class, sizeof *norm - offsetof(lmo_norm, class));
    lmo_retain(copy->list);
    lmo_retain(copy->user);
    *out = copy;
    return LMO_OK;
}

lmo_status lmo_norm_set_radius(lmo_norm *norm, double radius)
{
    LMO_TRY(lmo_check_self(norm, "norm"));
    LMO_TRY(lmo_check_positive(lmo_context_of(norm), radius, "radius"));
    norm->radius = radius;
    return LMO_OK;
}

lmo_status lmo_norm_check_dimension(const lmo_norm *norm, int64_t dimension)
{
    if (norm->dimension == 0 || norm->dimension == dimension)
        return LMO_OK;
    return LMO_REFUSE(lmo_context_of(norm),
                      "the norm is for rows of %" PRId64 " numbers, not %" PRId64, norm->dimension,
                      dimension);
}

static uint64_t hash_iteration(uint64_t hash, const lmo_iteration *iteration)
{
    const lmo_quintic p = iteration->quintics[0];
    hash = lmo_checksum_integer(hash, iteration->steps);
    return lmo_checksum_real(lmo_checksum_real(lmo_checksum_real(hash, p.a), p.b), p.c);
}

/* A setting that a later release adds must enter only when it is not at its default. */
uint64_t lmo_norm_fingerprint(const lmo_norm *norm)
{
    const int64_t count = norm->list ? norm->list->count : 0;
    const int64_t integers[] = {norm->class->tag, norm->dimension, norm->rows,
                                norm->cols,       norm->method,    count};
    const double reals[] = {norm->radius, norm->scaling, norm->p, norm->tolerance};
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof integers / sizeof *integers; i++)
        hash = lmo_checksum_integer(hash, integers[i]);
    for (size_t i = 0; i < sizeof reals / sizeof *reals; i++)
        hash = lmo_checksum_real(hash, reals[i]);
    if (norm->method == LMO_POLAR_MUON) {
        const lmo_iteration muon = lmo_muon_iteration();
        const uint64_t own = hash_iteration(hash, &norm->iteration);
        hash = own == hash_iteration(hash, &muon) ? hash : own;
    }
    for (int64_t i = 0; i < count; i++) {
        const lmo_norm_block block = norm->list->blocks[i];
        hash = lmo_checksum_integer(hash, block.size);
        hash = lmo_checksum_integer(hash, (int64_t)lmo_norm_fingerprint(block.norm));
    }
    return hash;
}

lmo_status lmo_norm_steepest(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                             double *duals)
{
    if (gradients.rows == 0)
        return LMO_OK;
    LMO_TRY(norm->class->steepest(norm, gradients, units, duals));
    const double radius = norm->radius * norm->scaling;
    if (radius != 1) {
        lmo_blend(lmo_context_of(norm), units, radius, units, 0, units);
        for (int64_t i = 0; i < gradients.rows; i++)
            duals[i] *= radius;
    }
    return LMO_OK;
}

bool lmo_norm_takes_batches(const lmo_norm *norm, int64_t cols)
{
    bool takes = norm->class->steepest_of_batch && cols <= LMO_BATCH_NUMBERS;
    /* Each level of nesting would take a batch's room on the stack. */
    for (int64_t i = 0; takes && norm->list && i < norm->list->count; i++)
        takes = norm->list->depth == 1 && norm->list->blocks[i].norm->class->steepest_of_batch;
    return takes;
}

void lmo_norm_steepest_of_batch(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                                double *duals)
{
    const lmo_context *context = lmo_context_of(norm);
    norm->class->steepest_of_batch(norm, gradients, units, duals);
    const double radius = norm->radius * norm->scaling;
    if (radius != 1) {
        LMO_LOOPS(lmo_rows_loops, context, units.dtype)->blend(units, radius, units, 0, units);
        for (int64_t i = 0; i < gradients.rows; i++)
            duals[i] *= radius;
    }
}

lmo_status lmo_norm_measure(const lmo_norm *norm, lmo_side side, lmo_array points, double *lengths)
{
    LMO_TRY(norm->class->measure(norm, side, points, lengths));
    const double radius = norm->radius * norm->scaling;
    for (int64_t i = 0; i < points.rows; i++)
        lengths[i] = side == LMO_DUAL ? lengths[i] * radius : lengths[i] / radius;
    return LMO_OK;
}
