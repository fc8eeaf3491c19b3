/* The lines of a text, whichever way they end. */
#ifndef FLOW_LINE_H
#define FLOW_LINE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct line {
    const char *start, *end;
    int64_t number; /* from 1 */
} line;

/* Moves to the next line of `text`, or to the first from a zeroed line. False at the end. */
bool next_line(const char *text, line *at);

/* Blank, or a comment. */
bool is_idle(line at);

#endif
