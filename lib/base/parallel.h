/* Loops on the context's threads.
 *
 * A loop is cut by its size and grain alone, never by the number of threads. A task whose result
 * depends only on its range therefore gives the same bits on any number of them. Tasks do not
 * allocate, fail or start loops of their own. */
#ifndef LMO_BASE_PARALLEL_H
#define LMO_BASE_PARALLEL_H

#include <lmo/context.h>

typedef struct lmo_range {
    int64_t begin, end;
    int64_t piece; /* its place among the loop's ranges */
    int worker;    /* picks a workspace; it must not affect the result */
} lmo_range;

typedef void lmo_range_fn(void *job, lmo_range range);
typedef double lmo_term_fn(void *job, lmo_range range);

/* Covers [0, count) with ranges of `grain` items; the last may be shorter. */
void lmo_parallel_for(lmo_context *context, int64_t count, int64_t grain, lmo_range_fn *task,
                      void *job);

/* The same for a loop that may take long. It calls lmo_check_interrupt() between ranges, and if
 * that fails it skips the rest, so the caller must discard the results. */
lmo_status lmo_parallel_for_interruptible(lmo_context *context, int64_t count, int64_t grain,
                                          lmo_range_fn *task, void *job);

/* The sum of the tasks' results, in order, and the largest of them, which is NaN if any is. The
 * ranges are a multiple of `grain` long. */
double lmo_parallel_sum(lmo_context *context, int64_t count, int64_t grain, lmo_term_fn *task,
                        void *job);
double lmo_parallel_max(lmo_context *context, int64_t count, int64_t grain, lmo_term_fn *task,
                        void *job);

/* The grain, in rows, at which a light pass over rows of this many numbers repays a thread. */
static inline int64_t lmo_row_grain(int64_t cols)
{
    return cols > 1 ? 1 + 16383 / cols : 16384;
}

#endif
