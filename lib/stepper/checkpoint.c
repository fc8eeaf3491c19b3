/* A checkpoint is a header, the arrays that have a row for each particle, and a checksum. */
#include <lmo/checkpoint.h>

#include "base/checksum.h"
#include "base/context.h"
#include "base/file.h"
#include "particles/particles.h"
#include "stepper/checkpoint_header.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    POSITIONS,
    WEIGHTS,
    MOMENTA,
    ACCUMULATORS,
    ARRAY_COUNT
};

/* In the order stored. One whose setting is off has no elements. */
typedef struct body {
    lmo_array arrays[ARRAY_COUNT];
} body;

static body body_of(const lmo_stepper *stepper)
{
    const lmo_measure measure = stepper->particles->measure;
    return (body){{measure.positions, lmo_vector_f64(measure.weights, measure.positions.rows),
                   stepper->momenta.present, stepper->accumulators.present}};
}

int64_t lmo_stepper_checkpoint_size(const lmo_stepper *stepper)
{
    if (!stepper)
        return 0;
    const body own = body_of(stepper);
    size_t size = LMO_HEADER_BYTES + sizeof(uint64_t);
    for (int a = 0; a < ARRAY_COUNT; a++)
        size += lmo_array_bytes(own.arrays[a]);
    return (int64_t)size;
}

/* Copies the elements of an array of this shape, to or from little-endian order. */
static void copy_little_endian(unsigned char *to, const unsigned char *from, lmo_array shape)
{
    const size_t reversal = BYTE_ORDER == LITTLE_ENDIAN ? 0 : lmo_dtype_size(shape.dtype) - 1;
    const size_t count = lmo_array_bytes(shape);
    for (size_t i = 0; i < count; i++)
        to[i] = from[i ^ reversal];
}

static uint64_t closing_checksum(const unsigned char *bytes, int64_t size)
{
    return htole64(lmo_checksum(0, bytes, (size_t)size - sizeof(uint64_t)));
}

static lmo_status encode(const lmo_stepper *stepper, unsigned char *bytes)
{
    lmo_measure refreshed;
    LMO_TRY(lmo_particles_measure(stepper->particles, &refreshed));
    const int64_t size = lmo_stepper_checkpoint_size(stepper);
    const body own = body_of(stepper);
    lmo_header_write(stepper, size, bytes);
    unsigned char *next = bytes + LMO_HEADER_BYTES;
    for (int a = 0; a < ARRAY_COUNT; a++) {
        copy_little_endian(next, own.arrays[a].data, own.arrays[a]);
        next += lmo_array_bytes(own.arrays[a]);
    }
    const uint64_t checksum = closing_checksum(bytes, size);
    memcpy(next, &checksum, sizeof checksum);
    return LMO_OK;
}

static lmo_status check_body(lmo_context *context, const body *saved)
{
    static const char *const names[] = {"the checkpoint's array of positions",
                                        "the checkpoint's array of weights",
                                        "the checkpoint's momentum", "the checkpoint's S"};
    for (int a = 0; a < ARRAY_COUNT; a++)
        if (saved->arrays[a].data)
            LMO_TRY(lmo_check_finite(context, saved->arrays[a], LMO_ERROR_FORMAT, names[a]));
    const lmo_array weights = saved->arrays[WEIGHTS];
    const lmo_array accumulators = saved->arrays[ACCUMULATORS];
    for (int64_t i = 0; i < weights.rows; i++)
        if (lmo_array_get(weights, i, 0) < 0 ||
            (accumulators.data && lmo_array_get(accumulators, i, 0) <= 0))
            return LMO_FAIL(context, LMO_ERROR_FORMAT,
                            "the checkpoint has an impossible weight or S in row %" PRId64, i);
    if (!(fabs(lmo_total(context, weights.data, weights.rows) - 1) < 1e-9))
        return LMO_FAIL(context, LMO_ERROR_FORMAT, "the checkpoint's weights do not sum to 1");
    return LMO_OK;
}

