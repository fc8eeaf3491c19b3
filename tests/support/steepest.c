#include "steepest.h"

#include "harness.h"

#include <float.h>
#include <math.h>

enum {
    MOST_REFLECTIONS = 12,
    SCALES = 5
};

double precision_epsilon(lmo_dtype dtype)
{
    return dtype == LMO_F32 ? (double)FLT_EPSILON : DBL_EPSILON;
}

int least_exponent(lmo_dtype dtype)
{
    return dtype == LMO_F32 ? FLT_MIN_EXP - FLT_MANT_DIG : DBL_MIN_EXP - DBL_MANT_DIG;
}

int overflow_exponent(lmo_dtype dtype)
{
    return dtype == LMO_F32 ? FLT_MAX_EXP : DBL_MAX_EXP;
}

lmo_norm *make_matrix_norm(lmo_matrix_norm kind, int64_t rows, int64_t cols)
{
    lmo_norm *norm;
    ASSERT_OK(lmo_norm_create_matrix(context, kind, rows, cols, &norm));
    return KEEP(norm);
}

lmo_span directions_of(lmo_norm *norm, int32_t tau, lmo_span gradients)
{
    const lmo_span directions = zeros((lmo_dtype)gradients.dtype, gradients.rows, gradients.cols);
    ASSERT_OK(lmo_norm_oracle(norm, tau, lmo_view_of(gradients), directions, lmo_span_none()));
    return directions;
}

static long double entry(lmo_span matrix, int64_t row, int64_t col)
{
    return (long double)get(matrix, row, col);
}

static int64_t first_largest(lmo_span x)
{
    int64_t best = 0;
    for (int64_t i = 1; i < x.cols; i++)
        if (fabs(get(x, 0, i)) > fabs(get(x, 0, best)))
            best = i;
    return best;
}

static long double largest_of(lmo_span x)
{
    return fabsl(entry(x, 0, first_largest(x)));
}

/* (|xᵢ|/largest)^exponent. The logarithm comes from the exact difference where they are near. */
static long double power_of_ratio(long double x, long double largest, long double exponent)
{
    const long double ratio = fabsl(x) / largest;
    if (ratio == 0 || ratio == 1 || exponent == 1)
        return ratio;
    return expl(exponent * (ratio > 0.5L ? log1pl((fabsl(x) - largest) / largest) : logl(ratio)));
}

static long double sum_of_powers(lmo_span x, long double exponent)
{
    const long double largest = largest_of(x);
    long double sum = 0;
    long double lost = 0;
    for (int64_t i = 0; i < x.cols; i++) {
        const long double term = power_of_ratio(entry(x, 0, i), largest, exponent) + lost;
        lost = term - ((sum + term) - sum);
        sum += term;
    }
    return sum;
}

steepest_case lp_case(double p, lmo_span gradient)
{
    steepest_case known = {gradient, zeros(LMO_F64, 1, gradient.cols), 0, 0};
    const long double largest = largest_of(gradient);
    if (largest == 0)
        return known;
    const long double order = (long double)p;
    const long double excess = 1 / (order - 1); /* of the dual exponent over 1 */
    const long double sum = sum_of_powers(gradient, 1 + excess);
    known.primal = largest * powl(sum_of_powers(gradient, order), 1 / order);
    known.dual = largest * powl(sum, 1 / (1 + excess));
    const long double divisor = powl(sum, 1 / order);
    const int64_t greediest = first_largest(gradient);
    for (int64_t i = 0; i < gradient.cols; i++) {
        const long double x = entry(gradient, 0, i);
        const long double size =
            p == 1 ? i == greediest : power_of_ratio(x, largest, excess) / divisor;
        set(known.unit, 0, i, (double)copysignl(size, x));
    }
    return known;
}

