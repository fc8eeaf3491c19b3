#include "idx.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* A big-endian number, or -1 past the end. */
static int64_t read_number(gzFile file)
{
    unsigned char bytes[4];
    if (gzread(file, bytes, sizeof bytes) != sizeof bytes)
        return -1;
    return (int64_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

/* Returns NULL, or what is wrong with the file. */
static const char *read_rows(gzFile file, int axes, lmo_span *rows)
{
    if (read_number(file) != 0x800 + axes)
        return axes == 1 ? "not an IDX file of labels" : "not an IDX file of images";
    const int64_t count = read_number(file);
    if (count < 1 || count > 1000000)
        return "it must have from 1 to 1,000,000 entries";
    for (int axis = 1; axis < axes; axis++)
        if (read_number(file) != SIDE)
            return "the images must be 28 x 28";

    const int cols = axes == 1 ? 1 : PIXELS;
    float *values = malloc((size_t)(count * cols) * sizeof *values);
    *rows = lmo_span_f32(values, count, cols);
    if (!values)
        return strerror(ENOMEM);
    unsigned char bytes[PIXELS];
    for (int64_t row = 0; row < count; row++) {
        if (gzread(file, bytes, (unsigned)cols) != cols)
            return "it is cut short";
        for (int col = 0; col < cols; col++)
            values[row * cols + col] = bytes[col];
    }
    return gzread(file, bytes, 1) == 0 ? NULL : "it is too long";
}

lmo_span read_idx(const char *folder, const char *name, int axes)
{
    char path[PATH_MAX + NAME_MAX]; /* if that cuts it short, it is too long to open */
    snprintf(path, sizeof path, "%s/%s", folder, name);
    lmo_span rows = lmo_span_none();
    gzFile file = gzopen(path, "rb");
    const char *problem = file ? read_rows(file, axes, &rows) : strerror(errno);
    int error = Z_OK;
    gzerror(file, &error);
    if (error != Z_OK)
        problem = "it is damaged or unreadable";
    gzclose(file);
    if (!problem)
        return rows;
    fprintf(stderr, "%s: %s\n", path, problem);
    free(rows.data);
    return lmo_span_none();
}
