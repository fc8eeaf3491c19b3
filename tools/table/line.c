#include "line.h"

#include "number.h"

#include <stdio.h>
#include <string.h>

bool next_line(const char *text, line *at)
{
    const char *start = text;
    if (at->number > 0)
        start = at->end + (strncmp(at->end, "\r\n", 2) == 0 ? 2 : *at->end != '\0');
    if (*start == '\0')
        return false;
    *at = (line){start, start + strcspn(start, "\r\n"), at->number + 1};
    return true;
}

bool is_idle(line at)
{
    const char *first = at.start + strspn(at.start, " \t");
    if (*first != '#')
        return first == at.end;
    /* A row that starts with a spreadsheet's #N/A is no comment, nor is a column named #. */
    char word[16];
    const int length = (int)strcspn(first, ",;\t \r\n");
    snprintf(word, sizeof word, "%.*s", length, first);
    return !is_missing_number(word) && first[1] != ',' && first[1] != ';';
}
