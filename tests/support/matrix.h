/* Matrices of either precision for tests, freed when the test ends, and seeded random numbers. */
#ifndef LMO_TESTS_MATRIX_H
#define LMO_TESTS_MATRIX_H

#include <lmo/lmo.h>
#include <stdbool.h>

/* Every test starts from seed 1. */
void seed_random(uint64_t seed);
double random_uniform(double low, double high);
double random_normal(void);
int64_t random_below(int64_t bound);

/* Dense and row-major. */
lmo_span zeros(lmo_dtype dtype, int64_t rows, int64_t cols);
lmo_span matrix_of(lmo_dtype dtype, int64_t rows, int64_t cols, const double *values);
lmo_span normal_matrix(lmo_dtype dtype, int64_t rows, int64_t cols, double mean, double deviation);
lmo_span uniform_matrix(lmo_dtype dtype, int64_t rows, int64_t cols, double low, double high);
lmo_span copy_as(lmo_dtype dtype, lmo_span matrix);

/* MATRIX(LMO_F64, 2, 1, 0.5, 1.5) */
#define MATRIX(dtype, rows, cols, ...) matrix_of(dtype, rows, cols, (const double[]){__VA_ARGS__})

double get(lmo_span matrix, int64_t row, int64_t col);
void set(lmo_span matrix, int64_t row, int64_t col, double value);

/* Multiplies every entry, in place. */
void scale_by(lmo_span matrix, double factor);

/* max |actual - expected| over max |expected|; infinite if an entry is NaN. */
double relative_error(lmo_span actual, lmo_span expected);
bool same_bits(lmo_span a, lmo_span b);

/* Handles that are destroyed when the test ends. `weights` may be lmo_span_none(). */
lmo_particles *make_particles(lmo_span positions, lmo_span weights);
lmo_particles *wrap_particles(lmo_span positions);
lmo_kernel *make_kernel(lmo_kernel_kind kind, double bandwidth);
lmo_norm *make_lp_norm(double p);
/* MMD for lambda = 0, and otherwise DrMMD. */
lmo_objective *make_discrepancy(const lmo_kernel *kernel, const lmo_particles *target,
                                double lambda);
lmo_stepper *make_stepper(lmo_particles *particles, const lmo_norm *norm, int32_t tau,
                          double step_size);

#endif
