#include "text.h"

#include "allocate.h"
#include "decimal.h"
#include "layout.h"
#include "message.h"
#include "plain.h"

#include <inttypes.h>
#include <math.h>
#include <regex.h>
#include <string.h>

typedef struct text_reader {
    cutter cut;
    const reading *how;
    layout where;
    table *data;
    double *numbers;
    int64_t first_line; /* of the rows */
    bool has_totals;
} text_reader;

static bool refuse(const text_reader *r, int64_t line, int64_t col, const char *cell,
                   const char *fault)
{
    char hint[96] = "";
    if (!fault)
        fault = is_missing(cell)  ? "is no weight; fill it in, or pass --drop-incomplete"
                : is_amount(cell) ? "has a sign or unit; remove that, or --ignore the column"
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

static bool are_whole(const table *data, int64_t col)
{
    for (int64_t row = 0; row < data->rows; row++)
        if (*table_at(data, row, col) > floor(*table_at(data, row, col)))
            return false;
    return true;
}

static void turn_to_text(table *data, int64_t col, char mark)
{
    table_column *column = &data->columns[col];
    column->role = COLUMN_TEXT;
    for (int64_t row = 0; row < data->rows; row++) {
        double *value = table_at(data, row, col);
        char text[DECIMAL_SIZE];
        if (fabs(*value) < 0x1p53 && *value == floor(*value))
            snprintf(text, sizeof text, "%.0f", *value);
        else if (write_decimal(text, *value, false) > 0 && strchr(text, '.') && mark)
            *strchr(text, '.') = mark;
        *value = !isfinite(*value) ? (double)NAN : (double)level_of(&column->text, text);
    }
}

/* A column is numbers until it has a word, or a code among whole numbers. */
static bool read_cell(text_reader *r, int64_t col, const char *cell)
{
    table_column *column = &r->data->columns[col];
    double *value = &r->numbers[col];
    const bool is_numeric =
        column->role != COLUMN_IGNORED &&
        (read_decimal(cell, r->where.marks.decimal, value) || (*value = NAN, is_number(cell)));
    if (column->role == COLUMN_IGNORED || (!is_numeric && is_missing(cell))) {
        column->is_filled |= column->role == COLUMN_IGNORED && *cell;
        r->data->has_missing |= column->role != COLUMN_IGNORED;
        /* An infinity is a value, which the library refuses, and not an absent one. */
        const bool is_infinite =
            column->role == COLUMN_NUMBERS && !r->how->drop_incomplete && strcasestr(cell, "inf");
        *value = is_infinite ? HUGE_VAL : (double)NAN;
        return column->role != COLUMN_WEIGHT || r->how->drop_incomplete ||
               refuse(r, r->cut.row.line, col, cell, NULL);
    }
    column->is_filled = true;
    if (is_numeric && isnan(*value) && column->role != COLUMN_TEXT)
        TRY(read_spelled(r, col, cell));
    if (!is_numeric && !column->stray) {
        TRY(refuse(r, r->cut.row.line, col, cell, NULL) || column->role != COLUMN_WEIGHT);
        column->stray = or_exit(strdup(failure()));
    }
    const bool has_code = is_numeric && column->role == COLUMN_NUMBERS && !column->has_no_codes &&
                          is_code(cell, strlen(cell), *value);
    column->has_no_codes |= has_code && !are_whole(r->data, col);
    if (column->role == COLUMN_NUMBERS && (!is_numeric || (has_code && !column->has_no_codes)))
        turn_to_text(r->data, col, r->where.marks.decimal);
    if (column->role == COLUMN_TEXT)
        *value = (double)level_of(&column->text, cell);
    return true;
}

/* A spreadsheet's last row, which says Total and holds the sums of the rows above it. */
static bool ends_in_totals(const table *data)
{
    const int64_t last = data->rows - 1;
    bool says_so = false;
    regex_t total;
    or_exit(regcomp(&total, "^(grand )?(totals?|sum|all):?$", REG_EXTENDED | REG_ICASE) ? NULL
                                                                                        : &total);
    for (int64_t col = 0; last >= 2 && col < data->width; col++)
        says_so |=
            data->columns[col].role == COLUMN_TEXT && !isnan(*table_at(data, last, col)) &&
            regexec(&total, data->columns[col].text.texts[(int64_t)*table_at(data, last, col)], 0,
                    NULL, 0) == 0;
    regfree(&total);
    for (int64_t col = 0; says_so && col < data->width; col++) {
        double sum = 0, size = 0;
        for (int64_t row = 0; row < last && data->columns[col].role == COLUMN_NUMBERS; row++) {
            const double value = isnan(*table_at(data, row, col)) ? 0 : *table_at(data, row, col);
            sum += value;
            size += fabs(value);
        }
        if (size > 0 && fabs(sum - *table_at(data, last, col)) <= 0.01 * size)
            return true;
    }
    return false;
}

/* Once all of a column of text is known. Amounts are refused. Numbers alone become numbers again,
 * unless they are all whole and one is a code. The library knows others by C's spelling. */
static bool settle_text(text_reader *r, int64_t col)
{
    table_column *column = &r->data->columns[col];
    bool has_word = false, has_amount = false, has_code = false, is_whole = true;
    spelling how = {r->where.marks.decimal, true};
    if (!how.decimal)
        how.decimal = r->cut.separator == ';' ? ',' : '.';
    double *values = allocate(column->text.count, sizeof *values);
    for (int64_t row = 0; row < r->data->rows; row++)
        if (!isnan(*table_at(r->data, row, col)))
            values[(int64_t)*table_at(r->data, row, col)] = 1;
    for (int64_t k = 0; k < column->text.count; k++) {
        char *text = column->text.texts[k], plain[NUMBER_SIZE];
        if (values[k] == 0)
            continue;
        if (read_number(text, how, &values[k]) && respell(text, how, plain) &&
            isfinite(values[k])) {
            has_code |= is_code(text, strlen(text), values[k]);
            is_whole &= values[k] == floor(values[k]);
            stpcpy(text, plain);
        } else {
            *(is_amount(text) ? &has_amount : &has_word) = true;
        }
    }
    if (!has_word && !has_amount && !(has_code && is_whole && !column->has_no_codes)) {
        column->role = COLUMN_NUMBERS;
        for (int64_t row = 0; row < r->data->rows; row++) {
            double *cell = table_at(r->data, row, col);
            *cell = isnan(*cell) ? *cell : values[(int64_t)*cell];
        }
    }
    free(values);
    return has_word || !has_amount ||
           FAIL("%s", column->stray ? column->stray : "a column holds amounts");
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
    for (int64_t col = 0; col < data->width; col++)
        TRY(read_cell(r, col, row->cells[col]));
    table_add_row(data, r->numbers, row->cells);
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
    r->has_totals = ends_in_totals(data);
    data->rows -= r->has_totals;
    for (int64_t col = 0; col < data->width; col++)
        TRY(data->columns[col].role != COLUMN_TEXT || settle_text(r, col));
    const int64_t hash_line = data->columns[0].role < COLUMN_NUMBERS ? label_line : number_line;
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

bool text_read(input *file, column_choice *choice, table *data, skipped *left)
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
        r.numbers = allocate(data->width, sizeof *r.numbers);
        ok = choose_columns(choice, data) && read_rows(&r, &r.cut.row, data);
    }
    data->decimal = r.where.marks.decimal;
    data->empty_count = r.cut.empty_count;
    *left = (skipped){r.where.title_line, r.has_totals};
    free(r.numbers);
    cutter_free(&r.cut);
    return file->fault ? FAIL("%s", file->fault) : ok;
}
