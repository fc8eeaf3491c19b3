#include "matrix.h"

#include "harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static uint64_t random_state;

void seed_random(uint64_t seed)
{
    random_state = (seed + 1) * 0x9e3779b97f4a7c15U >> 8;
}

/* The generator that POSIX specifies for erand48(), which Windows lacks. */
double random_uniform(double low, double high)
{
    random_state = (random_state * 0x5deece66d + 11) % (UINT64_C(1) << 48);
    return low + (high - low) * ((double)random_state * 0x1p-48);
}

double random_normal(void)
{
    const double radius = sqrt(-2 * log(1 - random_uniform(0, 1)));
    return radius * cos(random_uniform(0, 2 * M_PI));
}

int64_t random_below(int64_t bound)
{
    return (int64_t)random_uniform(0, (double)bound);
}

double get(lmo_span matrix, int64_t row, int64_t col)
{
    const int64_t index = row * matrix.row_stride + col * matrix.col_stride;
    return matrix.dtype == LMO_F32 ? (double)((float *)matrix.data)[index]
                                   : ((double *)matrix.data)[index];
}

void set(lmo_span matrix, int64_t row, int64_t col, double value)
{
    const int64_t index = row * matrix.row_stride + col * matrix.col_stride;
    if (matrix.dtype == LMO_F32)
        ((float *)matrix.data)[index] = (float)value;
    else
        ((double *)matrix.data)[index] = value;
}

lmo_span zeros(lmo_dtype dtype, int64_t rows, int64_t cols)
{
    if (dtype == LMO_F32)
        return lmo_span_f32(test_allocate(rows * cols, sizeof(float)), rows, cols);
    return lmo_span_f64(test_allocate(rows * cols, sizeof(double)), rows, cols);
}

lmo_span copy_as(lmo_dtype dtype, lmo_span matrix)
{
    const lmo_span copy = zeros(dtype, matrix.rows, matrix.cols);
    for (int64_t i = 0; i < matrix.rows; i++)
        for (int64_t j = 0; j < matrix.cols; j++)
            set(copy, i, j, get(matrix, i, j));
    return copy;
}

lmo_span matrix_of(lmo_dtype dtype, int64_t rows, int64_t cols, const double *values)
{
    return copy_as(dtype, lmo_span_f64((double *)values, rows, cols));
}

lmo_span normal_matrix(lmo_dtype dtype, int64_t rows, int64_t cols, double mean, double deviation)
{
    const lmo_span matrix = zeros(dtype, rows, cols);
    for (int64_t i = 0; i < rows * cols; i++)
        set(matrix, 0, i, mean + deviation * random_normal());
    return matrix;
}

lmo_span uniform_matrix(lmo_dtype dtype, int64_t rows, int64_t cols, double low, double high)
{
    const lmo_span matrix = zeros(dtype, rows, cols);
    for (int64_t i = 0; i < rows * cols; i++)
        set(matrix, 0, i, random_uniform(low, high));
    return matrix;
}

void scale_by(lmo_span matrix, double factor)
{
    for (int64_t i = 0; i < matrix.rows; i++)
        for (int64_t j = 0; j < matrix.cols; j++)
            set(matrix, i, j, factor * get(matrix, i, j));
}

double relative_error(lmo_span actual, lmo_span expected)
{
    ck_assert(actual.rows == expected.rows && actual.cols == expected.cols);
    double error = 0;
    double largest = 0;
    for (int64_t i = 0; i < actual.rows; i++) {
        for (int64_t j = 0; j < actual.cols; j++) {
            const double difference = fabs(get(actual, i, j) - get(expected, i, j));
            if (isnan(difference))
                return HUGE_VAL;
            error = fmax(error, difference);
            largest = fmax(largest, fabs(get(expected, i, j)));
        }
    }
    return error == 0 ? 0 : error / largest;
}

bool same_bits(lmo_span a, lmo_span b)
{
    if (a.rows != b.rows || a.cols != b.cols || a.dtype != b.dtype)
        return false;
    const size_t bytes = (size_t)(a.rows * a.cols) * sizeof(double);
    return memcmp(copy_as(LMO_F64, a).data, copy_as(LMO_F64, b).data, bytes) == 0;
}

lmo_particles *make_particles(lmo_span positions, lmo_span weights)
{
    lmo_particles *particles;
    ASSERT_OK(lmo_particles_create(context, lmo_view_of(positions), &particles));
    ASSERT_OK(lmo_particles_set_weights(particles, lmo_view_of(weights)));
    return KEEP(particles);
}

lmo_particles *wrap_particles(lmo_span positions)
{
    lmo_particles *particles;
    ASSERT_OK(lmo_particles_wrap(context, positions, &particles));
    return KEEP(particles);
}

lmo_kernel *make_kernel(lmo_kernel_kind kind, double bandwidth)
{
    lmo_kernel *kernel;
    ASSERT_OK(lmo_kernel_create(context, kind, bandwidth, &kernel));
    return KEEP(kernel);
}

lmo_norm *make_lp_norm(double p)
{
    lmo_norm *norm;
    ASSERT_OK(lmo_norm_create_lp(context, p, &norm));
    return KEEP(norm);
}

lmo_objective *make_discrepancy(const lmo_kernel *kernel, const lmo_particles *target,
                                double lambda)
{
    lmo_objective *objective;
    if (lambda == 0)
        ASSERT_OK(lmo_objective_create_mmd(context, kernel, target, &objective));
    else
        ASSERT_OK(lmo_objective_create_drmmd(context, kernel, target, lambda, &objective));
    return KEEP(objective);
}

lmo_stepper *make_stepper(lmo_particles *particles, const lmo_norm *norm, int32_t tau,
                          double step_size)
{
    lmo_stepper *stepper;
    ASSERT_OK(lmo_stepper_create(context, particles, norm, tau, step_size, &stepper));
    return KEEP(stepper);
}
