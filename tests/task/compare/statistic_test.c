/* Statistics and p-values, against their definitions. */
#include "comparing.h"
#include "support/discrepancy_reference.h"

#include <math.h>

enum {
    MOST_ROWS = 10,
    MOST_SPLITS = 252
};

static const method energy = {.kind = LMO_KERNEL_ENERGY};

static double p_value(lmo_span x, lmo_span y, method how)
{
    return compared_figure(x, y, how, LMO_FIGURE_P_VALUE);
}

START_TEST(every_split_ties)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_span x = zeros(dtype, 3, 1), y = MATRIX(dtype, 3, 1, 0, 0, 6);
    ck_assert_double_eq_tol(compared_figure(x, y, energy, LMO_FIGURE_STATISTIC), 4.0 / 3, 1e-14);
    ck_assert_double_eq(p_value(x, y, energy), 1);
    ck_assert_double_eq(p_value(x, y, (method){0}), 1);
    ck_assert_double_eq(p_value(x, y, (method){.lambda = 1e-3}), 1);
}
END_TEST

START_TEST(rounding_breaks_no_tie)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_span x = MATRIX(dtype, 4, 1, 0.1, 0.2, 0.3, 0.4);
    const lmo_span y = MATRIX(dtype, 4, 1, 1.1, 1.2, 1.3, 1.7);
    for (uint64_t seed = 0; seed < 20; seed++) {
        lmo_task *task = compared(x, y, (method){LMO_KERNEL_ENERGY, .seed = seed});
        ck_assert_double_eq_tol(figure(task, LMO_FIGURE_STATISTIC), 1.7875,
                                dtype == LMO_F32 ? 1e-6 : 1e-14);
        ck_assert_double_eq(figure(task, LMO_FIGURE_P_VALUE), 1.0 / 35);
        ck_assert_double_eq(figure(task, LMO_FIGURE_LEAST_P_VALUE), 1.0 / 35);
        ck_assert_double_eq(figure(task, LMO_FIGURE_SPLITS), 70);
        lmo_task_destroy(task);
    }
}
END_TEST

START_TEST(p_is_never_zero)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_span x = uniform_matrix(dtype, 20, 1, 0, 1),
                   y = uniform_matrix(dtype, 20, 1, 100, 101);
    ck_assert_double_eq(p_value(x, y, (method){.permutations = 100}), 1.0 / 101);
    ck_assert_double_eq(p_value(x, y, (method){LMO_KERNEL_ENERGY, .permutations = 100}), 1.0 / 101);
}
END_TEST

START_TEST(the_unbiased_estimate_is_not_clamped)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_span x = MATRIX(dtype, 5, 1, 0, 1, 2, 3, 4);
    const lmo_span y = MATRIX(dtype, 7, 1, 0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5);
    const method how = {LMO_KERNEL_GAUSSIAN, .bandwidth = 1};
    ck_assert_double_eq_tol(compared_figure(x, y, how, LMO_FIGURE_UNBIASED_MMD2),
                            -0.127325143213528, 1e-14);
}
END_TEST

START_TEST(equal_constant_samples_give_one)
{
    const method methods[] = {
        {0}, energy, {.lambda = 0.1, .rank = 40}, {.rank = 30}, {LMO_KERNEL_ENERGY, .rank = 30}};
    for (int64_t rows = 2; rows < 1000; rows *= 13) {
        const lmo_span x = uniform_matrix(LMO_F64, rows, 3, 0.1, 0.1);
        const lmo_span y = uniform_matrix(LMO_F64, 2 * rows + 1, 3, 0.1, 0.1);
        for (int i = 0; i < LENGTH_OF(methods); i++)
            ck_assert_double_eq(p_value(x, y, methods[i]), 1);
    }
}
END_TEST

static double mmd(lmo_span x, lmo_span y, lmo_kernel_kind kind, double bandwidth)
{
    const discrepancy problem = {kind, bandwidth, .x = x, .y = y};
    return 2 * reference_answer(problem, zeros(LMO_F64, 1, x.cols)).value;
}

