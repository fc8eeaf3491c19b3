/* The monitor, its report, and the stopping rules. */
#include "stepper/stepper.h"

#include <math.h>

lmo_status lmo_stepper_set_monitor(lmo_stepper *stepper, lmo_monitor_fn monitor, void *user,
                                   int64_t every)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    if (monitor)
        LMO_TRY(lmo_check_range(lmo_context_of(stepper), every, 1, INT64_MAX, "every"));
    stepper->monitor = monitor;
    stepper->monitor_user = user;
    stepper->monitor_every = every;
    return LMO_OK;
}

lmo_status lmo_stepper_set_stopping_rule(lmo_stepper *stepper, lmo_stopping_rule rule,
                                         double threshold)
{
    LMO_TRY(lmo_check_self(stepper, "stepper"));
    lmo_context *context = lmo_context_of(stepper);
    LMO_TRY(lmo_check_range(context, rule, 0, LMO_STOPPING_RULE_COUNT - 1, "rule"));
    if (!(threshold < (double)INFINITY))
        return LMO_REFUSE(context, "threshold is %g; it must be finite, or -INFINITY for no rule",
                          threshold);
    stepper->thresholds[rule] = threshold;
    return LMO_OK;
}

lmo_outcome lmo_stepper_outcome(const lmo_stepper *stepper)
{
    return stepper ? stepper->outcome : LMO_OUTCOME_NONE;
}

int64_t lmo_report_step(const lmo_report *report)
{
    return report ? report->step : -1;
}

double lmo_report_value(const lmo_report *report)
{
    return report ? report->value : (double)NAN;
}

double lmo_report_stationarity(const lmo_report *report)
{
    return report ? report->stationarity : (double)NAN;
}

double lmo_report_kappa(const lmo_report *report)
{
    return report ? report->kappa : (double)NAN;
}

double lmo_report_step_size(const lmo_report *report)
{
    return report ? report->step_size : (double)NAN;
}

double lmo_report_temperature(const lmo_report *report)
{
    return report ? report->temperature : (double)NAN;
}

double lmo_report_lambda(const lmo_report *report)
{
    return report ? report->lambda : (double)NAN;
}
