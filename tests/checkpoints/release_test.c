/* The files beside this one were saved during the runs below: format 1 by release 1.0.0 and
 * format 2 by 1.1.0, after seven steps or the number in their names. Every later release must open
 * them whole, so neither they nor those runs' settings ever change. */
#include "support/discrepancy_reference.h"
#include "support/harness.h"
#include "support/matrix.h"
#include "support/potential.h"

#include <stdio.h>
#include <string.h>

enum {
    STEPS = 7,
    COUNT = 5,
    DIMENSION = 7,
    STATE_OFFSET = 256,
    STATE_BYTES = 128,
    HEADER_BYTES = 480
};

typedef struct run {
    lmo_span positions;
    lmo_objective *objective;
    lmo_stepper *stepper;
} run;

static lmo_span spread(lmo_dtype dtype, int64_t factor)
{
    const lmo_span points = zeros(dtype, COUNT, DIMENSION);
    for (int64_t i = 0; i < (int64_t)COUNT * DIMENSION; i++)
        set(points, 0, i, (double)(i * i * factor % 37) / 16 - 1);
    return points;
}

static run manual_run(void)
{
    lmo_norm *spectral;
    lmo_norm *norm;
    ASSERT_OK(lmo_norm_create_matrix(context, LMO_NORM_SPECTRAL, 2, 2, &spectral));
    ASSERT_OK(lmo_norm_set_radius(KEEP(spectral), 0.5));
    ASSERT_OK(lmo_norm_create_blocks(
        context, (const lmo_norm_block[]){{spectral, 4}, {make_lp_norm(3), 3}}, 2, &norm));
    run made = {spread(LMO_F64, 3), make_callback(quadratic, NULL), NULL};
    lmo_particles *particles = wrap_particles(made.positions);
    ASSERT_OK(lmo_particles_set_weights(particles,
                                        lmo_view_of(MATRIX(LMO_F64, COUNT, 1, 1, 2, 3, 4, 6))));
    made.stepper = make_stepper(particles, KEEP(norm), 1, 0.125);
    ASSERT_OK(lmo_stepper_set_schedule(made.stepper, LMO_SETTING_STEP_SIZE, LMO_SCHEDULE_COSINE,
                                       0.0625, 12));
    ASSERT_OK(lmo_stepper_set_momentum(made.stepper, 0.75));
    ASSERT_OK(lmo_stepper_set_nesterov(made.stepper, 1));
    ASSERT_OK(lmo_stepper_set_weight_decay(made.stepper, 0.25));
    ASSERT_OK(lmo_stepper_set_adaptive(made.stepper, LMO_ADAPTIVE_GLOBAL, 2));
    ASSERT_OK(lmo_stepper_set_temperature(made.stepper, 0.03125));
    ASSERT_OK(lmo_stepper_set_annealing(made.stepper, 1));
    ASSERT_OK(lmo_stepper_set_injection(made.stepper, 0.015625));
    ASSERT_OK(lmo_stepper_set_seed(made.stepper, 2026));
    return made;
}

static run automatic_run(void)
{
    const lmo_particles *target = make_particles(spread(LMO_F32, 5), lmo_span_none());
    run made = {spread(LMO_F32, 3),
                make_discrepancy(make_kernel(LMO_KERNEL_GAUSSIAN, 2), target, 0.125), NULL};
    ASSERT_OK(lmo_objective_set_adaptive_lambda(made.objective, 1, 0.125));
    ASSERT_OK(lmo_stepper_create_auto(context, wrap_particles(made.positions), made.objective, 10,
                                      &made.stepper));
    KEEP(made.stepper);
    return made;
}

static const struct {
    const char *path;
    run (*make)(void);
} samples[] = {{"format-1-manual-f64.lmo", manual_run},
               {"format-1-automatic-f32.lmo", automatic_run}};

START_TEST(a_checkpoint_of_the_first_release_opens_whole)
{
    unsigned char stored[2048];
    FILE *file = fopen(samples[_i].path, "rb");
    ck_assert_ptr_nonnull(file);
    const size_t size = fread(stored, 1, sizeof stored, file);
    (void)fclose(file);

    const run resumed = samples[_i].make();
    ASSERT_OK(lmo_stepper_load_file(resumed.stepper, samples[_i].path));
    ck_assert_int_eq(lmo_stepper_steps_taken(resumed.stepper), STEPS);
    const size_t position_bytes =
        (size_t)COUNT * DIMENSION * (resumed.positions.dtype == LMO_F32 ? 4 : 8);
    ck_assert(__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ ||
              memcmp(resumed.positions.data, stored + HEADER_BYTES, position_bytes) == 0);

    /* Nothing may be lost on the way through the present format. */
    const run again = samples[_i].make();
    unsigned char saved[4096] = {0};
    ASSERT_OK(lmo_stepper_save(resumed.stepper, saved, sizeof saved));
    ASSERT_OK(lmo_stepper_load(again.stepper, saved, lmo_stepper_checkpoint_size(again.stepper)));
    const size_t weight_bytes = COUNT * sizeof(double);
    const unsigned char *weights = stored + HEADER_BYTES + position_bytes;
    ck_assert_uint_ge(size, HEADER_BYTES + 2 * position_bytes + weight_bytes);
    ck_assert_ptr_nonnull(memmem(saved, sizeof saved, weights, weight_bytes));
    ck_assert_ptr_nonnull(memmem(saved, sizeof saved, weights + weight_bytes, position_bytes));
    ck_assert_ptr_nonnull(memmem(saved, sizeof saved, stored + STATE_OFFSET, STATE_BYTES));

    const lmo_particles *particles = wrap_particles(again.positions);
    const double stored_value = value_at(again.objective, particles);
    ASSERT_OK(lmo_stepper_run(again.stepper, again.objective, 3));
    if (_i == 0) {
        const run unbroken = samples[_i].make();
        ASSERT_OK(lmo_stepper_run(unbroken.stepper, unbroken.objective, STEPS + 3));
        ck_assert(relative_error(again.positions, unbroken.positions) < 1e-12);
    } else { /* an automatic run need not keep that release's path */
        ck_assert_double_lt(value_at(again.objective, particles), stored_value);
    }
}
END_TEST

