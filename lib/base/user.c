#include "base/user.h"

static void dispose(void *self)
{
    const lmo_user *user = self;
    if (user->destructor)
        user->destructor(user->pointer);
}

lmo_status lmo_user_create(lmo_context *context, void *pointer, lmo_user **out)
{
    *out = lmo_handle_create(context, sizeof **out, dispose);
    if (!*out)
        return LMO_ERROR_MEMORY;
    (*out)->pointer = pointer;
    return LMO_OK;
}
