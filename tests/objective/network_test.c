/* The mean-field network's value, gradient and predictions. */
#include "support/harness.h"
#include "support/matrix.h"
#include "support/network_reference.h"
#include "support/potential.h"

#include <float.h>
#include <math.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

typedef struct head {
    lmo_loss loss;
    int64_t outputs;
} head;

static const head heads[] = {
    {LMO_LOSS_SQUARED, 0},  {LMO_LOSS_SQUARED, 1}, {LMO_LOSS_SQUARED, 3},  {LMO_LOSS_LOGISTIC, 0},
    {LMO_LOSS_LOGISTIC, 1}, {LMO_LOSS_SOFTMAX, 2}, {LMO_LOSS_SOFTMAX, 11},
};

/* Every activation, with and without a bias and a ridge, under every head. */
enum {
    OPTIONS = 3 * 2 * 2 * COUNT(heads)
};

static network_problem option(int index)
{
    const head own = heads[index / 12];
    return (network_problem){.activation = (lmo_activation)(1 + index % 3),
                             .bias = index / 3 % 2,
                             .ridge = index / 6 % 2 * 0.03,
                             .loss = own.loss,
                             .outputs = own.outputs};
}

/* Multiples of 1/64 have exact scores, so that rounding never decides ReLU's slope. */
static lmo_span coarse_matrix(lmo_dtype dtype, int64_t rows, int64_t cols, double deviation)
{
    const lmo_span matrix = zeros(dtype, rows, cols);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t k = 0; k < cols; k++)
            set(matrix, i, k, round(64 * deviation * random_normal()) / 64);
    return matrix;
}

static network_problem with_data(network_problem problem, lmo_dtype dtype, int64_t count,
                                 int64_t rows, int64_t cols)
{
    const bool is_wide = problem.loss == LMO_LOSS_SQUARED && problem.outputs > 0;
    problem.inputs = coarse_matrix(dtype, rows, cols, 1.5 / sqrt((double)cols));
    problem.labels = normal_matrix(dtype, rows, is_wide ? problem.outputs : 1, 1, 1);
    for (int64_t j = 0; problem.loss != LMO_LOSS_SQUARED && j < rows; j++)
        set(problem.labels, j, 0,
            problem.loss == LMO_LOSS_SOFTMAX ? (double)random_below(problem.outputs)
                                             : copysign(1, get(problem.labels, j, 0)));
    problem.positions = coarse_matrix(dtype, count, cols + problem.bias + problem.outputs, 1);
    problem.weights = uniform_matrix(dtype, count, 1, 0.1, 2);
    return problem;
}

static lmo_status create(network_problem problem, lmo_objective **out)
{
    return lmo_objective_create_network(context, problem.activation, problem.bias, problem.outputs,
                                        problem.loss, lmo_view_of(problem.inputs),
                                        lmo_view_of(problem.labels), out);
}

static lmo_objective *make_network(network_problem problem)
{
    lmo_objective *network;
    ASSERT_OK(create(problem, &network));
    ASSERT_OK(lmo_objective_set_ridge(network, problem.ridge));
    return KEEP(network);
}

static lmo_span zeros_like(lmo_span model)
{
    return zeros((lmo_dtype)model.dtype, model.rows, model.cols);
}

static double epsilon_of(lmo_span matrix)
{
    return matrix.dtype == LMO_F32 ? (double)FLT_EPSILON : DBL_EPSILON;
}

static lmo_span gradient_of(network_problem problem, double *value)
{
    const lmo_span gradient = zeros_like(problem.positions);
    ASSERT_OK(lmo_objective_evaluate(make_network(problem),
                                     make_particles(problem.positions, problem.weights), value,
                                     gradient));
    return gradient;
}

static lmo_span gradient_at(network_problem problem, lmo_span at)
{
    const lmo_span gradient = zeros_like(at);
    ASSERT_OK(lmo_objective_gradient_at(make_network(problem),
                                        make_particles(problem.positions, problem.weights),
                                        lmo_view_of(at), gradient));
    return gradient;
}

