#include "simd/neurons.h"

#include "base/integer.h"
#include "simd/activation.h"

enum {
    VECTORS = 2,
    WIDTH = VECTORS * LANES,
    MAX_PANELS = LMO_BLOCK_NEURONS / WIDTH,
    ROWS = VEC_REGISTERS == 32 ? 8 : 6,     /* of a register tile */
    STRIP = LMO_ROW_MULTIPLE,               /* the rows that the forward pass keeps in L1 */
    CHUNK = VEC_REGISTERS == 32 ? 96 : 192, /* those of the backward pass */
    NARROW = 4,                             /* so many inputs are few */
};

/* One number for each neuron of a panel. */
typedef struct line {
    vec part[VECTORS];
} line;

/* Row r of the result is Σₖ left[r·row_stride + k·depth_stride]·right[k], times scales[r] if there
 * are scales. The depth is at least 1. */
typedef struct product {
    const real *left;
    int64_t row_stride, depth_stride;
    const line *right;
    int64_t depth;
    const line *scales;
} product;

/* A subnormal factor would slow every product that it enters. */
INLINE vec flush(vec x)
{
    return vec_where(~(vec_abs(x) < REAL_MIN), x);
}

INLINE void add_term(product factors, int64_t k, int rows, line *sums)
{
    const real *column = factors.left + k * factors.depth_stride;
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < VECTORS; v++)
            sums[r].part[v] += column[r * factors.row_stride] * factors.right[k].part[v];
    }
}

/* A tile of few rows fills the registers with several chains of sums, to hide their latency. */
INLINE void multiply_tile(product factors, int rows, line *result)
{
    const int chains = ROWS / rows;
    line sums[ROWS];
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        UNROLL
        for (int v = 0; v < VECTORS; v++)
            sums[r].part[v] = r < rows
                                  ? factors.left[r * factors.row_stride] * factors.right->part[v]
                                  : vec_splat(0);
    }
    int64_t k = 1;
    for (; k + chains <= factors.depth; k += chains) {
        UNROLL
        for (int64_t chain = 0; chain < chains; chain++)
            add_term(factors, k + chain, rows, &sums[chain * rows]);
    }
    for (; chains > 1 && k < factors.depth; k++)
        add_term(factors, k, rows, sums);
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < VECTORS; v++) {
            vec sum = sums[r].part[v];
            UNROLL
            for (int chain = 1; chain < chains; chain++)
                sum += sums[chain * rows + r].part[v];
            result[r].part[v] = factors.scales ? flush(sum * factors.scales[r].part[v]) : sum;
        }
    }
}

/* Rows [first, first + count) of a product. */
INLINE void multiply(product factors, int64_t first, int64_t count, line *result)
{
    factors.left += first * factors.row_stride;
    for (; count >= ROWS; count -= ROWS, result += ROWS) {
        multiply_tile(factors, ROWS, result);
        factors.left += ROWS * factors.row_stride;
        if (factors.scales)
            factors.scales += ROWS;
    }
    UNROLL
    for (int rows = 1; rows < ROWS; rows++)
        if (rows == count)
            multiply_tile(factors, rows, result);
}

/* Turns a strip of scores into activations, in place. `slopes` may be NULL. */
INLINE void activate_as(lmo_activation activation, line *scores, int64_t rows, line *slopes)
{
    vec_decay halves[STRIP][VECTORS];
    for (int64_t r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < VECTORS; v++)
            halves[r][v] = vec_begin_activation(activation, scores[r].part[v]);
    }
    for (int64_t r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < VECTORS; v++) {
            const vec_response response =
                vec_end_activation(activation, scores[r].part[v], halves[r][v]);
            scores[r].part[v] = response.value;
            if (slopes)
                slopes[r].part[v] = response.slope;
        }
    }
}

static void activate(lmo_activation activation, line *scores, int64_t rows, line *slopes)
{
    if (activation == LMO_ACTIVATION_TANH)
        activate_as(LMO_ACTIVATION_TANH, scores, rows, slopes);
    else if (activation == LMO_ACTIVATION_SIGMOID)
        activate_as(LMO_ACTIVATION_SIGMOID, scores, rows, slopes);
    else
        activate_as(LMO_ACTIVATION_RELU, scores, rows, slopes);
}

