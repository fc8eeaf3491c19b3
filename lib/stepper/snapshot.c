#include "stepper/snapshot.h"

#include "particles/particles.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const lmo_format lmo_checkpoint_format = {
    {'\x89', 'L', 'M', 'O', '\r', '\n', '\x1a', '\n'}, 2, "checkpoint"};

enum {
    POSITIONS,
    WEIGHTS,
    MOMENTA,
    RULE_STATE,
    START,
    PER_PARTICLE, /* the arrays so far have a row for each particle */
    EXTENT = PER_PARTICLE,
    ARRAY_COUNT
};

static const struct {
    const char *tag, *name;
} labels[ARRAY_COUNT] = {
    {"points", "the checkpoint's array of positions"},
    {"weights", "the checkpoint's array of weights"},
    {"momentum", "the checkpoint's momentum"},
    {"rule", "the checkpoint's S"},
    {"start", "the checkpoint's start"},
    {"extent", "the checkpoint's extent of the target"},
};

/* This rank's rows. One whose setting is off is left out. */
static lmo_array own_array(const lmo_stepper *stepper, int which)
{
    const lmo_measure measure = stepper->particles->measure;
    return (lmo_array[]){
        measure.positions,        lmo_vector_f64(measure.weights, measure.positions.rows),
        stepper->momenta.present, stepper->rule_state.present,
        stepper->start,           stepper->extent}[which];
}

/* One description of the words serves both directions. */
static void carry(lmo_word **next, void *number, bool reading)
{
    memcpy(reading ? number : *next, reading ? (void *)*next : number, sizeof **next);
    ++*next;
}

static void carry_progress(lmo_word *next, uint64_t *seed, lmo_progress *progress, bool reading)
{
    carry(&next, seed, reading);
    carry(&next, &progress->step, reading);
    carry(&next, &progress->clock, reading);
    carry(&next, &progress->accumulator, reading);
}

/* False for a phase of no known kind. */
static bool carry_plan(lmo_word *next, lmo_word *phase_words, lmo_plan *plan, bool reading)
{
    double *numbers[] = {&plan->scales.target_size,   &plan->scales.spread,
                         &plan->scales.detail,        &plan->scales.reach,
                         &plan->scales.gradient_unit, &plan->opening_value,
                         &plan->recent_value};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        carry(&next, numbers[i], reading);
    next = phase_words;
    for (lmo_phase *phase = plan->phases; phase < plan->phases + plan->phase_count; phase++) {
        uint64_t objective = phase->objective, rule = phase->rule;
        carry(&next, &objective, reading);
        carry(&next, &rule, reading);
        if (objective > LMO_FOLLOW_SURROGATE || rule >= LMO_RULE_COUNT)
            return false;
        phase->objective = (lmo_phase_objective)objective;
        phase->rule = (lmo_rule_kind)rule;
        carry(&next, &phase->end, reading);
        carry(&next, &phase->decay_start, reading);
        carry(&next, &phase->first_floor, reading);
        carry(&next, &phase->last_floor, reading);
        carry(&next, &phase->ceiling, reading);
        carry(&next, &phase->gradient_unit, reading);
    }
    return true;
}

void lmo_snapshot_put_progress(lmo_snapshot *self, uint64_t seed, lmo_progress progress,
                               bool with_plan)
{
    carry_progress(self->progress, &seed, &progress, false);
    lmo_sections_put(&self->sections, "progress", lmo_words(self->progress, 1, 4));
    if (!with_plan)
        return;
    carry_plan(self->plan, self->phases, &progress.plan, false);
    lmo_sections_put(&self->sections, "plan", lmo_words(self->plan, 1, 7));
    lmo_sections_put(&self->sections, "phases",
                     lmo_words(self->phases, progress.plan.phase_count, 8));
}

void lmo_snapshot_outline(const lmo_stepper *stepper, lmo_snapshot *out)
{
    out->sections.count = 0;
    lmo_match_settings(&(lmo_cursor){.next = out->settings}, stepper);
    lmo_sections_put(&out->sections, "settings", lmo_words(out->settings, 1, LMO_SETTINGS_WORDS));
    lmo_snapshot_put_progress(out, stepper->settings.seed, stepper->progress,
                              lmo_stepper_is_automatic(stepper));
    lmo_sections_put(&out->sections, "state", stepper->objective_state.present);
    for (int a = 0; a < ARRAY_COUNT; a++) {
        lmo_array shape = own_array(stepper, a);
        if (a < PER_PARTICLE)
            shape.rows = lmo_all_rows(stepper->particles->measure);
        lmo_sections_put(&out->sections, labels[a].tag, shape);
    }
}

lmo_status lmo_snapshot_take(lmo_scratch *scratch, const lmo_stepper *stepper, lmo_snapshot *out)
{
    lmo_measure measure;
    LMO_TRY(lmo_particles_measure(stepper->particles, &measure));
    lmo_snapshot_outline(stepper, out);
    for (int a = 0; a < PER_PARTICLE; a++) {
        lmo_array all = own_array(stepper, a);
        if (all.data)
            LMO_TRY(lmo_team_collect(measure.team, scratch, all, &all));
        lmo_sections_put(&out->sections, labels[a].tag, all);
    }
    return LMO_OK;
}

static bool is_length(double x)
{
    return x >= 0 && isfinite(x);
}

static bool is_sound_plan(const lmo_plan *plan)
{
    for (int p = 0; p < plan->phase_count; p++) {
        const lmo_phase *phase = &plan->phases[p];
        const bool has_objective =
            phase->objective == LMO_FOLLOW_OBJECTIVE || isfinite(plan->scales.reach);
        if (!(lmo_rules[phase->rule].is_automatic && has_objective &&
              phase->decay_start >= lmo_plan_phase_begin(plan, p) &&
              phase->end >= phase->decay_start && is_length(phase->first_floor) &&
              is_length(phase->last_floor) && phase->ceiling >= 0 &&
              is_length(phase->gradient_unit)))
            return false;
    }
    return is_length(plan->scales.spread) && plan->scales.spread > 0;
}

