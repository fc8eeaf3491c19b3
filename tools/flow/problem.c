#include "problem.h"

#include "allocate.h"
#include "message.h"
#include "random.h"

bool succeeded(const problem *task, lmo_status status)
{
    return status == LMO_OK || FAIL("%s", lmo_context_message(task->context));
}

/* A dense array in the run's precision, whose data the caller frees. */
static lmo_span allocate_array(const problem *task, int64_t rows, int64_t cols)
{
    return task->given->precision == LMO_F32
               ? lmo_span_f32(allocate(rows * cols, sizeof(float)), rows, cols)
               : lmo_span_f64(allocate(rows * cols, sizeof(double)), rows, cols);
}

static double element(lmo_span array, int64_t index)
{
    return array.dtype == LMO_F32 ? (double)((float *)array.data)[index]
                                  : ((double *)array.data)[index];
}

static void set_element(lmo_span array, int64_t index, double value)
{
    if (array.dtype == LMO_F32)
        ((float *)array.data)[index] = (float)value;
    else
        ((double *)array.data)[index] = value;
}

static lmo_span to_array(const problem *task, const table *numbers, const unit *units)
{
    const lmo_span array = allocate_array(task, numbers->rows, numbers->cols);
    for (int64_t i = 0; i < numbers->rows * numbers->cols; i++)
        set_element(array, i, to_flow_units(units[i % numbers->cols], numbers->values[i]));
    return array;
}

static bool create_particles(const problem *task, const cloud *from, lmo_particles **out)
{
    const lmo_span positions = to_array(task, &from->points, task->units);
    lmo_status status = lmo_particles_create(task->context, lmo_view_of(positions), out);
    free(positions.data);
    if (status == LMO_OK && from->weights.rows > 0) {
        const lmo_span weights = to_array(task, &from->weights, &(unit){0, 1});
        status = lmo_particles_set_weights(*out, lmo_view_of(weights));
        free(weights.data);
    }
    return succeeded(task, status);
}

static bool create_objective(const problem *task, lmo_kernel_kind kind, double lambda,
                             lmo_objective **out)
{
    lmo_kernel *kernel;
    const double bandwidth = kind == LMO_KERNEL_ENERGY ? 1 : task->bandwidth;
    TRY(succeeded(task, lmo_kernel_create(task->context, kind, bandwidth, &kernel)));
    const lmo_status status =
        lambda > 0 ? lmo_objective_create_drmmd(task->context, kernel, task->target, lambda, out)
                   : lmo_objective_create_mmd(task->context, kernel, task->target, out);
    lmo_kernel_destroy(kernel);
    return succeeded(task, status);
}

bool create_energy_mmd(const problem *task, int64_t slices, lmo_objective **out)
{
    return create_objective(task, LMO_KERNEL_ENERGY, 0, out) &&
           succeeded(task, lmo_objective_set_slices(*out, slices));
}

static bool create_objectives(problem *task)
{
    const options *given = task->given;
    if (given->kernel == LMO_KERNEL_ENERGY)
        return create_energy_mmd(task, task->sums.step_slices, &task->objective) &&
               create_energy_mmd(task, task->sums.gauge_slices, &task->gauge);
    task->bandwidth = given->bandwidth;
    if (task->bandwidth == 0 &&
        !succeeded(task, lmo_median_bandwidth(task->target, NULL, 0, &task->bandwidth)))
        return FAIL("%s: %s; pass --bandwidth", given->target, failure());
    return create_objective(task, (lmo_kernel_kind)given->kernel, given->lambda,
                            &task->objective) &&
           succeeded(task, lmo_objective_set_tolerance(task->objective, task->sums.tolerance));
}

bool problem_create(const options *given, const inputs *clouds, problem *task)
{
    task->given = given;
    task->clouds = clouds;
    task->units = choose_units(clouds, given->standardise);
    task->sums = choose_method(given, clouds);
    if (lmo_context_create(&task->context) != LMO_OK)
        return FAIL("out of memory");
    return succeeded(task, lmo_context_set_threads(task->context, (int32_t)given->threads)) &&
           create_particles(task, &clouds->source, &task->particles) &&
           create_particles(task, &clouds->target, &task->target) && create_objectives(task);
}

void problem_free(problem *task)
{
    lmo_objective_destroy(task->gauge);
    lmo_objective_destroy(task->objective);
    lmo_particles_destroy(task->target);
    lmo_particles_destroy(task->particles);
    lmo_context_destroy(task->context);
    free(task->units);
}

bool scatter_particles(const problem *task, double reach)
{
    const lmo_span array = to_array(task, &task->clouds->source.points, task->units);
    generator draws = seeded((uint64_t)task->given->seed);
    for (int64_t i = 0; i < array.rows * array.cols; i++)
        set_element(array, i, element(array, i) + reach * (2 * uniform(&draws) - 1));
    const lmo_status status = lmo_particles_write(task->particles, lmo_view_of(array));
    free(array.data);
    return succeeded(task, status);
}

bool rehearse_step(const problem *task)
{
    const table *source = &task->clouds->source.points;
    const lmo_span gradient = allocate_array(task, source->rows, source->cols);
    const lmo_status status =
        lmo_objective_evaluate(task->objective, task->particles, NULL, gradient);
    free(gradient.data);
    if (status == LMO_ERROR_MEMORY && task->given->objective == OBJECTIVE_DRMMD)
        return FAIL("%s; --objective mmd needs little memory", lmo_context_message(task->context));
    return succeeded(task, status);
}

bool measure_distance(const problem *task, double *distance)
{
    lmo_objective *gauge = task->gauge ? task->gauge : task->objective;
    TRY(succeeded(task, lmo_objective_evaluate(gauge, task->particles, distance, lmo_span_none())));
    *distance *= 2; /* F is half of it */
    return true;
}

const char *distance_name(const options *given)
{
    return given->objective == OBJECTIVE_DRMMD ? "DrMMD" : "MMD²";
}

bool read_result(const problem *task, table *result)
{
    const table *source = &task->clouds->source.points;
    const lmo_span array = allocate_array(task, source->rows, source->cols);
    const lmo_status status = lmo_particles_read(task->particles, array);
    *result = table_create(source->rows, source->cols, NULL);
    for (int64_t i = 0; i < result->rows * result->cols; i++)
        result->values[i] = to_file_units(task->units[i % result->cols], element(array, i));
    free(array.data);
    return succeeded(task, status);
}
