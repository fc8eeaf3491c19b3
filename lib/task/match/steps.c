/* What no simple map explains is left to gradient steps of size 1 on the Sinkhorn divergence, at a
 * falling blur. Those that lower the distance are kept. */
#include "task/match/fit.h"

#include "base/integer.h"
#include "objective/sinkhorn/transport.h"

#include <math.h>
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
 * miss. */
#define MOST_LEFT_IF_KEPT (2.0 / 3)
#define MOST_LEFT_IF_GAIN 0.9
/* A step need not be exact, as it is judged by its result and the next one corrects it. */
#define TOLERANCE 3e-3
/* Shares of the anchors' mass that maps to itself, which tell how near the blur is to their
 * spacing. */
#define NEARLY_RESOLVED 0.04
#define HALF_RESOLVED 0.5
#define RESOLVED 0.8
/* The noise in the distance between two samples reaches about this many times its mean. */
#define NOISY_FLOORS 4
/* In the frame: about what the anchors themselves leave, however many the rows. */
#define ANCHORS_FLOOR 1e-3

int64_t lmo_fit_steps_planned(const lmo_fit *self)
{
    const int64_t taken = self->progress.steps;
    const int64_t expected = self->progress.is_done ? taken : lmo_max(USUAL_STEPS, taken + 1);
    return lmo_task_has(self->task, LMO_TASK_STEPS)
               ? lmo_max(taken, lmo_min(expected, self->task->settings.steps))
               : expected;
}

