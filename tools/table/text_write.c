#include "text.h"

#include "allocate.h"

#include <csv.h>
#include <float.h>
#include <string.h>

static void write_name(FILE *file, const char *name)
{
    /* A spreadsheet would run such a name as a formula, even inside quotes. */
    const bool is_formula = strspn(name, "=+-@\t\r\n") > 0;
    char *text = allocate((int64_t)strlen(name) + 2, 1);
    stpcpy(stpcpy(text, is_formula ? "'" : ""), name);
    if (strpbrk(text, "\",;|# \t\r\n") || strstr(text, "\ufeff"))
        csv_fwrite(file, text, strlen(text));
    else
        fputs(text, file);
    free(text);
}

static void write_number(FILE *file, double value, bool single)
{
    char text[32];
    snprintf(text, sizeof text, "%.*g", single ? FLT_DIG : DBL_DIG, value);
    if (single ? strtof(text, NULL) != (float)value : strtod(text, NULL) != value)
        snprintf(text, sizeof text, "%.*g", single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG, value);
    fputs(text, file);
}

void text_write(FILE *file, const table *numbers, bool single)
{
    for (int64_t row = numbers->names ? -1 : 0; row < numbers->rows; row++) {
        for (int64_t col = 0; col < numbers->cols; col++) {
            if (row < 0) {
                write_name(file, numbers->names[col]);
            } else {
                const double value = *table_at(numbers, row, col);
                write_number(file, single ? (double)(float)value : value, single);
            }
            fputc(col + 1 < numbers->cols ? ',' : '\n', file);
        }
    }
}
