/* The median bandwidth, against sorting all distances. */
#include "support/harness.h"
#include "support/matrix.h"

#include <math.h>
#include <stdlib.h>

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_by_sorting(lmo_span points)
{
    double *distances = test_allocate(points.rows * points.rows / 2, sizeof *distances);
    size_t count = 0;
    for (int64_t i = 0; i < points.rows; i++) {
        for (int64_t j = 0; j < i; j++) {
            for (int64_t axis = 0; axis < points.cols; axis++)
                distances[count] =
                    hypot(distances[count], get(points, i, axis) - get(points, j, axis));
            count += distances[count] > 0;
        }
    }
    qsort(distances, count, sizeof *distances, compare);
    return (distances[(count - 1) / 2] + distances[count / 2]) / 2;
}

static double median_of(const lmo_particles *cloud, const lmo_particles *other, uint64_t seed)
{
    double median;
    ASSERT_OK(lmo_median_bandwidth(cloud, other, seed, &median));
    return median;
}

static void assert_median_is_exact(lmo_span points)
{
    const double expected = median_by_sorting(points);
    ck_assert_double_eq_tol(median_of(wrap_particles(points), NULL, 0) / expected, 1, 1e-13);
}

START_TEST(it_is_the_median_at_any_scale_and_place)
{
    const lmo_dtype dtype = use_variant(_i);
    const double extreme = dtype == LMO_F32 ? 1e36 : 1e300;
    for (int64_t count = 2; count < 40; count += 1 + count / 8) {
        const int64_t dimension = 1 + count % 9;
        assert_median_is_exact(normal_matrix(dtype, count, dimension, 0, 1));
        assert_median_is_exact(normal_matrix(dtype, count, dimension, 1e4, 1));
        assert_median_is_exact(normal_matrix(dtype, count, dimension, 0, extreme));
        assert_median_is_exact(normal_matrix(dtype, count, dimension, 0, 1 / extreme));
    }
}
END_TEST

START_TEST(an_outlier_does_not_hide_the_other_distances)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_span points = normal_matrix(dtype, 20, 2, 0, 1);
    set(points, 7, 1, dtype == LMO_F32 ? 1e38 : 1e300);
    assert_median_is_exact(points);
}
END_TEST

START_TEST(clouds_are_pooled_and_points_of_no_weight_left_out)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_particles *cloud =
        make_particles(MATRIX(dtype, 3, 1, 0, 50, 1), MATRIX(dtype, 3, 1, 9, 0, 1));
    ck_assert_double_eq(median_of(cloud, NULL, 0), 1);
    /* The distances are 1, 2, 3, 4, 6 and 7. */
    ck_assert_double_eq(median_of(cloud, wrap_particles(MATRIX(dtype, 2, 1, 3, 7)), 0), 3.5);
}
END_TEST

START_TEST(coincident_points_are_not_counted)
{
    const lmo_span points = zeros(use_variant(_i / 2), _i % 2 == 0 ? 5 : 3000, 1);
    double median = 7;
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "all points are equal",
                 lmo_median_bandwidth(wrap_particles(points), NULL, 0, &median));
    ck_assert_double_eq(median, 7);
    set(points, 4, 0, 1);
    ck_assert_double_eq(median_of(wrap_particles(points), NULL, 0), 1);
}
END_TEST

START_TEST(a_large_cloud_is_sampled_by_the_seed)
{
    /* Between two points of an even spread on [0, 1], the median distance is 1 - 1/√2. */
    const lmo_span points = zeros(LMO_F32, 5000, 1);
    for (int64_t i = 0; i < points.rows; i++)
        set(points, i, 0, (double)i / 5000);
    const lmo_particles *cloud = wrap_particles(points);
    const double median = median_of(cloud, NULL, 1);
    ck_assert_double_eq_tol(median, 1 - sqrt(0.5), 2e-3);
    ck_assert_double_ne(median_of(cloud, NULL, 2), median);
    ASSERT_OK(lmo_context_set_threads(context, 3));
    ck_assert_double_eq(median_of(cloud, NULL, 1), median);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_is_the_median_at_any_scale_and_place, 0, variant_count());
    tcase_add_loop_test(tests, an_outlier_does_not_hide_the_other_distances, 0, variant_count());
    tcase_add_loop_test(tests, clouds_are_pooled_and_points_of_no_weight_left_out, 0, 2);
    tcase_add_loop_test(tests, coincident_points_are_not_counted, 0, 4);
    tcase_add_test(tests, a_large_cloud_is_sampled_by_the_seed);
}
