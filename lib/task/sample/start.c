/* Where the chains begin. */
#include "task/sample/density.h"

#include "base/random.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Where the density does not bend, a start scatters this far in each variable, as in Stan. */
static const double RADIUS = 2;
static const double MOST_GROWTH = 1000, SHRINKING = 0.25;
enum {
    MAX_PROBES = 16,
    MAX_TRIES = 40
};

static lmo_status find_stand_in(lmo_density *density, lmo_array start)
{
    for (int64_t row = 0; row < start.rows; row++)
        if (lmo_density_contains(density, lmo_row(start, row), start.cols)) {
            memcpy(density->stand_in, lmo_row(start, row), (size_t)start.cols * sizeof(double));
            return LMO_OK;
        }
    return LMO_REFUSE(density->context, "no row of start lies strictly within the bounds");
}

static lmo_status refuse_start(lmo_context *context, lmo_states states)
{
    for (int64_t row = 0; row < states.points.rows; row++)
        if (fabs(states.log_density[row]) < DBL_MAX)
            return LMO_REFUSE(context,
                              "no row of start has a finite gradient, though row %" PRId64
                              " has a finite log density",
                              row);
    return LMO_REFUSE(context, "no row of start has a finite log density");
}

/* Sets each radius to the scale on which the density bends, as far as the trial has shown it, and
 * tells whether they have stopped growing. */
static bool measure_radii(lmo_states states, lmo_states trial, int64_t row, double *radii)
{
    bool are_known = true;
    for (int64_t col = 0; col < states.points.cols; col++) {
        const double x = lmo_row(states.points, row)[col],
                     slope = lmo_row(trial.gradient, row)[col];
        const double run = fabs(lmo_row(trial.points, row)[col] - x);
        const double bend = fabs(slope - lmo_row(states.gradient, row)[col]);
        const double most = fmax(fmax(RADIUS, fabs(x) / 8), bend > 0 ? 1 / fabs(slope) : 0);
        const double radius = fmin(sqrt(run) / sqrt(bend), most);
        are_known &= radius <= MOST_GROWTH * radii[col];
        radii[col] = fmin(radius, MOST_GROWTH * radii[col]);
    }
    return are_known;
}

/* Whether the trial is no lower than a move on the density's own scale would leave it. */
static bool is_near(lmo_states states, lmo_states trial, int64_t row)
{
    double fall = 10 + 2 * (double)states.points.cols;
    for (int64_t col = 0; col < states.points.cols; col++)
        fall += 2 * fabs(lmo_row(states.gradient, row)[col] *
                         (lmo_row(trial.points, row)[col] - lmo_row(states.points, row)[col]));
    return trial.log_density[row] >= states.log_density[row] - fall;
}

/* The radii begin tiny, so that no chain leaves a narrow mode before it has seen the width. */
static lmo_status scatter(lmo_density *density, uint64_t seed, bool *is_placed, lmo_states states)
{
    const int64_t rows = states.points.rows, cols = states.points.cols;
    LMO_SCRATCH(scratch, density->context);
    const lmo_states trial = lmo_scratch_take_states(&scratch, rows, cols);
    double *radii = lmo_scratch_take(&scratch, rows * cols, sizeof *radii);
    bool *is_measured = lmo_scratch_take_zeros(&scratch, rows, sizeof *is_measured);
    LMO_TRY(scratch.status);
    const double *points = states.points.data;
    for (int64_t k = 0; k < rows * cols; k++)
        radii[k] = sqrt(lmo_density_epsilon(density)) * fmax(fabs(points[k]), 1);
    for (int try = 0; try < MAX_TRIES && memchr(is_placed, false, (size_t)rows); try++) {
        const lmo_stream stream = {seed, LMO_PURPOSE_SCATTER, try};
        for (int64_t k = 0; k < rows * cols; k++)
            lmo_row(trial.points, 0)[k] =
                points[k] + radii[k] * (2 * lmo_random_uniform(stream, (uint64_t)k) - 1);
        LMO_TRY(lmo_density_evaluate(density, trial));
        for (int64_t row = 0; row < rows; row++) {
            const bool is_usable = lmo_state_is_usable(trial, row);
            if (is_usable && !is_measured[row]) {
                is_measured[row] =
                    measure_radii(states, trial, row, radii + row * cols) || try >= MAX_PROBES;
            } else if (!is_usable || !is_near(states, trial, row)) {
                is_measured[row] = true;
                for (int64_t col = 0; col < cols; col++)
                    radii[row * cols + col] *= SHRINKING;
            } else if (!is_placed[row]) {
                lmo_states_copy(states, row, trial, row, 1);
                is_placed[row] = true;
            }
        }
    }
    return LMO_OK;
}

lmo_status lmo_density_start_at(lmo_density *density, const double *point, uint64_t seed,
                                lmo_states states)
{
    LMO_SCRATCH(scratch, density->context);
    bool *is_placed = lmo_scratch_take_zeros(&scratch, states.points.rows, sizeof *is_placed);
    LMO_TRY(scratch.status);
    for (int64_t row = 0; row < states.points.rows; row++)
        memcpy(lmo_row(states.points, row), point, (size_t)states.points.cols * sizeof *point);
    LMO_TRY(lmo_density_evaluate(density, states));
    return scatter(density, seed, is_placed, states);
}

lmo_status lmo_density_start(lmo_density *density, lmo_array start, uint64_t seed,
                             lmo_states states)
{
    const int64_t rows = states.points.rows, cols = states.points.cols;
    LMO_SCRATCH(scratch, density->context);
    bool *is_placed = lmo_scratch_take_zeros(&scratch, rows, sizeof *is_placed);
    int64_t *usable = lmo_scratch_take(&scratch, rows, sizeof *usable);
    LMO_TRY(scratch.status);
    LMO_TRY(find_stand_in(density, start));
    int64_t count = 0;
    for (int64_t first = 0; count == 0 && first < start.rows; first += rows) {
        const lmo_array given = lmo_array_rows(start, first, start.rows);
        for (int64_t row = 0; row < rows; row++)
            lmo_density_from_user(density, lmo_row(given, row % given.rows), cols,
                                  lmo_row(states.points, row));
        LMO_TRY(lmo_density_evaluate(density, states));
        for (int64_t row = 0; row < rows && row < given.rows; row++) {
            const bool repeats = row > 0 && memcmp(lmo_row(given, row), lmo_row(given, row - 1),
                                                   (size_t)cols * sizeof(double)) == 0;
            is_placed[row] = !repeats && lmo_state_is_usable(states, row);
            if (is_placed[row])
                usable[count++] = row;
        }
    }
    if (count == 0)
        return refuse_start(density->context, states);
    for (int64_t row = 0; row < rows; row++)
        if (!lmo_state_is_usable(states, row))
            lmo_states_copy(states, row, states, usable[row % count], 1);
    return scatter(density, seed, is_placed, states);
}
