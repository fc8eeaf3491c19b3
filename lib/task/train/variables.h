/* The variables of a perceptron: each column of the cells, and then those derived from them. */
#ifndef LMO_TASK_TRAIN_VARIABLES_H
#define LMO_TASK_TRAIN_VARIABLES_H

#include "simd/perceptron.h"
#include "task/train/encoding.h"

/* Fills the derived variables and the knots of an encoding that has its input units. */
lmo_status lmo_choose_variables(const lmo_data *data, const lmo_row_table *table,
                                lmo_encoding *encoding);

/* The network borrows the encoding's knots. Free its lookups, even after a failure. Variables that
 * the schema does not have are LMO_ERROR_FORMAT. */
lmo_status lmo_perceptron_create(const lmo_encoding *encoding, lmo_activation activation,
                                 int64_t width, lmo_perceptron *out);

/* Writes the network's inputs for each row of the cells, on the calling thread. */
void lmo_encode_variables(const lmo_encoding *encoding, const lmo_perceptron *network,
                          lmo_array cells, lmo_array out);

#endif
