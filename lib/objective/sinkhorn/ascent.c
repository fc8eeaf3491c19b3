#include "objective/sinkhorn/ascent.h"

#include "base/context.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/parallel.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_PAIRS = 8,
    MOST_PAIRS = 48,
    HISTORY_NUMBERS = 1 << 16, /* small problems remember more, as far as this many allow */
    MOST_TRIALS = 24
};
/* Wolfe's conditions on the rise, and on the slope that is left. */
#define LEAST_RISE 1e-4
#define MOST_SLOPE 0.9
#define NARROWEST 1.05 /* of a bracket, past which only noise can be at fault */
#define MOST_GAIN 1e3

typedef struct search {
    lmo_context *context;
    const lmo_ascent *ascent;
    lmo_iterate present, trial;
    double *direction;
    int64_t evaluations;

    /* A ring of the last moves, and of the falls in the gradient over them. */
    double *moves, *falls, curvatures[MOST_PAIRS];
    int64_t capacity, held, newest;
} search;

static double dot(const search *self, const double *a, const double *b)
{
    return lmo_dot(self->context, a, b, self->ascent->count);
}

typedef struct terms {
    double *out;
    const double *base;
    double factor;
    const double *x;
} terms;

static void add_part(void *job, lmo_range range)
{
    const terms self = *(const terms *)job;
    for (int64_t i = range.begin; i < range.end; i++)
        self.out[i] = self.base[i] + self.factor * self.x[i];
}

static void add_scaled(const search *self, double *out, const double *base, double factor,
                       const double *x)
{
    lmo_parallel_for(self->context, self->ascent->count, lmo_row_grain(2), add_part,
                     &(terms){out, base, factor, x});
}

static void scale_part(void *job, lmo_range range)
{
    const terms self = *(const terms *)job;
    for (int64_t i = range.begin; i < range.end; i++)
        self.out[i] *= self.factor * self.x[i];
}

static double add_squared_falls(void *job, lmo_range range)
{
    const search *self = job;
    const double *fall = self->falls + self->newest % self->capacity * self->ascent->count;
    double square = 0;
    for (int64_t i = range.begin; i < range.end; i++)
        square += fall[i] * fall[i] * self->present.metric[i];
    return square;
}

/* Scales the metric to the curvature along the last move. */
static double metric_gain(search *self)
{
    if (self->held == 0)
        return 1;
    const double square = lmo_parallel_sum(self->context, self->ascent->count, lmo_row_grain(2),
                                           add_squared_falls, self);
    return fmin(self->curvatures[self->newest % self->capacity] / square, MOST_GAIN);
}

/* The two-loop recursion. */
static void find_direction(search *self)
{
    const int64_t count = self->ascent->count;
    double *direction =
        memcpy(self->direction, self->present.gradient, (size_t)count * sizeof(double));
    double shares[MOST_PAIRS];
    for (int64_t age = 0; age < self->held; age++) {
        const int64_t k = (self->newest - age) % self->capacity;
        shares[age] = dot(self, self->moves + k * count, direction) / self->curvatures[k];
        add_scaled(self, direction, direction, -shares[age], self->falls + k * count);
    }
    lmo_parallel_for(self->context, count, lmo_row_grain(2), scale_part,
                     &(terms){direction, NULL, metric_gain(self), self->present.metric});
    for (int64_t age = self->held - 1; age >= 0; age--) {
        const int64_t k = (self->newest - age) % self->capacity;
        const double share = dot(self, self->falls + k * count, direction) / self->curvatures[k];
        add_scaled(self, direction, direction, shares[age] - share, self->moves + k * count);
    }
}

static lmo_status evaluate(search *self, lmo_iterate *iterate)
{
    self->evaluations++;
    LMO_TRY(lmo_check_interrupt(self->context));
    return self->ascent->evaluate(self->ascent->job, iterate);
}

/* Leaves a trial that meets Wolfe's conditions, if it finds one. Near the top, rounding hides the
 * rise, and the slope speaks for it (Hager and Zhang, 2005). */
