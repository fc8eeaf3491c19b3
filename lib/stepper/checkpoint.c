/* Saving a stepper and loading it, in memory and in files. */
#include <lmo/checkpoint.h>

#include "base/context.h"
#include "particles/particles.h"
#include "stepper/snapshot.h"

#include <string.h>

static lmo_team *team_of(const lmo_stepper *stepper)
{
    return stepper->particles->measure.team;
}

int64_t lmo_stepper_checkpoint_size(const lmo_stepper *stepper)
{
    if (!stepper)
        return 0;
    lmo_snapshot outline;
    lmo_snapshot_outline(stepper, &outline);
    return lmo_sections_size(&outline.sections);
}

static lmo_status take_for_buffer(lmo_scratch *scratch, const lmo_stepper *stepper,
                                  const void *buffer, int64_t capacity, lmo_snapshot *out)
{
    LMO_TRY(lmo_check_pointer(scratch->context, buffer, "buffer"));
    LMO_TRY(lmo_check_range(scratch->context, capacity, lmo_stepper_checkpoint_size(stepper),
                            INT64_MAX, "capacity"));
    return lmo_snapshot_take(scratch, stepper, out);
}

static lmo_status write_file(lmo_scratch *scratch, const lmo_stepper *stepper, const char *path)
{
    LMO_TRY(lmo_check_pointer(scratch->context, path, "path"));
    lmo_snapshot snapshot;
    LMO_TRY(lmo_snapshot_take(scratch, stepper, &snapshot));
    if (team_of(stepper) && team_of(stepper)->collectives.rank > 0)
        return LMO_OK;
    return lmo_sections_write_file(scratch->context, &lmo_checkpoint_format, &snapshot.sections,
                                   path);
}

static lmo_status decode(lmo_scratch *scratch, lmo_stepper *stepper, const unsigned char *bytes,
                         int64_t size, lmo_snapshot *out)
{
    lmo_context *context = scratch->context;
    LMO_TRY(lmo_check_pointer(context, bytes, "buffer"));
    LMO_TRY(lmo_check_range(context, size, 0, INT64_MAX, "size"));
    int64_t version;
    LMO_TRY(lmo_format_check(context, &lmo_checkpoint_format, bytes, size, &version));
    uint64_t checksum;
    memcpy(&checksum, bytes + size - sizeof checksum, sizeof checksum);
    LMO_TRY(lmo_team_check_same(team_of(stepper), checksum, "their checkpoints"));
    LMO_TRY(version == 1 ? lmo_migrate_format_1(scratch, stepper, bytes, size, -1, out)
                         : lmo_sections_decode(scratch, &lmo_checkpoint_format, bytes, size,
                                               &out->sections));
    return lmo_snapshot_check(stepper, &out->sections);
}

static lmo_status decode_file(lmo_scratch *scratch, lmo_stepper *stepper, const char *path,
                              lmo_snapshot *out)
{
    lmo_context *context = scratch->context;
    LMO_TRY(lmo_check_pointer(context, path, "path"));
    unsigned char *bytes;
    int64_t size;
    LMO_TRY(lmo_format_read_file(scratch, &lmo_checkpoint_format, path, &bytes, &size));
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
    lmo_snapshot snapshot;
    LMO_TRY(lmo_team_agree(team_of(stepper),
                           take_for_buffer(&scratch, stepper, buffer, capacity, &snapshot)));
    lmo_sections_encode(&lmo_checkpoint_format, &snapshot.sections, buffer);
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
    lmo_snapshot saved;
    LMO_TRY(lmo_team_agree(team_of(stepper), decode(&scratch, stepper, buffer, size, &saved)));
    lmo_snapshot_restore(stepper, &saved.sections);
    return LMO_OK;
}

lmo_status lmo_stepper_load_file(lmo_stepper *stepper, const char *path)
{
    LMO_TRY(check_idle(stepper));
    LMO_SCRATCH(scratch, lmo_context_of(stepper));
    lmo_snapshot saved;
    LMO_TRY(lmo_team_agree(team_of(stepper), decode_file(&scratch, stepper, path, &saved)));
    lmo_snapshot_restore(stepper, &saved.sections);
    return LMO_OK;
}
