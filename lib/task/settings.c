/* The settings that several kinds of task share. */
#include "task/task.h"

#include "norm/norm.h"

lmo_status lmo_task_check_unprepared(const lmo_task *task, const char *name)
{
    if (task->is_prepared || task->is_working)
        return LMO_REFUSE(lmo_context_of(task), "the task has begun, which fixes its %s", name);
    return LMO_OK;
}

static lmo_status check_settable(const lmo_task *task, int setting, const char *name)
{
    LMO_TRY(lmo_check_self(task, "task"));
    LMO_TRY(lmo_task_check_class(task, task->class->settings & setting ? task->class : NULL, name));
    return lmo_task_check_unprepared(task, name);
}

static lmo_task_settings *give(lmo_task *task, int setting)
{
    task->settings.given |= setting;
    return &task->settings;
}

static lmo_status check_under_one(lmo_context *context, double value, const char *name)
{
    if (!(value >= 0 && value < 1))
        return LMO_REFUSE(context, "%s is %g; it must be at least 0 and under 1", name, value);
    return LMO_OK;
}

lmo_status lmo_task_set_kernel(lmo_task *task, lmo_kernel_kind kind, double bandwidth)
{
    LMO_TRY(check_settable(task, LMO_TASK_KERNEL, "kernel"));
    lmo_kernel *checked;
    LMO_TRY(
        lmo_kernel_create(lmo_context_of(task), kind, bandwidth == 0 ? 1 : bandwidth, &checked));
    lmo_kernel_destroy(checked);
    give(task, LMO_TASK_KERNEL)->kernel = (lmo_radial){kind, bandwidth};
    return LMO_OK;
}

lmo_status lmo_task_set_norm(lmo_task *task, const lmo_norm *norm, int32_t tau)
{
    LMO_TRY(check_settable(task, LMO_TASK_NORM, "norm"));
    LMO_TRY(lmo_check_handle(lmo_context_of(task), norm, "norm"));
    LMO_TRY(lmo_check_range(lmo_context_of(task), tau, 0, 1, "tau"));
    lmo_norm *copy;
    LMO_TRY(lmo_norm_clone(norm, &copy));
    lmo_release(task->settings.norm);
    give(task, LMO_TASK_NORM)->norm = copy;
    task->settings.tau = tau;
    return LMO_OK;
}

lmo_status lmo_task_set_seed(lmo_task *task, uint64_t seed)
{
    LMO_TRY(check_settable(task, LMO_TASK_SEED, "seed"));
    give(task, LMO_TASK_SEED)->seed = seed;
    return LMO_OK;
}

lmo_status lmo_task_set_units(lmo_task *task, lmo_units units)
{
    LMO_TRY(check_settable(task, LMO_TASK_UNITS, "choice of units"));
    LMO_TRY(LMO_CHECK_CHOICE(lmo_context_of(task), units, "units", LMO_UNITS_AUTOMATIC,
                             LMO_UNITS_RAW, LMO_UNITS_STANDARD));
    give(task, LMO_TASK_UNITS)->units = units;
    return LMO_OK;
}

lmo_status lmo_task_set_objective(lmo_task *task, lmo_task_objective objective)
{
    LMO_TRY(check_settable(task, LMO_TASK_OBJECTIVE, "choice of objective"));
    LMO_TRY(LMO_CHECK_CHOICE(lmo_context_of(task), objective, "objective", LMO_TASK_MMD,
                             LMO_TASK_DRMMD, LMO_TASK_SINKHORN));
    give(task, LMO_TASK_OBJECTIVE)->objective = objective;
    return LMO_OK;
}

lmo_status lmo_task_set_lambda(lmo_task *task, double lambda)
{
    LMO_TRY(check_settable(task, LMO_TASK_LAMBDA, "lambda"));
    LMO_TRY(lmo_check_positive(lmo_context_of(task), lambda, "lambda"));
    give(task, LMO_TASK_LAMBDA)->lambda = lambda;
    return LMO_OK;
}

lmo_status lmo_task_set_steps(lmo_task *task, int64_t steps)
{
    LMO_TRY(check_settable(task, LMO_TASK_STEPS, "number of steps"));
    LMO_TRY(lmo_check_range(lmo_context_of(task), steps, 0, INT64_MAX / 2, "steps"));
    give(task, LMO_TASK_STEPS)->steps = steps;
    return LMO_OK;
}

lmo_status lmo_task_set_step_size(lmo_task *task, double step_size)
{
    LMO_TRY(check_settable(task, LMO_TASK_STEP_SIZE, "step size"));
    LMO_TRY(lmo_check_positive(lmo_context_of(task), step_size, "step_size"));
    give(task, LMO_TASK_STEP_SIZE)->step_size = step_size;
    return LMO_OK;
}

lmo_status lmo_task_set_momentum(lmo_task *task, double beta)
{
    LMO_TRY(check_settable(task, LMO_TASK_MOMENTUM, "momentum"));
    LMO_TRY(check_under_one(lmo_context_of(task), beta, "beta"));
    give(task, LMO_TASK_MOMENTUM)->momentum = beta;
    return LMO_OK;
}

lmo_status lmo_task_set_precision(lmo_task *task, lmo_dtype precision)
{
    LMO_TRY(check_settable(task, LMO_TASK_PRECISION, "choice of precision"));
    LMO_TRY(LMO_CHECK_CHOICE(lmo_context_of(task), precision, "precision", LMO_F32, LMO_F64));
    give(task, LMO_TASK_PRECISION)->precision = precision;
    return LMO_OK;
}

lmo_status lmo_task_set_exact(lmo_task *task, int32_t enabled)
{
    LMO_TRY(check_settable(task, LMO_TASK_EXACT, "choice of exact sums"));
    LMO_TRY(lmo_check_range(lmo_context_of(task), enabled, 0, 1, "enabled"));
    give(task, LMO_TASK_EXACT)->exact = enabled;
    return LMO_OK;
}

lmo_status lmo_task_set_slices(lmo_task *task, int64_t slices)
{
    LMO_TRY(check_settable(task, LMO_TASK_SLICES, "slices"));
    LMO_TRY(lmo_check_range(lmo_context_of(task), slices, 1, 1 << 20, "slices"));
    give(task, LMO_TASK_SLICES)->slices = slices;
    return LMO_OK;
}

lmo_status lmo_task_set_tolerance(lmo_task *task, double tolerance)
{
    LMO_TRY(check_settable(task, LMO_TASK_TOLERANCE, "tolerance"));
    LMO_TRY(lmo_check_positive(lmo_context_of(task), tolerance, "tolerance"));
    LMO_TRY(check_under_one(lmo_context_of(task), tolerance, "tolerance"));
    give(task, LMO_TASK_TOLERANCE)->tolerance = tolerance;
    return LMO_OK;
}

lmo_status lmo_task_set_real_rows(lmo_task *task, int32_t enabled)
{
    LMO_TRY(check_settable(task, LMO_TASK_REAL_ROWS, "choice of real rows"));
    LMO_TRY(lmo_check_range(lmo_context_of(task), enabled, 0, 1, "enabled"));
    give(task, LMO_TASK_REAL_ROWS)->real_rows = enabled;
    return LMO_OK;
}

lmo_status lmo_task_set_weighted(lmo_task *task, int32_t enabled)
{
    LMO_TRY(check_settable(task, LMO_TASK_WEIGHTED, "choice of weights"));
    LMO_TRY(lmo_check_range(lmo_context_of(task), enabled, 0, 1, "enabled"));
    give(task, LMO_TASK_WEIGHTED)->weighted = enabled;
    return LMO_OK;
}
