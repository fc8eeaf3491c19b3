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

typedef struct contents {
    lmo_resumption state;
    body body;
} contents;

static lmo_team *team_of(const lmo_stepper *stepper)
{
    return stepper->particles->measure.team;
}

static body body_of(const lmo_stepper *stepper)
{
    const lmo_measure measure = stepper->particles->measure;
    return (body){{measure.positions, lmo_vector_f64(measure.weights, measure.positions.rows),
                   stepper->momenta.present, stepper->accumulators.present}};
}

/* The shapes for the particles of all ranks. The data only tells which arrays there are. */
static body stored_shapes(const lmo_stepper *stepper)
{
    body shapes = body_of(stepper);
    for (int a = 0; a < ARRAY_COUNT; a++)
        shapes.arrays[a].rows = lmo_all_rows(stepper->particles->measure);
    return shapes;
}

int64_t lmo_stepper_checkpoint_size(const lmo_stepper *stepper)
{
    if (!stepper)
        return 0;
    const body shapes = stored_shapes(stepper);
    size_t size = LMO_HEADER_BYTES + sizeof(uint64_t);
    for (int a = 0; a < ARRAY_COUNT; a++)
        size += lmo_array_bytes(shapes.arrays[a]);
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

static lmo_status collect(lmo_scratch *scratch, const lmo_stepper *stepper, body *all)
{
    lmo_measure measure;
    LMO_TRY(lmo_particles_measure(stepper->particles, &measure));
    *all = body_of(stepper);
    for (lmo_array *array = all->arrays; array < all->arrays + ARRAY_COUNT; array++)
        if (array->data)
            LMO_TRY(lmo_team_collect(measure.team, scratch, *array, array));
    return LMO_OK;
}

static void encode(const lmo_stepper *stepper, const body *all, unsigned char *bytes)
{
    const int64_t size = lmo_stepper_checkpoint_size(stepper);
    lmo_header_write(stepper, size, bytes);
    unsigned char *next = bytes + LMO_HEADER_BYTES;
    for (int a = 0; a < ARRAY_COUNT; a++) {
        copy_little_endian(next, all->arrays[a].data, all->arrays[a]);
        next += lmo_array_bytes(all->arrays[a]);
    }
    const uint64_t checksum = closing_checksum(bytes, size);
    memcpy(next, &checksum, sizeof checksum);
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
                         const unsigned char *bytes, int64_t size, contents *out)
{
    lmo_context *context = scratch->context;
    LMO_TRY(lmo_header_read(stepper, size, bytes, &out->state));
    if (size != lmo_stepper_checkpoint_size(stepper))
        return LMO_FAIL(context, LMO_ERROR_FORMAT,
                        "the checkpoint's size does not fit its settings");
    const uint64_t checksum = closing_checksum(bytes, size);
    if (memcmp(bytes + size - sizeof checksum, &checksum, sizeof checksum) != 0)
        return LMO_FAIL(context, LMO_ERROR_FORMAT,
                        "the checkpoint is damaged: it fails its checksum");
    body *saved = &out->body;
    *saved = stored_shapes(stepper);
    const unsigned char *next = bytes + LMO_HEADER_BYTES;
    for (lmo_array *array = saved->arrays; array < saved->arrays + ARRAY_COUNT; array++) {
        if (!array->data)
            continue;
        *array = lmo_scratch_take_like(scratch, *array);
        LMO_TRY(scratch->status);
        copy_little_endian(array->data, next, *array);
        next += lmo_array_bytes(*array);
    }
    LMO_TRY(check_body(context, saved));
    return lmo_team_check_same(team_of(stepper), checksum, "their checkpoints");
}

static void restore(lmo_stepper *stepper, const contents *saved)
{
    const body own = body_of(stepper);
    const lmo_array *all = saved->body.arrays;
    lmo_particles_move(stepper->particles, lmo_team_own_rows(team_of(stepper), all[POSITIONS]));
    for (int a = WEIGHTS; a < ARRAY_COUNT; a++)
        if (own.arrays[a].data)
            lmo_array_copy(lmo_context_of(stepper), own.arrays[a],
                           lmo_team_own_rows(team_of(stepper), all[a]));
    stepper->settings.seed = saved->state.seed;
    stepper->progress = saved->state.progress;
    stepper->plan = saved->state.plan;
    stepper->objective_serial = 0;
}

static lmo_status collect_for_buffer(lmo_scratch *scratch, const lmo_stepper *stepper,
                                     const void *buffer, int64_t capacity, body *all)
{
    LMO_TRY(lmo_check_pointer(scratch->context, buffer, "buffer"));
    LMO_TRY(lmo_check_range(scratch->context, capacity, lmo_stepper_checkpoint_size(stepper),
                            INT64_MAX, "capacity"));
    return collect(scratch, stepper, all);
}

static lmo_status decode_buffer(lmo_scratch *scratch, const lmo_stepper *stepper,
                                const void *buffer, int64_t size, contents *out)
{
    LMO_TRY(lmo_check_pointer(scratch->context, buffer, "buffer"));
    LMO_TRY(lmo_check_range(scratch->context, size, 0, INT64_MAX, "size"));
    return decode(scratch, stepper, buffer, size, out);
}

static lmo_status write_file(lmo_scratch *scratch, const lmo_stepper *stepper, const char *path)
{
    LMO_TRY(lmo_check_pointer(scratch->context, path, "path"));
    body all;
    LMO_TRY(collect(scratch, stepper, &all));
    if (team_of(stepper) && team_of(stepper)->collectives.rank > 0)
        return LMO_OK;
    const int64_t size = lmo_stepper_checkpoint_size(stepper);
    unsigned char *bytes = lmo_scratch_take(scratch, size, 1);
    LMO_TRY(scratch->status);
    encode(stepper, &all, bytes);
    return lmo_replace_file(scratch->context, path, bytes, size);
}

static lmo_status decode_file(lmo_scratch *scratch, const lmo_stepper *stepper, const char *path,
                              contents *out)
{
    lmo_context *context = scratch->context;
    LMO_TRY(lmo_check_pointer(context, path, "path"));
    const int64_t capacity = lmo_stepper_checkpoint_size(stepper);
    unsigned char *bytes = lmo_scratch_take(scratch, capacity, 1);
    LMO_TRY(scratch->status);
    int64_t size;
    LMO_TRY(lmo_read_file(context, path, bytes, capacity, &size));
    const lmo_status status = decode(scratch, stepper, bytes, size, out);
    return status == LMO_OK ? LMO_OK : LMO_FAIL(context, status, "%s: %s", path, context->message);
}

static lmo_status check_idle(const lmo_stepper *stepper)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    return lmo_check_self(stepper->particles, "the stepper's particles");
}

