/* Judges each pair of cases and of limits, and each device as a whole. A change counts only where noise does not
 * explain it. */
#include <math.h>

#include "features/compare/comparison.h"

const char *const change_names[] = {
    [CHANGE_SAME] = "same",         [CHANGE_SLOWER] = "slower",     [CHANGE_FASTER] = "faster",
    [CHANGE_BROKEN] = "broken",     [CHANGE_FIXED] = "fixed",       [CHANGE_LOWER] = "lower",
    [CHANGE_HIGHER] = "higher",     [CHANGE_STATUS] = "status",     [CHANGE_SAME_FAULT] = "same",
    [CHANGE_SCREENED] = "same",     [CHANGE_UNLIKE] = "unlike",     [CHANGE_NEVER_RAN] = "same",
    [CHANGE_ONLY_OLD] = "only-old", [CHANGE_ONLY_NEW] = "only-new", [CHANGE_STALLED] = "same",
};

change_kind change_of_speed(interval ratio, double threshold) {
    if (ratio.estimate > 1 + threshold && ratio.low > 1)
        return CHANGE_SLOWER;
    if (ratio.estimate > 0 && ratio.estimate < 1 / (1 + threshold) && ratio.high < 1)
        return CHANGE_FASTER;
    return CHANGE_SAME;
}

bool pair_has_times(const case_pair *pair) {
    const record *old = pair->sides[OLD], *new = pair->sides[NEW];
    if (!old || !new || pair->unlike)
        return false;
    return record_is_comparable(old) && record_is_comparable(new);
}

static void count_change(comparison *both, size_t *counts, device_pair *device, change_kind change) {
    counts[change]++;
    both->regressions += change_is_regression(change);
    device->regressed |= change_is_regression(change);
}

/* Gives the ratios of the cases that share a device and a clock, and adds their common ratio. */
static bool judge_group(comparison *both, device_pair *device, noise_kind noise, case_pair **timed) {
    size_t count = 0, everywhere = both->devices.count;
    FOR_EACH (pair, both->cases) {
        everywhere += pair_has_times(pair);
        if (pair->device != device || !pair_has_times(pair) || noise_kind_of(pair->sides[NEW]) != noise)
            continue;
        for (int side = OLD; side < SIDES; side++)
            pair->stall_s[side] = noise_stall_near(&both->runs[side].records, pair->sides[side]);
        timed[count++] = pair;
    }
    if (count == 0)
        return true;
    const run_device *about = device->sides[NEW].about;
    case_group group = {.device = device, .cases = count, .clock = timed[0]->sides[NEW]->time.clock};
    if (!noise_judge(timed, count, about ? about->device.compute_units : 0, everywhere, &group.ratio))
        return false;
    if (count == 1)
        return true;
    group.change = change_of_speed(group.ratio, both->threshold);
    count_change(both, both->group_counts, device, group.change);
    return LIST_ADD(both->together, group);
}

static bool has_run(case_status status) {
    return status != STATUS_SKIPPED && status != STATUS_NOT_RUN;
}

/* Whether a case that gave `before` has become worse by giving `after`. No option excuses a fault. */
static bool is_worse(case_status before, case_status after, bool alike) {
    if (!has_run(before) || after == STATUS_SKIPPED)
        return false;
    if (status_is_fault(after))
        return !status_is_fault(before);
    return alike && status_is_timed(before) && after > before;
}

static bool is_absent_or_sound_probe(const record *result) {
    return !result || (record_has_mark(result, MARK_PROBE) && !status_is_fault(result->status));
}

/* Whether the case would count as slower if its interval did not allow for a stall in the new run. */
static bool is_slower_without_stall(const case_pair *pair, double threshold) {
    if (!pair_has_times(pair))
        return false;
    interval undisturbed = pair->ratio;
    undisturbed.low *= noise_stall_factor(pair, NEW);
    return change_of_speed(undisturbed, threshold) == CHANGE_SLOWER;
}

static change_kind change_in_case(const case_pair *pair, double threshold) {
    const record *old = pair->sides[OLD], *new = pair->sides[NEW];
    /* Two searches try different sizes, and their outcomes vary at the boundary. */
    if (is_absent_or_sound_probe(old) && is_absent_or_sound_probe(new))
        return CHANGE_OF_PROBE;
    if (!old || !new)
        return old ? CHANGE_ONLY_OLD : CHANGE_ONLY_NEW;
    if (old->status == new->status && !has_run(new->status))
        return CHANGE_NEVER_RAN;
    if (is_worse(old->status, new->status, !pair->unlike))
        return CHANGE_BROKEN;
    if (pair->unlike)
        return CHANGE_UNLIKE;
    if (old->status == new->status && status_is_fault(new->status))
        return CHANGE_SAME_FAULT;
    if (old->status == new->status && (old->marks | new->marks) & 1U << MARK_SCREENED)
        return CHANGE_SCREENED;
    change_kind speed = change_of_speed(pair->ratio, threshold);
    if (speed == CHANGE_SLOWER)
        return speed;
    if (old->status == new->status)
        return is_slower_without_stall(pair, threshold) ? CHANGE_STALLED : speed;
    bool is_better = has_run(old->status) && status_is_timed(new->status) && new->status < old->status;
    return is_better ? CHANGE_FIXED : CHANGE_STATUS;
}

