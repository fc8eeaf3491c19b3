#include "save.h"

#include "allocate.h"
#include "decimal.h"
#include "format.h"
#include "message.h"
#include "npy.h"
#include "number.h"
#include "output.h"
#include "system.h"

#include <csv.h>
#include <math.h>
#include <string.h>

enum {
    BLOCK_NUMBERS = 1 << 14
};

typedef struct table_output {
    const table *data;
    lmo_view points;     /* by the columns' places; left out for whole rows */
    const int64_t *rows; /* of the table, or NULL for all */
    int64_t count;
    bool has_rows; /* the points are rows of the table, whose other cells come too */
    const double *weights;
    table_format format;
} table_output;

static void write_text(FILE *file, const char *text, bool always_quoted)
{
    /* A spreadsheet would run such a cell, even inside quotes. An id such as -x7 calls nothing. */
    const bool is_formula = strspn(text, "=+-@\t\r\n") > 0 && strpbrk(text, "=(|!");
    char *guarded = is_formula ? allocate((int64_t)strlen(text) + 2, 1) : NULL;
    if (guarded)
        stpcpy(stpcpy(guarded, "'"), text);
    text = guarded ? guarded : text;
    if (always_quoted || strpbrk(text, "\",;|# \t\r\n") || strstr(text, "\ufeff"))
        csv_fwrite(file, text, strlen(text));
    else
        fputs(text, file);
    free(guarded);
}

static bool is_written(const table_output *output, int64_t col)
{
    const table_column *own = &output->data->columns[col];
    return output->has_rows ? !is_margin(output->data, col)
                            : own->place >= 0 && own->kind != LMO_COLUMN_DATE;
}

/* "weight", with as many underscores after it as make it a new name. */
static void write_weight_name(FILE *file, const table_output *output)
{
    int underscores = 0;
    for (int64_t col = 0; col < output->data->width; col++) {
        const char *name = output->data->columns[col].name;
        if (!is_written(output, col) || strncasecmp(name, "weight", strlen("weight")) != 0)
            continue;
        const int count = (int)strspn(name += strlen("weight"), "_");
        underscores = name[count] == '\0' && count >= underscores ? count + 1 : underscores;
    }
    fprintf(file, "%cweight", output->format.separator);
    while (underscores-- > 0)
        fputc('_', file);
}

static void write_header(FILE *file, const table_output *output)
{
    const table *data = output->data;
    bool looks_like_row = false, is_first = true;
    for (int64_t col = 0; col < data->width; col++)
        looks_like_row |= is_written(output, col) && is_number(data->columns[col].name);
    fputs(data->header_is_comment ? "# " : "", file);
    for (int64_t col = 0; col < data->width; col++) {
        if (!is_written(output, col))
            continue;
        if (!is_first)
            fputc(output->format.separator, file);
        write_text(file, data->columns[col].name, looks_like_row);
        is_first = false;
    }
    if (output->weights)
        write_weight_name(file, output);
    fputc('\n', file);
}

static void write_number(FILE *file, double value, bool single)
{
    char text[DECIMAL_SIZE];
    fwrite_unlocked(text, 1, (size_t)write_decimal(text, value, single), file);
}

/* With all its digits, but with the output's decimal point and no marks between thousands. */
static void write_cell(FILE *file, const char *cell, char decimal)
{
    char plain[NUMBER_SIZE];
    const bool is_plain = !cell[strspn(cell, decimal == ',' ? DIGITS "+-eE" : DIGITS "+-eE.")];
    fputs_unlocked(is_plain || !respell(cell, (spelling){decimal, true}, plain) ? cell : plain,
                   file);
}

static bool is_single(const table_output *output)
{
    return output->points.data ? output->points.dtype == LMO_F32 : output->data->singles != NULL;
}

static double value_of(const table_output *output, int64_t row, int64_t col)
{
    const int64_t place = output->data->columns[col].place;
    return place >= 0 && output->points.data ? view_at(output->points, row, place)
                                             : view_at(table_view(output->data), row, col);
}

/* Whether this is the first cell of a row that has no value, which would be read as no row. */
static bool is_blank(const table_output *output, int64_t row, int64_t first)
{
    for (int64_t col = 0; col < output->data->width; col++)
        if (is_written(output, col) && (col < first || !isnan(value_of(output, row, col))))
            return false;
    return true;
}

/* `cell` is the table's own text for it, or NULL. */
static void write_value(FILE *file, const table_output *output, int64_t row, int64_t col,
                        const char *cell)
{
    const table *data = output->data;
    const table_column *own = &data->columns[col];
    const bool is_result = own->place >= 0 && output->points.data,
               single = is_result ? is_single(output) : data->singles != NULL;
    const double value = value_of(output, row, col), given = cell ? *table_at(data, row, col) : 0;
    const bool is_unchanged =
        !is_result || isnan(value) ||
        (own->role != COLUMN_TEXT && value == (single ? (double)(float)given : given));
    if (cell && is_unchanged && own->role >= COLUMN_NUMBERS && !isnan(value))
        write_cell(file, cell, data->decimal);
    else if (cell && is_unchanged && *cell)
        write_text(file, cell, false);
    else if (isnan(value))
        fputs(is_blank(output, row, col) ? "\"\"" : "", file);
    else if (own->role == COLUMN_TEXT && (!is_result || own->kind == LMO_COLUMN_CATEGORY))
        write_text(file, own->text.texts[(int64_t)value], false);
    else
        write_number(file, value, single);
}

