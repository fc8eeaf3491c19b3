#include "stepper/ramp.h"

#include <math.h>

double lmo_ramp_at(lmo_ramp ramp, int64_t step)
{
    if (ramp.schedule == LMO_SCHEDULE_CONSTANT || step == 0)
        return ramp.first;
    if (step >= ramp.steps - 1)
        return ramp.last;
    double progress = (double)step / (double)(ramp.steps - 1);
    if (ramp.schedule == LMO_SCHEDULE_GEOMETRIC)
        return pow(ramp.first, 1 - progress) * pow(ramp.last, progress);
    if (ramp.schedule == LMO_SCHEDULE_COSINE)
        progress = (1 - cos(M_PI * progress)) / 2;
    return ramp.first + progress * (ramp.last - ramp.first);
}
