#include "sheet.h"

#include "allocate.h"
#include "line.h"
#include "message.h"
#include "number.h"

#include <csv.h>
#include <inttypes.h>
#include <string.h>

typedef struct cutter {
    struct csv_parser parser;
    sheet *sheet;
    char *room;    /* the unused part of the sheet's storage */
    sheet_row row; /* the one being read; its line is 0 between rows */
    bool met_numbers;
} cutter;

static void add_cell(void *field, size_t length, void *user)
{
    cutter *cut = user;
    sheet *cells = cut->sheet;
    if (!field && cells->separator == ' ')
        return;
    const char *text = field ? field : "";
    for (; length > 0 && *text == ' '; length--)
        text++;
    while (length > 0 && text[length - 1] == ' ')
        length--;

    cells->cells = grow(cells->cells, cells->cell_count, sizeof *cells->cells);
    cells->cells[cells->cell_count++] = cut->room;
    cut->room = (char *)mempcpy(cut->room, text, length) + 1;
    cut->met_numbers = cut->met_numbers || is_number(cells->cells[cells->cell_count - 1]);
    cut->row.count++;
    if (length > 0)
        cut->row.extent = cut->row.count;
    else if (cut->row.extent == 0)
        cut->row.indent++;
}

static void end_row(int terminator, void *user)
{
    (void)terminator;
    cutter *cut = user;
    sheet *cells = cut->sheet;
    if (cut->row.extent > 0) {
        cells->rows = grow(cells->rows, cells->row_count, sizeof *cells->rows);
        cells->rows[cells->row_count++] = cut->row;
    }
    cut->row = (sheet_row){.first = cells->cell_count};
}

static void start_parser(cutter *cut)
{
    csv_init(&cut->parser, CSV_STRICT | CSV_EMPTY_IS_NULL);
    csv_set_delim(&cut->parser, (unsigned char)cut->sheet->separator);
    csv_set_blk_size(&cut->parser, 1 << 16);
}

static bool feed(cutter *cut, const char *text, size_t length)
{
    return csv_parse(&cut->parser, text, length, add_cell, end_row, cut) == length;
}

/* Prose need not follow the rules of quoting, so a title that breaks them is one cell. */
static void add_as_prose(cutter *cut, line at, char *room)
{
    csv_free(&cut->parser);
    start_parser(cut);
    memset(room, 0, (size_t)(cut->room - room));
    cut->room = room;
    cut->row = (sheet_row){.line = at.number, .first = cut->sheet->cell_count};
    add_cell((void *)at.start, (size_t)(at.end - at.start), cut);
    end_row('\n', cut);
}

static bool cut_lines(cutter *cut, const char *text)
{
    for (line at = {0}; next_line(text, &at);) {
        if (cut->row.line == 0 && is_idle(at))
            continue;
        if (cut->row.line == 0)
            cut->row.line = at.number;
        char *room = cut->room;
        if (feed(cut, at.start, (size_t)(at.end - at.start)) && feed(cut, "\n", 1))
            continue;
        if (cut->met_numbers || cut->row.line != at.number)
            return FAIL("line %" PRId64 ": a quote is out of place; remove it, or quote the whole "
                        "cell and double the quotes inside",
                        cut->row.line);
        add_as_prose(cut, at, room);
    }
    if (cut->row.line != 0)
        return FAIL("line %" PRId64 ": a quote is never closed; close or remove it", cut->row.line);
    return true;
}

bool sheet_cut(const char *text, char separator, sheet *cells)
{
    /* A cell's terminator takes the place of its separator. */
    *cells = (sheet){.separator = separator, .storage = allocate((int64_t)strlen(text) + 1, 1)};
    cutter cut = {.sheet = cells, .room = cells->storage};
    start_parser(&cut);
    const bool ok = cut_lines(&cut, text);
    csv_free(&cut.parser);
    return ok;
}

void sheet_free(sheet *cells)
{
    free(cells->rows);
    free(cells->cells);
    free(cells->storage);
}
