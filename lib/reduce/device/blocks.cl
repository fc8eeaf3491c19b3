/* Sums by products in many dimensions, as two runs of one matrix product C = A Bᵀ. The first makes a
 * panel of exponentials from the points, and the second multiplies it by the weighted sources.
 *
 * A matrix is stored as 16 × 16 blocks of 1,024 bytes. 32 work-items share a block: item 4g + t has
 * rows g and g + 8, and columns 2t, 2t + 1, 2t + 8 and 2t + 9. Only `store` and `multiply_add` know
 * the bytes. No stored number may be over 2^14. */
#if LAYOUT == BY_BLOCKS
#define ROW(lane, e) ((lane) / 4 + (e) / 2 % 2 * 8)
#define COLUMN(lane, e) ((lane) % 4 * 2 + (e) % 2 + (e) / 4 * 8)
#define GAIN 4096.0f /* on coordinates, which are under 4, to keep small halves from underflow */
#define TALL ROWS
#define WIDE ROWS

#if MATRIX_UNITS /* NVIDIA's, from compute capability 8.0. A number is the sum of two halves: 22 bits. */
INLINE void store(global uint4 *block, int lane, const float *values)
{
    uint high[4], low[4];
    EACH (k, 4) {
        float first, second;
        asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(high[k]) : "f"(values[2 * k]), "f"(values[2 * k + 1]));
        asm("{.reg .f16 a, b; mov.b32 {a, b}, %2; cvt.f32.f16 %0, a; cvt.f32.f16 %1, b;}"
            : "=f"(first), "=f"(second) : "r"(high[k]));
        asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(low[k]) : "f"(values[2 * k] - first), "f"(values[2 * k + 1] - second));
    }
    block[lane] = (uint4)(high[0], high[1], high[2], high[3]);
    block[32 + lane] = (uint4)(low[0], low[1], low[2], low[3]);
}

INLINE void half_block(float *c, uint4 a, uint b0, uint b1)
{
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}

INLINE void multiply_add(float c[TALL][WIDE][8], global const uint4 *a, global const uint4 *b, int lane)
{
    uint4 left[TALL][2], right[WIDE][2];
    EACH (h, 2) {
        EACH (i, TALL)
            left[i][h] = a[i * 64 + h * 32 + lane];
        EACH (j, WIDE)
            right[j][h] = b[j * 64 + h * 32 + lane];
    }
    EACH (term, 3) /* high·high, low·high, high·low */
        EACH (i, TALL)
            EACH (j, WIDE) {
                const uint4 r = right[j][term / 2];
                half_block(c[i][j], left[i][term % 2], r.x, r.z);
                half_block(c[i][j] + 4, left[i][term % 2], r.y, r.w);
            }
}
#else /* any device: plain floats, with four columns of a row together */
INLINE void store(global uint4 *block, int lane, const float *values)
{
    EACH (e, 8)
        ((global float *)block)[COLUMN(lane, e) / 4 * 64 + ROW(lane, e) * 4 + COLUMN(lane, e) % 4] = values[e];
}

INLINE void multiply_add(float c[TALL][WIDE][8], global const uint4 *a, global const uint4 *b, int lane)
{
    for (int k = 0; k < 4; k++)
        EACH (i, TALL)
            EACH (j, WIDE)
                EACH (e, 8) {
                    const float4 l = as_float4(a[i * 64 + k * 16 + ROW(lane, e)]);
                    const float4 r = as_float4(b[j * 64 + k * 16 + COLUMN(lane, e)]);
                    c[i][j][e] = fma(l.w, r.w, fma(l.z, r.z, fma(l.y, r.y, fma(l.x, r.x, c[i][j][e]))));
                }
}
#endif

/* Block (i, k) of a matrix with `tall` block rows is at (k·tall + i)·64. A group is 2 × 2 sets of 32 work-items. */
#define LANE (ITEM % 32)
#define FIRST_ROW (((int)get_group_id(0) * 2 + ITEM / 32 % 2) * TALL)
#define FIRST_COLUMN (((int)get_group_id(1) * 2 + ITEM / 64) * WIDE)

