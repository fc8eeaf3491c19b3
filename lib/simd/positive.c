#include "simd/positive.h"

#include "base/integer.h"
#include "simd/elementary.h"

enum {
    PARTS = LMO_PATCH / LANES,
    OUTPUTS = LMO_KERNEL_MARGIN, /* of a convolution, which share one window */
    NEGLIGIBLE_BITS = 20
};

#define ZERO ((real)LMO_LOG_ZERO)

INLINE vec load_some(const real *from, int64_t count)
{
    return count >= LANES ? vec_load(from) : vec_load_first(from, count);
}

INLINE void store_some(real *to, int64_t count, vec x)
{
    if (count >= LANES)
        vec_store(to, x);
    else
        vec_store_first(to, count, x);
}

INLINE vec log2_or_zero(vec x)
{
    return vec_select(x > REAL_MIN, vec_log2(vec_max(x, vec_splat(REAL_MIN))), vec_splat(ZERO));
}

static void widen(lmo_array points, double *low, double *high)
{
    const real *all = points.data;
    const int64_t cols = points.cols, count = lmo_array_count(points), step = cols * LANES;
    int64_t done = 0;
    for (int64_t part = 0; part < cols && count >= step; part++) {
        vec least = vec_load(all + part * LANES), most = least;
        for (done = 0; done + step <= count; done += step) {
            least = vec_min(least, vec_load(all + done + part * LANES));
            most = vec_max(most, vec_load(all + done + part * LANES));
        }
        for (int lane = 0; lane < LANES; lane++) {
            const int64_t col = (part * LANES + lane) % cols;
            low[col] = (double)least[lane] < low[col] ? (double)least[lane] : low[col];
            high[col] = (double)most[lane] > high[col] ? (double)most[lane] : high[col];
        }
    }
    for (; done < count; done++) {
        const int64_t col = done % cols;
        low[col] = (double)all[done] < low[col] ? (double)all[done] : low[col];
        high[col] = (double)all[done] > high[col] ? (double)all[done] : high[col];
    }
}

static void locate(const lmo_nodes *nodes, lmo_array points, const lmo_placement *placed,
                   int64_t begin, int64_t end)
{
    const real *all = points.data;
    real *fractions = placed->fractions;
    for (int64_t i = begin, k = begin * points.cols; i < end; i++) {
        int64_t cell = 0;
        for (int axis = 0; axis < points.cols; axis++, k++) {
            const double place = ((double)all[k] - nodes->low[axis]) * nodes->per_cell;
            const int64_t whole = (int64_t)place;
            fractions[k] = (real)(place - (double)whole);
            cell = cell * nodes->sides[axis] + whole;
        }
        placed->patch_of[i] = (int32_t)cell;
    }
}

/* For each axis and power of the fraction, the coefficient of each node of a patch. */
typedef struct splines {
    vec terms[3][3][PARTS];
} splines;

static void make_splines(const lmo_nodes *nodes, splines *self)
{
    static const double pieces[3][3] = {{0.5, -1, 0.5}, {0.5, 1, -1}, {0, 0, 0.5}};
    memset(self, 0, sizeof *self);
    for (int node = 0; node < nodes->touched; node++)
        for (int axis = nodes->dimension - 1, rest = node; axis >= 0; axis--, rest /= 3)
            for (int power = 0; power < 3; power++)
                self->terms[axis][power][node / LANES][node % LANES] =
                    (real)pieces[rest % 3][power];
}

INLINE vec times_splines(const splines *self, int dimension, const real *fractions, int part, vec x)
{
    EACH (axis, 3)
        if (axis < dimension)
            x *= self->terms[axis][0][part] +
                 fractions[axis] *
                     (self->terms[axis][1][part] + fractions[axis] * self->terms[axis][2][part]);
    return x;
}

static void gather_into_patches(lmo_spreading work, lmo_slab slab)
{
    const int dimension = work.nodes->dimension;
    const int parts = (int)lmo_divide_up(work.nodes->touched, LANES);
    const real *fractions = work.placed->fractions, *logs = work.logs;
    const int32_t *patch_of = work.placed->patch_of;
    real *peaks = work.placed->peaks;
    vec(*patches)[PARTS] = work.placed->patches;
    splines shape;
    make_splines(work.nodes, &shape);
    memset(patches + slab.first_patch, 0,
           (size_t)(slab.end_patch - slab.first_patch) * sizeof *patches);
    for (int64_t p = slab.first_patch; p < slab.end_patch; p++)
        peaks[p] = ZERO;
    for (const int32_t *i = slab.points; i < slab.points + slab.count; i++)
        peaks[patch_of[*i]] = logs[*i] > peaks[patch_of[*i]] ? logs[*i] : peaks[patch_of[*i]];
    for (int64_t first = 0; first < slab.count; first += LANES) {
        const int32_t *own = slab.points + first;
        const int64_t count = lmo_min(LANES, slab.count - first);
        real weights[LANES] = {0};
        for (int64_t k = 0; k < count; k++)
            weights[k] = logs[own[k]] - peaks[patch_of[own[k]]];
        vec_store(weights, vec_exp2(vec_load(weights)));
        for (int64_t k = 0; k < count; k++)
            for (int part = 0; part < parts; part++)
                patches[patch_of[own[k]]][part] +=
                    times_splines(&shape, dimension, fractions + (int64_t)own[k] * dimension, part,
                                  vec_splat(weights[k]));
    }
    for (int64_t k = slab.first_node; k < slab.end_node; k++) {
        ((real *)work.field)[k] = ZERO;
        ((real *)work.sums)[k] = 0;
    }
}

