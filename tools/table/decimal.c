#include "decimal.h"

#include "message.h"

#include <inttypes.h>
#include <string.h>

typedef struct evidence {
    spelling proved;      /* by cells that can be read in only one way; the first decides */
    const char *doubtful; /* the first cell like 1,234 or 1.234 */
    int64_t doubtful_line;
} evidence;

static void weigh(const char *cell, int64_t line, evidence *seen)
{
    if (!strpbrk(cell, ".,"))
        return;
    const bool by_point = read_number(cell, (spelling){'.', true}, NULL);
    const bool by_comma = read_number(cell, (spelling){',', true}, NULL);
    if (by_point && by_comma && !seen->doubtful) {
        seen->doubtful = cell;
        seen->doubtful_line = line;
    } else if (by_point != by_comma) {
        if (!seen->proved.decimal)
            seen->proved.decimal = by_point ? '.' : ',';
        seen->proved.grouped |= strchr(cell, by_point ? ',' : '.') != NULL;
    }
}

/* Lines like 1,5 under a single name, or like 1,05, are as likely one column as two. */
static bool may_be_one_column(const sheet *cells, const layout *where)
{
    if (cells->separator != ',' || where->has_header || where->end_col != 2)
        return false;
    const sheet_row *first = &cells->rows[where->first_row];
    bool likely = where->first_row > 0 && first[-1].count == 1 && first[-1].line + 1 == first->line;
    for (int64_t row = where->first_row; row < cells->row_count; row++) {
        char *const *pair = sheet_cells(cells, row);
        if (strpbrk(pair[0], ".,") || pair[1][strspn(pair[1], "0123456789")] != '\0')
            return false;
        likely |= pair[1][0] == '0' && pair[1][1] != '\0';
    }
    return likely;
}

bool find_spelling(const sheet *cells, const layout *where, char hint, spelling *found)
{
    if (!hint && may_be_one_column(cells, where))
        return FAIL("line %" PRId64 ": this may be two columns, or one with decimal commas; pass "
                    "--decimal point or --decimal comma",
                    cells->rows[where->first_row].line);
    evidence seen = {0};
    for (int64_t row = where->first_row; row < cells->row_count; row++)
        for (int64_t col = where->first_col; col < where->end_col; col++)
            weigh(sheet_cells(cells, row)[col], cells->rows[row].line, &seen);

    *found = seen.proved;
    found->grouped |= hint != 0;
    if (!found->decimal)
        found->decimal = hint;
    if (found->decimal)
        return true;
    found->decimal = cells->separator == ';' ? ',' : '.';
    if (!seen.doubtful || strchr(seen.doubtful, found->decimal))
        return true;
    return FAIL("line %" PRId64 ": \"%s\" may have decimals or thousands; pass --decimal point or "
                "--decimal comma",
                seen.doubtful_line, seen.doubtful);
}
