/* What a check found, and the rules that sort an error into rounding or fault. */
#pragma once

#include "gpusweep/backend.h"

typedef enum {
    FLAW_NONE,
    FLAW_ROUNDING, /* past the bound, but the working precision's rounding can explain it */
    FLAW_RANGE,    /* its overflow or underflow can explain it */
    FLAW_VALUE,    /* from here on, nothing excuses it */
    FLAW_NAN,
    FLAW_UNWRITTEN,
    FLAW_FORBIDDEN, /* a write to an output that must stay untouched */
    FLAW_GUARD,
    FLAW_UNSTEADY,
} flaw;

typedef struct {
    uint64_t outputs, checked, bad;
    double checksum;
    double error_ratio; /* the largest error over its bound; 0 where outputs must be equal and are */
    flaw flaw;          /* the first inexcusable one, or else the first */
    uint64_t index;     /* where that is */
    double expected, found;
} finding;

static inline bool flaw_is_fault(flaw kind) {
    return kind >= FLAW_VALUE;
}

typedef struct {
    double roundoff, largest, smallest_normal;
    unsigned digits; /* bits in the significand */
} precision_limits;

precision_limits limits_of(gs_precision precision);

typedef struct {
    gs_precision precision;
    /* Real tables repeat their values, and a repeated term is rounded the same way each time, so its errors add up
     * faster than independent ones. */
    bool real_data;
} sum_rule;

/* The error to expect, and the most that rounding can explain, in a sum of `terms` terms, over the sum of their sizes.
 */
double sum_bound(sum_rule rule, double terms);
double sum_worst_case(gs_precision precision, double terms);

void finding_add(finding *result, flaw kind, uint64_t index, double expected, double found);
void finding_add_ratio(finding *result, double error, double bound);

/* Judges one output that is a sum. With `terms` 0 it must be equal. `magnitude` is the sum of the terms' sizes. */
void judge_sum(finding *result, sum_rule rule, uint64_t index, double found, double expected, double magnitude,
               double terms);

/* Checks [0, count) in parallel, in spans that do not depend on the thread count, and merges their findings. */
typedef void span_check(const void *context, uint64_t begin, uint64_t end, finding *result);
void check_in_spans(uint64_t count, uint64_t smallest_span, span_check *check, const void *context, finding *result);

/* "output 7 is 3, expected 4" */
void finding_describe(const finding *result, char *text, size_t size);