static lmo_span predictions_of(network_problem problem, lmo_span inputs)
{
    const lmo_span predictions =
        zeros((lmo_dtype)inputs.dtype, inputs.rows, problem.outputs > 0 ? problem.outputs : 1);
    ASSERT_OK(lmo_objective_predict(make_network(problem),
                                    make_particles(problem.positions, problem.weights),
                                    lmo_view_of(inputs), predictions));
    return predictions;
}

static void assert_evaluation(network_problem problem, double epsilons)
{
    const double tolerance = epsilons * epsilon_of(problem.inputs);
    double value;
    const lmo_span gradient = gradient_of(problem, &value);
    const double expected = reference_network_value(problem);
    ck_assert_double_le(fabs(value - expected), tolerance * expected);
    ck_assert_double_le(
        relative_error(gradient, reference_network_gradient(problem, problem.positions)),
        tolerance);
}

static void assert_all_results(network_problem problem)
{
    const double epsilons = 32;
    const lmo_dtype dtype = (lmo_dtype)problem.inputs.dtype;
    const lmo_span at = coarse_matrix(dtype, 5 + random_below(30), problem.positions.cols, 1);
    const lmo_span inputs = coarse_matrix(dtype, 5 + random_below(30), problem.inputs.cols, 1);
    assert_evaluation(problem, epsilons);
    ck_assert_double_le(
        relative_error(gradient_at(problem, at), reference_network_gradient(problem, at)),
        epsilons * epsilon_of(at));
    ck_assert_double_le(
        relative_error(predictions_of(problem, inputs), reference_predictions(problem, inputs)),
        epsilons * epsilon_of(at));
}

START_TEST(every_option_matches_the_reference)
{
    const lmo_dtype dtype = use_variant(_i);
    for (int index = 0; index < OPTIONS; index++)
        assert_all_results(with_data(option(index), dtype, 1 + random_below(40),
                                     1 + random_below(30), 1 + random_below(18)));
}
END_TEST

/* N, M and d that give several blocks, slabs, chunks and batches, and padded rows. */
static const int64_t shapes[][3] = {
    {1, 1, 1},     {300, 70, 2},  {20, 1700, 1}, {3, 4500, 3},
    {9000, 60, 1}, {37, 20, 256}, {2, 600, 130},
};

START_TEST(every_shape_matches_the_reference)
{
    const lmo_dtype dtype = use_variant(_i);
    for (int k = 0; k < COUNT(shapes); k++) {
        for (int own = 0; own <= 5; own += 5) { /* plain neurons, and two classes */
            const network_problem problem = option(12 * own + (int)random_below(12));
            assert_all_results(with_data(problem, dtype, shapes[k][0], shapes[k][1], shapes[k][2]));
        }
    }
}
END_TEST

START_TEST(the_gradient_is_the_derivative_of_the_value)
{
    network_problem problem = with_data(option(_i), LMO_F64, 4, 9, 3);
    problem.positions = normal_matrix(LMO_F64, 4, problem.positions.cols, 0, 1); /* off the kinks */
    const lmo_span gradient = gradient_of(problem, NULL);
    const lmo_span differences = zeros_like(gradient);
    const lmo_span x = problem.positions;
    const double step = 1e-5;
    double total = 0;
    for (int64_t i = 0; i < x.rows; i++)
        total += get(problem.weights, i, 0);
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t k = 0; k < x.cols; k++) {
            const double start = get(x, i, k);
            double above;
            double below;
            set(x, i, k, start + step);
            gradient_of(problem, &above);
            set(x, i, k, start - step);
            gradient_of(problem, &below);
            set(x, i, k, start);
            set(differences, i, k,
                (above - below) / (2 * step) * total / get(problem.weights, i, 0));
        }
    }
    ck_assert_double_le(relative_error(gradient, differences), 1e-7);
}
END_TEST

/* One input, 1, and `count` equal plain neurons. */
static network_problem one_neuron(lmo_dtype dtype, lmo_activation activation, double x,
                                  double label, int64_t count)
{
    return (network_problem){.activation = activation,
                             .loss = LMO_LOSS_SQUARED,
                             .inputs = MATRIX(dtype, 1, 1, 1),
                             .labels = MATRIX(dtype, 1, 1, label),
                             .positions = normal_matrix(dtype, count, 1, x, 0),
                             .weights = normal_matrix(dtype, count, 1, 1, 0)};
}

