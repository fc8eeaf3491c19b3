/* What all norms share, and the norms made from others: radii, Scion's, blocks and the user's. */
#include "support/harness.h"
#include "support/steepest.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define REFUSED(words, call) ASSERT_FAILS(LMO_ERROR_ARGUMENT, words, call)

/* The user's norm is ℓ∞, with faults on request. */
typedef struct user_norm {
    int calls, code;
    int64_t rows; /* of the last call */
    pthread_t thread;
    double last_factor;  /* on the output's last row */
    bool skips_last_row; /* leaves it unwritten */
    lmo_norm *reentered, *destroyed;
} user_norm;

static int user_steepest(void *user, lmo_view in, lmo_span out)
{
    user_norm *self = user;
    self->calls++;
    self->rows = in.rows;
    self->thread = pthread_self();
    ck_assert(in.data != out.data && in.col_stride == 1 && in.row_stride == in.cols);
    lmo_span gradients = out;
    gradients.data = (void *)in.data;
    for (int64_t row = 0; row < in.rows - self->skips_last_row; row++)
        for (int64_t col = 0; col < in.cols; col++) {
            const double g = get(gradients, row, col);
            set(out, row, col, g / fabs(g) * (row == in.rows - 1 ? self->last_factor : 1));
        }
    if (self->reentered)
        REFUSED("in use", lmo_norm_set_radius(self->reentered, 2));
    lmo_norm_destroy(self->destroyed);
    return self->code;
}

static int user_primal(void *user, lmo_view in, lmo_span out)
{
    const user_norm *self = user;
    ASSERT_OK(lmo_norm_primal(make_lp_norm((double)INFINITY), in, out));
    set(out, out.rows - 1, 0, self->last_factor * get(out, out.rows - 1, 0));
    return self->code;
}

static lmo_norm *make_user_norm(user_norm *user)
{
    lmo_norm *norm;
    *user = (user_norm){.last_factor = 1};
    ASSERT_OK(lmo_norm_create_callback(context, user_steepest, user_primal, user, &norm));
    return KEEP(norm);
}

static lmo_norm *make_two_blocks(const lmo_norm *first, int64_t first_size, const lmo_norm *second,
                                 int64_t second_size)
{
    lmo_norm *norm;
    const lmo_norm_block blocks[] = {{first, first_size}, {second, second_size}};
    ASSERT_OK(lmo_norm_create_blocks(context, blocks, 2, &norm));
    return KEEP(norm);
}

enum {
    ROWS = 3,
    COLS = 5,
    SIZE = ROWS * COLS,
    KINDS = 12
};

/* A norm of each kind and method, on SIZE numbers. */
static lmo_norm *make_kind(int kind)
{
    static const double orders[] = {1, 2, 3, (double)INFINITY};
    static user_norm user;
    if (kind < 4)
        return make_lp_norm(orders[kind]);
    if (kind < 8)
        return make_matrix_norm((lmo_matrix_norm)(kind - 3), ROWS, COLS);
    if (kind == 8)
        return make_user_norm(&user);
    if (kind == 9)
        return make_two_blocks(make_matrix_norm(LMO_NORM_SPECTRAL, 2, 3), 6, make_lp_norm(2), 9);
    lmo_norm *norm = make_matrix_norm(LMO_NORM_SPECTRAL, ROWS, COLS);
    ASSERT_OK(kind == 10 ? lmo_norm_set_polar_method(norm, LMO_POLAR_MUON, 0)
                         : lmo_norm_set_polar_method(norm, LMO_POLAR_EXPRESS, 0.01));
    return norm;
}

static steepest_case random_spectral_case(lmo_dtype dtype)
{
    return singular_case(LMO_NORM_SPECTRAL, dtype, random_singular_vectors(ROWS, COLS),
                         (const double[]){3, 2, 1});
}

