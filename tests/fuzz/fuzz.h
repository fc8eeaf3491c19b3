/* What the fuzzers share. */
#ifndef LMO_TESTS_FUZZ_H
#define LMO_TESTS_FUZZ_H

#include <lmo/lmo.h>
#include <stdbool.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition)
{
    if (!condition)
        abort();
}

/* It has one thread, and lasts as long as the process. */
lmo_context *fuzz_context(void);

/* Returns the name of a file in memory that holds these bytes alone. Outputs, which have none, take
 * a second file, as the input may be mapped. */
const char *as_file(const uint8_t *bytes, size_t size);

/* Tries an input as stored data. A fuzzer would never get past the checksum, so it is tried again
 * with that made to fit, and then as a list of changes to the `count` bytes of `sound` data. */
void try_forgeries(const uint8_t *data, size_t size, const uint8_t *sound, int64_t count,
                   void (*try_bytes)(const uint8_t *bytes, int64_t count));

enum {
    SAMPLE_ROWS = 8
};

/* Table 0 or 1, which lasts too: an identifier, two numbers, dates and a category, with gaps. */
const lmo_table *sample_table(int index);

/* Fails unless every number is finite, or with `may_be_missing` NaN. */
void require_numbers(lmo_span numbers, bool may_be_missing);

#endif
