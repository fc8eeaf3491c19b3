/* The spectral and nuclear norms. Matrices are built from their singular values and vectors, so
 * every answer is known without a decomposition. */
#include "support/harness.h"
#include "support/steepest.h"

#include <math.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct shape {
    int64_t rows, cols;
} shape;

/* They lie on both sides of each size at which the method changes. */
static const shape shapes[] = {{1, 1},    {1, 7},   {5, 1},    {2, 2},   {3, 3},
                               {3, 4},    {4, 2},   {8, 6},    {7, 40},  {9, 9},
                               {16, 17},  {27, 25}, {32, 32},  {33, 33}, {70, 35},
                               {40, 130}, {2, 900}, {1500, 3}, {1, 4100}};

/* Several tiles of a product each way, with ragged edges. */
static const shape tiled_shapes[] = {{203, 211}, {410, 197}};

static int64_t short_side(shape size)
{
    return size.rows < size.cols ? size.rows : size.cols;
}

static int64_t long_side(shape size)
{
    return size.rows + size.cols - short_side(size);
}

/* `rank` values that fall geometrically from 1 to `least`, and then zeros. */
static double *falling_values(shape size, int64_t rank, double least)
{
    double *values = test_allocate(short_side(size), sizeof *values);
    for (int64_t i = 0; i < rank; i++)
        values[i] = i == 0 ? 1 : pow(least, (double)i / (double)(rank - 1));
    return values;
}

static lmo_norm *make_spectral(shape size, lmo_polar_method method, double tolerance)
{
    lmo_norm *norm = make_matrix_norm(LMO_NORM_SPECTRAL, size.rows, size.cols);
    ASSERT_OK(lmo_norm_set_polar_method(norm, method, tolerance));
    return norm;
}

static void assert_unit(lmo_norm *norm, lmo_span gradient, lmo_span unit, double tolerance)
{
    const lmo_span actual = directions_of(norm, 0, gradient);
    for (int64_t i = 0; i < actual.cols; i++)
        set(actual, 0, i, -get(actual, 0, i));
    const double error = relative_error(actual, unit);
    ck_assert_msg(error <= tolerance, "off by %g, for %lld entries", error, (long long)unit.cols);
}

static void check_shape(lmo_matrix_norm kind, lmo_dtype dtype, shape size, int64_t rank)
{
    double *values = falling_values(size, rank, 0.25);
    values[0] = 2; /* u₁ is only as well defined as σ₁ is apart from σ₂ */
    check_steepest(
        make_matrix_norm(kind, size.rows, size.cols),
        singular_case(kind, dtype, random_singular_vectors(size.rows, size.cols), values),
        dtype == LMO_F32 ? 8 : 100);
}

START_TEST(oracles_meet_their_identities_at_every_rank)
{
    const lmo_dtype dtype = use_variant(_i);
    for (lmo_matrix_norm kind = LMO_NORM_SPECTRAL; kind <= LMO_NORM_NUCLEAR; kind++)
        for (size_t i = 0; i < COUNT(shapes); i++) {
            const int64_t most = short_side(shapes[i]);
            check_shape(kind, dtype, shapes[i], most);
            check_shape(kind, dtype, shapes[i], (most + 1) / 2);
            check_shape(kind, dtype, shapes[i], 1);
        }
}
END_TEST

START_TEST(large_matrices_are_exact)
{
    const lmo_dtype dtype = use_variant(_i);
    for (size_t i = 0; i < COUNT(tiled_shapes); i++) {
        const shape size = tiled_shapes[i];
        const steepest_case known =
            singular_case(LMO_NORM_SPECTRAL, dtype, random_singular_vectors(size.rows, size.cols),
                          falling_values(size, short_side(size) - 2, 0.25));
        assert_unit(make_spectral(size, LMO_POLAR_EXACT, 0), known.gradient, known.unit,
                    (dtype == LMO_F32 ? 4 : 100) * precision_epsilon(dtype));
    }
}
END_TEST

/* The largest entry of SSᵀ − I, on the short side. */
static double distance_from_orthogonal(shape size, lmo_span s)
{
    const int64_t down = size.rows <= size.cols ? size.cols : 1;
    const int64_t along = size.rows <= size.cols ? 1 : size.cols;
    double worst = 0;
    for (int64_t i = 0; i < short_side(size); i++)
        for (int64_t j = 0; j <= i; j++) {
            long double sum = i == j ? -1 : 0;
            for (int64_t k = 0; k < long_side(size); k++)
                sum += (long double)get(s, 0, i * down + k * along) *
                       (long double)get(s, 0, j * down + k * along);
            worst = fmax(worst, fabs((double)sum));
        }
    return worst;
}

