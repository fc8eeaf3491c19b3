/* Views of every layout, wrapped arrays, and weights. */
#include "support/discrepancy_reference.h"
#include "support/harness.h"
#include "support/matrix.h"

#include <math.h>
#include <stdlib.h>

enum {
    LAYOUT_COUNT = 7
};

/* A matrix inside a larger array whose other elements are NaN. */
typedef struct inset {
    lmo_span matrix, array;
} inset;

static inset lay_out(int layout, lmo_span values)
{
    const int64_t rows = values.rows;
    const int64_t cols = values.cols;
    const int64_t strides[LAYOUT_COUNT][2] = {
        {cols, 1},  {1, rows},           {cols + 3, 1}, {-cols, 1},
        {cols, -1}, {-2, -2 * rows - 1}, {cols, rows}, /* interleaved, if the two are coprime */
    };
    lmo_span matrix = values;
    matrix.row_stride = strides[layout][0];
    matrix.col_stride = strides[layout][1];
    const int64_t reach = rows * llabs(matrix.row_stride) + cols * llabs(matrix.col_stride);
    const lmo_span array = normal_matrix((lmo_dtype)values.dtype, 1, 2 * reach, (double)NAN, 0);
    matrix.data = (char *)array.data + reach * (values.dtype == LMO_F32 ? 4 : 8);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < cols; j++)
            set(matrix, i, j, get(values, i, j));
    return (inset){matrix, array};
}

static void assert_holds(inset actual, lmo_span expected)
{
    ck_assert(same_bits(actual.matrix, expected));
    int64_t numbers = 0;
    for (int64_t i = 0; i < actual.array.cols; i++)
        numbers += !isnan(get(actual.array, 0, i));
    ck_assert_int_eq(numbers, expected.rows * expected.cols);
}

static lmo_span positions_of(const lmo_particles *particles, lmo_dtype dtype)
{
    const lmo_span positions =
        zeros(dtype, lmo_particles_count(particles), lmo_particles_dimension(particles));
    ASSERT_OK(lmo_particles_read(particles, positions));
    return positions;
}

static discrepancy weighted_problem(lmo_dtype dtype)
{
    discrepancy problem = {LMO_KERNEL_MATERN32, 1, 0.1, .x = normal_matrix(dtype, 7, 3, 0, 1)};
    problem.y = normal_matrix(dtype, 5, 3, 1, 1);
    problem.a = uniform_matrix(dtype, 7, 1, 0, 1);
    return problem;
}

static void check_layout(lmo_dtype dtype, int layout, int64_t rows, int64_t cols)
{
    const lmo_span first = normal_matrix(dtype, rows, cols, 0, 1);
    const lmo_span second = normal_matrix(dtype, rows, cols, 0, 1);
    const inset outside = lay_out(layout, first);
    lmo_particles *particles = make_particles(outside.matrix, lmo_span_none());
    ck_assert(same_bits(positions_of(particles, dtype), first));
    ASSERT_OK(lmo_particles_write(particles, lmo_view_of(lay_out(layout, second).matrix)));
    assert_holds(outside, first);
    ASSERT_OK(lmo_particles_read(particles, outside.matrix));
    assert_holds(outside, second);
}

START_TEST(positions_enter_and_leave_in_any_layout)
{
    const lmo_dtype dtype = use_variant(_i / LAYOUT_COUNT);
    check_layout(dtype, _i % LAYOUT_COUNT, 5003, 5);
    for (int64_t cols = 1; cols <= 10; cols++)
        check_layout(dtype, _i % LAYOUT_COUNT, 11, cols);
}
END_TEST

