/* The shapes of a text's first records, from which its layout is judged. */
#ifndef TOOLS_SAMPLE_H
#define TOOLS_SAMPLE_H

#include "number.h"
#include "reading.h"
#include "record.h"

typedef struct shape {
    int64_t line, count, extent;
    int64_t indent, filled, numbers, missing, numeric; /* cells; a numeric one starts as a number */
    int64_t digits;                                    /* in its numbers */
    double first;         /* cell, if that is a plain whole number; else -1 */
    double least, most;   /* of its numbers */
    int64_t rises, falls; /* from each of those to the next */
    uint64_t places;      /* a bit for each of the first 64 cells that is numeric or missing */
    spelling marks;
    bool starts_with_number, is_indented, needs_quotes; /* around a number */
    bool is_quoted, is_prose; /* its first cell and last number; a space follows a separator */
    bool counts, is_years;    /* its numbers run 0, 1, 2 …; they rise within 1800 to 2200 */
    bool is_pair, has_zero;   /* like 1,5; like 1,05 */
} shape;

typedef struct sample {
    shape rows[1000], *end; /* without comments */
    shape comment;          /* the last above any number */
} sample;

/* Finds the separator, sets it in the cutter, and takes the sample with it. */
void take_sample(cutter *cut, const reading *how, sample *taken);

#endif
