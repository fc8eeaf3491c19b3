/* The inside of a context. */
#ifndef LMO_BASE_CONTEXT_H
#define LMO_BASE_CONTEXT_H

#include <lmo/context.h>

struct lmo_context {
    int64_t references; /* the user's handle, and each object */
    int64_t held;       /* the handles of calls in progress: non-zero inside any callback */
    uint64_t serials;   /* the last number given to a handle */
    int32_t threads;
    lmo_isa isa;
    struct lmo_pool *pool; /* NULL until lmo_context_start() */
    struct lmo_scratch_block *scratch;
    int callback_code;
    char message[512];
};

/* Starts the threads, if they are not running in this process. Until then parallel loops run on the
 * calling thread, so a public function calls this before it computes. */
lmo_status lmo_context_start(lmo_context *context);

#endif
