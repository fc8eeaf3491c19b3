/* MMD and DrMMD against the long double reference, and against finite differences. */
#include "support/discrepancy_reference.h"
#include "support/harness.h"
#include "support/matrix.h"

#include <math.h>

#define LAMBDA 0.02

static lmo_kernel_kind kernel_number(int64_t index)
{
    return (lmo_kernel_kind)(LMO_KERNEL_ENERGY + index % KERNEL_COUNT);
}

/* Unequal, and some of them zero. */
static lmo_span random_weights(lmo_dtype dtype, int64_t count)
{
    const lmo_span weights = uniform_matrix(dtype, count, 1, 0.1, 3);
    for (int64_t i = 1; i < count; i++)
        if (random_below(8) == 0)
            set(weights, i, 0, 0);
    return weights;
}

static discrepancy random_problem(lmo_dtype dtype, lmo_kernel_kind kind, int64_t n, int64_t m,
                                  int64_t d)
{
    discrepancy problem = {.kind = kind, .bandwidth = 1.1 * sqrt((double)d)};
    problem.x = normal_matrix(dtype, n, d, 0, 0.8);
    problem.y = normal_matrix(dtype, m, d, 0.7, 1.1);
    problem.a = random_weights(dtype, n);
    problem.b = random_weights(dtype, m);
    return problem;
}

static void assert_close(const discrepancy *problem, const char *what, lmo_span actual,
                         lmo_span expected)
{
    const bool single = problem->x.dtype == LMO_F32;
    const double tolerance = (single ? 2e-4 : 1e-10) * (problem->lambda > 0 ? 10 : 1);
    const double error = relative_error(actual, expected);
    if (error > tolerance)
        ck_abort_msg(
            "%s is off by %g: kernel %d, bandwidth %g, lambda %g, N %d, M %d, d %d, %s, %s", what,
            error, problem->kind, problem->bandwidth, problem->lambda, (int)problem->x.rows,
            (int)problem->y.rows, (int)problem->x.cols, single ? "f32" : "f64",
            lmo_isa_name(lmo_context_isa(context)));
}

/* The value and the gradient, together and each alone. */
static void assert_evaluates_to(discrepancy problem, answer expected)
{
    lmo_objective *objective = objective_of(problem);
    const lmo_particles *particles = make_particles(problem.x, problem.a);
    const lmo_span gradient = copy_as((lmo_dtype)problem.x.dtype, problem.x);
    const lmo_span alone = copy_as((lmo_dtype)problem.x.dtype, problem.x);
    double value;
    ASSERT_OK(lmo_objective_evaluate(objective, particles, NULL, alone));
    ASSERT_OK(lmo_objective_evaluate(objective, particles, &value, gradient));
    assert_close(&problem, "the gradient", gradient, expected.gradient);
    ck_assert(same_bits(alone, gradient));
    assert_close(&problem, "the value",
                 MATRIX(LMO_F64, 1, 2, value, value_at(objective, particles)),
                 MATRIX(LMO_F64, 1, 2, expected.value, expected.value));
}

static void assert_witness_is(discrepancy problem, lmo_span at, answer expected)
{
    lmo_objective *objective = objective_of(problem);
    const lmo_particles *particles = make_particles(problem.x, problem.a);
    const lmo_span witness = zeros((lmo_dtype)at.dtype, at.rows, 1);
    const lmo_span gradient = zeros((lmo_dtype)at.dtype, at.rows, at.cols);
    ASSERT_OK(lmo_objective_gradient_at(objective, particles, lmo_view_of(at), gradient));
    assert_close(&problem, "the gradient elsewhere", gradient, expected.gradient);
    ASSERT_OK(lmo_objective_witness(objective, particles, lmo_view_of(at), witness, gradient));
    assert_close(&problem, "the witness", witness, expected.witness);
    for (int64_t i = 0; i < at.rows * at.cols; i++)
        set(gradient, 0, i, (1 + problem.lambda) * get(gradient, 0, i));
    assert_close(&problem, "the witness's gradient", gradient, expected.gradient);
}