INLINE void read_patch(const lmo_nodes *nodes, const real *first, vec *patch)
{
    EACH (part, PARTS)
        patch[part] = vec_splat(ZERO);
    for (int node = 0; node < nodes->touched; node++)
        ((real *)patch)[node] = first[nodes->offsets[node]];
}

static void raise_peaks(lmo_spreading work, lmo_slab slab)
{
    const real *peaks = work.placed->peaks;
    for (int64_t p = slab.first_patch; p < slab.end_patch; p++) {
        for (int node = 0; node < work.nodes->touched; node++) {
            real *peak = (real *)work.field + work.placed->cell_of[p] + work.nodes->offsets[node];
            *peak = peaks[p] > *peak ? peaks[p] : *peak;
        }
    }
}

static void add_patches(lmo_spreading work, lmo_slab slab)
{
    const real *peaks = work.placed->peaks;
    vec(*patches)[PARTS] = work.placed->patches;
    for (int64_t p = slab.first_patch; p < slab.end_patch; p++) {
        real *sums = (real *)work.sums + work.placed->cell_of[p];
        vec patch[PARTS];
        read_patch(work.nodes, (real *)work.field + work.placed->cell_of[p], patch);
        EACH (part, PARTS)
            patch[part] = patches[p][part] * vec_exp2(vec_min(peaks[p] - patch[part], (vec){0}));
        for (int node = 0; node < work.nodes->touched; node++)
            sums[work.nodes->offsets[node]] += ((const real *)patch)[node];
    }
}

static void take_logarithms(lmo_spreading work, lmo_slab slab)
{
    real *field = work.field, *sums = work.sums;
    for (int64_t k = slab.first_node; k < slab.end_node; k += LANES) {
        const int64_t left = slab.end_node - k;
        const vec peak = load_some(field + k, left);
        if (vec_any(peak > ZERO / 2))
            store_some(field + k, left,
                       vec_max(peak + log2_or_zero(load_some(sums + k, left)), vec_splat(ZERO)));
    }
}

typedef struct window {
    int64_t first, last;
} window;

/* The inputs that matter to one output. `gaps[-j]` is the kernel between that and input j. */
static window find_window(const vec *line, const real *gaps, window all)
{
    vec peaks[2] = {vec_splat(ZERO / 2), vec_splat(ZERO / 2)};
    for (int64_t j = all.first; j <= all.last; j += 2) {
        peaks[0] = vec_max(peaks[0], line[j] + gaps[-j]);
        peaks[1] = vec_max(peaks[1], line[j + 1] + gaps[-j - 1]);
    }
    const vec least = vec_max(peaks[0], peaks[1]) - NEGLIGIBLE_BITS;
    while (all.first < all.last && !vec_any(line[all.first] + gaps[-all.first] >= least))
        all.first++;
    while (all.last > all.first && !vec_any(line[all.last] + gaps[-all.last] >= least))
        all.last--;
    return all;
}

/* A log-sum-exp for each of BATCH outputs in a row. */
static void sum_window(const vec *line, const real *gaps, window inputs, vec *out)
{
    vec peaks[BATCH], sums[BATCH] = {0};
    EACH (k, BATCH)
        peaks[k] = vec_splat(ZERO);
    for (int64_t j = inputs.first; j <= inputs.last; j++)
        EACH (k, BATCH)
            peaks[k] = vec_max(peaks[k], line[j] + gaps[k - j]);
    for (int64_t j = inputs.first; j <= inputs.last; j++) {
        vec terms[BATCH];
        EACH (k, BATCH)
            terms[k] = line[j] + gaps[k - j] - peaks[k];
        vec_exp2_each(terms, BATCH);
        EACH (k, BATCH)
            sums[k] += terms[k];
    }
    EACH (k, BATCH)
        out[k] = peaks[k] + log2_or_zero(sums[k]);
}

/* The kernel is log-concave, so a later output's window starts and ends no sooner than an earlier
 * one's. Those of every few outputs therefore bound the rest. */