/* Row `row` goes to the first sample if that bit of `mask` is set. */
static void split(lmo_span pooled, unsigned mask, lmo_span x, lmo_span y)
{
    for (int64_t row = 0, filled[2] = {0}; row < pooled.rows; row++) {
        const bool is_first = mask >> row & 1;
        for (int64_t col = 0; col < pooled.cols; col++)
            set(is_first ? x : y, filled[is_first], col, get(pooled, row, col));
        filled[is_first]++;
    }
}

/* Raises each of `largest` to that split's standardised MMD². The first split is the given one. */
static int raise_largest(lmo_span pooled, lmo_span x, lmo_span y, lmo_kernel_kind kind,
                         double bandwidth, double *largest)
{
    double values[MOST_SPLITS], total = 0, squares = 0;
    int count = 0;
    for (unsigned mask = 0; mask < 1U << pooled.rows; mask++) {
        if (__builtin_popcount(mask) == x.rows) {
            split(pooled, mask, x, y);
            total += values[count++] = mmd(x, y, kind, bandwidth);
        }
    }
    for (int i = 0; i < count; i++)
        squares += pow(values[i] - total / count, 2);
    for (int i = 0; i < count && squares > 1e-28; i++)
        largest[i] = fmax(largest[i], (values[i] - total / count) / sqrt(squares / count));
    return count;
}

/* Every other case has few distinct values, so that many splits tie. */
START_TEST(p_is_the_count_over_all_splits)
{
    seed_random((uint64_t)_i + 1);
    const lmo_kernel_kind kind = (lmo_kernel_kind)(_i % (KERNEL_COUNT + 1));
    const int64_t n = 2 + random_below(4), m = 3 + random_below(MOST_ROWS - n - 2);
    const lmo_span pooled = normal_matrix(LMO_F64, n + m, 2, 0, 1);
    for (int64_t k = 0; k < 2 * (n + m); k++) {
        const double value = get(pooled, 0, k) + (k < 2 * n ? 0.7 : 0);
        set(pooled, 0, k, _i % 2 ? round(value) / 10 : value);
    }
    const lmo_span x = zeros(LMO_F64, n, 2), y = zeros(LMO_F64, m, 2);
    split(pooled, (1U << n) - 1, x, y);
    double median = 1, largest[MOST_SPLITS];
    if (kind != LMO_KERNEL_ENERGY)
        ASSERT_OK(lmo_median_bandwidth(wrap_particles(pooled), NULL, 0, &median));
    lmo_task *task = compared(x, y, (method){kind, .seed = (uint64_t)_i});
    ck_assert_double_eq_tol(figure(task, LMO_FIGURE_BANDWIDTH), median, 1e-14);

    for (int i = 0; i < MOST_SPLITS; i++)
        largest[i] = -HUGE_VAL;
    int count = 0, found = 0;
    for (int k = 0; k < (kind ? 1 : 9); k++)
        count = raise_largest(pooled, x, y, kind ? kind : LMO_KERNEL_GAUSSIAN,
                              kind ? median : median * pow(2, 1 - k / 2.0), largest);
    for (int i = 0; i < count; i++)
        found += largest[i] >= largest[0] - 1e-9;
    ck_assert_double_eq(figure(task, LMO_FIGURE_SPLITS), count);
    if (kind)
        ck_assert_double_eq(figure(task, LMO_FIGURE_P_VALUE), (double)found / count);
    else
        ck_assert_double_eq_tol(figure(task, LMO_FIGURE_STATISTIC), largest[0], 1e-6);
    lmo_task_destroy(task);
}
END_TEST

/* The theorem of permutation tests: of all the splits of one pool, each taken as the given one, at
 * most a share α have p ≤ α. */