/* Reads past the header only if `size` is right for this stepper. */
static lmo_status decode(lmo_scratch *scratch, const lmo_stepper *stepper,
                         const unsigned char *bytes, int64_t size, lmo_resumption *state,
                         body *saved)
{
    lmo_context *context = scratch->context;
    LMO_TRY(lmo_header_read(stepper, size, bytes, state));
    if (size != lmo_stepper_checkpoint_size(stepper))
        return LMO_FAIL(context, LMO_ERROR_FORMAT,
                        "the checkpoint's size does not fit its settings");
    const uint64_t checksum = closing_checksum(bytes, size);
    if (memcmp(bytes + size - sizeof checksum, &checksum, sizeof checksum) != 0)
        return LMO_FAIL(context, LMO_ERROR_FORMAT,
                        "the checkpoint is damaged: it fails its checksum");
    *saved = body_of(stepper);
    const unsigned char *next = bytes + LMO_HEADER_BYTES;
    for (lmo_array *array = saved->arrays; array < saved->arrays + ARRAY_COUNT; array++) {
        if (!array->data)
            continue;
        *array = lmo_scratch_take_like(scratch, *array);
        LMO_TRY(scratch->status);
        copy_little_endian(array->data, next, *array);
        next += lmo_array_bytes(*array);
    }
    return check_body(context, saved);
}

static lmo_status restore(lmo_stepper *stepper, const unsigned char *bytes, int64_t size)
{
    lmo_context *context = lmo_context_of(stepper);
    LMO_SCRATCH(scratch, context);
    lmo_resumption state;
    body saved;
    LMO_TRY(decode(&scratch, stepper, bytes, size, &state, &saved));
    const body own = body_of(stepper);
    lmo_particles_move(stepper->particles, saved.arrays[POSITIONS]);
    for (int a = WEIGHTS; a < ARRAY_COUNT; a++)
        if (own.arrays[a].data)
            lmo_array_copy(context, own.arrays[a], saved.arrays[a]);
    stepper->settings.seed = state.seed;
    stepper->progress = state.progress;
    stepper->plan = state.plan;
    stepper->objective_serial = 0;
    return LMO_OK;
}

static lmo_status check_arguments(const lmo_stepper *stepper, const void *place, const char *name)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    LMO_TRY(lmo_check_self(stepper->particles, "the stepper's particles"));
    return lmo_check_pointer(lmo_context_of(stepper), place, name);
}

lmo_status lmo_stepper_save(const lmo_stepper *stepper, void *buffer, int64_t capacity)
{
    LMO_TRY(check_arguments(stepper, buffer, "buffer"));
    LMO_TRY(lmo_check_range(lmo_context_of(stepper), capacity, lmo_stepper_checkpoint_size(stepper),
                            INT64_MAX, "capacity"));
    return encode(stepper, buffer);
}

lmo_status lmo_stepper_load(lmo_stepper *stepper, const void *buffer, int64_t size)
{
    LMO_TRY(check_arguments(stepper, buffer, "buffer"));
    LMO_TRY(lmo_check_range(lmo_context_of(stepper), size, 0, INT64_MAX, "size"));
    return restore(stepper, buffer, size);
}

lmo_status lmo_stepper_save_file(const lmo_stepper *stepper, const char *path)
{
    LMO_TRY(check_arguments(stepper, path, "path"));
    const int64_t size = lmo_stepper_checkpoint_size(stepper);
    LMO_SCRATCH(scratch, lmo_context_of(stepper));
    unsigned char *bytes = lmo_scratch_take(&scratch, size, 1);
    LMO_TRY(scratch.status);
    LMO_TRY(encode(stepper, bytes));
    return lmo_replace_file(scratch.context, path, bytes, size);
}

lmo_status lmo_stepper_load_file(lmo_stepper *stepper, const char *path)
{
    LMO_TRY(check_arguments(stepper, path, "path"));
    const int64_t capacity = lmo_stepper_checkpoint_size(stepper);
    lmo_context *context = lmo_context_of(stepper);
    LMO_SCRATCH(scratch, context);
    unsigned char *bytes = lmo_scratch_take(&scratch, capacity, 1);
    LMO_TRY(scratch.status);
    int64_t size;
    LMO_TRY(lmo_read_file(context, path, bytes, capacity, &size));
    const lmo_status status = restore(stepper, bytes, size);
    return status == LMO_OK ? LMO_OK : LMO_FAIL(context, status, "%s: %s", path, context->message);
}
