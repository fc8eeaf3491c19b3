#include "record.h"

#include "allocate.h"
#include "number.h"
#include "system.h"

#include <string.h>

static void add_cell(void *field, size_t length, void *user)
{
    cutter *cut = user;
    if (!field && cut->separator == ' ')
        return;
    const char *text = field ? field : "";
    for (; length > 0 && *text == ' '; length--)
        text++;
    while (length > 0 && text[length - 1] == ' ')
        length--;
    cut->row.cells[cut->row.count++] = cut->room + cut->used;
    *(char *)mempcpy(cut->room + cut->used, text, length) = '\0';
    cut->used += length + 1;
    cut->row.extent = length > 0 ? cut->row.count : cut->row.extent;
}

static void end_record(int terminator, void *user)
{
    (void)terminator;
    ((cutter *)user)->is_inside = false;
}

static void start_parser(cutter *cut)
{
    csv_free(&cut->parser);
    csv_init(&cut->parser, CSV_STRICT | CSV_EMPTY_IS_NULL | CSV_REPALL_NL);
    csv_set_delim(&cut->parser, (unsigned char)cut->separator);
    csv_set_blk_size(&cut->parser, 1 << 16);
}

void cutter_restart(cutter *cut, int64_t skipped)
{
    input_rewind(cut->file, skipped);
    start_parser(cut);
}

void cutter_free(cutter *cut)
{
    csv_free(&cut->parser);
    free(cut->room);
    free(cut->row.cells);
}

/* A record of `size` bytes needs no more room than that, nor more cells. */
static void reserve(cutter *cut, size_t size)
{
    if (size <= cut->capacity)
        return;
    cut->capacity = 2 * size;
    cut->room = or_exit(realloc(cut->room, cut->capacity));
    cut->row.cells = or_exit(realloc(cut->row.cells, cut->capacity * sizeof(char *)));
    for (int64_t i = 0; i < cut->row.count; i++)
        cut->row.cells[i] = i > 0 ? strchr(cut->row.cells[i - 1], '\0') + 1 : cut->room;
}

static bool feed(cutter *cut, const char *text, size_t length)
{
    for (const char *tab; cut->separator == ' ' && (tab = memchr(text, '\t', length));) {
        if (!feed(cut, text, (size_t)(tab - text)) || !feed(cut, " ", 1))
            return false;
        length -= (size_t)(tab + 1 - text);
        text = tab + 1;
    }
    return csv_parse(&cut->parser, text, length, add_cell, end_record, cut) == length;
}

/* A row that starts with a spreadsheet's #N/A or #### is no comment, nor is a column named #. */
static bool is_comment(const char *text)
{
    char word[16];
    const size_t length = *text == '#' ? strcspn(text, ",;|\t \r\n") : 0;
    if (length > 0 && length == strspn(text, "#"))
        return strspn(text + length, length > 2 ? ",;|\t" : ",;") == 0;
    *(char *)mempcpy(word, text, length < sizeof word ? length : 0) = '\0';
    return length > 0 && (!*word || !is_missing(word));
}

/* Under a header or around a table, as in Markdown. */
static bool is_rule(const char *text, size_t length)
{
    return strspn(text, "-=+|:` \t") == length &&
           (*text == '`' || (length > 3 && memmem(text, length, "---", 3)));
}

static bool give_up(cutter *cut, const char *fault)
{
    cut->row = (record){cut->row.line, "", 0, cut->row.cells, 0, 0, cut->row.is_comment, fault};
    start_parser(cut);
    return true;
}

bool next_record(cutter *cut)
{
    record *row = &cut->row;
    cut->is_inside = false;
    char *text;
    for (size_t size = 0, length, start = 0; next_line(cut->file, &text, &length);) {
        const size_t indent = strspn(text, " \t"), offset = (size_t)(text - cut->file->bytes);
        if (!cut->is_inside) {
            if (is_rule(text, length))
                continue;
            *row = (record){cut->file->line, .cells = row->cells,
                            .is_comment = cut->has_comments && is_comment(text + indent)};
            size = cut->used = 0;
            start = offset;
        }
        const size_t hash = row->is_comment ? indent + 1 : 0;
        row->text = cut->file->forgets ? text : cut->file->bytes + start;
        row->length = (size_t)(text - row->text) + length;
        reserve(cut, size += length + 1);
        cut->is_inside = true;
        if (!feed(cut, text + hash, length - hash) || !feed(cut, "\n", 1) ||
            (cut->is_inside && row->is_comment))
            return give_up(cut, "a quote is out of place; remove it, or quote the whole cell and "
                                "double the quotes inside");
        /* A quoted empty cell is a missing value, where bare separators are a blank row. */
        if (!cut->is_inside && (row->extent > 0 || memchr(text, '"', length)))
            return true;
        cut->empty_count +=
            !cut->is_inside && !row->is_comment && (row->count > 1 || cut->is_one_column);
    }
    return cut->is_inside && give_up(cut, "a quote is never closed; close or remove it");
}