/* Adds up the neurons' outputs for a tile's first `rows` rows, from a strip for each panel. */
static void predict(const lmo_neuron_block *block, const line *activations, int64_t rows,
                    real *predictions)
{
    const lmo_neuron neuron = block->neuron;
    for (int64_t output = 0; output < neuron.outputs; output++) {
        const line *gains = (const line *)block->panels + neuron.inputs + neuron.outputs + output;
        vec sums[ROWS] = {0};
        for (int64_t p = 0; p < block->panel_count; p++, gains += lmo_panel_lines(neuron)) {
            UNROLL
            for (int v = 0; v < VECTORS; v++) {
                UNROLL
                for (int r = 0; r < ROWS; r++)
                    sums[r] += gains->part[v] * activations[p * STRIP + r].part[v];
            }
        }
        UNROLL
        for (int r = 0; r < ROWS; r++)
            if (r < rows)
                predictions[r * neuron.outputs + output] = vec_sum(sums[r]);
    }
}

static void forward(const lmo_neuron_block *block, void *predictions)
{
    const lmo_neuron neuron = block->neuron;
    const lmo_array inputs = block->inputs;
    line strips[MAX_PANELS * STRIP];
    if (inputs.rows < STRIP) /* predict() reads whole tiles */
        memset(strips, 0, (size_t)block->panel_count * STRIP * sizeof *strips);
    for (int64_t row = 0; row < inputs.rows; row += STRIP) {
        const int64_t rows = lmo_min(STRIP, inputs.rows - row);
        for (int64_t p = 0; p < block->panel_count; p++) {
            const line *weights = (const line *)block->panels + p * lmo_panel_lines(neuron);
            const int64_t kept = p * inputs.rows + row;
            line *strip = strips + p * STRIP;
            multiply((product){inputs.data, inputs.cols, 1, weights, neuron.inputs, NULL}, row,
                     rows, strip);
            activate(neuron.activation, strip, rows,
                     block->slopes ? (line *)block->slopes + kept : NULL);
            for (int64_t r = 0; block->activations && r < rows; r++)
                ((line *)block->activations)[kept + r] = strip[r];
        }
        for (int64_t r = 0; predictions && r < rows; r += ROWS)
            predict(block, strips + r, rows - r, (real *)predictions + (row + r) * neuron.outputs);
    }
}

/* Writes or adds the `count` rows of a product to sums in f64. */
static void sum_product(product factors, int64_t count, double *restrict sums, bool add)
{
    for (int64_t row = 0; row < count; row += ROWS, sums += (int64_t)ROWS * WIDTH) {
        const int64_t rows = lmo_min(ROWS, count - row);
        line tile[ROWS];
        multiply(factors, row, rows, tile);
        const real *terms = (const real *)tile;
        for (int64_t i = 0; i < rows * WIDTH; i++)
            sums[i] = (add ? sums[i] : 0) + (double)terms[i];
    }
}

/* Up to CHUNK rows of a block's slab. */
typedef struct chunk {
    int64_t first, rows;
    const real *inputs, *residuals;
    bool add;
} chunk;

static void backward_chunk(const lmo_neuron_block *block, chunk own, double *sums)
{
    const lmo_neuron neuron = block->neuron;
    line errors[CHUNK]; /* the derivatives of the losses by the scores */
    for (int64_t p = 0; p < block->panel_count; p++) {
        const line *output_weights =
            (const line *)block->panels + p * lmo_panel_lines(neuron) + neuron.inputs;
        const int64_t kept = p * block->inputs.rows + own.first;
        double *own_sums = sums + p * lmo_neuron_dimension(neuron) * WIDTH;
        multiply((product){own.residuals, neuron.outputs, 1, output_weights, neuron.outputs,
                           (const line *)block->slopes + kept},
                 0, own.rows, errors);
        sum_product((product){own.inputs, 1, block->inputs.cols, errors, own.rows, NULL},
                    neuron.inputs, own_sums, own.add);
        if (neuron.is_plain)
            continue;
        const line *activations = (const line *)block->activations + kept;
        sum_product((product){own.residuals, 1, neuron.outputs, activations, own.rows, NULL},
                    neuron.outputs, own_sums + neuron.inputs * WIDTH, own.add);
    }
}

/* Plain neurons share their residuals, so with few inputs it is cheaper to scale those by them than
 * each panel's slopes. */
