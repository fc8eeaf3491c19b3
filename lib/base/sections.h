/* The container of all stored data: tagged arrays between a head and a checksum.
 * docs/checkpoints.md has the layout. */
#ifndef LMO_BASE_SECTIONS_H
#define LMO_BASE_SECTIONS_H

#include "base/array.h"

enum {
    LMO_MAX_SECTIONS = 32,
    LMO_HEAD_BYTES = 24
};

typedef struct lmo_format {
    char magic[8];
    int64_t version;  /* the one that is written, and the newest that is read */
    const char *noun; /* for messages */
} lmo_format;

/* An element of an f64 array may also be used as an integer. */
typedef union lmo_word {
    double real;
    int64_t integer;
} lmo_word;

static inline lmo_array lmo_words(lmo_word *words, int64_t rows, int64_t cols)
{
    return (lmo_array){words, rows, cols, LMO_F64};
}

/* It borrows its arrays. */
typedef struct lmo_sections {
    int count;
    char tags[LMO_MAX_SECTIONS][8];
    lmo_array arrays[LMO_MAX_SECTIONS];
} lmo_sections;

/* Adds a section or replaces it, unless the array is left out. A tag has up to 8 letters. */
void lmo_sections_put(lmo_sections *self, const char *tag, lmo_array array);

/* The section, which is left out if there is none. */
lmo_array lmo_sections_get(const lmo_sections *self, const char *tag);

/* The section, which must have the shape and precision of `model`, or the data is damaged. */
lmo_status lmo_sections_require(lmo_context *context, const lmo_format *format,
                                const lmo_sections *self, const char *tag, lmo_array model,
                                lmo_array *out);

/* The size reads only the shapes. */
int64_t lmo_sections_size(const lmo_sections *self);
void lmo_sections_encode(const lmo_format *format, const lmo_sections *self, unsigned char *bytes);
lmo_status lmo_sections_write_file(lmo_context *context, const lmo_format *format,
                                   const lmo_sections *self, const char *path);

/* Reads a whole file into working memory, if its head is of this format and tells its size. */
lmo_status lmo_format_read_file(lmo_scratch *scratch, const lmo_format *format, const char *path,
                                unsigned char **bytes, int64_t *size);

/* Checks the head and the checksum, which every version has. */
lmo_status lmo_format_check(lmo_context *context, const lmo_format *format,
                            const unsigned char *bytes, int64_t size, int64_t *version);

/* Copies checked bytes into arrays in working memory. */
lmo_status lmo_sections_decode(lmo_scratch *scratch, const lmo_format *format,
                               const unsigned char *bytes, int64_t size, lmo_sections *out);

/* The bodies of a stored handle's public functions, which check the user's buffer or path. `read`
 * makes the handle from its sections, and passes `out` on. */
typedef lmo_status lmo_sections_reader(lmo_context *context, const lmo_sections *sections,
                                       void *out);

lmo_status lmo_sections_save(lmo_context *context, const lmo_format *format,
                             const lmo_sections *self, void *buffer, int64_t capacity);
lmo_status lmo_format_load(lmo_context *context, const lmo_format *format, const void *buffer,
                           int64_t size, lmo_sections_reader *read, void *out);
lmo_status lmo_format_load_file(lmo_context *context, const lmo_format *format, const char *path,
                                lmo_sections_reader *read, void *out);

/* Copies little-endian elements into an array of this shape in working memory, and moves on. */
lmo_array lmo_take_stored_array(lmo_scratch *scratch, lmo_array shape, const unsigned char **next);

#endif
