#include <lmo/lmo.h>
#include <stdio.h>

int main(void)
{
    double x[] = {5.0, 5.0, 5.1, 5.0, 5.0, 5.1}; /* three particles in the plane */
    const double y[] = {1, 2, 3, 1, 2, 3};       /* where they should go */
    lmo_context *context = NULL;
    lmo_particles *particles = NULL, *target = NULL;
    lmo_kernel *kernel = NULL;
    lmo_objective *mmd = NULL;
    lmo_stepper *stepper = NULL;

    const int failed = lmo_context_create(&context) ||
                       lmo_particles_wrap(context, lmo_span_f64(x, 3, 2), &particles) ||
                       lmo_particles_create(context, lmo_view_f64(y, 3, 2), &target) ||
                       lmo_kernel_create(context, LMO_KERNEL_ENERGY, 1.0, &kernel) ||
                       lmo_objective_create_mmd(context, kernel, target, &mmd) ||
                       lmo_stepper_create_auto(context, particles, mmd, 1000, &stepper) ||
                       lmo_stepper_run(stepper, mmd, 1000);
    if (failed)
        fprintf(stderr, "%s\n", lmo_context_message(context));
    else
        printf("(%.2f, %.2f) (%.2f, %.2f) (%.2f, %.2f)\n", x[0], x[1], x[2], x[3], x[4], x[5]);

    lmo_stepper_destroy(stepper);
    lmo_objective_destroy(mmd);
    lmo_kernel_destroy(kernel);
    lmo_particles_destroy(target);
    lmo_particles_destroy(particles);
    lmo_context_destroy(context);
    return failed;
}
