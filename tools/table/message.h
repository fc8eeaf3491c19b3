/* What the program says: notes as it works, and the one message of a failure. */
#ifndef FLOW_MESSAGE_H
#define FLOW_MESSAGE_H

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

/* Prints a line on standard error, with control characters made harmless. */
PRINTF_LIKE void note(const char *format, ...);

#endif