/* Rounding the input moves UVᵀ by κε, but it stays orthogonal and attains the dual norm. */
START_TEST(ill_conditioned_matrices_have_orthogonal_polar_factors)
{
    const lmo_dtype dtype = use_variant(_i);
    const double epsilon = precision_epsilon(dtype);
    for (size_t i = 0; i < COUNT(shapes); i++) {
        const shape size = shapes[i];
        const double least = 4 * (double)long_side(size) * epsilon;
        const steepest_case known =
            singular_case(LMO_NORM_SPECTRAL, dtype, random_singular_vectors(size.rows, size.cols),
                          falling_values(size, short_side(size), least));
        lmo_norm *norm = make_spectral(size, LMO_POLAR_EXACT, 0);
        assert_unit(norm, known.gradient, known.unit, 4 * epsilon / least);
        const lmo_span direction = directions_of(norm, 0, known.gradient);
        ck_assert_double_le(distance_from_orthogonal(size, direction), 64 * epsilon);
        long double pairing = 0;
        for (int64_t k = 0; k < direction.cols; k++)
            pairing -= (long double)get(direction, 0, k) * (long double)get(known.gradient, 0, k);
        ck_assert_double_eq_tol((double)(pairing / known.dual), 1, 32 * epsilon);
    }
}
END_TEST

START_TEST(the_rank_threshold_is_the_long_side_times_epsilon)
{
    const lmo_dtype dtype = use_variant(_i);
    static const shape some_shapes[] = {{3, 3}, {3, 20}, {20, 3}, {40, 50}, {2000, 3}};
    for (size_t i = 0; i < COUNT(some_shapes); i++) {
        const shape size = some_shapes[i];
        const double threshold = 5 * (double)long_side(size) * precision_epsilon(dtype);
        const lmo_span gradient = zeros(dtype, 1, size.rows * size.cols);
        const lmo_span unit = zeros(dtype, 1, size.rows * size.cols);
        set(gradient, 0, 0, 0.99 * threshold);
        set(gradient, 0, size.cols + 1, 5);
        set(gradient, 0, 2 * size.cols + 2, -1.01 * threshold);
        set(unit, 0, size.cols + 1, 1);
        set(unit, 0, 2 * size.cols + 2, -1);
        assert_unit(make_spectral(size, LMO_POLAR_EXACT, 0), gradient, unit,
                    4 * precision_epsilon(dtype));
    }
}
END_TEST

START_TEST(a_singular_matrix_keeps_its_rank_even_when_subnormal)
{
    const lmo_dtype dtype = use_variant(_i);
    lmo_norm *norm = make_matrix_norm(LMO_NORM_SPECTRAL, 2, 2);
    const double scales[] = {1, ldexp(1, least_exponent(dtype))};
    for (size_t i = 0; i < COUNT(scales); i++) {
        const double c = scales[i];
        const lmo_span matrix = MATRIX(dtype, 1, 4, c, 2 * c, 2 * c, 4 * c);
        const lmo_span dual = zeros(dtype, 1, 1);
        ASSERT_OK(lmo_norm_oracle(norm, 0, lmo_view_of(matrix), matrix, dual));
        ck_assert_double_le(relative_error(matrix, MATRIX(LMO_F64, 1, 4, -0.2, -0.4, -0.4, -0.8)),
                            4 * precision_epsilon(dtype));
        ck_assert_double_eq_tol(get(dual, 0, 0) / c, 5, 20 * precision_epsilon(dtype));
    }
}
END_TEST

START_TEST(rounding_is_not_rank)
{
    const lmo_dtype dtype = use_variant(_i);
    static const shape some_shapes[] = {{2, 2}, {3, 2}, {3, 3}, {8, 6}};
    for (size_t i = 0; i < COUNT(some_shapes); i++) {
        const shape size = some_shapes[i];
        lmo_norm *norm = make_spectral(size, LMO_POLAR_EXACT, 0);
        for (int turn = 0; turn < 200; turn++) {
            const lmo_span u = normal_matrix(dtype, 1, size.rows, 0, 1);
            const lmo_span v = normal_matrix(dtype, 1, size.cols, 0, 1);
            const lmo_span outer = zeros(dtype, 1, size.rows * size.cols);
            for (int64_t k = 0; k < outer.cols; k++)
                set(outer, 0, k, get(u, 0, k / size.cols) * get(v, 0, k % size.cols));
            assert_unit(norm, outer, lp_case(2, outer).unit, 16 * precision_epsilon(dtype));
        }
    }
}
END_TEST

