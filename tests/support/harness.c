#include "harness.h"

#include "matrix.h"

#include <stdlib.h>
#include <string.h>

typedef struct kept {
    struct kept *next;
    void (*destroy)(void *);
    void *object;
} kept;

lmo_context *context;
static kept *kept_objects;

void assert_status(lmo_status actual, lmo_status expected, const char *words, const char *call,
                   const char *file, int line)
{
    const char *message = lmo_context_message(context);
    /* Check's own assertions write to a file even when they pass, which is slow in a loop. */
    if (actual != expected)
        ck_abort_msg("%s:%d: %s gave \"%s\" (%s), not \"%s\"", file, line, call,
                     lmo_status_name(actual), message, lmo_status_name(expected));
    if (words[0] != 0 && !strstr(message, words))
        ck_abort_msg("%s:%d: \"%s\" lacks \"%s\"", file, line, message, words);
}

static void *keep(void *object, void (*destroy)(void *))
{
    kept *entry = malloc(sizeof *entry);
    if (!entry || !object)
        abort();
    *entry = (kept){kept_objects, destroy, object};
    kept_objects = entry;
    return object;
}

#define DEFINE_KEEP(noun)                       \
    static void destroy_##noun(void *handle)    \
    {                                           \
        lmo_##noun##_destroy(handle);           \
    }                                           \
    lmo_##noun *keep_##noun(lmo_##noun *handle) \
    {                                           \
        return keep(handle, destroy_##noun);    \
    }

DEFINE_KEEP(particles)
DEFINE_KEEP(kernel)
DEFINE_KEEP(norm)
DEFINE_KEEP(objective)
DEFINE_KEEP(stepper)
DEFINE_KEEP(task)
DEFINE_KEEP(table)
DEFINE_KEEP(map)
DEFINE_KEEP(model)

void *test_allocate(int64_t count, size_t size)
{
    return keep(calloc(count > 0 ? (size_t)count : 1, size), free);
}

static int widest_isa(void)
{
    lmo_context *probe;
    if (lmo_context_create(&probe) != LMO_OK)
        abort();
    const lmo_isa isa = lmo_context_isa(probe);
    lmo_context_destroy(probe);
    return (int)isa;
}

/* The instruction sets share all code that deals with threads, and ThreadSanitizer is slowest on
 * the narrow ones. */
static int narrowest_isa(void)
{
#ifdef WIDEST_ISA_ONLY
    return widest_isa();
#else
    return LMO_ISA_PORTABLE;
#endif
}

int variant_count(void)
{
    return 2 * (widest_isa() - narrowest_isa() + 1);
}

lmo_dtype use_variant(int index)
{
    const lmo_isa isa = (lmo_isa)(narrowest_isa() + index / 2);
    ASSERT_OK(lmo_context_set_isa_limit(context, isa));
    ck_assert_int_eq(lmo_context_isa(context), isa);
    return index % 2 == 0 ? LMO_F64 : LMO_F32;
}

static void set_up(void)
{
    ck_assert_int_eq(lmo_context_create(&context), LMO_OK);
    seed_random(1);
}

static void tear_down(void)
{
    while (kept_objects) {
        kept *entry = kept_objects;
        kept_objects = entry->next;
        entry->destroy(entry->object);
        free(entry);
    }
    lmo_context_destroy(context);
    context = NULL;
}

int main(void)
{
    TCase *tests = tcase_create("tests");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_timeout(tests, 300); /* it catches hangs; no test is timed */
    add_tests(tests);
    Suite *suite = suite_create("lmo");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
