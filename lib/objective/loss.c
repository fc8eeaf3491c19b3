#include "objective/loss.h"

#include "base/error.h"
#include "base/parallel.h"

#include <inttypes.h>
#include <math.h>

typedef struct losses {
    lmo_loss loss;
    lmo_array predictions, labels;
    const int64_t *picks;
    double weight;
} losses;

lmo_status lmo_loss_check(lmo_context *context, lmo_loss loss, int64_t outputs, int64_t *label_cols)
{
    LMO_TRY(lmo_check_range(context, loss, LMO_LOSS_SQUARED, LMO_LOSS_SOFTMAX, "loss"));
    if (loss == LMO_LOSS_LOGISTIC && outputs > 1)
        return LMO_REFUSE(context, "outputs is %" PRId64 "; the logistic loss needs 0 or 1",
                          outputs);
    if (loss == LMO_LOSS_SOFTMAX && outputs < 2)
        return LMO_REFUSE(context, "outputs is %" PRId64 "; the softmax loss needs 2 or more",
                          outputs);
    *label_cols = loss == LMO_LOSS_SQUARED && outputs > 1 ? outputs : 1;
    return LMO_OK;
}

lmo_status lmo_loss_check_labels(lmo_context *context, lmo_loss loss, int64_t outputs,
                                 lmo_array labels)
{
    for (int64_t row = 0; row < labels.rows; row++) {
        const double label = lmo_array_get(labels, row, 0);
        if (loss == LMO_LOSS_LOGISTIC && fabs(label) != 1)
            return LMO_REFUSE(
                context, "labels has %.17g in row %" PRId64 "; the logistic loss needs -1 or 1",
                label, row);
        if (loss == LMO_LOSS_SOFTMAX &&
            (label < 0 || label >= (double)outputs || label != floor(label)))
            return LMO_REFUSE(context,
                              "labels has %.17g in row %" PRId64
                              "; the softmax loss needs a whole number from 0 to %" PRId64,
                              label, row, outputs - 1);
    }
    return LMO_OK;
}

static double squared(double *f, lmo_array labels, int64_t row)
{
    double sum = 0;
    for (int64_t k = 0; k < labels.cols; k++) {
        const double error = f[k] - lmo_array_get(labels, row, k);
        sum += error * error;
        f[k] = 2 * error;
    }
    return sum;
}

static double logistic(double *f, double label)
{
    const double margin = label * *f;
    const double odds = exp(-fabs(margin));
    *f = -label * (margin > 0 ? odds : 1) / (1 + odds);
    return log1p(odds) + (margin > 0 ? 0 : -margin);
}

/* The likeliest class stays out of the sum, so that a confident prediction keeps its small loss and
 * its small derivative. */
static double softmax(double *f, int64_t classes, int64_t label)
{
    int64_t likeliest = 0;
    for (int64_t k = 1; k < classes; k++)
        likeliest = f[k] > f[likeliest] ? k : likeliest;
    const double top = f[likeliest];
    const double deficit = top - f[label];
    double others = 0;
    for (int64_t k = 0; k < classes; k++) {
        f[k] = exp(f[k] - top);
        others += k == likeliest ? 0 : f[k];
    }
    const double inverse = 1 / (1 + others);
    for (int64_t k = 0; k < classes; k++)
        f[k] *= inverse;
    f[label] = label == likeliest ? -others * inverse : f[label] - 1;
    return log1p(others) + deficit;
}

static double differentiate_rows(void *job, lmo_range range)
{
    const losses self = *(const losses *)job;
    const int64_t outputs = self.predictions.cols;
    double sum = 0;
    for (int64_t j = range.begin; j < range.end; j++) {
        double *f = (double *)self.predictions.data + j * outputs;
        const int64_t row = self.picks ? self.picks[j] : j;
        if (self.loss == LMO_LOSS_SQUARED)
            sum += self.weight * squared(f, self.labels, row);
        else if (self.loss == LMO_LOSS_LOGISTIC)
            sum += self.weight * logistic(f, lmo_array_get(self.labels, row, 0));
        else
            sum += self.weight * softmax(f, outputs, (int64_t)lmo_array_get(self.labels, row, 0));
    }
    return sum;
}

double lmo_loss_differentiate(lmo_context *context, lmo_loss loss, lmo_array predictions,
                              lmo_array labels, const int64_t *picks, double weight)
{
    const int64_t cost = loss == LMO_LOSS_SQUARED ? 4 : 32; /* of an output, in light operations */
    return lmo_parallel_sum(context, predictions.rows, lmo_row_grain(cost * predictions.cols),
                            differentiate_rows,
                            &(losses){loss, predictions, labels, picks, weight});
}
