/* The inputs of a workload with `expect`, for its timed data and for each pass before the timing. */
#pragma once

#include "data/expected.h"
#include "data/trial.h"

typedef struct {
    int pass;
    judging way;
    bool second;     /* the second timed data, in which the rows of a table have moved by one */
    uint64_t stride; /* of the values that thinning keeps; odd, so that every lane of a vector has some */
    size_t thinned;  /* how many arrays it applies to, of those that may hold zeros */
} recipe;

static inline bool pass_is_upper(int pass) {
    return pass >= PASS_LANE || (pass - PASS_UPPER) % 2 == 0;
}

/* The tables go to the arrays that are filled, in order. The workload's own `fill` has the last word, and this gives
 * its result. */
uint64_t fill_arrays(const gs_case *data, const recipe *plan);
