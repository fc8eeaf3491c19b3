/* Summarises a thousand points of a spiral by five. */
#include <lmo/lmo.h>
#include <math.h>
#include <stdio.h>

int main(void)
{
    double rows[1000][2], summary[5][2];
    for (int i = 0; i < 1000; i++) {
        rows[i][0] = i * cos(i / 100.0);
        rows[i][1] = i * sin(i / 100.0);
    }

    lmo_context *context = NULL;
    lmo_particles *data = NULL;
    lmo_task *task = NULL;
    const int failed = lmo_context_create(&context) ||
                       lmo_particles_wrap(context, lmo_span_f64(*rows, 1000, 2), &data) ||
                       lmo_task_create_summary(context, data, 5, &task) || lmo_task_run(task) ||
                       lmo_task_read_points(task, lmo_span_f64(*summary, 5, 2));
    if (failed)
        fprintf(stderr, "%s\n", lmo_context_message(context));
    lmo_task_destroy(task);
    lmo_particles_destroy(data);
    lmo_context_destroy(context);

    for (int i = 0; !failed && i < 5; i++)
        printf("%.0f %.0f\n", summary[i][0], summary[i][1]);
    return failed;
}
