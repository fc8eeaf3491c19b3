#include "text.h"

#include "allocate.h"
#include "decimal.h"
#include "layout.h"
#include "message.h"
#include "plain.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct text_reader {
    cutter cut;
    const reading *how;
    layout where;
    table *data;
    struct stray { /* a column's first cell that was no number: a fault, if a later one is */
        int64_t line;
        char text[64];
    } * strays;
    double *numbers;
    int64_t first_line; /* of the rows */
} text_reader;

static bool refuse(const text_reader *r, int64_t line, int64_t col, const char *cell,
                   const char *fault)
{
    char hint[96] = "";
    if (!fault)
        fault = !*cell             ? "is empty; fill it in, or pass --drop-incomplete"
                : is_missing(cell) ? "is not a finite number; fill it in, or pass --drop-incomplete"
                : is_amount(cell)  ? "has a sign or unit; remove that, or --ignore the column"
                                   : "is text among numbers; correct it, or --ignore the column";
    if (line == r->first_line && !r->where.header_line)
        stpcpy(hint, ". If this line names the columns, pass --header");
    else if (line == r->first_line && !is_missing(cell) && !is_number(cell))
        sprintf(hint, ". If this line names the columns, pass --skip %" PRId64, line - 1);
    return FAIL("line %" PRId64 ", column %" PRId64 ": \"%.60s\" %s%s", line, col + 1, cell, fault,
                hint);
}

static bool read_spelled(text_reader *r, int64_t col, const char *cell)
{
    spelling *marks = &r->where.marks;
    const char usual = r->cut.separator == ';' ? ',' : '.';
    learn_spelling(cell, marks);
    if (!marks->decimal && strchr(cell, usual))
        marks->decimal = usual;
    const char *fault =
        read_number(cell, *marks, &r->numbers[col])
            ? (isfinite(r->numbers[col]) ? NULL : "is too large for a double; rescale the column")
        : !marks->decimal || read_number(cell, (spelling){marks->decimal, true}, NULL)
            ? "may have decimals or thousands; pass --decimal point or --decimal comma"
            : "has another decimal mark than the cells before it; use one mark throughout";
    return !fault || refuse(r, r->cut.row.line, col, cell, fault);
}

/* Leaves NaN for a missing number that may be dropped. */
static bool read_cell(text_reader *r, int64_t col, const char *cell)
{
    column_role *role = &r->data->columns[col].role;
    struct stray *first = &r->strays[col];
    const bool is_numeric = is_number(cell);
    if (is_numeric && *role < COLUMN_WEIGHT) {
        if (first->line > 0 && (*role != COLUMN_OPEN || !r->how->drop_incomplete))
            return refuse(r, first->line, col, first->text, NULL);
        *role = COLUMN_COORDINATE;
        table_drop_all(r->data); /* as each row so far lacked it */
    }
    if (is_numeric || *role == COLUMN_TEXT)
        return !is_numeric || read_spelled(r, col, cell);
    if (*role >= COLUMN_WEIGHT) {
        r->numbers[col] = NAN;
        return (is_missing(cell) && r->how->drop_incomplete) ||
               refuse(r, r->cut.row.line, col, cell, NULL);
    }
    if (first->line == 0 || (*role == COLUMN_OPEN && !is_missing(cell))) {
        first->line = r->cut.row.line;
        *stpncpy(first->text, cell, sizeof first->text - 1) = '\0';
    }
    *role = is_missing(cell) ? *role : is_amount(cell) ? COLUMN_AMOUNTS : COLUMN_TEXT;
    return true;
}

static bool read_row(text_reader *r, const record *row, table *data)
{
    if (row->fault)
        return FAIL("line %" PRId64 ": %s", row->line, row->fault);
    if (row->count < data->width || row->extent > data->width)
        return FAIL("line %" PRId64 ": the row has %" PRId64 " cell%s where %s %" PRId64 "; give "
                    "every row the same number, or skip lines with # or --skip",
                    row->line, row->count, row->count == 1 ? "" : "s",
                    data->has_header ? "the header has" : "others have", data->width);
    bool is_complete = true;
    for (int64_t col = 0; col < data->width; col++) {
        const column_role role = data->columns[col].role;
        if (role < COLUMN_WEIGHT
                ? role < COLUMN_INDEX
                : !read_decimal(row->cells[col], r->where.marks.decimal, &r->numbers[col]))
            TRY(read_cell(r, col, row->cells[col]));
        is_complete &= !isnan(r->numbers[col]);
    }
    table_add_row(data, is_complete ? r->numbers : NULL, row->cells);
    return true;
}

