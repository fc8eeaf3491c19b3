#include "sample.h"

#include "allocate.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef struct score {
    int64_t rows, clean; /* that a mark cuts, with some numbers and with numbers alone */
    int64_t digits, uncut_digits;
    int64_t even; /* rows that it cuts as it does the first */
} score;

static shape shape_of(const record *row, char separator)
{
    shape s = {row->line,         row->count,        row->extent,    .first = -1,
               .least = HUGE_VAL, .most = -HUGE_VAL, .counts = true, .is_years = true};
    double last = NAN;
    const char *number = NULL; /* the last */
    for (int64_t col = 0; col < row->extent; col++) {
        const char *cell = row->cells[col];
        s.indent += s.filled == 0 && !*cell;
        s.filled += *cell != '\0';
        const bool is_numeric = isdigit((unsigned char)cell[strspn(cell, "+-.,($")]) != 0;
        s.numeric += is_numeric;
        s.places |= col < 64 && (is_numeric || is_missing(cell)) ? UINT64_C(1) << col : 0;
        s.is_prose |= strchr(cell, ' ') != NULL;
        double any;
        if (!read_number(cell, (spelling){'.', true}, &any) &&
            !read_number(cell, (spelling){',', true}, &any)) {
            s.missing += *cell && is_missing(cell);
            continue;
        }
        const double value = cell[strspn(cell, DIGITS)] ? -1 : any;
        s.first = col == 0 ? value : s.first;
        s.starts_with_number |= s.filled == 1;
        s.counts &= value == (double)s.numbers++;
        s.is_years &= value >= 1800 && value <= 2200;
        s.rises += any > last;
        s.falls += any < last;
        s.least = fmin(s.least, any);
        s.most = fmax(s.most, any);
        last = any;
        for (const char *c = number = cell; *c; c++)
            s.digits += isdigit((unsigned char)*c) != 0;
        s.needs_quotes |= strchr(cell, separator) != NULL;
        learn_spelling(cell, &s.marks);
    }
    s.counts &= s.numbers == s.filled;
    s.is_years &= s.numbers > 1 && s.rises == s.numbers - 1;
    s.is_indented = separator == ' ' && *row->text == ' ';
    char quoted[64];
    snprintf(quoted, sizeof quoted, "\"%.60s%s", number ? number : "", number ? "\"" : "");
    const char *at = memmem(row->text, row->length, quoted, strlen(quoted));
    s.is_quoted = at && *row->text == '"' && (at == row->text || at[-1] != '"');
    s.is_prose = s.is_prose && memmem(row->text, row->length, (char[]){separator, ' '}, 2);
    s.is_pair = s.count == 2 && s.numbers == 2 && !strpbrk(row->cells[0], ".,") &&
                !row->cells[1][strspn(row->cells[1], DIGITS)];
    s.has_zero = s.is_pair && row->cells[1][0] == '0' && row->cells[1][1];
    return s;
}

/* It stops after 64 KiB, once it has a few rows of numbers. */
static score sample_with(char separator, cutter *cut, const reading *how, sample *taken)
{
    score tally = {0};
    *taken = (sample){.end = taken->rows};
    cut->separator = separator;
    cutter_restart(cut, how->skip);
    for (int rows = 0; taken->end < taken->rows + COUNT_OF(taken->rows) &&
                       (rows < 8 || cut->file->next < 1 << 16) && next_record(cut);) {
        const shape s = shape_of(&cut->row, separator);
        if (cut->row.is_comment) {
            taken->comment = rows == 0 ? s : taken->comment;
            continue;
        }
        *taken->end++ = s;
        rows += s.numbers > 0;
        tally.even += s.count > 1 && s.count == taken->rows->count;
        *(s.count > 1 ? &tally.digits : &tally.uncut_digits) += s.digits;
        tally.rows += s.count > 1 && s.numbers > 0;
        tally.clean += s.count > 1 && s.numbers > 0 && s.numbers == s.filled;
    }
    return tally;
}

void take_sample(cutter *cut, const reading *how, sample *taken)
{
    char mark = '\t';
    score best = sample_with(mark, cut, how, taken);
    const int64_t as_one_column = best.uncut_digits;
    for (const char *other = ";|, "; *other; other++) {
        const score s = sample_with(*other, cut, how, taken);
        /* Spaces also stand inside labels, so they need more to show. */
        if (*other == ' '
                ? s.clean > best.clean || s.rows > 2 * best.rows
                : s.digits > best.digits ||
                      (s.digits + best.digits + as_one_column == 0 && s.even > best.even)) {
            mark = *other;
            best = s;
        }
    }
    if (mark == ',' && (how->one_column || how->decimal == DECIMAL_COMMA))
        mark = as_one_column >= best.digits ? '\t' : ',';
    sample_with(mark, cut, how, taken);
}
