/* The Gaussian on one axis of a lattice, and how far from the truth it can be.
 *
 * With B a B-spline, exp(-(x - y)²/2) ≈ Σ B(x/h - m)·tap(m - n)·B(y/h - n) over the nodes m and n.
 * The taps are the Gaussian with the smoothing of both splines divided out of its spectrum, as in
 * smooth particle mesh Ewald (Essmann et al., 1995), so only the splines' aliases remain as error.
 * All lengths are in bandwidths. */
#ifndef LMO_REDUCE_GRID_STENCIL_H
#define LMO_REDUCE_GRID_STENCIL_H

#include "simd/spline.h"

enum {
    LMO_GAUSSIAN_REACH = 10, /* past which the kernel and its slope are under 2e-21 */
    LMO_FINEST_GRID = 16,    /* cells in a bandwidth */
    LMO_TAP_MARGIN = 48,     /* zeros after the last tap, so that a band reads as a matrix */
    LMO_MIDDLE_TAP = LMO_GAUSSIAN_REACH * LMO_FINEST_GRID + LMO_TAP_MARGIN,
};

/* What a stencil is for: the kernel's value or its gradient, over this many axes, with this error
 * for any pair of points. */
typedef struct lmo_demand {
    int axes;
    bool gradient;
    double error;
} lmo_demand;

typedef struct lmo_stencil {
    lmo_spline spline;
    int64_t reach; /* in cells */
    double taps[2 * LMO_MIDDLE_TAP + 1];
    double error;       /* a bound but for rounding; it can be a little over the demand */
    double value_error; /* the same for the value, whatever was demanded */
} lmo_stencil;

/* The widest spacing at which an order meets the demand, or 0 if there is none. */
double lmo_stencil_spacing(lmo_demand demand, int order);

void lmo_stencil_make(lmo_demand demand, int order, double spacing, lmo_stencil *out);

#endif
