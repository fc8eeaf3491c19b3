#include "support/harness.h"
#include "support/matrix.h"
#include "support/potential.h"
#include "support/scenario.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#if HAS_POSIX
#include <glob.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

typedef struct bytes {
    unsigned char *data;
    int64_t size;
} bytes;

static bytes save(const lmo_stepper *stepper)
{
    const int64_t size = lmo_stepper_checkpoint_size(stepper);
    const bytes saved = {test_allocate(size + 1, 1), size};
    ASSERT_OK(lmo_stepper_save(stepper, saved.data, size));
    return saved;
}

static void assert_state_is(const lmo_stepper *stepper, bytes expected)
{
    const bytes actual = save(stepper);
    ck_assert_int_eq(actual.size, expected.size);
    ck_assert(memcmp(actual.data, expected.data, (size_t)actual.size) == 0);
}

/* CRC-64/XZ, a bit at a time. */
static uint64_t crc(const unsigned char *data, int64_t size)
{
    uint64_t remainder = UINT64_MAX;
    for (int64_t i = 0; i < 8 * size; i++)
        remainder = remainder >> 1 ^
                    ((remainder ^ (uint64_t)(data[i / 8] >> i % 8)) & 1) * 0xc96c5795d7870f42U;
    return ~remainder;
}

static void put_word(unsigned char *place, uint64_t word)
{
    word = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word : __builtin_bswap64(word);
    memcpy(place, &word, sizeof word);
}

static uint64_t bits_of(double number)
{
    uint64_t word;
    memcpy(&word, &number, sizeof word);
    return word;
}

/* Changes a word, counted from the first element of a section or else from the start, and makes the
 * checksum fit. The layout is that of docs/formats.md. */
static void forge(bytes saved, const char *tag, int64_t index, uint64_t word)
{
    unsigned char *place = saved.data;
    while (tag && strncmp((char *)place, tag, 8) != 0) {
        place += 8;
        ck_assert(place < saved.data + saved.size);
    }
    put_word(place + 8 * (tag ? 4 + index : index), word);
    put_word(saved.data + saved.size - 8, crc(saved.data, saved.size - 8));
}

static lmo_stepper *small_stepper(lmo_dtype dtype, int64_t count, int64_t dimension, double p)
{
    lmo_stepper *stepper = make_stepper(
        wrap_particles(normal_matrix(dtype, count, dimension, 0, 1)), make_lp_norm(p), 1, 0.25);
    ASSERT_OK(lmo_stepper_set_momentum(stepper, 0.5));
    ASSERT_OK(lmo_stepper_set_adaptive(stepper, LMO_ADAPTIVE_PER_PARTICLE, 2));
    return stepper;
}

static lmo_stepper *usual_stepper(void)
{
    return small_stepper(LMO_F64, 3, 2, 2);
}

START_TEST(a_resumed_run_has_the_bits_of_an_unbroken_one)
{
    const int index = _i / 2;
    const lmo_dtype dtype = _i % 2 ? LMO_F32 : LMO_F64;
    const start first = scenario_start(index, dtype);
    lmo_particles *particles = make_particles(first.positions, first.weights);
    const scenario unbroken = make_scenario(index, dtype, particles);
    bytes saved[3];
    for (int part = 0; part < 3; part++) {
        saved[part] = save(unbroken.stepper);
        ASSERT_OK(lmo_stepper_run(unbroken.stepper, unbroken.objective,
                                  part == 0   ? 3
                                  : part == 1 ? 37
                                              : 60));
    }
    ck_assert_int_eq(lmo_objective_method(unbroken.objective), unbroken.method);
    ASSERT_OK(lmo_particles_read(particles, first.positions));

    for (int part = 0; part < 3; part++) {
        /* Other positions, weights and seed: the checkpoint must supply all three. */
        const lmo_span positions =
            normal_matrix(dtype, first.positions.rows, first.positions.cols, 9, 3);
        const scenario resumed = make_scenario(index, dtype, wrap_particles(positions));
        ASSERT_OK(lmo_stepper_set_seed(resumed.stepper, 5));
        ASSERT_OK(lmo_stepper_load(resumed.stepper, saved[part].data, saved[part].size));
        ASSERT_OK(lmo_stepper_run(resumed.stepper, resumed.objective,
                                  100 - lmo_stepper_steps_taken(resumed.stepper)));
        ck_assert(same_bits(positions, first.positions));
        assert_state_is(resumed.stepper, save(unbroken.stepper));
    }
}
END_TEST

