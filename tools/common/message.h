/* What the program says: notes as it works, and the one message of a failure. */
#ifndef TOOLS_MESSAGE_H
#define TOOLS_MESSAGE_H

#include <lmo/context.h>
#include <stdbool.h>

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

/* A function that can fail returns false, after recording why. */
#define FAIL(...) (set_failure(__VA_ARGS__), false)
#define TRY(call)         \
    do {                  \
        if (!(call))      \
            return false; \
    } while (0)

/* The arguments may include failure(), to say more about it. */
PRINTF_LIKE void set_failure(const char *format, ...);
const char *failure(void);

/* False, with the library's message as the failure, unless `status` is LMO_OK. */
static inline bool succeeded(const lmo_context *context, lmo_status status)
{
    return status == LMO_OK || FAIL("%s", lmo_context_message(context));
}

/* Each program defines this. */
extern const char program_name[];

/* Prints the failure after the program's name, and returns false. */
bool report_failure(void);

/* Prints a line on standard error, with control characters made harmless. */
PRINTF_LIKE void note(const char *format, ...);

/* A quiet program prints failures alone: no notes and no progress bar. */
void set_quiet(bool quiet);
bool is_quiet(void);

#endif
