/* The sampling task's handle: its settings and its results. */
#include "task/sample/sampler.h"

#include "base/integer.h"
#include "base/view.h"
#include "linalg/strided.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    DEFAULT_CHAINS = 128,
    /* Fewer chains arrive for fewer gradients, and R̂ needs them long. Four can still disagree. */
    LEAST_CHOSEN_CHAINS = 4,
    EFFECTIVE_FOR_EACH_CHAIN = 200,
    LEAST_CHOSEN_DRAWS = 50,
    LEAST_DEFAULT_SCOUTS = 32,
    LEAST_UNIT = 48, /* states in the first block of the tuning */
    MOST_UNIT = 256
};

static void free_run(lmo_sampler *self)
{
    lmo_mixture_free(&self->mixture);
    lmo_free(self->draws.data);
    lmo_free(self->statistics.data);
    lmo_free(self->diagnostics.data);
    self->draws.data = self->statistics.data = self->diagnostics.data = NULL;
}

static void dispose(void *handle)
{
    lmo_sampler *self = handle;
    free_run(self);
    lmo_free(self->start.data);
    lmo_free(self->density.lower);
    lmo_task_dispose(self);
}

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return lmo_min(lmo_max(value, least), most);
}

/* A chain's part of the draws or of their statistics. */
static lmo_array rows_of(const lmo_sampler *self, lmo_array all, int64_t chain)
{
    return lmo_array_rows(all, chain * self->wanted, chain * self->wanted + self->drawn);
}

/* Gives `to` the draws so far of each chain, and frees `from`. */
static void move_draws(const lmo_sampler *self, lmo_array to, lmo_array *from)
{
    for (int64_t chain = 0; chain < self->chains && self->drawn > 0; chain++) {
        const int64_t first = chain * (to.rows / self->chains);
        lmo_array_copy(lmo_context_of(self), lmo_array_rows(to, first, first + self->drawn),
                       rows_of(self, *from, chain));
    }
    lmo_free(from->data);
    *from = to;
}

lmo_status lmo_sampler_reserve(lmo_sampler *self, int64_t wanted)
{
    lmo_context *context = lmo_context_of(self);
    const int64_t cols = self->start.cols, rows = lmo_times(self->chains, wanted);
    /* The draws, a block of the warm-up with its fit, and the chains in motion. */
    const double draw_bytes = (double)lmo_dtype_size(self->density.dtype) * (double)wanted;
    LMO_TRY(lmo_check_memory(context, (double)(cols + LMO_STATISTICS) *
                                          ((double)self->chains * (draw_bytes + 300) + 1e5)));
    lmo_array draws, statistics;
    LMO_TRY(lmo_array_allocate(context, rows, cols, self->density.dtype, &draws));
    if (lmo_array_allocate(context, rows, LMO_STATISTICS, LMO_F64, &statistics) != LMO_OK) {
        lmo_free(draws.data);
        return LMO_ERROR_MEMORY;
    }
    move_draws(self, draws, &self->draws);
    move_draws(self, statistics, &self->statistics);
    self->wanted = wanted;
    return LMO_OK;
}

static lmo_status prepare(lmo_task *task)
{
    lmo_sampler *self = (lmo_sampler *)task;
    free_run(self);
    int64_t wanted = self->length ? self->length : LMO_DEFAULT_DRAWS, unit = MOST_UNIT;
    self->chains = self->start.rows > 1 ? self->start.rows : DEFAULT_CHAINS;
    if (self->effective)
        self->chains =
            clamp(self->effective / EFFECTIVE_FOR_EACH_CHAIN, LEAST_CHOSEN_CHAINS, DEFAULT_CHAINS);
    if (self->given_chains)
        self->chains = self->given_chains;
    if (self->effective) {
        wanted = lmo_max(lmo_divide_up(self->effective, self->chains),
                         lmo_max(self->length, LEAST_CHOSEN_DRAWS));
        unit = clamp(self->effective / 16 + self->start.cols, LEAST_UNIT, MOST_UNIT);
    }
    LMO_TRY(lmo_check_memory(lmo_context_of(task),
                             (double)self->scouts * (32 * (double)self->start.cols + 128)));
    LMO_TRY(lmo_sampler_reserve(self, wanted));
    LMO_TRY(lmo_array_allocate(lmo_context_of(task), LMO_DIAGNOSTICS, self->start.cols, LMO_F64,
                               &self->diagnostics));
    self->density.calls = 0;
    self->mixture = (lmo_mixture){
        .density = &self->density,
        .seed = task->settings.seed,
        .unit = unit,
        .scouts = self->scouts >= 0 ? self->scouts : lmo_max(self->chains, LEAST_DEFAULT_SCOUTS),
        .most_steps = LMO_MAX_PATH_STEPS};
    LMO_TRY(lmo_mixture_create(&self->mixture, self->start, self->chains));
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
    case LMO_FIGURE_MODES:
        *value = lmo_mixture_number_modes(&self->mixture, (int[LMO_MAX_MODES]){0});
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
    self->scouts = -1;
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
    ((lmo_sampler *)task)->given_chains = chains;
    return LMO_OK;
}

