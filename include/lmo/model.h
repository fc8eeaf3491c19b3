/** @file
 * A trained network, with all that prediction needs: its weights and its activation, the names,
 * kinds, levels and units of its inputs, and the units or the classes of its labels.
 *
 * Its file has a version and a checksum. Every later release opens it, on any platform.
 */
#ifndef LMO_MODEL_H
#define LMO_MODEL_H

#include <lmo/task.h>

LMO_BEGIN_DECLARATIONS

/** It never changes, and keeps neither its task nor the data alive. */
typedef struct lmo_model lmo_model;

/** Copies the network of a task of train.h, as it is now. */
LMO_API lmo_status lmo_model_create(lmo_context *context, lmo_task *task, lmo_model **out);

/** Gives up the handle. Accepts NULL. */
LMO_API void lmo_model_destroy(lmo_model *model);

/** @name Predicting
 * The inputs are in the data's own units. Members work in the precision that they were trained in,
 * and the two-layer network in that of the inputs. The result has a
 * row for each of theirs, and may be of either precision.
 * @{ */

/** Writes predictions in the form of the labels: their columns, or the likeliest class. */
LMO_API lmo_status lmo_model_predict(const lmo_model *model, lmo_view inputs, lmo_span predictions);

/** Writes the probability of each class, in the order of lmo_model_read_classes(). */
LMO_API lmo_status lmo_model_predict_probabilities(const lmo_model *model, lmo_view inputs,
                                                   lmo_span probabilities);

/** lmo_model_predict() for a table, whose columns pair with those that the model was trained on. An
 * unseen level is a rare one. */
LMO_API lmo_status lmo_model_predict_table(const lmo_model *model, const lmo_table *inputs,
                                           lmo_span predictions);

/** The same for lmo_model_predict_probabilities(). */
LMO_API lmo_status lmo_model_predict_table_probabilities(const lmo_model *model,
                                                         const lmo_table *inputs,
                                                         lmo_span probabilities);

/** @}
 * @name Contents
 * The counts are 0 for NULL, and the spans may be of either precision.
 * @{ */

/** The number d of the inputs' columns that count. */
LMO_API int64_t lmo_model_input_count(const lmo_model *model);

/** The number of the inputs' coordinates: one for each number, and then for each level and each
 * mark of a missing cell. A neuron of the two-layer network has a weight for each. */
LMO_API int64_t lmo_model_feature_count(const lmo_model *model);

/** The number of the labels' columns. */
LMO_API int64_t lmo_model_label_count(const lmo_model *model);

/** The number of classes, which is 0 for a regression. */
LMO_API int64_t lmo_model_class_count(const lmo_model *model);

/** The number of neurons in a hidden layer. */
LMO_API int64_t lmo_model_width(const lmo_model *model);

/** The number of members, which is 0 for the two-layer network. */
LMO_API int64_t lmo_model_member_count(const lmo_model *model);

/** The number of columns that lmo_model_read_neurons() writes. */
LMO_API int64_t lmo_model_dimension(const lmo_model *model);

/** The name of a class, which lasts as long as the model; or "" if the labels were not text. Named
 * classes are numbered from 0, in the order of their bytes. */
LMO_API const char *lmo_model_class_name(const lmo_model *model, int64_t place);

/** Writes the classes in rising order, as one column. */
LMO_API lmo_status lmo_model_read_classes(const lmo_model *model, lmo_span classes);

/** Writes a row for each member, with all its parameters. The two-layer network has a row for each
 * neuron: its input weights, a bias, and a weight for each class or else for each column of labels.
 * They act in the task's units. */
LMO_API lmo_status lmo_model_read_neurons(const lmo_model *model, lmo_span neurons);

/** @}
 * @name Saving and loading
 * @{ */

/** The bytes in the saved model, or 0 for NULL. */
LMO_API int64_t lmo_model_saved_size(const lmo_model *model);

/** Writes the model to the start of `buffer`, which has room for `capacity` bytes. */
LMO_API lmo_status lmo_model_save(const lmo_model *model, void *buffer, int64_t capacity);

/** Makes a model from the `size` bytes of a saved one. Damaged ones are #LMO_ERROR_FORMAT. */
LMO_API lmo_status lmo_model_load(lmo_context *context, const void *buffer, int64_t size,
                                  lmo_model **out);

/** Saves to a file, which is replaced as lmo_stepper_save_file() does it. */
LMO_API lmo_status lmo_model_save_file(const lmo_model *model, const char *path);

/** lmo_model_load() from a file. */
LMO_API lmo_status lmo_model_load_file(lmo_context *context, const char *path, lmo_model **out);

/** @} */

LMO_END_DECLARATIONS

#endif