START_TEST(the_gradient_does_not_shrink_with_more_particles)
{
    const lmo_dtype dtype = use_variant(_i);
    const double tolerance = dtype == LMO_F32 ? 5e-7 : 1e-14;
    for (int64_t count = 1; count <= 10000; count *= 10) {
        double value;
        const lmo_span gradient =
            gradient_of(one_neuron(dtype, LMO_ACTIVATION_TANH, 0.5, 1, count), &value);
        ck_assert_double_eq_tol(value, 0.289317952514053, tolerance);
        ck_assert_double_le(
            relative_error(gradient, normal_matrix(LMO_F64, count, 1, -0.846033484548267, 0)),
            tolerance);
    }
}
END_TEST

/* Each result is judged by its own size. Where a function decays as e^(-2|s|), a rounding of s
 * changes it by 2|s| roundings. */
START_TEST(activations_are_accurate_near_zero_and_in_saturation)
{
    const lmo_dtype dtype = use_variant(_i);
    const double largest = dtype == LMO_F32 ? 34 : 330;
    const lmo_span scores = zeros(dtype, 4000, 1);
    for (int64_t j = 0; j < scores.rows; j++)
        set(scores, j, 0,
            copysign(largest * pow(10, random_uniform(j % 2 ? -30 : -4, 0)), random_normal()));
    for (int kind = LMO_ACTIVATION_TANH; kind <= LMO_ACTIVATION_RELU; kind++) {
        const network_problem problem = one_neuron(dtype, (lmo_activation)kind, 1, -3, 1);
        const lmo_span values = predictions_of(problem, scores);
        const lmo_span slopes = gradient_at(problem, scores);
        const lmo_span true_values = reference_predictions(problem, scores);
        const lmo_span true_slopes = reference_network_gradient(problem, scores);
        double worst = 0;
        for (int64_t j = 0; j < scores.rows; j++) {
            const double unit = epsilon_of(scores) * (4 + 2 * fabs(get(scores, j, 0)));
            const double value_unit = kind == LMO_ACTIVATION_TANH ? 4 * epsilon_of(scores) : unit;
            worst = fmax(worst, fabs(get(values, j, 0) - get(true_values, j, 0)) -
                                    value_unit * fabs(get(true_values, j, 0)));
            worst = fmax(worst, fabs(get(slopes, j, 0) - get(true_slopes, j, 0)) -
                                    unit * get(true_slopes, j, 0));
        }
        ck_assert_msg(worst == 0, "activation %d is off by a further %g", kind, worst);
    }
}
END_TEST

START_TEST(huge_scores_saturate)
{
    const lmo_dtype dtype = use_variant(_i);
    const double huge = dtype == LMO_F32 ? (double)FLT_MAX : DBL_MAX;
    const lmo_span inputs = MATRIX(dtype, 5, 1, huge, -huge, 1000, -1000, 0);
    const network_problem tanh_net = one_neuron(dtype, LMO_ACTIVATION_TANH, 4, 2, 1);
    const network_problem sigmoid_net = one_neuron(dtype, LMO_ACTIVATION_SIGMOID, 4, 2, 1);
    ck_assert(same_bits(predictions_of(tanh_net, inputs), MATRIX(dtype, 5, 1, 1, -1, 1, -1, 0)));
    ck_assert(same_bits(predictions_of(sigmoid_net, inputs), MATRIX(dtype, 5, 1, 1, 0, 1, 0, 0.5)));
    for (int64_t j = 0; j < 4; j++) {
        ck_assert_double_eq(get(gradient_at(tanh_net, inputs), j, 0), 0);
        ck_assert_double_eq(get(gradient_at(sigmoid_net, inputs), j, 0), 0);
    }
}
END_TEST

