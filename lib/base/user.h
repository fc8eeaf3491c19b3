/* A callback's `user`, as a handle, so that the copies of its owner can share it. */
#ifndef LMO_BASE_USER_H
#define LMO_BASE_USER_H

#include "base/handle.h"

typedef struct lmo_user {
    lmo_handle handle;
    void *pointer;
    lmo_destructor_fn destructor; /* runs at the last release; may be NULL */
} lmo_user;

/* With no destructor yet, so that a constructor that fails leaves `pointer` to its caller. */
lmo_status lmo_user_create(lmo_context *context, void *pointer, lmo_user **out);

#endif
