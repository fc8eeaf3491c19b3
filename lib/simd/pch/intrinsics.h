/* Precompiled for the x86 builds of the loops. */
#include <immintrin.h>
