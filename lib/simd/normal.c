/* The Box-Muller transform. Each counter gives four 32-bit words, and those give four numbers. */
#include "simd/normal.h"

#include "base/integer.h"
#include "simd/elementary.h"

enum {
    COUNTERS = 32,
    NUMBERS = 4 * COUNTERS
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

static void draw(lmo_stream stream, uint64_t first_counter, real numbers[NUMBERS])
{
    uint32_t words[NUMBERS];
    for (int i = 0; i < COUNTERS; i++) {
        const philox4x32_ctr_t bits = lmo_random_bits(stream, first_counter + (uint64_t)i);
        for (int k = 0; k < 4; k++)
            words[4 * i + k] = bits.v[k];
    }
    /* Of a pair of words, one gives the radius, and the other an angle in the right half-plane and
     * a bit that reflects it. */
    real uniforms[NUMBERS / 2];
    real angles[NUMBERS / 2];
    real sides[NUMBERS / 2];
    for (int64_t i = 0; i < NUMBERS / 2; i++) {
        uniforms[i] = ((real)words[2 * i] + (real)0.5) * (real)0x1p-32;
        angles[i] =
            (real)(int32_t)(words[2 * i + 1] | 1) * (real)(0x1p-32 * 3.14159265358979323846);
        sides[i] = (real)(2 * (int32_t)(words[2 * i + 1] & 1) - 1);
    }
    real cosines[NUMBERS / 2];
    real sines[NUMBERS / 2];
    for (int i = 0; i < NUMBERS / 2; i += LANES) {
        const vec radius = vec_sqrt(vec_log2(vec_load(uniforms + i)) * (real)(-2 / LOG2_E));
        const vec angle = vec_load(angles + i);
        vec_store(cosines + i, radius * vec_load(sides + i) * alternating_series(angle * angle, 1));
        vec_store(sines + i, radius * angle * alternating_series(angle * angle, 2));
    }
    for (int64_t i = 0; i < NUMBERS / 2; i++) {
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

const lmo_normal_loops LMO_VARIANT(lmo_normal_loops) = {.fill = fill};
