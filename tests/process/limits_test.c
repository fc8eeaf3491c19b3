/* The limits of a process: a container's quota, address space, and working memory. */
#include "base/quota.h"
#include "faults/ledger.h"
#include "support/harness.h"
#include "support/matrix.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if HAS_POSIX
#include <ftw.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define GROUPS "/proc/self/cgroup"
#define MOUNT "/sys/fs/cgroup"

/* Mock machines with 64 processors and 10¹² bytes, as paths and contents. */
static const struct {
    lmo_quota expected;
    const char *files[5][2];
} machines[] = {
    {{64, 1e12}, {{0}}},
    {{2, 3e8},
     {{GROUPS, "0::/\n"},
      {MOUNT "/cpu.max", "200000 100000\n"},
      {MOUNT "/memory.max", "300000000\n"}}},
    {{64, 1e12},
     {{GROUPS, "0::/\n"}, {MOUNT "/cpu.max", "max 100000\n"}, {MOUNT "/memory.max", "max\n"}}},
    {{1, 1e12}, {{GROUPS, "0::/\n"}, {MOUNT "/cpu.max", "5000 100000\n"}}},
    {{64, 1e12}, {{GROUPS, "0::/\n"}, {MOUNT "/cpu.max", "9900000 100000\n"}}},
    /* The tightest of the ancestors counts, and part of a processor is one more thread. */
    {{3, 2e9},
     {{GROUPS, "0::/pod/job\n"},
      {MOUNT "/pod/cpu.max", "250000 100000\n"},
      {MOUNT "/pod/memory.max", "8000000000\n"},
      {MOUNT "/pod/job/cpu.max", "800000 100000\n"},
      {MOUNT "/pod/job/memory.max", "2000000000\n"}}},
    /* Version 1, with the container's own group mounted as the top. */
    {{4, 5e8},
     {{GROUPS, "5:pids:/docker/a\n4:cpu,cpuacct:/docker/a\n3:memory:/docker/a\n"},
      {MOUNT "/cpu,cpuacct/cpu.cfs_quota_us", "400000\n"},
      {MOUNT "/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
      {MOUNT "/memory/memory.limit_in_bytes", "500000000\n"}}},
    {{64, 1e12},
     {{GROUPS, "4:cpu:/\n3:memory:/\n"},
      {MOUNT "/cpu/cpu.cfs_quota_us", "-1\n"},
      {MOUNT "/cpu/cpu.cfs_period_us", "100000\n"},
      {MOUNT "/memory/memory.limit_in_bytes", "9223372036854771712\n"}}},
    {{64, 1e12}, {{GROUPS, "nonsense\n0::/"}, {MOUNT "/cpu.max", ""}, {MOUNT "/memory.max", "?"}}},
};

static void write_file(const char *root, const char *name, const char *text)
{
    char path[200];
    (void)snprintf(path, sizeof path, "%s%s", root, name);
    for (char *slash = path + strlen(root); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

START_TEST(a_containers_quota_is_read)
{
    char root[] = "quota-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(root));
    for (int k = 0; k < LENGTH_OF(machines->files) && machines[_i].files[k][0]; k++)
        write_file(root, machines[_i].files[k][0], machines[_i].files[k][1]);
    const lmo_quota quota = lmo_read_quota(root, (lmo_quota){64, 1e12});
    ck_assert_int_eq(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    ck_assert_int_eq(quota.processors, machines[_i].expected.processors);
    ck_assert_double_eq(quota.bytes, machines[_i].expected.bytes);
}
END_TEST
#endif

/* The linker sends the library's other files here for the quota. */
lmo_quota mock_quota(void) __asm__("__wrap_lmo_process_quota");
static lmo_quota container = {64, 1e12};

lmo_quota mock_quota(void)
{
    return container;
}

START_TEST(a_context_keeps_within_the_quota)
{
    const lmo_span points = zeros(LMO_F64, 100000, 1);
    lmo_norm *norm = make_lp_norm(2);
    container = (lmo_quota){1, 1e6};
    ASSERT_OK(lmo_context_set_threads(context, 0));
    ck_assert_int_eq(lmo_context_threads(context), 1);
    lmo_particles *particles;
    ASSERT_FAILS(LMO_ERROR_MEMORY, "more than the 0.001 GB",
                 lmo_particles_create(context, lmo_view_of(zeros(LMO_F64, 200000, 1)), &particles));
    /* Each of its working arrays would fit, and together they do not. */
    ASSERT_FAILS(LMO_ERROR_MEMORY, "more than the 0.001 GB",
                 lmo_norm_oracle(norm, 1, lmo_view_of(points), points, lmo_span_none()));
    container = (lmo_quota){64, 1e12};
}
END_TEST

#if HAS_POSIX && !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__
static rlim_t address_space(void)
{
    char text[100] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    ck_assert(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    return strtoul(text, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
}

START_TEST(lapack_without_address_space_fails_and_later_works)
{
    lmo_norm *norm;
    ASSERT_OK(lmo_context_set_threads(context, 1));
    ASSERT_OK(lmo_norm_create_matrix(context, LMO_NORM_SPECTRAL, 200, 200, &norm));
    const lmo_span matrix = normal_matrix(LMO_F64, 1, 40000, 0, 1);
    struct rlimit before;
    ck_assert_int_eq(getrlimit(RLIMIT_AS, &before), 0);
    const struct rlimit tight = {address_space() + (40 << 20), before.rlim_max};
    struct rlimit now;
    ck_assert(setrlimit(RLIMIT_AS, &tight) == 0 && getrlimit(RLIMIT_AS, &now) == 0);
    if (now.rlim_cur == before.rlim_cur) /* qemu accepts the limit, and sets none */
        return;
    ASSERT_FAILS(LMO_ERROR_MEMORY, "that BLAS needs",
                 lmo_norm_oracle(KEEP(norm), 0, lmo_view_of(matrix), matrix, lmo_span_none()));
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &before), 0);
    ASSERT_OK(lmo_norm_oracle(norm, 0, lmo_view_of(matrix), matrix, lmo_span_none()));
}
END_TEST
#endif

static void find_gradient(lmo_objective *objective, const lmo_particles *particles, lmo_span points,
                          int64_t rows)
{
    points.rows = rows;
    ASSERT_OK(lmo_objective_gradient_at(objective, particles, lmo_view_of(points), points));
}

START_TEST(working_memory_stays_near_the_largest_calls)
{
    const lmo_particles *few = make_particles(normal_matrix(LMO_F64, 2, 3, 0, 1), lmo_span_none());
    lmo_objective *mmd = make_discrepancy(make_kernel(LMO_KERNEL_IMQ, 1), few, 0);
    const lmo_span points = zeros(LMO_F64, 400000, 3);
    ledger = (resource_ledger){.is_open = true};
    find_gradient(mmd, few, points, points.rows);
    const int64_t largest = ledger.bytes;
    ck_assert_int_gt(largest, 8 << 20);
    int64_t rows = points.rows;
    for (int call = 0; call < 20; call++) {
        rows -= rows / 10;
        find_gradient(mmd, few, points, rows);
        ck_assert_int_le(ledger.bytes, largest + largest / 8 + (9 << 20));
    }
    /* Calls that fit together, in any order, still allocate nothing. */
    find_gradient(mmd, few, points, 1000);
    ledger.requests = 0;
    find_gradient(mmd, few, points, rows);
    find_gradient(mmd, few, points, 1000);
    close_ledger(LMO_OK);
    ck_assert_int_eq(ledger.requests, 0);
}
END_TEST

void add_tests(TCase *tests)
{
#if HAS_POSIX
    tcase_add_loop_test(tests, a_containers_quota_is_read, 0, LENGTH_OF(machines));
#endif
    tcase_add_test(tests, a_context_keeps_within_the_quota);
#if HAS_POSIX && !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__
    tcase_add_test(tests, lapack_without_address_space_fails_and_later_works);
#endif
    tcase_add_test(tests, working_memory_stays_near_the_largest_calls);
}
