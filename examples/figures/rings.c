/* The three rings of Chen et al., under several flows. It prints the target, and then two tables
 * for each flow: its distance W₂ to the target and its λ along the way, and its last cloud. */
#include "experiment.h"
#include "transport.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    RING = 100,
    N = 3 * RING,
    NORMALIZED_STEPS = 1000
};

typedef struct flow {
    const char *name;
    double lambda; /* 0 for MMD */
    double step_size, least_step_ratio;
    double injection; /* at first; it falls to a hundredth of that */
    bool adapts;      /* whether λ does */
    bool normalized;  /* such steps are few, and have momentum and the global adaptive rule */
} flow;

static const flow flows[] = {
    {"MMD", .step_size = 0.1},
    {"noise-injected MMD", .injection = 1, .step_size = 0.1},
    {"DrMMD", .lambda = 1e-3, .step_size = 2e-4},
    {"adaptive DrMMD", .lambda = 0.01, .adapts = true, .least_step_ratio = 0.1, .step_size = 2e-3},
    {"normalized DrMMD", .lambda = 1e-3, .normalized = true, .step_size = 0.05},
    {"no floor", .lambda = 0.01, .adapts = true, .least_step_ratio = 0, .step_size = 2e-3},
    {"floor 0.4", .lambda = 0.01, .adapts = true, .least_step_ratio = 0.4, .step_size = 2e-3},
    {"floor 1", .lambda = 0.01, .adapts = true, .least_step_ratio = 1, .step_size = 2e-3},
    {"floor 1, η = 0.0008", .lambda = 0.01, .adapts = true, .least_step_ratio = 1,
     .step_size = 8e-4},
    {"fixed λ, η = 0.0008", .lambda = 1e-3, .step_size = 8e-4},
};

static void print_cloud(const char *name, lmo_span cloud)
{
    const double *x = cloud.data;
    printf("x \"%s\"\n", name);
    for (int64_t i = 0; i < N; i++)
        printf("%.12g %.12g\n", x[2 * i], x[2 * i + 1]);
    printf("\n\n");
}

static lmo_objective *create_objective(const flow *method, lmo_span rings)
{
    lmo_particles *target;
    lmo_kernel *kernel;
    lmo_objective *objective;
    require(lmo_particles_wrap(context, rings, &target));
    require(lmo_kernel_create(context, LMO_KERNEL_GAUSSIAN, 0.15, &kernel));
    require(method->lambda > 0
                ? lmo_objective_create_drmmd(context, kernel, target, method->lambda, &objective)
                : lmo_objective_create_mmd(context, kernel, target, &objective));
    if (method->adapts) {
        require(lmo_objective_set_adaptive_lambda(objective, 1, 0.01));
        require(lmo_objective_set_least_step_ratio(objective, method->least_step_ratio));
    }
    lmo_kernel_destroy(kernel);
    lmo_particles_destroy(target);
    return objective;
}

static lmo_stepper *start_flow(const flow *method, lmo_span cloud, int64_t steps)
{
    double *x = cloud.data;
    seed_normals(1);
    for (int64_t i = 0; i < N; i++) {
        x[2 * i] = 0.01 * next_normal();
        x[2 * i + 1] = 0.01 * next_normal() - 0.3;
    }
    lmo_particles *particles;
    require(lmo_particles_wrap(context, cloud, &particles));
    lmo_stepper *stepper = create_stepper(particles, 2, !method->normalized, method->step_size);
    lmo_particles_destroy(particles);
    if (method->injection > 0) {
        require(lmo_stepper_set_injection(stepper, method->injection));
        require(lmo_stepper_set_schedule(stepper, LMO_SETTING_INJECTION, LMO_SCHEDULE_GEOMETRIC,
                                         method->injection / 100, steps));
    }
    if (method->normalized) {
        require(lmo_stepper_set_momentum(stepper, 0.9));
        require(lmo_stepper_set_adaptive(stepper, LMO_ADAPTIVE_GLOBAL, 1));
    }
    return stepper;
}

static int keep_lambda(void *lambda, const lmo_report *report)
{
    *(double *)lambda = lmo_report_lambda(report);
    return 0;
}

static void print_flow(const flow *method, lmo_span rings, int64_t steps)
{
    double x[2 * N];
    const lmo_span cloud = lmo_span_f64(x, N, 2);
    lmo_objective *objective = create_objective(method, rings);
    lmo_stepper *stepper = start_flow(method, cloud, steps);
    double lambda = NAN;
    if (method->lambda > 0)
        require(lmo_stepper_set_monitor(stepper, keep_lambda, &lambda, 1));
    printf("step \"%s\" λ\n", method->name);
    while (lmo_stepper_steps_taken(stepper) < steps) {
        const int64_t done = run_to_next_look(stepper, objective, steps);
        printf("%" PRId64 " %.12g %.12g\n", done, wasserstein2(cloud, rings), lambda);
    }
    printf("\n\n");
    print_cloud(method->name, cloud);
    lmo_stepper_destroy(stepper);
    lmo_objective_destroy(objective);
}

int main(int argc, char **argv)
{
    const int64_t steps = begin_experiment(argc, argv, 20000);
    double y[2 * N];
    for (int64_t j = 0; j < N; j++) {
        const int64_t ring = j / RING;
        y[2 * j] = 0.3 * cos(2 * M_PI * (double)j / RING);
        y[2 * j + 1] = 0.3 * sin(2 * M_PI * (double)j / RING) - 0.75 * (double)ring;
    }
    const lmo_span rings = lmo_span_f64(y, N, 2);
    print_cloud("target", rings);
    for (size_t k = 0; k < sizeof flows / sizeof *flows; k++)
        print_flow(&flows[k], rings,
                   flows[k].normalized && steps > NORMALIZED_STEPS ? NORMALIZED_STEPS : steps);
    return end_experiment();
}
