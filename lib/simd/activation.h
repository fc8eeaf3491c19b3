/* The network's activations and their slopes, on vectors. Each keeps its relative accuracy near 0
 * and in saturation, where a normalized step still follows the gradient. NaN stays NaN. */
#ifndef LMO_SIMD_ACTIVATION_H
#define LMO_SIMD_ACTIVATION_H

#include "simd/elementary.h"

#include <lmo/network.h>

typedef struct vec_response {
    vec value, slope;
} vec_response;

/* An exponential as power·(even + odd)/(even - odd). Both sigmoids are fractions of it, so its own
 * division merges with theirs. */
typedef struct vec_decay {
    vec power, even, odd;
} vec_decay;

INLINE vec_bits vec_sign_bits(vec x)
{
    return (vec_bits)x & (vec_bits)vec_splat((real)-0.0);
}

/* exp(-rate·|x|), which is 0 where it is negligible. */
INLINE vec_decay vec_decay_of(vec x, double rate)
{
    /* odd/even interpolates tanh(r·log(2)/2) at the Chebyshev points of r², for |r| <= 1/2. */
#if LMO_BITS == 32
    static const double even[] = {1, 0.048034965354222828};
    static const double odd[] = {0.34657359009415436, 0.0027716366244181177};
#else
    static const double even[] = {1, 0.053382222004024789, 0.00022893359916127378};
    static const double odd[] = {0.34657359027997265, 0.004624841170852369, 5.2870839874335382e-6};
#endif
    const real scale = (real)(-rate * LOG2_E);
    const real limit = NEGLIGIBLE_EXPONENT / scale;
    const vec size = vec_min(vec_splat(limit), vec_abs(x));
    /* The sum's low bits are the biased exponent of the power. */
    const real rounder = (real)((real_int)3 << (MANTISSA_BITS - 1)) + (LMO_BITS == 32 ? 127 : 1023);
    const vec shifted = size * scale + rounder;
    const vec rest = size * scale + (rounder - shifted);
    return (vec_decay){
        vec_where(size < limit, (vec)((vec_bits)shifted << MANTISSA_BITS)),
        VEC_POLYNOMIAL(rest * rest, even),
        rest * VEC_POLYNOMIAL(rest * rest, odd),
    };
}

INLINE vec_response vec_tanh(vec x, vec_decay e)
{
    const vec above = e.power * (e.even + e.odd);
    const vec inverse = 1 / (above + (e.even - e.odd));
    /* Near 0 the power is 1, so that the even parts cancel exactly. */
    const vec size = ((e.even - e.power * e.even) - (e.odd + e.power * e.odd)) * inverse;
    const vec tail = above * inverse;
    return (vec_response){(vec)((vec_bits)size | vec_sign_bits(x)), tail * (4 - 4 * tail)};
}

INLINE vec_response vec_sigmoid(vec x, vec_decay e)
{
    const vec above = e.power * (e.even + e.odd);
    const vec tail = above / (above + (e.even - e.odd));
    return (vec_response){vec_select(x < 0, tail, 1 - tail), tail - tail * tail};
}

INLINE vec_response vec_relu(vec x)
{
    const vec value = vec_max(vec_splat(0), x);
    return (vec_response){value, vec_select(x > 0, vec_splat(1), value)};
}

/* An activation comes in two halves. As one chain it is too long for a processor to overlap with
 * the next vector's, so a loop over the first halves and one over the second is faster. */
INLINE vec_decay vec_begin_activation(lmo_activation activation, vec x)
{
    return vec_decay_of(x, activation == LMO_ACTIVATION_TANH ? 2 : 1);
}

INLINE vec_response vec_end_activation(lmo_activation activation, vec x, vec_decay e)
{
    if (activation == LMO_ACTIVATION_TANH)
        return vec_tanh(x, e);
    return activation == LMO_ACTIVATION_SIGMOID ? vec_sigmoid(x, e) : vec_relu(x);
}

#endif