static void assert_refused(lmo_stepper *stepper, bytes saved, lmo_status status, const char *words)
{
    const bytes before = save(stepper);
    ASSERT_FAILS(status, words, lmo_stepper_load(stepper, saved.data, saved.size));
    assert_state_is(stepper, before);
}

START_TEST(another_shape_or_setting_is_refused_with_the_difference)
{
    const bytes saved = save(usual_stepper());
    const lmo_status refused = LMO_ERROR_ARGUMENT;
    assert_refused(small_stepper(LMO_F64, 4, 2, 2), saved, refused,
                   "particles is 3 in the checkpoint and 4 here");
    assert_refused(small_stepper(LMO_F64, 3, 1, 2), saved, refused,
                   "dimension is 2 in the checkpoint and 1 here");
    assert_refused(small_stepper(LMO_F32, 3, 2, 2), saved, refused,
                   "is 64 in the checkpoint and 32 here");
    assert_refused(small_stepper(LMO_F64, 3, 2, 3), saved, refused, "the norm");
    static const struct {
        lmo_status (*set)(lmo_stepper *, double);
        double value;
        const char *words;
    } changes[] = {
        {lmo_stepper_set_step_size, 0.25 + 0x1p-54,
         "step size is 0.25 in the checkpoint and 0.25000000000000006"},
        {lmo_stepper_set_momentum, 0, "momentum is 0.5 in the checkpoint and 0 here"},
        {lmo_stepper_set_temperature, 1, "temperature"},
        {lmo_stepper_set_injection, 1, "injected noise"},
        {lmo_stepper_set_weight_decay, 1, "weight decay"},
    };
    for (size_t c = 0; c < sizeof changes / sizeof *changes; c++) {
        lmo_stepper *stepper = usual_stepper();
        ASSERT_OK(changes[c].set(stepper, changes[c].value));
        assert_refused(stepper, saved, refused, changes[c].words);
    }
    lmo_stepper *stepper = usual_stepper();
    ASSERT_OK(lmo_stepper_set_bounds(stepper, lmo_view_of(zeros(LMO_F64, 1, 2)), lmo_view_none()));
    assert_refused(stepper, saved, refused, "bounds");
    ASSERT_OK(lmo_stepper_set_annealing(stepper, 1));
    assert_refused(stepper, saved, refused, "annealing");
    ASSERT_OK(lmo_stepper_set_adaptive(stepper, LMO_ADAPTIVE_GLOBAL, 2));
    assert_refused(stepper, saved, refused,
                   "adaptive rule is per particle in the checkpoint and global here");
    ASSERT_OK(lmo_stepper_set_nesterov(stepper, 1));
    assert_refused(stepper, saved, refused, "Nesterov");
    ASSERT_OK(lmo_stepper_set_schedule(stepper, LMO_SETTING_STEP_SIZE, LMO_SCHEDULE_LINEAR, 0, 9));
    assert_refused(stepper, saved, refused, "schedule");
    ASSERT_FAILS(refused, "capacity",
                 lmo_stepper_save(usual_stepper(), saved.data, saved.size - 1));
}
END_TEST

START_TEST(every_damaged_byte_and_wrong_length_is_refused)
{
    lmo_stepper *stepper = usual_stepper();
    const bytes saved = save(usual_stepper());
    for (int64_t i = 0; i < saved.size; i++) {
        const unsigned char flip = (unsigned char)(1 << i % 8);
        saved.data[i] ^= flip;
        assert_refused(stepper, saved, LMO_ERROR_FORMAT, "checkpoint");
        saved.data[i] ^= flip;
        assert_refused(stepper, (bytes){saved.data, i}, LMO_ERROR_FORMAT, "checkpoint");
    }
    assert_refused(stepper, (bytes){saved.data, saved.size + 1}, LMO_ERROR_FORMAT, "header says");
    ASSERT_OK(lmo_stepper_load(stepper, saved.data, saved.size));
}
END_TEST

