/* The claim's arms, and the rule that turns their samples into a verdict. docs/claim.md states the rule. */
#pragma once

#include "results/statistics.h"

typedef enum {
    ARM_DEBUG_PTX, /* the build in the report */
    ARM_DEBUG,
    ARM_PTX,
    ARM_CUDA,
    ARM_CONTROL, /* ARM_CUDA again */
    ARM_OPENCL,
    ARM_OPENCL_UNOPTIMISED,
    ARM_CPU,
    ARM_COUNT,
} arm;

typedef enum { REPRODUCED, DEBUG_BUILD_ONLY, NOT_REPRODUCED, INCONCLUSIVE, NOT_TESTABLE } verdict;

enum { MAX_ROUNDS = 20 };

typedef struct {
    bool testable; /* one card has both CUDA and OpenCL */
    /* Seconds an item in each round; an arm that is absent or failed has no rounds. */
    size_t rounds[ARM_COUNT];
    double item_s[ARM_COUNT][MAX_ROUNDS];
} arm_samples;

extern const char *const verdict_names[];

/* One arm's time over another's, paired by round. False unless both have at least two rounds. */
bool arm_ratio(const arm_samples *samples, arm over, arm under, interval *ratio);
bool control_holds(const arm_samples *samples);

/* "OpenCL is at least 1.5 times faster than CUDA." */
verdict first_verdict(const arm_samples *samples);
/* "Native release CUDA is 1.32 times faster than OpenCL." */
verdict second_verdict(const arm_samples *samples);
