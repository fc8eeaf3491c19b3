#include "support/network_reference.h"

#include "support/harness.h"
#include "support/matrix.h"

#include <math.h>

static long double entry(lmo_span matrix, int64_t row, int64_t col)
{
    return (long double)get(matrix, row, col);
}

static int64_t output_count(const network_problem *problem)
{
    return problem->outputs > 0 ? problem->outputs : 1;
}

static long double output_weight(const network_problem *problem, lmo_span points, int64_t i,
                                 int64_t output)
{
    return problem->outputs > 0 ? entry(points, i, points.cols - problem->outputs + output) : 1;
}

static long double total_weight(const network_problem *problem)
{
    long double total = 0;
    for (int64_t i = 0; i < problem->weights.rows; i++)
        total += entry(problem->weights, i, 0);
    return total;
}

static long double score(const network_problem *problem, lmo_span points, int64_t i,
                         lmo_span inputs, int64_t j)
{
    long double sum = problem->bias ? entry(points, i, inputs.cols) : 0;
    for (int64_t k = 0; k < inputs.cols; k++)
        sum += entry(points, i, k) * entry(inputs, j, k);
    return sum;
}

static long double activate(lmo_activation activation, long double s)
{
    if (activation == LMO_ACTIVATION_TANH)
        return tanhl(s);
    return activation == LMO_ACTIVATION_SIGMOID ? 1 / (1 + expl(-s)) : fmaxl(s, 0);
}

static long double slope(lmo_activation activation, long double s)
{
    if (activation == LMO_ACTIVATION_RELU)
        return s > 0;
    const long double root = activation == LMO_ACTIVATION_TANH ? coshl(s) : 2 * coshl(s / 2);
    return 1 / (root * root);
}

static long double *predict(const network_problem *problem, lmo_span inputs)
{
    const int64_t outputs = output_count(problem);
    const long double total = total_weight(problem);
    long double *f = test_allocate(inputs.rows * outputs, sizeof *f);
    for (int64_t j = 0; j < inputs.rows; j++) {
        for (int64_t i = 0; i < problem->positions.rows; i++) {
            const long double h =
                entry(problem->weights, i, 0) / total *
                activate(problem->activation, score(problem, problem->positions, i, inputs, j));
            for (int64_t c = 0; c < outputs; c++)
                f[j * outputs + c] += h * output_weight(problem, problem->positions, i, c);
        }
    }
    return f;
}

/* Returns the loss of row j, and replaces its predictions by the derivatives. */
static long double take_loss(const network_problem *problem, int64_t j, long double *f)
{
    const long double label = entry(problem->labels, j, 0);
    long double sum = 0;
    if (problem->loss == LMO_LOSS_LOGISTIC) {
        sum = log1pl(expl(-label * *f));
        *f = -label / (1 + expl(label * *f));
        return sum;
    }
    if (problem->loss == LMO_LOSS_SQUARED) {
        for (int64_t c = 0; c < output_count(problem); c++) {
            f[c] = 2 * (f[c] - entry(problem->labels, j, c));
            sum += f[c] * f[c] / 4;
        }
        return sum;
    }
    const int64_t truth = (int64_t)label;
    const long double own = f[truth];
    for (int64_t c = 0; c < problem->outputs; c++)
        sum += c == truth ? 0 : expl(f[c] - own);
    for (int64_t c = 0; c < problem->outputs; c++)
        f[c] = (c == truth ? -sum : expl(f[c] - own)) / (1 + sum);
    return log1pl(sum);
}

lmo_span reference_predictions(network_problem problem, lmo_span inputs)
{
    const long double *f = predict(&problem, inputs);
    const lmo_span result = zeros(LMO_F64, inputs.rows, output_count(&problem));
    for (int64_t j = 0; j < result.rows; j++)
        for (int64_t c = 0; c < result.cols; c++)
            set(result, j, c, (double)f[j * result.cols + c]);
    return result;
}

double reference_network_value(network_problem problem)
{
    long double *f = predict(&problem, problem.inputs);
    long double losses = 0;
    for (int64_t j = 0; j < problem.inputs.rows; j++)
        losses += take_loss(&problem, j, f + j * output_count(&problem));
    long double squares = 0;
    for (int64_t i = 0; i < problem.positions.rows; i++)
        for (int64_t k = 0; k < problem.positions.cols; k++)
            squares += entry(problem.weights, i, 0) * entry(problem.positions, i, k) *
                       entry(problem.positions, i, k);
    return (double)(losses / (long double)problem.inputs.rows +
                    (long double)problem.ridge / 2 * squares / total_weight(&problem));
}

/* Adds ∂ℓ·∇h(x, zⱼ), where x is row i of `at`. */
static void add_row(const network_problem *problem, lmo_span at, int64_t i, int64_t j,
                    const long double *derivatives, long double *sums)
{
    const long double s = score(problem, at, i, problem->inputs, j);
    const long double h = activate(problem->activation, s);
    const int64_t d = problem->inputs.cols;
    long double pull = 0;
    for (int64_t c = 0; c < output_count(problem); c++)
        pull += derivatives[c] * output_weight(problem, at, i, c);
    pull *= slope(problem->activation, s);
    for (int64_t k = 0; k < d + problem->bias; k++)
        sums[k] += pull * (k < d ? entry(problem->inputs, j, k) : 1);
    for (int64_t c = 0; c < problem->outputs; c++)
        sums[d + problem->bias + c] += derivatives[c] * h;
}

lmo_span reference_network_gradient(network_problem problem, lmo_span at)
{
    const int64_t rows = problem.inputs.rows;
    long double *f = predict(&problem, problem.inputs);
    long double *sums = test_allocate(at.rows * at.cols, sizeof *sums);
    for (int64_t j = 0; j < rows; j++) {
        long double *row = f + j * output_count(&problem);
        take_loss(&problem, j, row);
        for (int64_t i = 0; i < at.rows; i++)
            add_row(&problem, at, i, j, row, sums + i * at.cols);
    }
    const lmo_span gradient = zeros(LMO_F64, at.rows, at.cols);
    for (int64_t i = 0; i < at.rows; i++)
        for (int64_t k = 0; k < at.cols; k++)
            set(gradient, i, k,
                (double)(sums[i * at.cols + k] / (long double)rows +
                         (long double)problem.ridge * entry(at, i, k)));
    return gradient;
}
