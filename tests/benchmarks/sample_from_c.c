/* The benchmark's densities as C callbacks in f32, for sampling.py.
 *
 *     sample_from_c TARGET CHAINS DIMENSION SEED
 *
 * It reads the start and then the target's matrix, and writes, all in f32: the seconds for the
 * whole task, its calls in and after the warm-up, whether it converged, and the draws. */
#include <cblas.h>
#include <lmo/lmo.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    ROOM = 1 << 22,
    DRAWS = 200
};

static float input[ROOM], work[ROOM];
static const float *matrix;
static int matrix_rows;

static int gaussian(void *user, lmo_view points, lmo_span log_density, lmo_span gradient)
{
    (void)user;
    const int n = (int)points.rows, d = (int)points.cols;
    const float *x = points.data;
    float *g = gradient.data, *values = log_density.data;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, d, d, -1, x, d, matrix, d, 0, g, d);
    for (int i = 0; i < n; i++, x += d, g += d)
        values[i] = cblas_sdot(d, x, 1, g, 1) / 2;
    return 0;
}

static int logistic(void *user, lmo_view points, lmo_span log_density, lmo_span gradient)
{
    (void)user;
    const int n = (int)points.rows, d = (int)points.cols, m = matrix_rows;
    const float *x = points.data;
    float *g = gradient.data, *values = log_density.data;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, n, m, d, 1, x, d, matrix, d, 0, work, m);
    memcpy(g, x, sizeof *g * (size_t)n * (size_t)d);
    float *z = work;
    for (int i = 0; i < n; i++, x += d, z += m) {
        float loss = cblas_sdot(d, x, 1, x, 1) / 2;
        for (int j = 0; j < m; j++) {
            const float odds = expf(-fabsf(z[j]));
            loss += fmaxf(-z[j], 0) + logf(1 + odds);
            z[j] = (z[j] > 0 ? odds : 1) / (1 + odds);
        }
        values[i] = -loss;
    }
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, d, m, 1, work, m, matrix, d, -1, g,
                d);
    return 0;
}

static int banana(void *user, lmo_view points, lmo_span log_density, lmo_span gradient)
{
    (void)user;
    const float *x = points.data;
    float *g = gradient.data, *values = log_density.data;
    for (int64_t i = 0; i < points.rows; i++, x += 20, g += 20) {
        float sum = 0;
        for (int k = 0; k < 10; k++) {
            const float residual = x[10 + k] - 0.03F * (x[k] * x[k] - 100);
            sum += x[k] * x[k] / 100 + residual * residual;
            g[k] = x[k] * (0.06F * residual - 0.01F);
            g[10 + k] = -residual;
        }
        values[i] = -sum / 2;
    }
    return 0;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return EXIT_FAILURE;
    const lmo_log_density_fn density = strcmp(argv[1], "gaussian") == 0   ? gaussian
                                       : strcmp(argv[1], "logistic") == 0 ? logistic
                                                                          : banana;
    const long chains = strtol(argv[2], NULL, 10), cols = strtol(argv[3], NULL, 10);
    matrix = input + chains * cols;
    matrix_rows = (int)((long)fread(input, sizeof *input, ROOM, stdin) / cols - chains);

    lmo_context *context = NULL;
    lmo_task *task = NULL;
    double warm_up = 0, calls = 0;
    const double begin = now();
    const int failed =
        lmo_context_create(&context) ||
        lmo_task_create_sample(context, density, NULL, lmo_view_f32(input, chains, cols), &task) ||
        lmo_task_set_seed(task, strtoull(argv[4], NULL, 10)) || lmo_task_run(task) ||
        lmo_task_read_draws(task, lmo_span_f32(work + 4, chains * DRAWS, cols)) ||
        lmo_task_measure(task, LMO_FIGURE_WARM_UP_GRADIENTS, &warm_up) ||
        lmo_task_measure(task, LMO_FIGURE_GRADIENTS, &calls);
    work[0] = (float)(now() - begin);
    work[1] = (float)warm_up;
    work[2] = (float)calls;
    work[3] = (float)(lmo_task_outcome(task) == LMO_OUTCOME_CONVERGED);
    if (failed)
        fprintf(stderr, "%s\n", lmo_context_message(context));
    else
        fwrite(work, sizeof *work, (size_t)(4 + chains * DRAWS * cols), stdout);
    lmo_task_destroy(task);
    lmo_context_destroy(context);
    return failed;
}
