/* The sampling task's handle: its settings and its results. */
#include "task/sample/sampler.h"

#include "base/integer.h"
#include "base/view.h"
#include "linalg/strided.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_CHAINS = 128,
    DEFAULT_DRAWS = 200
};

static void free_run(lmo_sampler *self)
{
    lmo_ensemble_free(&self->ensemble);
    free(self->draws.data);
    free(self->diagnostics.data);
    self->draws.data = self->diagnostics.data = NULL;
}

static void dispose(void *handle)
{
    lmo_sampler *self = handle;
    free_run(self);
    free(self->start.data);
    free(self->density.lower);
    lmo_task_dispose(self);
}

static lmo_status prepare(lmo_task *task)
{
    lmo_sampler *self = (lmo_sampler *)task;
    lmo_context *context = lmo_context_of(task);
    const int64_t cols = self->start.cols;
    free_run(self);
    /* The draws, a block of the warm-up with its fit, and the chains in motion. */
    const double draw_bytes = (double)lmo_dtype_size(self->density.dtype) * (double)self->wanted;
    LMO_TRY(lmo_check_memory(context,
                             (double)cols * ((double)self->chains * (draw_bytes + 100) + 1e5)));
    LMO_TRY(lmo_array_allocate(context, lmo_times(self->chains, self->wanted), cols,
                               self->density.dtype, &self->draws));
    LMO_TRY(lmo_array_allocate(context, LMO_DIAGNOSTICS, cols, LMO_F64, &self->diagnostics));
    self->density.calls = 0;
    LMO_TRY(lmo_ensemble_create(&self->density, self->start, self->chains, task->settings.seed,
                                &self->ensemble));
    self->warm_up_calls = self->density.calls;
    return LMO_OK;
}

static lmo_status measure(lmo_task *task, lmo_figure figure, double *value)
{
    const lmo_sampler *self = (const lmo_sampler *)task;
    switch (figure) {
    case LMO_FIGURE_CHAINS:
        *value = (double)self->chains;
        break;
    case LMO_FIGURE_DRAWS:
        *value = (double)self->drawn;
        break;
    case LMO_FIGURE_THINNING:
        *value = (double)self->thinning;
        break;
    case LMO_FIGURE_DIVERGENCES:
        *value = (double)self->divergences;
        break;
    case LMO_FIGURE_ACCEPTANCE:
        if (self->transitions > 0)
            *value = self->total_chance / (double)(self->transitions * self->chains);
        break;
    case LMO_FIGURE_GRADIENTS:
        *value = (double)(self->density.calls - self->warm_up_calls);
        break;
    case LMO_FIGURE_WARM_UP_GRADIENTS:
        *value = (double)self->warm_up_calls;
        break;
    default:
        break;
    }
    return LMO_OK;
}

static const lmo_task_class sampler_class = {.name = "a sample",
                                             .settings = LMO_TASK_SEED,
                                             .prepare = prepare,
                                             .run = lmo_sampler_run,
                                             .measure = measure};

static lmo_status copy_start(lmo_sampler *self, lmo_view start)
{
    lmo_context *context = lmo_context_of(self);
    LMO_SCRATCH(scratch, context);
    lmo_array given;
    LMO_TRY(lmo_view_borrow(&scratch, start, "start", &given));
    LMO_TRY(lmo_array_allocate(context, given.rows, given.cols, LMO_F64, &self->start));
    lmo_array_copy(context, self->start, given);
    lmo_density *density = &self->density;
    density->dtype = given.dtype;
    density->lower = lmo_allocate(context, 3 * given.cols, sizeof(double));
    if (!density->lower)
        return LMO_ERROR_MEMORY;
    density->upper = density->lower + given.cols;
    density->stand_in = density->upper + given.cols;
    for (int64_t col = 0; col < given.cols; col++) {
        density->lower[col] = -(double)INFINITY;
        density->upper[col] = INFINITY;
    }
    self->chains = given.rows > 1 ? given.rows : DEFAULT_CHAINS;
    return LMO_OK;
}

lmo_status lmo_task_create_sample(lmo_context *context, lmo_log_density_fn log_density, void *user,
                                  lmo_view start, lmo_task **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    if (!log_density)
        return LMO_REFUSE(context, "log_density is NULL");
    lmo_sampler *self = lmo_task_allocate(context, &sampler_class, sizeof *self, dispose);
    if (!self)
        return LMO_ERROR_MEMORY;
    self->density = (lmo_density){.context = context, .call = log_density, .user = user};
    self->wanted = DEFAULT_DRAWS;
    self->thinning = 1;
    return lmo_end_constructor(copy_start(self, start), self, out);
}

static lmo_status check_settable(const lmo_task *task, const char *name)
{
    LMO_TRY(lmo_task_check_class(task, &sampler_class, name));
    return lmo_task_check_unprepared(task, name);
}