/* A problem in f32 is exact in f64 too, so one reference serves every variant. */
static void check_every_variant(discrepancy problem)
{
    const answer expected = reference_answer(problem, problem.x);
    for (int variant = 0; variant < variant_count(); variant++) {
        const lmo_dtype dtype = use_variant(variant);
        if (dtype == LMO_F64 || problem.x.dtype == LMO_F32)
            assert_evaluates_to(discrepancy_as(dtype, problem), expected);
    }
}

static void check_both_objectives(discrepancy problem)
{
    check_every_variant(problem);
    problem.lambda = LAMBDA;
    if (problem.kind != LMO_KERNEL_ENERGY)
        check_every_variant(problem);
}

START_TEST(every_kernel_gives_the_reference_everywhere)
{
    const lmo_dtype dtype = use_variant(_i / KERNEL_COUNT);
    static const int64_t dimensions[] = {1, 3, 17};
    for (int k = 0; k < 2 * LENGTH_OF(dimensions); k++) {
        discrepancy problem = random_problem(dtype, kernel_number(_i), 51, 29, dimensions[k / 2]);
        problem.lambda = k % 2 == 1 && problem.kind != LMO_KERNEL_ENERGY ? LAMBDA : 0;
        const lmo_span at = normal_matrix(dtype, 57, problem.x.cols, 0.3, 1.5);
        const answer at_particles = reference_answer(problem, problem.x);
        assert_evaluates_to(problem, at_particles);
        assert_witness_is(problem, problem.x, at_particles);
        assert_witness_is(problem, problem.y, reference_answer(problem, problem.y));
        assert_witness_is(problem, at, reference_answer(problem, at));
    }
}
END_TEST

START_TEST(every_small_size_gives_the_reference)
{
    const int64_t d = _i == 0 ? 2 : 17;
    for (int64_t n = 1; n <= 70; n++)
        check_both_objectives(random_problem(LMO_F32, kernel_number(n), n, 71 - n, d));
    check_both_objectives(random_problem(LMO_F32, LMO_KERNEL_LAPLACE, 1, 1, d));
}
END_TEST

/* Blocks are from 32 to 512 points wide, by the size, the dimension and the variant. */
static const struct {
    int64_t count, dimension;
} edges[] = {{96, 1},   {96, 70}, {128, 3},  {128, 33}, {192, 5},  {192, 16}, {256, 2},
             {256, 20}, {384, 8}, {384, 16}, {512, 1},  {512, 17}, {768, 4},  {1024, 2}};

START_TEST(sizes_around_block_edges_give_the_reference)
{
    const int64_t d = edges[_i].dimension;
    for (int64_t size = edges[_i].count - 1; size <= edges[_i].count + 1; size++) {
        /* The large ones take the kernels that the reference finds cheap. */
        const lmo_kernel_kind kind =
            size < 500 ? kernel_number(size + _i) : kernel_number(size % 2 * 2);
        check_every_variant(random_problem(LMO_F32, kind, size, 19, d));
        const discrepancy problem = random_problem(LMO_F32, kind, 21, size, d);
        if (size < 200)
            check_both_objectives(problem);
        else
            check_every_variant(problem);
    }
}
END_TEST

/* Each number of blocks has its own order of tiles. A weight on few particles makes the reference
 * cheap, while every pair of blocks still counts. */
START_TEST(every_number_of_blocks_gives_the_reference)
{
    const int64_t d = _i % 2 == 0 ? 2 : 18;
    const int64_t n = 1100 + 290 * (int64_t)_i;
    const int64_t spacing = 61;
    const discrepancy few =
        random_problem(LMO_F32, LMO_KERNEL_ENERGY, (n - 1) / spacing + 1, 10, d);
    discrepancy all = few;
    all.x = normal_matrix(LMO_F32, n, d, 0, 1);
    all.a = zeros(LMO_F32, n, 1);
    for (int64_t i = 0; i < few.x.rows; i++) {
        set(all.a, n - 1 - i * spacing, 0, get(few.a, i, 0));
        for (int64_t axis = 0; axis < d; axis++)
            set(all.x, n - 1 - i * spacing, axis, get(few.x, i, axis));
    }
    const answer expected = reference_answer(few, all.x);
    for (int variant = 0; variant < variant_count(); variant++) {
        const discrepancy problem = discrepancy_as(use_variant(variant), all);
        assert_close(&problem, "the gradient", gradient_of(problem), expected.gradient);
    }
}
END_TEST

