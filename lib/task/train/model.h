/* The inside of a model. */
#ifndef LMO_TASK_TRAIN_MODEL_H
#define LMO_TASK_TRAIN_MODEL_H

#include "base/handle.h"
#include "simd/neurons.h"
#include "task/train/members.h"

#include <lmo/model.h>

struct lmo_model {
    lmo_handle handle;
    lmo_activation activation;
    lmo_encoding encoding;
    lmo_expansion expansion; /* of its schema */
    lmo_array particles;     /* members or neurons, in the precision that they were trained in */
    lmo_perceptron network;  /* of the members; its width is 0 for the two-layer network */
    const char **names;      /* of the classes, with their letters after them; or NULL */
};

static inline lmo_neuron lmo_neuron_for(lmo_activation activation, const lmo_encoding *encoding)
{
    return (lmo_neuron){activation, encoding->input_units.cols + 1, lmo_encoding_outputs(encoding),
                        false};
}

/* Copies the parts, and keeps the schema. `width` is that of the members, or 0 for the two-layer
 * network. Parts that do not fit the schema or the particles are LMO_ERROR_FORMAT. */
lmo_status lmo_model_make(lmo_context *context, lmo_activation activation, int64_t width,
                          const lmo_encoding *encoding, lmo_array particles, lmo_model **out);

#endif