/* Any of the top singular pairs will do, but only one of them. */
START_TEST(the_nuclear_oracle_breaks_ties)
{
    const lmo_dtype dtype = use_variant(_i);
    for (int64_t side = 3; side < 50; side += 37) {
        const lmo_span identity = zeros(dtype, 1, side * side);
        for (int64_t i = 0; i < side; i++)
            set(identity, 0, i * side + i, 1);
        const lmo_span v =
            directions_of(make_matrix_norm(LMO_NORM_NUCLEAR, side, side), 0, identity);
        double trace = 0;
        for (int64_t i = 0; i < side; i++)
            trace += get(v, 0, i * side + i);
        ck_assert_double_eq_tol(trace, -1, 8 * precision_epsilon(dtype));
        ck_assert_double_eq_tol((double)lp_case(2, v).primal, 1, 8 * precision_epsilon(dtype));
    }
}
END_TEST

START_TEST(muon_is_not_an_oracle)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_span gradient = MATRIX(dtype, 1, 4, 3, 0, 0, 4);
    lmo_norm *norm = make_spectral((shape){2, 2}, LMO_POLAR_MUON, 0);
    assert_unit(norm, gradient, MATRIX(LMO_F64, 1, 4, 0.722876, 0, 0, 1.119204), 5e-6);
    const lmo_span dual = zeros(dtype, 1, 1);
    ASSERT_OK(lmo_norm_dual(norm, lmo_view_of(gradient), dual));
    ck_assert_double_eq(get(dual, 0, 0), 7);
    ASSERT_OK(lmo_norm_set_polar_method(norm, LMO_POLAR_EXACT, 0));
    assert_unit(norm, gradient, MATRIX(LMO_F64, 1, 4, 1, 0, 0, 1), precision_epsilon(dtype));
}
END_TEST

static void check_muon(lmo_dtype dtype, shape size, int64_t rank)
{
    const singular_vectors vectors = random_singular_vectors(size.rows, size.cols);
    const double *values = falling_values(size, rank, 1e-3);
    double *results = test_allocate(short_side(size), sizeof *results);
    long double square = 0;
    for (int64_t i = 0; i < rank; i++)
        square += (long double)values[i] * (long double)values[i];
    long double pairing = 0;
    for (int64_t i = 0; i < rank; i++) {
        long double x = (long double)values[i] / sqrtl(square);
        for (int step = 0; step < 5; step++)
            x *= 3.4445L + x * x * (-4.7750L + 2.0315L * x * x);
        results[i] = (double)x;
        pairing += x * (long double)values[i];
    }
    /* Five steps magnify what is small, rounding too, by 3.4445⁵ = 485. */
    const double tolerance = 2 * 485 * precision_epsilon(dtype);
    lmo_norm *norm = make_spectral(size, LMO_POLAR_MUON, 0);
    const lmo_span gradient = with_singular_values(dtype, vectors, values);
    const lmo_span dual = zeros(dtype, 1, 1);
    assert_unit(norm, gradient, with_singular_values(LMO_F64, vectors, results), tolerance);
    ASSERT_OK(lmo_norm_oracle(norm, 0, lmo_view_of(gradient), gradient, dual));
    ck_assert_double_eq_tol(get(dual, 0, 0) / (double)pairing, 1, tolerance);
}

START_TEST(muon_applies_its_quintic_five_times)
{
    const lmo_dtype dtype = use_variant(_i);
    for (size_t i = 0; i < COUNT(shapes); i++) {
        check_muon(dtype, shapes[i], short_side(shapes[i]));
        check_muon(dtype, shapes[i], (short_side(shapes[i]) + 1) / 2);
    }
    for (size_t i = 0; i < COUNT(tiled_shapes); i++)
        check_muon(dtype, tiled_shapes[i], short_side(tiled_shapes[i]));
}
END_TEST

