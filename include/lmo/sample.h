/** @file
 * Drawing from a density that is known up to a factor: a [task](task.h) of Markov chains.
 *
 * The chains take steps of Hamiltonian Monte Carlo together, each with a Metropolis test. In a
 * warm-up they tune one another and look for other modes. Their settings are frozen while they
 * draw, and they jump between the modes, which gives each its true weight. Of the shared settings
 * the task takes the seed and the progress callback.
 *
 * lmo_task_run() returns #LMO_OK whether or not the chains converged, so **test lmo_task_outcome()
 * for #LMO_OUTCOME_CONVERGED**. That asks of every coordinate an R̂ of at most 1.01, effective sizes
 * of at least 400, and no chain that stays far from the others; and of the run at most 16 modes and
 * √n/10 divergences, for the least effective size n. The start's precision must also round the log
 * density by at most 0.5, and leave each coordinate at least 16 values in its range.
 */
#ifndef LMO_SAMPLE_H
#define LMO_SAMPLE_H

#include <lmo/task.h>

LMO_BEGIN_DECLARATIONS

/** Writes log p, up to a constant, and ∇log p at each row of the N x d `points`. `log_density` is
 * N x 1. All three are dense, row-major and of the start's precision, and the points are finite and
 * strictly within the bounds. Where log p is −∞ or NaN the density is zero, and the gradient is not
 * used. The same point must always give the same numbers.
 *
 * Every call has a row for each chain, and is on the calling thread. Some of the warm-up's points
 * lie far from the mass. A non-zero return fails the run with
 * #LMO_ERROR_CALLBACK, and lmo_context_callback_code() reads it back. */
typedef int (*lmo_log_density_fn)(void *user, lmo_view points, lmo_span log_density,
                                  lmo_span gradient);

/** Makes the task of drawing from p. `user` must outlive it. It copies `start`.
 *
 * Each row of `start` begins a chain, and a single row begins 128. A chain that would repeat
 * another's start, or start at a density of zero, begins at a random point near a usable row.
 * Preparing the task gives #LMO_ERROR_ARGUMENT if there is no such row, or if the gradient differs
 * from finite differences of the log density. */
LMO_API lmo_status lmo_task_create_sample(lmo_context *context, lmo_log_density_fn log_density,
                                          void *user, lmo_view start, lmo_task **out);

/** Copies the 1 x d bounds, of either precision. Each may be left out, and may hold infinities. The
 * chains move in a change of variables, which the callback and the draws never show. */
LMO_API lmo_status lmo_task_set_bounds(lmo_task *task, lmo_view lower, lmo_view upper);

/** Sets the number of chains, at least 2. They take the rows of the start in turn, and any rows
 * that are left over are searched for modes. */
LMO_API lmo_status lmo_task_set_chains(lmo_task *task, int64_t chains);

/** Sets the number of draws from each chain, at least 4. The default is 200. */
LMO_API lmo_status lmo_task_set_draws(lmo_task *task, int64_t draws);

/** Runs until every coordinate's bulk and tail effective sizes reach `effective` ≥ 1, which takes
 * the place of 400 in the tests. The task then chooses its chains, unless their number is set, and
 * the number of its draws, of which one that is set becomes the least.
 *
 * It is also allowed after a run. The next lmo_task_run() then goes on with the same chains. */
LMO_API lmo_status lmo_task_set_effective(lmo_task *task, int64_t effective);

/** Sets how many scouts climb from afar around each mode, to look for others. The default is the
 * number of chains, and at least 32. With 0 only the modes that the start leads to are found. */
LMO_API lmo_status lmo_task_set_scouts(lmo_task *task, int64_t scouts);

/** Writes the draws, one to a row, a whole chain after another. The span may be of either
 * precision. It has #LMO_FIGURE_CHAINS times #LMO_FIGURE_DRAWS rows. */
LMO_API lmo_status lmo_task_read_draws(lmo_task *task, lmo_span draws);

/** Writes for each of those rows the callback's log density, how many of its chain's transitions
 * diverged since the draw before, and its mode, from 0 to #LMO_FIGURE_MODES − 1. Each span is
 * optional, has one column, and may be of either precision. */
LMO_API lmo_status lmo_task_read_draw_statistics(lmo_task *task, lmo_span log_density,
                                                 lmo_span divergences, lmo_span mode);

/** Writes the Monte Carlo standard error of each coordinate's mean, 1 x d and f64; or NaN if a
 * chain has fewer than 4 draws. */
LMO_API lmo_status lmo_task_read_mcse(lmo_task *task, lmo_span mcse);

/** Writes what lmo_diagnose_chains() would for the draws, or NaN if a chain has fewer than 4. */
LMO_API lmo_status lmo_task_read_diagnostics(lmo_task *task, lmo_span rhat, lmo_span bulk_size,
                                             lmo_span tail_size);

/** The rank-normalised split R̂, and the bulk and tail effective sample sizes, of each column
 * (Vehtari et al., 2021). `draws` holds `chains` ≥ 2 chains of one length, at least 4, one after
 * another. Each result is optional, 1 x d and f64. A constant column's R̂ is NaN. */
LMO_API lmo_status lmo_diagnose_chains(lmo_context *context, lmo_view draws, int64_t chains,
                                       lmo_span rhat, lmo_span bulk_size, lmo_span tail_size);

LMO_END_DECLARATIONS

#endif
