/* The rows that a summary must keep. */
#ifndef FLOW_KEEP_H
#define FLOW_KEEP_H

#include "job.h"

/* Finds each row of the --keep file in the target, by the columns that both have, and tells the
 * task. So the file may have gained labels, or have only an identifier. */
bool keep_rows(const job *work);

#endif
