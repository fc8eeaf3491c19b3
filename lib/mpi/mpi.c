/* All of liblmo-mpi: liblmo's collectives, on MPI's. */
#include <lmo/mpi.h>

#include "base/collectives.h"

/* Fortran's handle is an integer in every implementation. */
static MPI_Comm comm_of(int64_t communicator)
{
    return MPI_Comm_f2c((MPI_Fint)communicator);
}

static bool is_running(void)
{
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended;
}

static int reduce(int64_t communicator, double *values, int count, bool maximum)
{
    return MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, maximum ? MPI_MAX : MPI_SUM,
                         comm_of(communicator));
}

static int gather(int64_t communicator, void *rows, int row_bytes, const int *counts,
                  const int *offsets)
{
    /* Counting in rows keeps large arrays within MPI's 32-bit counts. */
    MPI_Datatype row;
    int code = MPI_Type_contiguous(row_bytes, MPI_BYTE, &row);
    if (code != MPI_SUCCESS)
        return code;
    code = MPI_Type_commit(&row);
    if (code == MPI_SUCCESS)
        code =
            MPI_Allgatherv(MPI_IN_PLACE, 0, row, rows, counts, offsets, row, comm_of(communicator));
    MPI_Type_free(&row);
    return code;
}

static int broadcast(int64_t communicator, void *bytes, int count, int root)
{
    return MPI_Bcast(bytes, count, MPI_BYTE, root, comm_of(communicator));
}

static void release(int64_t communicator)
{
    if (!is_running())
        return;
    MPI_Comm own = comm_of(communicator);
    MPI_Comm_free(&own);
}

/* Returns NULL, or why it could not. */
static const char *duplicate(MPI_Comm communicator, lmo_collectives *collectives)
{
    if (!is_running())
        return "MPI is not running; call MPI_Init() first";
    if (communicator == MPI_COMM_NULL)
        return "communicator is MPI_COMM_NULL";
    int joins_two_groups = 0;
    MPI_Comm_test_inter(communicator, &joins_two_groups);
    if (joins_two_groups)
        return "communicator is an intercommunicator";
    MPI_Comm own;
    if (MPI_Comm_dup(communicator, &own) != MPI_SUCCESS)
        return "MPI could not duplicate the communicator";
    MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
    MPI_Comm_rank(own, &collectives->rank);
    MPI_Comm_size(own, &collectives->size);
    collectives->communicator = MPI_Comm_c2f(own);
    return NULL;
}

static lmo_status split(lmo_context *context, MPI_Comm communicator, lmo_span positions, bool wraps,
                        lmo_particles **out)
{
    lmo_collectives collectives = {.is_running = is_running,
                                   .reduce = reduce,
                                   .gather = gather,
                                   .broadcast = broadcast,
                                   .release = release};
    const char *refusal = duplicate(communicator, &collectives);
    return lmo_private_split_particles(context, &collectives, refusal, positions, wraps, out);
}

lmo_status lmo_particles_create_mpi(lmo_context *context, MPI_Comm communicator, lmo_view positions,
                                    lmo_particles **out)
{
    const lmo_span unwritten = {(void *)positions.data, positions.rows,       positions.cols,
                                positions.row_stride,   positions.col_stride, positions.dtype,
                                positions.memory};
    return split(context, communicator, unwritten, false, out);
}

lmo_status lmo_particles_wrap_mpi(lmo_context *context, MPI_Comm communicator, lmo_span positions,
                                  lmo_particles **out)
{
    return split(context, communicator, positions, true, out);
}
