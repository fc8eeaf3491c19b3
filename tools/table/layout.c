#include "layout.h"

#include "message.h"

#include <inttypes.h>
#include <math.h>

enum {
    LONG_RUN = 8, /* so many numbers are in order by chance in one row of 20,000 */
    FAR_RANGES = 10
};

typedef struct judge {
    const shape *top, *end, *comment, *header;
    const reading *how;
    char separator;
    int64_t count, extent, filled; /* of a usual row */
    uint64_t places;               /* likewise */
    bool is_short;
} judge;

/* What the rows from some row on have in common. All is false for no rows. */
typedef struct rest {
    bool start_whole, start_text, are_counted, are_pairs; /* every one */
    bool has_zero, has_years, has_index; /* any; any; the first column could be one */
    bool has_run;
    double least, most;
    spelling marks;
} rest;

/* The usual number of cells is found by Boyer and Moore's majority vote. */
static void measure_rows(judge *j)
{
    int lead = 0;
    j->places = UINT64_MAX;
    for (const shape *row = j->top; row < j->end; row++) {
        lead += row->numbers == 0 ? 0 : row->count == j->count ? 1 : -1;
        j->count = lead <= 0 && row->numbers > 0 ? row->count : j->count;
        lead = lead < 0 ? 1 : lead;
    }
    for (const shape *row = j->top; row < j->end; row++) {
        if (row->numbers > 0 && row->count == j->count) {
            j->extent = row->extent > j->extent ? row->extent : j->extent;
            j->filled = row->filled > j->filled ? row->filled : j->filled;
            j->places &= row->places;
        }
    }
}

/* Its numbers only rise or only fall, as wavelengths or times that name the columns do. */
static bool is_run(const shape *row)
{
    return row->numbers > 2 && (row->rises == row->numbers - 1 || row->falls == row->numbers - 1);
}

static rest rest_from(const judge *j, const shape *first)
{
    const bool any = first < j->end;
    rest all = {any,
                any,
                any && (first->first == 0 || first->first == 1),
                .are_pairs = any,
                .least = HUGE_VAL,
                .most = -HUGE_VAL};
    for (const shape *row = first; row < j->end; row++) {
        all.start_whole &= row->first >= 0;
        all.start_text &= !row->starts_with_number && row->indent == 0;
        all.are_counted &= row->first == first->first + (double)(row - first);
        all.are_pairs &= row->is_pair;
        all.has_zero |= row->has_zero;
        all.has_years |= row->is_years;
        all.has_run |= is_run(row);
        all.least = fmin(all.least, row->least);
        all.most = fmax(all.most, row->most);
        all.marks.grouped |= row->marks.grouped;
        if (!all.marks.decimal)
            all.marks.decimal = row->marks.decimal;
    }
    all.has_index = all.start_whole || all.start_text;
    return all;
}

static bool fits(const judge *j, const shape *row)
{
    return row != j->end && row->count >= j->extent && row->extent <= j->count;
}

static bool is_names(const shape *row)
{
    return row->filled > 0 && row->numbers + row->missing == 0 && 2 * row->numeric <= row->filled;
}

/* It names every column, but perhaps those of an index. */
static bool is_header(const judge *j, const shape *row)
{
    return fits(j, row) && is_names(row) && row->extent >= j->extent &&
           row->indent + row->filled >= j->filled;
}

/* It has numbers where the rows do, as far as both go, like a row with a remark or one cut short.
 */
static bool starts_as_row(const judge *j, const shape *row)
{
    const uint64_t shared =
        row->count < 64 ? j->places & ((UINT64_C(1) << row->count) - 1) : j->places;
    return row->numeric > 0 && shared != 0 && (row->places & shared) == shared;
}

/* Such a line is read as a row, so that its fault is reported and it is never skipped. Above a
 * header, only one that is `surely` a row counts. */
static bool may_be_row(const judge *j, const shape *row, bool surely)
{
    return 2 * (row->numbers + row->missing) > row->filled ||
           (j->separator != ' ' && row->starts_with_number) || (!surely && starts_as_row(j, row)) ||
           (fits(j, row) && (surely ? row->numbers > 0 && row->filled >= j->filled
                                    : row->filled > 1 || (row->filled && !is_names(row))));
}

