#include "stepper/course.h"

#include <math.h>

double lmo_course_at(lmo_course course, int64_t step)
{
    if (course.schedule == LMO_SCHEDULE_CONSTANT || step == 0)
        return course.first;
    if (step >= course.steps - 1)
        return course.last;
    double progress = (double)step / (double)(course.steps - 1);
    if (course.schedule == LMO_SCHEDULE_GEOMETRIC)
        return pow(course.first, 1 - progress) * pow(course.last, progress);
    if (course.schedule == LMO_SCHEDULE_COSINE)
        progress = (1 - cos(M_PI * progress)) / 2;
    return course.first + progress * (course.last - course.first);
}