/* By step 120, λ is under a tenth of its start. */
static run adaptive_run(void)
{
    const lmo_particles *target = make_particles(spread(LMO_F64, 5), lmo_span_none());
    run made = {spread(LMO_F64, 3),
                make_discrepancy(make_kernel(LMO_KERNEL_GAUSSIAN, 2), target, 0.125), NULL};
    ASSERT_OK(lmo_objective_set_adaptive_lambda(made.objective, 0.25, 0.01));
    made.stepper = make_stepper(wrap_particles(made.positions), make_lp_norm(2), 1, 0.5);
    return made;
}

static run stored_adaptive_run(const char *path)
{
    const run made = adaptive_run();
    ASSERT_OK(lmo_stepper_load_file(made.stepper, path));
    return made;
}

START_TEST(an_earlier_run_with_adaptive_lambda_gets_no_floor_on_its_step)
{
    const char *const paths[] = {"format-1-adaptive-120.lmo", "format-2-adaptive-120.lmo"};
    const run first = stored_adaptive_run(paths[_i]), second = adaptive_run();
    unsigned char saved[4096];
    ASSERT_OK(lmo_stepper_run(first.stepper, first.objective, 20));
    ASSERT_OK(lmo_stepper_save(first.stepper, saved, sizeof saved));
    ASSERT_OK(lmo_stepper_load(second.stepper, saved, lmo_stepper_checkpoint_size(first.stepper)));
    ASSERT_OK(lmo_stepper_run(second.stepper, second.objective, 20));
    const lmo_span end = stored_adaptive_run("format-2-adaptive-160.lmo").positions;
    ck_assert_double_lt(relative_error(second.positions, end), 1e-12);

    const run unfloored = adaptive_run();
    ASSERT_OK(lmo_objective_set_least_step_ratio(unfloored.objective, 0));
    ASSERT_OK(lmo_stepper_run(unfloored.stepper, unfloored.objective, 160));
    ck_assert_double_lt(relative_error(unfloored.positions, end), 1e-12);
}
END_TEST

START_TEST(an_earlier_run_takes_a_floor_that_is_set_and_a_new_one_keeps_its_own)
{
    const run earlier = stored_adaptive_run("format-2-adaptive-120.lmo");
    ASSERT_OK(lmo_objective_set_least_step_ratio(earlier.objective, 0.1));
    ASSERT_OK(lmo_stepper_run(earlier.stepper, earlier.objective, 40));
    const lmo_span end = stored_adaptive_run("format-2-adaptive-160.lmo").positions;
    ck_assert_double_gt(relative_error(earlier.positions, end), 1e-4);

    const run unbroken = adaptive_run(), resumed = adaptive_run();
    unsigned char saved[4096];
    ASSERT_OK(lmo_stepper_run(unbroken.stepper, unbroken.objective, 120));
    ASSERT_OK(lmo_stepper_save(unbroken.stepper, saved, sizeof saved));
    ASSERT_OK(
        lmo_stepper_load(resumed.stepper, saved, lmo_stepper_checkpoint_size(unbroken.stepper)));
    ASSERT_OK(lmo_stepper_run(unbroken.stepper, unbroken.objective, 40));
    ASSERT_OK(lmo_stepper_run(resumed.stepper, resumed.objective, 40));
    ck_assert_double_eq(relative_error(resumed.positions, unbroken.positions), 0);
    ck_assert_double_gt(relative_error(resumed.positions, end), 1e-4);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_earlier_run_with_adaptive_lambda_gets_no_floor_on_its_step, 0, 2);
    tcase_add_test(tests, an_earlier_run_takes_a_floor_that_is_set_and_a_new_one_keeps_its_own);
    tcase_add_loop_test(tests, a_checkpoint_of_the_first_release_opens_whole, 0,
                        sizeof samples / sizeof *samples);
}
