#include "simd/perceptron.h"

#include "simd/activation.h"
#include "simd/multiply.h"

typedef real embedding
    __attribute__((vector_size(LMO_EMBEDDING * sizeof(real)), aligned(sizeof(real))));

/* Multiplies a row of `to` by the gain. Returns its product with that row of `from`, before. */
INLINE real apply_gain(real gain, const real *from, real *to, int64_t first, int64_t count)
{
    real sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t k = first; k < first + count; k++) {
        sum += from[k] * to[k];
        to[k] *= gain;
    }
    return sum;
}

static void fold(const lmo_perceptron *network, const void *parameters, void *weights)
{
    const real *from = parameters;
    real *to = memcpy(weights, parameters, (size_t)network->size * sizeof(real));
    for (int64_t k = 0; k < network->lookup_count; k++) {
        const lmo_lookup own = network->lookups[k];
        const lmo_knot *knots = network->knots + own.first;
        embedding *table = (embedding *)to + own.first, mean = {0};
        for (int64_t i = 0; i < own.count; i++) {
            table[i] *= (real)knots[i].scale;
            mean += (real)knots[i].mean * table[i];
        }
        for (int64_t i = 0; i + 1 < own.count; i++)
            table[i] += own.has_ramps && i > 0 ? table[i - 1] : -mean;
    }
    for (int64_t j = 0; j < network->features; j++) {
        const real gain = from[network->gains + j];
        apply_gain(gain, from, to, network->first + j * network->width, network->width);
        apply_gain(gain, from, to, network->linear + j * network->outputs, network->outputs);
    }
}

static void unfold(const lmo_perceptron *network, const void *parameters, void *gradient)
{
    const real *from = parameters;
    real *to = gradient;
    for (int64_t k = 0; k < network->lookup_count; k++) {
        const lmo_lookup own = network->lookups[k];
        const lmo_knot *knots = network->knots + own.first;
        embedding *table = (embedding *)to + own.first, sum = {0};
        for (int64_t i = own.count - 2; i >= 0; i--) {
            sum += table[i];
            table[i] = own.has_ramps ? sum : table[i];
        }
        for (int64_t i = 0; i < own.count; i++)
            table[i] = (table[i] - (real)knots[i].mean * sum) * (real)knots[i].scale;
    }
    for (int64_t j = 0; j < network->features; j++) {
        const real gain = from[network->gains + j];
        to[network->gains + j] =
            apply_gain(gain, from, to, network->first + j * network->width, network->width) +
            apply_gain(gain, from, to, network->linear + j * network->outputs, network->outputs);
    }
}

/* The parts of a workspace's first row. The last layer's values follow the features, and so do
 * their errors, as H follows L. */
typedef struct workspace {
    int64_t stride;
    real *features, *values[2], *slopes[2], *feature_errors, *errors[2], *outputs;
} workspace;

static workspace workspace_of(const lmo_pass *pass)
{
    const int64_t features = pass->network->features, width = pass->network->width;
    real *layers = pass->workspace, *x = layers + 4 * width, *errors = x + features + width;
    return (workspace){lmo_pass_stride(pass->network),
                       x,
                       {layers, x + features},
                       {layers + width, layers + 2 * width},
                       errors,
                       {layers + 3 * width, errors + features},
                       errors + features + width};
}

/* A matrix by its first number and its stride, as it is or transposed. */
#define PLAIN(data, stride) ((lmo_factor){data, stride, 1})
#define TURNED(data, stride) ((lmo_factor){data, 1, stride})

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static void multiply(real *result, int64_t stride, bool adds, lmo_factor left, lmo_factor right,
                     int64_t rows, int64_t depth, int64_t cols)
{
    LMO_VARIANT(lmo_multiply_loops)
        .multiply(
            &(lmo_product){rows, cols, depth, left, right, result, stride, 1, .accumulate = adds});
}

static const real *input_row(const lmo_pass *pass, int64_t i)
{
    return (const real *)pass->inputs.data + (pass->picks ? pass->picks[i] : i) * pass->inputs.cols;
}

INLINE vec_response respond(lmo_activation activation, vec x)
{
    const vec_decay decay = vec_begin_activation(activation, x);
    if (activation != (lmo_activation)LMO_ACTIVATION_SILU)
        return vec_end_activation(activation, x, decay);
    const vec_response gate = vec_sigmoid(x, decay);
    return (vec_response){x * gate.value, gate.value + x * gate.slope};
}

static void activate(const lmo_pass *pass, const real *biases, real *values, real *slopes)
{
    const lmo_perceptron network = *pass->network;
    const int64_t stride = lmo_pass_stride(&network), rest = network.width % LANES;
    for (int64_t i = 0; i < pass->count; i++, values += stride, slopes += stride) {
        int64_t k = 0;
        for (; k < network.width - rest; k += LANES) {
            const vec_response found =
                respond(network.activation, vec_load(values + k) + vec_load(biases + k));
            vec_store(values + k, found.value);
            vec_store(slopes + k, found.slope);
        }
        if (rest > 0) {
            const vec_response found =
                respond(network.activation,
                        vec_load_first(values + k, rest) + vec_load_first(biases + k, rest));
            vec_store_first(values + k, rest, found.value);
            vec_store_first(slopes + k, rest, found.slope);
        }
    }
}

