/* The device's programs, and the sizes of their launches. */
#include "reduce/device/program.h"
#include "reduce/device/sum.h"

#include "base/integer.h"

#include <stdio.h>

enum {
    GROUP = 128,
    MOST_ROW_BYTES = 128,   /* of a point and its columns, for rows.cl */
    PART_SIZE = 2048,       /* sources, past which the rounding of a plain sum would show */
    MOST_NUMBERS = 1 << 25, /* in a working array */
    MOST_PANEL_ROWS = 1 << 14,
    /* Pairs times axes, for a launch of a few tenths of a second on the slowest of devices. A
     * display's watchdog ends one after about two seconds. */
    WORK_OF_UNIT = 1 << 29
};

/* The sizes for a GPU are the best of a sweep on an H200. A processor has fewer registers. */
lmo_device_layout lmo_choose_layout(const lmo_device_facts *device, const lmo_geometry *geometry,
                                    lmo_dtype dtype)
{
    const int64_t bytes =
        (geometry->dimension + geometry->columns) * (int64_t)lmo_dtype_size(dtype);
    if (bytes <= MOST_ROW_BYTES) {
        const int64_t rows = !device->is_gpu ? 2
                             : bytes <= 16   ? 8
                             : bytes <= 40   ? 6
                             : bytes <= 64   ? 4
                                             : 3;
        const int64_t unroll = !device->is_gpu || bytes > 64 ? 1 : bytes <= 16 ? 16 : 4;
        return (lmo_device_layout){LMO_BY_ROWS, rows, GROUP, unroll, rows * GROUP};
    }
    if (geometry->centre)
        return geometry->dimension <= 128 ? (lmo_device_layout){LMO_BY_BLOCKS, 2, 1024, 2, GROUP}
                                          : (lmo_device_layout){LMO_BY_BLOCKS, 4, 1024, 1, GROUP};
    const bool has_room = device->is_gpu && dtype == LMO_F32 && !geometry->columns;
    return (lmo_device_layout){LMO_BY_PAIRS, 1, has_room ? 64 : 32, 1, GROUP};
}

static lmo_status build(lmo_context *context, lmo_dtype dtype, lmo_geometry geometry,
                        lmo_device_layout layout, lmo_program **out)
{
    char options[LMO_OPTIONS_SIZE];
    (void)snprintf(
        options, sizeof options,
        "-w %s -DBY_ROWS=%d -DBY_PAIRS=%d -DBY_BLOCKS=%d -DMERGING=%d -DLMO_KERNEL_ENERGY=%d "
        "-DLMO_KERNEL_GAUSSIAN=%d -DLMO_KERNEL_IMQ=%d -DLMO_KERNEL_LAPLACE=%d "
        "-DLMO_KERNEL_MATERN32=%d -DGROUP=%d -DMATRIX_UNITS=%d -DLAYOUT=%d -DROWS=%d -DSPAN=%d "
        "-DUNROLL=%d -DKIND=%d -DD=%d -DGRADIENT=%d -DCOLUMNS=%d -DLOGARITHMS=%d -DPRODUCTS=%d",
        dtype == LMO_F32 ? "-DBITS=32 -cl-single-precision-constant" : "-DBITS=64", LMO_BY_ROWS,
        LMO_BY_PAIRS, LMO_BY_BLOCKS, LMO_MERGING, LMO_KERNEL_ENERGY, LMO_KERNEL_GAUSSIAN,
        LMO_KERNEL_IMQ, LMO_KERNEL_LAPLACE, LMO_KERNEL_MATERN32, GROUP,
        context->device->facts->has_matrix_units, layout.kind, (int)layout.rows, (int)layout.span,
        (int)layout.unroll, geometry.kind, (int)geometry.dimension, geometry.gradient_rows > 0,
        (int)geometry.columns, geometry.in_logarithms, geometry.centre != NULL);
    return lmo_device_build(context, LMO_DEVICE_PROGRAM, options, out);
}

