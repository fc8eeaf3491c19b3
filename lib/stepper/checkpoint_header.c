/* One description of the header's words serves both writing and reading. */
#include "stepper/checkpoint_header.h"

#include "base/checksum.h"
#include "norm/norm.h"
#include "particles/particles.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MAGIC_WORD,
    VERSION_WORD,
    SIZE_WORD,
    FIRST_FIELD,
    CHECKSUM_WORD = LMO_HEADER_BYTES / 8 - 1
};
enum {
    VERSION = 1
};
static const char magic[8] = {'\x89', 'L', 'M', 'O', '\r', '\n', '\x1a', '\n'};

typedef struct cursor {
    lmo_context *context;
    uint64_t words[LMO_HEADER_BYTES / 8]; /* little-endian */
    int next;
    bool reading;
    lmo_status status; /* of the first difference */
} cursor;

/* Writes the eight bytes of a number, or reads them. */
static void carry(cursor *self, void *number)
{
    uint64_t word = le64toh(self->words[self->next]);
    if (self->reading)
        memcpy(number, &word, sizeof word);
    else
        memcpy(&word, number, sizeof word);
    self->words[self->next++] = htole64(word);
}

/* These write a setting, or compare it. */
static void match_integer(cursor *self, const char *name, int64_t own)
{
    int64_t saved = own;
    carry(self, &saved);
    if (saved != own && self->status == LMO_OK)
        self->status =
            LMO_REFUSE(self->context, "%s is %" PRId64 " in the checkpoint and %" PRId64 " here",
                       name, saved, own);
}

static void match_real(cursor *self, const char *name, double own)
{
    double saved = own + 0; /* a setting of -0 is stored as 0 */
    carry(self, &saved);
    const int digits = fabs(saved - own) > 1e-5 * fabs(own) ? 6 : 17;
    if ((saved != own || !signbit(saved) != !signbit(own + 0)) && self->status == LMO_OK)
        self->status = LMO_REFUSE(self->context, "%s is %.*g in the checkpoint and %.*g here", name,
                                  digits, saved, digits, own);
}

static void match_settings(cursor *self, const lmo_stepper *stepper)
{
    static const char *const course_names[LMO_SETTING_COUNT][4] = {
        {"the step size", "the step size's schedule", "the last step size",
         "the length of the step size's schedule"},
        {"the temperature", "the temperature's schedule", "the last temperature",
         "the length of the temperature's schedule"},
        {"the injected noise", "the injected noise's schedule", "the last injected noise",
         "the length of the injected noise's schedule"},
    };
    const lmo_array positions = stepper->particles->measure.positions;
    const lmo_settings *settings = &stepper->settings;
    match_integer(self, "the number of particles", lmo_all_rows(stepper->particles->measure));
    match_integer(self, "the dimension", positions.cols);
    match_integer(self, "the precision, in bits,", 8 * (int64_t)lmo_dtype_size(positions.dtype));
    match_integer(self, "the automatic stepper's number of steps", settings->budget);
    match_integer(self, "the fingerprint of the norm",
                  (int64_t)lmo_norm_fingerprint(stepper->norm));
    match_integer(self, "tau", settings->tau);
    for (int setting = 0; setting < LMO_SETTING_COUNT; setting++) {
        match_real(self, course_names[setting][0], settings->courses[setting].first);
        match_integer(self, course_names[setting][1], settings->courses[setting].schedule);
        match_real(self, course_names[setting][2], settings->courses[setting].last);
        match_integer(self, course_names[setting][3], settings->courses[setting].steps);
    }
    match_real(self, "the momentum", settings->momentum);
    match_integer(self, "Nesterov's rule", settings->nesterov);
    match_real(self, "the weight decay", settings->weight_decay);
    match_integer(self, "the adaptive rule", settings->adaptivity);
    match_real(self, "the adaptive rule's s_init", settings->s_init);
    match_integer(self, "annealing", settings->annealing);
    match_integer(self, "the drift", settings->drift);
}

static void carry_course(cursor *self, lmo_course *course)
{
    int64_t schedule = course->schedule;
    carry(self, &course->first);
    carry(self, &schedule);
    carry(self, &course->last);
    carry(self, &course->steps);
    course->schedule =
        (uint64_t)schedule <= LMO_SCHEDULE_COSINE ? (lmo_schedule)schedule : LMO_SCHEDULE_MAX_ENUM;
}

static void carry_resumption(cursor *self, lmo_resumption *state)
{
    carry(self, &state->seed);
    carry(self, &state->progress.step);
    carry(self, &state->progress.clock);
    carry(self, &state->progress.accumulator);
    for (int i = 0; i < LMO_MAX_STATE; i++)
        carry(self, &state->progress.objective_state[i]);
    carry(self, &state->plan.scales.distance);
    carry(self, &state->plan.scales.spread);
    carry(self, &state->plan.scales.reach);
    carry_course(self, &state->plan.approach);
    carry_course(self, &state->plan.finish);
}