START_TEST(confident_predictions_keep_their_losses)
{
    const lmo_dtype dtype = use_variant(_i);
    const double margins[] = {-5000, -50, 50, 5000};
    for (int k = 0; k < COUNT(margins); k++) {
        network_problem problem = one_neuron(dtype, LMO_ACTIVATION_RELU, 1, 1, 1);
        problem.loss = LMO_LOSS_LOGISTIC;
        problem.outputs = 1;
        problem.positions = MATRIX(dtype, 1, 2, 1, margins[k]);
        network_problem classes = problem;
        classes.loss = LMO_LOSS_SOFTMAX;
        classes.outputs = 3;
        classes.positions = MATRIX(dtype, 1, 4, 1, 0, margins[k], -8);
        if (margins[k] < 5000) {
            assert_evaluation(problem, 4);
            assert_evaluation(classes, 4);
            continue;
        }
        double values[2];
        ck_assert_double_eq(get(gradient_of(problem, &values[0]), 0, 0), 0);
        ck_assert_double_eq(get(gradient_of(classes, &values[1]), 0, 0), 0);
        ck_assert(values[0] == 0 && values[1] == 0);
    }
}
END_TEST

START_TEST(overflow_is_an_error)
{
    const lmo_dtype dtype = use_variant(_i);
    const double huge = dtype == LMO_F32 ? 1e30 : 1e300;
    network_problem problem = one_neuron(dtype, LMO_ACTIVATION_RELU, huge, 1, 1);
    problem.inputs = MATRIX(dtype, 1, 1, huge);
    lmo_objective *network = make_network(problem);
    const lmo_particles *particles = make_particles(problem.positions, problem.weights);
    const lmo_span out = MATRIX(dtype, 1, 1, 7);
    ASSERT_FAILS(LMO_ERROR_NUMERICAL, "gradient",
                 lmo_objective_evaluate(network, particles, NULL, out));
    ASSERT_FAILS(LMO_ERROR_NUMERICAL, "row 0",
                 lmo_objective_predict(network, particles, lmo_view_of(problem.inputs), out));
    ck_assert_double_eq(get(out, 0, 0), 7);
}
END_TEST

/* Equal terms are the worst case for a running sum. */
START_TEST(long_sums_keep_their_precision)
{
    network_problem problem = one_neuron(LMO_F32, LMO_ACTIVATION_TANH, 0.5, 1, 1);
    problem.inputs.rows = problem.labels.rows = 1000000;
    problem.inputs.row_stride = problem.labels.row_stride = 0;
    ck_assert_double_eq_tol(get(gradient_of(problem, NULL), 0, 0), -0.846033484548267, 3e-6);
}
END_TEST

/* The context keeps its working memory, so that can be read after the call. */
START_TEST(memory_does_not_grow_as_the_pairs)
{
    const network_problem problem = with_data(option(2), LMO_F32, 4000, 4000, 1);
    ASSERT_OK(lmo_context_set_threads(context, 2));
    const int64_t before = heap_in_use();
    gradient_of(problem, NULL);
    ck_assert_int_lt(heap_in_use() - before, 4000000); /* a float a pair would be 64e6 */
}
END_TEST

START_TEST(particles_of_no_weight_still_have_a_gradient)
{
    const network_problem problem = with_data(option(OPTIONS - 3), use_variant(_i), 9, 20, 3);
    for (int64_t i = 0; i < 9; i += 2)
        set(problem.weights, i, 0, 0);
    assert_all_results(problem);
}
END_TEST

START_TEST(threads_do_not_change_the_bits)
{
    const network_problem problem = with_data(option(OPTIONS - 3), use_variant(_i), 150, 1500, 5);
    const int32_t threads[] = {2, 3, 7};
    ASSERT_OK(lmo_context_set_threads(context, 1));
    double first;
    const lmo_span gradient = gradient_of(problem, &first);
    const lmo_span predictions = predictions_of(problem, problem.inputs);
    for (int k = 0; k < COUNT(threads); k++) {
        ASSERT_OK(lmo_context_set_threads(context, threads[k]));
        double value;
        ck_assert(same_bits(gradient_of(problem, &value), gradient));
        ck_assert_double_eq(value, first);
        ck_assert(same_bits(gradient_at(problem, problem.positions), gradient));
        ck_assert(same_bits(predictions_of(problem, problem.inputs), predictions));
    }
}
END_TEST

/* The inputs are the rows of the identity, so one step of gradient descent moves exactly those
 * coordinates whose rows it drew, each by an amount that shows its label and how often. */
