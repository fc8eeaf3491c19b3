#include "objective/minibatch.h"

#include "base/error.h"

#include <stdbool.h>

/* An open-addressed hash table of 2^bits slots. Each holds a member plus 1, or 0. */
typedef struct row_set {
    int64_t *slots;
    int bits;
} row_set;

/* Returns false if the row was there already. */
static bool insert(row_set set, int64_t row)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    uint64_t slot = (uint64_t)row * golden_ratio >> (64 - set.bits);
    while (set.slots[slot] != 0 && set.slots[slot] != row + 1)
        slot = (slot + 1) % ((uint64_t)1 << set.bits);
    const bool is_new = set.slots[slot] == 0;
    set.slots[slot] = row + 1;
    return is_new;
}

/* Floyd's algorithm (Bentley and Floyd, 1987). */
lmo_status lmo_draw_minibatch(lmo_scratch *scratch, lmo_stream stream, int64_t count, int64_t total,
                              const int64_t **out)
{
    row_set drawn = {.bits = 1};
    while ((int64_t)1 << drawn.bits < 2 * count)
        drawn.bits++;
    drawn.slots = lmo_scratch_take_zeros(scratch, (int64_t)1 << drawn.bits, sizeof *drawn.slots);
    int64_t *picks = lmo_scratch_take(scratch, count, sizeof *picks);
    LMO_TRY(scratch->status);
    for (int64_t i = 0; i < count; i++) {
        const int64_t last = total - count + i;
        picks[i] = lmo_random_below(stream, (uint64_t)i, last + 1);
        if (!insert(drawn, picks[i])) {
            picks[i] = last;
            insert(drawn, last);
        }
    }
    *out = picks;
    return LMO_OK;
}
