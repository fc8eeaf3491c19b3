/* From the direction of a step to the new positions: decay, noise and bounds. */
#include "stepper/step.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "simd/normal.h"
#include "simd/rows.h"

#include <math.h>

/* Rows are moved a batch at a time, so that every term finds them in cache. */
enum {
    BATCH_ROWS = 512
};

static void move_batch(const lmo_step *step, int64_t first, int64_t count, const double *sizes)
{
    const lmo_settings *settings = &step->stepper->settings;
    const lmo_array before = lmo_array_rows(step->measure.positions, first, first + count);
    const lmo_array after = lmo_array_rows(step->positions, first, first + count);
    const lmo_array units = lmo_array_rows(step->units, first, first + count);
    const lmo_rows_loops *loops = LMO_LOOPS(lmo_rows_loops, step->context, after.dtype);
    const double *duals = step->duals + first;
    const double temperature = step->report.temperature;
    double factors[BATCH_ROWS];

    /* The decay comes first, or a far particle would round its direction away. */
    const bool decays = settings->weight_decay > 0;
    if (decays) {
        for (int64_t i = 0; i < count; i++)
            factors[i] = -sizes[i] * settings->weight_decay;
        loops->add_scaled(after, before, factors, before);
    }
    /* A particle with no direction may have a step size past the range of f32. */
    for (int64_t i = 0; i < count; i++)
        factors[i] = -sizes[i] * (settings->tau == 1 ? duals[i] : duals[i] > 0);
    loops->add_scaled(after, decays ? after : before, factors, units);
    if (settings->drift == LMO_DRIFT_SCORE_CORRECTED) {
        for (int64_t i = 0; i < count; i++)
            factors[i] = sizes[i] * temperature;
        loops->add_scaled(after, after, factors, lmo_array_rows(step->score, first, first + count));
    }
    const double diffusion = settings->drift == LMO_DRIFT_DETERMINISTIC ? 0 : 2 * temperature;
    if (diffusion > 0 || step->jitter > 0) {
        const double *lengths = step->stepper->rule_state.next.data;
        for (int64_t i = 0; i < count; i++)
            factors[i] = sqrt(diffusion * sizes[i]) +
                         (step->jitter > 0 ? step->jitter * lengths[first + i] : 0);
        const lmo_stream stream = {settings->seed, LMO_PURPOSE_NOISE, step->report.step};
        LMO_LOOPS(lmo_normal_loops, step->context, after.dtype)
            ->fill(units, stream, lmo_team_first_row(step->measure.team) + first);
        loops->add_scaled(after, after, factors, units);
    }
}

/* Returns the largest step size. */
static double move_rows(void *job, lmo_range range)
{
    const lmo_step *step = job;
    const lmo_rows_loops *loops = LMO_LOOPS(lmo_rows_loops, step->context, LMO_F64);
    const int64_t batch_rows = lmo_min(BATCH_ROWS, lmo_row_grain(4 * step->positions.cols));
    double largest = 0, common[BATCH_ROWS];
    for (int64_t i = 0; i < lmo_min(batch_rows, range.end - range.begin); i++)
        common[i] = step->report.step_size;
    for (int64_t first = range.begin; first < range.end; first += batch_rows) {
        const int64_t count = lmo_min(batch_rows, range.end - first);
        double *sizes = step->sizes ? step->sizes + first : common;
        move_batch(step, first, count, sizes);
        largest = fmax(largest, loops->largest(lmo_vector_f64(sizes, count)));
    }
    return largest;
}

lmo_status lmo_step_move(lmo_step *step)
{
    LMO_TRY(step->rule->choose(step));
    const double largest = lmo_parallel_max(step->context, step->positions.rows,
                                            lmo_row_grain(step->positions.cols), move_rows, step);
    const double decay = step->stepper->settings.weight_decay;
    if (largest * decay > 1)
        return LMO_REFUSE(step->context,
                          "a step size of %g with a weight decay of %g overshoots the origin; "
                          "their product must be at most 1",
                          largest, decay);
    step->progress.clock += step->report.step_size;
    lmo_bounds_clip(step, step->positions);
    return lmo_check_finite(step->context, step->positions, LMO_ERROR_NUMERICAL,
                            "the particles' update");
}
