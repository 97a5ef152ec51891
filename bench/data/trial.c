/* `expect` may be any function, so nothing is assumed of data but that it lies in the declared ranges. Running `expect`
 * shows whether the answer is defined on it, and whether it is exact. */
#include "data/trial.h"

#include <math.h>
#include <stdlib.h>

#include "data/filling.h"

enum {
    SPARSE_TERMS = 32, /* what thinning leaves of a sum in the wide pass, besides the terms at an array's ends */
    ATTEMPTS = 4,
    MOST_BYTES_FOR_LANES = 8 << 20, /* of the inputs, since every pass keeps a copy of its own */
};

static bool takes_any_data(const gs_workload *workload) {
    return workload->patterns & GS_PATTERN(GS_DATA_UNIFORM);
}

static uint64_t longest_input(const gs_case *data) {
    uint64_t longest = 0;
    for (size_t i = 0; data->workload->arrays[i].name; i++)
        if (role_is_filled(data->workload->arrays[i].role))
            longest = gs_max(longest, data->shape->count[i]);
    return longest;
}

static uint64_t input_bytes(const gs_case *data) {
    uint64_t bytes = 0;
    for (size_t i = 0; data->workload->arrays[i].name; i++)
        if (role_is_filled(data->workload->arrays[i].role))
            bytes += data->shape->count[i] * array_type(data, i)->bytes;
    return bytes;
}

/* A maximum or a search picks a few of many inputs. Its answer shows nothing of the others, not even on exact data. */
static bool picks_few(const gs_case *data, const expectation *reference) {
    return reference->selects && longest_input(data) > 2 * reference->outputs;
}

static bool has_long_sums(const expectation *timed) {
    return timed->most_terms > 2 * SPARSE_TERMS;
}

/* Whether a pass that the workload has not asked for can show anything. */
static bool is_of_use(const gs_case *data, const expectation *timed) {
    if (!timed || !takes_any_data(data->workload))
        return false;
    if (data->pass < PASS_UPPER)
        return data->pass == 0 && timed->most_terms > 0;
    if (data->pass == PASS_WIDE)
        return has_long_sums(timed);
    if (data->pass == PASS_NEGATIVE)
        return timed->has_few_sums;
    if (data->pass >= PASS_LANE)
        return picks_few(data, timed) && input_bytes(data) <= MOST_BYTES_FOR_LANES;
    if (data->pass == PASS_QUIET)
        return timed->may_hide_sums;
    if (data->pass == PASS_TIES)
        return timed->may_pick_places;
    return data->pass < PASS_OUTLIER || timed->selects;
}

static judging judging_of(const gs_case *data, const expectation *timed) {
    if (data->pass == GS_TIMED_DATA)
        return JUDGE_TIMED;
    if (data->pass < PASS_UPPER)
        return data->pass < (int)data->shape->exact_passes ? JUDGE_DECLARED : JUDGE_SHORT;
    if (data->pass == PASS_QUIET)
        return JUDGE_BY_LARGEST;
    /* The bound of a long sum can be wider than the sum itself, so its sign shows only where most terms are zero. */
    const bool is_sparse = data->pass == PASS_WIDE || (data->pass == PASS_NEGATIVE && timed && has_long_sums(timed));
    return is_sparse ? JUDGE_SPARSE : JUDGE_COARSELY;
}

static bool is_valid(const expectation *reference, const expectation *timed) {
    return !timed || (!reference->refusal && reference->undefined <= timed->undefined + timed->undefined / 2);
}

/* Thins further where a sum is too long to be exact, fewer arrays where zeros leave the answer undefined, and all of
 * them where the first alone does not shorten the sums. False where there is nothing more to try. */
static bool improve(recipe *plan, const expectation *reference, bool valid) {
    if (!valid && plan->stride > 1 && plan->thinned) {
        plan->thinned = plan->thinned > 1;
        return true;
    }
    const bool is_still_dense = plan->stride > 1 && reference->most_nonzero_terms > reference->most_terms / 2;
    if (valid && reference->sampled && plan->thinned == 1 && is_still_dense) {
        plan->thinned = GS_MAX_ARRAYS;
        return true;
    }
    if (!valid || plan->pass >= PASS_UPPER || reference->overload <= 1 || !plan->thinned)
        return false;
    plan->stride = (uint64_t)fmin(ceil(1.1 * reference->overload * (double)plan->stride), 0x1p60) | 1;
    return true;
}

