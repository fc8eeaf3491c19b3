/* Principal components, on clouds whose axes are known from how they are built. */
#include "support/harness.h"

#include <lmo/projection.h>
#include <math.h>

/* Three orthonormal vectors, for a dimension that is a multiple of 4. */
static double axis(int k, int64_t col, int64_t d)
{
    return (k > 0 && col >> (k - 1) & 1 ? -1 : 1) / sqrt((double)d);
}

/* A lattice of side³ points that is 9, 3 and 1 units wide along those, and room for one more. */
static double *lattice(int64_t side, int64_t d, double unit, double (*known)[3])
{
    double *points = test_allocate((side * side * side + 1) * d, sizeof *points);
    for (int64_t i = 0; i < side * side * side; i++) {
        for (int64_t k = 0, digits = i; k < 3; k++, digits /= side) {
            known[i][k] =
                unit * pow(3, 2 - (double)k) * ((double)(digits % side) / (double)(side - 1) - 0.5);
            for (int64_t col = 0; col < d; col++)
                points[i * d + col] += known[i][k] * axis((int)k, col, d);
        }
    }
    return points;
}

static lmo_particles *cloud_of(const double *points, int64_t count, int64_t d)
{
    lmo_particles *cloud;
    ASSERT_OK(lmo_particles_create(context, lmo_view_f64(points, count, d), &cloud));
    return KEEP(cloud);
}

/* Up to each axis's sign, and a shift. */
static void assert_components(const lmo_particles *cloud, lmo_view scales, lmo_view points,
                              double (*known)[3], double tolerance)
{
    double(*found)[2] = test_allocate(points.rows, sizeof *found), worst = 0;
    ASSERT_OK(
        lmo_principal_components(cloud, scales, points, lmo_span_f64(*found, points.rows, 2)));
    for (int64_t i = 0; i < points.rows; i++)
        for (int k = 0; k < 2; k++)
            worst =
                fmax(worst, fabs(fabs(found[i][k] - found[0][k]) - (known[i][k] - known[0][k])));
    ck_assert_double_le(worst, tolerance);
}

START_TEST(the_axes_are_found_at_any_size_and_scale)
{
    const int64_t side = (int64_t[]){5, 15, 3, 5}[_i], d = (int64_t[]){4, 12, 40000, 8}[_i];
    const int64_t count = side * side * side;
    const double unit = (double[]){1e200, 1, 1, 1e-200}[_i];
    double(*known)[3] = test_allocate(count, sizeof *known);
    const double *points = lattice(side, d, unit, known);
    /* The medians of the largest come from a sample. */
    assert_components(cloud_of(points, count, d), lmo_view_none(), lmo_view_f64(points, count, d),
                      known, unit * (side == 15 ? 0.01 : 1e-9));
}
END_TEST

START_TEST(a_wild_row_has_little_say_and_one_of_no_weight_none)
{
    enum {
        COUNT = 125,
        D = 8
    };
    double known[COUNT][3], weights[COUNT + 1], *points = lattice(5, D, 1, known);
    points[(ptrdiff_t)COUNT * D + 5] = 1e30;
    lmo_particles *cloud = cloud_of(points, COUNT + 1, D);
    assert_components(cloud, lmo_view_none(), lmo_view_f64(points, COUNT, D), known, 0.1);
    for (int i = 0; i <= COUNT; i++)
        weights[i] = i < COUNT;
    ASSERT_OK(lmo_particles_set_weights(cloud, lmo_view_f64(weights, COUNT + 1, 1)));
    assert_components(cloud, lmo_view_none(), lmo_view_f64(points, COUNT, D), known, 1e-9);
}
END_TEST

START_TEST(scales_undo_the_columns_units)
{
    enum {
        COUNT = 125,
        D = 4
    };
    double known[COUNT][3], *points = lattice(5, D, 1, known);
    const float scales[D] = {1, 1024, 0.125F, 5};
    for (int i = 0; i < COUNT * D; i++)
        points[i] = 100 + points[i] * (double)scales[i % D];
    assert_components(cloud_of(points, COUNT, D), lmo_view_f32(scales, 1, D),
                      lmo_view_f64(points, COUNT, D), known, 1e-9);
}
END_TEST

START_TEST(one_point_is_its_own_centre_and_bad_arguments_are_refused)
{
    const double point[] = {3, 4};
    const lmo_particles *cloud = cloud_of(point, 1, 2);
    const lmo_view none = lmo_view_none(), points = lmo_view_f64(point, 1, 2);
    float out[3] = {1, 1, 1};
    const lmo_span two = lmo_span_f32(out, 1, 2);
    ASSERT_OK(lmo_principal_components(cloud, none, points, two));
    ck_assert(out[0] == 0 && out[1] == 0);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "number of components",
                 lmo_principal_components(cloud, none, points, lmo_span_f32(out, 1, 3)));
    ASSERT_FAILS(
        LMO_ERROR_ARGUMENT, "scale",
        lmo_principal_components(cloud, lmo_view_f64((double[]){1, 0}, 1, 2), points, two));
    ASSERT_FAILS(
        LMO_ERROR_NUMERICAL, "components",
        lmo_principal_components(cloud, none, lmo_view_f64((double[]){1e300, 0}, 1, 2), two));
    ck_assert_int_ne(lmo_principal_components(cloud, none, lmo_view_f64(point, 1, 1), two), LMO_OK);
    ck_assert_int_ne(lmo_principal_components(NULL, none, points, two), LMO_OK);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_axes_are_found_at_any_size_and_scale, 0, 4);
    tcase_add_test(tests, a_wild_row_has_little_say_and_one_of_no_weight_none);
    tcase_add_test(tests, scales_undo_the_columns_units);
    tcase_add_test(tests, one_point_is_its_own_centre_and_bad_arguments_are_refused);
}
