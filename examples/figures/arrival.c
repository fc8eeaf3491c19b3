/* Theorem 7 of Wu et al.: on f = ‖x‖₂²/2, normalized descent arrives in finite time. */
#include "experiment.h"

#include <math.h>
#include <stdio.h>

enum {
    DIMENSION = 3,
    CURVES = 4
};

static const double start[DIMENSION] = {1, -2, 2};
static const double duration = 5;

static double f(const double *x)
{
    return (x[0] * x[0] + x[1] * x[1] + x[2] * x[2]) / 2;
}

int main(int argc, char **argv)
{
    const int64_t steps = begin_experiment(argc, argv, 5000);
    const double step_size = duration / (double)steps;
    double x[CURVES][DIMENSION];
    lmo_stepper *steppers[CURVES];
    for (int c = 0; c < CURVES; c++) {
        for (int j = 0; j < DIMENSION; j++)
            x[c][j] = start[j];
        lmo_particles *particle;
        require(lmo_particles_wrap(context, lmo_span_f64(x[c], 1, DIMENSION), &particle));
        steppers[c] = create_stepper(particle, c < 2 ? 2 : HUGE_VAL, c % 2, step_size);
        lmo_particles_destroy(particle);
    }

    puts("t \"ℓ2, τ = 0\" \"ℓ2, τ = 1\" \"ℓ∞, τ = 0\" \"ℓ∞, τ = 1\" \"bound for τ = 0\"");
    for (int64_t k = 0; k <= steps; k++) {
        const double t = (double)k * step_size;
        printf("%.12g", t);
        for (int c = 0; c < CURVES; c++) {
            printf(" %.12g", f(x[c]));
            /* The gradient of f is x itself. */
            require(lmo_stepper_step(steppers[c], lmo_view_f64(x[c], 1, DIMENSION)));
        }
        printf(" %.12g\n", pow(fmax(0, sqrt(f(start)) - t / sqrt(2)), 2));
    }
    for (int c = 0; c < CURVES; c++)
        lmo_stepper_destroy(steppers[c]);
    return end_experiment();
}
