/* A stepper's state as the sections of a checkpoint. docs/formats.md lists them. */
#ifndef LMO_STEPPER_SNAPSHOT_H
#define LMO_STEPPER_SNAPSHOT_H

#include "stepper/settings_words.h"

extern const lmo_format lmo_checkpoint_format;

/* The sections point into this struct, into the stepper and into working memory. */
typedef struct lmo_snapshot {
    lmo_sections sections;
    lmo_word settings[LMO_SETTINGS_WORDS], progress[4], plan[7], phases[LMO_MAX_PHASES * 8];
} lmo_snapshot;

/* Sections of the right shapes, of which those with a row for each particle must not be read. */
void lmo_snapshot_outline(const lmo_stepper *stepper, lmo_snapshot *out);
lmo_status lmo_snapshot_take(lmo_scratch *scratch, const lmo_stepper *stepper, lmo_snapshot *out);

/* Replaces the snapshot's account of the seed and the progress. */
void lmo_snapshot_put_progress(lmo_snapshot *self, uint64_t seed, lmo_progress progress,
                               bool with_plan);

/* Only sections that pass the check may be restored. The check changes nothing that can be seen. */
lmo_status lmo_snapshot_check(lmo_stepper *stepper, const lmo_sections *saved);
void lmo_snapshot_restore(lmo_stepper *stepper, const lmo_sections *saved);

/* Makes a snapshot for this stepper from the checked bytes of format 1. If `step` is not negative,
 * the stepper's own settings and that step replace the stored ones. */
lmo_status lmo_migrate_format_1(lmo_scratch *scratch, const lmo_stepper *stepper,
                                const unsigned char *bytes, int64_t size, int64_t step,
                                lmo_snapshot *out);

#endif