static uint64_t step_and_find_rows(lmo_stepper *stepper, lmo_objective *network, lmo_span x,
                                   int64_t batch)
{
    uint64_t drawn = 0;
    ASSERT_OK(lmo_stepper_run(stepper, network, 1));
    for (int64_t j = 0; j < x.cols; j++) {
        if (get(x, 0, j) == 0)
            continue;
        ck_assert_double_eq_tol(get(x, 0, j), 2 * (double)(j + 1) / (double)batch, 1e-13);
        drawn |= (uint64_t)1 << j;
        set(x, 0, j, 0);
    }
    ck_assert_int_eq(__builtin_popcountll(drawn), batch);
    return drawn;
}

static uint64_t *draw_minibatches(int64_t total, int64_t batch, uint64_t seed, int64_t steps)
{
    network_problem problem = one_neuron(LMO_F64, LMO_ACTIVATION_TANH, 0, 0, 1);
    problem.inputs = zeros(LMO_F64, total, total);
    problem.labels = zeros(LMO_F64, total, 1);
    for (int64_t j = 0; j < total; j++) {
        set(problem.inputs, j, j, 1);
        set(problem.labels, j, 0, (double)(j + 1));
    }
    const lmo_span x = zeros(LMO_F64, 1, total);
    lmo_objective *network = make_network(problem);
    lmo_stepper *stepper = make_stepper(wrap_particles(x), make_lp_norm(2), 1, 1);
    ASSERT_OK(lmo_objective_set_minibatch(network, batch));
    ASSERT_OK(lmo_stepper_set_seed(stepper, seed));
    uint64_t *subsets = test_allocate(steps, sizeof *subsets);
    for (int64_t step = 0; step < steps; step++)
        subsets[step] = step_and_find_rows(stepper, network, x, batch);
    return subsets;
}

START_TEST(minibatches_are_uniform_subsets)
{
    enum {
        SUBSETS = 20, /* of 3 rows among 6 */
        EACH = 100
    };
    const uint64_t *subsets = draw_minibatches(6, 3, 1, (int64_t)SUBSETS * EACH);
    double counts[64] = {0};
    for (int step = 0; step < SUBSETS * EACH; step++)
        counts[subsets[step]]++;
    double chi_squared = 0;
    for (unsigned subset = 0; subset < 64; subset++)
        if (__builtin_popcount(subset) == 3)
            chi_squared += pow(counts[subset] - EACH, 2) / EACH;
    ck_assert_double_lt(chi_squared, 43.8); /* the 99.9% point */
}
END_TEST

START_TEST(minibatches_follow_the_seed_and_the_step)
{
    for (int64_t batch = 1; batch <= 60; batch++)
        draw_minibatches(60, batch, 5, 2);
    const uint64_t *first = draw_minibatches(60, 30, 1, 2);
    ck_assert_mem_eq(draw_minibatches(60, 30, 1, 2), first, 2 * sizeof *first);
    ck_assert_uint_ne(first[0], first[1]);
    ck_assert_uint_ne(draw_minibatches(60, 30, 2, 1)[0], first[0]);
}
END_TEST

/* Each label fits its input up to a constant, so any subset with the right labels has one gradient,
 * however many batches it spans. */
START_TEST(long_minibatches_keep_rows_with_their_labels)
{
    network_problem problem = one_neuron(LMO_F64, LMO_ACTIVATION_RELU, 0, 0, 1);
    problem.bias = 1;
    problem.inputs = uniform_matrix(LMO_F64, 20000, 1, 0, 100);
    problem.labels = copy_as(LMO_F64, problem.inputs);
    const lmo_span x = MATRIX(LMO_F64, 1, 2, 1, 3);
    lmo_objective *network = make_network(problem);
    ASSERT_OK(lmo_objective_set_minibatch(network, 9000));
    ASSERT_OK(lmo_stepper_run(make_stepper(wrap_particles(x), make_lp_norm(2), 1, 1), network, 1));
    ck_assert_double_eq_tol(get(x, 0, 1), 3 - 2 * 3, 1e-12);
}
END_TEST

START_TEST(calls_outside_a_run_use_all_rows)
{
    const network_problem problem = with_data(option(0), LMO_F64, 5, 50, 2);
    lmo_objective *network = make_network(problem);
    const lmo_span gradient = zeros_like(problem.positions);
    ASSERT_OK(lmo_objective_set_minibatch(network, 3));
    ASSERT_OK(lmo_objective_evaluate_seeded(
        network, make_particles(problem.positions, problem.weights), 9, NULL, gradient));
    ck_assert(same_bits(gradient, gradient_of(problem, NULL)));
}
END_TEST

