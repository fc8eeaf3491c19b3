/* The automatic stepper on objectives without a target: callbacks, sums and the network. */
#include "support/potential.h"
#include "training.h"

/* F = height·∫(‖x − centre‖²/2 − 1) dμ, with the second coordinate 30 times as stiff. */
typedef struct bowl {
    double centre, height;
    bool gives_value;
} bowl;

static int descend_bowl(void *user, const lmo_call *call, lmo_view positions, lmo_view weights,
                        lmo_view at, lmo_span gradient, double *value)
{
    (void)call;
    const bowl *self = user;
    double sum = -1;
    for (int64_t i = 0; i < at.rows; i++) {
        for (int k = 0; k < 2; k++) {
            const double stiffness = k == 0 ? 1 : 30;
            set(gradient, i, k, self->height * stiffness * (peek(at, i, k) - self->centre));
            sum +=
                peek(weights, i, 0) * stiffness * pow(peek(positions, i, k) - self->centre, 2) / 2;
        }
    }
    if (value && self->gives_value)
        *value = self->height * sum;
    return 0;
}

static lmo_stepper *make_automatic(lmo_span positions, const lmo_objective *objective,
                                   int64_t steps)
{
    lmo_stepper *stepper;
    ASSERT_OK(
        lmo_stepper_create_auto(context, wrap_particles(positions), objective, steps, &stepper));
    return KEEP(stepper);
}

static double farthest_from(double centre, lmo_span positions)
{
    double distance = 0;
    for (int64_t i = 0; i < positions.rows; i++)
        distance =
            fmax(distance, hypot(get(positions, i, 0) - centre, get(positions, i, 1) - centre));
    return distance;
}

START_TEST(a_callback_needs_no_step_size)
{
    static const struct {
        bowl bowl;
        int64_t count;
        double start, spread, tolerance;
    } cases[] = {
        {{3, 1, true}, 20, 0, 1, 1e-3},       {{3, 1, false}, 20, 0, 1, 1e-3},
        {{1e5, 1e-20, true}, 20, 0, 1, 1e-3}, {{3e-9, 1e20, false}, 20, 0, 1e-9, 1e-12},
        {{3, 1, true}, 1, 0, 0, 1e-3},        {{3e6, 1, true}, 5, 1e6, 0, 1e3},
    };
    bowl chosen = cases[_i].bowl;
    const lmo_span x =
        normal_matrix(LMO_F64, cases[_i].count, 2, cases[_i].start, cases[_i].spread);
    lmo_objective *objective = make_callback(descend_bowl, &chosen);
    ASSERT_OK(lmo_stepper_run(make_automatic(x, objective, 1000), objective, 1000));
    ck_assert_double_lt(farthest_from(chosen.centre, x), cases[_i].tolerance);
}
END_TEST

/* A bowl at 0 and twice one at 3 make one at 2. The resumed run starts from other particles. */
START_TEST(a_sum_is_descended_and_resumed)
{
    bowl bowls[] = {{0, 1, true}, {3, 1, true}};
    lmo_objective *terms[] = {make_callback(descend_bowl, &bowls[0]),
                              make_callback(descend_bowl, &bowls[1])};
    lmo_objective *sum;
    ASSERT_OK(lmo_objective_create_sum(context, terms, (double[]){1, 2}, 2, &sum));
    const lmo_span x = normal_matrix(LMO_F32, 10, 2, 0, 1), y = zeros(LMO_F32, 10, 2);
    lmo_stepper *whole = make_automatic(x, KEEP(sum), 400), *resumed = make_automatic(y, sum, 400);
    ASSERT_OK(lmo_stepper_run(whole, sum, 50));
    const int64_t size = lmo_stepper_checkpoint_size(whole);
    void *saved = test_allocate(size, 1);
    ASSERT_OK(lmo_stepper_save(whole, saved, size));
    ASSERT_OK(lmo_stepper_load(resumed, saved, size));
    ASSERT_OK(lmo_stepper_run(whole, sum, 350));
    ASSERT_OK(lmo_stepper_run(resumed, sum, 350));
    ck_assert_double_lt(farthest_from(2, x), 1e-3);
    ck_assert(same_bits(x, y));

    lmo_objective *mmd = make_discrepancy(make_kernel(LMO_KERNEL_ENERGY, 1), wrap_particles(y), 0);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "another target", lmo_stepper_run(whole, mmd, 1));
}
END_TEST

START_TEST(a_short_run_does_not_spoil_the_least)
{
    bowl chosen = {3, 1, true};
    const lmo_span x = MATRIX(LMO_F64, 1, 2, 3, 3.0001);
    lmo_objective *objective = make_callback(descend_bowl, &chosen);
    ASSERT_OK(lmo_stepper_run(make_automatic(x, objective, 3), objective, 3));
    ck_assert_double_le(farthest_from(3, x), 1.0001e-4);
}
END_TEST

/* The labels z₁z₂ have a variance of 1, of which no linear model explains any. */
START_TEST(the_network_needs_no_step_size)
{
    const lmo_span inputs = normal_matrix(LMO_F32, 300, 2, 0, 1), labels = zeros(LMO_F32, 300, 1);
    for (int64_t j = 0; j < 300; j++)
        set(labels, j, 0, get(inputs, j, 0) * get(inputs, j, 1));
    lmo_objective *network;
    ASSERT_OK(lmo_objective_create_network(context, LMO_ACTIVATION_RELU, 1, 1, LMO_LOSS_SQUARED,
                                           lmo_view_of(inputs), lmo_view_of(labels), &network));
    ASSERT_OK(lmo_objective_set_minibatch(KEEP(network), _i ? 64 : 0));
    const lmo_span neurons = normal_matrix(LMO_F32, 32, 4, 0, 1);
    ASSERT_OK(lmo_stepper_run(make_automatic(neurons, network, 400), network, 400));
    double loss;
    ASSERT_OK(lmo_objective_evaluate(network, wrap_particles(neurons), &loss, lmo_span_none()));
    ck_assert_double_lt(loss, 0.02);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_callback_needs_no_step_size, 0, 6);
    tcase_add_test(tests, a_sum_is_descended_and_resumed);
    tcase_add_test(tests, a_short_run_does_not_spoil_the_least);
    tcase_add_loop_test(tests, the_network_needs_no_step_size, 0, 2);
}
