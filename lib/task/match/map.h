/* The inside of a map: a shift and a stretch, and then a chain of gradient steps on the Sinkhorn
 * divergence. Those are taken in a frame in which the target lies about 0, with a size of 1. */
#ifndef LMO_TASK_MATCH_MAP_H
#define LMO_TASK_MATCH_MAP_H

#include "data/cells.h"

#include <lmo/map.h>

/* The rows of a map's frame, in the data's units. A value x is clipped to the source's bounds, and
 * goes to image + stretch·(x - origin). The steps move it by multiples of the unit, and it is
 * clipped to the target's bounds. Then it gets back what the first clipping took, times the
 * stretch, as far as the target's range allows. Bounds leave out outliers, and the range does
 * not. */
enum {
    LMO_SOURCE_LOW,
    LMO_SOURCE_HIGH,
    LMO_ORIGIN,
    LMO_IMAGE,
    LMO_STRETCH,
    LMO_UNIT, /* 0 for a column that the steps leave out */
    LMO_TARGET_LOW,
    LMO_TARGET_HIGH,
    LMO_TARGET_LEAST, /* format 1 lacks these two */
    LMO_TARGET_MOST,
    LMO_FRAME_ROWS
};

/* A step takes z to z + T(z) - S(z), where T and S are the means of the target's anchors and of the
 * source's under the weights exp(logs - ‖z - anchor‖²/2·blur²). */
typedef struct lmo_map_step {
    double blur;
    lmo_array sources, targets;
    const double *source_logs, *target_logs;
} lmo_map_step;

/* It owns its arrays. Those of the steps are left out while there are none. */
struct lmo_map {
    lmo_handle handle;
    lmo_array frame;
    lmo_array targets;  /* the anchors, in the precision of the steps, which it gives even then */
    lmo_array sources;  /* the anchors before each step */
    lmo_array steps;    /* a row each: the blur, and the source's and the target's logs */
    lmo_schema *schema; /* NULL while the map is being fitted */
};

static inline double *lmo_frame_row(lmo_array frame, int row)
{
    return (double *)frame.data + row * frame.cols;
}

/* With a copy of the frame, and no steps. A frame without the target's range gets the widest. */
lmo_status lmo_map_make(lmo_context *context, lmo_array frame, lmo_dtype dtype, lmo_map **out);

/* Every step has the same target anchors, and as many of the source. A failure adds none. */
lmo_status lmo_map_add_steps(lmo_map *self, const lmo_map_step *steps, int64_t count);
lmo_map_step lmo_map_step_at(const lmo_map *self, int64_t index);

/* The three parts of moving rows. `to` may be `from`. */
void lmo_frame_enter(lmo_context *context, lmo_array frame, lmo_array rows, lmo_array points);
lmo_status lmo_map_take_step(lmo_context *context, lmo_map_step step, lmo_array from, lmo_array to);
void lmo_frame_leave(lmo_context *context, lmo_array frame, lmo_array rows, lmo_array points,
                     lmo_array moved);

/* All three, on checked arguments. A missing number, if `may_be_missing`, stays so. */
lmo_status lmo_map_move(const lmo_map *self, lmo_view rows, bool may_be_missing, lmo_span moved);

/* That by which its last step sums at these points. */
lmo_status lmo_map_method(const lmo_map *self, lmo_array points, lmo_method *method);

/* The sections that a map's file and a match's checkpoint share. The first borrows the arrays,
 * and leaves out the schema. */
void lmo_map_put_sections(const lmo_map *self, lmo_sections *sections);
lmo_status lmo_map_from_sections(lmo_context *context, const lmo_format *format,
                                 const lmo_sections *sections, lmo_map **out);

#endif
