/* The shapes of a text's first records, from which its layout is judged. */
#ifndef TOOLS_SAMPLE_H
#define TOOLS_SAMPLE_H

#include "reading.h"
#include "record.h"

enum {
    SAMPLE_SIZE = 1000
};

typedef struct shape {
    int64_t line, count, extent;
    int64_t indent, filled, numbers, missing, numeric; /* cells; a numeric one starts as a number */
    double first;                                      /* NaN unless a plain whole number */
    bool starts_with_number, is_comment, is_rule, is_indented;
    bool is_quoted, is_prose; /* every cell, without need; with a space after the separator */
    bool counts, is_years;    /* its numbers run 0, 1, 2 …; they rise within 1800 to 2200 */
    bool is_pair, has_zero;   /* like 1,5; like 1,05 */
} shape;

typedef struct sample {
    shape rows[SAMPLE_SIZE]; /* of a run of comments, only the last */
    int count;
    int64_t digits;                /* in numbers, in rows of several cells */
    int with_numbers, all_numbers; /* such rows */
    int64_t lone_digits;           /* in rows of one number */
} sample;

/* Finds the separator, sets it in the cutter, and takes the sample with it. */
void take_sample(cutter *cut, const reading *how, sample *taken);

#endif
