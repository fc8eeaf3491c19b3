#include "layout.h"

#include "allocate.h"
#include "message.h"

#include <inttypes.h>
#include <math.h>

/* What most rows of the sample are like. */
typedef struct body {
    const shape *start, *end;
    int64_t count, extent, filled;
    bool by_spaces;
} body;

/* What the first column holds from some row on. */
typedef struct first_column {
    bool is_whole, is_text, counts;
} first_column;

static bool is_idle(const shape *row)
{
    return row->is_comment || row->is_rule;
}

static const shape *next_row(const body *rows, const shape *row)
{
    while (++row < rows->end && is_idle(row))
        continue;
    return row;
}

/* The usual number of cells, by Boyer and Moore's majority vote. */
static body measure_body(const sample *taken, char separator)
{
    body rows = {taken->rows, taken->rows + taken->count, .by_spaces = separator == ' '};
    int lead = 0;
    for (const shape *row = rows.end; row-- > rows.start;) {
        if (!row->is_comment && row->numbers > 0) {
            rows.count = lead == 0 ? row->count : rows.count;
            lead += row->count == rows.count ? 1 : -1;
        }
    }
    for (const shape *row = rows.start; row < rows.end; row++) {
        if (!row->is_comment && row->numbers > 0 && row->count == rows.count) {
            rows.extent = row->extent > rows.extent ? row->extent : rows.extent;
            rows.filled = row->filled > rows.filled ? row->filled : rows.filled;
        }
    }
    return rows;
}

static first_column first_column_from(const body *rows, const shape *row)
{
    first_column seen = {true, true, row < rows->end && (row->first == 0 || row->first == 1)};
    for (double expected = seen.counts ? row->first : 0; row < rows->end;
         row = next_row(rows, row)) {
        seen.is_whole &= !isnan(row->first);
        seen.is_text &= !row->starts_with_number && row->indent == 0;
        seen.counts &= row->first == expected++;
    }
    return seen;
}

static bool fits(const body *rows, const shape *row)
{
    return row->count >= rows->extent && row->extent <= rows->count;
}

static bool is_names(const shape *row)
{
    return row->filled > 0 && row->numbers + row->missing == 0 && 2 * row->numeric <= row->filled;
}

/* It names every column, but perhaps those of an index. */
static bool is_header(const body *rows, const shape *row)
{
    return is_names(row) && fits(rows, row) && row->extent >= rows->extent &&
           row->indent + row->filled >= rows->filled;
}

static bool is_mostly_numbers(const body *rows, const shape *row)
{
    return 2 * (row->numbers + row->missing) > row->filled ||
           (!rows->by_spaces && row->starts_with_number);
}

/* Such a line is read as a row, so that its fault is reported and it is never skipped. */
static bool may_be_row(const body *rows, const shape *row)
{
    return is_mostly_numbers(rows, row) || (fits(rows, row) && (row->filled > 1 || !is_names(row)));
}

/* The first line that names the columns, above every whole row and every line of numbers. */
static const shape *find_names(const body *rows, const shape *row)
{
    for (; row < rows->end && !is_mostly_numbers(rows, row); row = next_row(rows, row)) {
        const shape *next = next_row(rows, row);
        const bool is_set_apart = next < rows->end && next == row + 1 &&
                                  next->line > row->line + 1 && is_header(rows, next);
        if (is_header(rows, row) && !is_set_apart)
            return row;
        if (row->numbers > 0 && fits(rows, row) && row->filled >= rows->filled)
            break;
    }
    return NULL;
}

/* Lines like 1,5 under a single name, or like 1,05, are as likely one column as two. */
static bool may_be_one_column(const body *rows, const shape *above, const shape *first)
{
    bool likely = above && above->count == 1 && above->line + 1 == first->line;
    for (const shape *row = first; row < rows->end; row = next_row(rows, row)) {
        if (!row->is_pair)
            return false;
        likely |= row->has_zero;
    }
    return likely;
}

