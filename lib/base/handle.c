#include "base/handle.h"

#include "base/context.h"
#include "base/memory.h"

#include <string.h>

void *lmo_handle_create(lmo_context *context, size_t size, void (*dispose)(void *self))
{
    lmo_handle *handle = lmo_allocate(context, 1, size);
    if (!handle)
        return NULL;
    memset(handle, 0, size);
    *handle = (lmo_handle){
        .context = context, .dispose = dispose, .serial = ++context->serials, .references = 1};
    context->references++;
    return handle;
}

lmo_status lmo_end_constructor(lmo_status status, void *self, void *out)
{
    if (status == LMO_OK)
        memcpy(out, &self, sizeof self);
    else
        lmo_release(self);
    return status;
}

void *lmo_retain(const void *self)
{
    /* To the user a const handle is one whose contents stay; its count is not a part of those. */
    lmo_handle *handle = (lmo_handle *)self;
    if (handle)
        handle->references++;
    return handle;
}

void lmo_release(void *self)
{
    lmo_handle *handle = self;
    if (!handle || --handle->references > 0)
        return;
    lmo_context *context = handle->context;
    if (handle->dispose)
        handle->dispose(handle);
    lmo_free(handle);
    /* The working memory may have served this handle alone. A run in progress still needs it. */
    if (context->held == 0)
        lmo_scratch_trim_if_large(context);
    lmo_context_destroy(context);
}

void *lmo_begin_keep(const void *self)
{
    if (self) {
        lmo_scratch_notice_call(lmo_context_of(self));
        lmo_context_of(self)->held++;
    }
    return lmo_retain(self);
}

void lmo_end_keep(void **self)
{
    if (*self)
        lmo_context_of(*self)->held--;
    lmo_release(*self);
}

void *lmo_begin_hold(const void *self)
{
    lmo_handle *handle = lmo_begin_keep(self);
    if (handle)
        handle->busy = true;
    return handle;
}

void lmo_end_hold(void **self)
{
    lmo_handle *handle = *self;
    if (handle)
        handle->busy = false;
    lmo_end_keep(self);
}
