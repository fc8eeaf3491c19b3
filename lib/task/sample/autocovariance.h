/* The autocovariances of many series, summed, by the fast Fourier transform. */
#ifndef LMO_TASK_SAMPLE_AUTOCOVARIANCE_H
#define LMO_TASK_SAMPLE_AUTOCOVARIANCE_H

#include <stdint.h>

/* The doubles of workspace for `length` rows of `width` series. */
int64_t lmo_autocovariance_room(int64_t length, int64_t width);

/* `work` begins with a row for each time, whose `width` entries, an even number, are centred
 * series. It ends beginning with Σ x(t)·x(t + lag), over the series and times, for each lag under
 * `length`. */
void lmo_autocovariance(double *work, int64_t length, int64_t width);

#endif
