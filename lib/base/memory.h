/* Checked allocation, and the context's reusable working memory. */
#ifndef LMO_BASE_MEMORY_H
#define LMO_BASE_MEMORY_H

#include "base/system.h"

#include <lmo/context.h>
#include <stddef.h>

/* Aligned, uninitialised memory for lmo_free(). NULL is LMO_ERROR_MEMORY, with the message
 * recorded. */
void *lmo_allocate(lmo_context *context, int64_t count, size_t size);

/* Refuses work that needs more bytes than the machine or the container has. Under overcommit its
 * allocation would succeed, and the process be killed later. */
lmo_status lmo_check_memory(lmo_context *context, double bytes);

/* Working memory for the rest of a block. The context keeps it for the next taker, so work that
 * repeats allocates only the first time. Take all that is needed, then test the status once:
 *
 *     LMO_SCRATCH(scratch, context);
 *     double *sums = lmo_scratch_take(&scratch, count, sizeof *sums);
 *     LMO_TRY(scratch.status);
 */
typedef struct lmo_scratch {
    lmo_context *context;
    lmo_status status; /* of the first take that failed */
} lmo_scratch;

#define LMO_SCRATCH(name, context) \
    __attribute__((cleanup(lmo_scratch_return))) lmo_scratch name = {context, LMO_OK}

/* Aligned and uninitialised. Only the calling thread may take. */
void *lmo_scratch_take(lmo_scratch *scratch, int64_t count, size_t size);
void *lmo_scratch_take_zeros(lmo_scratch *scratch, int64_t count, size_t size);

/* A private piece of working memory for each of the context's threads. */
typedef struct lmo_workspaces {
    char *memory;
    int64_t stride;
} lmo_workspaces;

lmo_workspaces lmo_scratch_take_workspaces(lmo_scratch *scratch, int64_t count, size_t size);

static inline void *lmo_workspace(lmo_workspaces workspaces, int worker)
{
    return workspaces.memory + worker * workspaces.stride;
}

void lmo_scratch_return(lmo_scratch *scratch);

/* Counts a new call of the user's, if nothing is taken or held. What earlier calls left is kept
 * only as far as the total stays near the largest call's. */
void lmo_scratch_notice_call(lmo_context *context);

/* Frees the working memory that is not taken. Any thread may, at any time. */
void lmo_scratch_trim(lmo_context *context);

/* The same, but a few megabytes stay: a small call would spend a third of its time on new pages. */
void lmo_scratch_trim_if_large(lmo_context *context);

#endif
