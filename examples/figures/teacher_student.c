/* Figures 1 to 4 of Wu et al.: a network of tanh neurons learns y = sin(x̂·z). It prints two tables
 * for each figure, one for each step size. */
#include "experiment.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    SAMPLES = 500,
    MAX_NEURONS = 100,
    MAX_DIMENSION = 100,
    SEEDS = 3,
    CURVES = 4,
    LOOKS = 100
};

typedef struct curve {
    const char *name;
    double p;
    int32_t tau;
    lmo_adaptivity rule;
} curve;

typedef struct figure {
    int64_t dimension, neurons;
    bool uneven_start;
    double temperature;
    double step_sizes[2];
    const curve *curves;
} figure;

static const curve oracles[CURVES] = {
    {"ℓ2, τ = 0", 2, 0, LMO_ADAPTIVE_OFF},
    {"ℓ2, τ = 1", 2, 1, LMO_ADAPTIVE_OFF},
    {"ℓ∞, τ = 0", HUGE_VAL, 0, LMO_ADAPTIVE_OFF},
    {"ℓ∞, τ = 1", HUGE_VAL, 1, LMO_ADAPTIVE_OFF},
};

static const curve rules[CURVES] = {
    {"global, τ = 0", 2, 0, LMO_ADAPTIVE_GLOBAL},
    {"global, τ = 1", 2, 1, LMO_ADAPTIVE_GLOBAL},
    {"per particle, τ = 0", 2, 0, LMO_ADAPTIVE_PER_PARTICLE},
    {"per particle, τ = 1", 2, 1, LMO_ADAPTIVE_PER_PARTICLE},
};

static const figure figures[] = {
    {2, 100, false, 0.01, {1e-4, 1e-2}, oracles},
    {100, 100, false, 0.01, {1e-4, 1e-2}, oracles},
    {2, 100, false, 0, {1e-2, 1}, rules},
    {2, 3, true, 0, {1e-2, 1}, rules},
};

static lmo_objective *draw_teacher(int64_t dimension)
{
    static double inputs[SAMPLES * MAX_DIMENSION], labels[SAMPLES];
    double teacher[MAX_DIMENSION];
    for (int64_t k = 0; k < dimension; k++)
        teacher[k] = next_normal();
    for (int64_t j = 0; j < SAMPLES; j++) {
        double phase = 0;
        for (int64_t k = 0; k < dimension; k++) {
            inputs[j * dimension + k] = next_normal();
            phase += teacher[k] * inputs[j * dimension + k];
        }
        labels[j] = sin(phase);
    }
    lmo_objective *loss;
    require(lmo_objective_create_network(context, LMO_ACTIVATION_TANH, 0, 0, LMO_LOSS_SQUARED,
                                         lmo_view_f64(inputs, SAMPLES, dimension),
                                         lmo_view_f64(labels, SAMPLES, 1), &loss));
    return loss;
}

static lmo_particles *draw_student(const figure *setup)
{
    static double x[MAX_NEURONS * MAX_DIMENSION];
    for (int64_t i = 0; i < setup->neurons; i++) {
        const double scale = setup->uneven_start ? exp(next_normal()) : 1;
        for (int64_t k = 0; k < setup->dimension; k++)
            x[i * setup->dimension + k] = scale * next_normal();
    }
    lmo_particles *student;
    require(
        lmo_particles_create(context, lmo_view_f64(x, setup->neurons, setup->dimension), &student));
    return student;
}

/* Adds one seed's share to the mean loss at each look. */
static void learn(const figure *setup, curve method, double step_size, int seed, int64_t steps,
                  double losses[LOOKS + 1])
{
    seed_normals(seed);
    lmo_objective *loss = draw_teacher(setup->dimension);
    lmo_particles *student = draw_student(setup);
    lmo_stepper *stepper = create_stepper(student, method.p, method.tau, step_size);
    require(lmo_stepper_set_adaptive(stepper, method.rule, 1));
    require(lmo_stepper_set_temperature(stepper, setup->temperature));
    require(lmo_stepper_set_seed(stepper, (uint64_t)seed));
    double value = value_of(loss, student);
    for (int look = 0; look <= LOOKS; look++) {
        const int64_t more = steps * look / LOOKS - lmo_stepper_steps_taken(stepper);
        require(lmo_stepper_run(stepper, loss, more));
        if (more > 0)
            value = value_of(loss, student);
        losses[look] += value / SEEDS;
    }
    lmo_stepper_destroy(stepper);
    lmo_particles_destroy(student);
    lmo_objective_destroy(loss);
}

static void print_panel(const figure *setup, double step_size, int64_t steps)
{
    double losses[CURVES][LOOKS + 1] = {{0}};
    printf("step");
    for (int c = 0; c < CURVES; c++) {
        printf(" \"%s\"", setup->curves[c].name);
        for (int seed = 1; seed <= SEEDS; seed++)
            learn(setup, setup->curves[c], step_size, seed, steps, losses[c]);
    }
    for (int look = 0; look <= LOOKS; look++) {
        printf("\n%" PRId64, steps * look / LOOKS);
        for (int c = 0; c < CURVES; c++)
            printf(" %.12g", losses[c][look]);
    }
    printf("\n\n\n");
}

int main(int argc, char **argv)
{
    const int64_t steps = begin_experiment(argc, argv, 2000);
    for (size_t k = 0; k < sizeof figures / sizeof *figures; k++)
        for (int panel = 0; panel < 2; panel++)
            print_panel(&figures[k], figures[k].step_sizes[panel], steps);
    return end_experiment();
}
