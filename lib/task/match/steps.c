/* The recipe of a match: the smoothest map that does the job. After an alignment it takes gradient
 * steps of size 1 on the Sinkhorn divergence, at a falling blur, and keeps those that pay. */
#include "task/match/fit.h"

#include "base/integer.h"
#include "objective/sinkhorn/transport.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    USUAL_STEPS = 8,
    MOST_STEPS = 16, /* down to a blur of 0.003 */
    MOST_STEPS_TO_BLUR = 32,
    MOST_MISSES = 2,
    MOST_EVALUATIONS = 100
};
#define FIRST_BLUR 0.4
/* The share of the distance that a step may leave: to be kept once only noise is left, and to be no
 * miss.
 */
#define PAYS (2.0 / 3)
#define GAINS 0.9
/* A step need not be exact, as it is judged by its result and the next one corrects it. */
#define TOLERANCE 3e-3
/* Once this share of the anchors' mass maps to itself, the blur is under their spacing. */
#define RESOLVED 0.8
/* Of the floor. Aligned clouds that are this close hold the same points, but for a stray or two. */
#define COPIES 0.01
/* The noise in the distance between two samples reaches about this many times its mean. */
#define NOISY_FLOORS 4
/* In the frame: about what the anchors themselves leave, however many the rows. */
#define ANCHORS_FLOOR 1e-3

static const lmo_task *task_of(const lmo_fit *self)
{
    return &self->survey->task->task;
}

/* In the frame; 0 if none is given. */
static double given_blur(const lmo_fit *self)
{
    return self->survey->task->blur / self->frames.size;
}

int64_t lmo_fit_steps_planned(const lmo_fit *self)
{
    const int64_t taken = self->progress.steps;
    const int64_t expected = self->progress.is_done ? taken : lmo_max(USUAL_STEPS, taken + 1);
    return lmo_task_has(task_of(self), LMO_TASK_STEPS)
               ? lmo_max(taken, lmo_min(expected, task_of(self)->settings.steps))
               : expected;
}

bool lmo_fit_is_far(const lmo_fit *self)
{
    return self->progress.distance > fmax(NOISY_FLOORS * self->floor, ANCHORS_FLOOR);
}

/* Whether a setting, and not the distance, says how far to go. */
static bool is_told(const lmo_fit *self)
{
    return given_blur(self) > 0 || lmo_task_has(task_of(self), LMO_TASK_STEPS);
}

/* The distance that sampling noise would leave. A step removes the noise that is coarser than its
 * blur, and the rest is in proportion to that, by a factor that was fitted, with a margin of a
 * third, to pairs of samples from one law. */
static double noise_left(const lmo_fit *self)
{
    const lmo_map *map = self->map;
    if (map->steps.rows == 0)
        return self->floor;
    const double dimension = (double)map->frame.cols;
    const double blur = lmo_map_step_at(map, map->steps.rows - 1).blur;
    return self->floor * blur * 1.1 * dimension / (dimension + 2);
}

static void forget_points(lmo_fit *self)
{
    free(self->points.data);
    self->points.data = NULL;
}

static lmo_status align(lmo_fit *self)
{
    lmo_context *context = lmo_context_of(self);
    LMO_SCRATCH(scratch, context);
    const lmo_array points = lmo_scratch_take_like(&scratch, self->sample.positions);
    LMO_TRY(scratch.status);
    const lmo_array frame = self->frames.aligned;
    lmo_frame_enter(context, frame, self->rows, points);
    double distance;
    LMO_TRY(lmo_fit_judge(self, frame, points, &distance));
    if (distance < self->progress.distance) {
        lmo_array_copy(context, self->map->frame, frame);
        lmo_array_copy(context, self->sample.positions, points);
        self->progress.distance = distance;
        forget_points(self);
    }
    self->progress.steps = 1;
    self->progress.is_done = self->progress.distance <= (is_told(self) ? 0 : COPIES * self->floor);
    return LMO_OK;
}

static lmo_status find_anchors(lmo_fit *self, lmo_measure sample, lmo_measure *anchors)
{
    if (anchors->weights)
        return LMO_OK;
    lmo_measure chosen = {0};
    const double done = (double)self->progress.steps / (double)lmo_fit_steps_planned(self);
    const lmo_status status = lmo_choose_anchors(&self->survey->task->task, sample, done, &chosen);
    if (status == LMO_OK)
        *anchors = chosen;
    else
        lmo_measure_free(chosen);
    return status;
}

