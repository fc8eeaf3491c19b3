/* The rows on which a map is fitted. Herding matches a cloud's smooth features, which are all that
 * a blurred step sees, as well as a random sample many times as large. */
#include "task/match/fit.h"

#include "base/integer.h"
#include "task/herding.h"
#include "task/stream.h"

enum {
    LEAST_ANCHORS = 1024,
    MOST_ANCHORS = 2048,
    ROWS_AN_ANCHOR = 8,
    CANDIDATES_AN_ANCHOR = 2 /* more, or sweeps of swaps, were found to gain nothing */
};

static lmo_status herd(lmo_task *task, lmo_measure cloud, lmo_measure anchors)
{
    const lmo_radial kernel = {LMO_KERNEL_ENERGY, 1};
    const lmo_array points = anchors.positions;
    const lmo_dataset data = {cloud, .dtype = points.dtype};
    LMO_SCRATCH(scratch, lmo_context_of(task));
    const double *centre = lmo_scratch_take_zeros(&scratch, points.cols, sizeof *centre);
    int64_t *picks = lmo_scratch_take(&scratch, points.rows, sizeof *picks);
    LMO_TRY(scratch.status);
    lmo_candidates pool;
    LMO_TRY(lmo_draw_candidates(&scratch, &data, centre, 1, task->settings.seed,
                                CANDIDATES_AN_ANCHOR * points.rows, &pool));
    int32_t *uses = lmo_scratch_take(&scratch, pool.points.rows, sizeof *uses);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_stream_means(task, &data, kernel, pool.points, pool.means));
    LMO_TRY(lmo_herd(task, kernel, &pool, points.rows, false, 0, uses));
    for (int64_t i = 0, c = 0; i < points.rows; i++) {
        while (uses[c] == 0)
            c++;
        uses[picks[i] = c]--;
    }
    lmo_dataset_read(scratch.context, &(lmo_dataset){.measure.positions = pool.points}, picks, 0,
                     points);
    lmo_weigh_equally(anchors);
    return LMO_OK;
}

lmo_status lmo_choose_anchors(lmo_task *task, lmo_measure cloud, double begin, lmo_measure *out)
{
    lmo_context *context = lmo_context_of(task);
    const lmo_array all = cloud.positions;
    if (all.rows <= MOST_ANCHORS)
        return lmo_measure_clone(context, cloud, out);
    const int64_t count = lmo_max(LEAST_ANCHORS, lmo_min(all.rows / ROWS_AN_ANCHOR, MOST_ANCHORS));
    cloud.positions.rows = count;
    LMO_TRY(lmo_measure_clone(context, cloud, out));
    cloud.positions = all;
    lmo_task_begin_stage(task, begin, begin);
    return herd(task, cloud, *out);
}
