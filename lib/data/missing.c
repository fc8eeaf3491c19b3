#include "data/missing.h"

#include "base/integer.h"
#include "base/parallel.h"

#include <math.h>

/* The mean square over the columns that both have. Donors that share none come last. */
static double distance_to(const lmo_hot_deck *self, int64_t row, int64_t donor)
{
    double sum = 0, shared = 0;
    for (int64_t col = 0; col < self->rows.cols; col++) {
        const double offset =
            (lmo_array_get(self->rows, row, col) - lmo_array_get(self->donors, donor, col)) *
            (self->gains ? self->gains[col] : 1);
        sum += isnan(offset) ? 0 : offset * offset;
        shared += !isnan(offset);
    }
    return shared > 0 ? sum / shared : HUGE_VAL;
}

static void fill_rows(void *job, lmo_range range)
{
    const lmo_hot_deck *self = job;
    const int64_t count = lmo_min(self->donors.rows, LMO_MOST_DONORS);
    for (int64_t row = range.begin; row < range.end; row++) {
        if (lmo_is_finite(lmo_array_rows(self->rows, row, row + 1)))
            continue;
        int64_t donors[LMO_MOST_DONORS];
        double distances[LMO_MOST_DONORS];
        for (int64_t k = 0; k < count; k++) {
            donors[k] = (self->takes_turns ? k + row : k) % count * self->donors.rows / count;
            distances[k] = distance_to(self, row, donors[k]);
        }
        for (int64_t col = 0; col < self->rows.cols; col++) {
            if (!isnan(lmo_array_get(self->rows, row, col)))
                continue;
            int64_t best = -1;
            for (int64_t k = 0; k < count; k++)
                if ((best < 0 || distances[k] < distances[best]) &&
                    !isnan(lmo_array_get(self->donors, donors[k], col)))
                    best = k;
            lmo_array_set(self->rows, row, col,
                          best >= 0        ? lmo_array_get(self->donors, donors[best], col)
                          : self->defaults ? self->defaults[col]
                                           : 0);
        }
    }
}

void lmo_fill_missing(lmo_context *context, lmo_hot_deck deck)
{
    lmo_parallel_for(context, deck.rows.rows, lmo_row_grain(16 * deck.rows.cols), fill_rows, &deck);
}
