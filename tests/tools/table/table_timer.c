/* For the benchmark: reads a table and writes it again, and prints the seconds of each and the
 * peak of memory in bytes after reading. */
#include "load.h"
#include "message.h"
#include "progress.h"
#include "save.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char program_name[] = "table_timer";

/* getrusage() would count the parent's memory from before the exec. */
static double peak_bytes(void)
{
    char line[256];
    double peak = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            peak = 1024 * strtod(line + strlen("VmHWM:"), NULL);
    if (status)
        fclose(status);
    return peak;
}

int main(int argc, char **argv)
{
    table data = {0};
    lmo_context *context;
    if (lmo_context_create(&context) != LMO_OK)
        return EXIT_FAILURE;
    set_quiet(true);
    const double start = seconds_now();
    bool ok = argc > 1 ? load_tables(context, &(reading){0}, (table_file){argv[1], NULL, &data},
                                     (table_file){0})
                       : FAIL("give an input, and optionally an output");
    const double read = seconds_now(), peak = peak_bytes();
    ok = ok && (argc < 3 || save_moved_rows(argv[2], &data, table_view(&data), NULL));
    printf("%g %g %.0f\n", read - start, seconds_now() - read, peak);
    table_free(&data);
    lmo_context_destroy(context);
    return ok || report_failure() ? EXIT_SUCCESS : EXIT_FAILURE;
}
