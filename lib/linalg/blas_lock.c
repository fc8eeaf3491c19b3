#include "linalg/blas_lock.h"

#include <lapacke.h>
#include <pthread.h>
#include <stdbool.h>

/* OpenBLAS's buffer for the calling thread, and a little for its allocations in each call. */
#define BUFFER_BYTES ((size_t)132 << 20)

enum {
    OPENBLAS_USES_OPENMP = 2
};

/* Other providers lack these. */
extern int openblas_get_parallel(void) __attribute__((weak));
extern void openblas_set_num_threads(int threads) __attribute__((weak));

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_fork_handlers, has_buffer;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

void lmo_blas_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

/* libgomp would wait for ever for the parent's threads. */
static void unlock_in_child(void)
{
    if (openblas_get_parallel && openblas_get_parallel() == OPENBLAS_USES_OPENMP)
        openblas_set_num_threads(1);
    lmo_blas_unlock();
}

/* The last handler to be registered is the first to run. This one must run before OpenBLAS's, which
 * stops its threads, so it is not registered by a constructor. */
static void register_fork_handlers(void)
{
    has_fork_handlers = lmo_at_fork(take_lock, lmo_blas_unlock, unlock_in_child) == 0;
}

/* OpenBLAS maps a buffer at its first factorisation and keeps it. If there is no address space for
 * that it tries again for ever, so the space is tried for here, and the buffer mapped at once. */
static bool map_buffer(void)
{
    if (!lmo_can_map(BUFFER_BYTES))
        return false;
    LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', 1, &(double){1}, 1);
    return true;
}

lmo_status lmo_blas_lock(lmo_context *context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handlers);
    take_lock();
    if (has_fork_handlers && !has_buffer)
        has_buffer = map_buffer();
    if (has_buffer)
        return LMO_OK;
    lmo_blas_unlock();
    return LMO_FAIL(context, LMO_ERROR_MEMORY, "could not allocate the %zu MB that BLAS needs",
                    BUFFER_BYTES >> 20);
}
