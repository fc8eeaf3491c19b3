#include "reduce/grid/stencil.h"

#include <math.h>
#include <string.h>

/* The Gaussian is a sum of cosines, exact to rounding within half of their common period. That
 * holds the taps and the width of a spline on either side. */
enum {
    PERIOD = 4 * LMO_GAUSSIAN_REACH,
    WAVES = 61,
};
#define LOWEST_FREQUENCY (2 * M_PI / PERIOD)

/* Any wider, and a spline would come near to erasing the last wave. */
#define WIDEST_SPACING 0.5

/* Of the error demanded, the rest being for the taps that are cut off. */
#define ALIAS_SHARE 0.9

/* Bounds on one axis. */
typedef struct errors {
    double value, slope;
} errors;

static void find_amplitudes(double amplitudes[WAVES])
{
    for (int wave = 0; wave < WAVES; wave++) {
        const double frequency = wave * LOWEST_FREQUENCY;
        amplitudes[wave] =
            (wave == 0 ? 1 : 2) * sqrt(2 * M_PI) / PERIOD * exp(-frequency * frequency / 2);
    }
}

/* The kernel is a product of factors that, like their slopes, are at most 1. */
static double error_over_axes(lmo_demand demand, errors axis)
{
    const double of_product = demand.axes * axis.value;
    const double first_order =
        demand.gradient ? sqrt(demand.axes) * (axis.slope + of_product) : of_product;
    return first_order * (1 + axis.value) * (1 + axis.value);
}

/* A spline turns a wave of t turns a cell into itself plus aliases of t + l turns, for each integer
 * l ≠ 0, whose relative sizes are |t/(t + l)|^order. In the slope the power is one less. The
 * aliases past |l| = 1 add less than a quarter as much again. */
static errors alias_errors(const double amplitudes[WAVES], int order, double spacing)
{
    errors total = {0};
    for (int wave = 1; wave < WAVES; wave++) {
        const double turns = wave * spacing / PERIOD;
        const double near = turns / (1 - turns);
        const double in_slope = 2.5 * __builtin_powi(near, order - 1);
        const double in_value = in_slope * near;
        total.value += amplitudes[wave] * in_value * (2 + in_value);
        total.slope += amplitudes[wave] * wave * LOWEST_FREQUENCY *
                       (in_slope + in_value + in_slope * in_value);
    }
    return total;
}

/* Spline weights add up to 1, and the sizes of their slopes to at most 2 a cell. Pairs too far
 * apart to meet any tap lose the whole kernel. */
static errors cutoff_errors(int order, double spacing, int64_t reach, double largest_dropped)
{
    const double distance = (double)(reach + order) * spacing;
    const double lost = exp(-distance * distance / 2);
    return (errors){fmax(largest_dropped, lost),
                    fmax(2 * largest_dropped / spacing, distance * lost)};
}

double lmo_stencil_spacing(lmo_demand demand, int order)
{
    double amplitudes[WAVES];
    find_amplitudes(amplitudes);
    double good = 0;
    double fine = 1.0 / LMO_FINEST_GRID;
    double wide = WIDEST_SPACING;
    for (int halving = 0; halving < 6; halving++) {
        const double middle = sqrt(fine * wide);
        if (error_over_axes(demand, alias_errors(amplitudes, order, middle)) <=
            ALIAS_SHARE * demand.error)
            good = fine = middle;
        else
            wide = middle;
    }
    return good;
}

/* De Boor's recurrence, on the coefficients of each node's polynomial. */
static void make_spline(int order, lmo_spline *spline)
{
    *spline = (lmo_spline){.order = order, .terms = {{1}}};
    for (int degree = 1; degree < order; degree++) {
        for (int j = degree; j >= 0; j--) {
            for (int k = degree; k >= 0; k--) {
                double term = (j + 0.5) * spline->terms[k][j];
                if (k > 0)
                    term -= spline->terms[k - 1][j];
                if (j > 0)
                    term += (degree - j + 0.5) * spline->terms[k][j - 1];
                if (j > 0 && k > 0)
                    term += spline->terms[k - 1][j - 1];
                spline->terms[k][j] = term / degree;
            }
        }
    }
}

static void undo_smoothing(double amplitudes[WAVES], int order, double spacing)
{
    for (int wave = 1; wave < WAVES; wave++) {
        const double half_angle = wave * LOWEST_FREQUENCY * spacing / 2;
        amplitudes[wave] *= __builtin_powi(half_angle / sin(half_angle), 2 * order);
    }
}

/* Horner's rule on the unit circle. */
static double add_waves(const double amplitudes[WAVES], double distance)
{
    const double cosine = cos(distance * LOWEST_FREQUENCY);
    const double sine = sin(distance * LOWEST_FREQUENCY);
    double real = 0;
    double imaginary = 0;
    for (int wave = WAVES - 1; wave >= 0; wave--) {
        const double turned = real * cosine - imaginary * sine;
        imaginary = real * sine + imaginary * cosine;
        real = turned + amplitudes[wave];
    }
    return real;
}

void lmo_stencil_make(lmo_demand demand, int order, double spacing, lmo_stencil *out)
{
    double amplitudes[WAVES];
    find_amplitudes(amplitudes);
    const errors alias = alias_errors(amplitudes, order, spacing);
    const double aliases = error_over_axes(demand, alias);
    undo_smoothing(amplitudes, order, spacing);
    make_spline(order, &out->spline);

    /* Drops taps from the outside in, while the demand allows. */
    int64_t reach = (int64_t)(LMO_GAUSSIAN_REACH / spacing);
    double dropped = 0;
    for (int64_t cell = reach + 1; cell <= reach + 2 * (int64_t)order; cell++)
        dropped = fmax(dropped, fabs(add_waves(amplitudes, (double)cell * spacing)));
    for (; reach > 0; reach--) {
        const double more = fmax(dropped, fabs(add_waves(amplitudes, (double)reach * spacing)));
        if (aliases + error_over_axes(demand, cutoff_errors(order, spacing, reach - 1, more)) >
            demand.error)
            break;
        dropped = more;
    }
    memset(out->taps, 0, sizeof out->taps);
    for (int64_t cell = 0; cell <= reach; cell++)
        out->taps[LMO_MIDDLE_TAP - cell] = out->taps[LMO_MIDDLE_TAP + cell] =
            add_waves(amplitudes, (double)cell * spacing);
    out->reach = reach;
    out->error = aliases + error_over_axes(demand, cutoff_errors(order, spacing, reach, dropped));
    demand.gradient = false;
    out->value_error = error_over_axes(demand, alias) +
                       error_over_axes(demand, cutoff_errors(order, spacing, reach, dropped));
}