static void backward_narrow_chunk(const lmo_neuron_block *block, chunk own, double *sums)
{
    const int64_t inputs = block->neuron.inputs;
    real pulls[NARROW * CHUNK];
    for (int64_t k = 0; k < inputs; k++)
        for (int64_t r = 0; r < own.rows; r++)
            pulls[k * own.rows + r] = own.residuals[r] * own.inputs[r * block->inputs.cols + k];
    for (int64_t p = 0; p < block->panel_count; p++) {
        const line *slopes = (const line *)block->slopes + p * block->inputs.rows + own.first;
        sum_product((product){pulls, own.rows, 1, slopes, own.rows, NULL}, inputs,
                    sums + p * inputs * WIDTH, own.add);
    }
}

static void backward(const lmo_neuron_block *block, const void *residuals, double *sums, bool add)
{
    const lmo_neuron neuron = block->neuron;
    const lmo_array inputs = block->inputs;
    const int64_t length = lmo_divide_up(inputs.rows, lmo_divide_up(inputs.rows, CHUNK));
    for (int64_t row = 0; row < inputs.rows; row += length) {
        const chunk own = {row, lmo_min(length, inputs.rows - row),
                           (const real *)inputs.data + row * inputs.cols,
                           (const real *)residuals + row * neuron.outputs, add || row > 0};
        if (neuron.is_plain && neuron.inputs <= NARROW)
            backward_narrow_chunk(block, own, sums);
        else
            backward_chunk(block, own, sums);
    }
}

static void pack_panel(lmo_neuron neuron, const real *points, int64_t count, const double *weights,
                       real *panel)
{
    const int64_t dimension = lmo_neuron_dimension(neuron);
    if (count < WIDTH)
        memset(panel, 0, (size_t)lmo_panel_lines(neuron) * sizeof(line));
    for (int64_t k = 0; k < dimension; k++)
        for (int64_t i = 0; i < count; i++)
            panel[k * WIDTH + i] = points[i * dimension + k];
    real *output_weights = panel + neuron.inputs * WIDTH;
    real *gains = output_weights + neuron.outputs * WIDTH;
    for (int64_t i = 0; neuron.is_plain && i < count; i++)
        output_weights[i] = 1;
    for (int64_t k = 0; k < neuron.outputs * WIDTH; k += WIDTH)
        for (int64_t i = 0; i < count; i++)
            gains[k + i] = weights ? (real)(weights[i] * (double)output_weights[k + i]) : 0;
}

static void pack(lmo_neuron neuron, lmo_array points, const double *weights, void *panels)
{
    for (int64_t first = 0; first < points.rows; first += WIDTH)
        pack_panel(neuron, (const real *)points.data + first * points.cols,
                   lmo_min(WIDTH, points.rows - first), weights ? weights + first : NULL,
                   (real *)panels + first * lmo_panel_lines(neuron));
}

/* factor·(the total of `count` lines of sums, which lie `stride` apart) */
INLINE void total_line(real *result, double factor, const double *sums, int64_t count,
                       int64_t stride)
{
    double totals[WIDTH];
    INDEPENDENT
    for (int i = 0; i < WIDTH; i++)
        totals[i] = factor * sums[i];
    for (int64_t term = 1; term < count; term++) {
        INDEPENDENT
        for (int i = 0; i < WIDTH; i++)
            totals[i] += factor * sums[term * stride + i];
    }
    INDEPENDENT
    for (int i = 0; i < WIDTH; i++)
        result[i] = (real)totals[i];
}

static void unpack(lmo_array gradient, double factor, const double *sums, int64_t count,
                   int64_t stride)
{
    for (int64_t first = 0; first < gradient.rows; first += WIDTH) {
        const int64_t rows = lmo_min(WIDTH, gradient.rows - first);
        for (int64_t col = 0; col < gradient.cols; col += CHUNK) {
            const int64_t cols = lmo_min(CHUNK, gradient.cols - col);
            real *to = (real *)gradient.data + first * gradient.cols + col;
            real lines[CHUNK][WIDTH];
            for (int64_t k = 0; k < cols; k++, sums += WIDTH)
                total_line(lines[k], factor, sums, count, stride);
            for (int64_t i = 0; i < rows; i++) {
#pragma GCC unroll 8
                for (int64_t k = 0; k < cols; k++)
                    to[i * gradient.cols + k] = lines[k][i];
            }
        }
    }
}

const lmo_neuron_loops LMO_VARIANT(lmo_neuron_loops) = {
    .panel_width = WIDTH,
    .pack = pack,
    .forward = forward,
    .backward = backward,
    .unpack = unpack,
};
