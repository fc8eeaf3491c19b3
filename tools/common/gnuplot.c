#include "gnuplot.h"

#include "allocate.h"
#include "message.h"
#include "system.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <wchar.h>
#include <wctype.h>

typedef struct drawing {
    const char *path;
    writer write_script; /* or NULL, to try the terminal alone */
    const void *content;
} drawing;

static const char *terminal_for(const char *path)
{
    return has_extension(path, ".png")   ? "pngcairo size 1500,550"
           : has_extension(path, ".svg") ? "svg size 1500,550 background 'white'"
           : has_extension(path, ".pdf") ? "pdfcairo size 15in,5.5in"
                                         : NULL;
}

static bool spawn_and_wait(const char *path, FILE *script, FILE *picture)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(script), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(picture), STDOUT_FILENO);
    char *arguments[] = {"gnuplot", "--default-settings", NULL};
    pid_t child;
    const int error = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        return FAIL("%s: cannot run gnuplot: %s; install it, or leave out --plot", path,
                    strerror(error));
    int status;
    return (waitpid(child, &status, 0) == child && status == 0) ||
           FAIL("%s: gnuplot could not draw the plot", path);
}

/* gnuplot draws into a file of ours, because it does not report a failed write. */
static bool draw(FILE *file, const void *content)
{
    const drawing *job = content;
    FILE *script = or_exit(open_nameless_file()), *picture = or_exit(open_nameless_file());
    fprintf(script, "set encoding utf8\nset terminal %s noenhanced font 'sans,12'\n",
            terminal_for(job->path));
    bool ok = !job->write_script || job->write_script(script, job->content);
    rewind(script);
    ok = ok && spawn_and_wait(job->path, script, picture);
    rewind(picture);
    for (int byte; file && (byte = getc(picture)) != EOF;)
        putc(byte, file);
    fclose(script);
    fclose(picture);
    return ok;
}

bool check_gnuplot(const char *path)
{
    if (!terminal_for(path))
        return FAIL("%s: a plot's name ends in .png, .svg or .pdf", path);
    return draw(NULL, &(drawing){.path = path});
}

bool run_gnuplot(const char *path, writer write_script, const void *content)
{
    return write_output(path, draw, &(drawing){path, write_script, content});
}

void gnuplot_quote(FILE *script, const char *text)
{
    /* With every byte in octal, no quote, backquote, @ or newline reaches gnuplot's parser. */
    fputc('"', script);
    const locale_t utf8 = newlocale(LC_CTYPE_MASK, UTF8_LOCALE, NULL), before = uselocale(utf8);
    for (const char *end = text + strlen(text); text < end;) {
        wchar_t letter;
        const ssize_t size = (ssize_t)mbrtowc(&letter, text, (size_t)(end - text), &(mbstate_t){0});
        if (size > 0 && iswprint((wint_t)letter))
            for (ssize_t i = 0; i < size; i++)
                fprintf(script, "\\%03o", (unsigned char)text[i]);
        else
            fputc(size > 0 ? ' ' : '?', script);
        text += size > 0 ? size : 1;
    }
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    fputc('"', script);
}
