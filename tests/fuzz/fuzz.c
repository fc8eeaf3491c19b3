#include "fuzz.h"

#include "base/checksum.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

lmo_context *fuzz_context(void)
{
    static lmo_context *context;
    require(context || !(lmo_context_create(&context) || lmo_context_set_threads(context, 1)));
    return context;
}

const char *as_file(const uint8_t *bytes, size_t size)
{
    static int files[2];
    static char name[32];
    if (files[!bytes] == 0)
        files[!bytes] = memfd_create("input", 0);
    const int file = files[!bytes];
    snprintf(name, sizeof name, "/dev/fd/%d", file);
    require(ftruncate(file, 0) == 0 && lseek(file, 0, SEEK_SET) == 0);
    require(size == 0 || write(file, bytes, size) == (ssize_t)size);
    return name;
}

static uint8_t *copy_of(const uint8_t *bytes, size_t count)
{
    uint8_t *copy = malloc(count);
    require(copy != NULL);
    return memcpy(copy, bytes, count);
}

static void try_sealed(uint8_t *copy, size_t count, void (*try_bytes)(const uint8_t *, int64_t))
{
    const uint64_t checksum = lmo_checksum(0, copy, count - 8);
    for (size_t i = 0; i < 8; i++)
        copy[count - 8 + i] = (uint8_t)(checksum >> 8 * i);
    try_bytes(copy, (int64_t)count);
    free(copy);
}

void try_forgeries(const uint8_t *data, size_t size, const uint8_t *sound, int64_t count,
                   void (*try_bytes)(const uint8_t *bytes, int64_t count))
{
    try_bytes(data, (int64_t)size);
    if (size >= 8)
        try_sealed(copy_of(data, size), size, try_bytes);
    /* Ten bytes replace one word: its index, and its value. */
    uint8_t *forged = copy_of(sound, (size_t)count);
    for (size_t i = 0; i + 10 <= size; i += 10)
        memcpy(forged + 8 * ((data[i] | data[i + 1] << 8) % (count / 8)), data + i + 2, 8);
    try_sealed(forged, (size_t)count, try_bytes);
}

const lmo_table *sample_table(int index)
{
    static const double order[] = {0, 1, 2, 3, 4, 5, 6, 7},
                        codes[] = {0, 1, 1, (double)NAN, 0, 2, 1, 0},
                        x[2][SAMPLE_ROWS] = {{0, 1, 2, 4, -1, 3, (double)NAN, 2},
                                             {9, 9, 8, -9, -8, -9, 9, -7}};
    static const char *const levels[] = {"u", "v", ""};
    static lmo_table *tables[2];
    lmo_table **table = &tables[index];
    require(*table ||
            !(lmo_table_create(fuzz_context(), "t", SAMPLE_ROWS, table) ||
              lmo_table_add_numbers(*table, "id", lmo_view_f64(order, SAMPLE_ROWS, 1)) ||
              lmo_table_add_text(*table, "c", lmo_view_f64(codes, SAMPLE_ROWS, 1), levels, 3) ||
              lmo_table_add_numbers(*table, "x", lmo_view_f64(x[index], SAMPLE_ROWS, 1)) ||
              lmo_table_add_dates(*table, "at", lmo_view_f64(order, SAMPLE_ROWS, 1)) ||
              lmo_table_add_numbers(*table, "y", lmo_view_f64(order, SAMPLE_ROWS, 1))));
    return *table;
}

void require_numbers(lmo_span numbers, bool may_be_missing)
{
    const double *all = numbers.data;
    for (int64_t k = 0; k < numbers.rows * numbers.cols; k++)
        require(isfinite(all[k]) || (may_be_missing && isnan(all[k])));
}
