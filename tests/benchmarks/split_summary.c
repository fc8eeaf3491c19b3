/* Summarises a file of raw doubles, of which each rank reads its share, on one thread each. It
 * prints the seconds that took, and then the points.
 *
 *     split_summary FILE ROWS COLUMNS COUNT REAL_ROWS SEED */
#include <lmo/mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 7)
        return 2;
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int64_t rows = strtoll(argv[2], NULL, 10), cols = strtoll(argv[3], NULL, 10);
    const int64_t count = strtoll(argv[4], NULL, 10);
    const int64_t first = rows * rank / ranks, own = rows * (rank + 1) / ranks - first;
    double *numbers = calloc((size_t)((own + count) * cols), sizeof *numbers);
    FILE *file = fopen(argv[1], "rb");
    if (!numbers || !file || fseek(file, first * cols * (long)sizeof *numbers, SEEK_SET) != 0 ||
        fread(numbers, (size_t)cols * sizeof *numbers, (size_t)own, file) != (size_t)own)
        abort();
    (void)fclose(file);

    lmo_context *context = NULL;
    lmo_particles *data = NULL;
    lmo_task *task = NULL;
    double *points = numbers + own * cols;
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    const int failed =
        lmo_context_create(&context) || lmo_context_set_threads(context, 1) ||
        lmo_particles_wrap_mpi(context, MPI_COMM_WORLD, lmo_span_f64(numbers, own, cols), &data) ||
        lmo_task_create_summary(context, data, count, &task) ||
        lmo_task_set_real_rows(task, argv[5][0] == '1') ||
        lmo_task_set_seed(task, strtoull(argv[6], NULL, 10)) || lmo_task_run(task) ||
        lmo_task_read_points(task, lmo_span_f64(points, count, cols));
    if (failed)
        (void)fprintf(stderr, "%s\n", lmo_context_message(context));
    else if (rank == 0)
        printf("%g\n", MPI_Wtime() - start);
    for (int64_t k = 0; !failed && rank == 0 && k < count * cols; k++)
        printf("%.17g\n", points[k]);
    lmo_task_destroy(task);
    lmo_particles_destroy(data);
    lmo_context_destroy(context);
    free(numbers);
    MPI_Finalize();
    return failed;
}
