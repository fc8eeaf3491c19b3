#include "discrepancy_reference.h"

#include "harness.h"
#include "matrix.h"

#include <math.h>

typedef long double wide;

typedef struct cloud {
    int64_t count, dimension;
    wide *points, *weights;
} cloud;

/* k, and its derivative in t = distance/σ. */
typedef struct profile {
    wide value, derivative;
} profile;

static profile profile_at(lmo_kernel_kind kind, wide t)
{
    if (kind == LMO_KERNEL_ENERGY)
        return (profile){-t, -1};
    if (kind == LMO_KERNEL_IMQ) {
        const wide value = 1 / sqrtl(1 + t * t);
        return (profile){value, -t * value * value * value};
    }
    const wide root = sqrtl(kind == LMO_KERNEL_MATERN52 ? 5 : kind == LMO_KERNEL_MATERN32 ? 3 : 1);
    const wide u = kind == LMO_KERNEL_GAUSSIAN ? t * t / 2 : root * t;
    const wide decay = u < 5000 ? expl(-u) : 0; /* subnormal numbers are slow */
    switch (kind) {
    case LMO_KERNEL_GAUSSIAN:
        return (profile){decay, -t * decay};
    case LMO_KERNEL_MATERN32:
        return (profile){(1 + u) * decay, -root * u * decay};
    case LMO_KERNEL_MATERN52:
        return (profile){(1 + u + u * u / 3) * decay, -root * u * (1 + u) / 3 * decay};
    default:
        return (profile){decay, -decay};
    }
}

static wide *wide_zeros(int64_t count)
{
    return test_allocate(count, sizeof(wide));
}

static cloud cloud_of(lmo_span points, lmo_span weights)
{
    const cloud result = {points.rows, points.cols, wide_zeros(points.rows * points.cols),
                          wide_zeros(points.rows)};
    wide total = 0;
    for (int64_t i = 0; i < points.rows; i++) {
        for (int64_t k = 0; k < points.cols; k++)
            result.points[i * points.cols + k] = (wide)get(points, i, k);
        result.weights[i] = weights.data ? (wide)get(weights, i, 0) : 1;
        total += result.weights[i];
    }
    for (int64_t i = 0; i < points.rows; i++)
        result.weights[i] /= total;
    return result;
}

static const wide *point_of(cloud points, int64_t i)
{
    return points.points + i * points.dimension;
}

static wide distance_between(const wide *p, const wide *q, int64_t dimension)
{
    wide square = 0;
    for (int64_t k = 0; k < dimension; k++)
        square += (p[k] - q[k]) * (p[k] - q[k]);
    return sqrtl(square);
}

/* Returns Σ wⱼ k(z, yⱼ), and adds its gradient to `gradient` unless that is NULL. */
static wide potential(const discrepancy *problem, cloud source, const wide *z, wide *gradient)
{
    const wide bandwidth = (wide)problem->bandwidth;
    wide sum = 0;
    for (int64_t j = 0; j < source.count; j++) {
        const wide *y = point_of(source, j);
        const wide distance = distance_between(z, y, source.dimension);
        const profile k = profile_at(problem->kind, distance / bandwidth);
        sum += source.weights[j] * k.value;
        if (!gradient || distance == 0)
            continue;
        const wide slope = source.weights[j] * k.derivative / (bandwidth * distance);
        for (int64_t axis = 0; axis < source.dimension; axis++)
            gradient[axis] += slope * (z[axis] - y[axis]);
    }
    return sum;
}

/* Solves (λ + BK)α = Br by elimination. It needs no pivoting: the rows of non-zero weight are
 * multiples of those of a positive definite matrix. */
