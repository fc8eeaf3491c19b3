#include "particles/dataset.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/parallel.h"
#include "particles/statistics.h"

#include <string.h>

enum {
    BLOCK_NUMBERS = 1 << 20,
    LEAST_BLOCK_ROWS = 4096,
    PREFETCH_ROWS = 16
};

typedef struct reading {
    lmo_dataset data;
    const int64_t *rows;
    int64_t first;
    lmo_array out;
} reading;

static inline void read_as(reading self, lmo_range range, lmo_dtype from, lmo_dtype to)
{
    lmo_array in = self.data.measure.positions;
    in.dtype = from;
    self.out.dtype = to;
    const double *origin = self.data.origin, *gain = self.data.gain, limit = self.data.limit;
    for (int64_t i = range.begin; i < range.end; i++) {
        if (self.rows && i + PREFETCH_ROWS < range.end) {
            const int64_t ahead = self.rows[i + PREFETCH_ROWS];
            const lmo_array row = lmo_array_rows(in, ahead, ahead + 1);
            __builtin_prefetch(row.data);
            __builtin_prefetch((const char *)row.data + lmo_array_bytes(row) - 1);
        }
        const int64_t row = self.rows ? self.rows[i] : self.first + i;
        for (int64_t col = 0; col < in.cols; col++) {
            double x = lmo_array_get(in, row, col);
            if (origin) {
                x = (x - origin[col]) * gain[col];
                x = x < limit ? x : limit;
                x = x > -limit ? x : -limit;
            }
            lmo_array_set(self.out, i, col, x);
        }
    }
}

static void read_rows(void *job, lmo_range range)
{
    const reading *self = job;
    const bool from_f32 = self->data.measure.positions.dtype == LMO_F32;
    if (self->out.dtype == LMO_F32)
        from_f32 ? read_as(*self, range, LMO_F32, LMO_F32)
                 : read_as(*self, range, LMO_F64, LMO_F32);
    else
        from_f32 ? read_as(*self, range, LMO_F32, LMO_F64)
                 : read_as(*self, range, LMO_F64, LMO_F64);
}

void lmo_dataset_read(lmo_context *context, const lmo_dataset *self, const int64_t *rows,
                      int64_t first, lmo_array out)
{
    reading job = {*self, rows, first, out};
    lmo_parallel_for(context, out.rows, lmo_row_grain(2 * out.cols), read_rows, &job);
}

lmo_array lmo_dataset_take_block(lmo_scratch *scratch, const lmo_dataset *self)
{
    const lmo_array all = self->measure.positions;
    const int64_t rows = lmo_max(LEAST_BLOCK_ROWS, BLOCK_NUMBERS / all.cols);
    return lmo_scratch_take_array(scratch, lmo_max(1, lmo_min(rows, all.rows)), all.cols,
                                  self->dtype);
}

lmo_status lmo_dataset_share_rows(lmo_context *context, const lmo_dataset *self,
                                  const int64_t *rows, int64_t first, int64_t count, lmo_array out)
{
    if (!self->measure.is_share) {
        lmo_dataset_read(context, self, rows, 0, out);
        return LMO_OK;
    }
    LMO_SCRATCH(scratch, context);
    const lmo_array sum = lmo_scratch_take_array(&scratch, out.rows, out.cols, LMO_F64);
    LMO_TRY(scratch.status);
    memset(sum.data, 0, lmo_array_bytes(sum));
    lmo_dataset_read(context, self, rows, 0, lmo_array_rows(sum, first, first + count));
    LMO_TRY(lmo_team_sum(self->measure.team, sum.data, lmo_array_count(sum)));
    lmo_array_copy(context, out, sum);
    return LMO_OK;
}

lmo_status lmo_dataset_sample(lmo_scratch *scratch, const lmo_dataset *self, lmo_stream stream,
                              int64_t count, lmo_measure *out)
{
    *out = (lmo_measure){
        .positions =
            lmo_scratch_take_array(scratch, count, self->measure.positions.cols, self->dtype),
        .weights = lmo_scratch_take(scratch, count, sizeof *out->weights),
    };
    lmo_sample sample;
    LMO_TRY(lmo_measure_sample(scratch, self->measure, stream, count, &sample));
    lmo_weigh_equally(*out);
    return lmo_dataset_share_rows(scratch->context, self, sample.rows, sample.first, sample.drawn,
                                  out->positions);
}
