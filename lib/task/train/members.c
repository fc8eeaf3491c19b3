#include "task/train/members.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "objective/loss.h"
#include "simd/rows.h"

#include <math.h>
#include <string.h>

enum {
    /* A member's rows are cut into slabs, which threads share, and whose gradients add in order. */
    SLAB_ROWS = 2 * LMO_PASS_ROWS,
    MOST_SLABS = 8
};

typedef struct ensemble {
    lmo_objective objective;
    lmo_folds folds;
} ensemble;

/* What both an evaluation and a prediction need. */
typedef struct passes {
    lmo_context *context;
    const lmo_perceptron_loops *loops;
    const lmo_perceptron *network;
    lmo_array members, weights;
    lmo_workspaces layers, outputs;
} passes;

static void *row_of(lmo_array array, int64_t row)
{
    return lmo_array_rows(array, row, row + 1).data;
}

static void fold_member(void *job, lmo_range range)
{
    const passes *self = job;
    self->loops->fold(self->network, row_of(self->members, range.begin),
                      row_of(self->weights, range.begin));
}

static lmo_status start_passes(lmo_scratch *scratch, const lmo_perceptron *network,
                               lmo_array members, passes *out)
{
    *out =
        (passes){scratch->context, LMO_LOOPS(lmo_perceptron_loops, scratch->context, members.dtype),
                 network, .members = members};
    out->weights = lmo_scratch_take_like(scratch, members);
    out->layers = lmo_scratch_take_workspaces(scratch, LMO_PASS_ROWS * lmo_pass_stride(network),
                                              lmo_dtype_size(members.dtype));
    out->outputs =
        lmo_scratch_take_workspaces(scratch, LMO_PASS_ROWS * network->outputs, sizeof(double));
    LMO_TRY(scratch->status);
    lmo_parallel_for(scratch->context, members.rows, 1, fold_member, out);
    return LMO_OK;
}

static lmo_pass pass_of(const passes *self, int64_t member, int worker, lmo_array inputs)
{
    return (lmo_pass){self->network, row_of(self->weights, member), inputs,
                      .workspace = lmo_workspace(self->layers, worker),
                      .outputs = lmo_workspace(self->outputs, worker)};
}

typedef struct evaluating {
    passes passes;
    const lmo_folds *folds;
    const lmo_evaluation *evaluation;
    int64_t rows, slabs; /* of each member */
    lmo_array sums;      /* for each member, the gradients of its slabs but the first */
} evaluating;

/* The minibatches are a Kronecker sequence, which takes each row about once before it repeats. */
static void pick_rows(const evaluating *self, int64_t member, int64_t first, int64_t count,
                      int64_t *picks)
{
    const lmo_folds *folds = self->folds;
    const lmo_evaluation *evaluation = self->evaluation;
    const double begin = (double)member / (double)self->passes.members.rows;
    const uint64_t start = (uint64_t)lmo_random_below(
        (lmo_stream){evaluation->seed, LMO_PURPOSE_MINIBATCH, 0}, (uint64_t)member, INT64_MAX);
    for (int64_t i = 0; i < count; i++) {
        const uint64_t draw =
            (uint64_t)evaluation->step * (uint64_t)self->rows + (uint64_t)(first + i);
        const double turn = (double)((start + draw * UINT64_C(0x9e3779b97f4a7c15)) >> 11) * 0x1p-53;
        const double share =
            begin + (evaluation->state ? folds->held_share + (1 - folds->held_share) * turn
                                       : folds->held_share * ((double)(first + i) + M_SQRT1_2) /
                                             (double)self->rows);
        picks[i] = folds->table->rows[lmo_row_table_place(folds->table, share - (share >= 1))];
    }
}

static lmo_array slab_gradient(const evaluating *self, int64_t member, int64_t slab)
{
    const int64_t row = slab == 0 ? member : member * (self->slabs - 1) + slab - 1;
    return lmo_array_rows(slab == 0 ? self->evaluation->gradient : self->sums, row, row + 1);
}

static void average_errors(const evaluating *self, const lmo_pass *pass)
{
    const lmo_examples examples = self->folds->examples;
    const int64_t outputs = pass->network->outputs;
    const double smoothing = examples.loss == LMO_LOSS_SOFTMAX ? self->folds->smoothing : 0;
    const double spread = smoothing / (double)outputs, share = 1 / (double)self->rows;
    for (int64_t i = 0; i < pass->count; i++) {
        double *errors = pass->outputs + i * outputs;
        if (smoothing > 0)
            errors[(int64_t)lmo_array_get(examples.labels, pass->picks[i], 0)] += smoothing;
        for (int64_t k = 0; k < outputs; k++)
            errors[k] = (errors[k] - spread) * share;
    }
}

