/* What a summary is worth in random rows. k of M rows, drawn without replacement, are on average at
 * an energy distance of (1/k - 1/M)·E‖y - y′‖ from them all, in space and on any line. */
#include "task/summary/summary.h"

#include "base/context.h"
#include "base/integer.h"
#include "base/parallel.h"
#include "linalg/arithmetic.h"
#include "linalg/strided.h"
#include "reduce/reduce.h"

#include <math.h>

enum {
    SAMPLE = 512,
    BINS = 128,
    BLOCK = 4096
};

/* An outlier would swamp both sides. So the data is clipped this many spreads beyond the summary,
 * and a line is judged within so many deviations. */
#define CLIPPED 100
#define REACH 4

lmo_status lmo_summary_joint_worth(lmo_flow *flow, double *rows)
{
    LMO_SCRATCH(scratch, lmo_context_of(flow));
    lmo_dataset data = lmo_flow_target(flow);
    if (flow->data->spread.median > 0)
        data.limit = lmo_largest(scratch.context, lmo_flow_points(flow).positions) +
                     CLIPPED * flow->data->spread.median;
    double distance, energy;
    LMO_TRY(lmo_flow_distance(flow, data.limit, &distance));
    lmo_measure sample;
    LMO_TRY(lmo_dataset_sample(&scratch, &data, (lmo_stream){.purpose = LMO_PURPOSE_DISTANCE},
                               SAMPLE, &sample));
    LMO_TRY(
        lmo_source_energy(scratch.context, (lmo_radial){LMO_KERNEL_ENERGY, 1}, (lmo_accuracy){0},
                          (lmo_source){sample.positions, sample.weights, 1, NULL, NULL}, &energy));
    const double all = (double)lmo_all_rows(data.measure);
    *rows = energy < 0 ? 1 / (distance / -energy + 1 / all) : all;
    return LMO_OK;
}

/* The lines are the coordinates, and then the principal directions. */
typedef struct histograms {
    int64_t lines;
    double *lows, *densities; /* of each line's bins */
    lmo_array directions, projections;
    lmo_measure block;
    double *masses;
} histograms;

/* Its ends lie in the middle of bins, where rounding cannot part equal values. */
static void set_range(const histograms *self, int64_t line, double low, double high)
{
    self->densities[line] = isnormal(high - low) && high > low ? (BINS - 1) / (high - low) : 0;
    self->lows[line] = low - (high - low) / (2 * (BINS - 1));
}

static void set_ranges(const lmo_summary *summary, const histograms *self)
{
    const lmo_data *data = summary->flow.data;
    const lmo_survey *survey = lmo_target_survey(data);
    const int64_t width = lmo_data_width(data);
    for (int64_t k = 0; k < width; k++) {
        const double reach = k < survey->numbers ? REACH * survey->deviation[k] : HUGE_VAL;
        set_range(
            self, k,
            lmo_to_task_units(data->scaling, k, fmax(survey->least[k], survey->mean[k] - reach)),
            lmo_to_task_units(data->scaling, k, fmin(survey->most[k], survey->mean[k] + reach)));
    }
    for (int64_t k = 0; k < self->directions.rows; k++) {
        double middle = 0;
        for (int64_t col = 0; col < width; col++) {
            const double part =
                col < survey->numbers ? lmo_array_get(summary->axes.directions, k, col) : 0;
            lmo_array_set(self->directions, k, col, part);
            middle += part != 0 ? part * summary->axes.centre[col] : 0;
        }
        const double unit = data->spread.median, reach = REACH * summary->axes.deviations[k];
        set_range(self, width + k, unit * (middle - reach), unit * (middle + reach));
    }
}

static void count_lines(void *job, lmo_range range)
{
    const histograms self = *(const histograms *)job;
    const lmo_array rows = self.block.positions;
    for (int64_t i = 0; i < rows.rows; i++) {
        for (int64_t line = range.begin; line < range.end; line++) {
            const double place = line < rows.cols
                                     ? lmo_array_get(rows, i, line)
                                     : lmo_array_get(self.projections, i, line - rows.cols);
            double bin = (place - self.lows[line]) * self.densities[line];
            bin = bin > 0 ? bin : 0;
            self.masses[line * BINS + (int64_t)(bin < BINS - 1 ? bin : BINS - 1)] +=
                self.block.weights[i];
        }
    }
}

