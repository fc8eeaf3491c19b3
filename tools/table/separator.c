#include "separator.h"

#include "line.h"
#include "number.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

enum {
    LINES_CONSULTED = 1000
};

/* A mark early in this list is never part of a number, so it wins over the later ones. */
static const char separators[] = ";\t|, ";

/* The marks outside quotes. Blanks count only between two cells, and not as padding of a comma. */
static void count_marks(line at, int64_t counts[])
{
    bool quoted = false;
    for (const char *c = at.start + strspn(at.start, " \t"); c < at.end; c++) {
        quoted ^= *c == '"';
        if (quoted)
            continue;
        if (!isblank((unsigned char)*c)) {
            counts[(unsigned char)*c]++;
            continue;
        }
        const size_t length = strspn(c, " \t");
        if (c + length < at.end && c[-1] != ',' && c[length] != ',')
            counts[memchr(c, '\t', length) ? '\t' : ' ']++;
        c += length - 1;
    }
}

static char separator_of(line at, bool lone_decimals)
{
    int64_t counts[UCHAR_MAX + 1] = {0};
    count_marks(at, counts);
    const bool only_numbers = at.start + strspn(at.start, "0123456789+-eE, ") == at.end;
    const bool decimal_commas = counts[' '] > 0 ? counts[','] <= counts[' '] + 1 : lone_decimals;
    if (only_numbers && decimal_commas && (counts[' '] > 0 || counts[','] == 1))
        counts[','] = 0;
    for (const char *mark = separators; *mark; mark++)
        if (counts[(unsigned char)*mark] > 0)
            return *mark;
    return '\0';
}

/* Returns the number of lines that had a say. */
static int vote(const char *text, bool lone_decimals, bool numbers_only, int votes[])
{
    int voters = 0;
    for (line at = {0}; voters < LINES_CONSULTED && next_line(text, &at);) {
        const char *first_cell = at.start + strspn(at.start, " \t\";|");
        if (is_idle(at) || (numbers_only && !starts_like_number(first_cell)))
            continue;
        votes[(unsigned char)separator_of(at, lone_decimals)]++;
        voters++;
    }
    return voters;
}

char find_separator(const char *text, bool lone_decimals)
{
    int votes[UCHAR_MAX + 1] = {0};
    if (vote(text, lone_decimals, true, votes) == 0)
        vote(text, lone_decimals, false, votes);
    char best = '\t';
    for (const char *mark = separators; *mark; mark++)
        if (votes[(unsigned char)*mark] > votes[(unsigned char)best])
            best = *mark;
    return best;
}
