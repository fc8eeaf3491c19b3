/* The build puts this before each file on Windows. There <math.h> classifies a number on the x87,
 * which stops a loop from vectorising, in macros that warn of their own conversions. */
#include <math.h>

#undef isfinite
#undef isinf
#undef isnan
#undef isnormal
#undef signbit
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
