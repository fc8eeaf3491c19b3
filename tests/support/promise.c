#include "promise.h"

#include "harness.h"
#include "matrix.h"

#include <math.h>

static double student(void)
{
    double square = 0;
    for (int i = 0; i < 3; i++)
        square += pow(random_normal(), 2);
    return random_normal() / sqrt(square / 3);
}

static lmo_span shaped_cloud(cloud_shape shape, int64_t count, int64_t dimension)
{
    const lmo_span centres = uniform_matrix(LMO_F64, 4, dimension, -2, 2);
    const lmo_span cloud = zeros(LMO_F64, count, dimension);
    for (int64_t i = 0; i < count; i++) {
        const int64_t cluster = random_below(1 + random_below(centres.rows));
        for (int64_t axis = 0; axis < dimension; axis++)
            set(cloud, i, axis,
                shape == CLUSTERED      ? get(centres, cluster, axis) + 0.1 * random_normal()
                : shape == HEAVY_TAILED ? 0.4 * student()
                                        : pow(random_uniform(0, 1), 4) * 8 / pow(4, (double)axis));
    }
    return cloud;
}

static lmo_span shaped_weights(cloud_shape shape, int64_t count)
{
    if (shape != LOPSIDED)
        return lmo_span_none();
    const lmo_span weights = zeros(LMO_F64, count, 1);
    for (int64_t i = 0; i < count; i++)
        set(weights, i, 0, i % 10 == 9 ? 0 : exp(3 * random_normal()));
    return weights;
}

discrepancy shaped_problem(cloud_shape shape, int64_t particles, int64_t targets, int64_t dimension)
{
    discrepancy problem = {.kind = LMO_KERNEL_GAUSSIAN, .bandwidth = 1};
    problem.x = shaped_cloud(shape, particles, dimension);
    problem.y = shaped_cloud(shape, targets, dimension);
    problem.a = shaped_weights(shape, particles);
    problem.b = shaped_weights(shape, targets);
    return problem;
}

void transform(lmo_span points, double scale, double shift)
{
    for (int64_t i = 0; i < points.rows; i++)
        for (int64_t axis = 0; axis < points.cols; axis++)
            set(points, i, axis, scale * get(points, i, axis) + shift);
}

static lmo_span repeat_rows(lmo_span matrix, int64_t repeats)
{
    if (!matrix.data)
        return matrix;
    const lmo_span result = zeros((lmo_dtype)matrix.dtype, matrix.rows * repeats, matrix.cols);
    for (int64_t i = 0; i < result.rows; i++)
        for (int64_t axis = 0; axis < result.cols; axis++)
            set(result, i, axis, get(matrix, i % matrix.rows, axis));
    return result;
}

static discrepancy repeat_points(discrepancy problem, int64_t repeats)
{
    lmo_span *arrays[] = {&problem.x, &problem.y, &problem.a, &problem.b};
    for (int i = 0; i < 4; i++)
        *arrays[i] = repeat_rows(*arrays[i], repeats);
    return problem;
}

/* The weighted norm of scale·field - less. The field's rows may run through the particles many
 * times, and `less` is optional. */
static double norm_of(const discrepancy *problem, double scale, lmo_span field, lmo_span less)
{
    long double square = 0;
    long double mass = 0;
    for (int64_t i = 0; i < field.rows; i++) {
        const int64_t particle = i % problem->x.rows;
        const long double weight = problem->a.data ? (long double)get(problem->a, particle, 0) : 1;
        mass += weight;
        for (int64_t axis = 0; axis < field.cols; axis++) {
            const long double entry = (long double)(scale * get(field, i, axis) -
                                                    (less.data ? get(less, particle, axis) : 0));
            square += weight * entry * entry;
        }
    }
    return (double)sqrtl(square / mass);
}