START_TEST(the_layout_changes_no_bit_of_an_evaluation)
{
    const lmo_dtype dtype = use_variant(_i / LAYOUT_COUNT);
    const int layout = _i % LAYOUT_COUNT;
    const discrepancy dense = weighted_problem(dtype);
    discrepancy strided = dense;
    strided.x = lay_out(layout, dense.x).matrix;
    strided.y = lay_out(layout, dense.y).matrix;
    strided.a = lay_out(layout, dense.a).matrix;
    ck_assert(same_bits(gradient_of(strided), gradient_of(dense)));

    lmo_objective *objective = objective_of(dense);
    const lmo_particles *particles = make_particles(dense.x, dense.a);
    const lmo_span witness = zeros(dtype, 5, 1);
    const lmo_span gradient = zeros(dtype, 5, 3);
    const inset strided_witness = lay_out(layout, witness);
    const inset in_place = lay_out(layout, dense.y);
    ASSERT_OK(lmo_objective_witness(objective, particles, lmo_view_of(dense.y), witness, gradient));
    ASSERT_OK(lmo_objective_witness(objective, particles, lmo_view_of(in_place.matrix),
                                    strided_witness.matrix, in_place.matrix));
    assert_holds(strided_witness, witness);
    assert_holds(in_place, gradient);
}
END_TEST

START_TEST(a_wrapped_array_moves_in_place_and_may_be_changed)
{
    const lmo_dtype dtype = use_variant(_i / LAYOUT_COUNT);
    const discrepancy problem = weighted_problem(dtype);
    const inset wrapped = lay_out(_i % LAYOUT_COUNT, problem.x);
    lmo_objective *objective = objective_of(problem);
    lmo_particles *copied = make_particles(problem.x, lmo_span_none());
    lmo_stepper *model = make_stepper(copied, make_lp_norm(2), 1, 0.1);
    lmo_stepper *stepper = make_stepper(wrap_particles(wrapped.matrix), make_lp_norm(2), 1, 0.1);
    for (int round = 0; round < 2; round++) {
        ASSERT_OK(lmo_stepper_run(model, objective, 3));
        ASSERT_OK(lmo_stepper_run(stepper, objective, 3));
        assert_holds(wrapped, positions_of(copied, dtype));
        scale_by(wrapped.matrix, 0.5);
        ASSERT_OK(lmo_particles_write(copied, lmo_view_of(wrapped.matrix)));
    }
    set(wrapped.matrix, 4, 2, HUGE_VAL);
    const lmo_span before = copy_as(dtype, wrapped.matrix);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "row 4", lmo_stepper_run(stepper, objective, 1));
    assert_holds(wrapped, before);
}
END_TEST

START_TEST(a_view_may_overlap_the_wrapped_array)
{
    const lmo_span x = MATRIX(LMO_F64, 4, 1, 1, 2, 3, 4);
    lmo_particles *particles = wrap_particles(x);
    lmo_span reversed = lmo_span_f64((double *)x.data + 3, 4, 1);
    reversed.row_stride = -1;
    ASSERT_OK(lmo_particles_write(particles, lmo_view_of(reversed)));
    ck_assert(same_bits(x, MATRIX(LMO_F64, 4, 1, 4, 3, 2, 1)));
    ASSERT_OK(lmo_particles_read(particles, reversed));
    ck_assert(same_bits(x, MATRIX(LMO_F64, 4, 1, 1, 2, 3, 4)));
}
END_TEST

START_TEST(a_stride_of_zero_repeats_an_input_and_is_no_output)
{
    lmo_span repeated = MATRIX(LMO_F32, 1, 2, 1, 2);
    repeated.rows = 3;
    repeated.row_stride = 0;
    lmo_particles *particles = make_particles(repeated, lmo_span_none());
    ck_assert(same_bits(positions_of(particles, LMO_F32), MATRIX(LMO_F32, 3, 2, 1, 2, 1, 2, 1, 2)));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "overlap", lmo_particles_read(particles, repeated));
    lmo_span sliding = zeros(LMO_F32, 3, 2);
    sliding.row_stride = 1;
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "overlap", lmo_particles_wrap(context, sliding, &particles));
}
END_TEST