static uint64_t checksum_word(const cursor *self)
{
    return htole64(lmo_checksum(0, self->words, CHECKSUM_WORD * sizeof *self->words));
}

void lmo_header_write(const lmo_stepper *stepper, int64_t size, unsigned char *bytes)
{
    cursor self = {
        .words = {[VERSION_WORD] = htole64(VERSION), [SIZE_WORD] = htole64((uint64_t)size)},
        .next = FIRST_FIELD};
    memcpy(&self.words[MAGIC_WORD], magic, sizeof magic);
    match_settings(&self, stepper);
    carry_resumption(&self,
                     &(lmo_resumption){stepper->settings.seed, stepper->progress, stepper->plan});
    self.words[CHECKSUM_WORD] = checksum_word(&self);
    memcpy(bytes, self.words, sizeof self.words);
}

uint64_t lmo_stepper_fingerprint(const lmo_stepper *stepper)
{
    cursor self = {.words = {stepper->settings.seed, (uint64_t)stepper->progress.step}, .next = 2};
    match_settings(&self, stepper);
    for (int rule = 0; rule < LMO_STOPPING_RULE_COUNT; rule++)
        match_real(&self, "a threshold", stepper->thresholds[rule]);
    return checksum_word(&self);
}

static bool is_length(double x)
{
    return x >= 0 && isfinite(x);
}

static bool is_sound_course(lmo_course course)
{
    return course.schedule != LMO_SCHEDULE_MAX_ENUM && is_length(course.first) &&
           is_length(course.last) && course.steps >= 0;
}

/* A right checksum does not show that this library wrote the numbers. */
static bool is_sound(const lmo_resumption *state, lmo_adaptivity adaptivity)
{
    const lmo_progress *progress = &state->progress;
    for (int i = 0; i < LMO_MAX_STATE; i++)
        if (!isfinite(progress->objective_state[i]))
            return false;
    return progress->step >= 0 && progress->step < INT64_MAX / 2 && progress->clock >= 0 &&
           is_length(progress->accumulator) &&
           (progress->accumulator > 0 || adaptivity == LMO_ADAPTIVE_OFF) &&
           is_sound_course(state->plan.approach) && is_sound_course(state->plan.finish);
}

static lmo_status check_frame(cursor *self, int64_t size, const unsigned char *bytes)
{
    lmo_context *context = self->context;
    memcpy(self->words, bytes, size < LMO_HEADER_BYTES ? (size_t)size : LMO_HEADER_BYTES);
    if (memcmp(&self->words[MAGIC_WORD], magic, sizeof magic) != 0)
        return LMO_FAIL(context, LMO_ERROR_FORMAT, "this is not a liblmo checkpoint");
    const uint64_t version = le64toh(self->words[VERSION_WORD]);
    if (version > VERSION)
        return LMO_FAIL(context, LMO_ERROR_FORMAT,
                        "the checkpoint has format %" PRIu64
                        ", and this release reads up to %d; it is newer or damaged",
                        version, VERSION);
    if (size < LMO_HEADER_BYTES)
        return LMO_FAIL(context, LMO_ERROR_FORMAT,
                        "the checkpoint is cut short, at %" PRId64 " bytes", size);
    if (version != VERSION || self->words[CHECKSUM_WORD] != checksum_word(self))
        return LMO_FAIL(context, LMO_ERROR_FORMAT,
                        "the checkpoint is damaged: its header fails its checksum");
    const uint64_t stated = le64toh(self->words[SIZE_WORD]);
    if (stated != (uint64_t)size)
        return LMO_FAIL(context, LMO_ERROR_FORMAT,
                        "the checkpoint has %" PRId64 " bytes, and its header says %" PRIu64, size,
                        stated);
    return LMO_OK;
}

lmo_status lmo_header_read(const lmo_stepper *stepper, int64_t size, const unsigned char *bytes,
                           lmo_resumption *out)
{
    cursor self = {.context = lmo_context_of(stepper), .next = FIRST_FIELD, .reading = true};
    LMO_TRY(check_frame(&self, size, bytes));
    match_settings(&self, stepper);
    LMO_TRY(self.status);
    *out = (lmo_resumption){0};
    carry_resumption(&self, out);
    if (!is_sound(out, stepper->settings.adaptivity))
        return LMO_FAIL(self.context, LMO_ERROR_FORMAT,
                        "the checkpoint holds a state that no run can reach");
    return LMO_OK;
}
