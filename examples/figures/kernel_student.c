/* The student and teacher of Chen et al. A particle x = (W, u) is a small network ψ(z, x), and the
 * student is their mean. Under the kernel k(x, x′) = E ψ(z, x)ψ(z, x′), MMD² to the teacher is the
 * mean square of the student's residual. That kernel is not one of the library's, so the objective
 * is a callback. For each flow it prints MMD² on the training inputs and on fresh ones. */
#include "experiment.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    INPUTS = 50,
    HIDDEN = 3,
    OUTER = HIDDEN * INPUTS, /* a particle holds W by rows, and u from here on */
    DIMENSION = OUTER + HIDDEN,
    N = 100,
    SAMPLES = 1000,
    BATCH = 100
};

typedef struct example {
    double z[INPUTS], t; /* an input, and the teacher's output */
} example;

static example training[SAMPLES], validation[SAMPLES];

typedef struct flow {
    const char *name;
    double lambda; /* infinite for MMD */
    double step_size;
    bool normalized; /* such steps have momentum, and fall to a hundredth of their size */
} flow;

static const flow flows[] = {
    {"MMD, η = 0.1", HUGE_VAL, 0.1, false},  {"DrMMD, η = 0.1", 0.1, 0.1, false},
    {"MMD, η = 30", HUGE_VAL, 30, false},    {"DrMMD, η = 10", 0.1, 10, false},
    {"normalized MMD", HUGE_VAL, 0.1, true}, {"normalized DrMMD", 0.1, 0.1, true},
};

/* ψ = exp(−(u·relu(Wz))²/4). Adds `factor` times its gradient in x to `gradient`, if there is one.
 */
static double neuron(const double *x, const double *z, double factor, double *gradient)
{
    double hidden[HIDDEN] = {0}, sum = 0;
    for (int k = 0; k < INPUTS; k++)
        for (int h = 0; h < HIDDEN; h++)
            hidden[h] += x[h * INPUTS + k] * z[k];
    for (int h = 0; h < HIDDEN; h++)
        sum += hidden[h] > 0 ? x[OUTER + h] * hidden[h] : 0;
    const double psi = exp(-sum * sum / 4), slope = -factor * psi * sum / 2;
    for (int h = 0; gradient && h < HIDDEN; h++) {
        if (hidden[h] <= 0)
            continue;
        const double inner_slope = slope * x[OUTER + h];
        for (int k = 0; k < INPUTS; k++)
            gradient[h * INPUTS + k] += inner_slope * z[k];
        gradient[OUTER + h] += slope * hidden[h];
    }
    return psi;
}

static double residual(const double *student, const example *at)
{
    double sum = 0;
    for (int64_t i = 0; i < N; i++)
        sum += neuron(student + i * DIMENSION, at->z, 0, NULL);
    return sum / N - at->t;
}

static double squared_mmd(const double *student, const example *examples)
{
    double sum = 0;
    for (int j = 0; j < SAMPLES; j++)
        sum += pow(residual(student, &examples[j]), 2);
    return sum / SAMPLES;
}

/* MMD's gradient is E r∇ψ for the residual r, over the step's batch. One teacher has a covariance
 * operator of rank one, so DrMMD only turns r into (1 + 1/λ)(r − t E[rt]/(E[t²] + λ)). */
static int find_gradient(void *user, const lmo_call *call, lmo_view positions, lmo_view weights,
                         lmo_view at, lmo_span gradient, double *value)
{
    (void)weights, (void)value;
    const double lambda = *(const double *)user;
    const example *batch = training + lmo_call_step(call) * BATCH % SAMPLES;
    double r[BATCH], rt = 0, tt = 0;
    for (int j = 0; j < BATCH; j++) {
        r[j] = residual(positions.data, &batch[j]);
        rt += r[j] * batch[j].t / BATCH;
        tt += batch[j].t * batch[j].t / BATCH;
    }
    for (int j = 0; j < BATCH; j++)
        r[j] = (1 + 1 / lambda) * (r[j] - batch[j].t * rt / (tt + lambda));

    const double *x = at.data;
    double *g = memset(gradient.data, 0, (size_t)at.rows * DIMENSION * sizeof *g);
    for (int64_t i = 0; i < at.rows; i++)
        for (int j = 0; j < BATCH; j++)
            neuron(x + i * DIMENSION, batch[j].z, r[j] / BATCH, g + i * DIMENSION);
    return 0;
}

static void draw_normals(double *numbers, int count)
{
    for (int k = 0; k < count; k++)
        numbers[k] = next_normal();
}

static void draw_examples(const double *teacher, example *examples)
{
    for (example *e = examples; e < examples + SAMPLES; e++) {
        draw_normals(e->z, INPUTS);
        double length = 0;
        for (int k = 0; k < INPUTS; k++)
            length = hypot(length, e->z[k]);
        for (int k = 0; k < INPUTS; k++)
            e->z[k] /= length;
        e->t = neuron(teacher, e->z, 0, NULL);
    }
}

static void print_flow(flow method, int64_t steps)
{
    static double x[N * DIMENSION];
    seed_normals(2);
    draw_normals(x, N * DIMENSION);
    lmo_particles *student;
    lmo_objective *objective;
    require(lmo_particles_wrap(context, lmo_span_f64(x, N, DIMENSION), &student));
    require(lmo_objective_create_callback(context, find_gradient, &method.lambda, &objective));
    lmo_stepper *stepper = create_stepper(student, 2, !method.normalized, method.step_size);
    if (method.normalized) {
        require(lmo_stepper_set_momentum(stepper, 0.9));
        require(lmo_stepper_set_schedule(stepper, LMO_SETTING_STEP_SIZE, LMO_SCHEDULE_GEOMETRIC,
                                         method.step_size / 100, steps));
    }
    printf("step \"%s\" validation\n", method.name);
    while (lmo_stepper_steps_taken(stepper) < steps) {
        const int64_t done = run_to_next_look(stepper, objective, steps);
        printf("%" PRId64 " %.12g %.12g\n", done, squared_mmd(x, training),
               squared_mmd(x, validation));
    }
    printf("\n\n");
    lmo_stepper_destroy(stepper);
    lmo_objective_destroy(objective);
    lmo_particles_destroy(student);
}

int main(int argc, char **argv)
{
    const int64_t steps = begin_experiment(argc, argv, 10000);
    double teacher[DIMENSION];
    seed_normals(1);
    draw_normals(teacher, DIMENSION);
    draw_examples(teacher, training);
    draw_examples(teacher, validation);
    for (size_t k = 0; k < sizeof flows / sizeof *flows; k++)
        print_flow(flows[k], steps);
    return end_experiment();
}