START_TEST(a_chosen_newton_schulz_iteration_is_applied)
{
    const lmo_dtype dtype = use_variant(_i);
    for (int64_t side = 2; side <= 40; side += 38) {
        const shape size = {side, side + 20};
        lmo_norm *norm = make_spectral(size, LMO_POLAR_EXACT, 0);
        const lmo_span gradient = zeros(dtype, 1, size.rows * size.cols);
        const lmo_span expected = zeros(LMO_F64, 1, gradient.cols);
        for (int64_t i = 0; i < 2; i++) {
            double x = i ? 0.8 : 0.6;
            set(gradient, 0, i * (size.cols + 1), 5 * x);
            for (int step = 0; step < 2; step++)
                x *= 1.875 + x * x * (-1.25 + 0.375 * x * x);
            set(expected, 0, i * (size.cols + 1), x);
        }
        ASSERT_OK(lmo_norm_set_newton_schulz(norm, 2, 1.875, -1.25, 0.375));
        ASSERT_FAILS(LMO_ERROR_ARGUMENT, "diverges", lmo_norm_set_newton_schulz(norm, 9, 2, 1, 1));
        ASSERT_FAILS(LMO_ERROR_ARGUMENT, "diverges",
                     lmo_norm_set_newton_schulz(norm, 1, 1, NAN, 0));
        ASSERT_FAILS(LMO_ERROR_ARGUMENT, "steps is 0",
                     lmo_norm_set_newton_schulz(norm, 0, 1, 0, 0));
        assert_unit(norm, gradient, expected, 20 * precision_epsilon(dtype));
        ASSERT_OK(lmo_norm_set_newton_schulz(norm, 100, 3.4445, -4.7750, 2.0315));
    }
}
END_TEST

START_TEST(a_checkpoint_tells_newton_schulz_iterations_apart)
{
    lmo_norm *norm = make_spectral((shape){2, 2}, LMO_POLAR_MUON, 0);
    lmo_particles *particles = wrap_particles(zeros(LMO_F64, 1, 4));
    const lmo_stepper *muon = make_stepper(particles, norm, 0, 1);
    const int64_t size = lmo_stepper_checkpoint_size(muon);
    void *saved = test_allocate(size, 1);
    ASSERT_OK(lmo_stepper_save(muon, saved, size));
    ASSERT_OK(lmo_norm_set_newton_schulz(norm, 5, 3.4445, -4.7750, 2.0315));
    ASSERT_OK(lmo_stepper_load(make_stepper(particles, norm, 0, 1), saved, size));
    ASSERT_OK(lmo_norm_set_newton_schulz(norm, 6, 3.4445, -4.7750, 2.0315));
    ck_assert_int_ne(lmo_stepper_load(make_stepper(particles, norm, 0, 1), saved, size), LMO_OK);
}
END_TEST

/* On diagonal matrices the worst error can be read off, over all that is promised. */
static double worst_express_error(lmo_dtype dtype, shape size, double tolerance)
{
    const lmo_span gradients = zeros(dtype, 400, size.rows * size.cols);
    for (int64_t i = 0; i < gradients.rows; i++) {
        set(gradients, i, 0, 1);
        set(gradients, i, size.cols + 1, pow(1e-3, (double)i / (double)(gradients.rows - 1)));
    }
    const lmo_span v =
        directions_of(make_spectral(size, LMO_POLAR_EXPRESS, tolerance), 0, gradients);
    double worst = 0;
    for (int64_t i = 0; i < gradients.rows; i++)
        worst = fmax(worst, fmax(fabs(get(v, i, 0) + 1), fabs(get(v, i, size.cols + 1) + 1)));
    return worst;
}

START_TEST(polar_express_meets_its_tolerance)
{
    const lmo_dtype dtype = use_variant(_i);
    static const double tolerances[] = {0.999, 0.9, 0.6, 0.2, 0.05, 1e-3, 1e-6, 1e-10, 1e-300};
    const double rounding = 16 * precision_epsilon(dtype);
    for (size_t i = 0; i < COUNT(tolerances); i++) {
        ck_assert_double_le(worst_express_error(dtype, (shape){2, 2}, tolerances[i]),
                            tolerances[i] + rounding);
        ck_assert_double_le(worst_express_error(dtype, (shape){25, 32}, tolerances[i]),
                            tolerances[i] + rounding);
    }
    /* Five optimal steps leave about 0.12, and the safety factor adds a little. */
    ck_assert_double_eq_tol(worst_express_error(dtype, (shape){2, 2}, 0.2), 0.14, 0.02);
}
END_TEST

START_TEST(polar_express_converges_to_the_exact_oracle)
{
    const lmo_dtype dtype = use_variant(_i);
    for (size_t i = 0; i < COUNT(shapes); i++) {
        const shape size = shapes[i];
        const singular_vectors vectors = random_singular_vectors(size.rows, size.cols);
        lmo_norm *norm = make_spectral(size, LMO_POLAR_EXPRESS, precision_epsilon(dtype));
        const double *values = falling_values(size, short_side(size), 0.25);
        check_steepest(norm, singular_case(LMO_NORM_SPECTRAL, dtype, vectors, values), 200);
        const steepest_case hard = singular_case(LMO_NORM_SPECTRAL, dtype, vectors,
                                                 falling_values(size, short_side(size), 2e-3));
        assert_unit(norm, hard.gradient, hard.unit, 2 / 2e-3 * precision_epsilon(dtype));
    }
}
END_TEST

