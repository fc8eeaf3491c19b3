/* The energy kernel by sorting: exact on a line, and unbiased along random slices. */
#include "support/harness.h"
#include "support/matrix.h"

#include <math.h>

typedef struct cloud {
    lmo_span points, weights;
} cloud;

typedef struct problem {
    cloud x, y;
    double bandwidth;
    lmo_particles *particles;
    lmo_objective *objective;
} problem;

typedef struct field {
    lmo_span witness, gradient;
} field;

static problem pose(lmo_span x, lmo_span y, double bandwidth, int64_t slices)
{
    const lmo_dtype dtype = (lmo_dtype)x.dtype;
    problem self = {.x = {x, uniform_matrix(dtype, x.rows, 1, 0.1, 1)},
                    .y = {y, uniform_matrix(dtype, y.rows, 1, 0.1, 1)},
                    .bandwidth = bandwidth};
    for (int64_t i = 5; i < x.rows; i += 11)
        set(self.x.weights, i, 0, 0);
    self.particles = make_particles(x, self.x.weights);
    self.objective = make_discrepancy(make_kernel(LMO_KERNEL_ENERGY, bandwidth),
                                      make_particles(y, self.y.weights), 0);
    ASSERT_OK(lmo_objective_set_slices(self.objective, slices));
    return self;
}

static lmo_span like(lmo_span model)
{
    return zeros((lmo_dtype)model.dtype, model.rows, model.cols);
}

/* About `count` of the rows, evenly spaced. */
static lmo_span thinned(lmo_span matrix, int64_t count)
{
    const int64_t step = (matrix.rows + count - 1) / count;
    matrix.rows = (matrix.rows + step - 1) / step;
    matrix.row_stride *= step;
    return matrix;
}

static long double total_weight(cloud source)
{
    long double total = 0;
    for (int64_t j = 0; j < source.weights.rows; j++)
        total += (long double)get(source.weights, j, 0);
    return total;
}

/* Adds factor·Σ wⱼ‖z - yⱼ‖ to sums[0], and its gradient to the rest. */
static void add_distances(cloud source, long double factor, lmo_span at, int64_t row,
                          long double *sums)
{
    for (int64_t j = 0; j < source.points.rows; j++) {
        long double offsets[64];
        long double square = 0;
        for (int64_t k = 0; k < at.cols; k++) {
            offsets[k] = (long double)get(at, row, k) - (long double)get(source.points, j, k);
            square += offsets[k] * offsets[k];
        }
        const long double weight = factor * (long double)get(source.weights, j, 0);
        sums[0] += weight * sqrtl(square);
        for (int64_t k = 0; k < at.cols && square > 0; k++)
            sums[1 + k] += weight * offsets[k] / sqrtl(square);
    }
}

static field field_by_pairs(problem self, lmo_span at)
{
    const field result = {zeros(LMO_F64, at.rows, 1), zeros(LMO_F64, at.rows, at.cols)};
    const long double x_factor = -1 / total_weight(self.x) / (long double)self.bandwidth;
    const long double y_factor = 1 / total_weight(self.y) / (long double)self.bandwidth;
    for (int64_t i = 0; i < at.rows; i++) {
        long double sums[65] = {0};
        add_distances(self.x, x_factor, at, i, sums);
        add_distances(self.y, y_factor, at, i, sums);
        set(result.witness, i, 0, (double)sums[0]);
        for (int64_t k = 0; k < at.cols; k++)
            set(result.gradient, i, k, (double)sums[1 + k]);
    }
    return result;
}

static long double mean_of(lmo_span values, cloud over)
{
    long double sum = 0;
    for (int64_t i = 0; i < values.rows; i++)
        sum += (long double)get(over.weights, i, 0) * (long double)get(values, i, 0);
    return sum / total_weight(over);
}

/* F is half the difference of the witness's means. */
static double value_from(problem self, field (*find)(problem, lmo_span))
{
    return (double)((mean_of(find(self, self.x.points).witness, self.x) -
                     mean_of(find(self, self.y.points).witness, self.y)) /
                    2);
}

