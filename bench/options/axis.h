/* The values of `--axis NAME=VALUES`, and the other numbers on the command line. */
#pragma once

#include "workloads/workload.h"

enum { MAX_AXIS_VALUES = 10000 };

typedef struct {
    uint64_t *values;
    size_t count;
    bool looks_grouped; /* such as 10,245,456, which may have been meant as one number */
} axis_values;

/* 1000, 1e6, 2^24, 2^24+1 or 700x700x690: from 1 to 2^63 - 1. */
bool parse_count(const char *text, uint64_t *count, failure *why);
/* 512M or 4G, in powers of 1024. */
bool parse_bytes(const char *text, uint64_t *bytes, failure *why);
bool parse_seconds(const char *text, double *seconds, failure *why);
/* The percentage of --threshold, as a share. */
bool parse_threshold(const char *text, double *share, failure *why);

/* A comma list of values and of ranges, LOW:HIGH:STEP or LOW:HIGH:xFACTOR. The caller frees `values`, also on failure.
 */
bool axis_parse(const axis *which, const char *text, axis_values *list, failure *why);
/* LOW:HIGH */
bool axis_parse_bounds(const axis *which, const char *text, uint64_t *low, uint64_t *high, failure *why);
