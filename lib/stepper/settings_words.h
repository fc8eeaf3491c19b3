/* Settings as the words of a checkpoint. One description of them serves writing and comparing. */
#ifndef LMO_STEPPER_SETTINGS_WORDS_H
#define LMO_STEPPER_SETTINGS_WORDS_H

#include "base/sections.h"
#include "stepper/stepper.h"

/* Each call below takes the next word. It writes the setting there; or, if `compares`, it records
 * the first difference in `status` and the context's message. */
typedef struct lmo_cursor {
    lmo_context *context;
    lmo_word *next;
    bool compares;
    lmo_status status;
} lmo_cursor;

void lmo_match_integer(lmo_cursor *self, const char *name, int64_t own);
void lmo_match_real(lmo_cursor *self, const char *name, double own);
/* `names` has one for each value, and ends with NULL. */
void lmo_match_choice(lmo_cursor *self, const char *name, const char *const *names, int64_t own);
void lmo_match_flag(lmo_cursor *self, const char *name, bool own);
void lmo_match_hash(lmo_cursor *self, const char *name, uint64_t own);

#define LMO_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The places of some of a stepper's settings, and their number. */
enum {
    LMO_COUNT_WORD = 0,
    LMO_DIMENSION_WORD = 1,
    LMO_BITS_WORD = 2,
    LMO_PLANNED_WORD = 3,
    LMO_MOMENTUM_WORD = 18,
    LMO_RULE_WORD = 21,
    LMO_S_INIT_WORD = 22,
    LMO_SETTINGS_WORDS = 26
};

void lmo_match_settings(lmo_cursor *self, const lmo_stepper *stepper);

/* A hash of the settings, the stopping rules, the seed and the step. */
uint64_t lmo_stepper_fingerprint(const lmo_stepper *stepper);

#endif