lmo_status lmo_task_set_draws(lmo_task *task, int64_t draws)
{
    LMO_TRY(check_settable(task, "number of draws"));
    LMO_TRY(lmo_check_range(lmo_context_of(task), draws, LMO_LEAST_DRAWS, INT32_MAX, "draws"));
    ((lmo_sampler *)task)->length = draws;
    return LMO_OK;
}

lmo_status lmo_task_set_scouts(lmo_task *task, int64_t scouts)
{
    LMO_TRY(check_settable(task, "number of scouts"));
    LMO_TRY(lmo_check_range(lmo_context_of(task), scouts, 0, INT32_MAX, "scouts"));
    ((lmo_sampler *)task)->scouts = scouts;
    return LMO_OK;
}

lmo_status lmo_task_set_effective(lmo_task *task, int64_t effective)
{
    LMO_TRY(lmo_task_check_class(task, &sampler_class, "effective size"));
    lmo_sampler *self = (lmo_sampler *)task;
    if (task->is_working)
        return LMO_REFUSE(lmo_context_of(task),
                          "a task cannot change its effective size from its own callback");
    LMO_TRY(lmo_check_range(lmo_context_of(task), effective, 1, INT32_MAX, "effective"));
    self->effective = effective;
    /* Draws that were completed by short paths are as exact as any, so they stay. */
    self->mixture.most_steps = LMO_MAX_PATH_STEPS;
    self->is_insistent |= self->is_ending;
    self->is_ending = self->is_previewed = false;
    self->outcome = LMO_OUTCOME_NONE;
    self->task.verdict[0] = '\0';
    return LMO_OK;
}

/* Writes so many columns of the draws or their statistics. */
static lmo_status deliver(const lmo_sampler *self, lmo_span to, lmo_array from, int64_t col,
                          int64_t cols, const char *name)
{
    lmo_context *context = lmo_context_of(self);
    if (self->drawn == 0)
        return LMO_REFUSE(context, "the task has no draws yet");
    LMO_TRY(lmo_check_span(context, to, name));
    const lmo_array shape = {NULL, self->chains * self->drawn, cols, (lmo_dtype)to.dtype};
    LMO_TRY(lmo_check_span_like(context, to, shape, name));
    LMO_SCRATCH(scratch, context);
    const lmo_array part = lmo_scratch_take_array(&scratch, self->drawn, cols, from.dtype);
    LMO_TRY(scratch.status);
    for (int64_t chain = 0; chain < self->chains; chain++) {
        const lmo_span rows = lmo_array_span(rows_of(self, from, chain));
        lmo_gather(context, part, lmo_view_of(lmo_submatrix(rows, 0, col, self->drawn, cols)));
        LMO_TRY(lmo_task_deliver(
            context, lmo_submatrix(to, chain * self->drawn, 0, self->drawn, cols), part, name));
    }
    return LMO_OK;
}

lmo_status lmo_task_read_draws(lmo_task *task, lmo_span draws)
{
    LMO_TRY(lmo_task_check_class(task, &sampler_class, "draws"));
    const lmo_sampler *self = (const lmo_sampler *)task;
    LMO_KEEP(kept, task);
    LMO_TRY(lmo_task_prepare(task));
    return deliver(self, draws, self->draws, 0, self->draws.cols, "draws");
}

lmo_status lmo_task_read_draw_statistics(lmo_task *task, lmo_span log_density, lmo_span divergences,
                                         lmo_span mode)
{
    LMO_TRY(lmo_task_check_class(task, &sampler_class, "draws"));
    const lmo_sampler *self = (const lmo_sampler *)task;
    LMO_KEEP(kept, task);
    LMO_TRY(lmo_task_prepare(task));
    const lmo_span spans[LMO_STATISTICS] = {log_density, divergences, mode};
    static const char *const names[LMO_STATISTICS] = {"log_density", "divergences", "mode"};
    for (int k = 0; k < LMO_STATISTICS; k++)
        if (spans[k].data)
            LMO_TRY(deliver(self, spans[k], self->statistics, k, 1, names[k]));
    return LMO_OK;
}

static lmo_status read_diagnostics(lmo_task *task, const lmo_span *spans)
{
    LMO_TRY(lmo_task_check_class(task, &sampler_class, "diagnostics of chains"));
    lmo_sampler *self = (lmo_sampler *)task;
    LMO_KEEP(kept, task);
    LMO_TRY(lmo_task_prepare(task));
    LMO_TRY(lmo_sampler_diagnose(self));
    return lmo_deliver_diagnostics(lmo_context_of(task), spans, self->diagnostics);
}

lmo_status lmo_task_read_diagnostics(lmo_task *task, lmo_span rhat, lmo_span bulk_size,
                                     lmo_span tail_size)
{
    return read_diagnostics(task, (const lmo_span[LMO_DIAGNOSTICS]){rhat, bulk_size, tail_size});
}

lmo_status lmo_task_read_mcse(lmo_task *task, lmo_span mcse)
{
    return read_diagnostics(task, (const lmo_span[LMO_DIAGNOSTICS]){[LMO_MCSE] = mcse});
}
