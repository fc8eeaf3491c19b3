/* Between the data and the numbers that a network reads and writes. */
#ifndef LMO_TASK_TRAIN_ENCODING_H
#define LMO_TASK_TRAIN_ENCODING_H

#include "data/data.h"
#include "data/rows.h"

#include <math.h>

/* Fewer rows count as this many, for every choice that is made from their number. */
#define LMO_FEWEST_ROWS 128

/* Its arrays are for lmo_free(), and f64 but for the names. Units have three rows: the origins,
 * scales and gains. */
typedef struct lmo_encoding {
    lmo_schema *schema;
    lmo_array input_units; /* with a column for each of the schema's coordinates */
    lmo_array label_units; /* left out for a classifier */
    lmo_array classes;     /* a rising column; left out for a regression */
    lmo_array names;       /* of the classes, as lmo_put_text() writes them; optional */
    /* An ensemble's, each of which may have no rows. variables.c reads them. */
    lmo_array derived, knots;
} lmo_encoding;

/* Past 4 scales an input grows as a logarithm, up to a limit. So a long tail keeps its order, and a
 * code for a missing value does not drown the gradient. Saved models depend on both numbers. */
static inline double lmo_compress_tail(double z)
{
    return fabs(z) > 4 ? copysign(fmin(4 * (1 + log(fabs(z) / 4)), 18), z) : z;
}

static inline lmo_scaling lmo_scaling_of(lmo_array units)
{
    double *all = units.data;
    return (lmo_scaling){units.cols, all, all + units.cols, all + 2 * units.cols};
}

static inline int64_t lmo_encoding_outputs(const lmo_encoding *self)
{
    return self->classes.data ? self->classes.rows : self->label_units.cols;
}

void lmo_encoding_free(lmo_encoding *self);

/* The cells of up to `most` rows at equal intervals of the weight, in working memory. */
lmo_status lmo_sample_evenly(lmo_scratch *scratch, const lmo_data *data, const lmo_row_table *table,
                             int64_t most, lmo_measure *out);

/* These fill one array each, which must be freed even after a failure. */
lmo_status lmo_find_classes(lmo_context *context, lmo_array labels, lmo_array *classes);
lmo_status lmo_choose_label_units(lmo_context *context, lmo_measure labels, lmo_array *units);
lmo_status lmo_choose_input_units(lmo_data *data, const lmo_row_table *table, bool share_a_scale,
                                  lmo_array *units);

/* The two-layer network's inputs, from row `first` on, and the labels. A class becomes its place
 * among the classes. */
void lmo_encode_inputs(const lmo_encoding *self, const lmo_cells *inputs, lmo_expansion expansion,
                       int64_t first, lmo_array out);
void lmo_encode_labels(lmo_context *context, const lmo_encoding *self, lmo_array labels,
                       lmo_array out);

#endif
