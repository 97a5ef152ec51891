/* The reference that a workload's `expect` gives, what it tells about its data, and the judging of outputs by it. */
#pragma once

#include "data/case.h"

/* How outputs are judged. All but the first look only for faults, and so allow whatever rounding could explain. */
typedef enum {
    JUDGE_TIMED,      /* by the workload's bounds */
    JUDGE_DECLARED,   /* an exact pass that the workload asked for: a sum that is exact must be equal */
    JUDGE_SHORT,      /* only sums; one that is exact must not be off by whole terms */
    JUDGE_SPARSE,     /* only sums, whose zero terms add no rounding */
    JUDGE_COARSELY,   /* by half of the precision's digits */
    JUDGE_BY_LARGEST, /* likewise, and of the array's largest value, since a formula may lose digits of small ones */
} judging;

/* A reference starts with this. Each mask has a bit for each array. */
typedef struct {
    judging way;
    struct {
        uint64_t count; /* of its values: fewer than it has elements, where outputs are chosen */
        double ulp, absolute;
        gs_type sum_type;
        double largest_size, largest_magnitude; /* of its values, where `sampled` or judged by the largest */
    } arrays[GS_MAX_ARRAYS];
    bool sampled;         /* some outputs have no value here */
    double input_size;    /* of the largest real input */
    unsigned rounded;     /* the arrays whose values may have been rounded */
    unsigned moved;       /* those that differ from what a kernel leaves that only writes zeros, or nothing in place */
    unsigned revealing;   /* those in which such a kernel would fail */
    uint64_t outputs;     /* that have a value, in all arrays */
    bool selects;         /* an array has few outputs and no sums, as that of a maximum */
    bool has_few_sums;    /* an array has few outputs that are sums, as that of a dot product */
    bool may_hide_sums;   /* an array is rounded and has no terms, as that of a normalisation */
    bool may_pick_places; /* an array has integers without terms, from real inputs, as that of an argmax */
    uint64_t undefined;   /* the outputs that are not finite, or that their type cannot hold */
    const char *refusal;  /* why no kernel can be judged by it, or NULL */
    double most_terms, most_nonzero_terms;
    bool exact;      /* no output that is judged has any rounding */
    double overload; /* above 1: sums would be exact if they were that many times shorter */
} expectation;

/* Runs `expect` on the case's arrays. It is one block from malloc, or NULL without memory. */
expectation *expectation_make(const gs_case *data, judging way);
/* Outputs that have no value in the reference are searched for poison and NaN, and compared with `data->anchor`. */
void expectation_check(const gs_case *data, const expectation *reference, gs_check *check);
