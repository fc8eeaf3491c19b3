/* Sums by differences, for any number of dimensions and columns. A work-item has one point, and
 * keeps its pairs with SPAN sources in registers while the axes pass through local memory: once for
 * the distances, and again for the gradient. */
#if LAYOUT == BY_PAIRS
#define AXES 16
#define OWN_STRIDE (GROUP + 1) /* which spreads an axis over the memory's banks */
#define STRIDE (SPAN + 4)

/* Puts up to AXES columns of `height` rows, from `axis` on, into local memory, a column at a time.
 * Rows past `last` repeat it. They are scaled if there is a frame. */
INLINE void stage(local real *to, int stride, int height, global const real *frame,
                  global const real *from, int width, long first, long last, int axis)
{
    for (int i = ITEM; i < height * AXES; i += GROUP) {
        const real x = from[min(first + i / AXES, last) * width + min(axis + i % AXES, width - 1)];
        to[i % AXES * stride + i / AXES] = frame ? scaled(frame, x, 0) : x;
    }
}

#define STAGE_POINTS(axis)                                                                         \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    stage(own, OWN_STRIDE, GROUP, frame, at, D, first_row + get_group_id(0) * GROUP,               \
          first_row + rows - 1, axis);                                                             \
    stage((local real *)others, STRIDE, SPAN, frame, points, D, first + t, last, axis);            \
    barrier(CLK_LOCAL_MEM_FENCE)

/* Adds Σ terms·(others - x) to a sum, of which the share `keep` stays. */
INLINE void add_terms(global real *sum, real keep, const real4 *terms, local const real4 *others, real x)
{
    real4 four = 0;
    EACH (j, SPAN / 4)
        four = fma(terms[j], others[j] - x, four);
    *sum = (keep != 0 ? keep * *sum : 0) + ((four.x + four.y) + (four.z + four.w));
}

KERNEL sum_pairs(global const real *frame, global const real *at, global const real *points,
                 global const real *weights, global const real *columns, global real *parts,
                 long first_row, long rows, long first, long count)
{
    local real own[AXES * OWN_STRIDE];
    local real4 others[AXES * STRIDE / 4];
    const long stride = get_global_size(0), last = first + count - 1;
    global real *sums = parts + get_group_id(1) * SLOTS * stride + get_global_id(0);
    real potential = 0, peak = -REAL_MAX, keep = 0;
    for (long t = get_group_id(1) * SPAN; t < count; t += get_num_groups(1) * SPAN, keep = 1) {
        real4 values[SPAN / 4], slopes[SPAN / 4];
        EACH (j, SPAN / 4)
            values[j] = 0;
        for (int axis = 0; axis < D; axis += AXES) {
            STAGE_POINTS(axis);
            for (int c = 0; c < min(AXES, D - axis); c++)
                EACH (j, SPAN / 4) {
                    const real4 difference = others[c * STRIDE / 4 + j] - own[c * OWN_STRIDE + ITEM];
                    values[j] = fma(difference, difference, values[j]);
                }
        }
        real *value = (real *)values, *slope = (real *)slopes, share = 0;
        if (LOGARITHMS) {
            const real before = peak;
            EACH (j, SPAN) {
                value[j] = t + j < count ? fma(value[j], LOG2_GAUSSIAN, weights[first + t + j]) : -INFINITY;
                peak = fmax(peak, value[j]);
            }
            keep *= fast_exp2(before - peak);
        }
        EACH (j, SPAN) {
            const real weight = LOGARITHMS ? 1 : t + j < count ? weights[first + t + j] : 0;
            profile k;
            if (LOGARITHMS)
                k.values[0] = k.slopes[0] = fast_exp2(value[j] - peak);
            else
                find_profile(&k, KIND, RATE, value + j, 1);
            share += value[j] = k.values[0] * weight;
            slope[j] = k.slopes[0] * weight;
        }
        potential = keep * potential + share;
        for (int axis = 0; axis < GRADIENT * D; axis += AXES) {
            STAGE_POINTS(axis);
            for (int c = 0; c < min(AXES, D - axis); c++)
                add_terms(sums + (axis + c) * stride, keep, slopes, others + c * STRIDE / 4,
                          own[c * OWN_STRIDE + ITEM]);
        }
        for (int axis = 0; axis < COLUMNS; axis += AXES) {
            barrier(CLK_LOCAL_MEM_FENCE);
            stage((local real *)others, STRIDE, SPAN, 0, columns, COLUMNS, first + t, last, axis);
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int c = 0; c < min(AXES, COLUMNS - axis); c++)
                add_terms(sums + (GRADIENT * D + axis + c) * stride, keep, values,
                          others + c * STRIDE / 4, 0);
        }
    }
    sums[POTENTIAL * stride] = potential;
    sums[(POTENTIAL + 1) * stride] = peak;
}
#endif

