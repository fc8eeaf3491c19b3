#include "base/error.h"

#include "base/context.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *lmo_status_name(lmo_status status)
{
    static const char *const names[] = {
        [LMO_OK] = "success",
        [LMO_ERROR_ARGUMENT] = "invalid argument",
        [LMO_ERROR_MEMORY] = "out of memory",
        [LMO_ERROR_NUMERICAL] = "numerical failure",
        [LMO_ERROR_CALLBACK] = "a callback failed",
        [LMO_ERROR_UNSUPPORTED] = "not supported",
        [LMO_ERROR_FORMAT] = "invalid format",
        [LMO_ERROR_IO] = "input or output failed",
        [LMO_ERROR_INTERRUPTED] = "interrupted",
        [LMO_ERROR_DEVICE] = "the device failed",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}

void lmo_set_message(lmo_context *context, const char *format, ...)
{
    char message[sizeof context->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(context->message, message, strlen(message) + 1);
}

lmo_status lmo_fail_callback(lmo_context *context, const char *name, int code)
{
    context->callback_code = code;
    return LMO_FAIL(context, LMO_ERROR_CALLBACK, "the %s callback returned %d", name, code);
}

lmo_status lmo_check_positive(lmo_context *context, double value, const char *name)
{
    if (value > 0 && isfinite(value))
        return LMO_OK;
    return LMO_REFUSE(context, "%s is %g; it must be positive and finite", name, value);
}

lmo_status lmo_check_not_negative(lmo_context *context, double value, const char *name)
{
    if (value >= 0 && isfinite(value))
        return LMO_OK;
    return LMO_REFUSE(context, "%s is %g; it must be finite and not negative", name, value);
}

lmo_status lmo_check_range(lmo_context *context, int64_t value, int64_t least, int64_t most,
                           const char *name)
{
    if (value >= least && value <= most)
        return LMO_OK;
    if (most == INT64_MAX)
        return LMO_REFUSE(context, "%s is %" PRId64 "; it must be at least %" PRId64, name, value,
                          least);
    return LMO_REFUSE(context, "%s is %" PRId64 "; it must be from %" PRId64 " to %" PRId64, name,
                      value, least, most);
}

lmo_status lmo_check_choice(lmo_context *context, int32_t value, const char *name,
                            const int32_t *choices, size_t count, const char *choice_names)
{
    for (size_t i = 0; i < count; i++)
        if (value == choices[i])
            return LMO_OK;
    return LMO_REFUSE(context, "%s is %d; it must be one of %s", name, value, choice_names);
}
