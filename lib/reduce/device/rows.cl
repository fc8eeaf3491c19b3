/* Sums in few dimensions. A work-item keeps ROWS points and their sums in registers, and the
 * sources pass through local memory. With PRODUCTS a pair costs 2D + 3 instructions, where
 * differences cost 3D + 4. */
#if LAYOUT == BY_ROWS
#define PAD ((D + COLUMNS + 4) / 4 * 4) /* a source's coordinates, columns and weight */
#define LAG 8 /* by which a peak may trail the largest exponent, so that it seldom moves */

KERNEL sum_pairs(global const real *frame, global const real *at, global const real *points,
                 global const real *weights, global const real *columns, global real *parts,
                 long first_row, long rows, long first, long count)
{
    local real4 tile[GROUP * PAD / 4];
    const long row = get_group_id(0) * GROUP * ROWS + ITEM, stride = get_global_size(0) * ROWS;
    const real rate = RATE, gain = LOG2_GAUSSIAN;
    real x[ROWS][D], sums[ROWS][POTENTIAL + 1], peaks[ROWS];
    EACH (r, ROWS) {
        EACH (c, D)
            x[r][c] = scaled(frame, at[(first_row + min(row + r * GROUP, rows - 1)) * D + c], c);
        EACH (c, POTENTIAL + 1)
            sums[r][c] = 0;
        peaks[r] = -REAL_MAX;
    }
    for (long t = get_group_id(1) * GROUP; t < count; t += get_num_groups(1) * GROUP) {
        const long own = first + min(t + ITEM, count - 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        local real *source = (local real *)tile + ITEM * PAD;
        EACH (c, D)
            source[c] = scaled(frame, points[own * D + c], c);
        EACH (c, COLUMNS)
            source[D + c] = columns[own * COLUMNS + c];
        EACH (c, PAD - D - COLUMNS)
            source[D + COLUMNS + c] = t + ITEM < count ? weights[own] : LOGARITHMS ? -INFINITY : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        real potentials[ROWS] = {0}; /* of this tile, as an energy needs their last digits */
        const int filled = min((long)GROUP, count - t);
        for (int j = 0; j < filled; j += UNROLL) EACH (u, UNROLL) {
            real y[PAD];
            EACH (c, PAD / 4) {
                const real4 four = tile[(j + u) * (PAD / 4) + c];
                y[4 * c] = four.x, y[4 * c + 1] = four.y, y[4 * c + 2] = four.z, y[4 * c + 3] = four.w;
            }
            EACH (r, ROWS) {
                real pull[D], square = 0, weight = y[D + COLUMNS];
                EACH (c, D) {
                    pull[c] = PRODUCTS ? y[c] : y[c] - x[r][c];
                    square = fma(pull[c], PRODUCTS ? x[r][c] : pull[c], square);
                }
                profile k;
                if (LOGARITHMS) {
                    const real exponent = fma(square, gain, weight);
                    if (exponent - peaks[r] > LAG) {
                        const real shrink = fast_exp2(peaks[r] - exponent);
                        EACH (c, POTENTIAL + 1)
                            sums[r][c] *= shrink;
                        potentials[r] *= shrink;
                        peaks[r] = exponent;
                    }
                    k.values[0] = k.slopes[0] = fast_exp2(exponent - peaks[r]);
                    weight = 1;
                } else if (PRODUCTS) {
                    k.values[0] = k.slopes[0] = fast_exp2(square);
                } else {
                    find_profile(&k, KIND, rate, &square, 1);
                }
                EACH (c, GRADIENT * D)
                    sums[r][c] = fma(k.slopes[0] * weight, pull[c], sums[r][c]);
                EACH (c, COLUMNS)
                    sums[r][GRADIENT * D + c] = fma(k.values[0] * weight, y[D + c], sums[r][GRADIENT * D + c]);
                potentials[r] = fma(k.values[0], weight, potentials[r]);
            }
        }
        EACH (r, ROWS)
            sums[r][POTENTIAL] += potentials[r];
    }
    EACH (r, ROWS)
        EACH (c, SLOTS)
            parts[(get_group_id(1) * SLOTS + c) * stride + row + r * GROUP] = c <= POTENTIAL ? sums[r][c] : peaks[r];
}
#endif

