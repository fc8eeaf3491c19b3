/* A row's first half is taken as real parts, and its second as imaginary ones: the real part of a
 * complex series' autocovariance is the sum of its parts'. The series share each butterfly, which
 * therefore vectorises. */
#include "task/sample/autocovariance.h"

#include <math.h>
#include <string.h>

/* Twice the length or more, so that no lag wraps round. */
static int64_t padded(int64_t length)
{
    int64_t size = 2;
    while (size < 2 * length)
        size *= 2;
    return size;
}

int64_t lmo_autocovariance_room(int64_t length, int64_t width)
{
    return padded(length) * (width + 2);
}

static void butterfly(double *restrict a, double *restrict b, int64_t lanes, double cosine,
                      double sine)
{
    for (int64_t k = 0; k < lanes; k++) {
        const double real = a[k] - b[k], imaginary = a[lanes + k] - b[lanes + k];
        a[k] += b[k];
        a[lanes + k] += b[lanes + k];
        b[k] = real * cosine + imaginary * sine;
        b[lanes + k] = imaginary * cosine - real * sine;
    }
}

/* Decimation in frequency, which leaves the rows in bit-reversed order. */
static void transform(double *rows, int64_t size, int64_t width)
{
    for (int64_t half = size / 2; half > 0; half /= 2)
        for (int64_t k = 0; k < half; k++) {
            const double angle = 3.141592653589793 * (double)k / (double)half;
            const double cosine = cos(angle), sine = sin(angle);
            for (int64_t row = k; row < size; row += 2 * half)
                butterfly(rows + row * width, rows + (row + half) * width, width / 2, cosine, sine);
        }
}

static int64_t reverse_bits(int64_t index, int64_t size)
{
    int64_t reversed = 0;
    for (int64_t bit = 1; bit < size; bit *= 2)
        reversed = 2 * reversed + ((index & bit) != 0);
    return reversed;
}

void lmo_autocovariance(double *work, int64_t length, int64_t width)
{
    const int64_t size = padded(length);
    memset(work + length * width, 0, (size_t)((size - length) * width + 2 * size) * sizeof *work);
    transform(work, size, width);
    double *power = work + size * width;
    for (int64_t row = 0; row < size; row++) {
        const double *x = work + row * width;
        double even = 0, odd = 0;
        for (int64_t k = 0; k < width; k += 2) {
            even += x[k] * x[k];
            odd += x[k + 1] * x[k + 1];
        }
        power[2 * reverse_bits(row, size)] = even + odd;
    }
    transform(power, size, 2);
    for (int64_t lag = 0; lag < length; lag++)
        work[lag] = power[2 * reverse_bits(lag, size)] / (double)size;
}
