#include "stepper/settings_words.h"

#include "base/checksum.h"
#include "norm/norm.h"
#include "particles/particles.h"

#include <inttypes.h>
#include <math.h>

/* Whether there is a first difference to report. */
static bool differs(lmo_cursor *self, lmo_word own, lmo_word *saved)
{
    if (!self->compares)
        *self->next = own;
    *saved = *self->next++;
    return saved->integer != own.integer && self->status == LMO_OK;
}

void lmo_match_integer(lmo_cursor *self, const char *name, int64_t own)
{
    lmo_word saved;
    if (differs(self, (lmo_word){.integer = own}, &saved))
        self->status =
            LMO_REFUSE(self->context, "%s is %" PRId64 " in the checkpoint and %" PRId64 " here",
                       name, saved.integer, own);
}

void lmo_match_real(lmo_cursor *self, const char *name, double own)
{
    lmo_word saved;
    if (!differs(self, (lmo_word){.real = own + 0}, &saved)) /* -0 is stored as 0 */
        return;
    const int digits = fabs(saved.real - own) > 1e-5 * fabs(own) ? 6 : 17;
    self->status = LMO_REFUSE(self->context, "%s is %.*g in the checkpoint and %.*g here", name,
                              digits, saved.real, digits, own);
}

void lmo_match_choice(lmo_cursor *self, const char *name, const char *const *names, int64_t own)
{
    lmo_word saved;
    if (!differs(self, (lmo_word){.integer = own}, &saved))
        return;
    int64_t index = 0;
    while (names[index] && index != saved.integer)
        index++;
    self->status = LMO_REFUSE(self->context, "%s is %s in the checkpoint and %s here", name,
                              names[index] ? names[index] : "unknown", names[own]);
}

void lmo_match_flag(lmo_cursor *self, const char *name, bool own)
{
    lmo_match_choice(self, name, LMO_NAMES("off", "on"), own);
}

void lmo_match_hash(lmo_cursor *self, const char *name, uint64_t own)
{
    lmo_word saved;
    if (differs(self, (lmo_word){.integer = (int64_t)own}, &saved))
        self->status = LMO_REFUSE(self->context, "the checkpoint's run differs in %s", name);
}

static uint64_t hash_of_bounds(lmo_array bounds)
{
    uint64_t hash = 0;
    for (int64_t i = 0; i < lmo_array_count(bounds); i++)
        hash = lmo_checksum_real(hash, lmo_array_get(bounds, 0, i));
    return hash;
}

void lmo_match_settings(lmo_cursor *self, const lmo_stepper *stepper)
{
    static const char *const ramp_names[LMO_SETTING_COUNT][4] = {
        {"the step size", "the step size's schedule", "the last step size",
         "the length of the step size's schedule"},
        {"the temperature", "the temperature's schedule", "the last temperature",
         "the length of the temperature's schedule"},
        {"the injected noise", "the injected noise's schedule", "the last injected noise",
         "the length of the injected noise's schedule"},
    };
    const char *rule_names[LMO_RULE_COUNT + 1] = {0};
    for (int rule = 0; rule < LMO_RULE_COUNT; rule++)
        rule_names[rule] = lmo_rules[rule].name;
    const lmo_array positions = stepper->particles->measure.positions;
    const lmo_settings *settings = &stepper->settings;
    lmo_match_integer(self, "the number of particles", lmo_all_rows(stepper->particles->measure));
    lmo_match_integer(self, "the dimension", positions.cols);
    lmo_match_integer(self, "the precision, in bits,",
                      8 * (int64_t)lmo_dtype_size(positions.dtype));
    lmo_match_integer(self, "the automatic stepper's number of steps", settings->planned_steps);
    lmo_match_hash(self, "the norm", lmo_norm_fingerprint(stepper->norm));
    lmo_match_integer(self, "tau", settings->tau);
    for (int setting = 0; setting < LMO_SETTING_COUNT; setting++) {
        const lmo_ramp ramp = settings->ramps[setting];
        lmo_match_real(self, ramp_names[setting][0], ramp.first);
        lmo_match_choice(self, ramp_names[setting][1],
                         LMO_NAMES("constant", "linear", "geometric", "cosine"), ramp.schedule);
        lmo_match_real(self, ramp_names[setting][2], ramp.last);
        lmo_match_integer(self, ramp_names[setting][3], ramp.steps);
    }
    const bool is_restored = self->compares && settings->momentum_is_derived &&
                             self->next->real > 0 && self->next->real < 1;
    lmo_match_real(self, "the momentum", is_restored ? self->next->real : settings->momentum);
    lmo_match_flag(self, "Nesterov's rule", settings->nesterov);
    lmo_match_real(self, "the weight decay", settings->weight_decay);
    lmo_match_choice(self, "the adaptive rule", rule_names, lmo_stepper_rule(stepper));
    lmo_match_real(self, "the adaptive rule's s_init", settings->s_init);
    lmo_match_flag(self, "annealing", settings->annealing);
    lmo_match_choice(self, "the drift", LMO_NAMES("plain", "score-corrected", "deterministic"),
                     settings->drift);
    lmo_match_hash(self, "the bounds", hash_of_bounds(stepper->bounds));
}

uint64_t lmo_stepper_fingerprint(const lmo_stepper *stepper)
{
    lmo_word words[LMO_SETTINGS_WORDS + 2 + LMO_STOPPING_RULE_COUNT];
    lmo_cursor self = {.next = words};
    lmo_match_settings(&self, stepper);
    lmo_match_hash(&self, "the seed", stepper->settings.seed);
    lmo_match_integer(&self, "the step", stepper->progress.step);
    for (int rule = 0; rule < LMO_STOPPING_RULE_COUNT; rule++)
        lmo_match_real(&self, "a threshold", stepper->thresholds[rule]);
    return lmo_checksum(0, words, sizeof words);
}
