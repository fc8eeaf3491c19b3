#include "message.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MESSAGE_SIZE = 8192
};

static char last_failure[MESSAGE_SIZE];
static bool prints_failures_alone;

void set_failure(const char *format, ...)
{
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(last_failure, text, strlen(text) + 1);
}

const char *failure(void)
{
    return last_failure;
}

static void print_line(char *text)
{
    for (char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = ' ';
    fprintf(stderr, "%s\n", text);
}

bool report_failure(void)
{
    char text[2 * MESSAGE_SIZE];
    snprintf(text, sizeof text, "%s: %s", program_name, last_failure);
    print_line(text);
    return false;
}

void note(const char *format, ...)
{
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!prints_failures_alone)
        print_line(text);
}

void set_quiet(bool quiet)
{
    prints_failures_alone = quiet;
}

bool is_quiet(void)
{
    return prints_failures_alone;
}
