/* Runs a task on one thread, and prints its seconds, and those outside the loops that threads
 * share. It reads what the Python package does. Calls of BLAS count as serial.
 *
 *     serial summary|rows|match|comparison|sinkhorn ROWS COLUMNS */
#include "base/pool.h"

#include <lmo/lmo.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double shared_seconds;
static volatile bool is_sharing;

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The linker puts this in the place of the pool, which gets every loop of two pieces or more. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
void __wrap_lmo_pool_run(lmo_pool *pool, int64_t count, lmo_pool_task *task, void *job);
void __wrap_lmo_pool_run(lmo_pool *pool, int64_t count, lmo_pool_task *task, void *job)
{
    (void)pool;
    shared_seconds -= seconds();
    is_sharing = true;
    for (int64_t piece = 0; piece < count; piece++)
        task(job, piece, 0);
    is_sharing = false;
    shared_seconds += seconds();
}

/* Four normal clusters, which are bent by so much. */
static lmo_span make_cloud(int64_t rows, int64_t cols, double bend)
{
    double *numbers = malloc((size_t)(rows * cols) * sizeof *numbers);
    if (!numbers)
        abort();
    for (int64_t row = 0; row < rows; row++) {
        const double cluster = floor(4 * drand48());
        for (int64_t col = 0; col < cols; col++) {
            const double x = sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48()) +
                             2 * sin(cluster * (double)(col + 1));
            numbers[row * cols + col] =
                x + bend * (col > 0 ? sin(numbers[row * cols + col - 1]) : 1);
        }
    }
    return lmo_span_f64(numbers, rows, cols);
}

static bool fails_to_diverge(lmo_context *context, lmo_span x, lmo_span y, lmo_span out)
{
    lmo_particles *source, *target;
    lmo_objective *objective;
    return lmo_particles_wrap(context, x, &source) || lmo_particles_wrap(context, y, &target) ||
           lmo_objective_create_sinkhorn(context, target, 0, INFINITY, &objective) ||
           lmo_objective_evaluate(objective, source, &(double){0}, out);
}

static bool fails_at(const char *name, lmo_context *context, lmo_span x, lmo_span y, lmo_span out)
{
    lmo_table *first, *second;
    lmo_task *task;
    double figure;
    if (lmo_table_create(context, "x", x.rows, &first) ||
        lmo_table_add_numbers(first, "", lmo_view_of(x)) ||
        lmo_table_create(context, "y", y.rows, &second) ||
        lmo_table_add_numbers(second, "", lmo_view_of(y)))
        return true;
    if (strcmp(name, "comparison") == 0)
        return lmo_task_create_table_comparison(context, first, second, &task) ||
               lmo_task_run(task) || lmo_task_measure(task, LMO_FIGURE_P_VALUE, &figure);
    const bool matches = strcmp(name, "match") == 0;
    out.rows = matches ? out.rows : 1000;
    return (matches ? lmo_task_create_table_match(context, first, second, &task)
                    : lmo_task_create_table_summary(context, first, out.rows, &task)) ||
           (strcmp(name, "rows") == 0 && lmo_task_set_real_rows(task, 1)) || lmo_task_run(task) ||
           lmo_task_read_points(task, out) ||
           lmo_task_measure(task, LMO_FIGURE_DISTANCE, &figure) ||
           lmo_task_measure(task, matches ? LMO_FIGURE_DISPLACEMENT : LMO_FIGURE_RANDOM_ROWS,
                            &figure);
}

int main(int argc, char **argv)
{
    lmo_context *context;
    if (argc != 4 || lmo_context_create(&context) || lmo_context_set_threads(context, 2))
        return 2;
    const int64_t rows = strtoll(argv[2], NULL, 10), cols = strtoll(argv[3], NULL, 10);
    const lmo_span x = make_cloud(rows, cols, 0), y = make_cloud(rows, cols, 0.7);
    const lmo_span out = make_cloud(rows, cols, 0);
    const double start = seconds();
    const bool failed = strcmp(argv[1], "sinkhorn") == 0 ? fails_to_diverge(context, x, y, out)
                                                         : fails_at(argv[1], context, x, y, out);
    const double all = seconds() - start;
    if (failed)
        (void)fprintf(stderr, "%s\n", lmo_context_message(context));
    else
        printf("%g %g\n", all, all - shared_seconds);
    exit(failed);
}
