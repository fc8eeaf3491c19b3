#include "text.h"

#include "allocate.h"
#include "decimal.h"
#include "layout.h"
#include "message.h"
#include "number.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The first cell of a column that was no number. It is a fault if a later one is. */
typedef struct stray {
    int64_t line;
    char text[64];
} stray;

typedef struct text_reader {
    cutter cut;
    const reading *how;
    layout where;
    spelling marks;
    table *data;
    stray *strays;
    double *numbers;
    int64_t first_line, hash_line; /* of the first row; of a comment that could be a row */
} text_reader;

static bool refuse(const text_reader *reader, int64_t line, int64_t col, const char *cell,
                   const char *fault)
{
    char hint[160] = "";
    if (line == reader->first_line)
        snprintf(hint, sizeof hint, ". If this line names the columns, pass %s%.0" PRId64,
                 reader->where.header_line ? "--skip " : "--header",
                 reader->where.header_line ? line - 1 : 0);
    return FAIL("line %" PRId64 ", column %" PRId64 ": %s%.60s%s %s%s", line, col + 1,
                *cell ? "\"" : "the cell", cell, *cell ? "\"" : "", fault, hint);
}

static bool refuse_word(const text_reader *reader, int64_t line, int64_t col, const char *cell)
{
    return refuse(
        reader, line, col, cell,
        !*cell             ? "is empty; fill it in, or pass --drop-incomplete"
        : is_missing(cell) ? "is not a finite number; fill it in, or pass --drop-incomplete"
        : is_amount(cell)  ? "is not a plain number; remove its sign or unit, or pass "
                             "--ignore to keep the column as labels"
                           : "is text in a column of numbers; correct it, or pass --ignore "
                             "to keep the column as labels");
}

static bool read_spelled(text_reader *reader, int64_t col, const char *cell)
{
    spelling *marks = &reader->marks;
    const char usual = reader->cut.separator == ';' ? ',' : '.';
    learn_spelling(cell, marks);
    if (!marks->decimal && strchr(cell, usual))
        marks->decimal = usual;
    const char *fault =
        read_number(cell, *marks, &reader->numbers[col])
            ? (isfinite(reader->numbers[col]) ? NULL : "is too large for a double; rescale it")
        : !marks->decimal || read_number(cell, (spelling){marks->decimal, true}, NULL)
            ? "may have decimals or thousands; pass --decimal point or --decimal comma"
            : "has another decimal mark than the cells before it; use one mark throughout";
    return !fault || refuse(reader, reader->cut.row.line, col, cell, fault);
}

/* A column's first number makes it a coordinate, and so every earlier row incomplete. */
static bool make_coordinate(text_reader *reader, int64_t col)
{
    const stray *first = &reader->strays[col];
    table_column *found = &reader->data->columns[col];
    if (first->line > 0 && (found->role == COLUMN_TEXT || !reader->how->drop_incomplete))
        return refuse_word(reader, first->line, col, first->text);
    found->role = COLUMN_COORDINATE;
    table_drop_all(reader->data);
    return true;
}

/* Leaves NaN for a missing number that may be dropped. */
static bool read_cell(text_reader *reader, int64_t col, const char *cell)
{
    table_column *found = &reader->data->columns[col];
    const int64_t line = reader->cut.row.line;
    const bool wants_number = found->role >= COLUMN_WEIGHT;
    if (is_number(cell))
        return (wants_number || make_coordinate(reader, col)) && read_spelled(reader, col, cell);
    if (found->role == COLUMN_TEXT)
        return true;
    const bool is_gap = is_missing(cell);
    if (wants_number || (!is_gap && is_amount(cell))) {
        reader->numbers[col] = NAN;
        return (is_gap && reader->how->drop_incomplete) || refuse_word(reader, line, col, cell);
    }
    stray *first = &reader->strays[col];
    if (first->line == 0 || !is_gap) {
        first->line = line;
        *stpncpy(first->text, cell, sizeof first->text - 1) = '\0';
    }
    found->role = is_gap ? COLUMN_OPEN : COLUMN_TEXT;
    return true;
}

