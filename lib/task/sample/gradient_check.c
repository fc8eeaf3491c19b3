/* Finite differences against the user's gradient.
 *
 * Each chain probes one coordinate, at ever shorter spacings, since nothing is known yet of the
 * density's scale or rounding. A gradient is wrong only if no spacing agrees with it, while the
 * differences at three spacings, and on both sides, agree with each other. */
#include "task/sample/density.h"

#include "base/integer.h"

#include <inttypes.h>
#include <math.h>

enum {
    MAX_PASSES = 64, /* past so many coordinates for each chain, an even choice of them */
    SPACINGS = 20
};
/* Rounded differences would often coincide at spacings in a simple ratio. */
static const double FIRST_SPACING = 0.125, SHRINKING = 0.23, AGREEMENT = 0.01, CONSISTENCY = 0.1;

typedef struct probe {
    int64_t col;
    double spacing;
    double rounding; /* of the log density */
    double last[2];  /* the central differences at the two spacings before */
    double witness;  /* a central difference that contradicts the gradient, or NaN */
    bool agrees;
} probe;

/* A callback may work in f32 whatever it is given, which its values then betray. */
static double rounding_of(double value)
{
    return fabs(value) * ((double)(float)value == value ? (double)FLT_EPSILON : DBL_EPSILON);
}

static void judge(probe *self, double claimed, double forward, double backward)
{
    const double central = (forward + backward) / 2, error = fabs(central - claimed);
    if (!isfinite(central))
        return;
    /* Against a witness, one agreement may be a chance of rounding. */
    const double margin = AGREEMENT * fabs(claimed);
    const bool agreed = claimed != 0 && fabs(self->last[0] - claimed) <= margin;
    self->agrees |= error <= margin && (isnan(self->witness) || agreed);

    const double slack = CONSISTENCY * error;
    const bool is_steady = fabs(forward - backward) < 2 * slack &&
                           fabs(central - self->last[0]) < slack &&
                           fabs(central - self->last[1]) < slack;
    /* A difference of exactly 0 may be a spacing that rounding has swallowed. */
    if (is_steady && central != 0 && error * self->spacing > 4 * self->rounding &&
        isnan(self->witness))
        self->witness = central;
    self->last[1] = self->last[0];
    self->last[0] = central;
}

static lmo_status find_slopes(lmo_density *density, lmo_states base, const probe *probes,
                              double side, lmo_states moved, double *slopes)
{
    lmo_array_copy(density->context, moved.points, base.points);
    for (int64_t row = 0; row < base.points.rows; row++)
        lmo_row(moved.points, row)[probes[row].col] += side * probes[row].spacing;
    LMO_TRY(lmo_density_ask(density, moved));
    for (int64_t row = 0; row < base.points.rows; row++) {
        const int64_t col = probes[row].col;
        const double run = lmo_row(moved.points, row)[col] - lmo_row(base.points, row)[col];
        const double rise = moved.log_density[row] - base.log_density[row];
        slopes[row] = run != 0 && lmo_state_is_usable(moved, row) ? rise / run : (double)NAN;
    }
    return LMO_OK;
}

static lmo_status run_probes(lmo_density *density, lmo_states base, probe *probes)
{
    const int64_t rows = base.points.rows;
    LMO_SCRATCH(scratch, density->context);
    const lmo_states moved = lmo_scratch_take_states(&scratch, rows, base.points.cols);
    double *forward = lmo_scratch_take(&scratch, rows, sizeof *forward);
    double *backward = lmo_scratch_take(&scratch, rows, sizeof *backward);
    LMO_TRY(scratch.status);
    bool all_agree = false;
    for (int k = 0; k < SPACINGS && !all_agree; k++) {
        LMO_TRY(find_slopes(density, base, probes, 1, moved, forward));
        LMO_TRY(find_slopes(density, base, probes, -1, moved, backward));
        all_agree = true;
        for (int64_t row = 0; row < rows; row++) {
            probe *each = &probes[row];
            judge(each, lmo_row(base.gradient, row)[each->col], forward[row], backward[row]);
            each->spacing *= SHRINKING;
            all_agree &= each->agrees;
        }
    }
    for (int64_t row = 0; row < rows; row++)
        if (!probes[row].agrees && !isnan(probes[row].witness))
            return LMO_REFUSE(density->context,
                              "the gradient is wrong: at the start of chain %" PRId64
                              " its coordinate %" PRId64
                              " is %.4g, where finite differences of the log density give %.4g",
                              row, probes[row].col, lmo_row(base.gradient, row)[probes[row].col],
                              probes[row].witness);
    return LMO_OK;
}

lmo_status lmo_density_check_gradient(lmo_density *density, lmo_array points)
{
    const int64_t rows = points.rows, cols = points.cols;
    LMO_SCRATCH(scratch, density->context);
    const lmo_states base = lmo_scratch_take_states(&scratch, rows, cols);
    probe *probes = lmo_scratch_take(&scratch, rows, sizeof *probes);
    LMO_TRY(scratch.status);
    for (int64_t row = 0; row < rows; row++)
        lmo_density_to_user(density, lmo_row(points, row), cols, lmo_row(base.points, row));
    LMO_TRY(lmo_density_ask(density, base));

    const int64_t passes = lmo_min(lmo_divide_up(cols, rows), MAX_PASSES);
    for (int64_t pass = 0; pass < passes; pass++) {
        for (int64_t row = 0; row < rows; row++) {
            const int64_t col = (pass * rows + row) * cols / (passes * rows);
            const double x = lmo_row(base.points, row)[col];
            const double room = fmin(x - density->lower[col], density->upper[col] - x);
            probes[row] = (probe){.col = col,
                                  .spacing = FIRST_SPACING * fmin(fmax(fabs(x), 1), room),
                                  .rounding = rounding_of(base.log_density[row]),
                                  .last = {NAN, NAN},
                                  .witness = NAN};
        }
        LMO_TRY(run_probes(density, base, probes));
    }
    return LMO_OK;
}