/* Whether a size always fails on one side that always passed on the other. Limits of time and of free memory vary
 * between runs. */
static bool lies_below(const comparison *both, const limit_pair *pair, int side) {
    const limit_result *bound = pair->sides[side], *other = pair->sides[!side];
    double slack = bound->status == STATUS_TIMEOUT || bound->status == STATUS_OUT_OF_MEMORY ? 1 + both->threshold : 1;
    if (bound->status == STATUS_TIMEOUT)
        slack *= noise_drift(pair->device->sides[NEW].is_cpu ? NOISE_CPU : NOISE_GPU_BY_HOST_CLOCK);
    uint64_t passes = other->range.fails ? gs_min(other->last_ok, other->range.passes) : other->last_ok;
    return bound->first_bad && (double)gs_max(bound->first_bad, bound->range.fails) * slack <= (double)passes &&
           bound->status != STATUS_SKIPPED;
}

static change_kind change_in_limit(const comparison *both, const limit_pair *pair) {
    if (!pair->sides[OLD] || !pair->sides[NEW])
        return pair->sides[OLD] ? CHANGE_ONLY_OLD : CHANGE_ONLY_NEW;
    if (pair->unlike)
        return CHANGE_UNLIKE;
    if (lies_below(both, pair, NEW))
        return CHANGE_LOWER;
    if (lies_below(both, pair, OLD))
        return CHANGE_HIGHER;
    return pair->sides[OLD]->status == pair->sides[NEW]->status ? CHANGE_SAME : CHANGE_STATUS;
}

/* The ratio from which the whole interval would lie above 1, and the change past the threshold. */
static double visible_slowdown(double reach, double threshold) {
    return fmax(threshold, reach - 1);
}

/* False without memory. */
static bool find_sensitivity(comparison *both) {
    double *alone = calloc(2 * both->cases.count + 1, sizeof *alone);
    if (!alone)
        return false;
    double *in_company = alone + both->cases.count;
    size_t timed = 0, accompanied = 0;
    FOR_EACH (pair, both->cases) {
        if (pair->visible_alone > 0)
            alone[timed++] = visible_slowdown(pair->visible_alone, both->threshold);
        if (pair->visible_in_company > 0)
            in_company[accompanied++] = visible_slowdown(pair->visible_in_company, both->threshold);
    }
    sensitivity *smallest = &both->smallest_slowdown;
    smallest->one_case = quantile(alone, timed, 0.5);
    smallest->several_sizes = quantile(in_company, accompanied, 0.5);
    FOR_EACH (group, both->together) {
        const double visible = visible_slowdown(group->ratio.estimate / group->ratio.low, both->threshold);
        if (smallest->device == 0 || visible < smallest->device)
            smallest->device = visible;
    }
    free(alone);
    return true;
}

bool comparison_judge(comparison *both) {
    case_pair **timed = (case_pair **)calloc(both->cases.count + 1, sizeof(case_pair *));
    if (!timed)
        return false;
    bool judged = true;
    FOR_EACH (device, both->devices) {
        for (noise_kind noise = 0; noise < NOISE_KINDS; noise++)
            judged &= judge_group(both, device, noise, timed);
        const health_card *old = device->sides[OLD].health, *new = device->sides[NEW].health;
        if (!old || !new)
            continue;
        const bool has_declined = new->verdict >= HEALTH_DEGRADED && old->verdict < new->verdict;
        both->compared++;
        both->regressions += has_declined;
        device->regressed |= has_declined;
    }
    free((void *)timed);
    FOR_EACH (pair, both->cases) {
        pair->change = change_in_case(pair, both->threshold);
        count_change(both, both->case_counts, pair->device, pair->change);
    }
    FOR_EACH (pair, both->limits) {
        pair->change = change_in_limit(both, pair);
        count_change(both, both->limit_counts, pair->device, pair->change);
    }
    for (change_kind change = 0; change < CHANGE_UNLIKE; change++)
        both->compared += both->case_counts[change] + both->limit_counts[change];
    judged &= find_sensitivity(both);
    return judged;
}
