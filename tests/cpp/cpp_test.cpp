#include <algorithm>
#include <array>
#include <check.h>
#include <functional>
#include <lmo/lmo.hpp>
#include <string>

namespace
{

static_assert(!std::is_copy_constructible_v<lmo::stepper>);
static_assert(std::is_nothrow_move_constructible_v<lmo::stepper>);
static_assert(std::is_nothrow_move_assignable_v<lmo::context>);
static_assert(std::is_same_v<decltype(lmo::data<float>(lmo_view{})), const float *>);

/* It is no std::exception, so only the very object can reach the caller. */
struct surprise {
    int number;
};

template <class Exception, class Action> Exception thrown_by(Action action)
{
    try {
        action();
    } catch (const Exception &exception) {
        return exception;
    }
    throw std::logic_error("nothing was thrown");
}

template <class Action> void assert_fails(lmo_status status, const char *words, Action action)
{
    const auto error = thrown_by<lmo::error>(action);
    ck_assert_int_eq(error.status(), status);
    ck_assert_msg(std::string(error.what()).find(words) != std::string::npos, "%s", error.what());
}

enum site {
    GRADIENT,
    STEEPEST,
    MONITOR,
    SITES
};

/* Gradient descent on x²/2 with η = 1/2, so each step halves x. All its callbacks are lambdas,
 * which first report to `visit`. */
struct descent {
    double x = 64;
    std::function<void(site)> visit = [](site) {};
    lmo::context context;
    lmo::particles particles = context.create(lmo_particles_wrap, lmo_span_f64(&x, 1, 1));
    lmo::objective objective = context.create_objective(
        [this](const lmo_call *, lmo_view, lmo_view, lmo_view at, lmo_span gradient, double *) {
            visit(GRADIENT);
            *lmo::data<double>(gradient) = *lmo::data<double>(at);
        });
    lmo::norm norm = context.create_norm([this](lmo_view in, lmo_span out) {
        visit(STEEPEST);
        *lmo::data<double>(out) = *lmo::data<double>(in) > 0 ? 1 : -1;
    });
    lmo::stepper stepper = context.create(lmo_stepper_create, particles, norm, 1, 0.5);

    descent()
    {
        stepper.set_monitor([this](const lmo_report *) { visit(MONITOR); });
    }

