#include "simd/neurons.h"

#include "base/integer.h"
#include "simd/activation.h"

/* A register tile is ROWS lines. The backward pass keeps CHUNK of them in L1. */
enum {
    VECTORS = 2,
    WIDTH = VECTORS * LANES,
    ROWS = VEC_REGISTERS == 32 ? 8 : 6,
    CHUNK = VEC_REGISTERS == 32 ? 96 : 192,
    MAX_PANELS = LMO_BLOCK_NEURONS / WIDTH,
};

/* One number for each neuron of a panel. */
typedef struct line {
    vec part[VECTORS];
} line;

/* Row r of the result is Σₖ left[r·row_stride + k·depth_stride]·right[k]. */
typedef struct product {
    const real *left;
    int64_t row_stride, depth_stride;
    const line *right;
    int64_t depth;
} product;

INLINE void multiply_tile(product factors, int rows, line *result)
{
    vec sums[ROWS][VECTORS];
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < VECTORS; v++)
            sums[r][v] = factors.left[r * factors.row_stride] * factors.right->part[v];
    }
    for (int64_t k = 1; k < factors.depth; k++) {
        const real *column = factors.left + k * factors.depth_stride;
        UNROLL
        for (int r = 0; r < rows; r++) {
            UNROLL
            for (int v = 0; v < VECTORS; v++)
                sums[r][v] += column[r * factors.row_stride] * factors.right[k].part[v];
        }
    }
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < VECTORS; v++)
            result[r].part[v] = sums[r][v];
    }
}

/* Up to ROWS rows of a product, from row `first`. */
INLINE void multiply(product factors, int64_t first, int64_t count, line *result)
{
    factors.left += first * factors.row_stride;
    UNROLL
    for (int rows = ROWS; rows > 0; rows--)
        if (rows == count)
            multiply_tile(factors, rows, result);
}

/* Turns scores into activations in place. `slopes` may be NULL. */
INLINE void activate_as(lmo_activation activation, line *scores, int64_t rows, line *slopes)
{
    for (int64_t r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < VECTORS; v++) {
            const vec_response response = vec_activate(activation, scores[r].part[v]);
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

/* Adds up the neurons' outputs for a tile of rows, whose activations are ROWS lines a panel. */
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
                    sums[r] += gains->part[v] * activations[p * ROWS + r].part[v];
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
    line tiles[MAX_PANELS * ROWS];
    if (inputs.rows < ROWS) /* predict() reads whole tiles */
        memset(tiles, 0, sizeof tiles);
    for (int64_t row = 0; row < inputs.rows; row += ROWS) {
        const int64_t rows = lmo_min(ROWS, inputs.rows - row);
        for (int64_t p = 0; p < block->panel_count; p++) {
            const line *weights = (const line *)block->panels + p * lmo_panel_lines(neuron);
            const int64_t kept = p * inputs.rows + row;
            line *tile = tiles + p * ROWS;
            multiply((product){inputs.data, inputs.cols, 1, weights, neuron.inputs}, row, rows,
                     tile);
            activate(neuron.activation, tile, rows,
                     block->slopes ? (line *)block->slopes + kept : NULL);
            for (int64_t r = 0; block->activations && r < rows; r++)
                ((line *)block->activations)[kept + r] = tile[r];
        }
        if (predictions)
            predict(block, tiles, rows, (real *)predictions + row * neuron.outputs);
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

/* The derivatives of the losses by the scores: the rows of a product, times the slopes. */
static void find_errors(product pulls, const line *slopes, int64_t count, line *errors)
{
    for (int64_t row = 0; row < count; row += ROWS) {
        const int64_t rows = lmo_min(ROWS, count - row);
        multiply(pulls, row, rows, errors + row);
        for (int64_t r = row; r < row + rows; r++) {
            UNROLL
            for (int v = 0; v < VECTORS; v++)
                errors[r].part[v] *= slopes[r].part[v];
        }
    }
}

static void backward(const lmo_neuron_block *block, const void *residuals, double *sums, bool add)
{
    const lmo_neuron neuron = block->neuron;
    const lmo_array inputs = block->inputs;
    const int64_t chunk = lmo_divide_up(inputs.rows, lmo_divide_up(inputs.rows, CHUNK));
    line errors[CHUNK];
    for (int64_t row = 0; row < inputs.rows; row += chunk, add = true) {
        const int64_t rows = lmo_min(chunk, inputs.rows - row);
        const real *own_inputs = (const real *)inputs.data + row * inputs.cols;
        const real *own_residuals = (const real *)residuals + row * neuron.outputs;
        for (int64_t p = 0; p < block->panel_count; p++) {
            const line *output_weights =
                (const line *)block->panels + p * lmo_panel_lines(neuron) + neuron.inputs;
            const int64_t kept = p * inputs.rows + row;
            double *own_sums = sums + p * lmo_neuron_dimension(neuron) * WIDTH;
            find_errors((product){own_residuals, neuron.outputs, 1, output_weights, neuron.outputs},
                        (const line *)block->slopes + kept, rows, errors);
            sum_product((product){own_inputs, 1, inputs.cols, errors, rows}, neuron.inputs,
                        own_sums, add);
            if (neuron.is_plain)
                continue;
            const line *activations = (const line *)block->activations + kept;
            sum_product((product){own_residuals, 1, neuron.outputs, activations, rows},
                        neuron.outputs, own_sums + neuron.inputs * WIDTH, add);
        }
    }
}

static void pack_panel(lmo_neuron neuron, lmo_array points, const double *weights, real *panel)
{
    const real *from = points.data;
    if (points.rows < WIDTH)
        memset(panel, 0, (size_t)lmo_panel_lines(neuron) * sizeof(line));
    for (int64_t k = 0; k < points.cols; k++)
        for (int64_t i = 0; i < points.rows; i++)
            panel[k * WIDTH + i] = from[i * points.cols + k];
    real *output_weights = panel + neuron.inputs * WIDTH;
    real *gains = output_weights + neuron.outputs * WIDTH;
    for (int64_t i = 0; neuron.is_plain && i < points.rows; i++)
        output_weights[i] = 1;
    for (int64_t k = 0; k < neuron.outputs * WIDTH; k += WIDTH)
        for (int64_t i = 0; i < points.rows; i++)
            gains[k + i] = weights ? (real)(weights[i] * (double)output_weights[k + i]) : 0;
}

static void pack(lmo_neuron neuron, lmo_array points, const double *weights, void *panels)
{
    for (int64_t first = 0; first < points.rows; first += WIDTH)
        pack_panel(neuron, lmo_array_rows(points, first, lmo_min(first + WIDTH, points.rows)),
                   weights ? weights + first : NULL,
                   (real *)panels + first * lmo_panel_lines(neuron));
}

static void unpack(lmo_array gradient, double factor, const double *sums, int64_t count,
                   int64_t stride)
{
    for (int64_t first = 0; first < gradient.rows; first += WIDTH) {
        const int64_t rows = lmo_min(WIDTH, gradient.rows - first);
        real *to = (real *)gradient.data + first * gradient.cols;
        for (int64_t k = 0; k < gradient.cols; k++, sums += WIDTH) {
            double totals[WIDTH] = {0};
            for (int64_t term = 0; term < count; term++)
                for (int i = 0; i < WIDTH; i++)
                    totals[i] += sums[term * stride + i];
            for (int64_t i = 0; i < rows; i++)
                to[i * gradient.cols + k] = (real)(factor * totals[i]);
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
