/* What the suites that run under mpirun share. Every rank runs every test, in step. */
#ifndef LMO_TESTS_RANKS_H
#define LMO_TESTS_RANKS_H

#include "support/harness.h"
#include "support/matrix.h"
#include "support/scenario.h"

#include <lmo/mpi.h>

extern int rank, ranks;

/* Starts MPI, and ends it at exit. */
void start_ranks(void);

/* This rank's rows of a matrix. The shares are uneven, and from three ranks on rank 1 has none. */
lmo_span own_rows(lmo_span all);

/* Wraps a copy of this rank's rows, which *own receives. It is destroyed when the test ends. */
lmo_particles *split_particles(start all, lmo_span *own);

/* Compares this rank's rows with those of `expected`, relative to the largest entry of all. */
void assert_share(lmo_span own, lmo_span expected, double tolerance);

#endif
