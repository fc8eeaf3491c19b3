/* The entropy and the score of the Gaussian fitted to the particles. The work is in f64, on
 * coordinates that are centred and scaled axis by axis, so neither place nor units matter. */
#include "objective/objective.h"

#include "base/parallel.h"
#include "linalg/arithmetic.h"
#include "linalg/cholesky.h"
#include "simd/multiply.h"

#include <float.h>
#include <inttypes.h>
#include <lmo/score.h>
#include <math.h>

enum {
    COVARIANCE_ROWS = 24, /* that one task finds */
    SCORE_ROWS = 192,
};

/* A standard coordinate is (x - centre)·scale - remainder. */
typedef struct axis {
    double centre, scale;
    double remainder; /* the part of the mean that rounding left out of the centre */
    double noise;     /* the standard variance that rounding alone could make */
} axis;

typedef struct gaussian_fit {
    lmo_context *context;
    const lmo_evaluation *evaluation;
    int64_t dimension;
    axis *axes;
    lmo_array weighted; /* row i is √aᵢ times the standard particle */
    lmo_array matrix;   /* the standard covariance, and then its inverse */
    lmo_workspaces workspaces;
} gaussian_fit;

static double standard(const gaussian_fit *self, lmo_array points, int64_t row, int64_t col)
{
    const axis along = self->axes[col];
    return (lmo_array_get(points, row, col) - along.centre) * along.scale - along.remainder;
}

/* `work` holds a point. */
static void choose_axes(const gaussian_fit *self, double *work)
{
    const lmo_measure measure = self->evaluation->measure;
    const lmo_array points = measure.positions;
    lmo_measure_mean(measure, work);
    for (int64_t col = 0; col < points.cols; col++) {
        self->axes[col] = (axis){.centre = work[col], .scale = 1};
        work[col] = DBL_MIN;
    }
    for (int64_t row = 0; row < points.rows; row++) {
        for (int64_t col = 0; col < points.cols && measure.weights[row] > 0; col++) {
            const double offset = fabs(standard(self, points, row, col));
            work[col] = offset > work[col] ? offset : work[col];
        }
    }
    for (int64_t col = 0; col < points.cols; col++) {
        self->axes[col].scale = lmo_inverse_power_of_two(work[col]);
        work[col] = 0;
    }
    for (int64_t row = 0; row < points.rows; row++)
        for (int64_t col = 0; col < points.cols && measure.weights[row] > 0; col++)
            work[col] += measure.weights[row] * standard(self, points, row, col);
    for (int64_t col = 0; col < points.cols; col++)
        self->axes[col].remainder = work[col];
}

static void find_weighted(void *job, lmo_range range)
{
    const gaussian_fit *self = job;
    const lmo_measure measure = self->evaluation->measure;
    for (int64_t row = range.begin; row < range.end; row++) {
        const double root = sqrt(measure.weights[row]);
        for (int64_t col = 0; col < self->dimension; col++)
            lmo_array_set(self->weighted, row, col,
                          root > 0 ? root * standard(self, measure.positions, row, col) : 0);
    }
}

static void find_covariance(void *job, lmo_range range)
{
    const gaussian_fit *self = job;
    const int64_t dimension = self->dimension;
    const lmo_product product = {
        .rows = range.end - range.begin,
        .cols = dimension,
        .depth = self->weighted.rows,
        .left = {(const double *)self->weighted.data + range.begin, 1, dimension},
        .right = {self->weighted.data, dimension, 1},
        .result = lmo_array_rows(self->matrix, range.begin, range.end).data,
        .result_stride = dimension,
        .scale = 1,
    };
    LMO_LOOPS(lmo_multiply_loops, self->context, LMO_F64)->multiply(&product);
}

/* Rounding enters through the particles' own coordinates, and through the covariance's sums. */
static void estimate_noise(const gaussian_fit *self)
{
    const double precision =
        self->evaluation->at.dtype == LMO_F32 ? (double)FLT_EPSILON : DBL_EPSILON;
    for (int64_t col = 0; col < self->dimension; col++) {
        axis *along = &self->axes[col];
        const double variance = lmo_array_get(self->matrix, col, col);
        const double unit = precision * hypot(along->centre * along->scale, sqrt(variance));
        along->noise = (double)self->dimension * (unit * unit + 64 * DBL_EPSILON * variance);
    }
}

