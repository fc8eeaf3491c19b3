/* From the direction of a step to the new positions: step sizes, decay and noise. */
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

/* ‖vᵢ‖² in the oracle's own norm. */
static double squared_length(const lmo_step *step, int64_t i)
{
    const double dual = step->duals[i];
    return step->stepper->settings.tau == 1 ? dual * dual : dual > 0;
}

static double sum_squared_lengths(void *job, lmo_range range)
{
    const lmo_step *step = job;
    double sum = 0;
    for (int64_t i = range.begin; i < range.end; i++)
        sum += step->measure.weights[i] * squared_length(step, i);
    return sum;
}

/* Whether the gradient has a positive product with the earlier momentum. */
static bool keeps_course(const lmo_step *step, int64_t i)
{
    const lmo_array momenta = step->stepper->momenta.present;
    const double scale = 1 / step->duals[i]; /* keeps the products in range */
    double product = 0;
    for (int64_t axis = 0; axis < momenta.cols; axis++)
        product += scale * lmo_array_get(momenta, i, axis) * lmo_array_get(step->field, i, axis);
    return product > 0;
}

/* Returns Σ aᵢ/√Sᵢ. */
static double advance_accumulators(void *job, lmo_range range)
{
    const lmo_step *step = job;
    const double *present = step->stepper->accumulators.present.data;
    double *next = step->stepper->accumulators.next.data;
    double sum = 0;
    for (int64_t i = range.begin; i < range.end; i++) {
        next[i] = step->stepper->settings.budget > 0
                      ? lmo_leg_accumulate(step->leg, present[i], keeps_course(step, i))
                      : present[i] + squared_length(step, i);
        sum += step->measure.weights[i] / sqrt(next[i]);
    }
    return sum;
}

static lmo_status adapt_step_size(lmo_step *step)
{
    const lmo_adaptivity adaptivity = step->stepper->settings.adaptivity;
    step->report.step_size = step->leg.step_size;
    if (adaptivity == LMO_ADAPTIVE_OFF)
        return LMO_OK;
    double sum = lmo_parallel_sum(
        step->context, step->positions.rows, lmo_row_grain(1),
        adaptivity == LMO_ADAPTIVE_GLOBAL ? sum_squared_lengths : advance_accumulators, step);
    LMO_TRY(lmo_team_sum(step->measure.team, &sum, 1));
    if (adaptivity == LMO_ADAPTIVE_PER_PARTICLE) {
        step->report.step_size *= sum;
        return lmo_check_finite(step->context, step->stepper->accumulators.next,
                                LMO_ERROR_NUMERICAL, "the adaptive rule's S");
    }
    step->progress.accumulator += sum;
    step->report.step_size /= sqrt(step->progress.accumulator);
    if (!isfinite(step->progress.accumulator))
        return LMO_FAIL(step->context, LMO_ERROR_NUMERICAL, "the adaptive rule's S overflows");
    return LMO_OK;
}

static void find_step_sizes(const lmo_step *step, int64_t first, int64_t count, double *sizes)
{
    const double *accumulators = step->stepper->accumulators.next.data;
    for (int64_t i = 0; i < count; i++)
        sizes[i] = accumulators ? step->leg.step_size / sqrt(accumulators[first + i])
                                : step->report.step_size;
}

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
    if (diffusion > 0 || step->leg.jitter > 0) {
        for (int64_t i = 0; i < count; i++)
            factors[i] = sqrt(diffusion * sizes[i]) + step->leg.jitter * sizes[i];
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
    double largest = 0;
    for (int64_t first = range.begin; first < range.end; first += batch_rows) {
        const int64_t count = lmo_min(batch_rows, range.end - first);
        double sizes[BATCH_ROWS];
        find_step_sizes(step, first, count, sizes);
        move_batch(step, first, count, sizes);
        largest = fmax(largest, loops->largest(lmo_vector_f64(sizes, count)));
    }
    return largest;
}

lmo_status lmo_step_move(lmo_step *step)
{
    LMO_TRY(adapt_step_size(step));
    const double largest = lmo_parallel_max(step->context, step->positions.rows,
                                            lmo_row_grain(step->positions.cols), move_rows, step);
    const double decay = step->stepper->settings.weight_decay;
    if (largest * decay > 1)
        return LMO_REFUSE(step->context,
                          "a step size of %g with a weight decay of %g overshoots the origin; "
                          "their product must be at most 1",
                          largest, decay);
    step->progress.clock += step->report.step_size;
    return lmo_check_finite(step->context, step->positions, LMO_ERROR_NUMERICAL,
                            "the particles' update");
}
