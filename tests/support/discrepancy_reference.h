/* MMD and DrMMD straight from their definitions, in long double, beside the library's answers. */
#ifndef LMO_TESTS_DISCREPANCY_REFERENCE_H
#define LMO_TESTS_DISCREPANCY_REFERENCE_H

#include <lmo/lmo.h>

enum {
    KERNEL_COUNT = LMO_KERNEL_MATERN52
};

typedef struct discrepancy {
    lmo_kernel_kind kind;
    double bandwidth;
    double lambda; /* 0 for MMD */
    lmo_span x, y; /* the particles and the target */
    lmo_span a, b; /* their weights; NULL data for equal ones */
} discrepancy;

/* The witness and the gradient g are in f64, with a row for each point of evaluation. */
typedef struct answer {
    double value;
    lmo_span witness, gradient;
} answer;

answer reference_answer(discrepancy problem, lmo_span at);

/* The same problem in another precision. */
discrepancy discrepancy_as(lmo_dtype dtype, discrepancy problem);

/* Destroyed when the test ends. */
lmo_objective *objective_of(discrepancy problem);

/* The library's F, and its gradient at the particles. */
double value_at(lmo_objective *objective, const lmo_particles *particles);
lmo_span gradient_of(discrepancy problem);

#endif
