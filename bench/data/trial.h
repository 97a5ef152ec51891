/* The data of a user's workload: its timed data, and the passes before the timing that try its kernel on other data. */
#pragma once

#include "data/case.h"

enum { WARP_LANES = 32 };

/* The passes from 0 are the exact ones: those that the workload asks for, or else one that the harness looks for. These
 * follow for a workload with `expect`. They stay within its ranges. */
enum {
    PASS_UPPER = GS_MAX_EXACT_PASSES, /* positive, or the upper half of the range, with rare extremes */
    PASS_LOWER,
    PASS_OUTLIER, /* two more of each, for a few outputs that are no sums, with the extremes in other places */
    PASS_WIDE = PASS_OUTLIER + 4, /* values that no narrower type holds, with zeros between */
    PASS_QUIET,                   /* small values, and a large one at each end of an array */
    PASS_TIES,                    /* a few values, each many times */
    PASS_NEGATIVE,                /* the first array from its lower half, and any others from their upper */
    PASS_LANE,                    /* one for each lane of a warp, which has the extremes in that lane */
    PASS_COUNT = PASS_LANE + WARP_LANES,
};

typedef enum {
    POWER_EXACT,  /* the answer has no rounding */
    POWER_SHARP,  /* it has so few roundings that a lost term shows */
    POWER_COARSE, /* only a large error shows */
    POWER_NONE,   /* the case has no such pass */
} pass_power;

typedef struct {
    uint64_t shortest_seen_loss; /* see gs_workload.fill */
    const void *reference;
    pass_power power;
    /* The rest is only for a user's workload, and as in `expectation`. */
    unsigned moved, revealing;
    const char *refusal;
} data_pass;

/* "on exact data, ", to start a message. */
const char *pass_words(int pass, pass_power power);
/* The case with another seed, unless its shape depends on that. */
gs_case case_reseeded(gs_case data, uint64_t use);
/* Fills the arrays for `data->pass`, and makes a reference from malloc. `first` is the seed's own timed data, or NULL
 * where that is to be made. False without memory. */
bool trial_make(const gs_case *data, const data_pass *first, data_pass *made);
