/* The guard around every call of BLAS or LAPACK. Only this folder's .c files include it.
 *
 * OpenBLAS has one set of threads and buffers for the whole process. Calls from several threads at
 * once are many times slower than calls in turn, and wrong in its builds without locks. A fork
 * during a call hangs that call. So calls take turns, and a fork waits for its own. */
#ifndef LMO_LINALG_BLAS_LOCK_H
#define LMO_LINALG_BLAS_LOCK_H

#include "base/error.h"

/* On LMO_OK the lock is held. Nothing but BLAS and LAPACK may be called until it is released. */
lmo_status lmo_blas_lock(lmo_context *context);
void lmo_blas_unlock(void);

/* Runs a statement under the lock, or returns from the calling function with a failure. */
#define LMO_WITH_BLAS(context, statement) \
    do {                                  \
        LMO_TRY(lmo_blas_lock(context));  \
        statement;                        \
        lmo_blas_unlock();                \
    } while (0)

#endif
