/* Algorithm 2 of Wu et al.: where noisy steps settle, with the plain drift and the score-corrected
 * one. For each potential it prints the densities over the second half of the runs, and then each
 * run's variance and its distance in total variation from the Gibbs law. */
#include "experiment.h"
#include "wells.h"

#include <math.h>
#include <stdio.h>

enum {
    N = 500,
    RUNS = 4,
    BINS = 80
};

static const double step_size = 0.01;

static const struct {
    const char *name;
    int32_t tau;
    score_constructor *score;
} runs[RUNS] = {
    {"τ = 1, plain", 1, NULL},
    {"τ = 0, plain", 0, NULL},
    {"τ = 0, Gaussian fit", 0, fitted_score},
    {"τ = 0, density estimate", 0, density_score},
};

typedef struct law {
    const potential *v;
    double temperature, reach; /* the bins cover ±reach */
} law;

/* Adds the mass of each bin to `masses`, and returns the variance. */
static double settle(law target, int run, int64_t steps, double masses[BINS])
{
    double x[N], mean = 0, square = 0;
    lmo_objective *objective = create_potential(target.v);
    lmo_stepper *stepper = start_noisy_descent(lmo_span_f64(x, N, 1), 0, runs[run].tau, step_size,
                                               target.temperature, runs[run].score);
    const int64_t kept = steps / 2;
    const double share = 1 / (double)(kept * N);
    require(lmo_stepper_run(stepper, objective, steps - kept));
    for (int64_t k = 0; k < kept; k++) {
        require(lmo_stepper_run(stepper, objective, 1));
        for (int i = 0; i < N; i++) {
            const double bin = (x[i] / target.reach + 1) * BINS / 2;
            if (bin >= 0 && bin < BINS)
                masses[(int)bin] += share;
            mean += share * x[i];
            square += share * x[i] * x[i];
        }
    }
    lmo_stepper_destroy(stepper);
    lmo_objective_destroy(objective);
    return square - mean * mean;
}

static void print_laws(law target, int64_t steps)
{
    double masses[RUNS][BINS] = {{0}}, variances[RUNS], overlaps[RUNS] = {0};
    printf("x");
    for (int run = 0; run < RUNS; run++) {
        printf(" \"%s\"", runs[run].name);
        variances[run] = settle(target, run, steps, masses[run]);
    }
    printf(" \"Gibbs law\"\n");
    const double width = 2 * target.reach / BINS;
    for (int bin = 0; bin < BINS; bin++) {
        const double left = bin * width - target.reach;
        const double gibbs = gibbs_mass(target.v, target.temperature, left, left + width);
        printf("%.12g", left + width / 2);
        for (int run = 0; run < RUNS; run++) {
            printf(" %.12g", masses[run][bin] / width);
            overlaps[run] += fmin(masses[run][bin], gibbs);
        }
        printf(" %.12g\n", gibbs / width);
    }
    printf("\n\nvariance distance\n");
    for (int run = 0; run < RUNS; run++)
        printf("%.12g %.12g\n", variances[run], 1 - overlaps[run]);
    printf("\n\n");
}

int main(int argc, char **argv)
{
    const int64_t steps = begin_experiment(argc, argv, 10000);
    print_laws((law){&bowl, 1, 4}, steps);
    print_laws((law){&two_wells, 0.5, 2.5}, steps);
    return end_experiment();
}
