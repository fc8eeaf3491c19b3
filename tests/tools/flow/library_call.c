/* What lmo-flow does with no flags, as calls of the library.
 *
 *     library_call COLUMNS SOURCE_ROWS TARGET_ROWS COUNT < NUMBERS
 *
 * It summarises if the source has no rows, and prints each number of the result exactly. */
#include <lmo/lmo.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_NUMBERS = 1 << 16
};

int main(int argc, char **argv)
{
    static double numbers[MOST_NUMBERS], result[MOST_NUMBERS];
    if (argc != 5)
        return 2;
    const int64_t cols = strtoll(argv[1], NULL, 10), sources = strtoll(argv[2], NULL, 10);
    const int64_t targets = strtoll(argv[3], NULL, 10), count = strtoll(argv[4], NULL, 10);
    char word[64];
    for (int k = 0; k < MOST_NUMBERS && scanf("%63s", word) == 1; k++)
        numbers[k] = strtod(word, NULL);
    lmo_context *context = NULL;
    lmo_particles *source = NULL, *target = NULL;
    lmo_task *task = NULL;
    const int failed =
        lmo_context_create(&context) ||
        lmo_particles_wrap(context, lmo_span_f64(numbers + sources * cols, targets, cols),
                           &target) ||
        (sources > 0 &&
         lmo_particles_wrap(context, lmo_span_f64(numbers, sources, cols), &source)) ||
        (source ? lmo_task_create_match(context, source, target, &task)
                : lmo_task_create_summary(context, target, count, &task)) ||
        lmo_task_run(task) || lmo_task_read_points(task, lmo_span_f64(result, count, cols));
    for (int64_t k = 0; !failed && k < count * cols; k++)
        printf("%.17g\n", result[k]);
    lmo_task_destroy(task);
    lmo_particles_destroy(source);
    lmo_particles_destroy(target);
    lmo_context_destroy(context);
    return failed;
}
