/* The reader of a stepper's checkpoints. What fails must change nothing. What loads must save as
 * bytes that load too, and must step or fail cleanly. */
#include "fuzz.h"

#include <string.h>

enum {
    MOST_BYTES = 2040
};

static lmo_objective *objective;
static lmo_stepper *stepper;

static void try_bytes(const uint8_t *bytes, int64_t count)
{
    uint8_t before[MOST_BYTES];
    uint8_t after[MOST_BYTES];
    const size_t size = (size_t)lmo_stepper_checkpoint_size(stepper);
    require(lmo_stepper_save(stepper, before, MOST_BYTES) == LMO_OK);
    const lmo_status status = lmo_stepper_load(stepper, bytes, count);
    if (lmo_stepper_checkpoint_size(stepper) > MOST_BYTES)
        return;
    require(lmo_stepper_save(stepper, after, MOST_BYTES) == LMO_OK);
    if (status != LMO_OK) {
        require(memcmp(after, before, size) == 0);
        return;
    }
    require(lmo_stepper_load(stepper, after, lmo_stepper_checkpoint_size(stepper)) == LMO_OK);
    lmo_stepper_run(stepper, objective, 2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const double points[] = {0, 1, 2, 4, -1, 3};
    lmo_context *context = NULL;
    lmo_particles *particles = NULL;
    lmo_kernel *kernel = NULL;
    require(!(lmo_context_create(&context) || lmo_context_set_threads(context, 1) ||
              lmo_particles_create(context, lmo_view_f64(points, 3, 2), &particles) ||
              lmo_kernel_create(context, LMO_KERNEL_GAUSSIAN, 1, &kernel) ||
              lmo_objective_create_drmmd(context, kernel, particles, 0.1, &objective) ||
              lmo_objective_set_adaptive_lambda(objective, 1, 0.1) ||
              lmo_stepper_create_auto(context, particles, objective, 2, &stepper)));

    uint8_t sound[MOST_BYTES];
    require(lmo_stepper_save(stepper, sound, MOST_BYTES) == LMO_OK);
    try_forgeries(data, size, sound, lmo_stepper_checkpoint_size(stepper), try_bytes);

    lmo_stepper_destroy(stepper);
    lmo_objective_destroy(objective);
    lmo_kernel_destroy(kernel);
    lmo_particles_destroy(particles);
    lmo_context_destroy(context);
    return 0;
}