/* With equal rows every minibatch is the whole data, so the runs differ only if the perturbed
 * particles miss the batch. */
START_TEST(noise_injection_works_on_minibatches)
{
    network_problem problem = with_data(option(OPTIONS - 3), LMO_F64, 6, 1, 2);
    problem.inputs.rows = problem.labels.rows = 10;
    problem.inputs.row_stride = problem.labels.row_stride = 0;
    lmo_span ends[2];
    for (int k = 0; k < 2; k++) {
        ends[k] = copy_as(LMO_F64, problem.positions);
        lmo_objective *network = make_network(problem);
        lmo_stepper *stepper = make_stepper(wrap_particles(ends[k]), make_lp_norm(2), 1, 0.5);
        ASSERT_OK(lmo_objective_set_minibatch(network, k == 0 ? 0 : 3));
        ASSERT_OK(lmo_stepper_set_injection(stepper, 1));
        ASSERT_OK(lmo_stepper_run(stepper, network, 3));
    }
    ck_assert_double_gt(relative_error(ends[0], problem.positions), 0.01);
    ck_assert_double_le(relative_error(ends[1], ends[0]), 1e-14);
}
END_TEST

static void assert_refused(network_problem problem, const char *words)
{
    lmo_objective *network;
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, words, create(problem, &network));
    ck_assert_ptr_null(network);
}

START_TEST(bad_labels_are_refused_with_their_row)
{
    const struct {
        head head;
        double label;
        const char *words;
    } cases[] = {
        {{LMO_LOSS_LOGISTIC, 0}, 0, "labels has 0 in row 4"},
        {{LMO_LOSS_SOFTMAX, 3}, 3, "labels has 3 in row 4"},
        {{LMO_LOSS_SOFTMAX, 3}, -1, "labels has -1 in row 4"},
        {{LMO_LOSS_SOFTMAX, 3}, 1.5, "labels has 1.5 in row 4"},
        {{LMO_LOSS_SOFTMAX, 3}, (double)NAN, "labels has a NaN in row 4"},
        {{LMO_LOSS_SQUARED, 2}, (double)INFINITY, "labels has an infinity in row 4"},
    };
    for (int k = 0; k < COUNT(cases); k++) {
        network_problem problem = option(0);
        problem.loss = cases[k].head.loss;
        problem.outputs = cases[k].head.outputs;
        problem = with_data(problem, LMO_F32, 1, 6, 2);
        set(problem.labels, 4, 0, cases[k].label);
        assert_refused(problem, cases[k].words);
    }
}
END_TEST

#define ASSERT_REFUSED_WITH(field, value, words) \
    do {                                         \
        network_problem changed = good;          \
        changed.field = (value);                 \
        assert_refused(changed, words);          \
    } while (0)

START_TEST(bad_designs_are_refused)
{
    network_problem good = with_data(option(0), LMO_F64, 1, 2, 1);
    ASSERT_REFUSED_WITH(activation, (lmo_activation)4, "activation is 4");
    ASSERT_REFUSED_WITH(loss, (lmo_loss)0, "loss is 0");
    ASSERT_REFUSED_WITH(bias, 2, "bias is 2");
    ASSERT_REFUSED_WITH(outputs, -1, "outputs is -1");
    ASSERT_REFUSED_WITH(outputs, INT64_MAX, "outputs is 9223372036854775807");
    ASSERT_REFUSED_WITH(outputs, 3, "labels is 2 x 1; it must be 2 x 3");
    ASSERT_REFUSED_WITH(loss, LMO_LOSS_SOFTMAX, "needs 2 or more");
    ASSERT_REFUSED_WITH(labels, zeros(LMO_F64, 3, 1), "labels is 3 x 1");
    ASSERT_REFUSED_WITH(labels, zeros(LMO_F32, 2, 1), "labels is f32");
    ASSERT_REFUSED_WITH(inputs, lmo_span_none(), "inputs has a NULL");
    ASSERT_REFUSED_WITH(inputs, MATRIX(LMO_F64, 2, 1, 0, (double)NAN), "inputs has a NaN in row 1");
    good.loss = LMO_LOSS_LOGISTIC;
    ASSERT_REFUSED_WITH(outputs, 2, "needs 0 or 1");
}
END_TEST

