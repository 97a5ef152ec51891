#include "claim/verdict.h"

#include <math.h>

static const double claimed_lead = 1.5;
static const double second_lead = 1.25; /* 1.32 is one measurement; this allows it 5% */
static const double control_tolerance = 0.03;

const char *const verdict_names[] = {"reproduced",   "debug-build-only", "not-reproduced",
                                     "inconclusive", "not-testable",     NULL};

bool arm_ratio(const arm_samples *samples, arm over, arm under, interval *ratio) {
    size_t rounds = samples->rounds[over] < samples->rounds[under] ? samples->rounds[over] : samples->rounds[under];
    if (rounds < 2)
        return false;
    *ratio = paired_ratio(samples->item_s[over], samples->item_s[under], rounds);
    return true;
}

bool control_holds(const arm_samples *samples) {
    interval control;
    return arm_ratio(samples, ARM_CONTROL, ARM_CUDA, &control) && fabs(control.estimate - 1) <= control_tolerance;
}

/* Whether the whole interval is on one side of the threshold. */
static verdict at_least(const arm_samples *samples, arm over, arm under, double threshold) {
    interval ratio;
    if (!arm_ratio(samples, over, under, &ratio))
        return INCONCLUSIVE;
    return ratio.low >= threshold ? REPRODUCED : ratio.high < threshold ? NOT_REPRODUCED : INCONCLUSIVE;
}

verdict first_verdict(const arm_samples *samples) {
    if (!samples->testable)
        return NOT_TESTABLE;
    if (!control_holds(samples))
        return INCONCLUSIVE;
    verdict release = at_least(samples, ARM_CUDA, ARM_OPENCL, claimed_lead);
    if (release != NOT_REPRODUCED)
        return release;
    verdict as_reported = at_least(samples, ARM_DEBUG_PTX, ARM_OPENCL, claimed_lead);
    verdict native = at_least(samples, ARM_DEBUG, ARM_OPENCL, claimed_lead);
    if (as_reported == REPRODUCED || native == REPRODUCED)
        return DEBUG_BUILD_ONLY;
    return as_reported == NOT_REPRODUCED && native == NOT_REPRODUCED ? NOT_REPRODUCED : INCONCLUSIVE;
}

verdict second_verdict(const arm_samples *samples) {
    if (!samples->testable)
        return NOT_TESTABLE;
    return control_holds(samples) ? at_least(samples, ARM_OPENCL, ARM_CUDA, second_lead) : INCONCLUSIVE;
}
