/* Correcting batches whose true places and populations are known. */
#include "matches.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    COLS = 6
};

/* Population p is normal about 10 times axis p, and the shares are in tenths. */
static lmo_span populations(int64_t rows, const int tenths[4])
{
    const lmo_span points = normal_matrix(LMO_F64, rows, COLS, 0, 1);
    for (int64_t i = 0; i < rows; i++) {
        int p = 0;
        for (int64_t left = i % 10; left >= tenths[p]; p++)
            left -= tenths[p];
        set(points, i, p, get(points, i, p) + 10);
    }
    return points;
}

static lmo_span distorted(lmo_span truth)
{
    const lmo_span points = copy_as(LMO_F64, truth);
    for (int64_t col = 0; col < COLS; col++) {
        const double gain = random_uniform(0.8, 1.25), shift = random_uniform(-1.5, 1.5);
        for (int64_t i = 0; i < points.rows; i++)
            set(points, i, col, gain * get(points, i, col) + shift);
    }
    return points;
}

static double worst_miss(lmo_span moved, lmo_span truth)
{
    double most = 0;
    for (int64_t k = 0; k < truth.rows * COLS; k++)
        most = fmax(most, fabs(get(moved, 0, k) - get(truth, 0, k)));
    return most;
}

static lmo_task *alignment(lmo_span x, lmo_span y)
{
    lmo_task *task;
    ASSERT_OK(lmo_task_create_alignment(context, wrap_particles(x), wrap_particles(y), &task));
    return KEEP(task);
}

static lmo_span shares_of(lmo_task *task, int64_t cols)
{
    const lmo_span shares =
        zeros(LMO_F64, (int64_t)figure_of(task, LMO_FIGURE_POPULATIONS) + 1, cols);
    ASSERT_OK(lmo_task_read_shares(task, shares));
    return shares;
}

/* Other shares; a population that the source lacks; one that the target lacks; and both. */
static const int cases[][2][4] = {
    {{6, 4}, {4, 6}}, {{10}, {3, 3, 4}}, {{4, 3, 3}, {5, 5}}, {{4, 3, 3}, {2, 4, 0, 4}}};

START_TEST(every_row_stays_in_its_population)
{
    seed_random((uint64_t)_i);
    const int(*tenths)[4] = cases[_i % 4];
    const int64_t rows = _i < 12 ? 500 : 9000;
    const lmo_span truth = populations(rows, tenths[0]), x = distorted(truth);
    lmo_task *task = alignment(x, populations(rows, tenths[1]));
    const lmo_span moved = result_of(task, rows, COLS), shares = shares_of(task, 2);
    ck_assert_double_le(worst_miss(moved, truth), 2.5); /* a quarter of the way to another */
    ck_assert_double_le(relative_error(moved, truth), 0.1);
    ck_assert_double_le(relative_error(moved_by(task, x), moved), 1e-5);
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_CONVERGED);
    ck_assert_double_eq_tol(get(shares, shares.rows - 1, 0), _i % 4 < 2 ? 0 : 0.3, 0.01);
    for (int p = 0; p < 4; p++) {
        bool is_there = tenths[1][p] == 0;
        for (int64_t row = 0; row < shares.rows; row++)
            is_there |= hypot(get(shares, row, 0) - tenths[0][p] / 10.0,
                              get(shares, row, 1) - tenths[1][p] / 10.0) < 0.02;
        ck_assert(is_there);
    }
}
END_TEST

START_TEST(a_match_that_tears_a_population_names_align)
{
    const lmo_span x = distorted(populations(500, cases[0][0]));
    lmo_task *task = smooth_match(x, populations(500, cases[0][_i]));
    ASSERT_OK(lmo_task_run(task));
    ck_assert_int_eq(strstr(lmo_task_verdict(task), "use align") != NULL, _i);
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "no shares", lmo_task_read_shares(task, x));
}
END_TEST

/* Any scale, offset and sizes, down to one point, with constant columns and outliers. */
START_TEST(no_alignment_fails)
{
    seed_random(100 + (uint64_t)_i);
    const lmo_dtype dtype = _i % 2 ? LMO_F32 : LMO_F64;
    const int64_t cols = 1 + random_below(4), count = 1 + random_below(40);
    const double scale = pow(10, random_uniform(-10, 10));
    const lmo_span x = normal_matrix(dtype, count, cols, scale * pow(10, random_uniform(-3, 4)),
                                     scale * pow(10, random_uniform(-3, 3))),
                   y = normal_matrix(dtype, 1 + random_below(40), cols, 0, scale);
    const lmo_span odd = random_below(2) ? x : y;
    for (int64_t i = 0; i < (_i % 3 ? 1 : odd.rows); i++)
        set(odd, i, 0, 1e6 * scale);
    lmo_task *task = alignment(x, y);
    const lmo_span moved = result_of(task, count, cols), shares = shares_of(task, 2);
    ck_assert_double_le(relative_error(moved_by(task, x), moved), 1e-9);
    double total = 0;
    for (int64_t k = 0; k < 2 * shares.rows; k++)
        total += get(shares, 0, k);
    ck_assert_double_eq_tol(total, 2, 1e-4);
}
END_TEST