lmo_status lmo_build_sum(lmo_device_sum *self)
{
    const lmo_dtype dtype = self->reduction->at.dtype;
    self->layout = lmo_choose_layout(self->context->device->facts, &self->geometry, dtype);
    LMO_TRY(build(self->context, dtype, self->geometry, self->layout, &self->program));
    return build(self->context, dtype, (lmo_geometry){0}, (lmo_device_layout){.kind = LMO_MERGING},
                 &self->merging);
}

static int64_t pairs_of_launch(const lmo_device_sum *self)
{
    const int64_t axes = self->geometry.dimension + self->geometry.columns + 8;
    return WORK_OF_UNIT / axes * self->context->device->facts->units /
           (self->reduction->at.dtype == LMO_F32 ? 1 : 16);
}

/* The whole units in a count, but at least one. */
static int64_t round_down(int64_t count, int64_t unit)
{
    return lmo_max(1, count / unit) * unit;
}

/* Bands take whole sources where they can, as the host adds up what each span gives. */
void lmo_cut_sum(const lmo_device_sum *self, int64_t *band, int64_t *span)
{
    const bool has_panels = self->layout.kind == LMO_BY_BLOCKS;
    const int64_t most_rows = MOST_NUMBERS / lmo_max(lmo_slots_of(&self->geometry), 4);
    const int64_t pairs = lmo_min(pairs_of_launch(self), most_rows * PART_SIZE);
    *span = 1;
    for (int s = 0; s < self->reduction->source_count; s++)
        *span = lmo_max(*span, self->reduction->sources[s].points.rows);
    const int64_t rows = has_panels ? lmo_min(MOST_PANEL_ROWS, pairs / self->layout.span)
                                    : pairs / lmo_round_up(*span, PART_SIZE);
    *band = lmo_min(round_down(rows, self->layout.group_rows),
                    lmo_round_up(self->reduction->at.rows, self->layout.group_rows));
    if (!has_panels)
        *span = round_down(pairs / *band, GROUP);
}

static lmo_status reserve(const lmo_device_sum *self, int buffer, int64_t numbers)
{
    return lmo_buffer_reserve(self->context, &self->context->device->buffers[buffer],
                              numbers * (int64_t)lmo_dtype_size(self->reduction->at.dtype));
}

/* Some rows of `at`, which take `stride` places in each of `parts`, and some of one source. */
typedef struct piece {
    const lmo_buffer *points, *weights;
    int64_t first_row, rows, first, count;
    int64_t stride, parts;
} piece;

static lmo_status launch_pairs(const lmo_device_sum *self, piece *work)
{
    const lmo_device *device = self->context->device;
    const lmo_buffer *buffers = device->buffers;
    const int64_t slots = lmo_slots_of(&self->geometry);
    const int64_t groups = work->stride / self->layout.group_rows;
    const int64_t to_fill = lmo_min(lmo_divide_up(device->facts->groups, groups),
                                    MOST_NUMBERS / (slots * work->stride));
    work->parts = lmo_min(lmo_max(to_fill, lmo_divide_up(work->count, PART_SIZE)),
                          lmo_divide_up(work->count, self->layout.span));
    LMO_TRY(reserve(self, LMO_PARTS_BUFFER, work->parts * slots * work->stride));
    const lmo_buffer *columns =
        self->geometry.columns ? buffers + LMO_COLUMNS_BUFFER : work->weights;
    return lmo_device_launch(self->context, self->program,
                             (lmo_launch){"sum_pairs",
                                          {groups, work->parts},
                                          GROUP,
                                          {buffers + LMO_FRAME_BUFFER, self->at, work->points,
                                           work->weights, columns, buffers + LMO_PARTS_BUFFER},
                                          4,
                                          {work->first_row, work->rows, work->first, work->count}});
}

