/* Bayesian logistic regression by the sampling task, on raw doses and with nothing tuned.
 *
 *     bayesian_logistic [DRAWS]
 */
#include <lmo/lmo.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    GROUPS = 5,
    CHAINS = 128
};

/* A made-up trial: at each dose in milligrams, so many of the subjects responded. */
static const double dose[GROUPS] = {100, 150, 200, 300, 400};
static const double subjects = 4, responded[GROUPS] = {0, 1, 1, 3, 4};
static const double prior_variance = 25;

/* The logarithm of prior times likelihood at an intercept and a slope, and its gradient. */
static double log_posterior(const double w[2], double gradient[2])
{
    double sum = -(w[0] * w[0] + w[1] * w[1]) / (2 * prior_variance);
    gradient[0] = -w[0] / prior_variance;
    gradient[1] = -w[1] / prior_variance;
    for (int j = 0; j < GROUPS; j++) {
        const double logit = w[0] + w[1] * dose[j];
        const double surprise = responded[j] - subjects / (1 + exp(-logit));
        sum += responded[j] * logit - subjects * (fmax(logit, 0) + log1p(exp(-fabs(logit))));
        gradient[0] += surprise;
        gradient[1] += surprise * dose[j];
    }
    return sum;
}

static int each_chain(void *user, lmo_view points, lmo_span log_density, lmo_span gradient)
{
    (void)user;
    const double *w = points.data;
    double *values = log_density.data, *gradients = gradient.data;
    for (int64_t i = 0; i < points.rows; i++)
        values[i] = log_posterior(w + 2 * i, gradients + 2 * i);
    return 0;
}

static void summarise(const char *name, const double *column, long count, double rhat, double size)
{
    double mean = 0, variance = 0;
    for (long i = 0; i < count; i++)
        mean += column[2 * i] / (double)count;
    for (long i = 0; i < count; i++)
        variance += pow(column[2 * i] - mean, 2) / (double)count;
    printf("%-9s %8.5f ± %.5f  R-hat %.3f, effective size %.0f\n", name, mean, sqrt(variance), rhat,
           size);
}

int main(int argc, char **argv)
{
    char *rest = "";
    const long draws = argc > 1 ? strtol(argv[1], &rest, 10) : 200;
    double *x = draws > 0 && !*rest ? calloc((size_t)draws, sizeof *x * 2 * CHAINS) : NULL;
    if (!x) {
        fprintf(stderr, "usage: bayesian_logistic [DRAWS], as many as fit in memory\n");
        return EXIT_FAILURE;
    }
    lmo_context *context = NULL;
    lmo_task *task = NULL;
    const double start[2] = {0, 0};
    double rhat[2], size[2];

    const int failed =
        lmo_context_create(&context) ||
        lmo_task_create_sample(context, each_chain, NULL, lmo_view_f64(start, 1, 2), &task) ||
        lmo_task_set_chains(task, CHAINS) || lmo_task_set_draws(task, draws) ||
        lmo_task_run(task) || lmo_task_read_draws(task, lmo_span_f64(x, CHAINS * draws, 2)) ||
        lmo_task_read_diagnostics(task, lmo_span_f64(rhat, 1, 2), lmo_span_f64(size, 1, 2),
                                  lmo_span_none());
    const int converged = !failed && lmo_task_outcome(task) == LMO_OUTCOME_CONVERGED;
    if (converged) {
        summarise("intercept", x, CHAINS * draws, rhat[0], size[0]);
        summarise("slope", x + 1, CHAINS * draws, rhat[1], size[1]);
    } else {
        fprintf(stderr, "bayesian_logistic: %s\n",
                failed ? lmo_context_message(context) : lmo_task_verdict(task));
    }

    lmo_task_destroy(task);
    lmo_context_destroy(context);
    free(x);
    return converged ? EXIT_SUCCESS : EXIT_FAILURE;
}
