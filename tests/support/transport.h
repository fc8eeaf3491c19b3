/* Exact optimal transport between clouds of equal size and equal weights. */
#ifndef LMO_TESTS_TRANSPORT_H
#define LMO_TESTS_TRANSPORT_H

#include <lmo/lmo.h>

/* W₂: the root mean squared distance under the best matching of rows. It takes O(N³) time. */
double wasserstein2(lmo_span x, lmo_span y);

#endif
