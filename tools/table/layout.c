#include "layout.h"

#include "message.h"
#include "number.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool is_filled(const char *cell)
{
    return *cell != '\0';
}

static bool stands_for_number(const char *cell)
{
    return is_number(cell) || is_missing_number(cell);
}

static bool is_one_word(const char *cell)
{
    return is_filled(cell) && !strchr(cell, ' ');
}

static int64_t count_cells(const sheet *cells, int64_t row, bool (*test)(const char *))
{
    int64_t count = 0;
    for (int64_t col = 0; col < cells->rows[row].extent; col++)
        count += test(sheet_cells(cells, row)[col]);
    return count;
}

/* The extent of most rows from `first` on, by Boyer and Moore's majority vote. */
static int64_t usual_extent(const sheet *cells, int64_t first)
{
    int64_t extent = 0, lead = 0;
    for (int64_t row = first; row < cells->row_count; row++) {
        if (lead == 0)
            extent = cells->rows[row].extent;
        lead += cells->rows[row].extent == extent ? 1 : -1;
    }
    return extent;
}

/* Such a row must be reported, and never skipped as a title or taken for the header. */
static bool may_be_damaged_numbers(const sheet *cells, int64_t row, int64_t extent)
{
    const int64_t numbers = count_cells(cells, row, stands_for_number);
    if (cells->rows[row].extent == extent)
        return numbers > 0 || count_cells(cells, row, starts_like_number) > 0;
    return 2 * numbers > count_cells(cells, row, is_filled) ||
           (cells->separator != ' ' && is_number(sheet_cells(cells, row)[0]));
}

/* In one column no neighbour shows that "about 5" is a damaged number, but a name above it does. */
static bool is_text_under_name(const sheet *cells, int64_t row, int64_t extent)
{
    if (extent != 1 || row == 0 || count_cells(cells, row - 1, is_one_word) != 1)
        return false;
    const char *last_word = strrchr(sheet_cells(cells, row)[0], ' ');
    return last_word && is_number(last_word + 1);
}

static void find_numbers(const sheet *cells, layout *found)
{
    int64_t first = 0;
    while (first < cells->row_count &&
           count_cells(cells, first, stands_for_number) < count_cells(cells, first, is_filled))
        first++;
    found->end_col = usual_extent(cells, first < cells->row_count ? first : 0);
    while (first > 0 && (may_be_damaged_numbers(cells, first - 1, found->end_col) ||
                         is_text_under_name(cells, first - 1, found->end_col)))
        first--;
    found->first_row = first;
}

/* A list of single words is no title, even when it has the wrong length for a header. */
static bool is_list_of_names(const sheet *cells, int64_t row)
{
    const int64_t names = count_cells(cells, row, is_filled);
    return cells->separator != ' ' && names > 1 && count_cells(cells, row, is_one_word) == names;
}

/* As data frames name their columns when nobody has. */
static bool counts_columns(const sheet *cells, int64_t row)
{
    const int64_t cols = cells->rows[row].extent;
    for (int64_t col = 0; col < cols; col++) {
        char name[24];
        snprintf(name, sizeof name, "%" PRId64, col);
        if (strcmp(sheet_cells(cells, row)[col], name) != 0)
            return false;
    }
    return true;
}

static bool find_header(const sheet *cells, header_hint hint, layout *found)
{
    const int64_t above = found->first_row - 1;
    if (above >= 0 &&
        (cells->rows[above].extent == found->end_col || is_list_of_names(cells, above))) {
        found->has_header = true;
        found->end_col = cells->rows[above].extent;
    } else if (hint == HEADER_PRESENT) {
        found->has_header = true;
        found->first_row++;
    } else if (hint == HEADER_UNKNOWN && found->first_row + 1 < cells->row_count &&
               counts_columns(cells, found->first_row)) {
        return FAIL("line %" PRId64 ": the row counts from 0, so it may be a point or a data "
                    "frame's names for the columns; pass --no-header or --header",
                    cells->rows[found->first_row].line);
    }
    return true;
}

static bool check_row(const sheet *cells, const layout *found, int64_t index)
{
    const sheet_row *row = &cells->rows[index];
    const bool is_header = index < found->first_row;
    if (row->count < found->end_col || row->extent > found->end_col)
        return FAIL("line %" PRId64 ": the row has %" PRId64 " cell%s where %s %" PRId64
                    "; give every row the same number, or start the line with # to skip it",
                    row->line, row->extent, row->extent == 1 ? "" : "s",
                    found->has_header && !is_header ? "the header has" : "others have",
                    found->end_col);
    for (int64_t col = found->first_col; col < found->end_col; col++)
        if (!is_filled(sheet_cells(cells, index)[col]))
            return FAIL("line %" PRId64 ", column %" PRId64 ": %s", row->line, col + 1,
                        is_header ? "the column's name is empty; name it, or remove the column if "
                                    "it only numbers the rows"
                                  : "the cell is empty; fill it in, or remove the row");
    return true;
}

bool find_layout(const sheet *cells, header_hint hint, layout *found)
{
    *found = (layout){0};
    find_numbers(cells, found);
    TRY(find_header(cells, hint, found));
    if (found->first_row >= cells->row_count)
        return FAIL("there is no row of numbers");

    const int64_t top = found->first_row - found->has_header;
    found->first_col = found->end_col - 1;
    for (int64_t row = top; row < cells->row_count; row++)
        if (cells->rows[row].indent < found->first_col)
            found->first_col = cells->rows[row].indent;
    for (int64_t row = top; row < cells->row_count; row++)
        TRY(check_row(cells, found, row));
    return true;
}