/* Whether a comment has a row's cells, or is a lone #### where a row of one cell could be. */
static bool is_like_row(const text_reader *r, const record *comment)
{
    if (comment->count != r->data->width || comment->text[1] == ' ')
        return false;
    for (int64_t col = 1; col < comment->count; col++)
        if (is_number(comment->cells[col]))
            return true;
    return comment->count == 1 && (r->first_line || r->data->has_header) &&
           is_overflow(comment->cells[0]);
}

static bool read_rows(text_reader *r, const record *row, table *data)
{
    /* The first comment that could be a row, if the first column holds labels and if numbers. */
    int64_t label_line = 0, number_line = 0;
    r->cut.is_one_column = data->width == 1;
    r->cut.empty_count = 0;
    r->cut.file->forgets = true;
    while (next_record(&r->cut)) {
        r->first_line = r->first_line || row->is_comment ? r->first_line : row->line;
        TRY(row->is_comment || read_row(r, row, data));
        if (row->is_comment && !number_line && is_like_row(r, row)) {
            label_line = label_line ? label_line : row->line;
            if (r->cut.separator == ' ' ? is_overflow(row->cells[0]) : !is_number(row->cells[0]))
                number_line = row->line;
        }
        take_plain_rows(&r->cut, r->where.marks.decimal, r->numbers, data);
    }
    for (int64_t col = 0; col < data->width; col++)
        if (data->columns[col].role == COLUMN_AMOUNTS)
            return refuse(r, r->strays[col].line, col, r->strays[col].text, NULL);
    const int64_t hash_line = data->columns[0].role < COLUMN_WEIGHT ? label_line : number_line;
    return !hash_line || r->how->hash ||
           FAIL("line %" PRId64 ": this may be a comment, or a row that starts with #; pass "
                "--hash comment or --hash text",
                hash_line);
}

/* Leaves the cutter above the rows. */
static void read_header(text_reader *r, const record *row, table *data)
{
    const int64_t above = r->where.header_line ? r->where.header_line - 1 : r->where.title_line;
    *data = table_create(0, r->where.width, NULL);
    cutter_restart(&r->cut, above > r->how->skip ? above : r->how->skip);
    data->has_header = r->where.header_line && next_record(&r->cut);
    data->header_is_comment = data->has_header && row->is_comment;
    table_name_columns(data, r->where.is_short, row->cells, data->has_header ? row->count : 0);
}

bool text_read(input *file, column_choice *choice, table *data, int64_t *title_line)
{
    const reading *how = choice->how;
    text_reader r = {{file, .has_comments = how->hash != HASH_TEXT}, how, .data = data};
    bool ok = find_layout(&r.cut, how, &r.where);
    if (ok) {
        if (how->columns || how->ignore) /* what showed the marks may be a label */
            r.where.marks = (spelling){0};
        if (!r.where.marks.decimal && how->decimal)
            r.where.marks.decimal = how->decimal == DECIMAL_POINT ? '.' : ',';
        r.where.marks.grouped |= how->decimal != 0;
        read_header(&r, &r.cut.row, data);
        data->has_cells = choice->keeps_cells;
        r.strays = allocate(data->width, sizeof *r.strays);
        r.numbers = allocate(data->width, sizeof *r.numbers);
        ok = choose_columns(choice, COLUMN_OPEN, r.where.starts_whole, data) &&
             read_rows(&r, &r.cut.row, data);
    }
    data->decimal = r.where.marks.decimal;
    data->empty_count = r.cut.empty_count;
    *title_line = r.where.title_line;
    free(r.strays);
    free(r.numbers);
    cutter_free(&r.cut);
    return file->fault ? FAIL("%s", file->fault) : ok;
}
