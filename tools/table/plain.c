#include "plain.h"

#include "allocate.h"
#include "decimal.h"
#include "number.h"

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

/* Copies a label that needs no trimming and holds no quote or control character. */
static const char *scan_label(scanner *s, const char *at, column_role role, char **cell)
{
    const bool is_quoted = *at == '"';
    const char *start = at += is_quoted;
    while ((unsigned char)*at >= ' ' && *at != '"' && (is_quoted || *at != s->separator))
        at++;
    if (at - start >= s->labels_end - s->next_label || (is_quoted && *at != '"') ||
        (at > start ? *start == ' ' || at[-1] == ' ' || role < COLUMN_TEXT
                    : s->separator == ' ' && !is_quoted))
        return NULL;
    *cell = s->next_label;
    s->next_label = mempcpy(*cell, start, (size_t)(at - start));
    *s->next_label++ = '\0';
    const bool is_letter = (unsigned)((*start | ' ') - 'a') < 26;
    return role == COLUMN_TEXT && !is_letter && is_number(*cell) ? NULL : at + is_quoted;
}

/* Returns the start of the next line, or NULL. */
static const char *scan_row(scanner *s, const char *at, const table *data, double *numbers,
                            char **cells)
{
    s->next_label = s->labels;
    if (*skip_spaces(at) == '#')
        return NULL;
    for (int64_t col = 0; col < data->width; col++) {
        if (col > 0 && *at++ != s->separator)
            return NULL;
        const column_role role = data->columns[col].role;
        at = skip_spaces(at);
        const bool is_kept = role != COLUMN_COORDINATE || data->has_cells;
        at = is_kept ? scan_label(s, at, role, &cells[col])
                     : scan_decimal(at, s->end, s->mark, &numbers[col]);
        if (!at ||
            (is_kept && role >= COLUMN_WEIGHT && !read_decimal(cells[col], s->mark, &numbers[col])))
            return NULL;
    }
    at = skip_spaces(at);
    at += *at == '\r';
    return *at == '\n' ? at + 1 : NULL;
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