static lmo_status invert(const gaussian_fit *self, double *log_determinant)
{
    estimate_noise(self);
    const lmo_span matrix = lmo_array_span(self->matrix);
    const lmo_status status = lmo_potrf(self->context, matrix);
    bool is_singular = status == LMO_ERROR_NUMERICAL;
    *log_determinant = 0;
    if (!is_singular) {
        LMO_TRY(status);
        for (int64_t col = 0; col < self->dimension; col++)
            *log_determinant +=
                2 * (log(lmo_array_get(self->matrix, col, col)) - log(self->axes[col].scale));
        LMO_TRY(lmo_potri(self->context, matrix));
    }
    /* The inverse's diagonal is one over the variance that the other axes leave unexplained. */
    for (int64_t col = 0; col < self->dimension; col++)
        is_singular |= !(lmo_array_get(self->matrix, col, col) * self->axes[col].noise < 1);
    if (is_singular)
        return LMO_FAIL(self->context, LMO_ERROR_NUMERICAL,
                        "the particles lie in a hyperplane, so their covariance is singular; "
                        "spread them along all %" PRId64 " axes, or use the density estimate",
                        self->dimension);
    return LMO_OK;
}

static void find_scores(void *job, lmo_range range)
{
    const gaussian_fit *self = job;
    const int64_t dimension = self->dimension;
    const int64_t count = range.end - range.begin;
    double *points = lmo_workspace(self->workspaces, range.worker);
    double *scores = points + count * dimension;
    for (int64_t i = 0; i < count; i++)
        for (int64_t col = 0; col < dimension; col++)
            points[i * dimension + col] =
                standard(self, self->evaluation->at, range.begin + i, col);
    const lmo_product product = {
        .rows = count,
        .cols = dimension,
        .depth = dimension,
        .left = {points, dimension, 1},
        .right = {self->matrix.data, dimension, 1},
        .result = scores,
        .result_stride = dimension,
        .scale = -1,
    };
    LMO_LOOPS(lmo_multiply_loops, self->context, LMO_F64)->multiply(&product);
    for (int64_t i = 0; i < count; i++)
        for (int64_t col = 0; col < dimension; col++)
            lmo_array_set(self->evaluation->gradient, range.begin + i, col,
                          scores[i * dimension + col] * self->axes[col].scale);
}

static lmo_status check_points(const lmo_objective *objective, lmo_array points)
{
    if (points.rows <= points.cols)
        return LMO_FAIL(lmo_context_of(objective), LMO_ERROR_NUMERICAL,
                        "the covariance of %" PRId64 " particles in %" PRId64
                        " dimensions is singular; a Gaussian fit needs more particles than that",
                        points.rows, points.cols);
    return LMO_OK;
}

static lmo_status evaluate(lmo_objective *objective, lmo_evaluation *evaluation)
{
    lmo_context *context = lmo_context_of(objective);
    const int64_t count = evaluation->measure.positions.rows;
    const int64_t dimension = evaluation->at.cols;
    LMO_SCRATCH(scratch, context);
    gaussian_fit self = {.context = context, .evaluation = evaluation, .dimension = dimension};
    self.axes = lmo_scratch_take(&scratch, dimension, sizeof *self.axes);
    self.weighted = lmo_scratch_take_array(&scratch, count, dimension, LMO_F64);
    self.matrix = lmo_scratch_take_array(&scratch, dimension, dimension, LMO_F64);
    self.workspaces =
        lmo_scratch_take_workspaces(&scratch, dimension * SCORE_ROWS * 2, sizeof(double));
    LMO_TRY(scratch.status);

    choose_axes(&self, lmo_workspace(self.workspaces, 0));
    lmo_parallel_for(context, count, lmo_row_grain(dimension), find_weighted, &self);
    lmo_parallel_for(context, dimension, COVARIANCE_ROWS, find_covariance, &self);
    double log_determinant;
    LMO_TRY(invert(&self, &log_determinant));
    if (evaluation->value)
        *evaluation->value = -((double)dimension * log(2 * M_PI * M_E) + log_determinant) / 2;
    if (evaluation->gradient.data)
        lmo_parallel_for(context, evaluation->at.rows, SCORE_ROWS, find_scores, &self);
    return LMO_OK;
}

static const lmo_objective_class gaussian_score_class = {.check_points = check_points,
                                                         .evaluate = evaluate};

lmo_status lmo_objective_create_gaussian_score(lmo_context *context, lmo_objective **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    *out = lmo_objective_allocate(context, &gaussian_score_class, sizeof **out, NULL);
    return *out ? LMO_OK : LMO_ERROR_MEMORY;
}