static lmo_status count_rows(lmo_context *context, histograms self, const lmo_dataset *data)
{
    LMO_SCRATCH(scratch, context);
    const int64_t rows = data->measure.positions.rows, most = lmo_max(1, lmo_min(BLOCK, rows));
    const lmo_array block =
        lmo_scratch_take_array(&scratch, most, self.directions.cols, data->dtype);
    self.projections = lmo_scratch_take_array(&scratch, most, self.directions.rows, data->dtype);
    LMO_TRY(scratch.status);
    for (int64_t first = 0; first < rows; first += most) {
        LMO_TRY(lmo_check_interrupt(context));
        self.projections.rows = lmo_min(most, rows - first);
        self.block = (lmo_measure){lmo_array_rows(block, 0, self.projections.rows),
                                   .weights = data->measure.weights + first};
        lmo_dataset_read(context, data, NULL, first, self.block.positions);
        if (self.directions.rows > 0)
            lmo_multiply(context, lmo_array_span(self.projections),
                         lmo_array_span(self.block.positions),
                         lmo_transposed(lmo_array_span(self.directions)));
        lmo_parallel_for(context, self.lines, lmo_max(4, lmo_min(16, self.lines / 8)), count_lines,
                         &self);
    }
    return lmo_team_sum(data->measure.team, self.masses, self.lines * BINS);
}

/* On a line the ratio is ∫(F - G)² over ∫G(1 - G), for the two distribution functions. */
static lmo_status find_worst_ratio(lmo_summary *summary, double *worst, double *lines)
{
    LMO_TRY(lmo_summary_find_axes(summary));
    LMO_SCRATCH(scratch, lmo_context_of(summary));
    const lmo_dataset data = lmo_flow_target(&summary->flow);
    const int64_t width = lmo_dataset_width(&data), count = width + summary->axes.directions.rows;
    histograms self = {count, lmo_scratch_take(&scratch, count, sizeof(double)),
                       lmo_scratch_take(&scratch, count, sizeof(double)),
                       lmo_scratch_take_array(&scratch, count - width, width, data.dtype),
                       .masses =
                           lmo_scratch_take_zeros(&scratch, 2 * count * BINS, sizeof(double))};
    LMO_TRY(scratch.status);
    set_ranges(summary, &self);
    LMO_TRY(count_rows(scratch.context, self, &data));
    const double *masses = self.masses;
    self.masses += count * BINS;
    LMO_TRY(count_rows(scratch.context, self,
                       &(lmo_dataset){lmo_flow_points(&summary->flow), .dtype = data.dtype}));
    for (int64_t line = 0; line < count; line++) {
        double own = 0, all = 0, gaps = 0, within = 0;
        for (int64_t bin = line * BINS; bin < (line + 1) * BINS - 1; bin++) {
            own += self.masses[bin];
            all += masses[bin];
            gaps += (own - all) * (own - all);
            within += all * (1 - all);
        }
        if (within > 1e-6) {
            *worst = fmax(*worst, gaps / within);
            ++*lines;
        }
    }
    return LMO_OK;
}

lmo_status lmo_summary_worth(lmo_summary *self, double *rows)
{
    double joint, worst = 0, lines = 0;
    LMO_TRY(lmo_summary_joint_worth(&self->flow, &joint));
    LMO_TRY(find_worst_ratio(self, &worst, &lines));
    const double all = (double)lmo_all_rows(lmo_flow_rows(&self->flow));
    /* Random rows have a worst line too. By the tail of the Cramér-von Mises statistic it is about
     * so many times their mean, and a summary is worth less than its count only beyond that. */
    const double chance = 1 + 0.85 * log(fmax(lines, 1));
    const double allowed = fmin((double)self->flow.task->count, 1 / (worst / chance + 1 / all));
    *rows = fmin(joint, fmax(1 / (worst + 1 / all), allowed));
    return LMO_OK;
}
