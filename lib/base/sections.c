#include "base/sections.h"

#include "base/checksum.h"
#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"

#include <inttypes.h>
#include <string.h>

enum {
    WORD = 8,
    LABEL_BYTES = 4 * WORD /* a section's tag, element size, rows and columns */
};

static int find(const lmo_sections *self, const char *tag)
{
    int index = 0;
    while (index < self->count && strncmp(self->tags[index], tag, WORD) != 0)
        index++;
    return index;
}

void lmo_sections_put(lmo_sections *self, const char *tag, lmo_array array)
{
    const int index = find(self, tag);
    if (!array.data)
        return;
    self->count += index == self->count;
    memset(self->tags[index], 0, WORD);
    memcpy(self->tags[index], tag, strnlen(tag, WORD));
    self->arrays[index] = array;
}

lmo_array lmo_sections_get(const lmo_sections *self, const char *tag)
{
    const int index = find(self, tag);
    return index < self->count ? self->arrays[index] : (lmo_array){0};
}

lmo_status lmo_sections_require(lmo_context *context, const lmo_format *format,
                                const lmo_sections *self, const char *tag, lmo_array model,
                                lmo_array *out)
{
    *out = lmo_sections_get(self, tag);
    if (!out->data || out->rows != model.rows || out->cols != model.cols ||
        out->dtype != model.dtype)
        return LMO_FAIL(context, LMO_ERROR_FORMAT,
                        "the %s's section \"%s\" is missing or does not fit its settings",
                        format->noun, tag);
    return LMO_OK;
}

static int64_t padded_bytes(lmo_array array)
{
    return lmo_round_up((int64_t)lmo_array_bytes(array), WORD);
}

int64_t lmo_sections_size(const lmo_sections *self)
{
    int64_t size = LMO_HEAD_BYTES + WORD;
    for (int s = 0; s < self->count; s++)
        size += LABEL_BYTES + padded_bytes(self->arrays[s]);
    return size;
}

/* Copies the elements of an array of this shape, to or from little-endian order. */
static void copy_little_endian(unsigned char *to, const unsigned char *from, lmo_array shape)
{
    const size_t reversal = LMO_IS_LITTLE_ENDIAN ? 0 : lmo_dtype_size(shape.dtype) - 1;
    const size_t count = lmo_array_bytes(shape);
    for (size_t i = 0; i < count; i++)
        to[i] = from[i ^ reversal];
}

static void put_word(unsigned char *place, int64_t index, uint64_t word)
{
    word = lmo_little_endian(word);
    memcpy(place + WORD * index, &word, WORD);
}

static uint64_t get_word(const unsigned char *place, int64_t index)
{
    uint64_t word;
    memcpy(&word, place + WORD * index, WORD);
    return lmo_little_endian(word);
}

void lmo_sections_encode(const lmo_format *format, const lmo_sections *self, unsigned char *bytes)
{
    const int64_t size = lmo_sections_size(self);
    memset(bytes, 0, (size_t)size);
    memcpy(bytes, format->magic, WORD);
    put_word(bytes, 1, (uint64_t)format->version);
    put_word(bytes, 2, (uint64_t)size);
    unsigned char *next = bytes + LMO_HEAD_BYTES;
    for (int s = 0; s < self->count; s++) {
        const lmo_array array = self->arrays[s];
        memcpy(next, self->tags[s], WORD);
        put_word(next, 1, lmo_dtype_size(array.dtype));
        put_word(next, 2, (uint64_t)array.rows);
        put_word(next, 3, (uint64_t)array.cols);
        copy_little_endian(next + LABEL_BYTES, array.data, array);
        next += LABEL_BYTES + padded_bytes(array);
    }
    put_word(next, 0, lmo_checksum(0, bytes, (size_t)(size - WORD)));
}

lmo_status lmo_sections_write_file(lmo_context *context, const lmo_format *format,
                                   const lmo_sections *self, const char *path)
{
    LMO_SCRATCH(scratch, context);
    const int64_t size = lmo_sections_size(self);
    unsigned char *bytes = lmo_scratch_take(&scratch, size, 1);
    LMO_TRY(scratch.status);
    lmo_sections_encode(format, self, bytes);
    return lmo_replace_file(context, path, bytes, size);
}

static lmo_status check_head(lmo_context *context, const lmo_format *format,
                             const unsigned char *head, int64_t size)
{
    const char *noun = format->noun;
    if (size < WORD || memcmp(head, format->magic, WORD) != 0)
        return LMO_FAIL(context, LMO_ERROR_FORMAT, "this is not a liblmo %s", noun);
    if (size < LMO_HEAD_BYTES + WORD)
        return LMO_FAIL(context, LMO_ERROR_FORMAT, "the %s is cut short, at %" PRId64 " bytes",
                        noun, size);
    if (get_word(head, 1) - 1 >= (uint64_t)format->version)
        return LMO_FAIL(context, LMO_ERROR_FORMAT,
                        "the %s has format %" PRIu64 ", and this release reads 1 to %" PRId64
                        "; it is newer or damaged",
                        noun, get_word(head, 1), format->version);
    if (get_word(head, 2) != (uint64_t)size)
        return LMO_FAIL(context, LMO_ERROR_FORMAT,
                        "the %s has %" PRId64 " bytes, and its header says %" PRIu64, noun, size,
                        get_word(head, 2));
    return LMO_OK;
}