/* The gradient of MMD to a target that is too far away to pull. */
static lmo_span repulsion_of(discrepancy problem)
{
    problem = discrepancy_as(LMO_F64, problem);
    problem.lambda = 0;
    problem.y = uniform_matrix(LMO_F64, 1, problem.x.cols, 1e300, 1.1e300);
    problem.b = lmo_span_none();
    return reference_answer(problem, problem.x).gradient;
}

promise promise_for(discrepancy problem, int64_t repeats)
{
    const discrepancy large = repeat_points(problem, repeats);
    const answer expected = reference_answer(problem, problem.x);
    const lmo_span repulsion = repulsion_of(problem);
    const double factor = problem.lambda > 0 ? 1 + 1 / problem.lambda : 1;
    return (promise){
        .problem = problem,
        .expected = expected,
        .norms = norm_of(&problem, factor, repulsion, lmo_span_none()) +
                 norm_of(&problem, factor, repulsion, expected.gradient),
        .objective = objective_of(large),
        .particles = make_particles(large.x, large.a),
        .gradient = zeros((lmo_dtype)large.x.dtype, large.x.rows, large.x.cols),
    };
}

void assert_kept(const promise *self, double tolerance)
{
    ASSERT_OK(lmo_objective_set_tolerance(self->objective, tolerance));
    ASSERT_OK(lmo_objective_evaluate(self->objective, self->particles, NULL, self->gradient));
    const double error = norm_of(&self->problem, 1, self->gradient, self->expected.gradient);
    ck_assert_msg(error <= tolerance * self->norms,
                  "the error is %g of the norms at a tolerance of %g (kernel %d, d = %d)",
                  error / self->norms, tolerance, self->problem.kind, (int)self->problem.x.cols);
}

void assert_repeatable(discrepancy problem, int64_t repeats, double tolerance)
{
    const discrepancy large = repeat_points(problem, repeats);
    const lmo_particles *particles = make_particles(large.x, large.a);
    const int32_t threads[] = {1, 2, 3, 7};
    lmo_span gradients[4];
    for (int t = 0; t < 4; t++) {
        ASSERT_OK(lmo_context_set_threads(context, threads[t]));
        lmo_objective *objective = objective_of(large);
        ASSERT_OK(lmo_objective_set_tolerance(objective, tolerance));
        gradients[t] = zeros((lmo_dtype)large.x.dtype, large.x.rows, large.x.cols);
        double value;
        ASSERT_OK(
            lmo_objective_evaluate(objective, particles, t % 2 ? &value : NULL, gradients[t]));
        ck_assert_int_eq(lmo_objective_method(objective), LMO_METHOD_GRID);
        ck_assert(same_bits(gradients[t], gradients[0]));
    }
}

void assert_steady_memory(discrepancy problem, int64_t repeats, double tolerance,
                          const double *stretches, int count)
{
    const discrepancy large = repeat_points(problem, repeats);
    const lmo_span moving = copy_as(LMO_F64, large.x);
    const lmo_span gradient = copy_as(LMO_F64, large.x);
    const lmo_particles *particles = wrap_particles(moving);
    lmo_objective *objective = objective_of(large);
    ASSERT_OK(lmo_objective_set_tolerance(objective, tolerance));
    ASSERT_OK(lmo_objective_evaluate(objective, particles, NULL, gradient));
    ck_assert_int_eq(lmo_objective_method(objective), LMO_METHOD_GRID);
    for (int turn = 0; turn < count; turn++) {
        for (int64_t i = 0; i < moving.rows; i++)
            for (int64_t axis = 0; axis < moving.cols; axis++)
                set(moving, i, axis, stretches[turn] * get(large.x, i, axis));
        const int64_t before = heap_in_use();
        const lmo_status status = lmo_objective_evaluate(objective, particles, NULL, gradient);
        const int64_t after = heap_in_use();
        ASSERT_OK(status);
        ck_assert_msg(after == before, "a stretch of %g took %g bytes", stretches[turn],
                      (double)(after - before));
    }
}