static lmo_stepper *automatic_stepper(int64_t steps)
{
    lmo_particles *particles = wrap_particles(normal_matrix(LMO_F64, 3, 2, 0, 1));
    lmo_stepper *stepper;
    ASSERT_OK(lmo_stepper_create_auto(
        context, particles, make_discrepancy(make_kernel(LMO_KERNEL_ENERGY, 1), particles, 0),
        steps, &stepper));
    return KEEP(stepper);
}

START_TEST(right_checksums_do_not_excuse_impossible_contents)
{
    const struct {
        const char *tag;
        int64_t index;
        uint64_t word;
        const char *words;
        bool is_automatic;
    } forgeries[] = {
        {NULL, 1, 3, "newer", false},
        {NULL, 1, 1, "checkpoint", false},
        {NULL, 2, UINT64_MAX / 2, "header says", false},
        {"progress", 1, UINT64_MAX, "no run can reach", false},
        {"progress", 2, bits_of(NAN), "no run can reach", false},
        {"progress", 3, bits_of(0), "no run can reach", false},
        {"state", 0, bits_of(INFINITY), "state of the objective", false},
        {"phases", 0, 1, "no run can reach", true},
        {"phases", 1, 9, "no run can reach", true},
        {"phases", 1, UINT64_C(1) << 32, "no run can reach", true},
        {"phases", 4, bits_of(-1), "no run can reach", true},
        {"plan", 1, bits_of(0), "no run can reach", true},
        {"points", 3, bits_of(NAN), "positions has a NaN in row 1", false},
        {"points", -4, 0, "\"points\" is missing", false},
        {"points", -3, 2, "no section can start", false},
        {"points", -2, UINT64_C(1) << 62, "no section can start", false},
        {"weights", 0, bits_of(-0.5), "impossible weight", false},
        {"weights", 0, bits_of(0.5), "do not sum to 1", false},
        {"momentum", 0, bits_of(INFINITY), "momentum", false},
        {"rule", 2, bits_of(0), "or S in row 2", false},
    };
    for (size_t f = 0; f < sizeof forgeries / sizeof *forgeries; f++) {
        lmo_stepper *stepper = forgeries[f].is_automatic ? automatic_stepper(9) : usual_stepper();
        const bytes saved = save(stepper);
        forge(saved, forgeries[f].tag, forgeries[f].index, forgeries[f].word);
        assert_refused(stepper, saved, LMO_ERROR_FORMAT, forgeries[f].words);
    }
    lmo_stepper *stepper = usual_stepper();
    bytes shorter = save(stepper);
    shorter.size -= 8;
    forge(shorter, NULL, 2, (uint64_t)shorter.size);
    assert_refused(stepper, shorter, LMO_ERROR_FORMAT, "no section can start");

    const bytes signed_zero = save(stepper);
    forge(signed_zero, "settings", 20, bits_of(-0.0));
    assert_refused(stepper, signed_zero, LMO_ERROR_ARGUMENT, "decay is -0");

    const bytes later = save(stepper);
    forge(later, "progress", 1, 12345);
    ASSERT_OK(lmo_stepper_load(stepper, later.data, later.size));
    ck_assert_int_eq(lmo_stepper_steps_taken(stepper), 12345);
}
END_TEST

START_TEST(a_derived_momentum_is_restored_and_a_given_one_compared)
{
    lmo_stepper *first = automatic_stepper(9), *second = automatic_stepper(9);
    ASSERT_OK(lmo_stepper_set_momentum(first, 0.75));
    const bytes saved = save(first);
    ASSERT_OK(lmo_stepper_load(second, saved.data, saved.size));
    assert_state_is(second, saved);
    ASSERT_OK(lmo_stepper_set_momentum(second, 0.5));
    assert_refused(second, saved, LMO_ERROR_ARGUMENT, "momentum is 0.75");
}
END_TEST

#if HAS_POSIX
static char *folder;

static void advance(lmo_stepper *stepper, int64_t steps)
{
    ASSERT_OK(lmo_stepper_run(stepper, make_callback(quadratic, NULL), steps));
}

static void enter_new_folder(void)
{
    folder = strdup(P_tmpdir "/lmo-checkpoint-XXXXXX");
    ck_assert(folder && mkdtemp(folder) && chdir(folder) == 0);
}

