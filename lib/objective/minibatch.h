/* Drawing the rows of a minibatch. */
#ifndef LMO_OBJECTIVE_MINIBATCH_H
#define LMO_OBJECTIVE_MINIBATCH_H

#include "base/memory.h"
#include "base/random.h"

/* A uniformly random subset of `count` of the numbers under `total`, in O(count) time and in
 * working memory. */
lmo_status lmo_draw_minibatch(lmo_scratch *scratch, lmo_stream stream, int64_t count, int64_t total,
                              const int64_t **out);

#endif
