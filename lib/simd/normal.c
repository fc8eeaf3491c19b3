/* The Box-Muller transform. Each counter gives four 32-bit words, and those give four numbers. */
#include "simd/normal.h"

#include "base/integer.h"
#include "simd/elementary.h"

enum {
    COUNTERS = 32,
    PAIRS = 2 * COUNTERS,
    NUMBERS = 4 * COUNTERS,
    WIDE_LANES = VEC_BYTES / 8
};

/* The Taylor series of cos x, or of (sin x)/x, to rounding for |x| <= π/2. */
INLINE vec alternating_series(vec square, int first_factor)
{
    vec sum = vec_splat(1);
    UNROLL
    for (int term = LMO_BITS == 32 ? 5 : 10; term >= 0; term--) {
        const int factor = first_factor + 2 * term;
        sum = 1 - square * (real)(1.0 / (factor * (factor + 1))) * sum;
    }
    return sum;
}

/* lmo_random_bits() for a counter in each 64-bit lane. Compilers vectorise Random123's own rounds
 * with more shuffling than arithmetic. A word is a lane's low half, and the high half is ignored.
 */
INLINE void scramble(lmo_stream stream, vec_wide counters, vec_wide words[4])
{
    const uint64_t when = lmo_stream_counter(stream);
    vec_wide a = counters;
    vec_wide b = counters >> 32;
    vec_wide c = when + (vec_wide){0};
    vec_wide d = c >> 32;
    EACH (round, PHILOX4x32_DEFAULT_ROUNDS) {
        const vec_wide first = vec_multiply_halves(a, PHILOX_M4x32_0);
        const vec_wide second = vec_multiply_halves(c, PHILOX_M4x32_1);
        a = second >> 32 ^ (b ^ (stream.seed + (uint64_t)round * PHILOX_W32_0));
        c = first >> 32 ^ (d ^ ((stream.seed >> 32) + (uint64_t)round * PHILOX_W32_1));
        b = second;
        d = first;
    }
    words[0] = a;
    words[1] = b;
    words[2] = c;
    words[3] = d;
}

static void draw(lmo_stream stream, uint64_t first_counter, real numbers[NUMBERS])
{
    /* Of a pair of words, one gives the radius, and the other an angle in the right half-plane and
     * a bit that reflects it. */
    uint32_t radial[PAIRS];
    uint32_t angular[PAIRS];
    vec_wide counters = {0};
    EACH (lane, WIDE_LANES)
        counters[lane] = first_counter + (uint64_t)lane;
    for (int i = 0; i < PAIRS; i += 2 * WIDE_LANES, counters += WIDE_LANES) {
        vec_wide words[4];
        scramble(stream, counters, words);
        memcpy(radial + i, &(vec_wide[]){(words[0] & UINT32_MAX) | words[2] << 32}, VEC_BYTES);
        memcpy(angular + i, &(vec_wide[]){(words[1] & UINT32_MAX) | words[3] << 32}, VEC_BYTES);
    }
    real uniforms[PAIRS];
    real angles[PAIRS];
    real sides[PAIRS];
    for (int i = 0; i < PAIRS; i++) {
        uniforms[i] = ((real)radial[i] + (real)0.5) * (real)0x1p-32;
        angles[i] = (real)(int32_t)(angular[i] | 1) * (real)(0x1p-32 * 3.14159265358979323846);
        sides[i] = (real)(2 * (int32_t)(angular[i] & 1) - 1);
    }
    real cosines[PAIRS];
    real sines[PAIRS];
    for (int i = 0; i < PAIRS; i += LANES) {
        const vec radius = vec_sqrt(vec_log2(vec_load(uniforms + i)) * (real)(-2 / LOG2_E));
        const vec angle = vec_load(angles + i);
        vec_store(cosines + i, radius * vec_load(sides + i) * alternating_series(angle * angle, 1));
        vec_store(sines + i, radius * angle * alternating_series(angle * angle, 2));
    }
    for (int64_t i = 0; i < PAIRS; i++) {
        numbers[2 * i] = cosines[i];
        numbers[2 * i + 1] = sines[i];
    }
}

static void fill(lmo_array out, lmo_stream stream, int64_t first_row)
{
    const int64_t count = lmo_array_count(out);
    for (int64_t done = 0; done < count;) {
        const int64_t index = first_row * out.cols + done;
        const int64_t taken = lmo_min(NUMBERS - index % 4, count - done);
        real numbers[NUMBERS];
        draw(stream, (uint64_t)index / 4, numbers);
        memcpy((real *)out.data + done, numbers + index % 4, (size_t)taken * sizeof(real));
        done += taken;
    }
}

static void fill_below(int64_t *out, lmo_stream stream, uint64_t first, int64_t count,
                       int64_t bound)
{
    if (WIDE_LANES < 4) { /* two lanes are slower than none */
        for (int64_t i = 0; i < count; i++)
            out[i] = lmo_random_below(stream, first + (uint64_t)i, bound);
        return;
    }
    vec_wide counters = {0};
    EACH (lane, WIDE_LANES)
        counters[lane] = first + (uint64_t)lane;
    for (int64_t i = 0; i < count; i += WIDE_LANES, counters += WIDE_LANES) {
        vec_wide words[4];
        scramble(stream, counters, words);
        const vec_wide bits = words[0] << 32 | (words[1] & UINT32_MAX);
        for (int64_t lane = 0; lane < lmo_min(WIDE_LANES, count - i); lane++)
            out[i + lane] = (int64_t)(bits[lane] % (uint64_t)bound);
    }
}

const lmo_normal_loops LMO_VARIANT(lmo_normal_loops) = {.fill = fill, .fill_below = fill_below};
