/* Point clouds that several suites flow onto. They are freed when the test ends. */
#ifndef LMO_TESTS_SHAPES_H
#define LMO_TESTS_SHAPES_H

#include <lmo/lmo.h>

/* The three-rings problem of Chen et al. (2024): 300 target points in the plane, 300 particles in a
 * small random blob, and a Gaussian kernel of this bandwidth. */
#define THREE_RINGS_BANDWIDTH 0.15
lmo_span three_rings(lmo_dtype dtype);
lmo_span three_rings_start(lmo_dtype dtype);

#endif
