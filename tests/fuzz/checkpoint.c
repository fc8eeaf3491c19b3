/* The checkpoint reader. An input is tried as it is, and then laid over a sound checkpoint whose
 * checksum is made to fit, since a fuzzer would never get past that. What fails must change
 * nothing. What loads must save as bytes that load too, and must step or fail cleanly. */
#include "base/checksum.h"

#include <lmo/lmo.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BYTES = 2040
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(int condition)
{
    if (!condition)
        abort();
}

static void seal(uint8_t *bytes, size_t count)
{
    const uint64_t checksum = lmo_checksum(0, bytes, count - 8);
    for (size_t i = 0; i < 8; i++)
        bytes[count - 8 + i] = (uint8_t)(checksum >> 8 * i);
}

static void try_bytes(lmo_stepper *stepper, lmo_objective *objective, const uint8_t *bytes,
                      size_t count)
{
    uint8_t before[MOST_BYTES];
    uint8_t after[MOST_BYTES];
    const size_t size = (size_t)lmo_stepper_checkpoint_size(stepper);
    require(lmo_stepper_save(stepper, before, MOST_BYTES) == LMO_OK);
    const lmo_status status = lmo_stepper_load(stepper, bytes, (int64_t)count);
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
    lmo_objective *objective = NULL;
    lmo_stepper *stepper = NULL;
    require(!(lmo_context_create(&context) || lmo_context_set_threads(context, 1) ||
              lmo_particles_create(context, lmo_view_f64(points, 3, 2), &particles) ||
              lmo_kernel_create(context, LMO_KERNEL_GAUSSIAN, 1, &kernel) ||
              lmo_objective_create_drmmd(context, kernel, particles, 0.1, &objective) ||
              lmo_objective_set_adaptive_lambda(objective, 1, 0.1) ||
              lmo_stepper_create_auto(context, particles, objective, 2, &stepper)));

    uint8_t forged[MOST_BYTES];
    const size_t count = (size_t)lmo_stepper_checkpoint_size(stepper);
    require(lmo_stepper_save(stepper, forged, MOST_BYTES) == LMO_OK);
    try_bytes(stepper, objective, data, size);
    uint8_t sealed[MOST_BYTES];
    if (size >= 8 && size <= MOST_BYTES) { /* which reaches format 1 from its stored samples */
        seal(memcpy(sealed, data, size), size);
        try_bytes(stepper, objective, sealed, size);
    }
    /* Nine bytes replace one word: its index, and its value. */
    for (size_t i = 0; i + 9 <= size; i += 9)
        memcpy(forged + 8 * (data[i] % (count / 8)), data + i + 1, 8);
    seal(forged, count);
    try_bytes(stepper, objective, forged, count);

    lmo_stepper_destroy(stepper);
    lmo_objective_destroy(objective);
    lmo_kernel_destroy(kernel);
    lmo_particles_destroy(particles);
    lmo_context_destroy(context);
    return 0;
}
