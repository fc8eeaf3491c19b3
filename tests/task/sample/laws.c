#include "laws.h"

#include "support/potential.h"

#include <string.h>

int ask(void *user, lmo_view points, lmo_span log_density, lmo_span gradient)
{
    caller *self = user;
    if (++self->calls == self->failing_call)
        return 7;
    double x[MAX_COLS] = {0}, slope[MAX_COLS];
    for (int64_t row = 0; row < points.rows; row++) {
        for (int64_t col = 0; col < points.cols; col++) {
            x[col] = peek(points, row, col);
            self->least = x[col] >= self->least ? self->least : x[col];
            self->most = x[col] <= self->most ? self->most : x[col];
        }
        set(log_density, row, 0, self->law(x, points.cols, slope));
        for (int64_t col = 0; col < points.cols; col++)
            set(gradient, row, col, slope[col]);
    }
    return 0;
}

double standard(const double *x, int64_t cols, double *slope)
{
    double sum = 0;
    for (int64_t k = 0; k < cols; k++) {
        slope[k] = -x[k];
        sum -= x[k] * x[k] / 2;
    }
    return sum;
}

caller asked;
lmo_task *task;

void begin(law_fn *law, lmo_span start)
{
    lmo_task_destroy(task);
    asked = (caller){.law = law, .least = INFINITY, .most = -(double)INFINITY};
    ASSERT_OK(lmo_task_create_sample(context, ask, &asked, lmo_view_of(start), &task));
}

static const double STUDENT_DEGREES = 12;

static double student_centre(int64_t k)
{
    return 5 * (double)(k % 7 - 2);
}

static double student_scale(int64_t k, int64_t cols)
{
    return 0.01 * exp(log(1000) * (double)k / (double)(cols - 1));
}

double student(const double *x, int64_t cols, double *slope)
{
    /* A reflection turns the axes. */
    double z[MAX_COLS], sum = 0, square = STUDENT_DEGREES, pull = 0;
    for (int64_t k = 0; k < cols; k++)
        sum += x[k] - student_centre(k);
    for (int64_t k = 0; k < cols; k++) {
        z[k] = (x[k] - student_centre(k) - 2 * sum / (double)cols) / student_scale(k, cols);
        square += z[k] * z[k];
    }
    const double power = STUDENT_DEGREES + (double)cols;
    for (int64_t k = 0; k < cols; k++)
        pull += slope[k] = -power * z[k] / student_scale(k, cols) / square;
    for (int64_t k = 0; k < cols; k++)
        slope[k] -= 2 * pull / (double)cols;
    return -power / 2 * log(square);
}

void check_student(lmo_span draws)
{
    for (int64_t col = 0; col < draws.cols; col++) {
        double variance = 0;
        for (int64_t k = 0; k < draws.cols; k++)
            variance +=
                pow(((k == col) - 2 / (double)draws.cols) * student_scale(k, draws.cols), 2);
        check_moments(draws, col, student_centre(col),
                      variance * STUDENT_DEGREES / (STUDENT_DEGREES - 2));
    }
}

void end(void)
{
    lmo_task_destroy(task);
    task = NULL;
}

double figure(lmo_figure which)
{
    double value;
    ASSERT_OK(lmo_task_measure(task, which, &value));
    return value;
}

lmo_span read_draws(int64_t cols)
{
    const double rows = figure(LMO_FIGURE_CHAINS) * figure(LMO_FIGURE_DRAWS);
    const lmo_span draws = zeros(LMO_F64, (int64_t)rows, cols);
    ASSERT_OK(lmo_task_read_draws(task, draws));
    return draws;
}

void assert_says(const char *words)
{
    ck_assert_msg(strstr(lmo_task_verdict(task), words), "%s", lmo_task_verdict(task));
}

lmo_span converge(int64_t cols)
{
    ASSERT_OK(lmo_task_run(task));
    ck_assert_msg(lmo_task_outcome(task) == LMO_OUTCOME_CONVERGED, "%s", lmo_task_verdict(task));
    assert_says("converged");
    ck_assert(isfinite(asked.least) && isfinite(asked.most));
    ck_assert_double_eq(figure(LMO_FIGURE_GRADIENTS) + figure(LMO_FIGURE_WARM_UP_GRADIENTS),
                        (double)asked.calls);
    return read_draws(cols);
}

void check_moments(lmo_span draws, int64_t col, double mean, double variance)
{
    const int64_t chains = draws.rows / DRAWS;
    for (int power = 1; power <= 2; power++) {
        double sum = 0, square = 0;
        for (int64_t chain = 0; chain < chains; chain++) {
            double error = 1 - power;
            for (int64_t k = 0; k < DRAWS; k++) {
                const double x = peek(lmo_view_of(draws), chain * DRAWS + k, col);
                error += pow((x - mean) / sqrt(variance), power) / DRAWS;
            }
            sum += error / (double)chains;
            square += error * error / (double)chains;
        }
        const double standard_error = sqrt((square - sum * sum) / (double)(chains - 1));
        ck_assert_double_lt(standard_error, 0.1);
        ck_assert_msg(fabs(sum) < 4.5 * standard_error, "moment %d of column %d is off by %g ± %g",
                      power, (int)col, sum, standard_error);
    }
}