/* Returns the number of files that were there. */
static size_t remove_folder(void)
{
    glob_t names = {0};
    glob("*", 0, NULL, &names);
    const size_t count = names.gl_pathc;
    for (size_t i = 0; i < count; i++)
        unlink(names.gl_pathv[i]);
    globfree(&names);
    ck_assert(chdir("/") == 0 && rmdir(folder) == 0);
    free(folder);
    return count;
}

static void assert_file_holds(const char *path, bytes expected)
{
    lmo_stepper *reader = usual_stepper();
    ASSERT_OK(lmo_stepper_load_file(reader, path));
    assert_state_is(reader, expected);
}

START_TEST(a_file_is_replaced_whole_and_keeps_its_link_and_mode)
{
    enter_new_folder();
    lmo_stepper *stepper = usual_stepper();
    ASSERT_OK(lmo_stepper_save_file(stepper, "run"));
    ck_assert(chmod("run", 0600) == 0 && symlink("run", "link") == 0 && mkfifo("pipe", 0600) == 0);
    advance(stepper, 4);
    ASSERT_OK(lmo_stepper_save_file(stepper, "link"));
    assert_file_holds("run", save(stepper));
    struct stat facts;
    ck_assert(stat("run", &facts) == 0 && (facts.st_mode & 0777) == 0600);

    ASSERT_FAILS(LMO_ERROR_IO, "write pipe: it is not a regular file",
                 lmo_stepper_save_file(stepper, "pipe"));
    ASSERT_FAILS(LMO_ERROR_IO, "read pipe: it is not a regular file",
                 lmo_stepper_load_file(stepper, "pipe"));
    ASSERT_FAILS(LMO_ERROR_IO, "no/run: No such file", lmo_stepper_save_file(stepper, "no/run"));
    ASSERT_FAILS(LMO_ERROR_IO, "none: No such file", lmo_stepper_load_file(stepper, "none"));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "run: the number of particles is 3",
                 lmo_stepper_load_file(small_stepper(LMO_F64, 1, 2, 2), "run"));
    ck_assert(truncate("run", (off_t)1 << 40) == 0);
    ASSERT_FAILS(LMO_ERROR_FORMAT, "header says", lmo_stepper_load_file(stepper, "run"));
    ck_assert_uint_eq(remove_folder(), 3);
}
END_TEST

/* A limit on the size of files stops a write midway: with an error, as a full disk does, or by
 * killing the process. */
START_TEST(a_full_disk_or_a_kill_leaves_the_earlier_checkpoint)
{
    const bool is_killed = _i == 1;
    enter_new_folder();
    lmo_stepper *stepper = usual_stepper();
    const bytes earlier = save(stepper);
    ASSERT_OK(lmo_stepper_save_file(stepper, "run"));
    advance(stepper, 4);
    const pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGXFSZ, is_killed ? SIG_DFL : SIG_IGN);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){500, 500});
        _exit((int)lmo_stepper_save_file(stepper, "run"));
    }
    int ending;
    ck_assert(waitpid(child, &ending, 0) == child);
    ck_assert(is_killed ? WIFSIGNALED(ending) && WTERMSIG(ending) == SIGXFSZ
                        : WIFEXITED(ending) && WEXITSTATUS(ending) == LMO_ERROR_IO);
    assert_file_holds("run", earlier);
    ASSERT_OK(lmo_stepper_save_file(stepper, "run"));
    assert_file_holds("run", save(stepper));
    ck_assert_uint_eq(remove_folder(), is_killed ? 2 : 1);
}
END_TEST
#endif

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_resumed_run_has_the_bits_of_an_unbroken_one, 0,
                        2 * SCENARIO_COUNT);
    tcase_add_test(tests, another_shape_or_setting_is_refused_with_the_difference);
    tcase_add_test(tests, every_damaged_byte_and_wrong_length_is_refused);
    tcase_add_test(tests, right_checksums_do_not_excuse_impossible_contents);
    tcase_add_test(tests, a_derived_momentum_is_restored_and_a_given_one_compared);
#if HAS_POSIX
    tcase_add_test(tests, a_file_is_replaced_whole_and_keeps_its_link_and_mode);
    tcase_add_loop_test(tests, a_full_disk_or_a_kill_leaves_the_earlier_checkpoint, 0, 2);
#endif
}
