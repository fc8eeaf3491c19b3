/** @file
 * A view of many columns in few, as a picture needs.
 */
#ifndef LMO_PROJECTION_H
#define LMO_PROJECTION_H

#include <lmo/particles.h>

LMO_BEGIN_DECLARATIONS

/** Writes the N x k coordinates of the N x d `points` along the first k ≤ d principal axes of
 * `cloud`, measured from its median. The axes are those of most variance, the widest first, but a
 * wild point has no more say in them than a typical one.
 *
 * Each column is first divided by its entry in the 1 x d `scales`, which are positive;
 * lmo_view_none() leaves the columns as they are. Each array may be of either precision. Time and
 * memory are linear in the cloud's size. */
LMO_API lmo_status lmo_principal_components(const lmo_particles *cloud, lmo_view scales,
                                            lmo_view points, lmo_span components);

LMO_END_DECLARATIONS

#endif
