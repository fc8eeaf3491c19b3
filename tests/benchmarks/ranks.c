/* Prints the least time of a step on all ranks, one thread each: ranks mmd|network */
#include <lmo/mpi.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static lmo_context *context;

static void require(lmo_status status)
{
    if (status == LMO_OK)
        return;
    (void)fprintf(stderr, "%s\n", lmo_context_message(context));
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

/* Each call overwrites the last one's numbers. */
static lmo_view random_rows(int64_t rows, int64_t cols)
{
    static float numbers[1 << 20];
    for (int64_t i = 0; i < rows * cols; i++)
        numbers[i] = (float)((4 * drand48() - 2) / sqrt((double)cols));
    return lmo_view_f32(numbers, rows, cols);
}

static lmo_objective *make_objective(int is_network)
{
    lmo_objective *objective;
    if (is_network) {
        const lmo_view inputs = random_rows(4096, 100);
        lmo_view labels = inputs;
        labels.cols = 1;
        require(lmo_objective_create_network(context, LMO_ACTIVATION_TANH, 0, 0, LMO_LOSS_SQUARED,
                                             inputs, labels, &objective));
        return objective;
    }
    lmo_particles *target;
    lmo_kernel *kernel;
    require(lmo_particles_create(context, random_rows(20000, 3), &target));
    require(lmo_kernel_create(context, LMO_KERNEL_GAUSSIAN, 1, &kernel));
    require(lmo_objective_create_mmd(context, kernel, target, &objective));
    lmo_kernel_destroy(kernel);
    lmo_particles_destroy(target);
    return objective;
}

int main(int argc, char **argv)
{
    int rank;
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int is_network = argc > 1 && strcmp(argv[1], "network") == 0;
    require(lmo_context_create(&context));
    require(lmo_context_set_threads(context, 1));
    lmo_objective *objective = make_objective(is_network);
    srand48(rank + 1);
    lmo_particles *particles;
    lmo_norm *norm;
    lmo_stepper *stepper;
    const lmo_view own =
        is_network ? random_rows(8192 / ranks, 100) : random_rows(20000 / ranks, 3);
    require(lmo_particles_create_mpi(context, MPI_COMM_WORLD, own, &particles));
    require(lmo_norm_create_lp(context, 2, &norm));
    require(lmo_stepper_create(context, particles, norm, 1, 0.01, &stepper));

    double least = HUGE_VAL;
    for (int step = 0; step < 6; step++) {
        const double start = MPI_Wtime();
        require(lmo_stepper_run(stepper, objective, 1));
        least = fmin(least, MPI_Wtime() - start);
    }
    if (rank == 0)
        printf("%g\n", least);
    lmo_stepper_destroy(stepper);
    lmo_norm_destroy(norm);
    lmo_particles_destroy(particles);
    lmo_objective_destroy(objective);
    lmo_context_destroy(context);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
