#include "text.h"

#include "decimal.h"
#include "message.h"
#include "separator.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *fault_of(const char *cell, spelling how, bool may_be_header)
{
    if (read_number(cell, how, NULL))
        return "is too large for a double; rescale the column";
    if (is_missing_number(cell))
        return "is not a finite number; fill it in, or remove the row";
    how.grouped = true;
    if (read_number(cell, how, NULL))
        return how.decimal == '.' ? "has a comma where other cells have decimal points; pass "
                                    "--decimal point if it marks thousands"
                                  : "has a point where other cells have decimal commas; pass "
                                    "--decimal comma if it marks thousands";
    if (is_number(cell))
        return "has another decimal mark than the cells before it; use one mark throughout";
    return may_be_header ? "is text, not a number; correct it or remove its column, or pass "
                           "--header if this line names the columns"
                         : "is text, not a number; correct it, or remove its row or column";
}

static bool read_cells(const sheet *cells, const layout *where, spelling how, table *numbers)
{
    double *value = numbers->values;
    for (int64_t row = where->first_row; row < cells->row_count; row++) {
        for (int64_t col = where->first_col; col < where->end_col; col++, value++) {
            const char *cell = sheet_cells(cells, row)[col];
            if (!read_number(cell, how, value) || !isfinite(*value))
                return FAIL("line %" PRId64 ", column %" PRId64 ": \"%.60s\" %s",
                            cells->rows[row].line, col + 1, cell,
                            fault_of(cell, how, row == where->first_row && !where->has_header));
        }
    }
    return true;
}

static bool read_sheet(const sheet *cells, text_hints hints, table *numbers, int64_t *title_line)
{
    layout where;
    spelling how;
    TRY(find_layout(cells, hints.header, &where));
    TRY(find_spelling(cells, &where, hints.decimal, &how));
    const int64_t top = where.first_row - where.has_header;
    *title_line = top > 0 ? cells->rows[top - 1].line : 0;
    *numbers = table_create(cells->row_count - where.first_row, where.end_col - where.first_col,
                            where.has_header ? sheet_cells(cells, top) + where.first_col : NULL);
    return read_cells(cells, &where, how, numbers);
}

bool text_read(const char *text, size_t size, text_hints hints, table *numbers, int64_t *title_line)
{
    static const char byte_order_mark[] = "\ufeff";
    *numbers = (table){0};
    if (strlen(text) != size)
        return FAIL("the file is neither UTF-8 text nor .npy; save it as \"CSV UTF-8\"");
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);

    sheet cells;
    const char separator = find_separator(text, hints.one_column || hints.decimal == ',');
    const bool ok =
        sheet_cut(text, separator, &cells) && read_sheet(&cells, hints, numbers, title_line);
    sheet_free(&cells);
    if (!ok)
        table_free(numbers);
    return ok;
}