/* A line above the rows, which does not fit them, is a title or a header of another length. */
static bool judge_line_above(judge *j, const shape *above, const shape *first)
{
    const rest below = rest_from(j, first);
    const bool is_list =
        above->filled > 1 && (j->separator == ' ' ? above->is_quoted : !above->is_prose);
    const bool is_near = is_list || above->line + 1 == first->line;
    const bool is_short = above->count + 1 == j->extent && below.has_index &&
                          !(j->how->decimal && below.are_pairs && !above->is_quoted);
    j->is_short = is_short && (above->is_quoted || above->is_indented || j->how->header ||
                               (is_list && (below.are_counted || below.start_text)));
    j->header = (is_short ? j->is_short : is_list) ? above : NULL;
    if (j->header || !is_near || !(is_short || (above->is_indented && below.are_counted)))
        return true;
    return FAIL("line %" PRId64 ": this may be a title, or a header above row labels; pass --skip "
                "%" PRId64 " %s",
                above->line, above->line, is_short ? "or --header" : "and --ignore 1");
}

/* The first row, which holds numbers, is a point or a header. */
static bool judge_first_row(judge *j, const shape *first)
{
    const rest below = rest_from(j, first + 1);
    const bool is_open = first + 1 < j->end && !j->how->no_header;
    const bool is_short = below.has_index && first->count + 1 == j->extent;
    const bool over_index = is_short ? first->is_indented : below.has_index && first->indent == 1;
    const bool is_long = is_run(first) && first->numbers >= LONG_RUN;
    const bool is_far = is_run(first) && below.most > below.least &&
                        fmax(first->least - below.most, below.least - first->most) >
                            FAR_RANGES * (below.most - below.least);
    if (j->how->header || (is_open && is_long && is_far) ||
        (over_index && (first->counts || (below.are_counted && first[1].first == 0))) ||
        (is_open && first->is_quoted && !first->needs_quotes && !first[1].is_quoted)) {
        j->header = first;
        j->is_short = is_short;
    } else if (is_open && fits(j, first) &&
               (first->counts || (first->is_years && !below.has_years) || is_far ||
                (is_long && !below.has_run) || (over_index && below.start_text))) {
        return FAIL("line %" PRId64 ": the row may be a point, or numbers that name the columns; "
                    "pass --no-header or --header",
                    first->line);
    }
    return true;
}

static bool find_header(judge *j, layout *found)
{
    const shape *top = j->top, *first = top;
    /* Of two lines that could be the header, one that a blank line sets apart is a title. */
    for (const shape *row = top; !j->header && row < j->end && !may_be_row(j, row, true); row++)
        if (is_header(j, row) && !(is_header(j, row + 1) && row[1].line > row->line + 1))
            j->header = row;
    while (!may_be_row(j, first, false))
        first++;
    const rest rows = rest_from(j, first);
    const bool named = first > top && first[-1].count == 1 && first[-1].line + 1 == first->line;
    if (!j->header && j->separator == ',' && !j->how->decimal && rows.are_pairs &&
        (named || rows.has_zero))
        return FAIL("line %" PRId64 ": this may be two columns, or one with decimal commas; pass "
                    "--decimal point or --decimal comma",
                    first->line);
    for (const shape *row = top; !j->header && row < first; row++)
        TRY((row + 1 < first && !row->is_indented) || judge_line_above(j, row, first));
    TRY(j->header || judge_first_row(j, first));

    const shape *header = j->header, *start = header ? header : first;
    const rest body = rest_from(j, start + (header != NULL));
    if (header && start + 2 < j->end && start->indent > 0 && start[1].indent > 0 &&
        !j->how->no_header && rest_from(j, start + 2).has_index)
        return FAIL("line %" PRId64 ": the row has no index, so it may be more of the header; pass "
                    "--skip %" PRId64 " or --no-header",
                    start[1].line, start->line);
    const int64_t title = start > top ? start[-1].line : 0, names = header ? header->line : 0;
    *found = (layout){j->extent, title, names, j->is_short, body.marks};
    /* Rows that disagree with the header are reported against it. */
    if (header && !j->is_short && header->extent > 0 &&
        (header->extent > j->extent || header->count < j->extent))
        found->width = header->extent;
    if (!header && j->comment->line + 1 == first->line && j->extent > 1 && is_header(j, j->comment))
        found->header_line = j->comment->line; /* as numpy.savetxt writes it */
    return true;
}

bool find_layout(cutter *cut, const reading *how, layout *found)
{
    sample text;
    take_sample(cut, how, &text);
    judge j = {text.rows, text.end, &text.comment, .how = how, .separator = cut->separator};
    measure_rows(&j);
    const char *hint = text.comment.numbers > 0 ? "; pass --hash text if rows start with #" : "";
    if (j.count > 0)
        return find_header(&j, found);
    if (text.end - text.rows < 2 || *hint)
        return FAIL("there is no row of numbers%s", hint);
    /* Nothing tells a row of text from a header, so the first line is that unless a flag says not.
     * One with a fault has no cells, and is read as a row so that the fault is reported. */
    const int64_t width = text.rows->count;
    *found = (layout){width + (width == 0),
                      .header_line = how->no_header || width == 0 ? 0 : text.rows->line};
    return true;
}