START_TEST(scions_norms_have_their_factors_times_the_radius)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_span g = normal_matrix(dtype, 1, SIZE, 0, 1);
    const steepest_case cases[] = {
        [LMO_SCION_SPECTRAL] = case_with_radius(random_spectral_case(dtype), sqrt(3.0 / 5)),
        [LMO_SCION_ROW] = case_with_radius(line_case(LMO_NORM_ROW, 3, 5, g), 1 / sqrt(5)),
        [LMO_SCION_COLUMN] = case_with_radius(line_case(LMO_NORM_COLUMN, 3, 5, g), sqrt(3)),
        [LMO_SCION_SIGN] = case_with_radius(lp_case((double)INFINITY, g), 1.0 / 5),
        [LMO_SCION_BIAS] = case_with_radius(lp_case(2, g), sqrt(15)),
    };
    for (lmo_scion_norm kind = LMO_SCION_SPECTRAL; kind <= LMO_SCION_BIAS; kind++) {
        const int64_t outputs = kind == LMO_SCION_BIAS ? SIZE : ROWS;
        lmo_norm *norm;
        ASSERT_OK(lmo_norm_create_scion(context, kind, outputs, SIZE / outputs, &norm));
        check_steepest(KEEP(norm), cases[kind], 16);
        ASSERT_OK(lmo_norm_set_radius(norm, 9));
        ASSERT_OK(lmo_norm_set_radius(norm, 2.5));
        check_steepest(norm, case_with_radius(cases[kind], 2.5), 16);
    }
}
END_TEST

START_TEST(blocks_nest_and_keep_copies_of_their_norms)
{
    const lmo_dtype dtype = use_variant(_i);
    user_norm user;
    lmo_norm *spectral = make_matrix_norm(LMO_NORM_SPECTRAL, ROWS, COLS);
    ASSERT_OK(lmo_norm_set_radius(spectral, 0.5));
    lmo_norm *inner = make_two_blocks(spectral, SIZE, make_lp_norm(3), 4);
    ASSERT_OK(lmo_norm_set_radius(spectral, 100));
    ASSERT_OK(lmo_norm_set_radius(inner, 3));
    lmo_norm *outer = make_two_blocks(make_user_norm(&user), 2, inner, SIZE + 4);

    const steepest_case scaled = case_with_radius(random_spectral_case(dtype), 0.5);
    const steepest_case of_inner = case_with_radius(
        case_of_two_blocks(scaled, lp_case(3, normal_matrix(dtype, 1, 4, 0, 1))), 3);
    check_steepest(inner, of_inner, 16);
    const steepest_case of_user = lp_case((double)INFINITY, normal_matrix(dtype, 1, 2, 0, 1));
    check_steepest(outer, case_of_two_blocks(of_user, of_inner), 16);
}
END_TEST

START_TEST(a_zero_block_stays_while_the_others_move)
{
    const lmo_dtype dtype = use_variant(_i);
    lmo_norm *norm = make_two_blocks(make_lp_norm(2), 2, make_lp_norm(1), 2);
    const lmo_span v = directions_of(norm, 1, MATRIX(dtype, 1, 4, 0, 0, 1, -2));
    ck_assert_double_eq(relative_error(v, MATRIX(dtype, 1, 4, 0, 0, 0, 2)), 0);
}
END_TEST

START_TEST(a_zero_gradient_moves_nothing)
{
    const lmo_dtype dtype = use_variant(_i);
    for (int kind = 0; kind < KINDS; kind++)
        for (int32_t tau = 0; tau <= 1; tau++)
            for (lmo_adaptivity scope = 0; scope <= LMO_ADAPTIVE_PER_PARTICLE; scope++) {
                const lmo_span start = normal_matrix(dtype, 3, SIZE, 0, 1);
                const lmo_span positions = copy_as(dtype, start);
                lmo_stepper *stepper =
                    make_stepper(wrap_particles(positions), make_kind(kind), tau, 0.1);
                ASSERT_OK(lmo_stepper_set_adaptive(stepper, scope, 1));
                ASSERT_OK(lmo_stepper_step(stepper, lmo_view_of(zeros(dtype, 3, SIZE))));
                ck_assert(same_bits(positions, start));
            }
}
END_TEST

START_TEST(a_stepper_follows_its_own_copy_of_the_norm)
{
    const lmo_dtype dtype = use_variant(_i);
    for (int kind = 0; kind < KINDS; kind++) {
        lmo_norm *norm = make_kind(kind);
        const lmo_span gradients = normal_matrix(dtype, 4, SIZE, 0, 1);
        const lmo_span expected = directions_of(norm, 1, gradients);
        const lmo_span positions = zeros(dtype, 4, SIZE);
        lmo_stepper *stepper = make_stepper(wrap_particles(positions), norm, 1, 1);
        ASSERT_OK(lmo_norm_set_radius(norm, 7));
        ASSERT_OK(lmo_stepper_step(stepper, lmo_view_of(gradients)));
        ck_assert_double_le(relative_error(positions, expected), 2 * precision_epsilon(dtype));
    }
}
END_TEST

