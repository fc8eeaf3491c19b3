/* From the direction of a step to the new positions: decay, noise and bounds. */
#include "stepper/step.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "norm/norm.h"
#include "particles/particles.h"
#include "simd/normal.h"
#include "simd/rows.h"

#include <float.h>
#include <math.h>

typedef struct move {
    const lmo_step *step;
    _Atomic bool overflows;
} move;

/* Rows are moved a batch at a time, so that every term finds them in cache. */
typedef struct batch {
    const lmo_rows_loops *loops;
    int64_t first;
    lmo_array before, after, units;
    const double *duals;
    const double *sizes;
    int64_t size_count; /* 1 if the rows share their step size */
    double factors[LMO_BATCH_ROWS];
} batch;

/* after = base + factor·x, with so many factors: one for each row, or one for all. */
static void add_term(const batch *self, lmo_array base, int64_t count, lmo_array x)
{
    const lmo_array after = count == 1 ? lmo_array_as_row(self->after) : self->after;
    self->loops->add_scaled(after, base, self->factors, x);
}

static void add_direction(const lmo_step *step, batch *self, lmo_array base)
{
    const bool is_shared = self->size_count == 1;
    const int32_t tau = step->stepper->settings.tau;
    /* A particle with no direction may have a step size past the range of f32. */
    const int64_t count =
        is_shared && tau == 0 && self->sizes[0] <= (double)FLT_MAX ? 1 : self->after.rows;
    for (int64_t i = 0; i < count; i++) {
        const double size = self->sizes[is_shared ? 0 : i];
        self->factors[i] = tau == 1                                         ? -size * self->duals[i]
                           : self->duals[i] > 0 || count < self->after.rows ? -size
                                                                            : 0;
    }
    add_term(self, base, count, self->units);
}

static void move_batch(const lmo_step *step, batch *self)
{
    const lmo_settings *settings = &step->stepper->settings;
    const double *sizes = self->sizes, temperature = step->report.temperature;
    const int64_t first = self->first, count = self->size_count;
    double *factors = self->factors;

    /* The decay comes first, or a far particle would round its direction away. */
    const bool decays = settings->weight_decay > 0;
    if (decays) {
        for (int64_t i = 0; i < count; i++)
            factors[i] = -sizes[i] * settings->weight_decay;
        add_term(self, self->before, count, self->before);
    }
    add_direction(step, self, decays ? self->after : self->before);
    if (settings->drift == LMO_DRIFT_SCORE_CORRECTED) {
        for (int64_t i = 0; i < count; i++)
            factors[i] = sizes[i] * temperature;
        add_term(self, self->after, count,
                 lmo_array_rows(step->score, first, first + self->after.rows));
    }
    const double diffusion = settings->drift == LMO_DRIFT_DETERMINISTIC ? 0 : 2 * temperature;
    if (diffusion > 0 || step->jitter > 0) {
        const double *lengths = step->stepper->rule_state.next.data;
        for (int64_t i = 0; i < count; i++)
            factors[i] = sqrt(diffusion * sizes[i]) +
                         (step->jitter > 0 ? step->jitter * lengths[first + i] : 0);
        const lmo_stream stream = {settings->seed, LMO_PURPOSE_NOISE, step->report.step};
        LMO_LOOPS(lmo_normal_loops, step->context, self->after.dtype)
            ->fill(self->units, stream, lmo_team_first_row(step->measure.team) + first);
        add_term(self, self->after, count, self->units);
    }
    lmo_bounds_clip(step, self->after);
    const bool *is_held = step->stepper->is_held; /* whose gradient is 0, but not their noise */
    for (int64_t k = 0; is_held && k < lmo_array_count(self->after); k++)
        if (is_held[first * self->after.cols + k])
            lmo_array_set(self->after, 0, k, lmo_array_get(self->before, 0, k));
}

/* Returns the largest step size. */
static double move_rows(void *job, lmo_range range)
{
    move *whole = job;
    const lmo_step *step = whole->step;
    const int64_t batch_rows = lmo_batch_rows(step->positions.cols);
    lmo_batch_room units;
    double duals[LMO_BATCH_ROWS];
    batch self;
    self.loops = LMO_LOOPS(lmo_rows_loops, step->context, step->positions.dtype);
    for (int64_t first = range.begin; first < range.end; first += batch_rows) {
        const int64_t end = lmo_min(first + batch_rows, range.end);
        self.first = first;
        self.before = lmo_array_rows(step->measure.positions, first, end);
        self.after = lmo_array_rows(step->positions, first, end);
        self.units = lmo_array_rows(step->units, first, end);
        self.duals = step->duals + first;
        self.sizes = step->sizes ? step->sizes + first : &step->report.step_size;
        self.size_count = step->sizes ? end - first : 1;
        if (step->defers_direction) {
            self.units.data = &units;
            self.duals = duals;
            lmo_step_direct_batch(step, first, self.units, duals);
        }
        move_batch(step, &self);
        if (!lmo_is_finite(self.after))
            whole->overflows = true;
    }
    if (!step->sizes)
        return step->report.step_size;
    return LMO_LOOPS(lmo_rows_loops, step->context, LMO_F64)
        ->largest(lmo_vector_f64(step->sizes + range.begin, range.end - range.begin));
}

lmo_status lmo_step_move(lmo_step *step)
{
    LMO_TRY(step->rule->choose(step));
    move job = {.step = step};
    const double largest = lmo_parallel_max(step->context, step->positions.rows,
                                            lmo_row_grain(step->positions.cols), move_rows, &job);
    LMO_TRY(lmo_stepper_check_decay(step->stepper, largest));
    step->progress.clock += step->report.step_size;
    if (!job.overflows)
        return LMO_OK;
    /* The fault may be in the wrapped positions, which need not have been checked yet. */
    LMO_TRY(lmo_particles_measure(step->stepper->particles, &step->measure));
    return lmo_check_finite(step->context, step->positions, LMO_ERROR_NUMERICAL,
                            "the particles' update");
}
