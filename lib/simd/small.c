/* A stack holds one matrix in each lane, transposed if it is tall, and divided by a power of two
 * near its largest entry. No lane's result depends on another's.
 *
 * The decomposition is Hestenes's one-sided Jacobi method. Rotations J make the rows of X
 * orthogonal, so that JX = ΣVᵀ and U = Jᵀ. Each row of X is followed by that of J, and turns with
 * it. */
#include "simd/small.h"

#include "simd/rowwise.h"

enum {
    MAX_SIDE = 32,
    MAX_PAIRS = MAX_SIDE / 2,
    MAX_SWEEPS = 60, /* a guard: convergence is quadratic, and takes about ten at the most */
};

typedef struct stack {
    vec *entries;
    int64_t rows, cols, stride;
    int64_t first, lanes; /* its matrices among all */
    vec divisor;
    vec largest; /* entry, after the division */
} stack;

/* A matrix of vectors to be read. */
typedef struct factor {
    const vec *entries;
    int64_t row_stride, col_stride;
} factor;

INLINE factor as_factor(const vec *entries, int64_t stride)
{
    return (factor){entries, stride, 1};
}

INLINE factor transposed(const vec *entries, int64_t stride)
{
    return (factor){entries, 1, stride};
}

/* Copies between the stack and its rows of the array. */
INLINE void transfer(const stack *self, lmo_matrices matrices, lmo_array array, lmo_dtype dtype,
                     bool is_load)
{
    const bool is_tall = matrices.rows > matrices.cols;
    const int64_t row_step = is_tall ? 1 : self->cols;
    const int64_t col_step = is_tall ? self->rows : 1;
    array.dtype = dtype;
    for (int64_t row = 0; row < self->rows; row++)
        for (int64_t col = 0; col < self->cols; col++) {
            vec *entry = &self->entries[row * self->stride + col];
            vec lanes = is_load ? vec_splat(0) : *entry;
            const int64_t index = row * row_step + col * col_step;
            UNROLL
            for (int lane = 0; lane < LANES; lane++) {
                /* Past the end the last matrix repeats. */
                const int64_t matrix = self->first + lmo_min(lane, self->lanes - 1);
                if (is_load)
                    lanes[lane] = (real)lmo_array_get(array, matrix, index);
                else
                    lmo_array_set(array, matrix, index, (double)lanes[lane]);
            }
            *entry = lanes;
        }
}

static stack load(lmo_matrices matrices, int64_t first, vec *entries, int64_t stride)
{
    stack self = {.entries = entries,
                  .rows = lmo_short_side(matrices),
                  .cols = lmo_long_side(matrices),
                  .stride = stride,
                  .first = first,
                  .lanes = lmo_min(LANES, matrices.in.rows - first)};
    if (matrices.in.dtype == LMO_F32)
        transfer(&self, matrices, matrices.in, LMO_F32, true);
    else
        transfer(&self, matrices, matrices.in, LMO_F64, true);
    vec largest = vec_splat(0);
    for (int64_t row = 0; row < self.rows; row++)
        for (int64_t col = 0; col < self.cols; col++)
            largest = vec_max(largest, vec_abs(entries[row * stride + col]));
    const vec_bits exponent = (vec_bits)vec_max(largest, vec_splat(REAL_MIN)) >> MANTISSA_BITS;
    self.divisor = (vec)(exponent << MANTISSA_BITS);
    const vec inverse = 1 / self.divisor;
    self.largest = largest * inverse;
    for (int64_t row = 0; row < self.rows; row++)
        for (int64_t col = 0; col < self.cols; col++)
            entries[row * stride + col] *= inverse;
    return self;
}

/* Writes the results for a stack. `result` is dense. */
static void store(stack self, lmo_matrices matrices, vec *result, vec sum)
{
    for (int64_t lane = 0; lane < self.lanes; lane++)
        matrices.sums[self.first + lane] = (double)sum[lane] * (double)self.divisor[lane];
    self.entries = result;
    self.stride = self.cols;
    if (matrices.out.data && matrices.out.dtype == LMO_F32)
        transfer(&self, matrices, matrices.out, LMO_F32, false);
    else if (matrices.out.data)
        transfer(&self, matrices, matrices.out, LMO_F64, false);
}

INLINE vec dot(const vec *x, const vec *y, int64_t count)
{
    vec sum = x[0] * y[0];
    for (int64_t i = 1; i < count; i++)
        sum += x[i] * y[i];
    return sum;
}