static field field_of(problem self, lmo_span at)
{
    const field result = {zeros((lmo_dtype)at.dtype, at.rows, 1), like(at)};
    ASSERT_OK(lmo_objective_witness(self.objective, self.particles, lmo_view_of(at), result.witness,
                                    result.gradient));
    return result;
}

static lmo_span gradient_of(problem self, uint64_t seed, double *value)
{
    const lmo_span gradient = like(self.x.points);
    ASSERT_OK(lmo_objective_evaluate_seeded(self.objective, self.particles, seed, value, gradient));
    return gradient;
}

static double rounding(lmo_dtype dtype)
{
    return dtype == LMO_F32 ? 1e-6 : 1e-13;
}

static double square_distance(lmo_span a, lmo_span b)
{
    double sum = 0;
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t k = 0; k < a.cols; k++)
            sum += pow(get(a, i, k) - get(b, i, k), 2);
    return sum;
}

typedef enum shape {
    NORMAL,
    EIGHT_BITS,
    MOSTLY_ZEROS,
    HEAVY_TAILS,
    TWO_SPECKS,
    EVERY_SCALE,
    LAST_BITS,
    SHAPE_COUNT
} shape;

static double draw(shape kind, lmo_dtype dtype)
{
    const double normal = random_normal();
    switch (kind) {
    case EIGHT_BITS:
        return round(40 * normal);
    case MOSTLY_ZEROS:
        return random_below(20) == 0 ? normal : copysign(0, normal);
    case HEAVY_TAILS:
        return normal / random_normal();
    case TWO_SPECKS:
        return (double)random_below(2) + 1e-6 * normal;
    case EVERY_SCALE:
        return ldexp(normal, (int)-random_below(dtype == LMO_F32 ? 120 : 900));
    case LAST_BITS:
        return ldexp(1.5, dtype == LMO_F32 ? 23 : 52) + round(100 * normal);
    default:
        return normal;
    }
}

static lmo_span shaped(shape kind, lmo_dtype dtype, int64_t rows, int64_t cols)
{
    const lmo_span points = zeros(dtype, rows, cols);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t k = 0; k < cols; k++)
            set(points, i, k, draw(kind, dtype));
    return points;
}

/* The witness is a difference of two mean distances, and rounds as they do. */
static void assert_exact(problem self, lmo_span at, field actual)
{
    const double tolerance = rounding((lmo_dtype)at.dtype);
    const field expected = field_by_pairs(self, at);
    for (int64_t i = 0; i < at.rows; i++) {
        long double size[2] = {0};
        add_distances(self.x, 1 / total_weight(self.x), at, i, size);
        add_distances(self.y, 1 / total_weight(self.y), at, i, size);
        ck_assert_double_eq_tol(get(actual.gradient, i, 0), get(expected.gradient, i, 0),
                                tolerance / self.bandwidth);
        ck_assert_double_le(fabs(get(actual.witness, i, 0) - get(expected.witness, i, 0)),
                            tolerance * (double)size[0] / self.bandwidth);
    }
}

START_TEST(coincident_points_do_not_push_each_other)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_particles *target = make_particles(MATRIX(dtype, 2, 1, -0.0, 2), lmo_span_none());
    const problem self = {
        .x.points = MATRIX(dtype, 2, 1, 0, 1),
        .particles = make_particles(MATRIX(dtype, 2, 1, 0, 1), lmo_span_none()),
        .objective = make_discrepancy(make_kernel(LMO_KERNEL_ENERGY, 1), target, 0),
    };
    ASSERT_OK(lmo_objective_set_slices(self.objective, 5));
    double value;
    const lmo_span gradient = gradient_of(self, 3, &value);
    ck_assert_int_eq(lmo_objective_method(self.objective), LMO_METHOD_SORTED);
    ck_assert_double_eq(value, 0.25);
    ck_assert_double_eq(get(gradient, 0, 0), 0);
    ck_assert_double_eq(get(gradient, 1, 0), -0.5);
}
END_TEST

