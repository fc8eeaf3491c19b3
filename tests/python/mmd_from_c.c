/* mmd_from_c ROWS COLS SECONDS: what liblmo.mmd does, from C.
 *
 * It reads two clouds of f64 from its input, and repeats the call for SECONDS. It writes, in f64,
 * the least time of a call, F = MMD²/2 for the energy kernel, and F's Wasserstein gradient. */
#include <lmo/lmo.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int mmd(lmo_context *context, lmo_span x, lmo_span y, double *value, lmo_span gradient)
{
    lmo_particles *particles = NULL;
    lmo_particles *target = NULL;
    lmo_kernel *kernel = NULL;
    lmo_objective *objective = NULL;
    const int failed = lmo_particles_wrap(context, x, &particles) ||
                       lmo_particles_wrap(context, y, &target) ||
                       lmo_kernel_create(context, LMO_KERNEL_ENERGY, 1, &kernel) ||
                       lmo_objective_create_mmd(context, kernel, target, &objective) ||
                       lmo_objective_evaluate(objective, particles, value, gradient);
    lmo_objective_destroy(objective);
    lmo_kernel_destroy(kernel);
    lmo_particles_destroy(target);
    lmo_particles_destroy(particles);
    return failed;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    const int64_t rows = strtol(argv[1], NULL, 10);
    const int64_t cols = strtol(argv[2], NULL, 10);
    const size_t size = (size_t)(rows * cols);
    double *x = calloc(3 * size + 2, sizeof *x);
    if (!x)
        return 1;
    double *out = x + 2 * size;
    lmo_context *context = NULL;
    int failed = fread(x, sizeof *x, 2 * size, stdin) != 2 * size || lmo_context_create(&context);

    const double end = seconds_now() + strtod(argv[3], NULL);
    out[0] = INFINITY;
    while (!failed && (isinf(out[0]) || seconds_now() < end)) {
        const double start = seconds_now();
        failed = mmd(context, lmo_span_f64(x, rows, cols), lmo_span_f64(x + size, rows, cols),
                     &out[1], lmo_span_f64(out + 2, rows, cols));
        const double seconds = seconds_now() - start;
        out[0] = seconds < out[0] ? seconds : out[0];
    }
    failed = failed || fwrite(out, sizeof *out, size + 2, stdout) != size + 2;
    lmo_context_destroy(context);
    free(x);
    return failed;
}