/* `result` is dense. Its rows go a few at a time, as independent chains of additions. */
INLINE void multiply(vec *restrict result, int64_t rows, int64_t cols, int64_t depth, factor left,
                     factor right)
{
    enum {
        HEIGHT = 4
    };
    for (int64_t first = 0; first < rows; first += HEIGHT)
        for (int64_t col = 0; col < cols; col++) {
            vec sums[HEIGHT] = {0};
            for (int64_t k = 0; k < depth; k++) {
                UNROLL
                for (int i = 0; i < HEIGHT; i++) {
                    const int64_t row = lmo_min(first + i, rows - 1);
                    sums[i] += left.entries[row * left.row_stride + k * left.col_stride] *
                               right.entries[k * right.row_stride + col * right.col_stride];
                }
            }
            UNROLL
            for (int i = 0; i < HEIGHT; i++)
                if (first + i < rows)
                    result[(first + i) * cols + col] = sums[i];
        }
}

/* Two rows, and the rotation that makes them orthogonal. */
typedef struct pair {
    vec *x, *y;
    const stack *owner;
    vec cosine, sine;
} pair;

/* Lanes that need no rotation get the identity. A row far under the rounding of the largest entry
 * is noise, which may never become orthogonal. Returns whether any lane turns. */
INLINE bool find_rotation(int64_t cols, pair *self, real tolerance)
{
    vec xx = vec_splat(0);
    vec yy = xx;
    vec xy = xx;
    for (int64_t i = 0; i < cols; i++) {
        xx += self->x[i] * self->x[i];
        yy += self->y[i] * self->y[i];
        xy += self->x[i] * self->y[i];
    }
    const vec noise = self->owner->largest * (REAL_EPSILON / 16);
    const vec_mask turns =
        (xy * xy > tolerance * tolerance * xx * yy) & (vec_min(xx, yy) > noise * noise);
    if (!vec_any(turns))
        return false;
    const vec gap = (yy - xx) / 2;
    const vec adjacent = vec_abs(gap) + vec_sqrt(gap * gap + xy * xy);
    const vec hypotenuse = vec_sqrt(adjacent * adjacent + xy * xy);
    self->cosine = vec_select(turns, adjacent / hypotenuse, vec_splat(1));
    self->sine = vec_where(turns, vec_select(gap < 0, -xy, xy) / hypotenuse);
    return true;
}

INLINE void rotate(const pair *self, int64_t length)
{
    const vec cosine = self->cosine;
    const vec sine = self->sine;
    vec *xs = self->x;
    vec *ys = self->y;
    for (int64_t i = 0; i < length; i++) {
        const vec x = xs[i];
        const vec y = ys[i];
        xs[i] = cosine * x - sine * y;
        ys[i] = sine * x + cosine * y;
    }
}

/* Meets every pair of rows, in the rounds of a tournament. The rotations of a round are
 * independent, so their long chains of roots and divisions overlap. */
INLINE bool sweep(int64_t cols, const stack *stacks, int count, real tolerance)
{
    const int64_t rows = stacks->rows;
    const int64_t stride = stacks->stride;
    const int64_t rounds = (rows - 1) | 1;
    bool has_turned = false;
    for (int64_t round = 0; round < rounds; round++) {
        pair pairs[MAX_PAIRS];
        int turning = 0;
        for (int64_t seat = rows % 2; seat <= rounds / 2; seat++) {
            const int64_t up = round + seat < rounds ? round + seat : round + seat - rounds;
            const int64_t down = seat == 0       ? rounds
                                 : round >= seat ? round - seat
                                                 : round - seat + rounds;
            for (const stack *each = stacks; each < stacks + count; each++) {
                pair *next = &pairs[turning];
                next->x = each->entries + up * stride;
                next->y = each->entries + down * stride;
                next->owner = each;
                if (find_rotation(cols, next, tolerance))
                    turning++;
            }
        }
        for (int i = 0; i < turning; i++)
            rotate(&pairs[i], stride);
        has_turned |= turning > 0;
    }
    return has_turned;
}

/* Given orthogonal rows, writes 1/σ for those that count and 0 for others. Returns Σσ. */
static vec weigh_rows(const stack *self, lmo_cut cut, vec *weights)
{
    vec top = vec_splat(0);
    for (int64_t row = 0; row < self->rows; row++) {
        const vec *x = self->entries + row * self->stride;
        weights[row] = vec_sqrt(dot(x, x, self->cols));
        top = vec_max(top, weights[row]);
    }
    const vec least = cut.keeps_one ? top : (real)cut.threshold * top;
    vec_mask awaits_top = top > 0;
    vec sum = vec_splat(0);
    for (int64_t row = 0; row < self->rows; row++) {
        const vec value = weights[row];
        const vec_mask counts = (value > least) | (awaits_top & (value == top));
        awaits_top &= value != top;
        sum += vec_where(counts, value);
        weights[row] = vec_where(counts, 1 / value);
    }
    return sum;
}