/* Leaves the logarithms of the weights in a step, which a file holds only if they are finite. */
static const double *step_logs(lmo_marginal side)
{
    for (int64_t i = 0; i < side.points.rows; i++)
        side.potential[i] = fmax(side.potential[i] + side.log_weights[i], -1e30);
    return side.potential;
}

/* The clouds agree at the last step's blur, so the source's potential onto itself is a close start
 * for that onto the target. */
static lmo_status solve(lmo_scratch *scratch, const lmo_fit *self, double blur, lmo_map_step *step,
                        double *resolved)
{
    /* What rounding sees is the distance that mass travels, which is a few blurs. */
    const lmo_transport transport = {scratch->context,
                                     blur,
                                     HUGE_VAL,
                                     .radius = 30 * blur,
                                     .aim = TOLERANCE,
                                     .need = TOLERANCE,
                                     .most_evaluations = MOST_EVALUATIONS};
    lmo_marginal own, source, target;
    LMO_TRY(lmo_marginal_take(scratch, self->anchors, NULL, &own));
    LMO_TRY(lmo_marginal_take(scratch, self->anchors, NULL, &source));
    LMO_TRY(lmo_marginal_take(scratch, self->target_anchors, NULL, &target));
    memset(own.potential, 0, (size_t)own.points.rows * sizeof(double));
    LMO_TRY(lmo_transport_refine_own(&transport, own, &(lmo_solution){0}));
    LMO_TRY(lmo_transport_extend(&transport, own,
                                 (lmo_extension){target.points, .potential = target.potential}));
    LMO_TRY(lmo_transport_refine(&transport, source, target, -HUGE_VAL, &(lmo_solution){0}));
    *resolved = 0;
    for (int64_t i = 0; i < own.points.rows; i++)
        *resolved += exp(2 * (own.log_weights[i] + own.potential[i]));
    *step = (lmo_map_step){blur, own.points, target.points, step_logs(own), step_logs(target)};
    return LMO_OK;
}

static lmo_status keep(lmo_fit *self, lmo_map_step step, lmo_array points)
{
    lmo_context *context = lmo_context_of(self);
    LMO_SCRATCH(scratch, context);
    const lmo_array anchors = lmo_scratch_take_like(&scratch, step.sources);
    LMO_TRY(scratch.status);
    /* Anchors that are the whole sample have just been moved. */
    const bool are_sample = anchors.rows == points.rows;
    if (!are_sample)
        LMO_TRY(lmo_map_take_step(context, step, step.sources, anchors));
    LMO_TRY(lmo_map_add_step(self->map, step));
    lmo_array_copy(context, self->anchors.positions, are_sample ? points : anchors);
    lmo_array_copy(context, self->sample.positions, points);
    forget_points(self);
    return LMO_OK;
}

static lmo_status try_transport(lmo_fit *self)
{
    LMO_TRY(find_anchors(self, self->sample, &self->anchors));
    LMO_TRY(find_anchors(self, self->target_sample, &self->target_anchors));
    lmo_fit_progress *progress = &self->progress;
    const double least_blur = given_blur(self);
    const double blur = fmax(least_blur, FIRST_BLUR * exp2(-0.5 * (double)(progress->steps - 1)));
    LMO_SCRATCH(scratch, lmo_context_of(self));
    const lmo_array points = lmo_scratch_take_like(&scratch, self->sample.positions);
    lmo_map_step step;
    double resolved, distance;
    LMO_TRY(solve(&scratch, self, blur, &step, &resolved));
    LMO_TRY(lmo_map_take_step(scratch.context, step, self->sample.positions, points));
    LMO_TRY(lmo_fit_judge(self, self->map->frame, points, &distance));

    const double left = distance / progress->distance;
    const bool is_free = !is_told(self) && progress->distance <= noise_left(self);
    if (left < (is_free ? PAYS : 1)) {
        LMO_TRY(keep(self, step, points));
        progress->distance = distance;
    }
    progress->steps++;
    /* Far from the target, what is left may be finer than several more blurs. */
    progress->misses = left < GAINS || lmo_fit_is_far(self) ? 0 : progress->misses + 1;
    const bool has_arrived = least_blur > 0
                                 ? blur == least_blur || progress->steps >= MOST_STEPS_TO_BLUR
                                 : resolved > RESOLVED || progress->steps >= MOST_STEPS;
    progress->is_done = has_arrived || progress->distance == 0 || (is_free && left >= PAYS) ||
                        (!is_told(self) && progress->misses >= MOST_MISSES);
    return LMO_OK;
}

lmo_status lmo_fit_step(lmo_fit *self)
{
    return self->progress.steps == 0 ? align(self) : try_transport(self);
}