START_TEST(the_level_is_exact_over_all_splits)
{
    seed_random((uint64_t)_i + 1);
    const lmo_span pooled = normal_matrix(LMO_F64, 9, 3, 0, 1);
    for (int64_t row = 0; _i % 2 && row < 9; row++)
        set(pooled, row, 0, round(get(pooled, row, 0)));
    const lmo_span x = zeros(LMO_F64, 4, 3), y = zeros(LMO_F64, 5, 3);
    int at_rank[127] = {0};
    for (unsigned mask = 0; mask < 1U << 9; mask++) {
        if (__builtin_popcount(mask) == 4) {
            split(pooled, mask, x, y);
            at_rank[lround(126 * p_value(x, y, (method){0}))]++;
        }
    }
    for (int rank = 0, total = 0; rank <= 126; rank++) {
        total += at_rank[rank];
        ck_assert_int_le(total, rank);
        ck_assert_int_ge(total, rank - 6);
    }
}
END_TEST

/* Σ k(z, z′) over pairs of a row of each, for the Gaussian and the energy kernel. */
static double kernel_sum(lmo_span x, lmo_span y, lmo_kernel_kind kind, double bandwidth)
{
    double sum = 0;
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < y.rows; j++) {
            const double t =
                hypot(get(x, i, 0) - get(y, j, 0), get(x, i, 1) - get(y, j, 1)) / bandwidth;
            sum += kind == LMO_KERNEL_ENERGY ? -t : exp(-t * t / 2);
        }
    }
    return sum;
}

/* The sizes leave rows over, and put most of the larger sample in bins that rest. */
START_TEST(every_row_counts_in_mmd)
{
    const lmo_dtype dtype = use_variant(_i);
    const int64_t sizes[][2] = {{331, 197}, {7, 610}};
    const method methods[] = {{0}, {LMO_KERNEL_ENERGY, .bandwidth = 3}};
    for (int k = 0; k < 4; k++) {
        const lmo_span x = normal_matrix(dtype, sizes[k / 2][0], 2, 1000, 1);
        const lmo_span y = normal_matrix(dtype, sizes[k / 2][1], 2, 1000.5, 1);
        method how = methods[k % 2];
        how.precision = dtype;
        how.permutations = 9;
        lmo_task *task = compared(x, y, how);
        const lmo_kernel_kind kind = how.kind ? how.kind : LMO_KERNEL_GAUSSIAN;
        const double bandwidth = figure(task, LMO_FIGURE_BANDWIDTH), own = !how.kind;
        const double n = (double)x.rows, m = (double)y.rows;
        const double xx = kernel_sum(x, x, kind, bandwidth), yy = kernel_sum(y, y, kind, bandwidth);
        const double between = 2 * kernel_sum(x, y, kind, bandwidth) / n / m;
        const double tolerance = dtype == LMO_F32 ? 2e-6 : 1e-12;
        ck_assert_double_eq_tol(figure(task, LMO_FIGURE_OBJECTIVE),
                                xx / n / n + yy / m / m - between, tolerance);
        ck_assert_double_eq_tol(figure(task, LMO_FIGURE_UNBIASED_MMD2),
                                (xx / n - own) / (n - 1) + (yy / m - own) / (m - 1) - between,
                                tolerance);
        lmo_task_destroy(task);
    }
}
END_TEST

START_TEST(features_at_every_row_give_the_exact_test)
{
    const lmo_kernel_kind kind = (lmo_kernel_kind)_i;
    const lmo_span x = normal_matrix(LMO_F64, 40, 3, 0, 1),
                   y = normal_matrix(LMO_F64, 25, 3, 0.3, 1);
    lmo_task *exact = compared(x, y, (method){.kind = kind});
    lmo_task *linear = compared(x, y, (method){kind, .rank = 1000});
    ck_assert(isnan(figure(exact, LMO_FIGURE_RANK)));
    ck_assert_double_eq(figure(linear, LMO_FIGURE_RANK), 65);
    const lmo_figure figures[] = {LMO_FIGURE_P_VALUE, LMO_FIGURE_OBJECTIVE, LMO_FIGURE_STATISTIC,
                                  LMO_FIGURE_UNBIASED_MMD2};
    for (int i = 0; i < LENGTH_OF(figures); i++)
        ck_assert_double_eq_tol(figure(linear, figures[i]), figure(exact, figures[i]), 1e-6);
    lmo_task_destroy(exact);
    lmo_task_destroy(linear);
}
END_TEST