static lmo_span after_two_steps(const lmo_norm *norm, int32_t tau, const lmo_span *gradients)
{
    const lmo_span positions = zeros((lmo_dtype)gradients->dtype, gradients->rows, gradients->cols);
    lmo_stepper *stepper = make_stepper(wrap_particles(positions), norm, tau, 1);
    ASSERT_OK(lmo_stepper_set_momentum(stepper, 0.5));
    ASSERT_OK(lmo_stepper_set_nesterov(stepper, tau));
    for (int step = 0; step < 2; step++)
        ASSERT_OK(lmo_stepper_step(stepper, lmo_view_of(gradients[step])));
    return positions;
}

/* A norm in two levels of blocks is the same norm, but takes all the rows at once. */
START_TEST(batches_of_rows_change_no_bit)
{
    const lmo_dtype dtype = use_variant(_i);
    lmo_norm *part = make_matrix_norm(LMO_NORM_COLUMN, 2, 6);
    ASSERT_OK(lmo_norm_set_radius(part, 3));
    lmo_norm *norms[] = {make_matrix_norm(LMO_NORM_ROW, SIZE, 1),
                         make_matrix_norm(LMO_NORM_COLUMN, ROWS, COLS),
                         make_two_blocks(make_lp_norm(1), 3, part, 12)};
    const lmo_span gradients[] = {normal_matrix(dtype, 301, SIZE, 0, 1),
                                  normal_matrix(dtype, 301, SIZE, 0, 1)};
    for (int k = 0; k < 3; k++) {
        ASSERT_OK(lmo_norm_set_radius(norms[k], 0.7));
        lmo_norm *nested = norms[k];
        for (int level = 0; level < 2; level++) {
            ASSERT_OK(lmo_norm_create_blocks(context, &(lmo_norm_block){nested, SIZE}, 1, &nested));
            KEEP(nested);
        }
        for (int32_t tau = 0; tau < 2; tau++) {
            ck_assert(same_bits(directions_of(norms[k], tau, gradients[0]),
                                directions_of(nested, tau, gradients[0])));
            ck_assert(same_bits(after_two_steps(norms[k], tau, gradients),
                                after_two_steps(nested, tau, gradients)));
        }
    }
}
END_TEST

static void check_subnormal(lmo_norm *norm, lmo_dtype dtype, int64_t size)
{
    const lmo_span whole = zeros(dtype, 1, size);
    const lmo_span subnormal = zeros(dtype, 1, size);
    for (int64_t i = 0; i < size; i++) {
        set(whole, 0, i, (double)(1 + random_below(3)) * (random_below(2) ? 1 : -1));
        set(subnormal, 0, i, ldexp(get(whole, 0, i), least_exponent(dtype)));
    }
    ck_assert_double_le(
        relative_error(directions_of(norm, 0, subnormal), directions_of(norm, 0, whole)),
        64 * precision_epsilon(dtype));
}

START_TEST(the_least_numbers_have_the_direction_of_their_multiples)
{
    const lmo_dtype dtype = use_variant(_i);
    for (int kind = 0; kind < KINDS; kind++)
        check_subnormal(make_kind(kind), dtype, SIZE);
    for (lmo_polar_method method = LMO_POLAR_EXACT; method <= LMO_POLAR_MUON; method++) {
        lmo_norm *large = make_matrix_norm(LMO_NORM_SPECTRAL, 50, 34);
        ASSERT_OK(lmo_norm_set_polar_method(large, method, method == LMO_POLAR_EXPRESS ? 0.01 : 0));
        check_subnormal(large, dtype, 1700);
    }
}
END_TEST

/* Every other entry of a new array, by columns, and upside down. */
static lmo_span scattered_copy(lmo_span matrix)
{
    const int64_t rows = matrix.rows;
    lmo_span copy = zeros((lmo_dtype)matrix.dtype, 2 * rows, matrix.cols);
    copy.data = (char *)copy.data + (2 * rows - 1) * (matrix.dtype == LMO_F32 ? 4 : 8);
    copy.rows = rows;
    copy.row_stride = -2;
    copy.col_stride = 2 * rows;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t col = 0; col < matrix.cols; col++)
            set(copy, row, col, get(matrix, row, col));
    return copy;
}