static bool read_row(text_reader *reader, const record *row)
{
    table *data = reader->data;
    if (row->fault)
        return FAIL("line %" PRId64 ": %s", row->line, row->fault);
    if (row->count < data->width || row->extent > data->width)
        return FAIL("line %" PRId64 ": the row has %" PRId64 " cell%s where %s %" PRId64 "; give "
                    "every row the same number, or skip lines with # or --skip",
                    row->line, row->count, row->count == 1 ? "" : "s",
                    data->has_header ? "the header has" : "others have", data->width);
    bool is_complete = true, has_new_role = false;
    for (int64_t col = 0; col < data->width; col++) {
        const column_role role = data->columns[col].role;
        const char mark = reader->marks.decimal ? reader->marks.decimal : '\n';
        if (role >= COLUMN_WEIGHT ? read_decimal(row->cells[col], mark, &reader->numbers[col])
                                  : role >= COLUMN_INDEX)
            continue;
        TRY(read_cell(reader, col, row->cells[col]));
        is_complete &= !isnan(reader->numbers[col]);
        has_new_role |= data->columns[col].role != role;
    }
    if (has_new_role)
        table_number_coordinates(data);
    if (is_complete)
        table_add_row(data, reader->numbers, row->cells);
    else
        table_drop_row(data);
    return true;
}

static void read_header(text_reader *reader)
{
    table *data = reader->data;
    const record *row = &reader->cut.row;
    *data = table_create(0, reader->where.width, NULL);
    if (reader->where.header_line == 0)
        return;
    cutter_restart(&reader->cut, reader->where.header_line - 1);
    data->has_header = next_record(&reader->cut);
    data->header_is_comment = row->is_comment;
    reader->where.after_line = reader->cut.file->line + reader->where.is_ruled;
    for (int64_t i = 0, col = reader->where.is_short; i < row->count && col < data->width; i++) {
        free(data->columns[col].name);
        data->columns[col++].name = or_exit(strdup(row->cells[i]));
    }
}

/* A later cell may show what an early 1,234 means. */
static void look_ahead_for_marks(text_reader *reader)
{
    const record *row = &reader->cut.row;
    const size_t sampled = reader->cut.file->size;
    cutter_restart(&reader->cut, reader->where.after_line);
    for (int i = 0;
         i < SAMPLE_SIZE && reader->cut.file->next < sampled && next_record(&reader->cut); i++)
        for (int64_t col = 0; !row->is_comment && col < row->count && col < reader->data->width;
             col++)
            if (reader->data->columns[col].role != COLUMN_INDEX &&
                reader->data->columns[col].role != COLUMN_IGNORED)
                learn_spelling(row->cells[col], &reader->marks);
    reader->marks.grouped |= reader->how->decimal != 0;
    if (!reader->marks.decimal && reader->how->decimal)
        reader->marks.decimal = reader->how->decimal == DECIMAL_POINT ? '.' : ',';
}

static bool read_rows(text_reader *reader)
{
    const record *row = &reader->cut.row;
    cutter_restart(&reader->cut, reader->where.after_line);
    reader->cut.file->forgets = true;
    while (next_record(&reader->cut)) {
        if (!row->is_comment) {
            reader->first_line = reader->first_line ? reader->first_line : row->line;
            TRY(read_row(reader, row));
        } else if (!reader->hash_line && row->count == reader->data->width &&
                   !isblank((unsigned char)row->text[1])) {
            for (int64_t col = 1; col < row->count; col++)
                reader->hash_line = is_number(row->cells[col]) ? row->line : reader->hash_line;
        }
    }
    const column_role first = reader->data->columns[0].role;
    if (reader->hash_line && !reader->how->hash && first < COLUMN_WEIGHT)
        return FAIL("line %" PRId64 ": this may be a comment, or a row whose label starts with #; "
                    "pass --hash comment or --hash text",
                    reader->hash_line);
    return true;
}

bool text_read(input *file, column_choice *choice, table *data, int64_t *title_line)
{
    text_reader reader = {
        {file, .has_comments = choice->how->hash != HASH_TEXT}, choice->how, .data = data};
    bool ok = find_layout(&reader.cut, reader.how, &reader.where);
    if (ok) {
        read_header(&reader);
        reader.strays = allocate(data->width, sizeof *reader.strays);
        reader.numbers = allocate(data->width, sizeof *reader.numbers);
        ok = choose_columns(choice, COLUMN_OPEN, reader.where.starts_whole, data);
    }
    if (ok) {
        look_ahead_for_marks(&reader);
        ok = read_rows(&reader);
    }
    *title_line = reader.where.title_line;
    free(reader.strays);
    free(reader.numbers);
    cutter_free(&reader.cut);
    return file->fault ? FAIL("%s", file->fault) : ok;
}