static void forward(const lmo_pass *pass)
{
    const lmo_perceptron network = *pass->network;
    const workspace room = workspace_of(pass);
    const real *weights = pass->weights, *biases = weights + network.biases;
    const int64_t count = pass->count, stride = room.stride, width = network.width;
    for (int64_t i = 0; i < count; i++) {
        const real *row = input_row(pass, i), *ahead = input_row(pass, (i + 8) % count);
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + pass->inputs.cols - 1);
        real *x = memcpy(room.features + i * stride, row, (size_t)network.scores * sizeof(real));
        for (int64_t k = 0; k < network.lookup_count; k++) {
            const real position = row[network.scores + k];
            const int32_t knot = (int32_t)position;
            const embedding *pair = (const embedding *)weights + network.lookups[k].first + knot;
            ((embedding *)(x + network.scores))[k] =
                pair[0] + (position - (real)knot) * (pair[1] - pair[0]);
        }
    }
    multiply(room.values[0], stride, false, PLAIN(room.features, stride),
             PLAIN(weights + network.first, width), count, network.features, width);
    activate(pass, biases, room.values[0], room.slopes[0]);
    multiply(room.values[1], stride, false, PLAIN(room.values[0], stride),
             PLAIN(weights + network.second, width), count, width, width);
    activate(pass, biases + width, room.values[1], room.slopes[1]);
    multiply(room.outputs, stride, false, PLAIN(room.features, stride),
             PLAIN(weights + network.linear, network.outputs), count, network.features + width,
             network.outputs);
    for (int64_t i = 0; i < count; i++)
        for (int64_t k = 0; k < network.outputs; k++)
            pass->outputs[i * network.outputs + k] =
                (double)(room.outputs[i * stride + k] + biases[2 * width + k]);
}

/* From the errors of a layer's values to those of its sums, and of its biases. */
static void pass_back(const lmo_pass *pass, real *errors, const real *slopes, real *biases)
{
    const int64_t stride = lmo_pass_stride(pass->network), width = pass->network->width;
    for (int64_t i = 0; i < pass->count; i++, errors += stride, slopes += stride) {
        INDEPENDENT
        for (int64_t k = 0; k < width; k++)
            biases[k] += errors[k] *= slopes[k];
    }
}

static void backward(const lmo_pass *pass, void *gradient)
{
    const lmo_perceptron network = *pass->network;
    const workspace room = workspace_of(pass);
    const real *weights = pass->weights;
    real *sums = gradient, *biases = sums + network.biases;
    const int64_t count = pass->count, stride = room.stride, width = network.width;
    const int64_t outputs = network.outputs, embedded = network.features - network.scores;
    for (int64_t i = 0; i < count; i++)
        for (int64_t k = 0; k < outputs; k++)
            biases[2 * width + k] += room.outputs[i * stride + k] =
                (real)pass->outputs[i * outputs + k];
    real *embedded_errors = room.feature_errors + network.scores;
    multiply(sums + network.linear, outputs, true, TURNED(room.features, stride),
             PLAIN(room.outputs, stride), network.features + width, count, outputs);
    multiply(embedded_errors, stride, false, PLAIN(room.outputs, stride),
             TURNED(weights + network.linear + network.scores * outputs, outputs), count, outputs,
             embedded + width);
    pass_back(pass, room.errors[1], room.slopes[1], biases + width);
    multiply(sums + network.second, width, true, TURNED(room.values[0], stride),
             PLAIN(room.errors[1], stride), width, count, width);
    multiply(room.errors[0], stride, false, PLAIN(room.errors[1], stride),
             TURNED(weights + network.second, width), count, width, width);
    pass_back(pass, room.errors[0], room.slopes[0], biases);
    multiply(sums + network.first, width, true, TURNED(room.features, stride),
             PLAIN(room.errors[0], stride), network.features, count, width);
    multiply(embedded_errors, stride, true, PLAIN(room.errors[0], stride),
             TURNED(weights + network.first + network.scores * width, width), count, width,
             embedded);
    for (int64_t i = 0; i < count; i++) {
        const real *positions = input_row(pass, i) + network.scores;
        for (int64_t k = 0; k < network.lookup_count; k++) {
            const int32_t knot = (int32_t)positions[k];
            const embedding error = ((const embedding *)(embedded_errors + i * stride))[k];
            const embedding share = (positions[k] - (real)knot) * error;
            embedding *pair = (embedding *)sums + network.lookups[k].first + knot;
            pair[0] += error - share;
            pair[1] += share;
        }
    }
}

static void shrink(const lmo_perceptron *network, void *parameters, double lasso, double kept)
{
    real *x = parameters;
    const real most = (real)lasso;
    for (int64_t k = 0; k < network->linear; k++)
        x[k] -= x[k] > most ? most : x[k] > -most ? x[k] : -most;
    for (int64_t k = network->linear; k < network->head; k++)
        x[k] *= (real)kept;
    for (int64_t k = network->first; k < network->size; k++)
        x[k] *= (real)kept;
}

const lmo_perceptron_loops LMO_VARIANT(lmo_perceptron_loops) = {fold, unfold, forward, backward,
                                                                shrink};
