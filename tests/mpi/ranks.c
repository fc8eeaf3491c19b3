#include "ranks.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

int rank, ranks;

static void end_ranks(void)
{
    int has_ended;
    MPI_Finalized(&has_ended);
    if (!has_ended)
        MPI_Finalize();
}

void start_ranks(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    /* Check must not fork, and its totals should be counted once. */
    if (atexit(end_ranks) != 0 || setenv("CK_FORK", "no", 1) != 0 ||
        (rank > 0 && dup2(STDERR_FILENO, STDOUT_FILENO) < 0))
        abort();
}

static int64_t first_row(int64_t rows, int of_rank)
{
    const int64_t place = ranks > 2 && of_rank == 2 ? 1 : of_rank;
    return rows * place * (place + 1) / ((int64_t)ranks * (ranks + 1));
}

lmo_span own_rows(lmo_span all)
{
    const int64_t first = first_row(all.rows, rank);
    const int64_t size = all.dtype == LMO_F32 ? sizeof(float) : sizeof(double);
    lmo_span own = all;
    own.rows = first_row(all.rows, rank + 1) - first;
    own.data = own.rows > 0 ? (char *)all.data + first * all.row_stride * size : NULL;
    return own;
}

lmo_particles *split_particles(start all, lmo_span *own)
{
    lmo_particles *particles;
    *own = own_rows(copy_as((lmo_dtype)all.positions.dtype, all.positions));
    ASSERT_OK(lmo_particles_wrap_mpi(context, MPI_COMM_WORLD, *own, &particles));
    ASSERT_OK(lmo_particles_set_weights(
        particles, lmo_view_of(all.weights.data ? own_rows(all.weights) : all.weights)));
    return KEEP(particles);
}

void assert_share(lmo_span own, lmo_span expected, double tolerance)
{
    const lmo_span patched = copy_as((lmo_dtype)expected.dtype, expected);
    const lmo_span place = own_rows(patched);
    ck_assert_int_eq(own.rows, place.rows);
    for (int64_t i = 0; i < own.rows; i++)
        for (int64_t j = 0; j < own.cols; j++)
            set(place, i, j, get(own, i, j));
    /* All ranks must fail together, or the others would wait for this one. */
    double error = relative_error(patched, expected);
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    ck_assert_msg(error <= tolerance, "the error is %g", error);
}