START_TEST(bad_calls_are_refused)
{
    const network_problem problem = with_data(option(3), LMO_F64, 4, 5, 2);
    lmo_objective *network = make_network(problem);
    const lmo_particles *particles = make_particles(problem.positions, problem.weights);
    const lmo_view inputs = lmo_view_of(problem.inputs);
    const lmo_span out = zeros(LMO_F64, 5, 1);
    const lmo_status refused = LMO_ERROR_ARGUMENT;
    ASSERT_FAILS(refused, "ridge is -1", lmo_objective_set_ridge(network, -1));
    ASSERT_FAILS(refused, "rows is 6", lmo_objective_set_minibatch(network, 6));
    ASSERT_FAILS(refused, "rows is -1", lmo_objective_set_minibatch(network, -1));
    ASSERT_FAILS(refused, "needs 3 (inputs 2, bias 1, outputs 0)",
                 lmo_objective_evaluate(network, wrap_particles(problem.inputs), &(double){0},
                                        lmo_span_none()));
    ASSERT_FAILS(refused, "precision",
                 lmo_objective_predict(network, wrap_particles(zeros(LMO_F32, 4, 3)), inputs, out));
    ASSERT_FAILS(refused, "1 for inputs",
                 lmo_objective_predict(network, particles, lmo_view_of(out), out));
    ASSERT_FAILS(refused, "predictions is 5 x 2",
                 lmo_objective_predict(network, particles, inputs, problem.inputs));
    ASSERT_FAILS(refused, "particles is NULL", lmo_objective_predict(network, NULL, inputs, out));

    lmo_objective *mmd = make_discrepancy(make_kernel(LMO_KERNEL_ENERGY, 1), particles, 0);
    const lmo_status unsupported = LMO_ERROR_UNSUPPORTED;
    ASSERT_FAILS(unsupported, "only a network", lmo_objective_set_ridge(mmd, 1));
    ASSERT_FAILS(unsupported, "only MMD or a network",
                 lmo_objective_set_minibatch(make_callback(quadratic, NULL), 1));
    ASSERT_FAILS(unsupported, "only a network", lmo_objective_predict(mmd, particles, inputs, out));
}
END_TEST

void add_tests(TCase *tests)
{
    const int variants = variant_count();
    tcase_add_loop_test(tests, every_option_matches_the_reference, 0, variants);
    tcase_add_loop_test(tests, every_shape_matches_the_reference, 0, variants);
    tcase_add_loop_test(tests, the_gradient_is_the_derivative_of_the_value, 0, OPTIONS);
    tcase_add_loop_test(tests, the_gradient_does_not_shrink_with_more_particles, 0, variants);
    tcase_add_loop_test(tests, activations_are_accurate_near_zero_and_in_saturation, 0, variants);
    tcase_add_loop_test(tests, huge_scores_saturate, 0, variants);
    tcase_add_loop_test(tests, confident_predictions_keep_their_losses, 0, variants);
    tcase_add_loop_test(tests, overflow_is_an_error, 0, variants);
    tcase_add_test(tests, long_sums_keep_their_precision);
    tcase_add_test(tests, memory_does_not_grow_as_the_pairs);
    tcase_add_loop_test(tests, particles_of_no_weight_still_have_a_gradient, 0, variants);
    tcase_add_loop_test(tests, threads_do_not_change_the_bits, 0, variants);
    tcase_add_test(tests, minibatches_are_uniform_subsets);
    tcase_add_test(tests, minibatches_follow_the_seed_and_the_step);
    tcase_add_test(tests, long_minibatches_keep_rows_with_their_labels);
    tcase_add_test(tests, calls_outside_a_run_use_all_rows);
    tcase_add_test(tests, noise_injection_works_on_minibatches);
    tcase_add_test(tests, bad_labels_are_refused_with_their_row);
    tcase_add_test(tests, bad_designs_are_refused);
    tcase_add_test(tests, bad_calls_are_refused);
}