START_TEST(every_dimension_gives_the_reference)
{
    static const int64_t large[] = {47, 48, 49, 63, 64, 65, 127, 128, 129, 255, 256, 257, 513, 784};
    for (int64_t k = 0; k < 36 + LENGTH_OF(large); k++) {
        const int64_t d = k < 36 ? k + 1 : large[k - 36];
        check_both_objectives(random_problem(LMO_F32, kernel_number(k), 49, 9, d));
    }
}
END_TEST

static void add_to_row(lmo_span points, int64_t row, lmo_span others, int64_t other)
{
    for (int64_t axis = 0; axis < points.cols; axis++)
        set(points, row, axis, get(points, row, axis) + get(others, other, axis));
}

/* Distances through ‖x‖² + ‖y‖² - 2x·y cancel on each of the arrangements below. */
static void move_far_from_the_origin(discrepancy *problem, double far)
{
    const lmo_span offset = normal_matrix(LMO_F64, 1, problem->x.cols, 0, far);
    for (int64_t i = 0; i < problem->x.rows; i++)
        add_to_row(problem->x, i, offset, 0);
    for (int64_t j = 0; j < problem->y.rows; j++)
        add_to_row(problem->y, j, offset, 0);
}

static void split_into_clusters(discrepancy *problem, double far, int64_t count)
{
    const lmo_span centres = normal_matrix(LMO_F64, count, problem->x.cols, 0, far);
    for (int64_t i = 0; i < problem->x.rows; i++)
        add_to_row(problem->x, i, centres, i % count);
    for (int64_t j = 0; j < problem->y.rows; j++)
        add_to_row(problem->y, j, centres, j % count);
}

static void split_into_few_clusters(discrepancy *problem, double far)
{
    split_into_clusters(problem, far, 3);
}

/* Near pairs are now too rare to rule out the products, and are all that counts. */
static void split_into_many_clusters(discrepancy *problem, double far)
{
    split_into_clusters(problem, far, 20);
}

/* Particles lie at every distance, down to none, from a target point or an earlier particle. */
static void make_near_pairs(discrepancy *problem, double far)
{
    for (int64_t i = 20; i < problem->x.rows; i++) {
        const lmo_span from = i % 2 == 0 ? problem->y : problem->x;
        const int64_t other = random_below(i % 2 == 0 ? problem->y.rows : i);
        const double gap = i % 5 == 0 ? 0 : pow(far, -random_uniform(0, 1.5));
        for (int64_t axis = 0; axis < from.cols; axis++)
            set(problem->x, i, axis, get(from, other, axis) + gap * random_normal());
    }
}

static void collapse_the_particles(discrepancy *problem, double far)
{
    for (int64_t i = 1; i < problem->x.rows; i++)
        for (int64_t axis = 0; axis < problem->x.cols; axis++)
            set(problem->x, i, axis,
                get(problem->x, 0, axis) + (i % 2 == 0 ? 0 : random_normal() / far));
}

static void add_outliers_of_no_weight(discrepancy *problem, double far)
{
    const lmo_span offsets = normal_matrix(LMO_F64, 2, problem->x.cols, 0, far * far);
    add_to_row(problem->y, 0, offsets, 0);
    set(problem->b, 0, 0, 0);
    add_to_row(problem->x, problem->x.rows - 1, offsets, 1);
    set(problem->a, problem->x.rows - 1, 0, 0);
}