static void check_layouts(lmo_norm *norm, lmo_span gradients)
{
    const lmo_dtype dtype = (lmo_dtype)gradients.dtype;
    const lmo_span expected = zeros(dtype, gradients.rows, gradients.cols);
    const lmo_span duals = zeros(dtype, gradients.rows, 1);
    ASSERT_OK(lmo_norm_oracle(norm, 1, lmo_view_of(gradients), expected, duals));

    const lmo_span dense = copy_as(dtype, gradients);
    ASSERT_OK(lmo_norm_oracle(norm, 1, lmo_view_of(dense), dense, lmo_span_none()));
    ck_assert(same_bits(dense, expected));

    const lmo_span strided = scattered_copy(gradients);
    const lmo_span strided_duals = scattered_copy(zeros(dtype, gradients.rows, 1));
    ASSERT_OK(lmo_norm_oracle(norm, 1, lmo_view_of(strided), strided, strided_duals));
    ck_assert(same_bits(copy_as(dtype, strided), expected));
    ck_assert(same_bits(copy_as(dtype, strided_duals), duals));

    lmo_span crossed = copy_as(dtype, gradients);
    const lmo_view by_rows = lmo_view_of(crossed);
    crossed.row_stride = 1;
    crossed.col_stride = crossed.rows;
    ASSERT_OK(lmo_norm_oracle(norm, 1, by_rows, crossed, lmo_span_none()));
    ck_assert(same_bits(copy_as(dtype, crossed), expected));
}

START_TEST(strides_and_aliasing_change_nothing)
{
    const lmo_dtype dtype = use_variant(_i);
    for (int kind = 0; kind < KINDS; kind++)
        check_layouts(make_kind(kind), normal_matrix(dtype, 21, SIZE, 0, 1));

    /* A block's norm works in place, so this tries that on large matrices. */
    for (lmo_polar_method method = LMO_POLAR_EXACT; method <= LMO_POLAR_MUON; method += 2) {
        lmo_norm *large = make_matrix_norm(LMO_NORM_SPECTRAL, 50, 34);
        lmo_norm *block;
        ASSERT_OK(lmo_norm_set_polar_method(large, method, 0));
        ASSERT_OK(lmo_norm_create_blocks(context, &(lmo_norm_block){large, 1700}, 1, &block));
        const lmo_span gradients = normal_matrix(dtype, 3, 1700, 0, 1);
        ck_assert(same_bits(directions_of(KEEP(block), 1, gradients),
                            directions_of(large, 1, gradients)));
    }
}
END_TEST

START_TEST(threads_do_not_change_the_bits)
{
    const lmo_dtype dtype = use_variant(_i);
    static const int32_t thread_counts[] = {2, 3, 7};
    const lmo_span gradients = normal_matrix(dtype, 3001, SIZE, 0, 1);
    for (int kind = 0; kind < KINDS; kind++) {
        lmo_norm *norm = make_kind(kind);
        ASSERT_OK(lmo_context_set_threads(context, 1));
        const lmo_span expected = directions_of(norm, 1, gradients);
        for (size_t i = 0; i < COUNT(thread_counts); i++) {
            ASSERT_OK(lmo_context_set_threads(context, thread_counts[i]));
            ck_assert(same_bits(directions_of(norm, 1, gradients), expected));
        }
    }
}
END_TEST

START_TEST(one_call_on_the_calling_thread_covers_all_rows)
{
    user_norm user;
    ASSERT_OK(lmo_context_set_threads(context, 3));
    lmo_norm *norm = make_two_blocks(make_lp_norm(2), 1, make_user_norm(&user), 2);
    directions_of(norm, 0, normal_matrix(LMO_F32, 50000, 3, 0, 1));
    ck_assert_int_eq(user.calls, 1);
    ck_assert_int_eq(user.rows, 50000);
    ck_assert(pthread_equal(user.thread, pthread_self()));
}
END_TEST

static void assert_oracle_fails(lmo_status status, const char *words, lmo_norm *norm, int32_t tau,
                                lmo_span gradients)
{
    const lmo_dtype dtype = (lmo_dtype)gradients.dtype;
    const lmo_span in_place = copy_as(dtype, gradients);
    ASSERT_FAILS(status, words,
                 lmo_norm_oracle(norm, tau, lmo_view_of(in_place), in_place, lmo_span_none()));
    ck_assert(same_bits(in_place, gradients));
}

