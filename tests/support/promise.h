/* Holding an objective to the promise of lmo_objective_set_tolerance().
 *
 * The reference sees a few hundred distinct points, and the library each of them many times over.
 * That is the same measure, at a size for which the fast methods are chosen, and it keeps their
 * errors from averaging out. */
#ifndef LMO_TESTS_PROMISE_H
#define LMO_TESTS_PROMISE_H

#include "discrepancy_reference.h"

typedef enum cloud_shape {
    CLUSTERED,    /* tight clusters of unequal sizes */
    HEAVY_TAILED, /* Student's t with three degrees of freedom */
    LOPSIDED,     /* skewed and flattened, with weights over many orders of magnitude */
    SHAPE_COUNT
} cloud_shape;

/* A Gaussian MMD in f64 with a bandwidth of 1, between two clouds a few bandwidths wide. */
discrepancy shaped_problem(cloud_shape shape, int64_t particles, int64_t targets,
                           int64_t dimension);

/* Each coordinate x becomes scale·x + shift. */
void transform(lmo_span points, double scale, double shift);

typedef struct promise {
    discrepancy problem;
    answer expected;
    double norms; /* of the repulsion, plus that of the attraction */
    lmo_objective *objective;
    lmo_particles *particles;
    lmo_span gradient; /* the library's last */
} promise;

promise promise_for(discrepancy problem, int64_t repeats);

/* Sets the tolerance, evaluates, and asserts that the promise is kept. */
void assert_kept(const promise *self, double tolerance);

/* The gradient has the same bits on 1, 2, 3 and 7 threads, with and without the value. Each count
 * has an objective of its own, so that it makes its own factorisation. */
void assert_repeatable(discrepancy problem, int64_t repeats, double tolerance);

/* Evaluates once, and then with the particles' distances from the origin stretched by each factor,
 * which must leave the heap as it was. A sanitizer's heap is not seen. */
void assert_steady_memory(discrepancy problem, int64_t repeats, double tolerance,
                          const double *stretches, int count);

#endif
