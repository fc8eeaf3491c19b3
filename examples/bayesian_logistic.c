/* Bayesian logistic regression by Langevin dynamics, through the gradient callback. Each particle
 * is an intercept and a slope, and at temperature 1 the particles sample exp(-V), the posterior.
 *
 *     bayesian_logistic [PARTICLES]
 */
#include <lmo/lmo.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    GROUPS = 5,
    STEPS = 1000
};

/* A made-up trial: at each dose, so many of the subjects responded. */
static const double dose[GROUPS] = {-1, -0.5, 0, 1, 2};
static const double subjects = 4, responded[GROUPS] = {0, 1, 1, 3, 4};
static const double prior_variance = 4;

/* V, the negative logarithm of prior times likelihood, and its gradient. */
static double potential(const double w[2], double slope[2])
{
    double v = (w[0] * w[0] + w[1] * w[1]) / (2 * prior_variance);
    slope[0] = w[0] / prior_variance;
    slope[1] = w[1] / prior_variance;
    for (int j = 0; j < GROUPS; j++) {
        const double logit = w[0] + w[1] * dose[j];
        const double excess = subjects / (1 + exp(-logit)) - responded[j];
        v += subjects * (fmax(logit, 0) + log1p(exp(-fabs(logit)))) - responded[j] * logit;
        slope[0] += excess;
        slope[1] += excess * dose[j];
    }
    return v;
}

/* F = ∫V dμ, whose gradient at a point is ∇V. */
static int posterior(void *user, const lmo_call *call, lmo_view positions, lmo_view weights,
                     lmo_view at, lmo_span gradient, double *value)
{
    (void)user, (void)call;
    const double *x = positions.data, *a = weights.data, *z = at.data;
    for (int64_t i = 0; i < at.rows; i++)
        potential(z + 2 * i, (double *)gradient.data + 2 * i);
    if (value) {
        *value = 0;
        for (int64_t i = 0; i < positions.rows; i++)
            *value += a[i] * potential(x + 2 * i, (double[2]){0});
    }
    return 0;
}

static void summarise(const char *name, const double *column, long count)
{
    double mean = 0, square = 0;
    for (long i = 0; i < count; i++) {
        mean += column[2 * i] / (double)count;
        square += column[2 * i] * column[2 * i] / (double)count;
    }
    printf("%-9s %6.3f ± %.3f\n", name, mean, sqrt(fmax(0, square - mean * mean)));
}

int main(int argc, char **argv)
{
    char *rest = "";
    const long count = argc > 1 ? strtol(argv[1], &rest, 10) : 10000;
    double *x = count > 0 && !*rest ? calloc((size_t)count, 2 * sizeof *x) : NULL;
    if (!x) {
        fprintf(stderr, "usage: bayesian_logistic [PARTICLES], as many as fit in memory\n");
        return EXIT_FAILURE;
    }
    lmo_context *context = NULL;
    lmo_particles *particles = NULL, *probe = NULL;
    lmo_objective *objective = NULL;
    lmo_norm *norm = NULL;
    lmo_stepper *stepper = NULL;
    double error = 0;

    const int failed =
        lmo_context_create(&context) ||
        lmo_objective_create_callback(context, posterior, NULL, &objective) ||
        lmo_particles_create(context, lmo_view_f64((double[]){1, -1, 0.5, 2}, 2, 2), &probe) ||
        lmo_objective_check_gradient(objective, probe, 0, &error, NULL, NULL) ||
        lmo_particles_wrap(context, lmo_span_f64(x, count, 2), &particles) ||
        lmo_norm_create_lp(context, 2, &norm) ||
        lmo_stepper_create(context, particles, norm, 1, 0.1, &stepper) ||
        lmo_stepper_set_temperature(stepper, 1) ||
        /* Long steps mix, and short ones remove the bias of taking steps at all. */
        lmo_stepper_set_schedule(stepper, LMO_SETTING_STEP_SIZE, LMO_SCHEDULE_GEOMETRIC, 0.002,
                                 STEPS) ||
        lmo_stepper_run(stepper, objective, STEPS);
    if (failed) {
        fprintf(stderr, "bayesian_logistic: %s\n", lmo_context_message(context));
    } else {
        printf("The gradient agrees with finite differences to %.0e\n", error);
        summarise("intercept", x, count);
        summarise("slope", x + 1, count);
    }

    lmo_stepper_destroy(stepper);
    lmo_norm_destroy(norm);
    lmo_objective_destroy(objective);
    lmo_particles_destroy(probe);
    lmo_particles_destroy(particles);
    lmo_context_destroy(context);
    free(x);
    return failed;
}
