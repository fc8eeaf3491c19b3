/* The published three-rings experiment, judged by exact W₂. */
#include "support/discrepancy_reference.h"
#include "support/harness.h"
#include "support/matrix.h"
#include "support/shapes.h"
#include "support/transport.h"

typedef struct rings {
    lmo_span x;
    lmo_objective *objective;
    lmo_stepper *stepper;
} rings;

static rings make_rings(lmo_dtype dtype, double lambda, int32_t tau, double step_size)
{
    const lmo_span x = three_rings_start(dtype);
    const discrepancy problem = {LMO_KERNEL_GAUSSIAN, THREE_RINGS_BANDWIDTH, lambda,
                                 .y = three_rings(dtype)};
    return (rings){x, objective_of(problem),
                   make_stepper(wrap_particles(x), make_lp_norm(2), tau, step_size)};
}

static double distance_after(rings flow, int64_t steps)
{
    ASSERT_OK(lmo_stepper_run(flow.stepper, flow.objective, steps));
    return wasserstein2(flow.x, three_rings(LMO_F64));
}

START_TEST(gradient_descent_on_drmmd_arrives)
{
    ck_assert_double_le(distance_after(make_rings(LMO_F64, 1e-3, 1, 2e-4), 20000), 0.036);
}
END_TEST

START_TEST(gradient_descent_on_mmd_is_stuck)
{
    ck_assert_double_eq_tol(distance_after(make_rings(LMO_F32, 0, 1, 0.1), 20000), 0.2, 0.04);
}
END_TEST

START_TEST(normalized_drmmd_arrives_in_a_twentieth_of_the_steps)
{
    const rings flow = make_rings(_i == 0 ? LMO_F64 : LMO_F32, 1e-3, 0, 0.05);
    ASSERT_OK(lmo_stepper_set_momentum(flow.stepper, 0.9));
    ASSERT_OK(lmo_stepper_set_adaptive(flow.stepper, LMO_ADAPTIVE_GLOBAL, 1));
    ck_assert_double_le(distance_after(flow, 1000), 0.025);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, gradient_descent_on_drmmd_arrives);
    tcase_add_test(tests, gradient_descent_on_mmd_is_stuck);
    tcase_add_loop_test(tests, normalized_drmmd_arrives_in_a_twentieth_of_the_steps, 0, 2);
}
