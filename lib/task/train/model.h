/* The inside of a model. */
#ifndef LMO_TASK_TRAIN_MODEL_H
#define LMO_TASK_TRAIN_MODEL_H

#include "base/handle.h"
#include "simd/neurons.h"
#include "task/train/encoding.h"

#include <lmo/model.h>

struct lmo_model {
    lmo_handle handle;
    lmo_activation activation;
    lmo_encoding encoding;
    lmo_expansion expansion; /* of its schema */
    lmo_array neurons;       /* in the precision that they were trained in, and of equal weight */
};

static inline lmo_neuron lmo_neuron_for(lmo_activation activation, const lmo_encoding *encoding)
{
    return (lmo_neuron){activation, encoding->input_units.cols + 1, lmo_encoding_outputs(encoding),
                        false};
}

/* Copies the parts, which fit each other, and keeps the schema. One that does not have the units'
 * coordinates is LMO_ERROR_FORMAT. */
lmo_status lmo_model_make(lmo_context *context, lmo_activation activation,
                          const lmo_encoding *encoding, lmo_array neurons, lmo_model **out);

#endif