static pass_power power_of(const expectation *reference) {
    if (reference->way == JUDGE_SPARSE)
        return reference->most_nonzero_terms <= 8 * SPARSE_TERMS ? POWER_SHARP : POWER_COARSE;
    return reference->exact ? POWER_EXACT : POWER_COARSE;
}

static bool make_expected(const gs_case *data, const expectation *timed, data_pass *made) {
    recipe plan = {data->pass, judging_of(data, timed), .stride = 1, .thinned = GS_MAX_ARRAYS};
    const bool declared = plan.way == JUDGE_DECLARED;
    /* With zeros in both factors, most outputs of a product have no term at all, and few of the chosen ones any. */
    if (timed && timed->sampled)
        plan.thinned = 1;
    plan.second = data->pass == GS_TIMED_DATA && timed && takes_any_data(data->workload);
    /* The workload's code takes the harness's own passes for uniform timed data. */
    gs_case view = *data;
    if (data->pass != GS_TIMED_DATA && !declared) {
        if (!is_of_use(data, timed))
            return true;
        view = case_reseeded(*data, (uint64_t)data->pass + 1);
        view.pass = GS_TIMED_DATA;
        view.pattern = data->pattern == GS_DATA_INPUT ? GS_DATA_INPUT : GS_DATA_UNIFORM;
        plan.stride = plan.way == JUDGE_SPARSE ? (uint64_t)(timed->most_terms / SPARSE_TERMS) | 1 : 1;
    }
    expectation *reference = NULL;
    uint64_t seen = 0;
    for (int attempt = 1;; attempt++) {
        free(reference);
        seen = fill_arrays(&view, &plan);
        reference = expectation_make(&view, plan.way);
        if (!reference)
            return false;
        if (attempt == ATTEMPTS || !improve(&plan, reference, is_valid(reference, timed)))
            break;
    }
    if (!is_valid(reference, timed)) {
        free(reference);
        return true;
    }
    *made = (data_pass){0, reference, power_of(reference), reference->moved, reference->revealing, reference->refusal};
    if (made->power == POWER_EXACT && (seen || !declared))
        made->shortest_seen_loss = gs_max(declared ? seen : 1, plan.stride);
    if (made->shortest_seen_loss && picks_few(data, reference) && !data->workload->fill)
        made->shortest_seen_loss = longest_input(data);
    return true;
}

/* A workload's own `check` is tried on what a kernel leaves that only writes zeros, or nothing in place. */
static bool make_checked(const gs_case *data, data_pass *made) {
    const gs_workload *workload = data->workload;
    if (data->pass >= (int)data->shape->exact_passes)
        return true;
    *made = (data_pass){workload->fill(data), .power = POWER_EXACT};
    if (workload->reference) {
        made->reference = workload->reference(data, &(uint64_t){0});
        if (!made->reference)
            return false;
    }
    gs_check check = {0};
    workload->check(data, made->reference, &check);
    made->moved = !check.checked; /* one that compared nothing is refused at any size */
    made->revealing = check.bad > 0;
    return true;
}

bool trial_make(const gs_case *data, const data_pass *first, data_pass *made) {
    *made = (data_pass){.power = POWER_NONE};
    if (data->workload->expect)
        return make_expected(data, first ? first->reference : NULL, made);
    return make_checked(data, made);
}

gs_case case_reseeded(gs_case data, uint64_t use) {
    gs_case other = data;
    other.seed = gs_random(data.seed, use);
    const gs_shape before = workload_shape(&data), after = workload_shape(&other);
    bool same = before.work == after.work && memcmp(before.count, after.count, sizeof before.count) == 0;
    for (size_t i = 0; i < GS_MAX_SCALARS; i++)
        same &= before.scalar[i] == after.scalar[i];
    return same ? other : data;
}

const char *pass_words(int pass, pass_power power) {
    if (pass == GS_TIMED_DATA)
        return "";
    if (pass < PASS_UPPER)
        return power == POWER_EXACT ? "on exact data, " : "on values of few bits, ";
    if (pass == PASS_WIDE)
        return "on values that a narrower type would round, ";
    if (pass == PASS_QUIET)
        return "on small values with a large one at each end, ";
    if (pass == PASS_TIES)
        return "on values with many ties, ";
    if (pass == PASS_NEGATIVE)
        return "with the first input in the lower half of its range and any others in the upper, ";
    return pass_is_upper(pass) ? "on the upper half of the range with rare extremes, "
                               : "on the lower half of the range with rare extremes, ";
}
