#include "sample.h"

#include "decimal.h"
#include "number.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
    ENOUGH_BYTES = 1 << 16,
    ENOUGH_ROWS = 8
};

static int64_t count_of(const char *marks, const char *text, size_t length)
{
    int64_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += strchr(marks, text[i]) != NULL;
    return count;
}

static double whole_number(const char *cell)
{
    double value;
    return !strchr(cell, '.') && read_decimal(cell, '.', &value) ? value : (double)NAN;
}

static shape shape_of(const record *row, char separator, int64_t *digits)
{
    shape s = {row->line, row->count, row->extent, .first = NAN, .counts = true, .is_years = true};
    double last = 1799;
    bool needs_quotes = false, has_phrase = false;
    for (int64_t col = 0; col < row->extent; col++) {
        const char *cell = row->cells[col];
        s.indent += s.filled == 0 && !*cell;
        s.filled += *cell != '\0';
        s.numeric += isdigit((unsigned char)cell[strspn(cell, "+-.,($")]) != 0;
        needs_quotes |= strchr(cell, separator) && is_number(cell);
        has_phrase |= strchr(cell, ' ') != NULL;
        if (!is_number(cell)) {
            s.missing += *cell && is_missing(cell);
            continue;
        }
        const double value = whole_number(cell);
        s.first = col == 0 ? value : s.first;
        s.starts_with_number |= s.filled == 1;
        s.counts &= value == (double)s.numbers++;
        s.is_years &= value > last && value <= 2200;
        last = value;
        *digits += count_of("0123456789", cell, strlen(cell));
    }
    s.counts &= s.numbers == s.filled;
    s.is_years &= s.numbers > 1;
    s.is_comment = row->is_comment;
    s.is_rule =
        strspn(row->text, "-=+|: \t") == row->length && count_of("-=", row->text, row->length) > 2;
    s.is_indented = separator == ' ' && *row->text == ' ';
    s.is_quoted = !needs_quotes && count_of("\"", row->text, row->length) >= 2 * s.filled;
    s.is_prose = separator == ' '
                     ? !s.is_quoted
                     : has_phrase && memmem(row->text, row->length, (char[]){separator, ' '}, 2);
    s.is_pair = s.count == 2 && s.numbers == 2 && !strpbrk(row->cells[0], ".,") &&
                !row->cells[1][strspn(row->cells[1], "0123456789")];
    s.has_zero = s.is_pair && row->cells[1][0] == '0' && row->cells[1][1];
    return s;
}

static void sample_with(char separator, cutter *cut, const reading *how, sample *taken)
{
    *taken = (sample){0};
    cut->separator = separator;
    cutter_restart(cut, how->skip);
    for (int rows = 0; taken->count < SAMPLE_SIZE &&
                       (rows < ENOUGH_ROWS || cut->file->next < ENOUGH_BYTES) &&
                       next_record(cut);) {
        int64_t digits = 0;
        const shape s = shape_of(&cut->row, separator, &digits);
        taken->count -=
            s.is_comment && taken->count > 0 && taken->rows[taken->count - 1].is_comment;
        taken->rows[taken->count++] = s;
        if (s.is_comment || s.numbers == 0)
            continue;
        rows++;
        *(s.count > 1 ? &taken->digits : &taken->lone_digits) += digits;
        taken->with_numbers += s.count > 1;
        taken->all_numbers += s.count > 1 && s.numbers == s.filled;
    }
}

void take_sample(cutter *cut, const reading *how, sample *taken)
{
    char best = '\t';
    int64_t digits = 0, as_one_column = 0;
    int with_numbers = 0, all_numbers = 0;
    for (const char *mark = "\t;|, "; *mark; mark++) {
        sample_with(*mark, cut, how, taken);
        as_one_column = *mark == '\t' ? taken->lone_digits : as_one_column;
        /* Spaces also stand inside labels, so they need more to show. */
        if (*mark == ' '
                ? taken->all_numbers > all_numbers || taken->with_numbers > 2 * with_numbers
                : taken->digits > digits) {
            best = *mark;
            digits = taken->digits;
            with_numbers = taken->with_numbers;
            all_numbers = taken->all_numbers;
        }
    }
    const bool wants_commas = how->one_column || how->decimal == DECIMAL_COMMA;
    sample_with(best == ',' && wants_commas && as_one_column >= digits ? '\t' : best, cut, how,
                taken);
}
