/* The result on standard output. Both are writers, whose content is the job. */
#ifndef COMPARE_REPORT_H
#define COMPARE_REPORT_H

#include <stdbool.h>
#include <stdio.h>

bool write_verdict(FILE *file, const void *content);
bool write_json(FILE *file, const void *content);

#endif
