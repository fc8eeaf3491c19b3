/* Whether chains agree, and how much they tell (Vehtari, Gelman, Simpson, Carpenter and Bürkner,
 * 2021). */
#ifndef LMO_TASK_SAMPLE_DIAGNOSTICS_H
#define LMO_TASK_SAMPLE_DIAGNOSTICS_H

#include "base/array.h"
#include "base/error.h"

enum {
    LMO_LEAST_DRAWS = 4
};

/* The rows of a table of diagnostics, which has a column for each coordinate. */
enum {
    LMO_RHAT,
    LMO_BULK_SIZE,
    LMO_TAIL_SIZE,
    LMO_MCSE, /* the Monte Carlo standard error of the mean */
    LMO_DIAGNOSTICS
};

/* From the first `length` rows of each of `chains` equal parts of `draws`. The table is f64. */
lmo_status lmo_diagnose(lmo_context *context, lmo_array draws, int64_t chains, int64_t length,
                        lmo_array table);

/* Checks the user's optional spans, one for each row, and then fills them. */
lmo_status lmo_deliver_diagnostics(lmo_context *context, const lmo_span *spans, lmo_array table);

#endif