double lmo_fit_far_distance(const lmo_fit *self)
{
    return fmax(NOISY_FLOORS * self->floor, ANCHORS_FLOOR);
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

static lmo_status find_anchors(lmo_fit *self, lmo_measure sample, lmo_measure *anchors)
{
    if (anchors->weights)
        return LMO_OK;
    lmo_measure chosen = {0};
    const double done = (double)self->progress.steps / (double)lmo_fit_steps_planned(self);
    const lmo_status status = lmo_choose_anchors(self->task, sample, done, &chosen);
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
static lmo_status solve(lmo_scratch *scratch, const lmo_fit *self, lmo_array anchors, double blur,
                        lmo_map_step *step, double *resolved)
{
    /* What rounding sees is the distance that mass travels, which is a few blurs. */
    const lmo_transport transport = {scratch->context,
                                     blur,
                                     HUGE_VAL,
                                     .radius = 30 * blur,
                                     .aim = TOLERANCE,
                                     .need = TOLERANCE,
                                     .most_evaluations = MOST_EVALUATIONS};
    const lmo_measure cloud = {anchors, .weights = self->anchors.weights};
    lmo_marginal own, source, target;
    LMO_TRY(lmo_marginal_take(scratch, cloud, NULL, &own));
    LMO_TRY(lmo_marginal_take(scratch, cloud, NULL, &source));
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

/* Steps at one blur, in working memory. Entry k of the others is of the state after k steps. */
typedef struct trial {
    lmo_map_step steps[LMO_MOST_STEPS_A_BLUR];
    lmo_array anchors[LMO_MOST_STEPS_A_BLUR + 1], points[LMO_MOST_STEPS_A_BLUR + 1];
    double distances[LMO_MOST_STEPS_A_BLUR + 1];
    int count, best;
    double resolved; /* at the first step */
} trial;

static lmo_status move_anchors(lmo_scratch *scratch, trial *self, int after)
{
    if (self->anchors[after].data)
        return LMO_OK;
    const lmo_map_step step = self->steps[after - 1];
    /* Anchors that are the whole sample have moved already. */
    const bool are_sample = step.sources.rows == self->points[after].rows;
    self->anchors[after] =
        are_sample ? self->points[after] : lmo_scratch_take_like(scratch, step.sources);
    LMO_TRY(scratch->status);
    return are_sample
               ? LMO_OK
               : lmo_map_take_step(scratch->context, step, step.sources, self->anchors[after]);
}

static lmo_status try_step(lmo_scratch *scratch, lmo_fit *fit, double blur, trial *self)
{
    const int k = self->count++;
    double resolved;
    self->points[k + 1] = lmo_scratch_take_like(scratch, self->points[k]);
    LMO_TRY(move_anchors(scratch, self, k));
    LMO_TRY(solve(scratch, fit, self->anchors[k], blur, &self->steps[k], &resolved));
    LMO_TRY(
        lmo_map_take_step(scratch->context, self->steps[k], self->points[k], self->points[k + 1]));
    LMO_TRY(lmo_fit_judge(fit, fit->map, self->points[k + 1], &self->distances[k + 1]));
    if (k == 0)
        self->resolved = resolved;
    if (self->distances[k + 1] < self->distances[self->best])
        self->best = k + 1;
    return LMO_OK;
}

/* In many dimensions the blur cannot fall far before each anchor sees only itself, so the last one
 * that is still smooth must do the rest. Its first step may well lose: clusters that are all about
 * as far from each other are first gathered, and only then parted. */
static bool repeats_blur(const lmo_fit *fit, const trial *self)
{
    const double before = self->distances[self->count - 1], after = self->distances[self->count];
    return self->count < LMO_MOST_STEPS_A_BLUR && self->resolved > NEARLY_RESOLVED &&
           self->resolved < HALF_RESOLVED && after > lmo_fit_far_distance(fit) / NOISY_FLOORS &&
           (after < MOST_LEFT_IF_GAIN * before || (self->count == 1 && lmo_fit_is_far(fit)));
}

static lmo_status keep_best(lmo_scratch *scratch, lmo_fit *fit, trial *self)
{
    LMO_TRY(move_anchors(scratch, self, self->best));
    LMO_TRY(lmo_map_add_steps(fit->map, self->steps, self->best));
    lmo_array_copy(scratch->context, fit->anchors.positions, self->anchors[self->best]);
    lmo_array_copy(scratch->context, fit->sample.positions, self->points[self->best]);
    fit->progress.distance = self->distances[self->best];
    lmo_fit_forget_points(fit);
    return LMO_OK;
}

static lmo_status try_transport(lmo_fit *self)
{
    LMO_TRY(find_anchors(self, self->sample, &self->anchors));
    LMO_TRY(find_anchors(self, self->target_sample, &self->target_anchors));
    lmo_fit_progress *progress = &self->progress;
    const double least_blur = self->blur;
    const double blur = fmax(least_blur, FIRST_BLUR * exp2(-0.5 * (double)(progress->steps - 1)));
    LMO_SCRATCH(scratch, lmo_context_of(self));
    trial tried = {.anchors = {self->anchors.positions},
                   .points = {self->sample.positions},
                   .distances = {progress->distance}};
    do
        LMO_TRY(try_step(&scratch, self, blur, &tried));
    while (repeats_blur(self, &tried));

    const double left = tried.distances[tried.best] / progress->distance;
    const bool chooses = !lmo_fit_has_given_end(self);
    const bool is_free = chooses && progress->distance <= noise_left(self);
    /* Such a step learns the anchors by heart, and scatters all other rows. */
    const bool overfits = chooses && tried.resolved > HALF_RESOLVED;
    const bool is_needless = overfits && progress->distance <= self->floor;
    if (left < (is_free || overfits ? MOST_LEFT_IF_KEPT : 1) && !is_needless)
        LMO_TRY(keep_best(&scratch, self, &tried));
    progress->steps++;
    /* Far from the target, what is left may be finer than several more blurs. */
    const bool is_near = !lmo_fit_is_far(self);
    progress->misses = is_near && left >= MOST_LEFT_IF_GAIN ? progress->misses + 1 : 0;
    const bool has_arrived = least_blur > 0
                                 ? blur == least_blur || progress->steps >= MOST_STEPS_TO_BLUR
                                 : tried.resolved > RESOLVED || progress->steps >= MOST_STEPS;
    const bool is_enough =
        progress->misses >= (tried.resolved > NEARLY_RESOLVED ? 1 : MOST_MISSES) ||
        (is_near && tried.count > 1);
    progress->is_done = has_arrived || is_needless || progress->distance == 0 ||
                        (is_free && left >= MOST_LEFT_IF_KEPT) || (chooses && is_enough);
    return LMO_OK;
}

lmo_status lmo_fit_step(lmo_fit *self)
{
    return self->progress.steps == 0 ? lmo_fit_simple_map(self) : try_transport(self);
}