steepest_case line_case(lmo_matrix_norm kind, int64_t rows, int64_t cols, lmo_span gradient)
{
    const bool by_rows = kind == LMO_NORM_ROW;
    const int64_t across = by_rows ? cols : 1;
    const int64_t along = by_rows ? 1 : cols;
    steepest_case known = {gradient, zeros(LMO_F64, 1, rows * cols), 0, 0};
    for (int64_t line = 0; line < (by_rows ? rows : cols); line++) {
        const int64_t first = line * across;
        const int64_t end = first + along * (by_rows ? cols : rows);
        long double square = 0;
        for (int64_t i = first; i < end; i += along)
            square += entry(gradient, 0, i) * entry(gradient, 0, i);
        const long double length = sqrtl(square);
        for (int64_t i = first; i < end && length > 0; i += along)
            set(known.unit, 0, i, (double)(entry(gradient, 0, i) / length));
        known.primal = fmaxl(known.primal, length);
        known.dual += length;
    }
    return known;
}

steepest_case case_with_radius(steepest_case known, double radius)
{
    known.unit = copy_as(LMO_F64, known.unit);
    for (int64_t i = 0; i < known.unit.cols; i++)
        set(known.unit, 0, i, radius * get(known.unit, 0, i));
    known.primal /= (long double)radius;
    known.dual *= (long double)radius;
    return known;
}

static lmo_span side_by_side(lmo_span a, lmo_span b)
{
    const lmo_span both = zeros((lmo_dtype)a.dtype, 1, a.cols + b.cols);
    for (int64_t i = 0; i < both.cols; i++)
        set(both, 0, i, i < a.cols ? get(a, 0, i) : get(b, 0, i - a.cols));
    return both;
}

steepest_case case_of_two_blocks(steepest_case first, steepest_case second)
{
    return (steepest_case){side_by_side(first.gradient, second.gradient),
                           side_by_side(first.unit, second.unit),
                           fmaxl(first.primal, second.primal), first.dual + second.dual};
}

static lmo_span random_reflections(int64_t size)
{
    return normal_matrix(LMO_F64, size < MOST_REFLECTIONS ? size : MOST_REFLECTIONS, size, 0, 1);
}

singular_vectors random_singular_vectors(int64_t rows, int64_t cols)
{
    const lmo_span left = random_reflections(rows);
    return (singular_vectors){left, random_reflections(cols)};
}

static void reflect(lmo_span normals, long double *x, int64_t stride)
{
    for (int64_t k = 0; k < normals.rows; k++) {
        const double *normal = (const double *)normals.data + k * normals.cols;
        long double square = 0;
        long double along = 0;
        for (int64_t i = 0; i < normals.cols; i++) {
            square += (long double)normal[i] * (long double)normal[i];
            along += (long double)normal[i] * x[i * stride];
        }
        along *= 2 / square;
        for (int64_t i = 0; i < normals.cols; i++)
            x[i * stride] -= along * (long double)normal[i];
    }
}

static int64_t count_of_values(singular_vectors vectors)
{
    return vectors.left.cols < vectors.right.cols ? vectors.left.cols : vectors.right.cols;
}

lmo_span with_singular_values(lmo_dtype dtype, singular_vectors vectors, const double *values)
{
    const int64_t rows = vectors.left.cols;
    const int64_t cols = vectors.right.cols;
    long double *matrix = test_allocate(rows * cols, sizeof *matrix);
    for (int64_t i = 0; i < count_of_values(vectors); i++) {
        matrix[i * cols + i] = (long double)values[i];
        reflect(vectors.right, matrix + i * cols, 1);
    }
    for (int64_t col = 0; col < cols; col++)
        reflect(vectors.left, matrix + col, cols);
    const lmo_span rounded = zeros(dtype, 1, rows * cols);
    for (int64_t i = 0; i < rows * cols; i++)
        set(rounded, 0, i, (double)matrix[i]);
    return rounded;
}

steepest_case singular_case(lmo_matrix_norm kind, lmo_dtype dtype, singular_vectors vectors,
                            const double *values)
{
    const bool is_spectral = kind == LMO_NORM_SPECTRAL;
    double *ones = test_allocate(count_of_values(vectors), sizeof *ones);
    long double sum = 0;
    for (int64_t i = 0; i < count_of_values(vectors); i++) {
        ones[i] = is_spectral ? values[i] > 0 : i == 0;
        sum += (long double)values[i];
    }
    const long double top = (long double)values[0];
    return (steepest_case){with_singular_values(dtype, vectors, values),
                           with_singular_values(LMO_F64, vectors, ones), is_spectral ? top : sum,
                           is_spectral ? sum : top};
}

