/* Cumulant generating functions add under convolution, so the kernel's is the Gaussian's less twice
 * the spline's, and the saddle-point approximation (Daniels, 1954) inverts it. Taking off only the
 * splines' variance would leave far tails, where transport at a small blur happens, 5% too steep.
 */
#include "reduce/positive/deconvolve.h"

#include <math.h>

enum {
    PLACES = 6, /* in a cell, over which the spline's cumulants are averaged */
    TURNS = 3
};

typedef struct cumulants {
    double value, slope, curvature;
} cumulants;

static cumulants spline_cumulants(double tilt)
{
    const double fall = exp(-tilt);
    cumulants mean = {0};
    double product = 1;
    for (int place = 0; place < PLACES; place++) {
        const double t = (place + 0.5) / PLACES;
        const double first = (1 - t) * (1 - t) / 2 * fall * fall, middle = (0.5 + t - t * t) * fall;
        const double total = first + middle + t * t / 2, back = (2 * first + middle) / total;
        product *= total;
        mean.slope += (1.5 - t - back) / PLACES;
        mean.curvature += ((4 * first + middle) / total - back * back) / PLACES;
    }
    mean.value = tilt + log(product) / PLACES;
    return mean;
}

double lmo_deconvolved_gaussian(double gap, double variance)
{
    double tilt = gap / variance;
    cumulants spline = spline_cumulants(tilt);
    for (int turn = 1; turn < TURNS; turn++) {
        tilt += (gap + 2 * spline.slope - variance * tilt) / (variance - 2 * spline.curvature);
        spline = spline_cumulants(tilt);
    }
    return tilt * (variance * tilt / 2 - gap) - 2 * spline.value -
           log(1 - 2 * spline.curvature / variance) / 2;
}
