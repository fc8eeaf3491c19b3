/* Split Hamiltonian Monte Carlo (Shahbaba et al., 2014). The motion under the metric's Gaussian is
 * a rotation of position and velocity, and only the rest of the force is a kick. So the nearer the
 * density is to a Gaussian, the longer a step can be; short steps are those of the leapfrog. */
#include "task/sample/transition.h"

#include "linalg/arithmetic.h"

#include <math.h>

static const double MAX_ENERGY_ERROR = 1000;

/* What stays fixed along a chain's path. */
typedef struct trajectory {
    double energy;
    double sine, versine; /* of the step; the second is 1 - cos */
    double spring;        /* 1, or 0 for the leapfrog */
} trajectory;

static double half_square(const double *x, int64_t count)
{
    double sum = 0;
    for (int64_t k = 0; k < count; k++)
        sum += x[k] * x[k];
    return sum / 2;
}

static void kick_and_rotate(double *restrict x, double *restrict velocity,
                            const double *restrict pull, const double *restrict centre,
                            int64_t count, double time, trajectory turn)
{
    for (int64_t k = 0; k < count; k++) {
        const double offset = turn.spring * (x[k] - centre[k]);
        const double kicked = velocity[k] + time * (pull[k] + offset);
        x[k] += turn.sine * kicked - turn.versine * offset;
        velocity[k] = kicked - turn.versine * kicked - turn.sine * offset;
    }
}

/* Notes the paths that have just ended, and tells whether any goes on. */
static bool notice_ends(lmo_path *paths, const trajectory *trajectories, lmo_states moved)
{
    bool goes_on = false;
    for (int64_t row = 0; row < moved.points.rows; row++) {
        if (paths[row].end != LMO_PATH_WHOLE)
            continue;
        if (!isfinite(moved.log_density[row]))
            paths[row].end = LMO_PATH_BLOCKED;
        else if (-moved.log_density[row] - trajectories[row].energy > MAX_ENERGY_ERROR)
            paths[row].end = LMO_PATH_DIVERGED;
        else
            goes_on = true;
    }
    return goes_on;
}

/* Applies to each row the metric of its path. */
static lmo_status apply(const lmo_path *paths, lmo_metric_map map, lmo_array to, lmo_array from)
{
    for (int64_t first = 0, end = 0; first < to.rows; first = end) {
        while (end < to.rows && paths[end].metric == paths[first].metric)
            end++;
        LMO_TRY(lmo_metric_apply(paths[first].metric, map, lmo_array_rows(to, first, end),
                                 lmo_array_rows(from, first, end)));
    }
    return LMO_OK;
}

/* `work` is spoiled. */
static lmo_status integrate(lmo_density *density, lmo_transition transition,
                            const trajectory *trajectories, lmo_states moved, lmo_array velocity,
                            lmo_array work)
{
    for (int64_t step = 0;; step++) {
        const bool is_last = step == transition.steps;
        const double share = step == 0 || is_last ? 0.5 : 1;
        LMO_TRY(apply(transition.paths, LMO_METRIC_COVARIANCE, work, moved.gradient));
        for (int64_t row = 0; row < work.rows; row++)
            if (transition.paths[row].end == LMO_PATH_WHOLE)
                kick_and_rotate(lmo_row(moved.points, row), lmo_row(velocity, row),
                                lmo_row(work, row), transition.paths[row].metric->centre, work.cols,
                                share * transition.paths[row].step_size,
                                is_last ? (trajectory){.spring = trajectories[row].spring}
                                        : trajectories[row]);
        if (is_last)
            return LMO_OK;
        LMO_TRY(lmo_density_evaluate(density, moved));
        if (!notice_ends(transition.paths, trajectories, moved))
            return LMO_OK;
    }
}

lmo_status lmo_make_transition(lmo_density *density, lmo_transition transition, lmo_states chains)
{
    const int64_t rows = chains.points.rows, cols = chains.points.cols;
    LMO_SCRATCH(scratch, density->context);
    const lmo_states moved = lmo_scratch_take_states(&scratch, rows, cols);
    const lmo_array velocity = lmo_scratch_take_like(&scratch, chains.points);
    const lmo_array white = lmo_scratch_take_like(&scratch, chains.points);
    trajectory *trajectories = lmo_scratch_take(&scratch, rows, sizeof *trajectories);
    LMO_TRY(scratch.status);

    lmo_fill_normal(scratch.context, white,
                    (lmo_stream){transition.seed, LMO_PURPOSE_MOMENTUM, transition.index}, 0);
    for (int64_t row = 0; row < rows; row++) {
        lmo_path *path = &transition.paths[row];
        path->end = LMO_PATH_WHOLE;
        path->chance = 0;
        const double sine_of_half = sin(path->step_size / 2);
        const double energy = half_square(lmo_row(white, row), cols) - chains.log_density[row];
        trajectories[row] = path->is_leapfrog ? (trajectory){energy, path->step_size, 0, 0}
                                              : (trajectory){energy, sin(path->step_size),
                                                             2 * sine_of_half * sine_of_half, 1};
    }
    LMO_TRY(apply(transition.paths, LMO_METRIC_COLOUR, velocity, white));
    lmo_states_copy(moved, 0, chains, 0, rows);
    LMO_TRY(integrate(density, transition, trajectories, moved, velocity, white));
    LMO_TRY(apply(transition.paths, LMO_METRIC_WHITEN, white, velocity));

    const lmo_stream tests = {transition.seed, LMO_PURPOSE_METROPOLIS, transition.index};
    const double climb_by_chance = 5 + 3 * sqrt((double)cols);
    for (int64_t row = 0; row < rows; row++) {
        lmo_path *path = &transition.paths[row];
        if (path->end != LMO_PATH_WHOLE)
            continue;
        double error = half_square(lmo_row(white, row), cols) - moved.log_density[row] -
                       trajectories[row].energy;
        if (transition.is_greedy)
            error -= fmax(0, moved.log_density[row] - chains.log_density[row] - climb_by_chance);
        if (error <= MAX_ENERGY_ERROR)
            path->chance = exp(-fmax(error, 0));
        else
            path->end = LMO_PATH_DIVERGED;
        if (lmo_random_uniform(tests, (uint64_t)row) < path->chance)
            lmo_states_copy(chains, row, moved, row, 1);
    }
    return LMO_OK;
}
