/* The context's settings, and results that depend on neither its threads nor other contexts. */
#include "support/discrepancy_reference.h"
#include "support/harness.h"
#include "support/matrix.h"

#include <pthread.h>
#include <stdlib.h>
#if HAS_POSIX
#include <sys/wait.h>
#include <unistd.h>
#endif

START_TEST(the_thread_count_is_kept_and_reset)
{
    const int32_t usual = lmo_context_threads(context);
#if HAS_POSIX
    ck_assert(usual >= 1 && usual <= sysconf(_SC_NPROCESSORS_ONLN));
#else
    ck_assert(usual >= 1 && usual <= pthread_num_processors_np());
#endif
    ASSERT_OK(lmo_context_set_threads(context, 1024));
    ck_assert_int_eq(lmo_context_threads(context), 1024);
    ASSERT_OK(lmo_context_set_threads(context, 0));
    ck_assert_int_eq(lmo_context_threads(context), usual);
}
END_TEST

START_TEST(the_environment_limits_the_default_thread_count)
{
    static const char *const values[] = {"1", " 1,4", "99999999999999999999", "0", "-1", "", "all"};
    unsetenv("OMP_NUM_THREADS");
    ASSERT_OK(lmo_context_set_threads(context, 0));
    const int32_t usual = lmo_context_threads(context);
    for (int k = 0; k < LENGTH_OF(values); k++) {
        setenv("OMP_NUM_THREADS", values[k], 1);
        ASSERT_OK(lmo_context_set_threads(context, 0));
        ck_assert_int_eq(lmo_context_threads(context), k < 2 ? 1 : usual);
        ASSERT_OK(lmo_context_set_threads(context, 3));
        ck_assert_int_eq(lmo_context_threads(context), 3);
    }
    unsetenv("OMP_NUM_THREADS");
}
END_TEST

START_TEST(the_instruction_set_is_the_widest_under_the_limit)
{
    static const char *const names[] = {"unknown", "portable", "avx2", "avx512"};
    lmo_isa widest = LMO_ISA_PORTABLE;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        widest = __builtin_cpu_supports("avx512vl") ? LMO_ISA_AVX512 : LMO_ISA_AVX2;
#endif
    ck_assert_int_eq(lmo_context_isa(context), widest);
    for (lmo_isa limit = LMO_ISA_PORTABLE; limit <= LMO_ISA_AVX512; limit++) {
        ASSERT_OK(lmo_context_set_isa_limit(context, limit));
        ck_assert_int_eq(lmo_context_isa(context), limit < widest ? limit : widest);
    }
    for (int isa = 0; isa < LENGTH_OF(names); isa++)
        ck_assert_str_eq(lmo_isa_name((lmo_isa)isa), names[isa]);
}
END_TEST

START_TEST(each_status_has_its_own_name)
{
    for (lmo_status one = LMO_OK; one <= LMO_ERROR_DEVICE; one++)
        for (lmo_status other = one + 1; other <= LMO_ERROR_DEVICE + 1; other++)
            ck_assert_str_ne(lmo_status_name(one), lmo_status_name(other));
}
END_TEST

/* Four automatic steps pass through both phases. It asserts nothing, as Check serves one thread. */
static lmo_status flow_in(lmo_context *own, const discrepancy *problem)
{
    lmo_particles *particles = NULL;
    lmo_particles *target = NULL;
    lmo_kernel *kernel = NULL;
    lmo_objective *objective = NULL;
    lmo_stepper *stepper = NULL;
    const bool failed =
        lmo_particles_wrap(own, problem->x, &particles) ||
        lmo_particles_create(own, lmo_view_of(problem->y), &target) ||
        lmo_kernel_create(own, problem->kind, problem->bandwidth, &kernel) ||
        (problem->lambda > 0
             ? lmo_objective_create_drmmd(own, kernel, target, problem->lambda, &objective)
             : lmo_objective_create_mmd(own, kernel, target, &objective)) ||
        lmo_stepper_create_auto(own, particles, objective, 4, &stepper) ||
        lmo_stepper_run(stepper, objective, 4);
    lmo_stepper_destroy(stepper);
    lmo_objective_destroy(objective);
    lmo_kernel_destroy(kernel);
    lmo_particles_destroy(target);
    lmo_particles_destroy(particles);
    return failed ? LMO_ERROR_ARGUMENT : LMO_OK;
}

static const struct {
    lmo_kernel_kind kind;
    double lambda;
    int64_t n, m, d;
} shapes[] = {
    {LMO_KERNEL_GAUSSIAN, 0.01, 333, 150, 2},
    {LMO_KERNEL_ENERGY, 0, 1300, 70, 3},
    {LMO_KERNEL_MATERN52, 0.01, 270, 90, 20},
    {LMO_KERNEL_IMQ, 0, 5, 3000, 1},
};

