/* The polynomials of Muon (Jordan et al., 2024) and of Polar Express (Amsel, Persson, Musco and
 * Gower, 2025). */
#include "norm/matrix.h"

#include "linalg/arithmetic.h"

#include <float.h>
#include <math.h>

/* The least singular value that Polar Express provides for. */
#define LEAST_SINGULAR_VALUE 1e-3
/* Fitting no lower than this share of the top keeps large values from being sent close to 0. */
#define CUSHION 0.024
/* The early quintics are so steep past their interval that a value rounded out of it explodes. */
#define SAFETY 1.01
#define MOST_SINGULAR_VALUE 100.0

enum {
    POINTS = 4,
    EXCHANGES = 8,
    MOST_EXPRESS_STEPS = 10,
    SAMPLES = 256
};

lmo_iteration lmo_repeated_quintic(int steps, lmo_quintic quintic)
{
    lmo_iteration iteration = {.steps = steps};
    for (int step = 0; step < steps; step++)
        iteration.quintics[step] = quintic;
    return iteration;
}

lmo_iteration lmo_muon_iteration(void)
{
    return lmo_repeated_quintic(5, (lmo_quintic){3.4445, -4.7750, 2.0315});
}

static double value_at(lmo_quintic p, double x)
{
    return x * (p.a + x * x * (p.b + x * x * p.c));
}

bool lmo_iteration_is_bounded(const lmo_iteration *iteration)
{
    double high = 1;
    for (int step = 0; step < iteration->steps && high <= MOST_SINGULAR_VALUE; step++) {
        const double before = high;
        high = 0;
        for (int i = 1; i <= SAMPLES; i++)
            high = lmo_max_abs(high, value_at(iteration->quintics[step], before * i / SAMPLES));
    }
    return high <= MOST_SINGULAR_VALUE;
}

/* Replaces the values at the points x² by their divided differences. */
static void divide_differences(const double x[POINTS], double values[POINTS])
{
    for (int order = 1; order < POINTS; order++)
        for (int i = POINTS - 1; i >= order; i--)
            values[i] = (values[i] - values[i - 1]) / (x[i] * x[i] - x[i - order] * x[i - order]);
}

/* The quintic whose errors from 1 at the points are equal and alternate in sign. p(x)/x is a
 * quadratic in x², so its third divided difference vanishes, which gives the error. */
static lmo_quintic alternate_at(const double x[POINTS])
{
    double ones[POINTS];
    double signs[POINTS];
    for (int i = 0; i < POINTS; i++) {
        ones[i] = 1 / x[i];
        signs[i] = i % 2 ? -ones[i] : ones[i];
    }
    divide_differences(x, ones);
    divide_differences(x, signs);
    double newton[3];
    for (int i = 0; i < 3; i++)
        newton[i] = ones[i] - ones[3] / signs[3] * signs[i];
    const double first = x[0] * x[0];
    const double second = x[1] * x[1];
    return (lmo_quintic){newton[0] - first * (newton[1] - second * newton[2]),
                         newton[1] - (first + second) * newton[2], newton[2]};
}

/* The odd quintic that minimises max |1 − p| on [low, high], by Remez's exchange. */
static lmo_quintic nearest_to_one(double low, double high)
{
    /* On so narrow an interval rounding spoils the fit, and its limit, Newton-Schulz, serves. */
    if (high - low < 2e-4)
        return (lmo_quintic){15.0 / 8, -10.0 / 8, 3.0 / 8};
    double x[POINTS] = {low, (3 * low + high) / 4, (low + 3 * high) / 4, high};
    for (int exchange = 0; exchange < EXCHANGES; exchange++) {
        const lmo_quintic p = alternate_at(x);
        const double root = sqrt(9 * p.b * p.b - 20 * p.a * p.c);
        x[1] = sqrt((-3 * p.b - root) / (10 * p.c));
        x[2] = sqrt((-3 * p.b + root) / (10 * p.c));
    }
    return alternate_at(x);
}

lmo_iteration lmo_express_iteration(double tolerance)
{
    lmo_iteration express = {.starts_tight = true};
    double low = LEAST_SINGULAR_VALUE;
    double high = 1;
    do {
        const double safety = low < 0.8 ? SAFETY : 1;
        low /= safety;
        const lmo_quintic p = nearest_to_one(fmax(low, CUSHION * high), high);
        const double centring = 2 / (value_at(p, low) + value_at(p, high));
        express.quintics[express.steps++] =
            (lmo_quintic){centring * p.a / safety, centring * p.b / pow(safety, 3),
                          centring * p.c / pow(safety, 5)};
        low = centring * value_at(p, low);
        high = 2 - low;
    } while (1 - low > fmax(tolerance, 4 * DBL_EPSILON) && express.steps < MOST_EXPRESS_STEPS);
    return express;
}
