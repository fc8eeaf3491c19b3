/* Reporting failures, and the checks that every public function makes on its scalars. */
#ifndef LMO_BASE_ERROR_H
#define LMO_BASE_ERROR_H

#include "base/system.h"

#include <lmo/context.h>
#include <stddef.h>

/* Returns from the calling function if `call` fails. */
#define LMO_TRY(call)                        \
    do {                                     \
        const lmo_status lmo_tried = (call); \
        if (lmo_tried != LMO_OK)             \
            return lmo_tried;                \
    } while (0)

/* Records a message and evaluates to `status`. A message names the argument and its value. */
#define LMO_FAIL(context, status, ...) (lmo_set_message(context, __VA_ARGS__), (status))
#define LMO_REFUSE(context, ...) LMO_FAIL(context, LMO_ERROR_ARGUMENT, __VA_ARGS__)

/* The arguments may include the present message, to say more about it. */
LMO_PRINTF_LIKE void lmo_set_message(lmo_context *context, const char *format, ...);

/* Records the non-zero `code` of the user's callback `name`, and returns LMO_ERROR_CALLBACK. */
lmo_status lmo_fail_callback(lmo_context *context, const char *name, int code);

static inline lmo_status lmo_check_pointer(lmo_context *context, const void *pointer,
                                           const char *name)
{
    return pointer ? LMO_OK : LMO_REFUSE(context, "%s is NULL", name);
}

/* These two refuse infinity and NaN as well. */
lmo_status lmo_check_positive(lmo_context *context, double value, const char *name);
lmo_status lmo_check_not_negative(lmo_context *context, double value, const char *name);

/* For counts and flags. Both ends are allowed. */
lmo_status lmo_check_range(lmo_context *context, int64_t value, int64_t least, int64_t most,
                           const char *name);

/* For enums: checks that `value` is one of the constants that follow, and otherwise names them. */
#define LMO_CHECK_CHOICE(context, value, name, ...)                                   \
    lmo_check_choice(context, (int32_t)(value), name, (const int32_t[]){__VA_ARGS__}, \
                     sizeof(const int32_t[]){__VA_ARGS__} / sizeof(int32_t), #__VA_ARGS__)

lmo_status lmo_check_choice(lmo_context *context, int32_t value, const char *name,
                            const int32_t *choices, size_t count, const char *choice_names);

#endif