static void write_line(FILE *file, const table_output *output, int64_t index)
{
    const table *data = output->data;
    const char separator = output->format.separator;
    const bool single = is_single(output);
    const int64_t row = output->rows ? output->rows[index] : index;
    const char *cell =
        output->has_rows && data->has_cells ? data->cells + data->cell_starts[row] : NULL;
    for (int64_t col = 0, written = 0; col < data->width; col++) {
        if (is_written(output, col) && written++ > 0)
            putc_unlocked(separator, file);
        if (is_written(output, col))
            write_value(file, output, row, col, cell);
        cell = cell ? cell + strlen(cell) + 1 : NULL;
    }
    if (output->weights) {
        putc_unlocked(separator, file);
        write_number(file, output->weights[index], single);
    }
    putc_unlocked('\n', file);
}

/* A .npy file has the numbers that count, and whole rows have their integers of any size too. */
static bool is_in_npy(const table_output *output, int64_t col)
{
    const table_column *own = &output->data->columns[col];
    return is_coordinate(own) || (output->rows && !output->weights && *output->data->integer_type &&
                                  own->role == COLUMN_TEXT);
}

static int64_t count_in_npy(const table_output *output)
{
    int64_t count = 0;
    for (int64_t col = 0; col < output->data->width; col++)
        count += is_in_npy(output, col);
    return count;
}

/* In blocks, as a call for each number would take longer than most tasks. */
static void write_npy(FILE *file, const table_output *output)
{
    const table *data = output->data;
    const bool single = is_single(output);
    const int64_t width = count_in_npy(output) + (output->weights != NULL),
                  rows = 1 + BLOCK_NUMBERS / (width + 1);
    double *wide = allocate(rows * width, sizeof *wide);
    float *narrow = allocate(rows * width, sizeof *narrow);
    npy_write_header(file, output->count, width, single ? "f4" : "f8");
    for (int64_t i = 0; i < output->count && !ferror_unlocked(file);) {
        size_t filled = 0;
        for (const int64_t end = i + rows; i < end && i < output->count; i++) {
            const int64_t row = output->rows ? output->rows[i] : i;
            for (int64_t col = 0; col < data->width; col++)
                if (is_in_npy(output, col))
                    wide[filled++] = value_of(output, row, col);
            if (output->weights)
                wide[filled++] = output->weights[i];
        }
        for (size_t k = 0; single && k < filled; k++)
            narrow[k] = (float)wide[k];
        fwrite(single ? (void *)narrow : wide, single ? sizeof *narrow : sizeof *wide, filled,
               file);
    }
    free(wide);
    free(narrow);
}

/* Whole rows of a .npy file of integers keep their type. */
static void write_npy_integers(FILE *file, const table_output *output)
{
    const table *data = output->data;
    npy_write_header(file, output->count, count_in_npy(output), data->integer_type);
    for (const int64_t *row = output->rows; row < output->rows + output->count; row++) {
        char *cell = data->has_cells ? data->cells + data->cell_starts[*row] : NULL;
        for (const table_column *each = data->columns; each < data->columns + data->width; each++) {
            if (is_in_npy(output, each - data->columns))
                npy_write_integer(
                    file,
                    cell ? strtoull(cell, NULL, 10)
                         : (uint64_t)(int64_t)*table_at(data, *row, each - data->columns),
                    data->integer_type[1] - '0');
            cell = cell ? cell + strlen(cell) + 1 : NULL;
        }
    }
}

static void write_rows(FILE *file, const table_output *output)
{
    if (!output->format.separator) {
        const bool is_whole = output->rows && !output->weights && *output->data->integer_type;
        (is_whole ? write_npy_integers : write_npy)(file, output);
        return;
    }
    if (output->data->has_header)
        write_header(file, output);
    for (int64_t i = 0; i < output->count && !ferror_unlocked(file); i++)
        write_line(file, output, i);
}

typedef struct compressor {
    z_stream stream;
    FILE *file;
} compressor;

/* Finishes the stream when there are no bytes. */
static filter_result compress_bytes(void *cookie, const char *bytes, filter_count size)
{
    compressor *to = cookie;
    unsigned char block[1 << 14];
    to->stream.next_in = (unsigned char *)bytes;
    to->stream.avail_in = (unsigned)size;
    do {
        to->stream.next_out = block;
        to->stream.avail_out = sizeof block;
        deflate(&to->stream, bytes ? Z_NO_FLUSH : Z_FINISH);
        fwrite(block, 1, sizeof block - to->stream.avail_out, to->file);
    } while (to->stream.avail_out == 0);
    return ferror(to->file) ? 0 : (filter_result)size;
}

static bool write_table(FILE *file, const void *content)
{
    const table_output *output = content;
    if (!output->format.is_compressed) {
        write_rows(file, output);
        return true;
    }
    /* Digits gain little from a longer search. The 16 asks for gzip's wrapper. */
    compressor to = {.file = file};
    if (deflateInit2(&to.stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return FAIL("out of memory");
    FILE *plain = or_exit(open_filter(&to, compress_bytes));
    write_rows(plain, output);
    fclose(plain);
    compress_bytes(&to, NULL, 0);
    deflateEnd(&to.stream);
    return true;
}

static bool save(const char *path, table_output output)
{
    TRY(format_of_name(path, &output.format));
    return write_output(path, write_table, &output);
}

bool check_table_name(const char *path)
{
    return !path || format_of_name(path, &(table_format){0});
}

bool save_moved_rows(const char *path, const table *source, lmo_view points, const double *weights)
{
    return save(path, (table_output){source, points, NULL, points.rows, true, .weights = weights});
}

bool save_new_points(const char *path, const table *data, lmo_view points, const double *weights)
{
    return save(path, (table_output){data, points, NULL, points.rows, false, .weights = weights});
}

bool save_chosen_rows(const char *path, const table *data, const int64_t *rows, int64_t count,
                      const double *weights)
{
    return save(path, (table_output){data, lmo_view_none(), rows, count, true, .weights = weights});
}
