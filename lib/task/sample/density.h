/* The user's density as the chains see it: in f64, and in variables that have no bounds. */
#ifndef LMO_TASK_SAMPLE_DENSITY_H
#define LMO_TASK_SAMPLE_DENSITY_H

#include "base/array.h"
#include "base/error.h"

#include <float.h>
#include <lmo/sample.h>

/* The log density of a point that overflows, or that rounds onto a bound. It may hold mass that the
 * chains cannot reach, so it counts as a divergence, where a density of zero does not. */
#define LMO_UNREACHABLE (-DBL_MAX)

/* Points with the log density and its gradient at each. The arrays are f64. */
typedef struct lmo_states {
    lmo_array points, gradient;
    double *log_density;
} lmo_states;

typedef struct lmo_density {
    lmo_context *context;
    lmo_log_density_fn call;
    void *user;
    lmo_dtype dtype;
    double *lower, *upper; /* infinite where there is none */
    bool has_bounds;
    double *stand_in; /* a point within the bounds, which the callback gets for one that is not */
    int64_t calls;
} lmo_density;

static inline double *lmo_row(lmo_array f64, int64_t row)
{
    return (double *)f64.data + row * f64.cols;
}

static inline double lmo_density_epsilon(const lmo_density *density)
{
    return density->dtype == LMO_F32 ? (double)FLT_EPSILON : DBL_EPSILON;
}

lmo_states lmo_scratch_take_states(lmo_scratch *scratch, int64_t rows, int64_t cols);

/* lmo_states_free() applies to zeros, and after a failure. */
lmo_status lmo_states_allocate(lmo_context *context, int64_t rows, int64_t cols, lmo_states *out);
void lmo_states_free(lmo_states states);

/* Copies `rows` consecutive states. */
void lmo_states_copy(lmo_states to, int64_t to_row, lmo_states from, int64_t from_row,
                     int64_t rows);

/* Whether a state has a positive density and a finite gradient. */
bool lmo_state_is_usable(lmo_states states, int64_t row);

/* The change of variables for one point, each way. A point that is not strictly within the bounds
 * becomes one that is not finite. The first returns the logarithm of the Jacobian. */
double lmo_density_to_user(const lmo_density *density, const double *point, int64_t cols,
                           double *out);
void lmo_density_from_user(const lmo_density *density, const double *point, int64_t cols,
                           double *out);

bool lmo_density_contains(const lmo_density *density, const double *user_point, int64_t cols);

/* These fill the states from their points: in the user's variables, which it rounds to the user's
 * precision, and in the chains', with the Jacobian. An unreachable point may be overwritten. */
lmo_status lmo_density_ask(lmo_density *density, lmo_states states);
lmo_status lmo_density_evaluate(lmo_density *density, lmo_states states);

/* Refuses a gradient that finite differences at these usable points, in the chains' variables, show
 * to be wrong. Rounding, kinks and zeros of the density show nothing. */
lmo_status lmo_density_check_gradient(lmo_density *density, lmo_array points);

/* Fills the states with usable ones, from the rows of `start` in the user's variables. */
lmo_status lmo_density_start(lmo_density *density, lmo_array start, uint64_t seed,
                             lmo_states states);

/* The same from one usable point in the chains' variables. */
lmo_status lmo_density_start_at(lmo_density *density, const double *point, uint64_t seed,
                                lmo_states states);

#endif