    void run(int64_t steps) const
    {
        stepper.call(lmo_stepper_run, objective, steps);
    }
};

START_TEST(any_function_takes_handles_and_gives_its_result)
{
    const lmo::context context;
    context.call(lmo_context_set_threads, 3);
    ck_assert_int_eq(context.call(lmo_context_threads), 3);

    const double x[] = {0, 1}, y[] = {0, 2};
    auto particles = context.create(lmo_particles_create, lmo_view_f64(x, 2, 1));
    const auto mmd = context.create(lmo_objective_create_mmd,
                                    context.create(lmo_kernel_create, LMO_KERNEL_ENERGY, 1.0),
                                    context.create(lmo_particles_create, lmo_view_f64(y, 2, 1)));
    double value = 0;
    mmd.call(lmo_objective_evaluate, particles, &value, lmo_span_none());
    ck_assert_double_eq_tol(value, 0.25, 1e-15);

    const lmo::task match = context.create(lmo_task_create_match, particles, particles);
    match.call(lmo_task_run);
    ck_assert_int_eq(match.call(lmo_task_outcome), LMO_OUTCOME_CONVERGED);
}
END_TEST

START_TEST(a_failure_carries_its_status_and_message)
{
    const descent d;
    assert_fails(LMO_ERROR_ARGUMENT, "bandwidth",
                 [&] { (void)d.context.create(lmo_kernel_create, LMO_KERNEL_GAUSSIAN, -1.0); });
    assert_fails(LMO_ERROR_ARGUMENT, "1.5", [&] { d.stepper.call(lmo_stepper_set_momentum, 1.5); });
    assert_fails(LMO_ERROR_ARGUMENT, "another context",
                 [&] { d.stepper.call(lmo_stepper_run, descent().objective, 1); });
    assert_fails(LMO_ERROR_ARGUMENT, "objective",
                 [&] { d.stepper.call(lmo_stepper_run, lmo::objective(), 1); });
    assert_fails(LMO_ERROR_ARGUMENT, "empty", [] { lmo::stepper().call(lmo_stepper_steps_taken); });
    assert_fails(LMO_ERROR_ARGUMENT, "precision",
                 [&] { lmo::data<float>(lmo_view_f64(&d.x, 1, 1)); });
}
END_TEST

START_TEST(an_exception_reaches_the_caller_and_the_handles_still_work)
{
    descent d;
    d.run(2);
    d.visit = [&](site place) {
        if (place == _i)
            throw surprise{805};
    };
    ck_assert_int_eq(thrown_by<surprise>([&] { d.run(10); }).number, 805);

    /* The monitor runs after its step, which stands. */
    const int taken = _i == MONITOR ? 3 : 2;
    ck_assert_int_eq(d.stepper.call(lmo_stepper_steps_taken), taken);
    ck_assert_double_eq(d.x, 64 >> taken);
    d.visit = [](site) {};
    d.run(6 - taken);
    ck_assert_double_eq(d.x, 1);
}
END_TEST

START_TEST(an_exception_stays_with_its_own_call)
{
    descent d;
    const auto failing = d.context.create_norm([](lmo_view, lmo_span) { throw surprise{7}; });
    double g = 1;
    const lmo_span span = lmo_span_f64(&g, 1, 1);
    const auto provoke = [&] {
        failing.call(lmo_norm_oracle, 0, lmo_view_of(span), span, lmo_span_none());
    };

    d.visit = [&](site) { ck_assert_int_eq(thrown_by<surprise>(provoke).number, 7); };
    d.run(1);
    d.visit = [&](site) { provoke(); };
    ck_assert_int_eq(thrown_by<surprise>([&] { d.run(1); }).number, 7);

    /* A plain C call sees a status, and its exception does not surface later. */
    const auto plain_call = [&] {
        ck_assert_int_eq(
            lmo_norm_oracle(failing.get(), 0, lmo_view_of(span), span, lmo_span_none()),
            LMO_ERROR_CALLBACK);
    };
    plain_call();
    d.visit = [&](site) { plain_call(); };
    d.run(1);
    ck_assert_double_eq(d.x, 16);
}
END_TEST

START_TEST(a_callback_may_return_a_code_or_a_stop)
{
    descent d;
    d.stepper.set_monitor([](const lmo_report *report) { return lmo_report_step(report) > 0; }, 3);
    d.run(100);
    ck_assert_int_eq(d.stepper.call(lmo_stepper_outcome), LMO_OUTCOME_STOPPED);
    ck_assert_double_eq(d.x, 4);

    d.objective = d.context.create_objective([](auto...) { return -3; });
    assert_fails(LMO_ERROR_CALLBACK, "-3", [&] { d.run(1); });
    ck_assert_int_eq(d.context.call(lmo_context_callback_code), -3);
}
END_TEST

START_TEST(a_norm_may_have_a_primal)
{
    const descent d;
    double length = 0;
    const auto measure = [&](const lmo::norm &norm) {
        norm.call(lmo_norm_primal, lmo_view_f64(&d.x, 1, 1), lmo_span_f64(&length, 1, 1));
    };
    measure(d.context.create_norm(
        [](lmo_view, lmo_span) { throw surprise{1}; },
        [](lmo_view in, lmo_span out) { *lmo::data<double>(out) = 2 * *lmo::data<double>(in); }));
    ck_assert_double_eq(length, 128);
    assert_fails(LMO_ERROR_UNSUPPORTED, "primal", [&] { measure(d.norm); });
}
END_TEST

START_TEST(handles_go_in_any_order_and_take_their_lambdas_with_the_last)
{
    std::array<int, 4> order = {0, 1, 2, 3};
    do {
        descent d;
        auto token = std::make_shared<int>();
        const std::weak_ptr<int> watch = token;
        d.stepper.set_monitor([token = std::move(token), move_only = std::make_unique<int>()](
                                  const lmo_report *) mutable { *token = ++*move_only; });
        d.norm = {};
        const std::function<void()> drop[] = {[&] { d.context = {}; }, [&] { d.particles = {}; },
                                              [&] { d.objective = {}; }, [&] { d.stepper = {}; }};
        int runs = 0;
        for (const int next : order) {
            if (d.stepper.get() && d.objective.get()) {
                d.run(1);
                runs++;
            }
            ck_assert(!watch.expired());
            ck_assert_int_eq(*watch.lock(), runs);
            drop[next]();
        }
        ck_assert(watch.expired());
        ck_assert_double_eq(d.x, 64 >> runs);
    } while (std::next_permutation(order.begin(), order.end()));
} // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of a moved capture
END_TEST

START_TEST(a_callback_may_destroy_every_handle)
{
    descent d;
    d.objective = d.context.create_objective([&](auto...) {
        d.context = {};
        d.particles = {};
        d.norm = {};
        d.stepper = {};
        d.objective = {};
        return 9;
    });
    assert_fails(LMO_ERROR_CALLBACK, "9", [&] { d.run(1); });
}
END_TEST

} // namespace

extern "C" void add_tests(TCase *tests)
{
    tcase_add_test(tests, any_function_takes_handles_and_gives_its_result);
    tcase_add_test(tests, a_failure_carries_its_status_and_message);
    tcase_add_loop_test(tests, an_exception_reaches_the_caller_and_the_handles_still_work, 0,
                        SITES);
    tcase_add_test(tests, an_exception_stays_with_its_own_call);
    tcase_add_test(tests, a_callback_may_return_a_code_or_a_stop);
    tcase_add_test(tests, a_norm_may_have_a_primal);
    tcase_add_test(tests, handles_go_in_any_order_and_take_their_lambdas_with_the_last);
    tcase_add_test(tests, a_callback_may_destroy_every_handle);
}