lmo_status lmo_stepper_save(const lmo_stepper *stepper, void *buffer, int64_t capacity)
{
    LMO_TRY(check_idle(stepper));
    LMO_SCRATCH(scratch, lmo_context_of(stepper));
    body all = {0};
    LMO_TRY(lmo_team_agree(team_of(stepper),
                           collect_for_buffer(&scratch, stepper, buffer, capacity, &all)));
    encode(stepper, &all, buffer);
    return LMO_OK;
}

lmo_status lmo_stepper_save_file(const lmo_stepper *stepper, const char *path)
{
    LMO_TRY(check_idle(stepper));
    LMO_SCRATCH(scratch, lmo_context_of(stepper));
    return lmo_team_agree(team_of(stepper), write_file(&scratch, stepper, path));
}

lmo_status lmo_stepper_load(lmo_stepper *stepper, const void *buffer, int64_t size)
{
    LMO_TRY(check_idle(stepper));
    LMO_SCRATCH(scratch, lmo_context_of(stepper));
    contents saved = {0};
    LMO_TRY(
        lmo_team_agree(team_of(stepper), decode_buffer(&scratch, stepper, buffer, size, &saved)));
    restore(stepper, &saved);
    return LMO_OK;
}

lmo_status lmo_stepper_load_file(lmo_stepper *stepper, const char *path)
{
    LMO_TRY(check_idle(stepper));
    LMO_SCRATCH(scratch, lmo_context_of(stepper));
    contents saved = {0};
    LMO_TRY(lmo_team_agree(team_of(stepper), decode_file(&scratch, stepper, path, &saved)));
    restore(stepper, &saved);
    return LMO_OK;
}