START_TEST(small_sums_on_a_line_are_exact)
{
    const lmo_dtype dtype = use_variant(_i);
    for (int trial = 0; trial < 4 * SHAPE_COUNT; trial++) {
        const shape kind = (shape)(trial % SHAPE_COUNT);
        const int64_t most = (int64_t)1 << (trial % 4 * 2 + 1);
        const problem self = pose(shaped(kind, dtype, 1 + random_below(most), 1),
                                  shaped(kind, dtype, 1 + random_below(most), 1), 0.7, 1);
        const lmo_span at = shaped(kind, dtype, 9, 1);
        assert_exact(self, at, field_of(self, at));
        double value;
        const lmo_span gradient = gradient_of(self, 0, &value);
        assert_exact(self, self.x.points, (field){field_of(self, self.x.points).witness, gradient});
        const double expected = value_from(self, field_by_pairs);
        ck_assert_double_le(fabs(value - expected), 30 * rounding(dtype) * expected);
    }
}
END_TEST

/* Enough points for many buckets, some of them overfull. */
START_TEST(large_sums_on_a_line_are_sorted_unasked_and_exact)
{
    const lmo_dtype dtype = use_variant(_i / SHAPE_COUNT);
    const shape kind = (shape)(_i % SHAPE_COUNT);
    const problem self = pose(shaped(kind, dtype, 50001, 1), shaped(kind, dtype, 30011, 1), 2, 0);
    const lmo_span gradient = gradient_of(self, 0, NULL);
    ck_assert_int_eq(lmo_objective_method(self.objective), LMO_METHOD_SORTED);
    const field at_copies = field_of(self, self.x.points);
    ck_assert_double_le(relative_error(at_copies.gradient, gradient), 1e3 * rounding(dtype));
    assert_exact(self, thinned(self.x.points, 6),
                 (field){thinned(at_copies.witness, 6), thinned(gradient, 6)});
}
END_TEST

/* With equal weights a gradient counts the points on each side, so one misplaced key shows. */
START_TEST(every_point_finds_its_rank)
{
    const lmo_dtype dtype = use_variant(_i);
    const int64_t count = 1 << 16;
    const lmo_span x = zeros(dtype, count, 1);
    const lmo_span expected = like(x);
    for (int64_t rank = 0; rank < count; rank++) {
        const int64_t row = rank * 40503 % count;
        /* Dense knots, each four times as far out as the last. */
        set(x, row, 0, ldexp(1 + (double)(rank % 2048) * 0x1p-23, (int)(rank / 2048 * 2)));
        set(expected, row, 0, 1 - (double)(2 * rank + 1 - count) / (double)count);
    }
    const lmo_particles *target = make_particles(MATRIX(dtype, 1, 1, 0), lmo_span_none());
    const problem self = {
        .x.points = x,
        .particles = make_particles(x, lmo_span_none()),
        .objective = make_discrepancy(make_kernel(LMO_KERNEL_ENERGY, 1), target, 0),
    };
    ck_assert_double_eq(relative_error(gradient_of(self, 0, NULL), expected), 0);
}
END_TEST

START_TEST(the_value_and_the_witness_share_their_slices)
{
    const lmo_dtype dtype = use_variant(_i);
    const problem self =
        pose(normal_matrix(dtype, 9000, 3, 0, 1), normal_matrix(dtype, 7000, 3, 0.5, 2), 1.5, 7);
    double value;
    ASSERT_OK(lmo_objective_evaluate(self.objective, self.particles, &value, lmo_span_none()));
    ck_assert_int_eq(lmo_objective_method(self.objective), LMO_METHOD_SLICED);
    ck_assert_double_eq_tol(value, value_from(self, field_of), 30 * rounding(dtype) * value);
}
END_TEST

static const int64_t dimensions[] = {2, 3, 4, 7, 40};
enum {
    DIMENSION_COUNT = sizeof dimensions / sizeof *dimensions
};

