/* Moves particles, split over MPI ranks, onto a spiral.
 *
 *     mpicc split_flow.c $(pkg-config --cflags --libs lmo-mpi) -lm -o split_flow
 *     mpirun -n 4 ./split_flow [COUNT]
 *
 * Only the making of the particles differs from a program for one process. */
#include <lmo/mpi.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS = 300
};

static lmo_status flow(lmo_context *context, lmo_span own_rows, lmo_view spiral, double values[2])
{
    lmo_particles *particles = NULL;
    lmo_particles *target = NULL;
    lmo_kernel *kernel = NULL;
    lmo_objective *mmd = NULL;
    lmo_stepper *stepper = NULL;
    /* These calls are local, so a rank that fails in one must not just leave. */
    if (lmo_particles_create(context, spiral, &target) ||
        lmo_kernel_create(context, LMO_KERNEL_ENERGY, 1, &kernel) ||
        lmo_objective_create_mmd(context, kernel, target, &mmd))
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);

    /* These are collective: they succeed on all ranks or on none. */
    lmo_status status = lmo_particles_wrap_mpi(context, MPI_COMM_WORLD, own_rows, &particles);
    if (!status)
        status = lmo_objective_evaluate(mmd, particles, &values[0], lmo_span_none());
    if (!status)
        status = lmo_stepper_create_auto(context, particles, mmd, STEPS, &stepper);
    if (!status)
        status = lmo_stepper_run(stepper, mmd, STEPS);
    if (!status)
        status = lmo_objective_evaluate(mmd, particles, &values[1], lmo_span_none());

    lmo_stepper_destroy(stepper);
    lmo_objective_destroy(mmd);
    lmo_kernel_destroy(kernel);
    lmo_particles_destroy(target);
    lmo_particles_destroy(particles);
    return status;
}

int main(int argc, char **argv)
{
    int provided;
    int rank;
    int ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int64_t count = argc > 1 ? strtol(argv[1], NULL, 10) : 5000;
    const int64_t own_count = count * (rank + 1) / ranks - count * rank / ranks;
    double *own = calloc((size_t)own_count + 1, 2 * sizeof *own); /* all at the origin */
    double *spiral = calloc((size_t)count, 2 * sizeof *spiral);
    lmo_context *context;
    if (!own || !spiral || lmo_context_create(&context)) {
        free(own);
        free(spiral);
        return MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    for (int64_t i = 0; i < count; i++) {
        const double angle = 12 * sqrt((double)i / (double)count);
        spiral[2 * i] = angle * cos(angle);
        spiral[2 * i + 1] = angle * sin(angle);
    }

    double values[2] = {0};
    const lmo_status status =
        flow(context, lmo_span_f64(own, own_count, 2), lmo_view_f64(spiral, count, 2), values);
    if (rank == 0 && status)
        (void)fprintf(stderr, "%s\n", lmo_context_message(context));
    else if (rank == 0)
        printf("%d ranks took F from %.3g to %.3g\n", ranks, values[0], values[1]);
    lmo_context_destroy(context);
    free(own);
    free(spiral);
    MPI_Finalize();
    return !status && values[1] < values[0] / 1000 ? EXIT_SUCCESS : EXIT_FAILURE;
}