lmo_status lmo_format_check(lmo_context *context, const lmo_format *format,
                            const unsigned char *bytes, int64_t size, int64_t *version)
{
    LMO_TRY(check_head(context, format, bytes, size));
    if (get_word(bytes + size - WORD, 0) != lmo_checksum(0, bytes, (size_t)(size - WORD)))
        return LMO_FAIL(context, LMO_ERROR_FORMAT, "the %s is damaged: it fails its checksum",
                        format->noun);
    *version = (int64_t)get_word(bytes, 1);
    return LMO_OK;
}

lmo_status lmo_format_read_file(lmo_scratch *scratch, const lmo_format *format, const char *path,
                                unsigned char **bytes, int64_t *size)
{
    lmo_context *context = scratch->context;
    unsigned char head[LMO_HEAD_BYTES];
    LMO_TRY(lmo_read_file(context, path, head, sizeof head, size));
    if (check_head(context, format, head, *size) != LMO_OK)
        return LMO_FAIL(context, LMO_ERROR_FORMAT, "%s: %s", path, lmo_context_message(context));
    const int64_t capacity = *size;
    *bytes = lmo_scratch_take(scratch, capacity, 1);
    LMO_TRY(scratch->status);
    LMO_TRY(lmo_read_file(context, path, *bytes, capacity, size));
    *size = lmo_min(*size, capacity); /* it may have been replaced in between */
    return LMO_OK;
}

lmo_array lmo_take_stored_array(lmo_scratch *scratch, lmo_array shape, const unsigned char **next)
{
    const lmo_array array = lmo_scratch_take_like(scratch, shape);
    if (array.data)
        copy_little_endian(array.data, *next, array);
    *next += lmo_array_bytes(shape);
    return array;
}

/* False unless the section that starts here fits in the bytes that are left. */
static bool read_label(const unsigned char *label, int64_t left, lmo_array *shape)
{
    if (left < LABEL_BYTES)
        return false;
    const uint64_t element = get_word(label, 1);
    *shape = (lmo_array){NULL, (int64_t)get_word(label, 2), (int64_t)get_word(label, 3),
                         element == sizeof(float) ? LMO_F32 : LMO_F64};
    return element == lmo_dtype_size(shape->dtype) && shape->rows >= 0 && shape->cols >= 0 &&
           lmo_times(shape->rows, shape->cols) <= left &&
           padded_bytes(*shape) <= left - LABEL_BYTES;
}

lmo_status lmo_sections_decode(lmo_scratch *scratch, const lmo_format *format,
                               const unsigned char *bytes, int64_t size, lmo_sections *out)
{
    out->count = 0;
    for (int64_t at = LMO_HEAD_BYTES; at < size - WORD;) {
        lmo_array shape;
        if (!read_label(bytes + at, size - WORD - at, &shape) || out->count == LMO_MAX_SECTIONS)
            return LMO_FAIL(scratch->context, LMO_ERROR_FORMAT,
                            "the %s is damaged: no section can start at byte %" PRId64,
                            format->noun, at);
        const unsigned char *elements = bytes + at + LABEL_BYTES;
        lmo_sections_put(out, (const char *)bytes + at,
                         lmo_take_stored_array(scratch, shape, &elements));
        at += LABEL_BYTES + padded_bytes(shape);
    }
    return scratch->status;
}

lmo_status lmo_sections_save(lmo_context *context, const lmo_format *format,
                             const lmo_sections *self, void *buffer, int64_t capacity)
{
    LMO_TRY(lmo_check_pointer(context, buffer, "buffer"));
    LMO_TRY(lmo_check_range(context, capacity, lmo_sections_size(self), INT64_MAX, "capacity"));
    lmo_sections_encode(format, self, buffer);
    return LMO_OK;
}

lmo_status lmo_format_load(lmo_context *context, const lmo_format *format, const void *buffer,
                           int64_t size, lmo_sections_reader *read, void *out)
{
    LMO_TRY(lmo_check_pointer(context, buffer, "buffer"));
    LMO_TRY(lmo_check_range(context, size, 0, INT64_MAX, "size"));
    LMO_SCRATCH(scratch, context);
    int64_t version;
    lmo_sections sections;
    LMO_TRY(lmo_format_check(context, format, buffer, size, &version));
    LMO_TRY(lmo_sections_decode(&scratch, format, buffer, size, &sections));
    return read(context, &sections, out);
}

lmo_status lmo_format_load_file(lmo_context *context, const lmo_format *format, const char *path,
                                lmo_sections_reader *read, void *out)
{
    LMO_TRY(lmo_check_pointer(context, path, "path"));
    LMO_SCRATCH(scratch, context);
    unsigned char *bytes;
    int64_t size;
    LMO_TRY(lmo_format_read_file(&scratch, format, path, &bytes, &size));
    const lmo_status status = lmo_format_load(context, format, bytes, size, read, out);
    return status == LMO_OK
               ? LMO_OK
               : LMO_FAIL(context, status, "%s: %s", path, lmo_context_message(context));
}