typedef struct trial {
    steepest_case known;
    double tolerance;
    long double scales[SCALES];
    lmo_span gradients; /* a row for each scale */
} trial;

static trial scale_gradient(steepest_case known, double epsilons)
{
    const lmo_dtype dtype = (lmo_dtype)known.gradient.dtype;
    const long double sizes[] = {largest_of(known.gradient), known.primal, known.dual,
                                 known.dual * largest_of(known.unit)};
    long double least = sizes[0];
    long double most = sizes[0];
    for (int i = 1; i < 4; i++) {
        least = fminl(least, sizes[i]);
        most = fmaxl(most, sizes[i]);
    }
    /* Most entries of the lowest are subnormal or near it, yet it loses only ε/256 of its size. */
    const int lowest = least_exponent(dtype) - ilogb(precision_epsilon(dtype)) + 8 - ilogbl(least);
    const int highest = overflow_exponent(dtype) - 2 - ilogbl(most);
    const trial self = {known,
                        epsilons * precision_epsilon(dtype),
                        {1, ldexpl(1, lowest), 0, ldexpl(1, highest), ldexpl(1, lowest / 2)},
                        zeros(dtype, SCALES, known.gradient.cols)};
    for (int64_t row = 0; row < SCALES; row++)
        for (int64_t i = 0; i < known.gradient.cols; i++)
            set(self.gradients, row, i, (double)(self.scales[row] * entry(known.gradient, 0, i)));
    return self;
}

static void assert_close(const trial *self, const char *what, int64_t row, long double error,
                         long double size)
{
    ck_assert_msg(fabsl(error) <= (long double)self->tolerance * size,
                  "%s is off by %g of its size, at a scale of %g in %lld dimensions", what,
                  (double)(error / size), (double)self->scales[row],
                  (long long)self->gradients.cols);
}

static void check_lengths(const trial *self, const char *what, lmo_span lengths, long double unit)
{
    for (int64_t row = 0; row < SCALES; row++) {
        const long double expected = self->scales[row] * unit;
        assert_close(self, what, row, entry(lengths, row, 0) - expected, expected);
    }
}

static void check_direction(const trial *self, int32_t tau, lmo_span directions, int64_t row)
{
    const long double dual = self->scales[row] * self->known.dual;
    const long double length = tau == 1 ? dual : dual > 0;
    long double error = 0;
    long double pairing = 0;
    for (int64_t i = 0; i < directions.cols; i++) {
        const long double actual = entry(directions, row, i);
        error = fmaxl(error, fabsl(actual + length * entry(self->known.unit, 0, i)));
        pairing += actual * entry(self->gradients, row, i);
    }
    assert_close(self, "the direction", row, error, length * largest_of(self->known.unit));
    assert_close(self, "its product with g", row, pairing + length * dual, length * dual);
}

void check_steepest(lmo_norm *norm, steepest_case known, double epsilons)
{
    const trial self = scale_gradient(known, epsilons);
    const lmo_view gradients = lmo_view_of(self.gradients);
    const lmo_span directions = zeros((lmo_dtype)gradients.dtype, SCALES, gradients.cols);
    const lmo_span lengths = zeros((lmo_dtype)gradients.dtype, SCALES, 1);
    for (int32_t tau = 1; tau >= 0; tau--) {
        ASSERT_OK(lmo_norm_oracle(norm, tau, gradients, directions, lengths));
        check_lengths(&self, "the oracle's dual norm", lengths, known.dual);
        for (int64_t row = 0; row < SCALES; row++)
            check_direction(&self, tau, directions, row);
    }
    ASSERT_OK(lmo_norm_primal(norm, lmo_view_of(directions), lengths));
    for (int64_t row = 0; row < SCALES; row++)
        assert_close(&self, "the direction's norm", row,
                     entry(lengths, row, 0) - (self.scales[row] > 0), 1);
    ASSERT_OK(lmo_norm_primal(norm, gradients, lengths));
    check_lengths(&self, "the norm", lengths, known.primal);
    ASSERT_OK(lmo_norm_dual(norm, gradients, lengths));
    check_lengths(&self, "the dual norm", lengths, known.dual);
}