START_TEST(an_alignment_resumes_only_as_an_alignment)
{
    const lmo_span x = distorted(populations(100, cases[2][0])), y = populations(100, cases[2][1]);
    char path[] = "/tmp/lmo-align-XXXXXX";
    close(mkstemp(path));
    lmo_task *first = alignment(x, y), *resumed = alignment(x, y);
    const lmo_span moved = result_of(first, 100, COLS);
    ASSERT_OK(lmo_task_save_file(first, path));
    ASSERT_OK(lmo_task_load_file(resumed, path));
    ck_assert(same_bits(result_of(resumed, 100, COLS), moved));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "another task", lmo_task_load_file(smooth_match(x, y), path));
    ASSERT_OK(lmo_task_save_file(smooth_match(x, y), path));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "another task", lmo_task_load_file(alignment(x, y), path));
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "an alignment has no",
                 lmo_task_set_form(alignment(x, y), LMO_FORM_FLOW));
    ck_assert_int_eq(remove(path), 0);
}
END_TEST

static lmo_task *batch_alignment(lmo_span x, lmo_span codes, bool is_text)
{
    static const char *const names[] = {"first", "mixed", "second"};
    lmo_table *table;
    lmo_task *task;
    ASSERT_OK(lmo_table_create(context, "cells", x.rows, &table));
    ASSERT_OK(lmo_table_add_numbers(table, "x", lmo_view_of(x)));
    ASSERT_OK(is_text ? lmo_table_add_text(table, "batch", lmo_view_of(codes), names, 3)
                      : lmo_table_add_numbers(table, "batch", lmo_view_of(codes)));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "column",
                 lmo_task_create_batch_alignment(context, table, COLS + 1, &task));
    ASSERT_OK(lmo_task_create_batch_alignment(context, table, COLS, &task));
    lmo_table_destroy(table);
    return KEEP(task);
}

/* The batches' rows take turns, and only the middle one has both populations. */
START_TEST(all_batches_go_to_the_one_with_every_population)
{
    static const int tenths[3][4] = {{10}, {5, 5}, {0, 10}};
    const lmo_span truth = zeros(LMO_F64, 900, COLS), x = zeros(LMO_F64, 900, COLS),
                   codes = zeros(LMO_F32, 900, 1);
    for (int b = 0; b < 3; b++) {
        const lmo_span own = populations(300, tenths[b]), given = b == 1 ? own : distorted(own);
        for (int64_t k = 0; k < 300L * COLS; k++) {
            set(truth, 3 * (k / COLS) + b, k % COLS, get(own, 0, k));
            set(x, 3 * (k / COLS) + b, k % COLS, get(given, 0, k));
            set(codes, 3 * (k / COLS) + b, 0, b);
        }
    }
    set(x, 0, 5, NAN);
    lmo_task *task = batch_alignment(x, codes, _i);
    const lmo_span moved = result_of(task, 900, COLS), shares = shares_of(task, 3);
    ck_assert(isnan(get(moved, 0, 5)) && get(moved, 1, 0) == get(x, 1, 0));
    set(moved, 0, 5, get(truth, 0, 5));
    ck_assert_double_le(worst_miss(moved, truth), 1.5);
    ck_assert(figure_of(task, LMO_FIGURE_REFERENCE) == 1 &&
              figure_of(task, LMO_FIGURE_BATCHES) == 3);
    ck_assert(figure_of(task, LMO_FIGURE_DISPLACEMENT) > 1 && shares.rows == 3);
    ck_assert_double_eq_tol(fabs(get(shares, 0, 0) - get(shares, 0, 2)), 1, 1e-3);
    ck_assert_double_eq_tol(get(shares, 0, 1), 0.5, 1e-3);
    ck_assert_ptr_nonnull(strstr(lmo_task_verdict(task), _i ? "the batch 'mixed'" : "the batch 1"));
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "no map", lmo_map_create(context, task, &(lmo_map *){0}));
}
END_TEST

START_TEST(every_row_needs_a_batch_with_company)
{
    const lmo_span x = populations(20, cases[0][0]), codes = zeros(LMO_F64, 20, 1);
    ck_assert(same_bits(result_of(batch_alignment(x, codes, _i), 20, COLS), x));
    set(codes, 7, 0, 2);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "row 7 a batch of its own",
                 lmo_task_run(batch_alignment(x, codes, _i)));
    set(codes, 7, 0, NAN);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "no batch for row 7",
                 lmo_task_run(batch_alignment(x, codes, _i)));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_row_stays_in_its_population, 0, 13);
    tcase_add_loop_test(tests, a_match_that_tears_a_population_names_align, 0, 2);
    tcase_add_loop_test(tests, no_alignment_fails, 0, 60);
    tcase_add_test(tests, an_alignment_resumes_only_as_an_alignment);
    tcase_add_loop_test(tests, all_batches_go_to_the_one_with_every_population, 0, 2);
    tcase_add_loop_test(tests, every_row_needs_a_batch_with_company, 0, 2);
}
