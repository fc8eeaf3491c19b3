/** @file
 * What a call returns.
 */
#ifndef LMO_STATUS_H
#define LMO_STATUS_H

#include <lmo/linkage.h>

LMO_BEGIN_DECLARATIONS

/** The kind of a failure. lmo_context_message() has the particulars. */
typedef enum lmo_status {
    LMO_OK = 0,                /**< Success. It is zero, so `if (status)` tests for failure. */
    LMO_ERROR_ARGUMENT = 1,    /**< An argument is invalid, or settings contradict. */
    LMO_ERROR_MEMORY = 2,      /**< Memory or a thread was not to be had. */
    LMO_ERROR_NUMERICAL = 3,   /**< A result is not finite, or would be lost in rounding. */
    LMO_ERROR_CALLBACK = 4,    /**< A callback failed: see lmo_context_callback_code(). */
    LMO_ERROR_UNSUPPORTED = 5, /**< This object or build does not offer that. */
    LMO_ERROR_FORMAT = 6,      /**< Stored data is damaged, or of another kind. */
    LMO_ERROR_IO = 7,          /**< A file could not be read or written. */
    LMO_ERROR_INTERRUPTED = 8, /**< The context's #lmo_interrupt_fn asked to stop. */
    LMO_ERROR_DEVICE = 9,      /**< A GPU is missing or has failed. "cpu" can take over. */
    LMO_STATUS_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_status;

/** A few words for a status, such as "out of memory". Never NULL. */
LMO_API const char *lmo_status_name(lmo_status status);

LMO_END_DECLARATIONS

#endif