static void solve_for_alpha(const discrepancy *problem, cloud y, const wide *r, wide *alpha)
{
    const int64_t m = y.count;
    wide *matrix = wide_zeros(m * m);
    for (int64_t i = 0; i < m; i++) {
        for (int64_t j = 0; j < m; j++) {
            const wide distance = distance_between(point_of(y, i), point_of(y, j), y.dimension);
            matrix[i * m + j] =
                y.weights[i] * profile_at(problem->kind, distance / (wide)problem->bandwidth).value;
        }
        matrix[i * m + i] += (wide)problem->lambda;
        alpha[i] = y.weights[i] * r[i];
    }
    for (int64_t pivot = 0; pivot < m; pivot++) {
        for (int64_t i = pivot + 1; i < m; i++) {
            const wide factor = matrix[i * m + pivot] / matrix[pivot * m + pivot];
            for (int64_t j = pivot; j < m; j++)
                matrix[i * m + j] -= factor * matrix[pivot * m + j];
            alpha[i] -= factor * alpha[pivot];
        }
    }
    for (int64_t i = m - 1; i >= 0; i--) {
        for (int64_t j = i + 1; j < m; j++)
            alpha[i] -= matrix[i * m + j] * alpha[j];
        alpha[i] /= matrix[i * m + i];
    }
}

/* Returns MMD² - rᵀα, and changes the target's weights to -(b + α). For MMD, α is 0. */
static wide reweigh_target(const discrepancy *problem, cloud x, cloud y)
{
    wide *r = wide_zeros(y.count);
    wide *alpha = wide_zeros(y.count);
    for (int64_t j = 0; j < y.count; j++)
        r[j] = potential(problem, x, point_of(y, j), NULL) -
               potential(problem, y, point_of(y, j), NULL);
    if (problem->lambda > 0)
        solve_for_alpha(problem, y, r, alpha);
    wide rest = 0;
    for (int64_t i = 0; i < x.count; i++)
        rest += x.weights[i] * (potential(problem, x, point_of(x, i), NULL) -
                                potential(problem, y, point_of(x, i), NULL));
    for (int64_t j = 0; j < y.count; j++) {
        y.weights[j] = -(y.weights[j] + alpha[j]);
        rest += y.weights[j] * r[j];
    }
    return rest;
}

answer reference_answer(discrepancy problem, lmo_span at)
{
    const cloud x = cloud_of(problem.x, problem.a);
    const cloud y = cloud_of(problem.y, problem.b);
    const cloud z = cloud_of(at, lmo_span_none());
    const wide divisor = problem.lambda > 0 ? (wide)problem.lambda : 1;
    const wide factor = (1 + (wide)problem.lambda) / divisor;
    const answer result = {(double)(factor * reweigh_target(&problem, x, y) / 2),
                           zeros(LMO_F64, at.rows, 1), zeros(LMO_F64, at.rows, at.cols)};
    wide *gradients = wide_zeros(at.rows * at.cols);
    for (int64_t i = 0; i < at.rows; i++) {
        wide *gradient = gradients + i * at.cols;
        const wide own = potential(&problem, x, point_of(z, i), gradient);
        const wide target = potential(&problem, y, point_of(z, i), gradient);
        set(result.witness, i, 0, (double)((own + target) / divisor));
        for (int64_t axis = 0; axis < at.cols; axis++)
            set(result.gradient, i, axis, (double)(factor * gradient[axis]));
    }
    return result;
}

discrepancy discrepancy_as(lmo_dtype dtype, discrepancy problem)
{
    lmo_span *arrays[] = {&problem.x, &problem.y, &problem.a, &problem.b};
    for (int i = 0; i < 4; i++)
        if (arrays[i]->data)
            *arrays[i] = copy_as(dtype, *arrays[i]);
    return problem;
}

lmo_objective *objective_of(discrepancy problem)
{
    return make_discrepancy(make_kernel(problem.kind, problem.bandwidth),
                            make_particles(problem.y, problem.b), problem.lambda);
}

double value_at(lmo_objective *objective, const lmo_particles *particles)
{
    double value;
    ASSERT_OK(lmo_objective_evaluate(objective, particles, &value, lmo_span_none()));
    return value;
}

lmo_span gradient_of(discrepancy problem)
{
    const lmo_span gradient = zeros((lmo_dtype)problem.x.dtype, problem.x.rows, problem.x.cols);
    ASSERT_OK(lmo_objective_evaluate(objective_of(problem), make_particles(problem.x, problem.a),
                                     NULL, gradient));
    return gradient;
}
