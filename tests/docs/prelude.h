/* The names that a fragment in the docs may use without declaring them. It may also declare them
 * anew. */
#ifdef __cplusplus
#include <cstdio>
#include <lmo/lmo.hpp>
#include <vector>

extern lmo::context context;
extern lmo::particles particles, target;
extern lmo::kernel kernel;
extern lmo::norm norm;
extern lmo::objective objective;
extern lmo::stepper stepper;
#else
#include <lmo/lmo.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

extern lmo_context *context;
extern lmo_particles *particles, *target;
extern lmo_kernel *kernel;
extern lmo_norm *norm;
extern lmo_objective *objective;
extern lmo_stepper *stepper;
extern lmo_status status;
#endif

extern double *x, *y; /* n x d particles, and m x d points of a target */
extern int64_t n, m, d, steps;