/* Jᵀ·diag(weights)·ΣVᵀ */
INLINE void compose(int64_t rows, const stack *self, const vec *weights, vec *result)
{
    const int64_t stride = self->stride;
    vec *rotations = self->entries + self->cols;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t col = 0; col < rows; col++)
            rotations[row * stride + col] *= weights[row];
    multiply(result, rows, self->cols, rows, transposed(rotations, stride),
             as_factor(self->entries, stride));
}

static void finish_decomposition(const stack *self, lmo_matrices matrices, lmo_cut cut, vec *result)
{
    vec weights[MAX_SIDE];
    const vec sum = weigh_rows(self, cut, weights);
    if (matrices.out.data)
        WITH_ROW_LENGTH(compose, self->rows, self, weights, result);
    store(*self, matrices, result, sum);
}

static void append_identity(const stack *self)
{
    for (int64_t row = 0; row < self->rows; row++)
        for (int64_t col = self->cols; col < self->stride; col++)
            self->entries[row * self->stride + col] = vec_splat(col - self->cols == row ? 1 : 0);
}

static void decompose(lmo_matrices matrices, lmo_cut cut, void *workspace)
{
    const int64_t rows = lmo_short_side(matrices);
    const int64_t cols = lmo_long_side(matrices);
    const int64_t stride = matrices.out.data ? cols + rows : cols;
    const int most_stacks = rows < 8 ? LMO_SMALL_STACKS : 1;
    /* Of the cosine between rows: under the input's rounding, and over that of a dot product. */
    const real tolerance = matrices.in.dtype == LMO_F32
                               ? (real)(FLT_EPSILON / 8)
                               : REAL_EPSILON * (1 + (real)__builtin_sqrt((double)cols));
    vec *result = workspace;
    for (int64_t first = 0; first < matrices.in.rows;) {
        stack stacks[LMO_SMALL_STACKS];
        int count = 0;
        for (; count < most_stacks && first < matrices.in.rows; count++, first += LANES) {
            stacks[count] = load(matrices, first, result + rows * (cols + count * stride), stride);
            append_identity(&stacks[count]);
        }
        for (int sweeps = 0; sweeps < MAX_SWEEPS; sweeps++)
            if (!WITH_ROW_LENGTH(sweep, cols, stacks, count, tolerance))
                break;
        for (int i = 0; i < count; i++)
            finish_decomposition(&stacks[i], matrices, cut, result);
    }
}

/* X ← (aI + bR + cR²)X with R = XXᵀ. The first step also divides X by a bound on σ₁. */
INLINE void take_step(int64_t rows, int64_t cols, const lmo_iteration *iteration, int step,
                      const vec *x, vec *next, vec *gram)
{
    const lmo_quintic p = iteration->quintics[step];
    vec *polynomial = gram + rows * rows;
    multiply(gram, rows, rows, cols, as_factor(x, cols), transposed(x, cols));
    multiply(polynomial, rows, rows, rows, as_factor(gram, rows), as_factor(gram, rows));
    vec inverse = vec_splat(1);
    if (step == 0) {
        vec square = vec_splat(0);
        for (int64_t i = 0; i < rows; i++)
            square += (iteration->starts_tight ? polynomial : gram)[i * rows + i];
        square = iteration->starts_tight ? vec_sqrt(square) : square;
        inverse = vec_where(square > 0, 1 / vec_sqrt(square));
    }
    const vec b = (real)p.b * inverse * inverse * inverse;
    const vec c = (real)p.c * inverse * inverse * inverse * inverse * inverse;
    for (int64_t i = 0; i < rows * rows; i++)
        polynomial[i] = b * gram[i] + c * polynomial[i];
    for (int64_t i = 0; i < rows; i++)
        polynomial[i * rows + i] += (real)p.a * inverse;
    multiply(next, rows, cols, rows, as_factor(polynomial, rows), as_factor(x, cols));
}

static void iterate(lmo_matrices matrices, const lmo_iteration *iteration, void *workspace)
{
    const int64_t size = matrices.in.cols;
    vec *start = workspace;
    for (int64_t first = 0; first < matrices.in.rows; first += LANES) {
        const stack self = load(matrices, first, start, lmo_long_side(matrices));
        vec *x = start;
        for (int step = 0; step < iteration->steps; step++) {
            vec *next = start + (1 + step % 2) * size;
            WITH_ROW_LENGTH(take_step, self.rows, self.cols, iteration, step, x, next,
                            start + 3 * size);
            x = next;
        }
        store(self, matrices, x, dot(start, x, size));
    }
}

const lmo_small_loops LMO_VARIANT(lmo_small_loops) = {.decompose = decompose, .iterate = iterate};
