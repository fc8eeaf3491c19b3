#include "plain.h"

#include "allocate.h"
#include "decimal.h"
#include "number.h"
#include "system.h"

#include <string.h>

enum {
    LABEL_ROOM = 4096 /* for one row's, beside a number's room for each column */
};

typedef struct scanner {
    const char *end;
    char separator, mark;
    char *labels, *next_label, *labels_end;
} scanner;

static const char *skip_spaces(const char *at)
{
    while (*at == ' ')
        at++;
    return at;
}

/* Copies a cell that needs no trimming and holds no quote or control character. */
static const char *scan_label(scanner *s, const char *at, char **cell)
{
    const bool is_quoted = *at == '"';
    const char *start = at += is_quoted;
    while ((unsigned char)*at >= ' ' && *at != '"' && (is_quoted || *at != s->separator))
        at++;
    if (at - start >= s->labels_end - s->next_label || (is_quoted && *at != '"') ||
        (at > start ? *start == ' ' || at[-1] == ' ' : s->separator == ' ' && !is_quoted))
        return NULL;
    *cell = s->next_label;
    s->next_label = mempcpy(*cell, start, (size_t)(at - start));
    *s->next_label++ = '\0';
    return at + is_quoted;
}

/* A number may be empty, but no code. A column's first cell, and its first word, need a decision.
 */
static const char *scan_cell(scanner *s, const char *at, table_column *column, bool is_kept,
                             double *value, char **cell)
{
    const char *end =
        column->role >= COLUMN_NUMBERS ? scan_decimal(at, s->end, s->mark, value) : NULL;
    if (end &&
        (!column->is_filled || (is_code(at, (size_t)(end - at), *value) && !column->has_no_codes)))
        return NULL;
    if (end && !is_kept)
        return end;
    const char *after = scan_label(s, at, cell);
    if (!after || end)
        return after == end ? after : NULL;
    int64_t level = column->role == COLUMN_TEXT ? find_level(&column->text, *cell) : -1;
    if (level < 0 && column->role == COLUMN_TEXT && column->stray && !is_missing(*cell))
        level = level_of(&column->text, *cell);
    *value = level >= 0 ? (double)level : (double)NAN;
    const bool is_known = **cell
                              ? level >= 0 || (column->role == COLUMN_IGNORED && column->is_filled)
                              : column->role != COLUMN_WEIGHT;
    return is_known ? after : NULL;
}

/* Returns the start of the next line, or NULL. */
static const char *scan_row(scanner *s, const char *at, table *data, double *numbers, char **cells)
{
    s->next_label = s->labels;
    bool is_blank = true;
    if (*skip_spaces(at) == '#')
        return NULL;
    for (int64_t col = 0; col < data->width; col++) {
        if (col > 0 && *at++ != s->separator)
            return NULL;
        at = scan_cell(s, skip_spaces(at), &data->columns[col], data->has_cells, &numbers[col],
                       &cells[col]);
        if (!at)
            return NULL;
        is_blank &= isnan(numbers[col]) != 0;
        data->has_missing |= isnan(numbers[col]) && data->columns[col].role != COLUMN_IGNORED;
    }
    at = skip_spaces(at);
    at += *at == '\r';
    return *at == '\n' && !is_blank ? at + 1 : NULL;
}

void take_plain_rows(const cutter *cut, char mark, double *numbers, table *data)
{
    if (data->rows == 0)
        return;
    input *file = cut->file;
    const char separator = cut->separator;
    scanner s;
    s.end = file->bytes + file->size;
    s.separator = separator;
    s.mark = mark;
    if (mark == separator)
        s.mark = '\0';
    const size_t room = LABEL_ROOM + (size_t)data->width * DECIMAL_SIZE;
    char **cells = or_exit(malloc((size_t)data->width * sizeof *cells + room));
    s.labels = (char *)(cells + data->width);
    s.labels_end = s.labels + room;
    for (const char *next; (next = scan_row(&s, file->bytes + file->next, data, numbers, cells));) {
        table_add_row(data, numbers, cells);
        file->next = (size_t)(next - file->bytes);
        file->line++;
    }
    free(cells);
}
