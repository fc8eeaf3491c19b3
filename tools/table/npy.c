#include "npy.h"

#include "allocate.h"
#include "message.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";

enum {
    MAGIC_SIZE = sizeof magic - 1,
    LENGTH_OFFSET = MAGIC_SIZE + 2,
    WRITTEN_HEADER_SIZE = 128
};

typedef struct description {
    char kind; /* 'f', 'i' or 'u' */
    int item_size;
    bool big_endian, fortran_order;
    int64_t shape[2];
} description;

typedef union bits32 {
    uint32_t bits;
    float value;
} bits32;

typedef union bits64 {
    uint64_t bits;
    double value;
} bits64;

bool is_npy(const char *bytes, size_t size)
{
    return size >= MAGIC_SIZE && memcmp(bytes, magic, MAGIC_SIZE) == 0;
}

static uint64_t load(const char *bytes, int size, bool big_endian)
{
    uint64_t bits = 0;
    for (int i = 0; i < size; i++)
        bits = bits << 8 | (unsigned char)bytes[big_endian ? i : size - 1 - i];
    return bits;
}

static void store(FILE *file, uint64_t bits, int size)
{
    for (int i = 0; i < size; i++)
        putc((int)(bits >> 8 * i & 0xff), file);
}

/* The text after `key` and its colon in the header's dictionary, or "". */
static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    if (!found)
        return "";
    found += strlen(key);
    return found + strspn(found, "'\": ");
}

static bool read_type(const char *type, description *array)
{
    static const char *const known[] = {"f2", "f4", "f8", "i1", "i2", "i4",
                                        "i8", "u1", "u2", "u4", "u8"};
    const size_t length = strcspn(type, "'\"");
    for (int i = 0; i < COUNT_OF(known); i++) {
        if (length == 3 && strchr("<>|", type[0]) && strncmp(type + 1, known[i], 2) == 0) {
            array->big_endian = type[0] == '>';
            array->kind = type[1];
            array->item_size = type[2] - '0';
            return true;
        }
    }
    return FAIL("the array's type \"%.*s\" is not a float or an integer of up to 64 bits; save it "
                "with astype(float)",
                *type == '[' ? 6 : (int)(length < 20 ? length : 20),
                *type == '[' ? "record" : type);
}

static bool read_shape(const char *at, description *array)
{
    if (*at++ != '(')
        return FAIL("the .npy header is damaged: it has no shape");
    int axes = 0;
    array->shape[1] = 1;
    for (; isdigit((unsigned char)*at) && axes < 2; axes++) {
        char *end;
        array->shape[axes] = strtoll(at, &end, 10);
        at = end + strspn(end, "L, ");
    }
    if (*at != ')' || axes == 0)
        return FAIL("the array is not a matrix or a vector; reshape it to one row for each point");
    if (array->shape[0] == 0 || array->shape[1] == 0)
        return FAIL("the array is empty");
    return true;
}

static bool describe(const char *header, description *array)
{
    const char *order = value_of(header, "fortran_order");
    array->fortran_order = strncmp(order, "True", 4) == 0;
    if (!array->fortran_order && strncmp(order, "False", 5) != 0)
        return FAIL("the .npy header is damaged: it has no order");
    return read_type(value_of(header, "descr"), array) &&
           read_shape(value_of(header, "shape"), array);
}

/* Sets `offset` to where the numbers start. */
static bool read_header(const char *bytes, size_t size, description *array, size_t *offset)
{
    if (size < LENGTH_OFFSET + 4)
        return FAIL("the file is cut short in its .npy header");
    const int version = (unsigned char)bytes[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return FAIL("the .npy version is %d, and only 1 to 3 are known", version);
    const int length_size = version == 1 ? 2 : 4;
    const size_t start = LENGTH_OFFSET + (size_t)length_size;
    const size_t length = load(bytes + LENGTH_OFFSET, length_size, false);
    if (length > size - start)
        return FAIL("the file is cut short in its .npy header");
    *offset = start + length;
    char *header = or_exit(strndup(bytes + start, length));
    const bool ok = describe(header, array);
    free(header);
    return ok;
}

static double decode_half(uint64_t bits)
{
    const int exponent = (int)(bits >> 10 & 31);
    const double fraction = (double)(bits & 1023);
    const double size = exponent == 31  ? HUGE_VAL
                        : exponent == 0 ? ldexp(fraction, -24)
                                        : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

static double decode(const char *item, const description *array)
{
    const uint64_t bits = load(item, array->item_size, array->big_endian);
    const uint64_t sign = UINT64_C(1) << ((8 * array->item_size - 1) & 63);
    if (array->kind != 'f')
        return array->kind == 'i' && (bits & sign) ? -(double)(2 * sign - bits) : (double)bits;
    if (array->item_size == 2)
        return decode_half(bits);
    return array->item_size == 4 ? (double)(bits32){(uint32_t)bits}.value : (bits64){bits}.value;
}

static bool decode_all(const char *items, const description *array, table *numbers)
{
    for (int64_t row = 0; row < numbers->rows; row++) {
        for (int64_t col = 0; col < numbers->cols; col++) {
            const int64_t index =
                array->fortran_order ? col * numbers->rows + row : row * numbers->cols + col;
            const double value = decode(items + index * array->item_size, array);
            if (!isfinite(value))
                return FAIL("the element [%" PRId64 ", %" PRId64 "] is not a finite number; fill "
                            "it in, or remove the row",
                            row, col);
            *table_at(numbers, row, col) = value;
        }
    }
    return true;
}

bool npy_read(const char *bytes, size_t size, table *numbers)
{
    description array = {0};
    size_t offset, claimed;
    *numbers = (table){0};
    TRY(read_header(bytes, size, &array, &offset));
    if (__builtin_mul_overflow(array.shape[0], array.shape[1], &claimed) ||
        __builtin_mul_overflow(claimed, array.item_size, &claimed) || claimed != size - offset)
        return FAIL("the header claims %" PRId64 " x %" PRId64 " numbers of %d bytes, but the file "
                    "holds %zu bytes of data; save or copy it again",
                    array.shape[0], array.shape[1], array.item_size, size - offset);
    *numbers = table_create(array.shape[0], array.shape[1], NULL);
    const bool ok = decode_all(bytes + offset, &array, numbers);
    if (!ok)
        table_free(numbers);
    return ok;
}

void npy_write(FILE *file, const table *numbers, bool single)
{
    const int item_size = single ? 4 : 8, length = WRITTEN_HEADER_SIZE - LENGTH_OFFSET - 2;
    char header[WRITTEN_HEADER_SIZE];
    snprintf(header, sizeof header,
             "{'descr': '<f%d', 'fortran_order': False, 'shape': (%" PRId64 ", %" PRId64 "), }",
             item_size, numbers->rows, numbers->cols);
    fputs(magic, file);
    store(file, 1, 2); /* version 1.0 */
    store(file, (uint64_t)length, 2);
    fprintf(file, "%-*s\n", length - 1, header);
    for (int64_t i = 0; i < numbers->rows * numbers->cols; i++) {
        const double value = numbers->values[i];
        store(file, single ? (bits32){.value = (float)value}.bits : (bits64){.value = value}.bits,
              item_size);
    }
}
