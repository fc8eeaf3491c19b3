/* A context's threads. The rest of the library reaches them through parallel.h.
 *
 * It is not OpenMP because libgomp exits when it cannot start a thread, hangs in a forked child,
 * and spins against BLAS's threads. */
#ifndef LMO_BASE_POOL_H
#define LMO_BASE_POOL_H

#include <lmo/context.h>
#include <stdbool.h>

typedef struct lmo_pool lmo_pool;
typedef void lmo_pool_task(void *job, int64_t index, int worker);

/* `threads` counts the caller, who is worker 0. */
lmo_status lmo_pool_create(lmo_context *context, int32_t threads, lmo_pool **out);
void lmo_pool_destroy(lmo_pool *pool);

/* Whether this process is a child that has the pool's memory and none of its threads. */
bool lmo_pool_was_forked(const lmo_pool *pool);

/* Runs tasks 0 to count - 1, and returns when all are done. */
void lmo_pool_run(lmo_pool *pool, int64_t count, lmo_pool_task *task, void *job);

#endif
