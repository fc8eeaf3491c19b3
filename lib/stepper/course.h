/* A setting that may change with the step number. */
#ifndef LMO_STEPPER_COURSE_H
#define LMO_STEPPER_COURSE_H

#include <lmo/stepper.h>

/* `first` at step 0, and `last` from step `steps` - 1 on. */
typedef struct lmo_course {
    lmo_schedule schedule;
    double first, last;
    int64_t steps;
} lmo_course;

double lmo_course_at(lmo_course course, int64_t step);

#endif
