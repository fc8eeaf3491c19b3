#include "npy.h"

#include "allocate.h"
#include "decimal.h"
#include "message.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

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

/* An identifier of 64 bits keeps every digit. */
static void write_label(char text[DECIMAL_SIZE], const char *item, const description *array)
{
    const uint64_t bits = load(item, array->item_size, array->big_endian);
    const double value = decode(item, array);
    if (array->kind == 'f' || array->item_size < 8)
        write_decimal(text, value, array->kind == 'f' && array->item_size < 8);
    else
        snprintf(text, DECIMAL_SIZE, "%s%" PRIu64, value < 0 ? "-" : "", value < 0 ? -bits : bits);
}

static bool is_big_endian(void)
{
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
}

/* Makes the whole file the table's storage. Writing to a private mapping leaves the file alone. */
static bool take_bytes(input *file, table *data, size_t *size)
{
    struct stat facts;
    if (file->is_mappable && fstat(fileno(file->stream), &facts) == 0) {
        *size = (size_t)facts.st_size;
        void *mapped =
            mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fileno(file->stream), 0);
        if (mapped != MAP_FAILED) {
            data->storage = mapped;
            data->mapped_size = *size;
            return true;
        }
    }
    TRY(input_read_all(file));
    data->storage = file->bytes;
    *size = file->size;
    file->bytes = NULL;
    return true;
}

static bool read_array(input *file, table *whole, description *array, char **items)
{
    size_t size, offset, claimed;
    TRY(take_bytes(file, whole, &size));
    TRY(read_header(whole->storage, size, array, &offset));
    if (__builtin_mul_overflow((size_t)array->shape[0], (size_t)array->shape[1], &claimed) ||
        __builtin_mul_overflow(claimed, (size_t)array->item_size, &claimed) ||
        claimed != size - offset)
        return FAIL("the header claims %" PRId64 " x %" PRId64 " numbers of %d bytes, but the file "
                    "holds %zu bytes of data; save or copy it again",
                    array->shape[0], array->shape[1], array->item_size, size - offset);
    *items = (char *)whole->storage + offset;
    return true;
}

/* Whether the file's own bytes can be the values. */
static bool serves_as_it_is(const char *items, const description *array, const table *data)
{
    return array->kind == 'f' && array->item_size >= 4 && array->big_endian == is_big_endian() &&
           (!array->fortran_order || data->width == 1) &&
           (uintptr_t)items % (uintptr_t)array->item_size == 0;
}

static const char *item_at(const char *items, const description *array, int64_t row, int64_t col)
{
    return items +
           (array->fortran_order ? col * array->shape[0] + row : row * array->shape[1] + col) *
               array->item_size;
}

/* Integers that a double would round are text. */
static void decode_rows(const char *items, const description *array, table *data)
{
    for (int64_t row = 0; array->kind != 'f' && array->item_size == 8 && row < array->shape[0];
         row++)
        for (table_column *each = data->columns; each < data->columns + data->width; each++)
            if (each->role == COLUMN_NUMBERS && !each->has_no_codes &&
                fabs(decode(item_at(items, array, row, each - data->columns), array)) >= 0x1p53)
                each->role = COLUMN_TEXT;
    double *numbers = allocate(data->width, sizeof *numbers);
    char **cells = allocate(data->width, sizeof *cells),
         *room = allocate(data->width, DECIMAL_SIZE);
    for (int64_t row = 0; row < array->shape[0]; row++) {
        for (int64_t col = 0; col < data->width; col++) {
            const bool is_text = data->columns[col].role == COLUMN_TEXT;
            if (is_text || data->has_cells)
                write_label(cells[col] = room + col * DECIMAL_SIZE, item_at(items, array, row, col),
                            array);
            numbers[col] = is_text ? (double)level_of(&data->columns[col].text, cells[col])
                                   : decode(item_at(items, array, row, col), array);
        }
        table_add_row(data, numbers, cells);
    }
    free(numbers);
    free(cells);
    free(room);
}

bool npy_read(input *file, column_choice *choice, table *data)
{
    table whole = {0};
    description array = {0};
    char *items;
    bool ok = read_array(file, &whole, &array, &items);
    if (ok) {
        *data = table_create(0, array.shape[1], NULL);
        ok = choose_columns(choice, data);
        for (int64_t col = 0; col < data->width; col++)
            data->columns[col].is_filled = true;
        if (array.kind != 'f')
            memcpy(data->integer_type, (char[]){array.kind, (char)('0' + array.item_size)}, 2);
        /* A double holds any other type exactly. */
        data->has_cells = choice->keeps_cells && array.kind != 'f' && array.item_size == 8;
    }
    if (ok && serves_as_it_is(items, &array, data)) {
        free(data->values);
        data->values = array.item_size == 8 ? (double *)items : NULL;
        data->singles = array.item_size == 4 ? (float *)items : NULL;
        data->rows = array.shape[0];
        data->storage = whole.storage;
        data->mapped_size = whole.mapped_size;
    } else {
        if (ok)
            decode_rows(items, &array, data);
        table_free(&whole);
    }
    return ok;
}

void npy_write_integer(FILE *file, uint64_t bits, int size)
{
    fwrite((char *)&bits + (is_big_endian() ? 8 - size : 0), 1, (size_t)size, file);
}

void npy_write_header(FILE *file, int64_t rows, int64_t cols, const char *type)
{
    const int length = WRITTEN_HEADER_SIZE - LENGTH_OFFSET - 2;
    char header[WRITTEN_HEADER_SIZE];
    snprintf(header, sizeof header,
             "{'descr': '%c%s', 'fortran_order': False, 'shape': (%" PRId64 ", %" PRId64 "), }",
             is_big_endian() ? '>' : '<', type, rows, cols);
    fprintf(file, "%s%c%c%c%c%-*s\n", magic, 1, 0, length, 0, length - 1, header); /* version 1.0 */
}