/* σ₁ then starts at 1, the edge past which the first quintics explode. */
START_TEST(polar_express_stays_in_the_ball_at_rank_one)
{
    const lmo_dtype dtype = use_variant(_i);
    for (size_t i = 0; i < COUNT(shapes); i++) {
        const shape size = shapes[i];
        lmo_norm *norm = make_spectral(size, LMO_POLAR_EXPRESS, 0.01);
        const lmo_span gradient = with_singular_values(
            dtype, random_singular_vectors(size.rows, size.cols), falling_values(size, 1, 1));
        const lmo_span length = zeros(dtype, 1, 1);
        ASSERT_OK(lmo_norm_primal(norm, lmo_view_of(directions_of(norm, 0, gradient)), length));
        ck_assert_double_eq_tol(get(length, 0, 0), 1, 0.01);
    }
}
END_TEST

static void check_same_bits(lmo_norm *norm, lmo_span gradients)
{
    static const int32_t thread_counts[] = {2, 3, 7};
    ASSERT_OK(lmo_context_set_threads(context, 1));
    const lmo_span expected = directions_of(norm, 1, gradients);
    for (size_t i = 0; i < COUNT(thread_counts); i++) {
        ASSERT_OK(lmo_context_set_threads(context, thread_counts[i]));
        ck_assert(same_bits(directions_of(norm, 1, gradients), expected));
    }
    lmo_span last = zeros((lmo_dtype)gradients.dtype, 1, gradients.cols);
    for (int64_t i = 0; i < last.cols; i++)
        set(last, 0, i, get(gradients, gradients.rows - 1, i));
    last = directions_of(norm, 1, last);
    int64_t differences = 0;
    for (int64_t i = 0; i < last.cols; i++)
        differences += get(last, 0, i) != get(expected, gradients.rows - 1, i);
    ck_assert_int_eq(differences, 0);
}

START_TEST(results_depend_on_neither_the_threads_nor_the_other_rows)
{
    const lmo_dtype dtype = use_variant(_i);
    static const shape some_shapes[] = {{3, 3}, {9, 12}, {40, 24}, {200, 260}};
    static const int64_t counts[] = {2003, 101, 37, 2};
    for (size_t i = 0; i < COUNT(counts); i++) {
        const shape size = some_shapes[i];
        const lmo_span gradients = normal_matrix(dtype, counts[i], size.rows * size.cols, 0, 1);
        check_same_bits(make_spectral(size, LMO_POLAR_EXACT, 0), gradients);
        check_same_bits(make_spectral(size, LMO_POLAR_MUON, 0), gradients);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    const int variants = variant_count();
    tcase_add_loop_test(tests, oracles_meet_their_identities_at_every_rank, 0, variants);
    tcase_add_loop_test(tests, large_matrices_are_exact, 0, variants);
    tcase_add_loop_test(tests, ill_conditioned_matrices_have_orthogonal_polar_factors, 0, variants);
    tcase_add_loop_test(tests, the_rank_threshold_is_the_long_side_times_epsilon, 0, variants);
    tcase_add_loop_test(tests, a_singular_matrix_keeps_its_rank_even_when_subnormal, 0, variants);
    tcase_add_loop_test(tests, rounding_is_not_rank, 0, variants);
    tcase_add_loop_test(tests, the_nuclear_oracle_breaks_ties, 0, variants);
    tcase_add_loop_test(tests, muon_is_not_an_oracle, 0, variants);
    tcase_add_loop_test(tests, muon_applies_its_quintic_five_times, 0, variants);
    tcase_add_loop_test(tests, a_chosen_newton_schulz_iteration_is_applied, 0, variants);
    tcase_add_test(tests, a_checkpoint_tells_newton_schulz_iterations_apart);
    tcase_add_loop_test(tests, polar_express_meets_its_tolerance, 0, variants);
    tcase_add_loop_test(tests, polar_express_converges_to_the_exact_oracle, 0, variants);
    tcase_add_loop_test(tests, polar_express_stays_in_the_ball_at_rank_one, 0, variants);
    tcase_add_loop_test(tests, results_depend_on_neither_the_threads_nor_the_other_rows, 0,
                        variants);
}
