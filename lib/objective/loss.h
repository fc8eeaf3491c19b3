/* The network's losses, and the labels that each accepts. */
#ifndef LMO_OBJECTIVE_LOSS_H
#define LMO_OBJECTIVE_LOSS_H

#include "base/array.h"

#include <lmo/network.h>

/* Checks that the loss suits so many outputs, and gives the number of columns of its labels. */
lmo_status lmo_loss_check(lmo_context *context, lmo_loss loss, int64_t outputs,
                          int64_t *label_cols);

/* Refuses the first of these finite labels that names no class. */
lmo_status lmo_loss_check_labels(lmo_context *context, lmo_loss loss, int64_t outputs,
                                 lmo_array labels);

/* Returns weight·Σⱼ ℓ(fⱼ, yⱼ), and replaces each row fⱼ of the f64 `predictions` by ∂ℓ/∂f. Its
 * label is in row j of `labels`, or in row picks[j] unless `picks` is NULL. */
double lmo_loss_differentiate(lmo_context *context, lmo_loss loss, lmo_array predictions,
                              lmo_array labels, const int64_t *picks, double weight);

/* The first of the greatest logits. */
int64_t lmo_likeliest_class(const double *logits, int64_t classes);

/* Replaces logits by probabilities. */
void lmo_softmax(double *logits, int64_t classes);

#endif