/* The mean of n unbiased estimates has 1/n of their variance, and a bias would stay. */
START_TEST(slices_are_unbiased)
{
    const lmo_dtype dtype = use_variant(_i / DIMENSION_COUNT);
    const int64_t d = dimensions[_i % DIMENSION_COUNT];
    const problem self =
        pose(normal_matrix(dtype, 30, d, 0, 1), normal_matrix(dtype, 21, d, 0.4, 1.5), 0.8, 5);
    const lmo_span exact = field_by_pairs(self, self.x.points).gradient;
    const double exact_value = value_from(self, field_by_pairs);
    const int seeds = 1000;
    const lmo_span mean = like(exact);
    double variance = 0;
    double value_mean = 0;
    double value_variance = 0;
    for (int seed = 0; seed < seeds; seed++) {
        double value;
        const lmo_span gradient = gradient_of(self, (uint64_t)seed, &value);
        for (int64_t i = 0; i < mean.rows; i++)
            for (int64_t k = 0; k < d; k++)
                set(mean, i, k, get(mean, i, k) + get(gradient, i, k) / seeds);
        variance += square_distance(gradient, exact) / seeds;
        value_mean += value / seeds;
        value_variance += pow(value - exact_value, 2) / seeds;
    }
    ck_assert_double_lt(square_distance(mean, exact), 4 * variance / seeds);
    ck_assert_double_lt(pow(value_mean - exact_value, 2), 16 * value_variance / seeds);
}
END_TEST

static double mean_square_error(problem self, lmo_span exact, int64_t slices, int seeds)
{
    ASSERT_OK(lmo_objective_set_slices(self.objective, slices));
    double sum = 0;
    for (int seed = 0; seed < seeds; seed++)
        sum += square_distance(gradient_of(self, (uint64_t)seed, NULL), exact);
    return sum / seeds;
}

/* Independent directions would keep slices·error² level. Whole frames must do better. */
START_TEST(the_error_falls_at_least_as_the_root_of_the_slices)
{
    const int64_t d = dimensions[_i];
    const problem self =
        pose(normal_matrix(LMO_F64, 40, d, 0, 1), normal_matrix(LMO_F64, 30, d, 0.5, 1), 1, 0);
    const lmo_span exact = field_by_pairs(self, self.x.points).gradient;
    const double of_one = mean_square_error(self, exact, 1, 400);
    for (int64_t slices = d; slices < 1000; slices *= 6)
        ck_assert_double_lt(mean_square_error(self, exact, slices, 30) * (double)slices,
                            0.7 * of_one);
}
END_TEST

START_TEST(many_slices_give_the_field_at_any_points)
{
    const lmo_dtype dtype = use_variant(_i);
    for (shape kind = 0; kind < SHAPE_COUNT; kind++) {
        const problem self = pose(shaped(kind, dtype, 20, 3), shaped(kind, dtype, 13, 3), 3, 6000);
        const lmo_span at = shaped(kind, dtype, 30, 3);
        const field actual = field_of(self, at);
        const field expected = field_by_pairs(self, at);
        ck_assert_double_lt(relative_error(actual.gradient, expected.gradient), 0.04);
        ck_assert_double_lt(relative_error(actual.witness, expected.witness), 0.04);
    }
}
END_TEST

/* The target is the same measure in another order, with its ties merged into weights. */
START_TEST(equal_clouds_rest)
{
    const lmo_dtype dtype = use_variant(_i / DIMENSION_COUNT);
    const int64_t d = dimensions[_i % DIMENSION_COUNT];
    const lmo_span y = normal_matrix(dtype, 1001, d, 0.3, 1);
    const lmo_span x = zeros(dtype, 8192, d);
    const lmo_span counts = zeros(dtype, y.rows, 1);
    for (int64_t i = 0; i < x.rows; i++) {
        const int64_t j = random_below(y.rows);
        set(counts, j, 0, get(counts, j, 0) + 1);
        for (int64_t k = 0; k < d; k++)
            set(x, i, k, get(y, j, k));
    }
    const problem self = {
        .x.points = x,
        .particles = make_particles(x, lmo_span_none()),
        .objective =
            make_discrepancy(make_kernel(LMO_KERNEL_ENERGY, 1), make_particles(y, counts), 0),
    };
    ASSERT_OK(lmo_objective_set_slices(self.objective, 9));
    double value;
    ck_assert_double_lt(square_distance(gradient_of(self, 0, &value), like(x)), 1e-24);
    ck_assert(value >= 0 && value < 1e-15);
}
END_TEST

