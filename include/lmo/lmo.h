/** @file
 * liblmo: optimisation over probability measures by particles. This header declares all of liblmo.
 *
 *     particles -> objective -> gradient -> a norm's oracle -> direction -> stepper -> particles
 *
 * These rules hold for every function.
 * - A constructor takes the context first and the result last, and leaves NULL there on failure.
 * - Handles keep alive what they use, so they may be destroyed in any order.
 * - A failure returns a status, leaves its reason in lmo_context_message(), and changes nothing. A
 *   NULL first argument has no context to leave a reason in.
 * - The arrays of one call share one precision and hold finite numbers.
 * - The library never prints, aborts or changes the state of the process. OpenBLAS, beneath it,
 *   may end the process if its own allocations fail.
 */
#ifndef LMO_LMO_H
#define LMO_LMO_H

#include <lmo/approximation.h>
#include <lmo/array.h>
#include <lmo/callback.h>
#include <lmo/checkpoint.h>
#include <lmo/compare.h>
#include <lmo/context.h>
#include <lmo/discrepancy.h>
#include <lmo/kernel.h>
#include <lmo/map.h>
#include <lmo/model.h>
#include <lmo/monitor.h>
#include <lmo/network.h>
#include <lmo/norm.h>
#include <lmo/objective.h>
#include <lmo/particles.h>
#include <lmo/projection.h>
#include <lmo/sample.h>
#include <lmo/score.h>
#include <lmo/sinkhorn.h>
#include <lmo/status.h>
#include <lmo/stepper.h>
#include <lmo/sum.h>
#include <lmo/svgd.h>
#include <lmo/table.h>
#include <lmo/task.h>
#include <lmo/train.h>
#include <lmo/version.h>

#endif