/* False for a state that no run can reach: a right checksum does not show that this library wrote
 * the numbers. */
static bool read_progress(const lmo_stepper *stepper, const lmo_sections *saved, uint64_t *seed,
                          lmo_progress *progress)
{
    *progress = stepper->progress;
    carry_progress(lmo_sections_get(saved, "progress").data, seed, progress, true);
    if (lmo_stepper_is_automatic(stepper)) {
        const lmo_array phases = lmo_sections_get(saved, "phases");
        progress->plan = (lmo_plan){.phase_count = (int)phases.rows};
        if (!carry_plan(lmo_sections_get(saved, "plan").data, phases.data, &progress->plan, true) ||
            !is_sound_plan(&progress->plan))
            return false;
    }
    return progress->step >= 0 && progress->step < INT64_MAX / 2 && progress->clock >= 0 &&
           is_length(progress->accumulator) &&
           (progress->accumulator > 0 || stepper->settings.s_init == 0);
}

static lmo_status check_shapes(const lmo_stepper *stepper, const lmo_sections *saved)
{
    lmo_context *context = lmo_context_of(stepper);
    lmo_snapshot own;
    lmo_snapshot_outline(stepper, &own);
    for (int s = 0; s < own.sections.count; s++) {
        char tag[sizeof own.sections.tags[s] + 1] = {0};
        memcpy(tag, own.sections.tags[s], sizeof own.sections.tags[s]);
        lmo_array model = own.sections.arrays[s], found = lmo_sections_get(saved, tag);
        if ((strcmp(tag, "state") == 0 && found.rows >= LMO_LEAST_STATE) ||
            (strcmp(tag, "phases") == 0 && found.rows > 0 && found.rows <= LMO_MAX_PHASES))
            model.rows = found.rows;
        LMO_TRY(lmo_sections_require(context, &lmo_checkpoint_format, saved, tag, model, &found));
        if (s == 0) { /* the settings, a difference in which would explain any other shape */
            lmo_cursor cursor = {context, found.data, true, LMO_OK};
            lmo_match_settings(&cursor, stepper);
            LMO_TRY(cursor.status);
        }
    }
    return LMO_OK;
}

static lmo_status check_arrays(const lmo_stepper *stepper, const lmo_sections *saved)
{
    lmo_context *context = lmo_context_of(stepper);
    for (int a = 0; a < ARRAY_COUNT; a++)
        if (own_array(stepper, a).data)
            LMO_TRY(lmo_check_finite(context, lmo_sections_get(saved, labels[a].tag),
                                     LMO_ERROR_FORMAT, labels[a].name));
    LMO_TRY(lmo_check_finite(context, lmo_sections_get(saved, "state"), LMO_ERROR_FORMAT,
                             "the checkpoint's state of the objective"));
    const lmo_array weights = lmo_sections_get(saved, labels[WEIGHTS].tag);
    const lmo_array rule = lmo_sections_get(saved, labels[RULE_STATE].tag);
    for (int64_t i = 0; i < weights.rows; i++)
        if (lmo_array_get(weights, i, 0) < 0 ||
            (stepper->rule_state.present.data &&
             lmo_array_get(rule, i, 0) < stepper->settings.s_init))
            return LMO_FAIL(context, LMO_ERROR_FORMAT,
                            "the checkpoint has an impossible weight or S in row %" PRId64, i);
    if (!(fabs(lmo_total(context, weights.data, weights.rows) - 1) < 1e-9))
        return LMO_FAIL(context, LMO_ERROR_FORMAT, "the checkpoint's weights do not sum to 1");
    return LMO_OK;
}

lmo_status lmo_snapshot_check(lmo_stepper *stepper, const lmo_sections *saved)
{
    lmo_context *context = lmo_context_of(stepper);
    LMO_TRY(check_shapes(stepper, saved));
    uint64_t seed;
    lmo_progress progress;
    if (!read_progress(stepper, saved, &seed, &progress))
        return LMO_FAIL(context, LMO_ERROR_FORMAT,
                        "the checkpoint holds a state that no run can reach");
    LMO_TRY(check_arrays(stepper, saved));
    return lmo_stepper_reserve_state(stepper, lmo_sections_get(saved, "state").rows);
}

void lmo_snapshot_restore(lmo_stepper *stepper, const lmo_sections *saved)
{
    lmo_context *context = lmo_context_of(stepper);
    const lmo_team *team = stepper->particles->measure.team;
    for (int a = 0; a < ARRAY_COUNT; a++) {
        if (!own_array(stepper, a).data)
            continue;
        lmo_array rows = lmo_sections_get(saved, labels[a].tag);
        if (a < PER_PARTICLE)
            rows = lmo_team_own_rows(team, rows);
        if (a == POSITIONS)
            lmo_particles_move(stepper->particles, rows);
        else
            lmo_array_copy(context, own_array(stepper, a), rows);
    }
    lmo_array_copy(context, stepper->objective_state.next, lmo_sections_get(saved, "state"));
    lmo_double_buffer_swap(&stepper->objective_state);
    lmo_progress progress;
    read_progress(stepper, saved, &stepper->settings.seed, &progress);
    stepper->progress = progress;
    stepper->settings.momentum =
        lmo_array_get(lmo_sections_get(saved, "settings"), 0, LMO_MOMENTUM_WORD);
    stepper->objective_serial = 0;
}