START_TEST(the_callbacks_output_is_checked)
{
    const lmo_dtype dtype = use_variant(_i);
    static const struct {
        double factor;
        const char *words;
    } faults[] = {{(double)NAN, "a NaN in row 2"},
                  {(double)INFINITY, "an infinity in row 2"},
                  {-1, "row 2 does not point along"},
                  {0, "row 2 does not point along"}};
    user_norm user;
    lmo_norm *norm = make_user_norm(&user);
    const lmo_span gradients = normal_matrix(dtype, 3, 4, 0, 1);
    const lmo_span lengths = zeros(dtype, 3, 1);
    for (size_t i = 0; i < COUNT(faults); i++) {
        user.last_factor = faults[i].factor;
        assert_oracle_fails(LMO_ERROR_NUMERICAL, faults[i].words, norm, 0, gradients);
        if (faults[i].factor != 0)
            ASSERT_FAILS(LMO_ERROR_NUMERICAL, "row 2",
                         lmo_norm_primal(norm, lmo_view_of(gradients), lengths));
    }
    ck_assert(same_bits(lengths, zeros(dtype, 3, 1)));
    user.last_factor = 1;
    directions_of(norm, 0, gradients);
    user.skips_last_row = true;
    assert_oracle_fails(LMO_ERROR_NUMERICAL, "a NaN in row 2", norm, 0, gradients);
}
END_TEST

START_TEST(a_callbacks_code_stops_a_step_and_can_be_read)
{
    static const int codes[] = {1, -1, 805, INT_MIN};
    user_norm user;
    const lmo_span start = normal_matrix(LMO_F64, 3, 4, 0, 1);
    const lmo_span positions = copy_as(LMO_F64, start);
    lmo_norm *norm = make_two_blocks(make_lp_norm(2), 2, make_user_norm(&user), 2);
    lmo_stepper *stepper = make_stepper(wrap_particles(positions), norm, 0, 0.1);
    for (size_t i = 0; i < COUNT(codes); i++) {
        user.code = codes[i];
        ASSERT_FAILS(LMO_ERROR_CALLBACK, "in block 1, the norm callback",
                     lmo_stepper_step(stepper, lmo_view_of(start)));
        ck_assert_int_eq(lmo_context_callback_code(context), codes[i]);
        ck_assert(same_bits(positions, start));
    }
}
END_TEST

START_TEST(a_callback_cannot_change_its_norm_but_may_destroy_it)
{
    user_norm user = {.last_factor = 1};
    lmo_norm *norm;
    ASSERT_OK(lmo_norm_create_callback(context, user_steepest, NULL, &user, &norm));
    const lmo_span gradient = MATRIX(LMO_F64, 1, 2, 3, -4);
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "no primal callback",
                 lmo_norm_primal(norm, lmo_view_of(gradient), zeros(LMO_F64, 1, 1)));
    user.reentered = user.destroyed = norm;
    ck_assert(same_bits(directions_of(norm, 1, gradient), MATRIX(LMO_F64, 1, 2, -7, 7)));
}
END_TEST

START_TEST(data_and_results_that_are_not_finite_are_errors)
{
    const lmo_dtype dtype = use_variant(_i);
    const double huge = ldexp(0.9, overflow_exponent(dtype));
    const lmo_span lengths = zeros(dtype, 3, 1);
    for (int kind = 0; kind < KINDS; kind++) {
        const lmo_span gradients = normal_matrix(dtype, 3, SIZE, 0, 1);
        set(gradients, 1, 7, kind % 2 ? (double)NAN : -(double)INFINITY);
        assert_oracle_fails(LMO_ERROR_ARGUMENT, "row 1, column 7", make_kind(kind), 0, gradients);
        REFUSED("points has", lmo_norm_primal(make_kind(kind), lmo_view_of(gradients), lengths));
    }
    for (int kind = 1; kind < KINDS; kind++) { /* ℓ1's dual cannot overflow */
        const lmo_span gradients = uniform_matrix(dtype, 3, SIZE, huge / 2, huge);
        directions_of(make_kind(kind), 0, gradients);
        assert_oracle_fails(LMO_ERROR_NUMERICAL, "dual norms has an infinity in row 0",
                            make_kind(kind), 1, gradients);
        ASSERT_FAILS(LMO_ERROR_NUMERICAL, "row 0",
                     lmo_norm_dual(make_kind(kind), lmo_view_of(gradients), lengths));
    }
}
END_TEST

