/* Fitting the smooth map of a match. Its steps are found on anchors, which summarise each cloud,
 * and judged by the energy distance between samples, which are the whole of all but huge clouds. */
#ifndef LMO_TASK_MATCH_FIT_H
#define LMO_TASK_MATCH_FIT_H

#include "reduce/reduce.h"
#include "task/match/frames.h"
#include "task/match/map.h"
#include "task/task.h"

enum {
    LMO_MOST_STEPS_A_BLUR = 4
};

/* A checkpoint holds these words as they are. */
typedef struct lmo_fit_progress {
    int64_t steps;  /* the alignment, and then one for each blur that was tried */
    int64_t misses; /* the last steps that gained little */
    int64_t is_done;
    int64_t bits;    /* of the working precision */
    double distance; /* in the frame */
} lmo_fit_progress;

/* A task's work. */
typedef struct lmo_fit {
    lmo_handle handle;
    lmo_task *task;
    lmo_frames frames;
    lmo_map *map;
    lmo_fit_progress progress;

    lmo_array rows;      /* of the source's sample, as given */
    bool are_rows_drawn; /* or else they are the whole, and borrowed */
    /* These are in the frame, and the source's move with each step. */
    lmo_measure sample, target_sample;
    lmo_measure anchors, target_anchors; /* chosen at first need */
    lmo_source_cache target_cache;
    double floor; /* the distance between two independent samples of these sizes */

    lmo_array points; /* all of the source, moved; made at first need after a step */
} lmo_fit;

/* The first surveys the data, and makes a fit with its frames the task's work. The second starts
 * from a map and progress that have been put in, or else from nothing. */
lmo_status lmo_fit_create(lmo_task *task, lmo_units units);
lmo_status lmo_fit_begin(lmo_fit *self);

/* The number of steps that it expects to try in all, which is no more than it has once it ends. */
int64_t lmo_fit_steps_planned(const lmo_fit *self);

/* Whether the clouds are much farther apart than noise would explain. */
bool lmo_fit_is_far(const lmo_fit *self);

/* Tries one more step. A failure changes nothing. */
lmo_status lmo_fit_step(lmo_fit *self);

/* The moved source, in the data's units and f64. The fit keeps it. */
lmo_status lmo_fit_points(lmo_fit *self, lmo_array *out);

/* The parts. The first is the energy distance from `points`, with the sample's weights and within
 * the frame's target bounds, less anything that rounding could explain. */
lmo_status lmo_fit_judge(lmo_fit *self, lmo_array frame, lmo_array points, double *distance);
int64_t lmo_fit_slices(const lmo_fit *self);
lmo_status lmo_choose_anchors(lmo_task *task, lmo_measure cloud, double begin, lmo_measure *out);

/* Its own sections of a checkpoint, which borrow its arrays, and the task's work from those. */
void lmo_fit_put_sections(lmo_fit *self, lmo_sections *sections);
lmo_status lmo_fit_restore(lmo_task *task, const lmo_sections *saved);

#endif
