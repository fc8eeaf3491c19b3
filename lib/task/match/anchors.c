/* The rows on which a map is fitted. Herding matches a cloud's smooth features, which are all that
 * a blurred step sees, as well as a random sample many times as large. */
#include "task/match/fit.h"

#include "base/integer.h"
#include "objective/stream.h"
#include "select/herding.h"

enum {
    LEAST_ANCHORS = 1024,
    MOST_ANCHORS = 2048,
    ROWS_AN_ANCHOR = 8,
    BATCH = 128,
    CANDIDATES_AN_ANCHOR = 2 /* more, or sweeps of swaps, were found to gain nothing */
};

static const lmo_radial kernel = {LMO_KERNEL_ENERGY, 1};

/* Herding pays for a row of the Gram matrix at each choice, so each batch chooses among its own
 * share of the pool. It aims at the cloud, less the error that the `done` anchors before it have
 * left. */
static lmo_status herd_batch(lmo_task *task, const lmo_candidates *pool, lmo_measure anchors,
                             int64_t done)
{
    const lmo_array points = anchors.positions;
    /* Few rows of positive weight make a small pool, which every batch gets whole. */
    const int64_t shares = pool->points.rows < points.rows ? 1 : points.rows / BATCH;
    const int64_t size = pool->points.rows / shares;
    LMO_SCRATCH(scratch, lmo_context_of(task));
    int64_t *rows = lmo_scratch_take(&scratch, size + BATCH, sizeof *rows);
    int32_t *uses = lmo_scratch_take(&scratch, size, sizeof *uses);
    const lmo_candidates share = {lmo_scratch_take_array(&scratch, size, points.cols, points.dtype),
                                  .means = lmo_scratch_take_zeros(&scratch, size, sizeof(double))};
    LMO_TRY(scratch.status);
    const lmo_dataset all = {.measure.positions = pool->points};
    for (int64_t c = 0; c < size; c++)
        rows[c] = c * shares + done / BATCH % shares;
    lmo_dataset_read(scratch.context, &all, rows, 0, share.points);
    const lmo_reduction earlier = {
        .kernel = kernel,
        .at = share.points,
        .sources = {{lmo_array_rows(points, 0, done), anchors.weights, 1, share.means, NULL}},
        .source_count = 1,
    };
    if (done > 0)
        LMO_TRY(lmo_reduce(scratch.context, &earlier, NULL));
    for (int64_t c = 0; c < size; c++)
        share.means[c] =
            ((double)(done + BATCH) * pool->means[rows[c]] - (double)points.rows * share.means[c]) /
            BATCH;
    LMO_TRY(lmo_herd(lmo_task_reporter(task), kernel, &share, (lmo_herding){.count = BATCH}, uses));
    int64_t *picks = rows + size;
    for (int64_t i = 0, c = 0; i < BATCH; i++) {
        while (uses[c] == 0)
            c++;
        uses[c]--;
        picks[i] = rows[c];
    }
    lmo_dataset_read(scratch.context, &all, picks, 0, lmo_array_rows(points, done, done + BATCH));
    return LMO_OK;
}

static lmo_status herd(lmo_task *task, lmo_measure cloud, lmo_measure anchors)
{
    const lmo_array points = anchors.positions;
    const lmo_dataset data = {cloud, .dtype = points.dtype};
    LMO_SCRATCH(scratch, lmo_context_of(task));
    const double *centre = lmo_scratch_take_zeros(&scratch, points.cols, sizeof *centre);
    LMO_TRY(scratch.status);
    lmo_candidates pool;
    LMO_TRY(lmo_draw_candidates(&scratch, &data, NULL, centre, 1, task->settings.seed,
                                CANDIDATES_AN_ANCHOR * points.rows, &pool));
    LMO_TRY(
        lmo_stream_means(lmo_task_reporter(task), &data, kernel, pool.points, pool.means, NULL));
    lmo_weigh_equally(anchors);
    for (int64_t done = 0; done < points.rows; done += BATCH)
        LMO_TRY(herd_batch(task, &pool, anchors, done));
    return LMO_OK;
}

lmo_status lmo_choose_anchors(lmo_task *task, lmo_measure cloud, double begin, lmo_measure *out)
{
    lmo_context *context = lmo_context_of(task);
    const lmo_array all = cloud.positions;
    if (all.rows <= MOST_ANCHORS)
        return lmo_measure_clone(context, cloud, out);
    const int64_t count =
        lmo_max(LEAST_ANCHORS, lmo_min(all.rows / ROWS_AN_ANCHOR, MOST_ANCHORS)) / BATCH * BATCH;
    cloud.positions.rows = count;
    LMO_TRY(lmo_measure_clone(context, cloud, out));
    cloud.positions = all;
    lmo_task_begin_stage(task, begin, begin);
    return herd(task, cloud, *out);
}