START_TEST(an_objective_keeps_its_own_target)
{
    const discrepancy problem = weighted_problem(LMO_F64);
    const double expected = reference_answer(problem, problem.x).value;
    lmo_particles *target = wrap_particles(problem.y);
    lmo_objective *objective =
        make_discrepancy(make_kernel(problem.kind, problem.bandwidth), target, problem.lambda);
    scale_by(problem.y, 3);
    ASSERT_OK(lmo_particles_set_weights(target, lmo_view_of(MATRIX(LMO_F64, 5, 1, 1, 0, 0, 0, 0))));
    ck_assert_double_eq_tol(value_at(objective, make_particles(problem.x, problem.a)), expected,
                            1e-10);
}
END_TEST

START_TEST(weights_are_scaled_checked_and_restored)
{
    const lmo_dtype dtype = use_variant(_i);
    /* With weights 1 - p and p at 0 and 1, and the target at 0, the energy kernel's F is p². */
    const discrepancy problem = {LMO_KERNEL_ENERGY, 1, .y = zeros(dtype, 1, 1)};
    lmo_objective *objective = objective_of(problem);
    const double huge = dtype == LMO_F32 ? 1e38 : 5e307;
    lmo_particles *particles =
        make_particles(MATRIX(dtype, 2, 1, 0, 1), MATRIX(dtype, 2, 1, huge, 3 * huge));
    static const struct {
        double weights[2];
        const char *words;
    } bad[] = {
        {{1, -1e-5}, "-1e-05 in row 1"}, {{0, 0}, "all zero"}, {{(double)NAN, 1}, "NaN in row 0"}};
    for (int k = 0; k < LENGTH_OF(bad); k++) {
        const lmo_view weights = lmo_view_of(matrix_of(dtype, 2, 1, bad[k].weights));
        ASSERT_FAILS(LMO_ERROR_ARGUMENT, bad[k].words,
                     lmo_particles_set_weights(particles, weights));
        ck_assert_double_eq_tol(value_at(objective, particles), 0.5625, 1e-6);
    }
    ASSERT_OK(lmo_particles_set_weights(particles, lmo_view_of(lmo_span_none())));
    ck_assert_double_eq_tol(value_at(objective, particles), 0.25, 1e-6);
}
END_TEST

START_TEST(weights_of_any_size_serve_points_of_either_precision)
{
    static const double sizes[] = {1, 3e43, 2e-48, 1e-42, 1e307, 0x1p-1070};
    const double size = sizes[_i / 2];
    lmo_particles *particles = wrap_particles(zeros(_i % 2 ? LMO_F32 : LMO_F64, 3, 1));
    ASSERT_OK(lmo_particles_set_weights(particles,
                                        lmo_view_of(MATRIX(LMO_F64, 3, 1, size, 0, 7 * size))));
    const lmo_span found = zeros(LMO_F64, 3, 1);
    ASSERT_OK(lmo_particles_read_weights(particles, found));
    ck_assert_double_le(relative_error(found, MATRIX(LMO_F64, 3, 1, 0.125, 0, 0.875)), 1e-7);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, positions_enter_and_leave_in_any_layout, 0, 2 * LAYOUT_COUNT);
    tcase_add_loop_test(tests, the_layout_changes_no_bit_of_an_evaluation, 0, 2 * LAYOUT_COUNT);
    tcase_add_loop_test(tests, a_wrapped_array_moves_in_place_and_may_be_changed, 0,
                        2 * LAYOUT_COUNT);
    tcase_add_test(tests, a_view_may_overlap_the_wrapped_array);
    tcase_add_test(tests, a_stride_of_zero_repeats_an_input_and_is_no_output);
    tcase_add_test(tests, an_objective_keeps_its_own_target);
    tcase_add_loop_test(tests, weights_are_scaled_checked_and_restored, 0, 2);
    tcase_add_loop_test(tests, weights_of_any_size_serve_points_of_either_precision, 0, 12);
}
