/* How a direct sum looks at its points: their scale, and the kind of tile. */
#ifndef LMO_KERNEL_FRAME_H
#define LMO_KERNEL_FRAME_H

#include "kernel/sum.h"
#include "simd/tile.h"

/* From the sizes alone. */
bool lmo_may_use_products(const lmo_sum *sum);

/* The frame's centre lives in `scratch`. */
lmo_status lmo_choose_frame(lmo_scratch *scratch, const lmo_sum *sum, lmo_frame *frame,
                            const lmo_tile_loops **loops);

#endif
