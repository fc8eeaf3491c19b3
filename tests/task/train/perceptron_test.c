/* The perceptron's loops, against its formula written out with ramps and indicators. */
#include "simd/perceptron.h"
#include "support/harness.h"
#include "support/matrix.h"

#include <math.h>

enum {
    ROWS = 13,
    SCORES = 2,
    KNOTS = 4, /* of each of the two lookups, with the row for a missing cell */
    FEATURES = SCORES + 2 * LMO_EMBEDDING,
    WIDTH = 19,
    OUTPUTS = 3,
    GAINS = 2 * KNOTS * LMO_EMBEDDING,
    LINEAR = GAINS + FEATURES,
    HEAD = LINEAR + FEATURES * OUTPUTS,
    BIASES = HEAD + WIDTH * OUTPUTS,
    FIRST = BIASES + 2 * WIDTH + OUTPUTS,
    SECOND = FIRST + FEATURES * WIDTH,
    SIZE = SECOND + WIDTH * WIDTH
};

static const lmo_knot knots[] = {{0, 0, 1, 3},   {0, 1, 0.7, 1}, {0, 2, 0.2, 1.5}, {0, 0, 0, 2},
                                 {2, 0, 0.5, 1}, {2, 1, 0.3, 2}, {2, 2, 0.2, 0.5}, {2, 0, 0, 4}};
static lmo_lookup lookups[] = {{0, KNOTS, true}, {KNOTS, KNOTS, false}};

static double sigma(int activation, double s)
{
    const double values[] = {s / (1 + exp(-s)), tanh(s), 1 / (1 + exp(-s)), fmax(s, 0)};
    return values[activation];
}

static double basis(int lookup, int k, double position)
{
    if (position == KNOTS - 1 || k == KNOTS - 1)
        return position == k;
    const double value = lookup == 0 ? fmin(fmax(position - k + 1, 0), 1) : position == k;
    return value - knots[lookup * KNOTS + k].mean;
}

static double formula(int activation, const double *w, lmo_span inputs, int64_t row, int output)
{
    double x[FEATURES] = {get(inputs, row, 0), get(inputs, row, 1)}, h[WIDTH];
    for (int lookup = 0; lookup < 2; lookup++)
        for (int k = 0; k < KNOTS * LMO_EMBEDDING; k++)
            x[SCORES + lookup * LMO_EMBEDDING + k % LMO_EMBEDDING] +=
                w[lookup * KNOTS * LMO_EMBEDDING + k] *
                knots[lookup * KNOTS + k / LMO_EMBEDDING].scale *
                basis(lookup, k / LMO_EMBEDDING, get(inputs, row, SCORES + lookup));
    for (int k = 0; k < WIDTH; k++) {
        double sum = w[BIASES + k];
        for (int j = 0; j < FEATURES; j++)
            sum += w[GAINS + j] * x[j] * w[FIRST + j * WIDTH + k];
        h[k] = sigma(activation, sum);
    }
    double f = w[BIASES + 2 * WIDTH + output];
    for (int j = 0; j < FEATURES; j++)
        f += w[GAINS + j] * x[j] * w[LINEAR + j * OUTPUTS + output];
    for (int k = 0; k < WIDTH; k++) {
        double sum = w[BIASES + WIDTH + k];
        for (int j = 0; j < WIDTH; j++)
            sum += h[j] * w[SECOND + j * WIDTH + k];
        f += sigma(activation, sum) * w[HEAD + k * OUTPUTS + output];
    }
    return f;
}

/* The function whose gradient a backward pass gives, for these errors of the outputs. */
static double pairing(int activation, const double *w, lmo_span inputs, lmo_span errors)
{
    double sum = 0;
    for (int64_t row = 0; row < ROWS; row++)
        for (int k = 0; k < OUTPUTS; k++)
            sum += get(errors, row, k) * formula(activation, w, inputs, row, k);
    return sum;
}

START_TEST(outputs_and_gradients_follow_the_formula)
{
    const lmo_dtype dtype = use_variant(_i / 4);
    const int activation = _i % 4;
    const lmo_perceptron network = {(lmo_activation)activation,
                                    SCORES,
                                    FEATURES,
                                    WIDTH,
                                    OUTPUTS,
                                    2,
                                    lookups,
                                    knots,
                                    GAINS,
                                    LINEAR,
                                    HEAD,
                                    BIASES,
                                    FIRST,
                                    SECOND,
                                    SIZE};
    const lmo_span parameters = normal_matrix(dtype, 1, SIZE, 0, 0.4),
                   weights = zeros(dtype, 1, SIZE);
    const lmo_span inputs = normal_matrix(dtype, ROWS, SCORES + 2, 0, 1),
                   gradient = zeros(dtype, 1, SIZE);
    const lmo_span outputs = zeros(LMO_F64, ROWS, OUTPUTS),
                   errors = normal_matrix(LMO_F64, ROWS, OUTPUTS, 0, 1);
    for (int64_t row = 0; row < ROWS; row++) {
        set(inputs, row, SCORES, row < KNOTS ? (double)row : random_uniform(0, KNOTS - 2));
        set(inputs, row, SCORES + 1, (double)((row + 1) % KNOTS));
    }
    double w[SIZE];
    for (int k = 0; k < SIZE; k++)
        w[k] = get(parameters, 0, k);

    const lmo_perceptron_loops *loops = LMO_LOOPS(lmo_perceptron_loops, context, dtype);
    const lmo_pass pass = {
        &network,    weights.data, {inputs.data, ROWS, SCORES + 2, dtype},
        NULL,        ROWS,         test_allocate(ROWS * lmo_pass_stride(&network), sizeof(double)),
        outputs.data};
    loops->fold(&network, parameters.data, weights.data);
    loops->forward(&pass);
    const double tolerance = dtype == LMO_F32 ? 1e-4 : 1e-7;
    for (int64_t row = 0; row < ROWS; row++) {
        for (int k = 0; k < OUTPUTS; k++) {
            ck_assert_double_eq_tol(get(outputs, row, k), formula(activation, w, inputs, row, k),
                                    tolerance);
            set(outputs, row, k, get(errors, row, k));
        }
    }
    loops->backward(&pass, gradient.data);
    loops->unfold(&network, parameters.data, gradient.data);
    for (int k = 0; k < SIZE; k += k < LINEAR ? 1 : 3) {
        w[k] = get(parameters, 0, k) + 1e-6;
        const double above = pairing(activation, w, inputs, errors);
        w[k] = get(parameters, 0, k) - 1e-6;
        const double slope = (above - pairing(activation, w, inputs, errors)) / 2e-6;
        w[k] = get(parameters, 0, k);
        ck_assert_double_eq_tol(get(gradient, 0, k), slope, tolerance * (1 + fabs(slope)));
    }

    loops->shrink(&network, parameters.data, 0.25, 0.5);
    for (int k = 0; k < SIZE; k++)
        ck_assert_double_eq_tol(get(parameters, 0, k),
                                k < LINEAR ? copysign(fmax(fabs(w[k]) - 0.25, 0), w[k])
                                : k >= HEAD && k < FIRST ? w[k]
                                                         : w[k] / 2,
                                1e-6);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, outputs_and_gradients_follow_the_formula, 0, 4 * variant_count());
}