static double evaluate_slabs(void *job, lmo_range range)
{
    const evaluating *self = job;
    const lmo_examples examples = self->folds->examples;
    lmo_context alone = {.threads = 1, .isa = self->passes.context->isa};
    const double weight = 1 / (double)self->rows / (double)self->passes.members.rows;
    double loss = 0;
    for (int64_t piece = range.begin; piece < range.end; piece++) {
        const int64_t member = piece / self->slabs, slab = piece % self->slabs;
        const int64_t end = self->rows * (slab + 1) / self->slabs;
        const lmo_array gradient = slab_gradient(self, member, slab);
        if (gradient.data)
            memset(gradient.data, 0, lmo_array_bytes(gradient));
        int64_t picks[LMO_PASS_ROWS];
        lmo_pass pass = pass_of(&self->passes, member, range.worker, examples.inputs);
        pass.picks = picks;
        for (int64_t first = self->rows * slab / self->slabs; first < end; first += pass.count) {
            pass.count = lmo_min(LMO_PASS_ROWS, end - first);
            pick_rows(self, member, first, pass.count, picks);
            self->passes.loops->forward(&pass);
            const lmo_array outputs = {pass.outputs, pass.count, pass.network->outputs, LMO_F64};
            loss += lmo_loss_differentiate(&alone, examples.loss, outputs, examples.labels, picks,
                                           weight);
            if (gradient.data) {
                average_errors(self, &pass);
                self->passes.loops->backward(&pass, gradient.data);
            }
        }
    }
    return loss;
}

static void finish_member(void *job, lmo_range range)
{
    const evaluating *self = job;
    const lmo_array sum = slab_gradient(self, range.begin, 0);
    for (int64_t slab = 1; slab < self->slabs; slab++)
        LMO_LOOPS(lmo_rows_loops, self->passes.context, sum.dtype)
            ->blend(sum, 1, sum, 1, slab_gradient(self, range.begin, slab));
    self->passes.loops->unfold(self->passes.network, row_of(self->passes.members, range.begin),
                               sum.data);
}

static lmo_status evaluate(lmo_objective *objective, lmo_evaluation *evaluation)
{
    LMO_SCRATCH(scratch, lmo_context_of(objective));
    const lmo_folds *folds = &((const ensemble *)objective)->folds;
    const lmo_array members = evaluation->at;
    evaluating job = {.folds = folds,
                      .evaluation = evaluation,
                      .rows = evaluation->state ? folds->minibatch : folds->held_rows};
    job.slabs = lmo_min(lmo_divide_up(job.rows, SLAB_ROWS), MOST_SLABS);
    if (evaluation->gradient.data && job.slabs > 1)
        job.sums = lmo_scratch_take_array(&scratch, members.rows * (job.slabs - 1), members.cols,
                                          members.dtype);
    LMO_TRY(start_passes(&scratch, folds->network, members, &job.passes));
    const double loss =
        lmo_parallel_sum(scratch.context, members.rows * job.slabs, 1, evaluate_slabs, &job);
    if (evaluation->gradient.data)
        lmo_parallel_for(scratch.context, members.rows, 1, finish_member, &job);
    if (evaluation->value)
        *evaluation->value = loss;
    return LMO_OK;
}

lmo_status lmo_members_objective(lmo_context *context, lmo_folds folds, lmo_objective **out)
{
    static const lmo_objective_class class = {.evaluate = evaluate};
    ensemble *self = lmo_objective_allocate(context, &class, sizeof *self, NULL);
    if (!self)
        return LMO_ERROR_MEMORY;
    self->folds = folds;
    *out = &self->objective;
    return LMO_OK;
}

typedef struct predicting {
    passes passes;
    const lmo_encoding *encoding;
    lmo_array cells, outputs;
    lmo_workspaces inputs;
} predicting;

static void predict_rows(void *job, lmo_range range)
{
    const predicting *self = job;
    const lmo_perceptron *network = self->passes.network;
    const lmo_array members = self->passes.members;
    const lmo_array inputs = {lmo_workspace(self->inputs, range.worker), range.end - range.begin,
                              network->scores + network->lookup_count, members.dtype};
    lmo_encode_variables(self->encoding, network,
                         lmo_array_rows(self->cells, range.begin, range.end), inputs);
    double *means = row_of(self->outputs, range.begin);
    for (int64_t member = 0; member < members.rows; member++) {
        lmo_pass pass = pass_of(&self->passes, member, range.worker, inputs);
        pass.count = inputs.rows;
        self->passes.loops->forward(&pass);
        for (int64_t row = 0; self->encoding->classes.data && row < inputs.rows; row++)
            lmo_softmax(pass.outputs + row * network->outputs, network->outputs);
        for (int64_t k = 0; k < inputs.rows * network->outputs; k++)
            means[k] = (member > 0 ? means[k] : 0) + pass.outputs[k] / (double)members.rows;
    }
}

lmo_status lmo_members_predict(const lmo_encoding *encoding, const lmo_perceptron *network,
                               lmo_array members, lmo_array cells, lmo_array outputs)
{
    LMO_SCRATCH(scratch, lmo_context_of(encoding->schema));
    predicting job = {.encoding = encoding, .cells = cells, .outputs = outputs};
    job.inputs = lmo_scratch_take_workspaces(
        &scratch, LMO_PASS_ROWS * (network->scores + network->lookup_count),
        lmo_dtype_size(members.dtype));
    LMO_TRY(start_passes(&scratch, network, members, &job.passes));
    return lmo_parallel_for_interruptible(scratch.context, cells.rows, LMO_PASS_ROWS, predict_rows,
                                          &job);
}
