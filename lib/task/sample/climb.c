/* Leads climb by L-BFGS (Liu and Nocedal, 1989), in the whitened variables of the newest mode. Each
 * row of a call serves one lead, and takes the next when that one ends. The centres of the known
 * modes climb first, since the peak of a skewed mode lies far from its mass. */
#include "task/sample/mixture.h"

#include "linalg/strided.h"

#include <math.h>

enum {
    PAIRS = 8
};
/* A step must gain this share of what its slope promises. */
static const double SUFFICIENT = 0.1;
/* A lead is at a peak when a step promises less log density than this. */
static const double LEAST_PROMISE = 1e-6;
/* A lead within so many of a mode's widest deviations has reached it. */
static const double REACH = 2;
static const double ALIGNED = 0.9; /* a cosine */

typedef struct climber {
    int64_t index; /* among the centres and then the leads, or -1 */
    bool is_centre, is_wide, is_at_peak, is_prominent;
    bool is_high, began_high; /* over the nearest mode's ceiling */
    int64_t steps, pairs;
    double height;        /* NaN until its point is usable */
    double scale;         /* of the inverse Hessian */
    double length, slope; /* of the step along the direction, and per unit of that */
    double *point, *gradient, *direction, *moves, *changes;
} climber;

/* How a trial point lies to the nearest of the modes. */
typedef struct bearing {
    double distance; /* whitened */
    const lmo_ensemble *mode;
} bearing;

typedef struct climb {
    lmo_context *context;
    int64_t cols, most_steps;
    double epsilon; /* of the log density */
} climb;

static double dot(const climb *self, const double *a, const double *b)
{
    return lmo_dot(self->context, a, b, self->cols);
}

static void add(const climb *self, double *to, double factor, const double *x)
{
    for (int64_t col = 0; col < self->cols; col++)
        to[col] += factor * x[col];
}

/* Where the density bends the wrong way, the lead forgets its pairs and lengthens its steps. */
static void learn(const climb *self, climber *each, const double *gradient)
{
    double *move = each->moves + each->pairs % PAIRS * self->cols;
    double *change = each->changes + each->pairs % PAIRS * self->cols;
    for (int64_t col = 0; col < self->cols; col++) {
        move[col] = each->length * each->direction[col];
        change[col] = each->gradient[col] - gradient[col];
    }
    const double scale = dot(self, move, change) / dot(self, change, change);
    const bool is_concave = scale > 0 && isfinite(scale);
    each->pairs = is_concave ? each->pairs + 1 : 0;
    each->scale =
        is_concave ? scale : 4 * sqrt(dot(self, move, move) / dot(self, gradient, gradient));
}

static void aim(const climb *self, climber *each, double farthest)
{
    double *direction = each->direction, weights[PAIRS];
    memcpy(direction, each->gradient, (size_t)self->cols * sizeof *direction);
    const int64_t first = each->pairs > PAIRS ? each->pairs - PAIRS : 0;
    for (int64_t k = each->pairs - 1; k >= first; k--) {
        const double *move = each->moves + k % PAIRS * self->cols;
        const double *change = each->changes + k % PAIRS * self->cols;
        weights[k % PAIRS] = dot(self, move, direction) / dot(self, move, change);
        add(self, direction, -weights[k % PAIRS], change);
    }
    for (int64_t col = 0; col < self->cols; col++)
        direction[col] *= each->scale;
    for (int64_t k = first; k < each->pairs; k++) {
        const double *move = each->moves + k % PAIRS * self->cols;
        const double *change = each->changes + k % PAIRS * self->cols;
        add(self, direction,
            weights[k % PAIRS] - dot(self, change, direction) / dot(self, move, change), move);
    }
    each->slope = dot(self, each->gradient, direction);
    each->length = fmin(1, farthest / sqrt(dot(self, direction, direction)));
}

/* Whether a lead that has not moved looks like a draw from a far wider mode about a known one, into
 * which it would climb. */
static bool looks_wide(const climb *self, const climber *each, bearing at)
{
    const double cols = (double)self->cols, rise = each->height - at.mode->level;
    const double width = fmin(sqrt(cols / dot(self, each->gradient, each->gradient)),
                              at.distance / at.mode->metric.radius);
    return width > 4 * at.mode->metric.widest && rise + cols * log(width) > -2 - 2 * sqrt(cols);
}