/* The sources go a panel at a time, and the parts gather their sums. */
static lmo_status launch_blocks(const lmo_device_sum *self, piece *work)
{
    lmo_context *context = self->context;
    const lmo_buffer *buffers = context->device->buffers, *frame = buffers + LMO_FRAME_BUFFER;
    const lmo_buffer *at = buffers + LMO_BLOCKS_BUFFER, *sources = at + 1, *columns = at + 2;
    const lmo_buffer *panel = at + 3, *shares = at + 4, *parts = buffers + LMO_PARTS_BUFFER;
    const int64_t rows = work->stride, side = 32 * self->layout.rows, part = self->layout.span;
    const int64_t depth = lmo_round_up(self->geometry.dimension, 16),
                  width = lmo_round_up(depth, side / 2);
    const int64_t fitting =
        lmo_min(pairs_of_launch(self) / rows, MOST_NUMBERS / lmo_max(rows, width));
    const int64_t most = lmo_min(round_down(fitting, part), lmo_round_up(work->count, GROUP));
    const int64_t sizes[] = {rows * depth, most * depth, most * width, rows * most,
                             8 * rows * most / side};
    for (int i = 0; i < 5; i++)
        LMO_TRY(reserve(self, LMO_BLOCKS_BUFFER + i, sizes[i]));
    work->parts = lmo_divide_up(most, part);
    LMO_TRY(reserve(self, LMO_PARTS_BUFFER, work->parts * lmo_slots_of(&self->geometry) * rows));
    LMO_TRY(lmo_device_launch(context, self->program,
                              (lmo_launch){"pack",
                                           {rows / 16, depth / 16},
                                           32,
                                           {frame, self->at, work->weights, at},
                                           3,
                                           {work->first_row, work->rows}}));
    for (int64_t first = 0, pairs = 0; first < work->count; first += most, pairs += rows * most) {
        if (pairs >= pairs_of_launch(self)) {
            pairs = 0;
            LMO_TRY(lmo_device_wait(context));
            LMO_TRY(lmo_check_interrupt(context));
        }
        const int64_t count = lmo_min(most, work->count - first),
                      length = lmo_round_up(count, GROUP);
        const lmo_launch launches[] = {
            {"pack",
             {length / 16, depth / 16},
             32,
             {frame, work->points, work->weights, sources},
             3,
             {first, count}},
            {"make_panel",
             {rows / side, length / side},
             GROUP,
             {at, sources, work->weights, panel, shares},
             2,
             {first, count}},
            {"pack",
             {width / 16, length / 16},
             32,
             {frame, work->points, work->weights, columns},
             3,
             {first, count, true}},
            {"apply_panel",
             {rows / side, lmo_divide_up(width, side), lmo_divide_up(length, part)},
             GROUP,
             {panel, columns, parts},
             2,
             {first, length}},
        };
        for (int i = 0; i < (self->geometry.gradient_rows ? 4 : 2); i++)
            LMO_TRY(lmo_device_launch(context, self->program, launches[i]));
    }
    return lmo_device_launch(
        context, self->program,
        (lmo_launch){"add_shares", {rows / GROUP, work->parts}, GROUP, {shares, parts}, 1, {most}});
}

lmo_status lmo_launch_sum(const lmo_device_sum *self, int source, int64_t first_row, int64_t first,
                          int64_t count, lmo_array sums)
{
    const lmo_buffer *buffers = self->context->device->buffers;
    piece work = {self->points[source],
                  buffers + LMO_WEIGHTS_BUFFER + source,
                  first_row,
                  sums.rows,
                  first,
                  count,
                  .stride = lmo_round_up(sums.rows, self->layout.group_rows)};
    LMO_TRY((self->layout.kind == LMO_BY_BLOCKS ? launch_blocks : launch_pairs)(self, &work));
    LMO_TRY(reserve(self, LMO_SUMS_BUFFER, work.stride * sums.cols));
    LMO_TRY(
        lmo_device_launch(self->context, self->merging,
                          (lmo_launch){"merge_parts",
                                       {work.stride / GROUP, sums.cols},
                                       GROUP,
                                       {buffers + LMO_PARTS_BUFFER, buffers + LMO_SUMS_BUFFER},
                                       3,
                                       {work.stride, work.parts, self->geometry.in_logarithms}}));
    return lmo_buffer_read(self->context, sums, buffers + LMO_SUMS_BUFFER);
}
