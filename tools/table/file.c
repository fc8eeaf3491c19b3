#include "file.h"

#include "allocate.h"
#include "message.h"
#include "npy.h"
#include "output.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static bool read_all(FILE *file, char **bytes, size_t *size)
{
    for (size_t capacity = 1 << 16;; capacity *= 2) {
        *bytes = or_exit(realloc(*bytes, capacity));
        *size += fread(*bytes + *size, 1, capacity - *size, file);
        if (*size < capacity)
            break;
    }
    (*bytes)[*size] = '\0';
    return !ferror(file);
}

bool read_file(const char *path, char **bytes, size_t *size)
{
    *bytes = NULL;
    *size = 0;
    FILE *file = is_standard_stream(path) ? stdin : fopen(path, "rb");
    const bool ok =
        (file && read_all(file, bytes, size)) || FAIL("%s: cannot read: %s", path, strerror(errno));
    if (file && file != stdin)
        fclose(file);
    return ok;
}

bool load_table(const char *path, text_hints hints, table *numbers)
{
    char *bytes;
    size_t size;
    int64_t title_line = 0;
    bool ok = read_file(path, &bytes, &size);
    if (ok)
        ok = (is_npy(bytes, size) ? npy_read(bytes, size, numbers)
                                  : text_read(bytes, size, hints, numbers, &title_line)) ||
             FAIL("%s: %s", path, failure());
    free(bytes);
    if (ok && title_line > 0)
        note("%s: skipped the title, which ends on line %" PRId64, path, title_line);
    return ok;
}

typedef struct table_output {
    void (*write)(FILE *, const table *, bool);
    const table *numbers;
    bool single;
} table_output;

static bool write_table(FILE *file, const void *content)
{
    const table_output *output = content;
    output->write(file, output->numbers, output->single);
    return true;
}

bool save_table(const char *path, const table *numbers, bool single)
{
    const table_output output = {has_extension(path, ".npy") ? npy_write : text_write, numbers,
                                 single};
    return write_output(path, write_table, &output);
}