static void convolve_line(const vec *line, int64_t count, const real *centre, vec *out)
{
    window all = {0, count - 1};
    while (all.first < count && !vec_any(line[all.first] > ZERO / 2))
        all.first++;
    while (all.last > all.first && !vec_any(line[all.last] > ZERO / 2))
        all.last--;
    if (all.first == count) {
        memcpy(out, line, (size_t)count * sizeof *out);
        return;
    }
    window earlier = find_window(line, centre, all);
    for (int64_t i = 0; i < count; i += OUTPUTS) {
        const window later =
            find_window(line, centre + i + OUTPUTS, (window){earlier.first, all.last});
        const window both = {earlier.first, lmo_max(earlier.last, later.last)};
        for (int k = 0; k < OUTPUTS; k += BATCH)
            sum_window(line, centre + i + k, both, out + i + k);
        earlier = later;
    }
}

static void convolve(lmo_array in, const void *kernel, void *out, int64_t begin, int64_t end,
                     void *workspace)
{
    const int64_t count = in.rows;
    vec *line = workspace, *result = line + count + LMO_KERNEL_MARGIN;
    line[count] = vec_splat(ZERO);
    for (int64_t first = begin; first < end; first += LANES) {
        const int64_t lanes = lmo_min(LANES, end - first);
        vec absent = {0};
        for (int64_t lane = lanes; lane < LANES; lane++)
            absent[lane] = ZERO;
        for (int64_t j = 0; j < count; j++)
            line[j] = load_some((const real *)in.data + j * in.cols + first, lanes) + absent;
        convolve_line(line, count, (const real *)kernel + count - 1 + LMO_KERNEL_MARGIN, result);
        for (int64_t i = 0; i < count; i += LANES) {
            vec square[LANES];
            EACH (k, LANES)
                square[k] = result[lmo_min(i + k, count - 1)];
            vec_transpose(square);
            for (int64_t lane = 0; lane < lanes; lane++)
                store_some((real *)out + (first + lane) * count + i, count - i, square[lane]);
        }
    }
}

static void fill_patches(const lmo_nodes *nodes, const lmo_placement *placed, const void *field,
                         int64_t begin, int64_t end)
{
    vec(*patches)[PARTS] = placed->patches;
    for (int64_t p = begin; p < end; p++) {
        read_patch(nodes, (const real *)field + placed->cell_of[p], patches[p]);
        vec peaks = patches[p][0];
        EACH (part, PARTS)
            peaks = vec_max(peaks, patches[p][part]);
        const real peak = ((real *)placed->peaks)[p] = vec_largest(peaks);
        EACH (part, PARTS)
            patches[p][part] = vec_exp2(patches[p][part] - peak);
    }
}

static void interpolate(const lmo_nodes *nodes, const lmo_placement *placed, double *logs,
                        int64_t begin, int64_t end)
{
    const int dimension = nodes->dimension, parts = (int)lmo_divide_up(nodes->touched, LANES);
    const real *fractions = placed->fractions, *peaks = placed->peaks;
    vec(*patches)[PARTS] = placed->patches;
    splines shape;
    make_splines(nodes, &shape);
    for (int64_t first = begin; first < end; first += LANES) {
        const int64_t count = lmo_min(LANES, end - first);
        real sums[LANES] = {0};
        for (int64_t i = first; i < first + count; i++) {
            vec sum = {0};
            for (int part = 0; part < parts; part++)
                sum += times_splines(&shape, dimension, fractions + i * dimension, part,
                                     patches[placed->patch_of[i]][part]);
            sums[i - first] = vec_sum(sum);
        }
        vec_store(sums, vec_log2(vec_max(vec_load(sums), vec_splat(REAL_MIN))));
        for (int64_t i = first; i < first + count; i++)
            logs[i] = (double)peaks[placed->patch_of[i]] + (double)sums[i - first];
    }
}

static void weigh(void *memory, const double *logs, double top, const void *column, int64_t stride,
                  double least, int64_t count)
{
    real *out = memory;
    for (int64_t i = 0; i < count; i++) {
        const double bits = (logs[i] - top) * LOG2_E;
        out[i] = (real)(bits > LMO_LOG_ZERO ? bits : LMO_LOG_ZERO);
    }
    for (int64_t first = 0; column && first < count; first += LANES) {
        real factors[LANES] = {0};
        for (int64_t i = first; i < lmo_min(first + LANES, count); i++)
            factors[i - first] = (real)((double)((const real *)column)[i * stride] - least);
        const vec sum = load_some(out + first, count - first) + log2_or_zero(vec_load(factors));
        store_some(out + first, count - first, vec_max(sum, vec_splat(ZERO)));
    }
}

const lmo_positive_loops LMO_VARIANT(lmo_positive_loops) = {
    .widen = widen,
    .locate = locate,
    .spread = {gather_into_patches, raise_peaks, add_patches, take_logarithms},
    .convolve = convolve,
    .fill_patches = fill_patches,
    .interpolate = interpolate,
    .weigh = weigh,
};