static lmo_span mapped(lmo_span points, double scale, double shift)
{
    const lmo_span result = like(points);
    for (int64_t i = 0; i < points.rows; i++)
        for (int64_t k = 0; k < points.cols; k++)
            set(result, i, k, get(points, i, k) * scale + shift);
    return result;
}

/* The points are whole numbers, so that each of these maps is exact. */
START_TEST(neither_scale_nor_place_matters)
{
    const lmo_dtype dtype = use_variant(_i);
    const bool narrow = dtype == LMO_F32;
    const double maps[][2] = {{1, 0},
                              {narrow ? 0x1p120 : 0x1p1016, 0},
                              {narrow ? 0x1p-149 : 0x1p-1040, 0},
                              {1, narrow ? -0x1p23 : -0x1p52}};
    const lmo_span x = shaped(EIGHT_BITS, dtype, 50, 3);
    const lmo_span y = shaped(EIGHT_BITS, dtype, 40, 3);
    lmo_span gradients[4];
    double values[4];
    for (int m = 0; m < 4; m++) {
        seed_random(2);
        const problem self =
            pose(mapped(x, maps[m][0], maps[m][1]), mapped(y, maps[m][0], maps[m][1]), 1, 6);
        gradients[m] = gradient_of(self, 0, &values[m]);
        ck_assert_double_le(relative_error(gradients[m], gradients[0]), 10 * rounding(dtype));
        ck_assert_double_eq_tol(values[m] / maps[m][0] / values[0], 1, 1e-5);
    }
}
END_TEST

START_TEST(threads_and_the_value_change_no_bit)
{
    const lmo_dtype dtype = use_variant(_i);
    const problem self =
        pose(shaped(TWO_SPECKS, dtype, 40000, 2), shaped(MOSTLY_ZEROS, dtype, 50000, 2), 1, 3);
    ASSERT_OK(lmo_context_set_threads(context, 1));
    const lmo_span gradient = gradient_of(self, 4, NULL);
    const lmo_span witness = field_of(self, self.y.points).witness;
    double first_value;
    ck_assert(!same_bits(gradient_of(self, 5, NULL), gradient));
    ck_assert(same_bits(gradient_of(self, 4, &first_value), gradient));
    const int32_t threads[] = {2, 3, 7};
    for (int t = 0; t < 3; t++) {
        ASSERT_OK(lmo_context_set_threads(context, threads[t]));
        double value;
        ck_assert(same_bits(gradient_of(self, 4, &value), gradient));
        ck_assert_double_eq(value, first_value);
        ck_assert(same_bits(field_of(self, self.y.points).witness, witness));
    }
}
END_TEST

static lmo_stepper *automatic(problem self, int64_t steps)
{
    lmo_stepper *stepper;
    ASSERT_OK(lmo_stepper_create_auto(context, self.particles, self.objective, steps, &stepper));
    return KEEP(stepper);
}

/* One fixed direction could never match the other two axes. */
START_TEST(each_step_draws_new_slices)
{
    const problem self =
        pose(normal_matrix(LMO_F32, 300, 3, 5, 0.1), normal_matrix(LMO_F32, 300, 3, 0, 1), 1, 1);
    const double before = value_from(self, field_by_pairs);
    ASSERT_OK(lmo_stepper_run(automatic(self, 600), self.objective, 600));
    ASSERT_OK(lmo_particles_read(self.particles, self.x.points));
    ck_assert_double_lt(value_from(self, field_by_pairs), 2e-3 * before);
}
END_TEST

