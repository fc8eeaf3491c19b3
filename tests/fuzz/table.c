/* Fuzzes lmo-flow's reader of text tables. The first byte holds the user's hints. */
#include "allocate.h"
#include "round_trip.h"
#include "text.h"

#include <string.h>

static bool read_without_header(const char *text, size_t size, table *numbers)
{
    int64_t title_line;
    return text_read(text, size, (text_hints){'.', HEADER_ABSENT, false}, numbers, &title_line);
}

static bool read_with_header(const char *text, size_t size, table *numbers)
{
    int64_t title_line;
    return text_read(text, size, (text_hints){'.', HEADER_PRESENT, false}, numbers, &title_line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    const text_hints hints = {"\0.,"[data[0] % 3], (header_hint)(data[0] / 3 % 3), data[0] / 9 % 2};
    char *text = memcpy(allocate((int64_t)size, 1), data + 1, size - 1);
    table numbers;
    int64_t title_line;
    if (text_read(text, size - 1, hints, &numbers, &title_line)) {
        require_round_trip(&numbers, text_write,
                           numbers.names ? read_with_header : read_without_header);
        table_free(&numbers);
    }
    free(text);
    return 0;
}