/* A mode of its own is no wider than its distance from a known one. */
static bool may_matter(const climb *self, const climber *each, bearing at)
{
    return each->height + (double)self->cols * log(fmax(at.distance, 1)) >
           at.mode->level - lmo_negligible(self->cols);
}

/* As against a bump in the tail of a known mode. */
static bool is_prominent(const climb *self, const climber *each, bearing at)
{
    const double rise = each->height - at.mode->level;
    const double expected = ((double)self->cols - pow(at.distance / at.mode->metric.widest, 2)) / 2;
    return rise > -5 && rise > expected + 4;
}

/* Takes in the trial of a row, and tells whether the climb goes on. `gradient` is whitened. */
static bool step(const climb *self, climber *each, lmo_states trial, int64_t row,
                 const double *gradient, bearing at)
{
    const size_t bytes = (size_t)self->cols * sizeof(double);
    const bool is_first = isnan(each->height);
    const bool is_usable =
        lmo_state_is_usable(trial, row) && isfinite(dot(self, gradient, gradient));
    const double gain = trial.log_density[row] - each->height, promise = each->length * each->slope;
    const double least = LEAST_PROMISE + 4 * self->epsilon * fabs(each->height);
    if (is_first && !is_usable) {
        const double *centre = at.mode->metric.centre;
        for (int64_t col = 0; col < self->cols; col++)
            each->point[col] = centre[col] + (each->point[col] - centre[col]) / 8;
    } else if (!is_first && !(is_usable && gain >= SUFFICIENT * promise)) {
        each->length *= is_usable ? fmin(fmax(promise / (promise - gain) / 2, 0.1), 0.5) : 0.1;
        each->is_at_peak = !(promise >= least);
    } else {
        if (!is_first)
            learn(self, each, gradient);
        each->height = trial.log_density[row];
        memcpy(each->point, lmo_row(trial.points, row), bytes);
        memcpy(each->gradient, gradient, bytes);
        each->is_high = each->height > lmo_ensemble_ceiling(at.mode);
        each->began_high |= is_first && each->is_high;
        each->is_wide = is_first && !each->is_centre && looks_wide(self, each, at);
        if (each->is_wide)
            return false;
        if (!each->is_centre && !each->is_high && at.distance < REACH * at.mode->metric.widest) {
            each->height = NAN;
            return false;
        }
        aim(self, each, 2 * at.distance + 1);
        each->is_at_peak = each->pairs > 0 && each->slope < least && gain < 1000 * least;
    }
    if (!each->is_at_peak && ++each->steps < self->most_steps)
        return true;
    each->is_prominent = each->is_at_peak && is_prominent(self, each, at);
    if (!may_matter(self, each, at))
        each->height = NAN;
    return false;
}

/* Whether a lead went where a centre did: to its peak, unless that is a spike within the mode and
 * the lead began in it; or the same way into a neck, where the density rises without end. */
static bool follows(const lmo_metric *metric, lmo_array white, const climber *ends, int64_t row,
                    int centre)
{
    const double *a = lmo_row(white, row), *b = lmo_row(white, centre);
    const double length = sqrt(lmo_dot(metric->context, b, b, white.cols));
    if (lmo_are_near(white, row, centre))
        return !(ends[row].began_high && length < metric->radius) &&
               ends[row].height < ends[centre].height + 1;
    const double along = lmo_dot(metric->context, a, b, white.cols) / length;
    return ends[row].is_high && ends[centre].is_high &&
           !(ends[row].is_at_peak && ends[centre].is_at_peak) &&
           along > ALIGNED * sqrt(lmo_dot(metric->context, a, a, white.cols));
}

/* A scout that found no peak has no claim on a trial, but for the first that looks wide. Other
 * leads have, as a chain or a start was there. */
static lmo_status sift(lmo_mixture *mixture, lmo_array points, const climber *ends)
{
    const lmo_ensemble *newest = &mixture->modes[mixture->count - 1];
    LMO_SCRATCH(scratch, mixture->density->context);
    const lmo_array white = lmo_scratch_take_like(&scratch, points);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_metric_standardise(&newest->metric, white, points));
    lmo_leads *leads = &mixture->leads;
    bool has_wide = false;
    for (int64_t lead = 0; lead < leads->count; lead++) {
        const int64_t row = mixture->count + lead;
        const climber end = ends[row];
        bool is_spent = isnan(end.height) ||
                        (mixture->are_scouts && !end.is_at_peak && (!end.is_wide || has_wide));
        for (int k = 0; k < mixture->count; k++)
            is_spent |= follows(&newest->metric, white, ends, row, k);
        has_wide |= end.is_wide;
        leads->heights[lead] = is_spent ? -(double)INFINITY : end.height;
        leads->are_prominent[lead] = end.is_prominent;
        memcpy(lmo_row(leads->points, lead), lmo_row(points, row),
               (size_t)points.cols * sizeof(double));
    }
    return LMO_OK;
}