static lmo_method first_method(lmo_kernel_kind kind, int64_t count, double tolerance)
{
    const lmo_span y = normal_matrix(LMO_F32, count, 3, 1, 1);
    const problem self = {
        .particles = make_particles(normal_matrix(LMO_F32, count, 3, 0, 1), lmo_span_none()),
        .objective = make_discrepancy(make_kernel(kind, 1), make_particles(y, lmo_span_none()), 0),
    };
    ASSERT_OK(lmo_objective_set_tolerance(self.objective, tolerance));
    ASSERT_OK(lmo_stepper_run(automatic(self, 100), self.objective, 2));
    return lmo_objective_method(self.objective);
}

START_TEST(a_tolerance_permits_slices_only_for_the_approach)
{
    ck_assert_int_eq(first_method(LMO_KERNEL_GAUSSIAN, 3000, 1e-3), LMO_METHOD_SLICED);
    ck_assert_int_eq(first_method(LMO_KERNEL_GAUSSIAN, 3000, 0), LMO_METHOD_DIRECT);
    ck_assert_int_eq(first_method(LMO_KERNEL_GAUSSIAN, 50, 1e-3), LMO_METHOD_DIRECT);
    ck_assert_int_eq(first_method(LMO_KERNEL_ENERGY, 3000, 0.1), LMO_METHOD_DIRECT);
}
END_TEST

START_TEST(slices_can_be_taken_back_and_are_checked)
{
    const problem self =
        pose(normal_matrix(LMO_F64, 20, 2, 0, 1), normal_matrix(LMO_F64, 9, 2, 1, 1), 1, 4);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "slices is -1", lmo_objective_set_slices(self.objective, -1));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "slices", lmo_objective_set_slices(self.objective, INT64_MAX));
    ck_assert_int_eq(lmo_objective_set_slices(NULL, 1), LMO_ERROR_ARGUMENT);
    double value;
    gradient_of(self, 0, &value);
    ck_assert_int_eq(lmo_objective_method(self.objective), LMO_METHOD_SLICED);
    ASSERT_OK(lmo_objective_set_slices(self.objective, 0));
    gradient_of(self, 0, &value);
    ck_assert_double_eq_tol(value, value_from(self, field_by_pairs), 1e-13);

    lmo_objective *other = make_discrepancy(make_kernel(LMO_KERNEL_LAPLACE, 1), self.particles, 0);
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "energy kernel", lmo_objective_set_slices(other, 4));
    ASSERT_OK(lmo_objective_set_slices(other, 0));
}
END_TEST

void add_tests(TCase *tests)
{
    const int variants = variant_count();
    tcase_add_loop_test(tests, coincident_points_do_not_push_each_other, 0, variants);
    tcase_add_loop_test(tests, small_sums_on_a_line_are_exact, 0, variants);
    tcase_add_loop_test(tests, large_sums_on_a_line_are_sorted_unasked_and_exact, 0,
                        variants * SHAPE_COUNT);
    tcase_add_loop_test(tests, every_point_finds_its_rank, 0, variants);
    tcase_add_loop_test(tests, the_value_and_the_witness_share_their_slices, 0, variants);
    tcase_add_loop_test(tests, slices_are_unbiased, 0, variants * DIMENSION_COUNT);
    tcase_add_loop_test(tests, the_error_falls_at_least_as_the_root_of_the_slices, 0,
                        DIMENSION_COUNT);
    tcase_add_loop_test(tests, many_slices_give_the_field_at_any_points, 0, variants);
    tcase_add_loop_test(tests, equal_clouds_rest, 0, variants * DIMENSION_COUNT);
    tcase_add_loop_test(tests, neither_scale_nor_place_matters, 0, variants);
    tcase_add_loop_test(tests, threads_and_the_value_change_no_bit, 0, variants);
    tcase_add_test(tests, each_step_draws_new_slices);
    tcase_add_test(tests, a_tolerance_permits_slices_only_for_the_approach);
    tcase_add_test(tests, slices_can_be_taken_back_and_are_checked);
}
