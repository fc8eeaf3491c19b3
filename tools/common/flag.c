#include "flag.h"

#include "allocate.h"
#include "message.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

enum {
    FIRST_CODE = 256, /* above every letter */
    HELP_COLUMN = 28,
    HELP_WIDTH = 80
};

static bool refuse(const flag *rule, const char *text, const char *expected)
{
    return FAIL("--%s takes %s, not \"%s\"", rule->name, expected, text);
}

static bool take_integer(const flag *rule, const char *text)
{
    char *end, range[80];
    errno = 0;
    *rule->integer = strtoll(text, &end, 10);
    const double value = (double)*rule->integer;
    if (*text && !*end && !errno && value >= rule->least && value <= rule->most)
        return true;
    snprintf(range, sizeof range, "a whole number from %.0f to %.10g", rule->least, rule->most);
    return refuse(rule, text, range);
}

static bool take_real(const flag *rule, const char *text)
{
    const char *number = text;
    if (rule->prefix && strncasecmp(text, rule->prefix, strlen(rule->prefix)) == 0)
        number += strlen(rule->prefix);
    char *end;
    *rule->real = strtod(number, &end);
    return (*number && !*end && *rule->real >= rule->least && *rule->real <= rule->most) ||
           refuse(rule, text, rule->range);
}

static bool take_choice(const flag *rule, const char *text)
{
    char list[128] = "";
    for (int i = 0; rule->choices[i]; i++) {
        *rule->choice = i + 1;
        if (strcasecmp(text, rule->choices[i]) == 0)
            return true;
        const char *joint = i == 0 ? "" : rule->choices[i + 1] ? ", " : " or ";
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s", joint, rule->choices[i]);
    }
    return refuse(rule, text, list);
}

static bool take(const flag *rule, const char *text)
{
    if (rule->integer)
        return take_integer(rule, text);
    if (rule->real)
        return take_real(rule, text);
    if (rule->choices)
        return take_choice(rule, text);
    if (rule->is_list && *rule->text)
        return FAIL("--%s is given twice; give one list, with commas", rule->name);
    if (rule->text)
        *rule->text = text;
    else
        *rule->choice = 1;
    return true;
}

static bool take_all(int argc, char **argv, const flag *flags, const struct option *longs,
                     const char *letters)
{
    for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
        if (code == ':')
            return FAIL("%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt > 0 && optopt < FIRST_CODE)
            return FAIL("-%c is not an option", optopt);
        if (code == '?')
            return FAIL("%s is not an option", argv[optind - 1]);
        int index = 0;
        while (FIRST_CODE + index != code && flags[index].letter != code)
            index++;
        TRY(take(&flags[index], optarg));
    }
    return true;
}

bool parse_flags(int argc, char **argv, const flag *flags, int count)
{
    struct option *longs = allocate(count + 1, sizeof *longs);
    char *letters = allocate(count + 1, 2), *end = letters;
    *end++ = ':';
    for (int i = 0, named = 0; i < count; i++) {
        const bool has_value = flags[i].value != NULL;
        if (flags[i].name)
            longs[named++] = (struct option){
                flags[i].name, has_value ? required_argument : no_argument, NULL, FIRST_CODE + i};
        if (flags[i].letter)
            end += sprintf(end, has_value ? "%c:" : "%c", flags[i].letter);
    }
    const bool ok = take_all(argc, argv, flags, longs, letters);
    free(longs);
    free(letters);
    return ok;
}

static void print_wrapped(const char *words, int column)
{
    while (*words) {
        const int length = (int)strcspn(words, " ");
        if (column + 1 + length > HELP_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column +=
            printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, words);
        words += length + (int)strspn(words + length, " ");
    }
    putchar('\n');
}

void print_flags(const flag *flags, int count)
{
    for (const flag *rule = flags; rule < flags + count; rule++) {
        if (!rule->name) {
            printf("\n%s\n", rule->help);
        } else if (rule->help) {
            int column = rule->letter ? printf("  -%c, ", rule->letter) : printf("  ");
            column += printf("--%s %s", rule->name, rule->value ? rule->value : "");
            print_wrapped(rule->help, column);
        }
    }
}