static lmo_status read_bound(lmo_scratch *scratch, lmo_view view, double none, const char *name,
                             lmo_array bound)
{
    for (int64_t col = 0; col < bound.cols; col++)
        lmo_row(bound, 0)[col] = none;
    if (!view.data)
        return LMO_OK;
    LMO_TRY(lmo_check_view(scratch->context, view, name));
    const lmo_array dense = lmo_scratch_take_array(scratch, 1, bound.cols, (lmo_dtype)view.dtype);
    LMO_TRY(scratch->status);
    LMO_TRY(lmo_check_view_like(scratch->context, view, dense, name));
    lmo_gather(scratch->context, dense, view);
    lmo_array_copy(scratch->context, bound, dense);
    return LMO_OK;
}

lmo_status lmo_task_set_bounds(lmo_task *task, lmo_view lower, lmo_view upper)
{
    LMO_TRY(check_settable(task, "bounds"));
    lmo_sampler *self = (lmo_sampler *)task;
    LMO_SCRATCH(scratch, lmo_context_of(task));
    const lmo_array both = lmo_scratch_take_array(&scratch, 2, self->start.cols, LMO_F64);
    LMO_TRY(scratch.status);
    LMO_TRY(read_bound(&scratch, lower, -(double)INFINITY, "lower", lmo_array_rows(both, 0, 1)));
    LMO_TRY(read_bound(&scratch, upper, INFINITY, "upper", lmo_array_rows(both, 1, 2)));
    bool has_bounds = false;
    for (int64_t col = 0; col < both.cols; col++) {
        const double least = lmo_row(both, 0)[col], most = lmo_row(both, 1)[col];
        if (!(least < most))
            return LMO_REFUSE(scratch.context,
                              "coordinate %" PRId64 " has the bounds %g and %g; lower must be "
                              "under upper",
                              col, least, most);
        has_bounds |= isfinite(least) || isfinite(most);
    }
    memcpy(self->density.lower, both.data, lmo_array_bytes(both));
    self->density.has_bounds = has_bounds;
    return LMO_OK;
}

lmo_status lmo_task_set_chains(lmo_task *task, int64_t chains)
{
    LMO_TRY(check_settable(task, "number of chains"));
    LMO_TRY(lmo_check_range(lmo_context_of(task), chains, 2, INT32_MAX, "chains"));
    ((lmo_sampler *)task)->chains = chains;
    return LMO_OK;
}

lmo_status lmo_task_set_draws(lmo_task *task, int64_t draws)
{
    LMO_TRY(check_settable(task, "number of draws"));
    LMO_TRY(lmo_check_range(lmo_context_of(task), draws, LMO_LEAST_DRAWS, INT32_MAX, "draws"));
    ((lmo_sampler *)task)->wanted = draws;
    return LMO_OK;
}

const char *lmo_task_verdict(const lmo_task *task)
{
    return task && task->class == &sampler_class ? ((const lmo_sampler *)task)->verdict : "";
}

lmo_status lmo_task_read_draws(lmo_task *task, lmo_span draws)
{
    LMO_TRY(lmo_task_check_class(task, &sampler_class, "draws"));
    const lmo_sampler *self = (const lmo_sampler *)task;
    lmo_context *context = lmo_context_of(task);
    LMO_KEEP(kept, task);
    LMO_TRY(lmo_task_prepare(task));
    if (self->drawn == 0)
        return LMO_REFUSE(context, "the task has no draws yet");
    LMO_TRY(lmo_check_span(context, draws, "draws"));
    const lmo_array shape = {NULL, self->chains * self->drawn, self->draws.cols,
                             (lmo_dtype)draws.dtype};
    LMO_TRY(lmo_check_span_like(context, draws, shape, "draws"));
    for (int64_t chain = 0; chain < self->chains; chain++) {
        const int64_t first = chain * self->wanted;
        LMO_TRY(lmo_task_deliver(
            context, lmo_submatrix(draws, chain * self->drawn, 0, self->drawn, shape.cols),
            lmo_array_rows(self->draws, first, first + self->drawn), "draws"));
    }
    return LMO_OK;
}

lmo_status lmo_task_read_diagnostics(lmo_task *task, lmo_span rhat, lmo_span bulk_size,
                                     lmo_span tail_size)
{
    LMO_TRY(lmo_task_check_class(task, &sampler_class, "diagnostics of chains"));
    lmo_sampler *self = (lmo_sampler *)task;
    LMO_KEEP(kept, task);
    LMO_TRY(lmo_task_prepare(task));
    LMO_TRY(lmo_sampler_diagnose(self));
    return lmo_deliver_diagnostics(
        lmo_context_of(task), (const lmo_span[]){rhat, bulk_size, tail_size}, self->diagnostics);
}