/* With π the pooled rows and s the share of x, x - π = (1 - s)(x - y). */
START_TEST(drmmd_whitens_by_the_pooled_rows)
{
    const lmo_span pooled = normal_matrix(LMO_F64, 10, 2, 0, 1);
    const lmo_span x = zeros(LMO_F64, 4, 2), y = zeros(LMO_F64, 6, 2);
    double values[MOST_SPLITS];
    int count = 0, found = 0;
    for (unsigned mask = 0; mask < 1U << 10; mask++) {
        if (__builtin_popcount(mask) == 4) {
            split(pooled, mask, x, y);
            const discrepancy problem = {LMO_KERNEL_IMQ, 1.5, 0.01, .x = x, .y = pooled};
            values[count] = 2 * reference_answer(problem, x).value / 0.6 / 0.6;
            found += values[count++] >= values[0];
        }
    }
    split(pooled, 15, x, y);
    lmo_task *task = compared(x, y, (method){LMO_KERNEL_IMQ, 1.5, .lambda = 0.01});
    ck_assert_double_eq_tol(figure(task, LMO_FIGURE_STATISTIC), values[0], 1e-6);
    ck_assert_double_eq(figure(task, LMO_FIGURE_P_VALUE), (double)found / count);
    ck_assert_double_eq(figure(task, LMO_FIGURE_LAMBDA), 0.01);
    lmo_task_destroy(task);
}
END_TEST

/* Between N(0, 1) and N(δ, 1), MMD² = 2σ/√(σ² + 2)·(1 - exp(-δ²/2(σ² + 2))). */
START_TEST(a_large_comparison_takes_the_linear_method)
{
    const lmo_span x = normal_matrix(LMO_F32, 12000, 1, 0, 1),
                   y = normal_matrix(LMO_F32, 9000, 1, 1, 1);
    lmo_task *task = compared(x, y, (method){LMO_KERNEL_GAUSSIAN, 1, .permutations = 99});
    ck_assert_double_eq(figure(task, LMO_FIGURE_RANK), 512);
    ck_assert_double_eq(figure(task, LMO_FIGURE_P_VALUE), 0.01);
    ck_assert_double_eq_tol(figure(task, LMO_FIGURE_UNBIASED_MMD2),
                            2 / sqrt(3) * (1 - exp(-1.0 / 6)), 0.015);
    lmo_task_destroy(task);
}
END_TEST

START_TEST(scale_and_threads_change_no_bit)
{
    const lmo_span x = normal_matrix(LMO_F64, 400, 2, 0, 1),
                   y = normal_matrix(LMO_F64, 300, 2, 0, 1);
    const method how = {.permutations = 199};
    const double expected = compared_figure(x, y, how, LMO_FIGURE_STATISTIC);
    const double factors[] = {0x1p-900, 0x1p900, 0x1p900};
    for (int i = 0; i < LENGTH_OF(factors); i++) {
        scale_by(x, factors[i]);
        scale_by(y, factors[i]);
        ASSERT_OK(lmo_context_set_threads(context, i + 1));
        ck_assert_double_eq(compared_figure(x, y, how, LMO_FIGURE_STATISTIC), expected);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_split_ties, 0, variant_count());
    tcase_add_loop_test(tests, rounding_breaks_no_tie, 0, variant_count());
    tcase_add_loop_test(tests, p_is_never_zero, 0, variant_count());
    tcase_add_loop_test(tests, the_unbiased_estimate_is_not_clamped, 0, variant_count());
    tcase_add_loop_test(tests, the_level_is_exact_over_all_splits, 0, 2);
    tcase_add_test(tests, equal_constant_samples_give_one);
    tcase_add_loop_test(tests, p_is_the_count_over_all_splits, 0, 6 * (KERNEL_COUNT + 1));
    tcase_add_loop_test(tests, every_row_counts_in_mmd, 0, variant_count());
    tcase_add_loop_test(tests, features_at_every_row_give_the_exact_test, 0, KERNEL_COUNT + 1);
    tcase_add_test(tests, drmmd_whitens_by_the_pooled_rows);
    tcase_add_test(tests, a_large_comparison_takes_the_linear_method);
    tcase_add_test(tests, scale_and_threads_change_no_bit);
}
