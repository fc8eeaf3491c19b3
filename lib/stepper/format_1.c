/* Migration from checkpoint format 1: a header of 60 words, and then arrays without labels. */
#include "stepper/snapshot.h"

#include "base/integer.h"
#include "particles/particles.h"

#include <math.h>
#include <string.h>

enum {
    SETTINGS = 3,
    SEED = 28,
    STEP,
    CLOCK,
    GLOBAL_S,
    STATE,
    APPROACH = 51,
    FINISH = 55,
    HEADER_WORDS = 60
};

static lmo_ramp ramp_at(const lmo_word *words)
{
    return (lmo_ramp){LMO_SCHEDULE_GEOMETRIC, words[0].real, words[2].real,
                      lmo_max(0, words[3].integer)};
}

/* Release 1.0's automatic step was its plan's shortest over √S. */
static void turn_into_lengths(const lmo_word *header, lmo_array accumulators)
{
    const lmo_ramp approach = ramp_at(header + APPROACH), finish = ramp_at(header + FINISH);
    const int64_t step = lmo_max(1, header[STEP].integer) - 1;
    const double shortest = step < approach.steps ? lmo_ramp_at(approach, step)
                                                  : lmo_ramp_at(finish, step - approach.steps);
    for (int64_t i = 0; i < accumulators.rows; i++)
        lmo_array_set(accumulators, i, 0, shortest / sqrt(lmo_array_get(accumulators, i, 0)));
}

static lmo_status read_arrays(lmo_scratch *scratch, const lmo_word *header,
                              const unsigned char *next, int64_t size, lmo_array arrays[4])
{
    const lmo_word *settings = header + SETTINGS;
    const int64_t count = settings[LMO_COUNT_WORD].integer;
    const lmo_array points = {NULL, count, settings[LMO_DIMENSION_WORD].integer,
                              settings[LMO_BITS_WORD].integer == 32 ? LMO_F32 : LMO_F64};
    const lmo_array shapes[] = {points, lmo_vector_f64(NULL, count), points,
                                lmo_vector_f64(NULL, count)};
    const bool is_there[] = {true, true, settings[LMO_MOMENTUM_WORD].real > 0,
                             settings[LMO_RULE_WORD].integer == LMO_ADAPTIVE_PER_PARTICLE};
    const bool is_sane = count > 0 && points.cols > 0 && lmo_times(count, points.cols) <= size;
    for (int a = 0; is_sane && a < 4; a++)
        size -= is_there[a] ? (int64_t)lmo_array_bytes(shapes[a]) : 0;
    if (!is_sane || size != 0)
        return LMO_FAIL(scratch->context, LMO_ERROR_FORMAT,
                        "the checkpoint's size does not fit its settings");
    for (int a = 0; a < 4; a++)
        arrays[a] = is_there[a] ? lmo_take_stored_array(scratch, shapes[a], &next) : (lmo_array){0};
    return scratch->status;
}

lmo_status lmo_migrate_format_1(lmo_scratch *scratch, const lmo_stepper *stepper,
                                const unsigned char *bytes, int64_t size, int64_t step,
                                lmo_snapshot *out)
{
    const int64_t array_bytes = size - (HEADER_WORDS + 1) * (int64_t)sizeof(lmo_word);
    if (array_bytes <= 0)
        return LMO_FAIL(scratch->context, LMO_ERROR_FORMAT, "the checkpoint is cut short");
    lmo_word *header =
        lmo_take_stored_array(scratch, lmo_words(NULL, 1, HEADER_WORDS), &bytes).data;
    LMO_TRY(scratch->status);
    lmo_array arrays[4];
    LMO_TRY(read_arrays(scratch, header, bytes, array_bytes, arrays));

    /* What format 1 lacks comes from the stepper: the plan, and the target's extent. */
    LMO_TRY(lmo_snapshot_take(scratch, stepper, out));
    lmo_word *settings = header + SETTINGS;
    const bool was_automatic = settings[LMO_PLANNED_WORD].integer > 0;
    const bool is_automatic = lmo_stepper_is_automatic(stepper);
    if (was_automatic) {
        turn_into_lengths(header, arrays[3]);
        settings[LMO_RULE_WORD].integer = LMO_RULE_RPROP;
        settings[LMO_S_INIT_WORD].real = header[GLOBAL_S].real = 0;
    }
    if (step < 0) {
        memcpy(out->settings, settings, (SEED - SETTINGS) * sizeof *settings);
        out->settings[LMO_SETTINGS_WORDS - 1].integer = 0; /* there were no bounds */
    }
    lmo_progress progress = {step < 0 ? header[STEP].integer : step, header[CLOCK].real,
                             header[GLOBAL_S].real, stepper->progress.plan};
    if (is_automatic)
        progress.plan = lmo_automatic_plan(progress.plan.scales, stepper->settings.planned_steps);
    lmo_snapshot_put_progress(out, (uint64_t)header[SEED].integer, progress, is_automatic);

    lmo_sections *sections = &out->sections;
    lmo_sections_put(sections, "state", lmo_words(header + STATE, LMO_LEAST_STATE, 1));
    lmo_sections_put(sections, "points", arrays[0]);
    lmo_sections_put(sections, "start", arrays[0]);
    lmo_sections_put(sections, "weights", arrays[1]);
    lmo_sections_put(sections, "momentum", arrays[2]);
    if (was_automatic == is_automatic)
        lmo_sections_put(sections, "rule", arrays[3]);
    return LMO_OK;
}
