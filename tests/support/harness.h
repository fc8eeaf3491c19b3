/* What every suite shares: main(), a fresh context for each test, and assertions on statuses. */
#ifndef LMO_TESTS_HARNESS_H
#define LMO_TESTS_HARNESS_H

#include "system.h"

#include <check.h>
#include <lmo/lmo.h>

/* Each suite defines this, to add its tests. */
void add_tests(TCase *tests);

extern lmo_context *context;

#define LENGTH_OF(array) (int)(sizeof(array) / sizeof *(array))

#define ASSERT_OK(call) assert_status(call, LMO_OK, "", #call, __FILE__, __LINE__)
/* The call fails with `status`, and its message holds `words`. */
#define ASSERT_FAILS(status, words, call) \
    assert_status(call, status, words, #call, __FILE__, __LINE__)

void assert_status(lmo_status actual, lmo_status expected, const char *words, const char *call,
                   const char *file, int line);

/* Destroys a handle when the test ends, and returns it. */
#define KEEP(handle)                         \
    _Generic(handle, lmo_particles *         \
             : keep_particles, lmo_kernel *  \
             : keep_kernel, lmo_norm *       \
             : keep_norm, lmo_objective *    \
             : keep_objective, lmo_stepper * \
             : keep_stepper, lmo_task *      \
             : keep_task, lmo_table *        \
             : keep_table, lmo_map *         \
             : keep_map, lmo_model *         \
             : keep_model)(handle)

lmo_particles *keep_particles(lmo_particles *handle);
lmo_kernel *keep_kernel(lmo_kernel *handle);
lmo_norm *keep_norm(lmo_norm *handle);
lmo_objective *keep_objective(lmo_objective *handle);
lmo_stepper *keep_stepper(lmo_stepper *handle);
lmo_task *keep_task(lmo_task *handle);
lmo_table *keep_table(lmo_table *handle);
lmo_map *keep_map(lmo_map *handle);
lmo_model *keep_model(lmo_model *handle);

/* Zeroed memory that is freed when the test ends. */
void *test_allocate(int64_t count, size_t size);

/* A variant is a precision with an instruction set that this processor has. A loop test over
 * [0, variant_count()) calls use_variant(_i), which sets up the context and gives the precision. */
int variant_count(void);
lmo_dtype use_variant(int index);

#endif
