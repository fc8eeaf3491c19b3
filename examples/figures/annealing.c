/* Theorem 15 of Wu et al.: a temperature that falls as γ/log(e + t) leads particles out of a
 * shallow well and to the foot of the deepest. For each run it prints the share of particles in the
 * deep well and their mean V along the way, and then that share under the Gibbs law. */
#include "experiment.h"
#include "wells.h"

#include <math.h>
#include <stdio.h>

enum {
    N = 500
};

static const double step_size = 0.02;
static const double ridge = 0.0754; /* where V is highest between the wells */

static const struct {
    const char *name;
    double temperature;
    int32_t anneals, tau;
    score_constructor *score;
} runs[] = {
    {"T = 1", 1, 0, 1, NULL},       {"T = 0.1", 0.1, 0, 1, NULL},
    {"T = 0.19", 0.19, 0, 1, NULL}, /* where the annealed runs end */
    {"annealed", 1, 1, 1, NULL},    {"annealed, τ = 0, corrected", 1, 1, 0, density_score},
};

int main(int argc, char **argv)
{
    const int64_t steps = begin_experiment(argc, argv, 10000);
    lmo_objective *objective = create_potential(&two_wells);
    for (size_t k = 0; k < sizeof runs / sizeof *runs; k++) {
        double x[N];
        const lmo_span cloud = lmo_span_f64(x, N, 1);
        lmo_stepper *stepper = start_noisy_descent(cloud, 1, runs[k].tau, step_size,
                                                   runs[k].temperature, runs[k].score);
        require(lmo_stepper_set_annealing(stepper, runs[k].anneals));
        lmo_particles *particles;
        require(lmo_particles_wrap(context, cloud, &particles));
        printf("t \"%s\" V Gibbs\n", runs[k].name);
        while (lmo_stepper_steps_taken(stepper) < steps) {
            const double t = step_size * (double)run_to_next_look(stepper, objective, steps);
            const double temperature = runs[k].temperature / (runs[k].anneals ? log(M_E + t) : 1);
            int deep = 0;
            for (int i = 0; i < N; i++)
                deep += x[i] < ridge;
            printf("%.12g %.12g %.12g %.12g\n", t, (double)deep / N, value_of(objective, particles),
                   gibbs_mass(&two_wells, temperature, -HUGE_VAL, ridge));
        }
        printf("\n\n");
        lmo_particles_destroy(particles);
        lmo_stepper_destroy(stepper);
    }
    lmo_objective_destroy(objective);
    return end_experiment();
}
