/* The inside of a context. */
#ifndef LMO_BASE_CONTEXT_H
#define LMO_BASE_CONTEXT_H

#include <lmo/context.h>
#include <stdbool.h>

/* The working memory that a context keeps. Only memory.c reads it. */
typedef struct lmo_scratch_cache {
    struct lmo_scratch_block *taken;
    struct lmo_scratch_block *_Atomic idle; /* the last returned comes first */
    _Atomic int64_t bytes;                  /* of all its blocks */
    int64_t call;                           /* the number of the user's call in progress */
    int64_t call_bytes, most_call_bytes;    /* of the blocks that this call, and any, has used */
} lmo_scratch_cache;

/* A thread that destroys a handle touches only the atomic members. */
struct lmo_context {
    _Atomic int64_t references; /* the user's handle, and each object */
    _Atomic int64_t held;       /* the handles of calls in progress: non-zero inside any callback */
    uint64_t serials;           /* the last number given to a handle */
    int32_t threads;
    lmo_isa isa;
    struct lmo_pool *pool;     /* NULL until lmo_context_start() */
    struct lmo_device *device; /* NULL for the processor alone */
    void (*close_device)(struct lmo_device *device);
    lmo_scratch_cache scratch;
    struct {
        lmo_interrupt_fn ask;
        void *user;
        double due; /* the time at which to ask next */
        bool is_asking;
    } interrupt;
    int callback_code;
    char message[512];
};

/* Opens a setter: refuses NULL, and a call from a callback. */
lmo_status lmo_check_idle(lmo_context *context);

/* Starts the threads, if they are not running in this process. Until then parallel loops run on the
 * calling thread, so a public function calls this before it computes. */
lmo_status lmo_context_start(lmo_context *context);

/* Fails if the user wants the call stopped. It costs a reading of the clock at most, so any loop on
 * the calling thread that may take long can afford it. */
lmo_status lmo_check_interrupt(lmo_context *context);

#endif