static void (*const arrangements[])(discrepancy *, double) = {
    move_far_from_the_origin, split_into_few_clusters, split_into_many_clusters,
    make_near_pairs,          collapse_the_particles,  add_outliers_of_no_weight,
};

START_TEST(hard_arrangements_give_the_reference)
{
    static const int64_t dimensions[] = {2, 40};
    for (int k = 0; k < 2 * LENGTH_OF(dimensions); k++) {
        const lmo_dtype dtype = k % 2 == 0 ? LMO_F32 : LMO_F64;
        discrepancy problem = random_problem(dtype, kernel_number(_i), 70, 25, dimensions[k / 2]);
        arrangements[_i / KERNEL_COUNT](&problem, dtype == LMO_F32 ? 1e4 : 1e10);
        check_both_objectives(problem);
    }
}
END_TEST

START_TEST(data_of_any_scale_gives_the_reference)
{
    static const double scales[] = {1e-30, 1e-6, 1e6, 1e30, 1e-290, 1e290};
    for (int k = 0; k < 2 * LENGTH_OF(scales); k++) {
        discrepancy problem = random_problem(k < 8 ? LMO_F32 : LMO_F64, kernel_number(_i), 50, 9,
                                             k % 2 == 0 ? 3 : 17);
        scale_by(problem.x, scales[k / 2]);
        scale_by(problem.y, scales[k / 2]);
        scale_by(problem.a, scales[k / 2]);
        scale_by(problem.b, 1 / scales[k / 2]);
        problem.bandwidth *= scales[k / 2];
        check_both_objectives(problem);
    }
}
END_TEST

START_TEST(the_gradient_is_that_of_the_value)
{
    use_variant(2 * (_i / KERNEL_COUNT));
    for (int k = 0; k < 4; k++) {
        discrepancy problem = random_problem(LMO_F64, kernel_number(_i), 7, 9, k < 2 ? 2 : 34);
        problem.lambda = k % 2 == 1 && problem.kind != LMO_KERNEL_ENERGY ? LAMBDA : 0;
        problem.a = MATRIX(LMO_F64, 7, 1, 0.1, 0.2, 0.05, 0.15, 0.3, 0.12, 0.08);
        lmo_objective *objective = objective_of(problem);
        lmo_particles *particles = wrap_particles(problem.x);
        ASSERT_OK(lmo_particles_set_weights(particles, lmo_view_of(problem.a)));
        const lmo_span slopes = zeros(LMO_F64, problem.x.rows, problem.x.cols);
        for (int64_t i = 0; i < slopes.rows * slopes.cols; i++) {
            const double here = get(problem.x, 0, i);
            set(problem.x, 0, i, here + 1e-5);
            const double above = value_at(objective, particles);
            set(problem.x, 0, i, here - 1e-5);
            const double below = value_at(objective, particles);
            set(problem.x, 0, i, here);
            set(slopes, 0, i, (above - below) / 2e-5 / get(problem.a, i / slopes.cols, 0));
        }
        ck_assert_double_le(relative_error(gradient_of(problem), slopes), 1e-6);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_kernel_gives_the_reference_everywhere, 0,
                        variant_count() * KERNEL_COUNT);
    tcase_add_loop_test(tests, every_small_size_gives_the_reference, 0, 2);
    tcase_add_loop_test(tests, sizes_around_block_edges_give_the_reference, 0, LENGTH_OF(edges));
    tcase_add_loop_test(tests, every_number_of_blocks_gives_the_reference, 0, 6);
    tcase_add_test(tests, every_dimension_gives_the_reference);
    tcase_add_loop_test(tests, hard_arrangements_give_the_reference, 0,
                        LENGTH_OF(arrangements) * KERNEL_COUNT);
    tcase_add_loop_test(tests, data_of_any_scale_gives_the_reference, 0, KERNEL_COUNT);
    tcase_add_loop_test(tests, the_gradient_is_that_of_the_value, 0,
                        variant_count() / 2 * KERNEL_COUNT);
}
