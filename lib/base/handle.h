/* What all handles but the context share: an owner, a count of references, and a busy mark. */
#ifndef LMO_BASE_HANDLE_H
#define LMO_BASE_HANDLE_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* The first member of every handle's struct. The functions below take a pointer to that struct. */
typedef struct lmo_handle {
    lmo_context *context;
    /* Frees and releases what the struct owns; may be NULL. It may run on any thread, during
     * another thread's call, so it uses neither the context nor the contents of other handles. */
    void (*dispose)(void *self);
    uint64_t serial;            /* tells it from every other handle of its context; never 0 */
    _Atomic int64_t references; /* any thread may release */
    bool busy;                  /* a call is using it, so that call's callbacks may not */
} lmo_handle;

/* Opens a constructor: checks the context and `out`, and leaves NULL in *out. */
#define LMO_BEGIN_CONSTRUCTOR(context, out)              \
    do {                                                 \
        if (out)                                         \
            *(out) = NULL;                               \
        if (!(context))                                  \
            return LMO_ERROR_ARGUMENT;                   \
        LMO_TRY(lmo_check_pointer(context, out, "out")); \
    } while (0)

/* Closes one: on LMO_OK hands `self` to *out, and otherwise releases it. Returns the status. */
lmo_status lmo_end_constructor(lmo_status status, void *self, void *out);

/* A zeroed struct with one reference. NULL is LMO_ERROR_MEMORY, with the message recorded. */
void *lmo_handle_create(lmo_context *context, size_t size, void (*dispose)(void *self));

/* Both accept NULL. */
void *lmo_retain(const void *self);
void lmo_release(void *self);

static inline lmo_context *lmo_context_of(const void *self)
{
    return ((const lmo_handle *)self)->context;
}

/* Checks that an argument is there, belongs to this context, and is not busy. */
static inline lmo_status lmo_check_handle(lmo_context *context, const void *self, const char *name)
{
    LMO_TRY(lmo_check_pointer(context, self, name));
    if (lmo_context_of(self) != context)
        return LMO_REFUSE(context, "%s belongs to another context", name);
    if (((const lmo_handle *)self)->busy)
        return LMO_REFUSE(context, "%s is in use by the call that this callback serves", name);
    return LMO_OK;
}

/* The same for a function's first argument, which supplies the context. */
static inline lmo_status lmo_check_self(const void *self, const char *name)
{
    return self ? lmo_check_handle(lmo_context_of(self), self, name) : LMO_ERROR_ARGUMENT;
}

/* For the rest of a block, keeps a handle alive even if a callback destroys it. LMO_HOLD marks it
 * busy as well. Put them before LMO_SCRATCH, which needs the context to outlive it. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared */
#define LMO_KEEP(name, self) \
    __attribute__((cleanup(lmo_end_keep), unused)) void *name = lmo_begin_keep(self)
#define LMO_HOLD(name, self) \
    __attribute__((cleanup(lmo_end_hold), unused)) void *name = lmo_begin_hold(self)
/* NOLINTEND(bugprone-macro-parentheses) */

void *lmo_begin_keep(const void *self);
void *lmo_begin_hold(const void *self);
void lmo_end_keep(void **self);
void lmo_end_hold(void **self);

#endif