static lmo_stepper *stepper_with(const lmo_norm *norm)
{
    return make_stepper(wrap_particles(zeros(LMO_F64, 1, SIZE)), norm, 0, 1);
}

typedef struct checkpoint {
    void *bytes;
    int64_t size;
} checkpoint;

static checkpoint checkpoint_with(const lmo_norm *norm)
{
    const lmo_stepper *stepper = stepper_with(norm);
    const int64_t size = lmo_stepper_checkpoint_size(stepper);
    const checkpoint saved = {test_allocate(size, 1), size};
    ASSERT_OK(lmo_stepper_save(stepper, saved.bytes, size));
    return saved;
}

static bool loads(checkpoint saved, const lmo_norm *norm)
{
    return lmo_stepper_load(stepper_with(norm), saved.bytes, saved.size) == LMO_OK;
}

START_TEST(a_checkpoint_knows_its_norm)
{
    for (int kind = 0; kind < KINDS; kind++) {
        lmo_norm *norm = make_kind(kind);
        const checkpoint saved = checkpoint_with(norm);
        for (int other = 0; other < KINDS; other++)
            ck_assert(loads(saved, make_kind(other)) == (other == kind));
        ASSERT_OK(lmo_norm_set_radius(norm, 2));
        ck_assert(!loads(saved, norm));
    }
    ck_assert(!loads(checkpoint_with(make_matrix_norm(LMO_NORM_ROW, ROWS, COLS)),
                     make_matrix_norm(LMO_NORM_ROW, COLS, ROWS)));

    /* Old files must go on loading. This is CRC-64/XZ of the settings, little-endian. */
    const checkpoint saved = checkpoint_with(
        make_two_blocks(make_matrix_norm(LMO_NORM_SPECTRAL, 2, 3), 6, make_lp_norm(2), 9));
    ck_assert_ptr_nonnull(
        memmem(saved.bytes, (size_t)saved.size, "\x09\xf2\x0e\xc0\x9a\xf5\xbe\xdb", 8));
}
END_TEST

START_TEST(bad_arrays_are_refused)
{
    lmo_norm *norm = make_matrix_norm(LMO_NORM_ROW, 2, 3);
    const lmo_span good = zeros(LMO_F64, 4, 6);
    const lmo_view view = lmo_view_of(good);
    const lmo_span none = lmo_span_none();
    REFUSED("tau is 2", lmo_norm_oracle(norm, 2, view, good, none));
    REFUSED("directions is f32", lmo_norm_oracle(norm, 0, view, zeros(LMO_F32, 4, 6), none));
    REFUSED("dual_norms is 4 x 6", lmo_norm_oracle(norm, 0, view, good, good));
    REFUSED("norms has a NULL", lmo_norm_primal(norm, view, none));
    REFUSED("rows of 6 numbers, not 5",
            lmo_norm_dual(norm, lmo_view_of(zeros(LMO_F64, 4, 5)), zeros(LMO_F64, 4, 1)));
    ck_assert_int_eq(lmo_norm_oracle(NULL, 0, view, good, none), LMO_ERROR_ARGUMENT);
    ck_assert_int_eq(lmo_norm_primal(NULL, view, good), LMO_ERROR_ARGUMENT);
}
END_TEST

