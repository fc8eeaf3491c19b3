/* Gradients whose oracles are known, from the definitions in long double, and the check of a norm
 * against them. */
#ifndef LMO_TESTS_STEEPEST_H
#define LMO_TESTS_STEEPEST_H

#include "matrix.h"

typedef struct steepest_case {
    lmo_span gradient; /* one row */
    lmo_span unit;     /* s(g), in f64 */
    long double primal, dual;
} steepest_case;

steepest_case lp_case(double p, lmo_span gradient);
steepest_case line_case(lmo_matrix_norm kind, int64_t rows, int64_t cols, lmo_span gradient);
steepest_case case_with_radius(steepest_case known, double radius);
steepest_case case_of_two_blocks(steepest_case first, steepest_case second);

/* Random singular vectors, as products of reflections. */
typedef struct singular_vectors {
    lmo_span left, right;
} singular_vectors;

singular_vectors random_singular_vectors(int64_t rows, int64_t cols);

/* U·diag(values)·Vᵀ as one row, from min(rows, cols) values. */
lmo_span with_singular_values(lmo_dtype dtype, singular_vectors vectors, const double *values);

/* The values fall, and all but zeros count. */
steepest_case singular_case(lmo_matrix_norm kind, lmo_dtype dtype, singular_vectors vectors,
                            const double *values);

/* Checks both oracles, their identities and both norms, to this many of the precision's ε. It tries
 * the gradient at scales from near the least number to near the largest, and at 0. */
void check_steepest(lmo_norm *norm, steepest_case known, double epsilons);

lmo_norm *make_matrix_norm(lmo_matrix_norm kind, int64_t rows, int64_t cols);
lmo_span directions_of(lmo_norm *norm, int32_t tau, lmo_span gradients);

double precision_epsilon(lmo_dtype dtype);
/* The power of two of the least subnormal number, and of the first that overflows. */
int least_exponent(lmo_dtype dtype);
int overflow_exponent(lmo_dtype dtype);

#endif
