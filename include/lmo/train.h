/** @file
 * The task of training a two-layer network: raw inputs and labels in, and a model out.
 *
 * Run it with lmo_task_run(), and take the result with lmo_model_create(). The inputs' weights are
 * those of the rows, whose order plays no part. Of the settings in task.h it takes these:
 *
 * - The seed, and the precision of the work, which is f32 by default.
 * - The units. By default each column is centred and has a scale of its own. In raw units the
 *   columns share one scale, so they keep their proportions.
 * - The number of steps. By default they go on while the loss falls, up to a limit, and the outcome
 *   is #LMO_OUTCOME_CONVERGED if that was not reached. #LMO_OUTCOME_STALLED means that the network
 *   fits its data far worse than a constant would.
 * - The norm on a neuron and τ, with which the steps keep their Euclidean length; the momentum, by
 *   default 0.9 with Nesterov's rule; and the step size.
 *
 * It keeps a copy of the inputs, has no checkpoints, and does not take data that is split over MPI
 * ranks.
 */
#ifndef LMO_TRAIN_H
#define LMO_TRAIN_H

#include <lmo/network.h>
#include <lmo/task.h>

LMO_BEGIN_DECLARATIONS

/** Makes the task of predicting numbers, under the squared loss. `labels` has a row for each point
 * of `inputs`, and any number of columns. It is copied, and may be of either precision. */
LMO_API lmo_status lmo_task_create_regression(lmo_context *context, const lmo_particles *inputs,
                                              lmo_view labels, lmo_task **out);

/** The same for predicting classes, under the softmax loss. `labels` is one column of whole
 * numbers, and each different one is a class. There may be up to 10,000. */
LMO_API lmo_status lmo_task_create_classification(lmo_context *context, const lmo_particles *inputs,
                                                  lmo_view labels, lmo_task **out);

/** A regression on a table, whose categories, dates and missing values count. */
LMO_API lmo_status lmo_task_create_table_regression(lmo_context *context, const lmo_table *inputs,
                                                    lmo_view labels, lmo_task **out);

/** The same for a classification. */
LMO_API lmo_status lmo_task_create_table_classification(lmo_context *context,
                                                        const lmo_table *inputs, lmo_view labels,
                                                        lmo_task **out);

/** Sets the number of neurons. The default is 128, or 64 under 1,000 rows. */
LMO_API lmo_status lmo_task_set_width(lmo_task *task, int64_t neurons);

/** Sets the neurons' activation. The default is #LMO_ACTIVATION_RELU. */
LMO_API lmo_status lmo_task_set_activation(lmo_task *task, lmo_activation activation);

/** Sets the number of rows that a step draws, by weight and with replacement. The default is 128.
 */
LMO_API lmo_status lmo_task_set_minibatch(lmo_task *task, int64_t rows);

/** Multiplies the weight decay that the task chooses by `factor` ≥ 0. More gives a smoother model.
 * The default is 1, or 0 with a step size of your own. */
LMO_API lmo_status lmo_task_set_regularisation(lmo_task *task, double factor);

/** Starts from a copy of these neurons, of either precision, in place of random ones. They are as
 * lmo_model_read_neurons() gives them. */
LMO_API lmo_status lmo_task_set_neurons(lmo_task *task, lmo_view neurons);

LMO_END_DECLARATIONS

#endif