INLINE void multiply(float c[TALL][WIDE][8], global const uint4 *restrict a, size_t a_tall,
                     global const uint4 *restrict b, size_t b_tall, int depth)
{
    EACH (i, TALL)
        EACH (j, WIDE)
            EACH (e, 8)
                c[i][j][e] = 0;
#pragma unroll UNROLL
    for (int k = 0; k < depth; k++)
        multiply_add(c, a + (k * a_tall + FIRST_ROW) * 64, b + (k * b_tall + FIRST_COLUMN) * 64, LANE);
}

/* Packs points as they are, or else transposed and times their weights. */
kernel __attribute__((reqd_work_group_size(32, 1, 1)))
void pack(global const float *frame, global const float *points, global const float *weights,
          global uint4 *blocks, long first, long count, long transposes)
{
    const size_t i = get_group_id(0), k = get_group_id(1);
    float values[8];
    EACH (e, 8) {
        const long row = i * 16 + ROW(LANE, e), column = k * 16 + COLUMN(LANE, e);
        const long p = transposes ? column : row, c = transposes ? row : column;
        values[e] = 0;
        if (p < count && c < D)
            values[e] = scaled(frame, points[(first + p) * D + c], c) * GAIN * (transposes ? weights[first + p] : 1);
    }
    store(blocks + (k * get_num_groups(0) + i) * 64, LANE, values);
}

/* Each work-item also adds up its share of the potentials, in a place of its own. */
KERNEL make_panel(global const uint4 *restrict at, global const uint4 *restrict sources,
                  global const float *restrict weights, global uint4 *restrict panel,
                  global float *restrict potentials, long first, long count)
{
    const size_t at_tall = get_num_groups(0) * 2 * TALL;
    float c[TALL][WIDE][8];
    multiply(c, at, at_tall, sources, get_num_groups(1) * 2 * WIDE, (D + 15) / 16);
    EACH (i, TALL) {
        float shares[2] = {0, 0};
        EACH (j, WIDE) {
            EACH (e, 8) {
                const int q = (FIRST_COLUMN + j) * 16 + COLUMN(LANE, e);
                c[i][j][e] = fast_exp2(c[i][j][e] * (1 / GAIN / GAIN));
                shares[e / 2 % 2] = fma(c[i][j][e], q < count ? weights[first + q] : 0, shares[e / 2 % 2]);
            }
            if (GRADIENT)
                store(panel + ((FIRST_COLUMN + j) * at_tall + FIRST_ROW + i) * 64, LANE, c[i][j]);
        }
        EACH (h, 2) {
            global float *sum = potentials + (FIRST_COLUMN / WIDE * at_tall + FIRST_ROW + i) * 64 + h * 32 + LANE;
            *sum = (first > 0 ? *sum : 0) + shares[h];
        }
    }
}

/* The third axis cuts the panel into parts of SPAN sources. Matrix units round towards zero, so
 * those are short. */
KERNEL apply_panel(global const uint4 *restrict panel, global const uint4 *restrict columns,
                   global float *restrict parts, long first, long length)
{
    const size_t at_tall = get_num_groups(0) * 2 * TALL, from = get_group_id(2) * SPAN / 16;
    const int column_tall = (D + 16 * WIDE - 1) / (16 * WIDE) * WIDE;
    if (FIRST_COLUMN >= column_tall)
        return;
    float c[TALL][WIDE][8];
    multiply(c, panel + from * at_tall * 64, at_tall, columns + from * column_tall * 64, column_tall,
             min(SPAN / 16, (int)(length / 16 - from)));
    EACH (i, TALL)
        EACH (j, WIDE)
            EACH (e, 8) {
                const int p = (FIRST_ROW + i) * 16 + ROW(LANE, e), q = (FIRST_COLUMN + j) * 16 + COLUMN(LANE, e);
                global float *sum = parts + (get_group_id(2) * SLOTS + q) * at_tall * 16 + p;
                if (q < D)
                    *sum = (first > 0 ? *sum : 0) + c[i][j][e] * (1 / GAIN);
            }
}

KERNEL add_shares(global const float4 *shares, global float *parts, long length)
{
    const long p = get_global_id(0), rows = get_global_size(0), part = get_group_id(1);
    float4 sum = 0;
    for (long s = part * SPAN; s < min(length, (part + 1) * SPAN); s += 16 * WIDE)
        sum += shares[s / (16 * WIDE) * rows + p];
    parts[(part * SLOTS + POTENTIAL) * rows + p] = (sum.x + sum.y) + (sum.z + sum.w);
}
#endif