START_TEST(bad_settings_are_refused)
{
    lmo_norm *spectral = make_matrix_norm(LMO_NORM_SPECTRAL, 2, 3);
    lmo_norm *norm = spectral;
    REFUSED("p is 0.5", lmo_norm_create_lp(context, 0.5, &norm));
    ck_assert_ptr_null(norm);
    REFUSED("p is nan", lmo_norm_create_lp(context, (double)NAN, &norm));
    REFUSED("kind is 5", lmo_norm_create_matrix(context, (lmo_matrix_norm)5, 2, 2, &norm));
    REFUSED("rows is 0", lmo_norm_create_matrix(context, LMO_NORM_ROW, 0, 2, &norm));
    REFUSED("cols is", lmo_norm_create_matrix(context, LMO_NORM_ROW, 1LL << 32, 1LL << 32, &norm));
    REFUSED("kind is 0", lmo_norm_create_scion(context, (lmo_scion_norm)0, 2, 2, &norm));
    REFUSED("1 for a bias", lmo_norm_create_scion(context, LMO_SCION_BIAS, 2, 2, &norm));
    REFUSED("steepest is NULL", lmo_norm_create_callback(context, NULL, NULL, NULL, &norm));
    REFUSED("radius is 0", lmo_norm_set_radius(spectral, 0));
    REFUSED("radius is inf", lmo_norm_set_radius(spectral, (double)INFINITY));
    REFUSED("not spectral", lmo_norm_set_polar_method(make_lp_norm(2), LMO_POLAR_MUON, 0));
    REFUSED("method is 3", lmo_norm_set_polar_method(spectral, (lmo_polar_method)3, 0));
    REFUSED("tolerance is 0;", lmo_norm_set_polar_method(spectral, LMO_POLAR_EXPRESS, 0));
    REFUSED("tolerance is 1;", lmo_norm_set_polar_method(spectral, LMO_POLAR_EXPRESS, 1));
    REFUSED("only Polar Express", lmo_norm_set_polar_method(spectral, LMO_POLAR_MUON, 0.1));
}
END_TEST

START_TEST(bad_blocks_are_refused)
{
    lmo_norm *norm;
    lmo_norm_block blocks[] = {{make_lp_norm(2), 3}, {make_matrix_norm(LMO_NORM_ROW, 2, 3), 5}};
    REFUSED("count is 0", lmo_norm_create_blocks(context, blocks, 0, &norm));
    REFUSED("blocks is NULL", lmo_norm_create_blocks(context, NULL, 1, &norm));
    REFUSED("in block 1, the norm is for rows of 6",
            lmo_norm_create_blocks(context, blocks, 2, &norm));
    ck_assert_ptr_null(norm);
    blocks[1] = (lmo_norm_block){blocks[0].norm, INT64_MAX};
    REFUSED("in block 1, size is", lmo_norm_create_blocks(context, blocks, 2, &norm));
    blocks[1].norm = NULL;
    REFUSED("in block 1, norm is NULL", lmo_norm_create_blocks(context, blocks, 2, &norm));
    for (int depth = 0; depth < 16; depth++) {
        ASSERT_OK(lmo_norm_create_blocks(context, blocks, 1, &norm));
        blocks[0].norm = KEEP(norm);
    }
    REFUSED("more than 16 deep", lmo_norm_create_blocks(context, blocks, 1, &norm));
}
END_TEST

void add_tests(TCase *tests)
{
    const int variants = variant_count();
    tcase_add_loop_test(tests, scions_norms_have_their_factors_times_the_radius, 0, variants);
    tcase_add_loop_test(tests, blocks_nest_and_keep_copies_of_their_norms, 0, variants);
    tcase_add_loop_test(tests, a_zero_block_stays_while_the_others_move, 0, variants);
    tcase_add_loop_test(tests, a_zero_gradient_moves_nothing, 0, variants);
    tcase_add_loop_test(tests, a_stepper_follows_its_own_copy_of_the_norm, 0, variants);
    tcase_add_loop_test(tests, the_least_numbers_have_the_direction_of_their_multiples, 0,
                        variants);
    tcase_add_loop_test(tests, strides_and_aliasing_change_nothing, 0, variants);
    tcase_add_loop_test(tests, threads_do_not_change_the_bits, 0, variants);
    tcase_add_loop_test(tests, batches_of_rows_change_no_bit, 0, variants);
    tcase_add_test(tests, one_call_on_the_calling_thread_covers_all_rows);
    tcase_add_loop_test(tests, the_callbacks_output_is_checked, 0, variants);
    tcase_add_test(tests, a_callbacks_code_stops_a_step_and_can_be_read);
    tcase_add_test(tests, a_callback_cannot_change_its_norm_but_may_destroy_it);
    tcase_add_loop_test(tests, data_and_results_that_are_not_finite_are_errors, 0, variants);
    tcase_add_test(tests, a_checkpoint_knows_its_norm);
    tcase_add_test(tests, bad_arrays_are_refused);
    tcase_add_test(tests, bad_settings_are_refused);
    tcase_add_test(tests, bad_blocks_are_refused);
}