/* Sets `header` if the line above the rows, which does not fit them, is no title. */
static bool judge_line_above(const body *rows, const shape *above, const shape *first,
                             const reading *how, const shape **header, layout *found)
{
    const first_column index = first_column_from(rows, first);
    const bool is_list = above->filled > 1 && !above->is_prose;
    const bool is_short = above->count + 1 == rows->extent && (index.is_whole || index.is_text) &&
                          !(how->decimal && first->is_pair && !above->is_quoted);
    found->is_short = is_short && (above->is_quoted || above->is_indented || how->header ||
                                   (is_list && (index.counts || index.is_text)));
    if (found->is_short || is_list)
        *header = above;
    else if (above->line + 1 == first->line &&
             (is_short || (above->is_indented && above->filled > 1 && index.is_whole)))
        return FAIL("line %" PRId64 ": this may be a title, or a header above row labels; pass "
                    "--skip %" PRId64 "%s",
                    above->line, above->line,
                    is_short ? " or --header" : " and --ignore 1, or save it as CSV");
    return true;
}

/* Sets `header` if the first row, which holds numbers, names the columns. */
static bool judge_first_row(const body *rows, const shape *first, const reading *how,
                            const shape **header, layout *found)
{
    const shape *second = next_row(rows, first);
    const first_column index = first_column_from(rows, second);
    const bool has_more = second < rows->end, is_short = first->count + 1 == rows->extent;
    bool is_alone = has_more; /* in its years */
    for (const shape *row = second; row < rows->end; row = next_row(rows, row))
        is_alone &= !row->is_years;
    const bool over_index = has_more && (index.is_whole || index.is_text) &&
                            (is_short ? first->is_indented : first->indent == 1);
    const bool is_quoted = has_more && first->numbers > 0 && first->is_quoted && !second->is_quoted;
    if (how->header || (over_index && (first->counts || (index.counts && second->first == 0))) ||
        (is_quoted && !how->no_header)) {
        *header = first;
        found->is_short = is_short && has_more && (index.is_whole || index.is_text);
    } else if (!how->no_header && has_more && fits(rows, first) &&
               (first->counts || (first->is_years && is_alone) || (over_index && index.is_text))) {
        return FAIL("line %" PRId64 ": the row may be a point, or numbers that name the columns; "
                    "pass --no-header or --header",
                    first->line);
    }
    return true;
}

static bool judge(const body *rows, const reading *how, bool by_commas, layout *found)
{
    const shape *top = is_idle(rows->start) ? next_row(rows, rows->start) : rows->start;
    const shape *header = find_names(rows, top), *first = top, *above = NULL;
    for (; first < rows->end && first != header && (header || !may_be_row(rows, first));
         first = next_row(rows, first))
        above = first;
    if (!header && by_commas && !how->decimal && may_be_one_column(rows, above, first))
        return FAIL("line %" PRId64 ": this may be two columns, or one with decimal commas; pass "
                    "--decimal point or --decimal comma",
                    first->line);
    if (!header && above)
        TRY(judge_line_above(rows, above, first, how, &header, found));
    if (!header)
        TRY(judge_first_row(rows, first, how, &header, found));
    for (const shape *row = top; row < (header ? header : first); row = next_row(rows, row))
        found->title_line = row->line;
    if (header)
        first = next_row(rows, header);
    else if (first > rows->start && first[-1].is_comment && is_header(rows, first - 1) &&
             first[-1].line + 1 == first->line && rows->extent > 1)
        header = first - 1; /* as numpy.savetxt writes it */

    found->header_line = header ? header->line : 0;
    found->is_ruled = header && header + 1 < first && header[1].is_rule;
    found->after_line = found->title_line > 0 ? found->title_line : how->skip;
    /* Rows that disagree with the header are reported against it. */
    const bool disagrees = header && !found->is_short &&
                           (header->extent > rows->extent || header->count < rows->extent);
    found->width = disagrees && header->extent > 0 ? header->extent : rows->extent;
    found->starts_whole = first_column_from(rows, first).is_whole;
    return true;
}

bool find_layout(cutter *cut, const reading *how, layout *found)
{
    *found = (layout){0};
    sample *taken = allocate(1, sizeof *taken);
    take_sample(cut, how, taken);
    const body rows = measure_body(taken, cut->separator);
    const bool ok = rows.count > 0 ? judge(&rows, how, cut->separator == ',', found)
                                   : FAIL("there is no row of numbers%s",
                                          taken->count > 0 && rows.end[-1].is_comment
                                              ? "; pass --hash text if rows start with #"
                                              : "");
    free(taken);
    return ok;
}
