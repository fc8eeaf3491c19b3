/* Fuzzes lmo-flow's .npy reader. */
#include "npy.h"
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    table numbers;
    if (is_npy((const char *)data, size) && npy_read((const char *)data, size, &numbers)) {
        require_round_trip(&numbers, npy_write, npy_read);
        table_free(&numbers);
    }
    return 0;
}
