#include "settings.h"

#include "message.h"

const char *const kernel_names[] = {"energy",   "gaussian", "imq", "laplace",
                                    "matern32", "matern52", NULL};

bool create_context(const task_flags *given, lmo_context **out)
{
    if (lmo_context_create(out) != LMO_OK)
        return FAIL("out of memory");
    return succeeded(*out, lmo_context_set_threads(*out, (int32_t)given->threads)) &&
           succeeded(*out, lmo_context_set_device(*out, given->device ? given->device : "cpu"));
}

bool pass_on_flags(lmo_context *context, const task_flags *given, lmo_task *task)
{
    if (given->standardise && given->no_standardise)
        return FAIL("--standardise contradicts --no-standardise");
    lmo_norm *norm = NULL;
    const bool failed =
        lmo_task_set_seed(task, (uint64_t)given->seed) ||
        (given->exact && lmo_task_set_exact(task, 1)) ||
        (given->kernel && lmo_task_set_kernel(task, (lmo_kernel_kind)given->kernel, 0)) ||
        (given->standardise && lmo_task_set_units(task, LMO_UNITS_STANDARD)) ||
        (given->no_standardise && lmo_task_set_units(task, LMO_UNITS_RAW)) ||
        (given->rows && lmo_task_set_real_rows(task, 1)) ||
        (given->weighted && lmo_task_set_weighted(task, 1)) ||
        (given->objective && lmo_task_set_objective(task, (lmo_task_objective)given->objective)) ||
        (given->form && lmo_task_set_form(task, (lmo_form)given->form)) ||
        (given->precision && lmo_task_set_precision(task, (lmo_dtype)given->precision)) ||
        (given->steps >= 0 && lmo_task_set_steps(task, given->steps)) ||
        (given->momentum >= 0 && lmo_task_set_momentum(task, given->momentum)) ||
        (given->bandwidth > 0 && lmo_task_set_bandwidth(task, given->bandwidth)) ||
        (given->lambda > 0 && lmo_task_set_lambda(task, given->lambda)) ||
        (given->blur > 0 && lmo_task_set_blur(task, given->blur)) ||
        (given->step_size > 0 && lmo_task_set_step_size(task, given->step_size)) ||
        (given->slices > 0 && lmo_task_set_slices(task, given->slices)) ||
        (given->tolerance > 0 && lmo_task_set_tolerance(task, given->tolerance)) ||
        (given->permutations > 0 && lmo_task_set_permutations(task, given->permutations)) ||
        (given->rank > 0 && lmo_task_set_rank(task, given->rank)) ||
        (given->level > 0 && lmo_task_set_level(task, given->level)) ||
        ((given->norm > 0 || given->tau >= 0) &&
         (lmo_norm_create_lp(context, given->norm > 0 ? given->norm : 2, &norm) ||
          lmo_task_set_norm(task, norm, given->tau == 1))) ||
        lmo_task_check_settings(task);
    lmo_norm_destroy(norm);
    return succeeded(context, failed ? LMO_ERROR_ARGUMENT : LMO_OK);
}
