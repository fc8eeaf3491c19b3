/* Where the chains begin. */
#include "task/sample/density.h"

#include "base/random.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A scattered start lies within this of its row in each variable, as in Stan. The radius shrinks
 * until the density there is positive. */
static const double RADIUS = 2, SHRINKING = 0.25;
enum {
    MAX_TRIES = 24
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

static lmo_status scatter(lmo_density *density, uint64_t seed, bool *is_placed, lmo_states states)
{
    const int64_t rows = states.points.rows, cols = states.points.cols;
    LMO_SCRATCH(scratch, density->context);
    const lmo_states trial = lmo_scratch_take_states(&scratch, rows, cols);
    LMO_TRY(scratch.status);
    double radius = RADIUS;
    for (int try = 0; try < MAX_TRIES && memchr(is_placed, false, (size_t)rows); try++) {
        const lmo_stream stream = {seed, LMO_PURPOSE_SCATTER, try};
        for (int64_t k = 0; k < rows * cols; k++)
            lmo_row(trial.points, 0)[k] =
                lmo_row(states.points, 0)[k] +
                radius * (2 * lmo_random_uniform(stream, (uint64_t)k) - 1);
        LMO_TRY(lmo_density_evaluate(density, trial));
        for (int64_t row = 0; row < rows; row++)
            if (!is_placed[row] && lmo_state_is_usable(trial, row)) {
                lmo_states_copy(states, row, trial, row, 1);
                is_placed[row] = true;
            }
        radius *= SHRINKING;
    }
    return LMO_OK;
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
    for (int64_t row = 0; row < rows; row++)
        lmo_density_from_user(density, lmo_row(start, row % start.rows), cols,
                              lmo_row(states.points, row));
    LMO_TRY(lmo_density_evaluate(density, states));

    int64_t count = 0;
    for (int64_t row = 0; row < rows && row < start.rows; row++) {
        const bool repeats = row > 0 && memcmp(lmo_row(start, row), lmo_row(start, row - 1),
                                               (size_t)cols * sizeof(double)) == 0;
        is_placed[row] = !repeats && lmo_state_is_usable(states, row);
        if (is_placed[row])
            usable[count++] = row;
    }
    if (count == 0)
        return refuse_start(density->context, states);
    for (int64_t row = 0; row < rows; row++)
        if (!lmo_state_is_usable(states, row))
            lmo_states_copy(states, row, states, usable[row % count], 1);
    return scatter(density, seed, is_placed, states);
}
