/* Cutting data into compact parts, so that many rows can be chosen a few hundred at a time. */
#ifndef LMO_SELECT_PARTITION_H
#define LMO_SELECT_PARTITION_H

#include "particles/dataset.h"

/* Part k has the rows listed from starts[k] to starts[k + 1]. */
typedef struct lmo_partition {
    int64_t count, parts; /* of the rows to choose, and of the parts that share them */
    int64_t *rows, *starts;
} lmo_partition;

/* The rows to choose from the parts before this one. */
static inline int64_t lmo_chosen_before(const lmo_partition *self, int64_t part)
{
    return self->count * part / self->parts;
}

/* Fills the lists, in working memory, by halving the rows along their widest direction again and
 * again. It takes those of positive weight, and any that `is_kept` marks. Each part has about its
 * share of the weight, and enough rows, if `starts[parts]` is at least the count. The data is one
 * process's, and about `spread` wide. */
lmo_status lmo_partition_rows(lmo_scratch *scratch, const lmo_dataset *data, const bool *is_kept,
                              double spread, lmo_partition *self);

#endif
