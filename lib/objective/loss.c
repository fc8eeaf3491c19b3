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

static double label_of(const losses *self, int64_t j, int64_t col)
{
    return lmo_array_get(self->labels, self->picks ? self->picks[j] : j, col);
}

static double take_squares(void *job, lmo_range range)
{
    const losses self = *(const losses *)job;
    double *f = self.predictions.data;
    double sum = 0;
    for (int64_t k = 0; k < self.labels.cols; k++) {
        for (int64_t j = range.begin; j < range.end; j++) {
            const double error = f[j * self.labels.cols + k] - label_of(&self, j, k);
            sum += self.weight * error * error;
            f[j * self.labels.cols + k] = 2 * error;
        }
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

int64_t lmo_likeliest_class(const double *logits, int64_t classes)
{
    int64_t likeliest = 0;
    for (int64_t k = 1; k < classes; k++)
        likeliest = logits[k] > logits[likeliest] ? k : likeliest;
    return likeliest;
}

/* Turns logits into probabilities, and returns the odds against the likeliest class. That class
 * stays out of the sum, so that a confident prediction keeps its small loss and derivative. */
static double normalise(double *f, int64_t classes, int64_t likeliest)
{
    const double top = f[likeliest];
    double others = 0;
    for (int64_t k = 0; k < classes; k++) {
        f[k] = k == likeliest ? 1 : exp(f[k] - top);
        others += k == likeliest ? 0 : f[k];
    }
    const double inverse = 1 / (1 + others);
    for (int64_t k = 0; k < classes; k++)
        f[k] *= inverse;
    return others;
}

void lmo_softmax(double *logits, int64_t classes)
{
    normalise(logits, classes, lmo_likeliest_class(logits, classes));
}

static double softmax(double *f, int64_t classes, int64_t label)
{
    const int64_t likeliest = lmo_likeliest_class(f, classes);
    const double deficit = f[likeliest] - f[label];
    const double others = normalise(f, classes, likeliest);
    f[label] = label == likeliest ? -others * f[label] : f[label] - 1;
    return log1p(others) + deficit;
}

static double take_cross_entropies(void *job, lmo_range range)
{
    const losses *self = job;
    const int64_t outputs = self->predictions.cols;
    double sum = 0;
    for (int64_t j = range.begin; j < range.end; j++) {
        double *f = (double *)self->predictions.data + j * outputs;
        const double label = label_of(self, j, 0);
        sum +=
            self->weight * (self->loss == LMO_LOSS_LOGISTIC ? logistic(f, label)
                                                            : softmax(f, outputs, (int64_t)label));
    }
    return sum;
}

double lmo_loss_differentiate(lmo_context *context, lmo_loss loss, lmo_array predictions,
                              lmo_array labels, const int64_t *picks, double weight)
{
    const bool is_squared = loss == LMO_LOSS_SQUARED;
    const int64_t cost = is_squared ? 4 : 32; /* of an output, in light operations */
    return lmo_parallel_sum(context, predictions.rows, lmo_row_grain(cost * predictions.cols),
                            is_squared ? take_squares : take_cross_entropies,
                            &(losses){loss, predictions, labels, picks, weight});
}