static discrepancy problem_of_shape(lmo_dtype dtype, int index)
{
    discrepancy problem = {shapes[index].kind, 2, .lambda = shapes[index].lambda};
    problem.x = normal_matrix(dtype, shapes[index].n, shapes[index].d, 0, 1);
    problem.y = normal_matrix(dtype, shapes[index].m, shapes[index].d, 1, 1);
    return problem;
}

START_TEST(any_number_of_threads_gives_the_same_bits)
{
    static const int32_t counts[] = {1, 2, 3, 7};
    const lmo_dtype dtype = use_variant(_i / LENGTH_OF(shapes));
    const discrepancy start = problem_of_shape(dtype, _i % LENGTH_OF(shapes));
    answer results[LENGTH_OF(counts)];
    for (int k = 0; k < LENGTH_OF(counts); k++) {
        const discrepancy problem = discrepancy_as(dtype, start);
        ASSERT_OK(lmo_context_set_threads(context, counts[k]));
        ASSERT_OK(flow_in(context, &problem));
        lmo_objective *objective = objective_of(problem);
        const lmo_particles *particles = wrap_particles(problem.x);
        results[k] = (answer){value_at(objective, particles), zeros(dtype, problem.x.rows, 1),
                              copy_as(dtype, problem.x)};
        ASSERT_OK(lmo_objective_witness(objective, particles, lmo_view_of(start.x),
                                        results[k].witness, results[k].gradient));
        ck_assert(results[k].value == results[0].value);
        ck_assert(same_bits(results[k].witness, results[0].witness));
        ck_assert(same_bits(results[k].gradient, results[0].gradient));
    }
}
END_TEST

static void *flow_in_a_new_context(void *problem)
{
    lmo_context *own = NULL;
    const bool failed =
        lmo_context_create(&own) || lmo_context_set_threads(own, 3) || flow_in(own, problem);
    lmo_context_destroy(own);
    return failed ? NULL : problem;
}

START_TEST(separate_contexts_work_at_the_same_time)
{
    enum {
        CALLERS = 2 * LENGTH_OF(shapes)
    };
    discrepancy together[CALLERS];
    discrepancy alone[CALLERS];
    pthread_t callers[CALLERS];
    for (int k = 0; k < CALLERS; k++) {
        together[k] = problem_of_shape(LMO_F64, k / 2);
        alone[k] = discrepancy_as(LMO_F64, together[k]);
        ASSERT_OK(flow_in(context, &alone[k]));
    }
    for (int k = 0; k < CALLERS; k++)
        ck_assert_int_eq(pthread_create(&callers[k], NULL, flow_in_a_new_context, &together[k]), 0);
    for (int k = 0; k < CALLERS; k++) {
        void *result;
        ck_assert_int_eq(pthread_join(callers[k], &result), 0);
        ck_assert(result && same_bits(together[k].x, alone[k].x));
    }
}
END_TEST

#if HAS_POSIX
START_TEST(a_run_goes_on_in_both_halves_of_a_fork)
{
    ASSERT_OK(lmo_context_set_threads(context, 3));
    const discrepancy problem = problem_of_shape(LMO_F64, 0);
    const lmo_span expected = copy_as(LMO_F64, problem.x);
    lmo_objective *objective = objective_of(problem);
    lmo_objective *unfactored = objective_of(problem);
    lmo_stepper *stepper = make_stepper(wrap_particles(problem.x), make_lp_norm(2), 0, 0.1);
    ASSERT_OK(lmo_stepper_run(make_stepper(wrap_particles(expected), make_lp_norm(2), 0, 0.1),
                              objective, 3));
    ASSERT_OK(lmo_stepper_run(stepper, objective, 1));
    if (_i == 1)
        usleep(20000); /* so that the threads are asleep */

    const pid_t child = fork();
    ck_assert(child >= 0);
#ifdef __SANITIZE_THREAD__
    /* The sanitizer cannot follow a thread that is started after such a fork. */
    if (child == 0 && lmo_context_set_threads(context, 1))
        _exit(1);
#endif
    const bool failed = lmo_stepper_run(stepper, objective, 1) ||
                        lmo_stepper_run(stepper, unfactored, 1) ||
                        !same_bits(problem.x, expected) || lmo_context_set_threads(context, 2);
    if (child == 0)
        _exit(failed);
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    ck_assert(!failed);
}
END_TEST
#endif

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_thread_count_is_kept_and_reset);
    tcase_add_test(tests, the_environment_limits_the_default_thread_count);
    tcase_add_test(tests, the_instruction_set_is_the_widest_under_the_limit);
    tcase_add_test(tests, each_status_has_its_own_name);
    tcase_add_loop_test(tests, any_number_of_threads_gives_the_same_bits, 0,
                        variant_count() * LENGTH_OF(shapes));
    tcase_add_test(tests, separate_contexts_work_at_the_same_time);
#if HAS_POSIX
    if (!getenv("QEMU_CPU")) /* qemu 7 itself aborts at a thread that starts after such a fork */
        tcase_add_loop_test(tests, a_run_goes_on_in_both_halves_of_a_fork, 0, 2);
#endif
}
