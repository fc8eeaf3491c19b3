#include "method.h"

method choose_method(const options *given, const inputs *clouds)
{
    (void)clouds;
    return (method){given->slices, given->slices, given->tolerance};
}

void note_method(method sums, const lmo_objective *objective)
{
    (void)sums;
    (void)objective;
}