static lmo_status find_bearings(const lmo_mixture *mixture, lmo_array points, bearing *bearings)
{
    LMO_SCRATCH(scratch, mixture->density->context);
    double *distances = lmo_scratch_take(&scratch, points.rows, sizeof *distances);
    LMO_TRY(scratch.status);
    for (int k = 0; k < mixture->count; k++) {
        LMO_TRY(lmo_metric_distances(&mixture->modes[k].metric, points, distances));
        for (int64_t row = 0; row < points.rows; row++)
            if (k == 0 || distances[row] < bearings[row].distance)
                bearings[row] = (bearing){distances[row], &mixture->modes[k]};
    }
    return LMO_OK;
}

lmo_status lmo_mixture_climb(lmo_mixture *mixture, int64_t steps)
{
    const int64_t rows = mixture->chains.points.rows, cols = mixture->chains.points.cols;
    const int64_t count = mixture->count + mixture->leads.count;
    const climb self = {mixture->density->context, cols, steps,
                        lmo_density_epsilon(mixture->density)};
    const lmo_metric *metric = &mixture->modes[mixture->count - 1].metric;
    LMO_SCRATCH(scratch, self.context);
    const lmo_array points = lmo_scratch_take_array(&scratch, count, cols, LMO_F64);
    const lmo_states trial = lmo_scratch_take_states(&scratch, rows, cols);
    const lmo_array directions = lmo_scratch_take_like(&scratch, trial.points);
    const lmo_array work = lmo_scratch_take_like(&scratch, trial.points);
    const lmo_array own = lmo_scratch_take_array(&scratch, rows, (1 + 2 * PAIRS) * cols, LMO_F64);
    climber *climbers = lmo_scratch_take(&scratch, rows, sizeof *climbers);
    climber *ends = lmo_scratch_take(&scratch, count, sizeof *ends);
    bearing *bearings = lmo_scratch_take(&scratch, rows, sizeof *bearings);
    LMO_TRY(scratch.status);
    for (int64_t k = 0; k < count; k++)
        memcpy(lmo_row(points, k),
               k < mixture->count ? mixture->modes[k].metric.centre
                                  : lmo_row(mixture->leads.points, k - mixture->count),
               (size_t)cols * sizeof(double));
    memset(directions.data, 0, lmo_array_bytes(directions));
    for (int64_t row = 0; row < rows; row++)
        climbers[row] = (climber){.index = -1, .point = metric->centre};

    for (int64_t begun = 0, ended = 0; ended < count;) {
        LMO_TRY(lmo_metric_apply(metric, LMO_METRIC_COLOUR, work, directions));
        for (int64_t row = 0; row < rows; row++) {
            climber *each = &climbers[row];
            if (each->index < 0 && begun < count) {
                *each = (climber){.index = begun,
                                  .is_centre = begun < mixture->count,
                                  .height = NAN,
                                  .scale = 1,
                                  .point = lmo_row(points, begun),
                                  .direction = lmo_row(directions, row),
                                  .gradient = lmo_row(own, row),
                                  .moves = lmo_row(own, row) + cols,
                                  .changes = lmo_row(own, row) + (1 + PAIRS) * cols};
                begun++;
            }
            memcpy(lmo_row(trial.points, row), each->point, (size_t)cols * sizeof(double));
            if (each->index >= 0 && !isnan(each->height))
                add(&self, lmo_row(trial.points, row), each->length, lmo_row(work, row));
        }
        LMO_TRY(lmo_density_evaluate(mixture->density, trial));
        LMO_TRY(lmo_metric_apply(metric, LMO_METRIC_SLOPE, work, trial.gradient));
        LMO_TRY(find_bearings(mixture, trial.points, bearings));
        for (int64_t row = 0; row < rows; row++) {
            climber *each = &climbers[row];
            if (each->index < 0 || step(&self, each, trial, row, lmo_row(work, row), bearings[row]))
                continue;
            ends[each->index] = *each;
            each->index = -1;
            ended++;
        }
    }
    return sift(mixture, points, ends);
}
