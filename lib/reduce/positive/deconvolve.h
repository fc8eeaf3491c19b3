/* The kernel between nodes that, with the splines at both ends, makes a Gaussian between points. */
#ifndef LMO_REDUCE_POSITIVE_DECONVOLVE_H
#define LMO_REDUCE_POSITIVE_DECONVOLVE_H

/* Its natural logarithm at a gap ≥ 0, for a Gaussian of this variance ≥ 4. Both are in cells. */
double lmo_deconvolved_gaussian(double gap, double variance);

#endif
