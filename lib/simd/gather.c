#include "simd/gather.h"

#include "simd/vector.h"

enum {
    PREFETCH_ROWS = 16
};

INLINE void gather_from(lmo_dtype dtype, lmo_array out, lmo_gathering self)
{
    self.from.dtype = dtype;
    for (int64_t i = 0; i < out.rows; i++) {
        if (self.indices && i + PREFETCH_ROWS < out.rows) {
            const int64_t ahead = self.indices[i + PREFETCH_ROWS];
            const lmo_array row = lmo_array_rows(self.from, ahead, ahead + 1);
            __builtin_prefetch(row.data);
            __builtin_prefetch((const char *)row.data + lmo_array_bytes(row) - 1);
        }
        const int64_t row = self.indices ? self.indices[i] : i;
        real *to = (real *)out.data + i * out.cols;
        INDEPENDENT
        for (int64_t col = 0; col < out.cols; col++) {
            double x = lmo_array_get(self.from, row, col);
            if (self.origin) {
                x = (x - self.origin[col]) * self.gain[col];
                x = x < self.limit ? x : self.limit;
                x = x > -self.limit ? x : -self.limit;
            }
            to[col] = (real)x;
        }
    }
}

static void gather(lmo_array out, const lmo_gathering *rows)
{
    if (rows->from.dtype == LMO_F32)
        gather_from(LMO_F32, out, *rows);
    else
        gather_from(LMO_F64, out, *rows);
}

const lmo_gather_loops LMO_VARIANT(lmo_gather_loops) = {.gather = gather};
