/** @file
 * Particles split over the ranks of an MPI communicator. It needs liblmo-mpi, and is not a part of
 * lmo.h.
 *
 * The particles are those of rank 0, then those of rank 1, and so on. Each rank makes its own
 * context, objective and stepper, with the same target, data and settings. Arrays with a row for
 * each particle hold this rank's rows, and a rank without particles passes arrays of no rows.
 *
 * Every call that takes the split particles, or steps, saves or loads their stepper, is collective;
 * the exceptions are lmo_stepper_create() and reading, writing and counting the particles. If it
 * fails on one rank it fails on all, with one status and a message that names that rank.
 *
 * The library neither starts nor ends MPI, and calls it only from the calling thread.
 */
#ifndef LMO_MPI_H
#define LMO_MPI_H

#include <lmo/lmo.h>
#include <mpi.h>

LMO_BEGIN_DECLARATIONS

/** Copies this rank's rows of the positions, and duplicates the communicator. Ranks may hold any
 * number of rows, or none, but agree on the columns and the precision. The total is under 2³¹.
 * Split particles cannot be a target, or go to lmo_median_bandwidth() or
 * lmo_objective_check_gradient(). */
LMO_API lmo_status lmo_particles_create_mpi(lmo_context *context, MPI_Comm communicator,
                                            lmo_view positions, lmo_particles **out);

/** The same, but borrows the rows as lmo_particles_wrap() does. */
LMO_API lmo_status lmo_particles_wrap_mpi(lmo_context *context, MPI_Comm communicator,
                                          lmo_span positions, lmo_particles **out);

LMO_END_DECLARATIONS

#endif