static lmo_status search_line(search *self, bool *found)
{
    const double slope = dot(self, self->present.gradient, self->direction);
    const double noise = self->ascent->value_noise;
    double length = 1, too_short = 0, too_long = HUGE_VAL;
    *found = false;
    for (int turn = 0;
         turn < MOST_TRIALS && too_long > NARROWEST * too_short && slope > 0 && slope < HUGE_VAL;
         turn++) {
        add_scaled(self, self->trial.place, self->present.place, length, self->direction);
        LMO_TRY(evaluate(self, &self->trial));
        const double rise = self->trial.value - self->present.value;
        const double left = dot(self, self->trial.gradient, self->direction) / slope;
        const bool rises = (rise >= LEAST_RISE * length * slope + noise && isfinite(left)) ||
                           (rise >= -noise && left >= -MOST_SLOPE);
        *found = self->trial.error <= self->ascent->aim || (rises && left <= MOST_SLOPE);
        if (*found)
            break;
        *(rises ? &too_short : &too_long) = length;
        if (isinf(too_long))
            length *= 8;
        else if (too_short > 0)
            length = sqrt(too_short * too_long);
        else /* the top of the parabola through the two values, within limits */
            length *= fmin(0.5, fmax(0.02, 0.5 / (1 - rise / (length * slope))));
    }
    return LMO_OK;
}

static void accept(search *self)
{
    const int64_t count = self->ascent->count, k = ++self->newest % self->capacity;
    double *move = self->moves + k * count, *fall = self->falls + k * count;
    add_scaled(self, move, self->trial.place, -1, self->present.place);
    add_scaled(self, fall, self->present.gradient, -1, self->trial.gradient);
    self->curvatures[k] = dot(self, move, fall);
    self->held = self->curvatures[k] > 0 ? lmo_min(self->held + 1, self->capacity) : 0;
    const lmo_iterate spare = self->present;
    self->present = self->trial;
    self->trial = spare;
}

static bool goes_on(const search *self)
{
    const lmo_ascent *ascent = self->ascent;
    return self->evaluations < ascent->most &&
           self->present.error > (self->evaluations < ascent->easy ? ascent->aim : ascent->need);
}

static void take_safe_step(const search *self, double *out)
{
    for (int64_t i = 0; i < self->ascent->count; i++)
        out[i] = self->present.place[i] + self->present.metric[i] * self->present.gradient[i];
}

lmo_status lmo_ascend(lmo_context *context, const lmo_ascent *ascent, double *place, double *value,
                      double *error)
{
    const int64_t count = ascent->count;
    const int64_t pairs = lmo_max(LEAST_PAIRS, lmo_min(MOST_PAIRS, HISTORY_NUMBERS / count));
    LMO_SCRATCH(scratch, context);
    double *all = lmo_scratch_take(&scratch, lmo_times(count, 7 + 2 * pairs), sizeof *all);
    LMO_TRY(scratch.status);
    search self = {context,
                   ascent,
                   .present = {.place = all, all + count, all + 2 * count},
                   .trial = {.place = all + 3 * count, all + 4 * count, all + 5 * count},
                   .direction = all + 6 * count,
                   .moves = all + 7 * count,
                   .falls = all + (7 + pairs) * count,
                   .capacity = pairs,
                   .newest = -1};
    memcpy(self.present.place, place, (size_t)count * sizeof *place);
    LMO_TRY(evaluate(&self, &self.present));
    while (goes_on(&self)) {
        bool found;
        find_direction(&self);
        LMO_TRY(search_line(&self, &found));
        if (found)
            accept(&self);
        else if (self.held > 0)
            self.held = 0;
        else
            break;
    }
    /* Where a plan moves hardly any mass, rounding hides every change in the value, and so misleads
     * the line search. Safe steps need no value. */
    const bool is_lost =
        ascent->contracts && self.present.error > fmin(ascent->need, sqrt(ascent->aim));
    for (self.evaluations = 0; is_lost && goes_on(&self);) {
        take_safe_step(&self, self.present.place);
        LMO_TRY(evaluate(&self, &self.present));
    }
    take_safe_step(&self, place);
    *value = self.present.value;
    *error = self.present.error;
    return LMO_OK;
}
