/* A two-layer classifier of Fashion-MNIST (Xiao et al., 2017), trained by five methods.
 * Every particle is a neuron: an image of weights, a bias, and a weight for each class. */
#include "idx.h"

#include <lmo/lmo.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    CLASSES = 10,
    DIMENSION = PIXELS + 1 + CLASSES,
    NEURONS = 32,
    MINIBATCH = 128,
};

typedef struct data_set {
    lmo_span images, labels;
} data_set;

typedef struct method {
    const char *name;
    double p; /* of an ℓp norm; 0 for Muon, which reads the pixels' weights as a matrix */
    /* With a radius, that norm covers the pixels' weights, and ℓ2 the rest as a second block. */
    double radius;
    int32_t tau;
    double step_size;
} method;

static const method methods[] = {
    {"gradient descent", .p = 2, .tau = 1, .step_size = 2},
    {"normalized l2", .p = 2, .step_size = 0.5},
    {"sign", .p = (double)INFINITY, .step_size = 0.04},
    {"l2 by layer", .p = 2, .radius = 3, .step_size = 0.25},
    {"Muon by layer", .radius = 1, .step_size = 0.25},
};

static int create_norm(lmo_context *context, method chosen, lmo_norm **out)
{
    if (chosen.radius == 0)
        return lmo_norm_create_lp(context, chosen.p, out) != LMO_OK;
    lmo_norm *image = NULL;
    lmo_norm *rest = NULL;
    int failed = chosen.p > 0
                     ? lmo_norm_create_lp(context, chosen.p, &image) != LMO_OK
                     : lmo_norm_create_matrix(context, LMO_NORM_SPECTRAL, SIDE, SIDE, &image) ||
                           lmo_norm_set_polar_method(image, LMO_POLAR_MUON, 0);
    failed = failed || lmo_norm_set_radius(image, chosen.radius) ||
             lmo_norm_create_lp(context, 2, &rest) ||
             lmo_norm_create_blocks(
                 context, (lmo_norm_block[]){{image, PIXELS}, {rest, 1 + CLASSES}}, 2, out);
    lmo_norm_destroy(rest);
    lmo_norm_destroy(image);
    return failed;
}

/* Every method starts from the same neurons. The network averages them, so their output weights
 * are large. */
static lmo_span draw_neurons(void)
{
    static float neurons[NEURONS][DIMENSION];
    srand48(1);
    for (int i = 0; i < NEURONS; i++)
        for (int k = 0; k < DIMENSION; k++)
            neurons[i][k] = (float)((2 * drand48() - 1) * (k <= PIXELS ? 0.05 : 4));
    return lmo_span_f32(&neurons[0][0], NEURONS, DIMENSION);
}

static double accuracy(const float *logits, lmo_span labels)
{
    int64_t right = 0;
    for (int64_t j = 0; j < labels.rows; j++, logits += CLASSES) {
        int best = 0;
        for (int k = 1; k < CLASSES; k++)
            best = logits[k] > logits[best] ? k : best;
        right += (float)best == ((const float *)labels.data)[j];
    }
    return (double)right / (double)labels.rows;
}

static int train_and_test(lmo_context *context, lmo_objective *network, method chosen,
                          int64_t steps, data_set test, float *logits)
{
    lmo_particles *neurons = NULL;
    lmo_norm *norm = NULL;
    lmo_stepper *stepper = NULL;
    const clock_t start = clock();
    const int failed =
        lmo_particles_wrap(context, draw_neurons(), &neurons) ||
        create_norm(context, chosen, &norm) ||
        lmo_stepper_create(context, neurons, norm, chosen.tau, chosen.step_size, &stepper) ||
        lmo_stepper_set_momentum(stepper, 0.7) ||
        lmo_stepper_set_schedule(stepper, LMO_SETTING_STEP_SIZE, LMO_SCHEDULE_LINEAR, 0, steps) ||
        lmo_stepper_run(stepper, network, steps) ||
        lmo_objective_predict(network, neurons, lmo_view_of(test.images),
                              lmo_span_f32(logits, test.images.rows, CLASSES));
    if (!failed)
        printf("%-18s%12.1f%%%12.2f s\n", chosen.name, 100 * accuracy(logits, test.labels),
               (double)(clock() - start) / CLOCKS_PER_SEC);
    lmo_stepper_destroy(stepper);
    lmo_norm_destroy(norm);
    lmo_particles_destroy(neurons);
    return failed;
}

static int compare_methods(data_set train, data_set test, int64_t steps)
{
    lmo_context *context = NULL;
    lmo_objective *network = NULL;
    float *logits = malloc((size_t)test.images.rows * CLASSES * sizeof *logits);
    int failed =
        lmo_context_create(&context) ||
        lmo_context_set_threads(context, 1) || /* the steps are too short to share */

        lmo_objective_create_network(context, LMO_ACTIVATION_RELU, 1, CLASSES, LMO_LOSS_SOFTMAX,
                                     lmo_view_of(train.images), lmo_view_of(train.labels),
                                     &network) ||
        lmo_objective_set_minibatch(network, train.images.rows > MINIBATCH ? MINIBATCH : 0);
    if (!failed)
        printf("%-18s%13s%14s\n", "method", "test accuracy", "CPU time");
    for (size_t i = 0; !failed && i < sizeof methods / sizeof *methods; i++)
        failed = train_and_test(context, network, methods[i], steps, test, logits);
    if (failed)
        fprintf(stderr, "%s\n", lmo_context_message(context));
    free(logits);
    lmo_objective_destroy(network);
    lmo_context_destroy(context);
    return failed;
}

/* Takes the training set's mean image from every image, and makes white 1 more than black. */
static void centre(lmo_span train, lmo_span test)
{
    double sums[PIXELS] = {0};
    for (int64_t j = 0; j < train.rows; j++)
        for (int k = 0; k < PIXELS; k++)
            sums[k] += (double)((const float *)train.data)[j * PIXELS + k];
    for (int k = 0; k < PIXELS; k++)
        sums[k] /= (double)train.rows;
    const lmo_span sets[] = {train, test};
    for (int set = 0; set < 2; set++) {
        float *image = sets[set].data;
        for (int64_t j = 0; j < sets[set].rows; j++, image += PIXELS)
            for (int k = 0; k < PIXELS; k++)
                image[k] = (image[k] - (float)sums[k]) / 255;
    }
}

static int load(const char *folder, const char *images, const char *labels, data_set *set)
{
    set->images = read_idx(folder, images, 3);
    if (set->images.data)
        set->labels = read_idx(folder, labels, 1);
    if (set->labels.data && set->labels.rows != set->images.rows)
        fprintf(stderr, "%s and %s differ in their number of entries\n", images, labels);
    return !set->labels.data || set->labels.rows != set->images.rows;
}

int main(int argc, char **argv)
{
    char *end = "";
    const int64_t steps = argc == 3 ? strtoll(argv[2], &end, 10) : 500;
    if (argc < 2 || argc > 3 || *end || steps < 2 || steps > 1000000) {
        fprintf(stderr, "usage: fashion FOLDER [STEPS]\n"
                        "FOLDER holds Fashion-MNIST's four files. STEPS is from 2 to 1000000.\n");
        return 2;
    }
    data_set train = {0};
    data_set test = {0};
    int failed =
        load(argv[1], "train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz", &train) ||
        load(argv[1], "t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz", &test);
    if (!failed) {
        centre(train.images, test.images);
        failed = compare_methods(train, test, steps);
    }
    free(train.images.data);
    free(train.labels.data);
    free(test.images.data);
    free(test.labels.data);
    return failed;
}
