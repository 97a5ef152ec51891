/* How far times move between two runs of the same code, as an interval around each ratio. docs/comparing.md states the
 * model. */
#include <math.h>

#include "features/compare/comparison.h"

/* All sizes of noise are logarithms of ratios, so for small ones shares. */
typedef struct {
    double drift;                       /* the most that a whole machine moves between runs */
    double least_scatter, most_scatter; /* bounds on one case's standard deviation between two runs */
    double jitter_s;                    /* what waking a thread, or a launch, may cost more in another run */
    double usual_jump;                  /* see `jump_chance`; 0 where the scatter is wide enough to cover jumps */
} noise_model;

static const noise_model models[NOISE_KINDS] = {
    [NOISE_GPU] = {0.02, 0.01, 0.03, 2e-6, 0.023},
    [NOISE_GPU_BY_HOST_CLOCK] = {0.08, 0.03, 0.10, 1e-6, 0.12},
    [NOISE_CPU] = {0.405, 0.08, 0.16, 5e-6, 0},
};

static const double false_alarm_chance = 0.01, throttled_drift = 0.10;
/* The standard error of a median over that of a mean, and a normal deviation over its median size. */
static const double median_penalty = 1.2533, deviation_per_median = 1.4826;
/* Two or three samples that lie far apart must not excuse any change at all. */
static const double largest_median_error = 0.25;
/* Even among steady cases, a short one now and then takes another time in another process. Its chance of a jump beyond
 * x is taken as jump_chance exp(-x / usual_jump). No jump excuses twice the time. */
static const double jump_chance = 0.04, short_case_s = 0.01, longest_jump = M_LN2;
/* Cases are alike in their noise where their times are within this factor. */
static const double like_times = 20;
enum { FEWEST_FOR_SCATTER = 6, STALL_NEIGHBOURS = 2, SIZE_NEIGHBOURS = 2, LARGEST_MOVES = 10, MOST_WITNESSES = 2000 };

/* The timed pairs of one device and clock, while they are judged. */
typedef struct {
    case_pair *const *pairs;
    size_t count;
    const noise_model *model;
    double chance; /* of a false alarm, for one comparison and in one direction */
    double *old_s;
    double *changes; /* the logarithm of each ratio */
    double *moves;   /* the size of the part of each change that its series does not share */
    double *scratch;
} noise_group;

double noise_drift(noise_kind noise) {
    return exp(models[noise].drift);
}

noise_kind noise_kind_of(const record *result) {
    if (record_on_cpu(result))
        return NOISE_CPU;
    return result->time.clock == TIMED_BY_HOST ? NOISE_GPU_BY_HOST_CLOCK : NOISE_GPU;
}

static double change_of(const case_pair *pair) {
    return log(pair->sides[NEW]->time.median_s / pair->sides[OLD]->time.median_s);
}

static double median_error(const timing *time) {
    if (!time->sample_count)
        return 0;
    double error = median_penalty * relative_spread(time->samples_s, time->sample_count) / sqrt(time->sample_count);
    return time->sample_count <= 3 ? fmin(error, largest_median_error) : error;
}

/* Other programs only add time, so the fast samples are the least disturbed. Those are the fastest eighth, and at least
 * two, since one alone proves nothing. This gives the slowest of them, and sorts the samples. */
static double undisturbed_s(timing *time) {
    size_t count = time->sample_count;
    if (count < 2)
        return time->samples_s[0];
    return quantile(time->samples_s, count, (double)gs_max(1, count / 8) / (double)(count - 1));
}

/* The logarithm of the undisturbed time over the median, down to a half. Anything beyond counts only as a stall. */
static double undisturbed_offset(const record *result) {
    timing time = result->time;
    double offset = log(undisturbed_s(&time) / median_of(time.samples_s, time.sample_count));
    return isfinite(offset) ? fmax(-M_LN2, fmin(0, offset)) : 0;
}

/* Whether two cases of clearly different length lost the same time, as a stall makes them. A slowdown multiplies. */
static bool lost_alike(timing a, timing b) {
    double a_fast = quantile(a.samples_s, a.sample_count, 0), b_fast = quantile(b.samples_s, b.sample_count, 0);
    double a_lost = quantile(a.samples_s, a.sample_count, 0.75) - a_fast,
           b_lost = quantile(b.samples_s, b.sample_count, 0.75) - b_fast;
    return fabs(log(a_fast / b_fast)) > M_LN2 && fabs(log(a_lost / b_lost)) < M_LN2 / 4;
}

double noise_stall_near(const record_list *run, const record *result) {
    size_t at = (size_t)(result - run->items);
    double stall_s = 0;
    for (size_t i = at - gs_min(at, STALL_NEIGHBOURS); i <= at + STALL_NEIGHBOURS && i < run->count; i++) {
        timing time = run->items[i].time;
        double fast =
            lost_alike(time, result->time) ? quantile(time.samples_s, time.sample_count, 0) : undisturbed_s(&time);
        double slow = quantile(time.samples_s, time.sample_count, 0.75);
        if (noise_kind_of(result) != NOISE_GPU && record_same_target(&run->items[i], result) && slow > 2 * fast)
            stall_s = fmax(stall_s, slow - fast);
    }
    return stall_s;
}

double noise_stall_factor(const case_pair *pair, int side) {
    return 1 + pair->stall_s[side] / pair->sides[!side]->time.median_s;
}

/* From the steps between neighbours: a real change moves a whole series alike, and so does not pass for noise. */
static double scatter_of(case_pair *const *pairs, size_t count, const noise_model *model, double *scratch) {
    for (size_t i = 1; i < count; i++)
        scratch[i - 1] = fabs(change_of(pairs[i]) - change_of(pairs[i - 1]));
    if (count < FEWEST_FOR_SCATTER)
        return (model->least_scatter + model->most_scatter) / 2;
    double seen = deviation_per_median * quantile(scratch, count - 1, 0.5) / sqrt(2);
    return fmin(fmax(seen, model->least_scatter), model->most_scatter);
}

static double jitter_of(const case_pair *pair, noise_kind noise, unsigned threads) {
    const timing *old = &pair->sides[OLD]->time;
    const double times[NOISE_KINDS] = {
        [NOISE_GPU] = 1, [NOISE_GPU_BY_HOST_CLOCK] = old->launches_per_s * old->median_s, [NOISE_CPU] = threads};
    return log1p(fmax(1, times[noise]) * models[noise].jitter_s / fmin(old->median_s, pair->sides[NEW]->time.median_s));
}

/* The pairs of the same series that lie within `most` places of this one are [*begin, *end). */
static void find_neighbours(const noise_group *group, size_t which, size_t most, size_t *begin, size_t *end) {
    const record *own = group->pairs[which]->sides[NEW];
    *begin = which;
    while (*begin > 0 && which - *begin < most && same_series(group->pairs[*begin - 1]->sides[NEW], own))
        --*begin;
    *end = which + 1;
    while (*end < group->count && *end - which <= most && same_series(group->pairs[*end]->sides[NEW], own))
        ++*end;
}

/* What a whole series has gained or lost may be real, and so is no evidence of noise. */
static void find_moves(const noise_group *group) {
    for (size_t begin = 0, end = 0; end < group->count;) {
        find_neighbours(group, end, SIZE_MAX, &begin, &end);
        const double shared = median_of(group->changes + begin, end - begin);
        for (size_t i = begin; i < end; i++)
            group->moves[i] = fmin(fabs(group->changes[i]), fabs(group->changes[i] - shared));
    }
}

/* Keeps the `size` largest values so far, from the largest down. */
static void keep_largest(double *largest, size_t size, double value) {
    for (size_t i = 0; i < size; i++) {
        const double smaller = fmin(largest[i], value);
        largest[i] = fmax(largest[i], value);
        value = smaller;
    }
}

/* The same code in any precision. */
static bool same_kernel(const record *a, const record *b) {
    return a->spec.workload == b->spec.workload && text_equal(record_series_name(a), record_series_name(b));
}

/* How far a case may move up (`direction` 1) or down (-1), to judge by the other cases of like length. The k largest of
 * their n moves exceed the next one by a sum S. If such excesses are exponential, a further move exceeds it by x with
 * the chance (k / n) (1 + x / S)^-k, whatever their mean. */
static double reach_of_like_cases(const noise_group *group, size_t which, int direction) {
    const double shortest_s = group->old_s[which] / like_times, longest_s = group->old_s[which] * like_times;
    const size_t stride = gs_divide_up(group->count, MOST_WITNESSES);
    double largest[LARGEST_MOVES + 1] = {0};
    size_t like = 0;
    for (size_t i = 0; i < group->count; i += stride) {
        if (i == which || group->old_s[i] < shortest_s || group->old_s[i] > longest_s)
            continue;
        /* One change of the code can move several cases of its kernel, and they must not excuse each other. */
        if (direction * group->changes[i] > 0 &&
            same_kernel(group->pairs[i]->sides[NEW], group->pairs[which]->sides[NEW]))
            continue;
        like++;
        if (group->moves[i] > largest[LARGEST_MOVES])
            keep_largest(largest, COUNT_OF(largest), group->moves[i]);
    }
    const size_t used = gs_min(LARGEST_MOVES, like / 2);
    if (used < 2)
        return 0;
    double excess = 0;
    for (size_t i = 0; i < used; i++)
        excess += largest[i] - largest[used];
    const double odds = (double)used / (double)like / (2 * group->chance);
    return largest[used] + excess * (pow(odds, 1 / (double)used) - 1);
}

/* Samples that scatter widely have several levels, and another process may favour another one. */
static double spread_of(const case_pair *pair) {
    const timing *old = &pair->sides[OLD]->time, *new = &pair->sides[NEW]->time;
    const double wider =
        fmax(relative_spread(old->samples_s, old->sample_count), relative_spread(new->samples_s, new->sample_count));
    return fmin(wider, 2 * largest_median_error);
}

static double reach_of_jumps(const noise_group *group, size_t which, int direction, double spread) {
    if (group->model->usual_jump == 0)
        return 0;
    double reach = reach_of_like_cases(group, which, direction);
    if (group->old_s[which] < short_case_s)
        reach = fmax(reach, fmax(group->model->usual_jump, spread) * log(jump_chance / (2 * group->chance)));
    return fmin(reach, longest_jump);
}

/* The least and the greatest change that the case shares with its neighbouring sizes, of which one in five may differ.
 * False where it has none. */
static bool find_shared_change(const noise_group *group, size_t which, double *least, double *greatest) {
    size_t begin = 0, end = 0;
    find_neighbours(group, which, SIZE_NEIGHBOURS, &begin, &end);
    const size_t count = end - begin, excused = count / 5;
    if (count < 2)
        return false;
    memcpy(group->scratch, group->changes + begin, count * sizeof *group->scratch);
    *least = fmin(group->changes[which], quantile(group->scratch, count, (double)excused / (double)(count - 1)));
    *greatest = fmax(group->changes[which], group->scratch[count - 1 - excused]);
    return true;
}

/* A case by itself must stand out from the jumps. What it shares with its neighbours need only pass `usual_reach`. */
static void judge_pair(const noise_group *group, size_t which, double usual_reach, double spread, double drift) {
    case_pair *pair = group->pairs[which];
    const record *old = pair->sides[OLD], *new = pair->sides[NEW];
    const double change = group->changes[which], fast_offset = undisturbed_offset(new) - undisturbed_offset(old);
    const double in_company = hypot(usual_reach, drift);
    const double rise = fmax(in_company, reach_of_jumps(group, which, 1, spread));
    const double fall = fmax(in_company, reach_of_jumps(group, which, -1, spread));
    double low = change - rise, high = change + fall, least = 0, greatest = 0;
    const bool has_company = find_shared_change(group, which, &least, &greatest);
    if (has_company) {
        low = fmax(low, least - in_company);
        high = fmin(high, greatest + in_company);
    }
    double allowance = 1;
    if (old->time.method != new->time.method)
        allowance += METHOD_CHANGE + METHOD_CHANGE_S / fmin(old->time.median_s, new->time.median_s);
    const double below = exp(-fmin(0, fast_offset)) * allowance * noise_stall_factor(pair, NEW);
    const double above = exp(fmax(0, fast_offset)) * allowance * noise_stall_factor(pair, OLD);
    pair->ratio = (interval){exp(change), exp(low) / below, exp(high) * above};
    pair->visible_alone = exp(rise) * below;
    pair->visible_in_company = has_company ? exp(in_company) * below : 0;
}

bool noise_judge(case_pair *const *pairs, size_t count, unsigned threads, size_t comparisons, interval *together) {
    double *figures = calloc(5 * count, sizeof *figures);
    if (!figures)
        return false;
    const noise_kind noise = noise_kind_of(pairs[0]->sides[NEW]);
    const noise_group group = {.pairs = pairs,
                               .count = count,
                               .model = &models[noise],
                               .chance = false_alarm_chance / (double)comparisons,
                               .old_s = figures + 4 * count,
                               .changes = figures,
                               .moves = figures + count,
                               .scratch = figures + 2 * count};
    double *reaches = figures + 3 * count;
    for (size_t i = 0; i < count; i++) {
        group.changes[i] = change_of(pairs[i]);
        group.old_s[i] = pairs[i]->sides[OLD]->time.median_s;
    }
    find_moves(&group);
    const double scatter = scatter_of(pairs, count, group.model, group.scratch);
    const double deviations = normal_quantile_above(group.chance);
    size_t throttled = 0;
    double allowance = 1;
    for (size_t i = 0; i < count; i++) {
        const record *old = pairs[i]->sides[OLD], *new = pairs[i]->sides[NEW];
        const bool unsteady = record_has_mark(old, MARK_THROTTLED) || record_has_mark(new, MARK_THROTTLED);
        throttled += unsteady;
        /* The scatter between runs includes that within them, so the two do not add. */
        const double spread = spread_of(pairs[i]);
        const double within = fmax(hypot(median_error(&old->time), median_error(&new->time)), spread / 2);
        reaches[i] = hypot(deviations * fmax(scatter, within), jitter_of(pairs[i], noise, threads));
        judge_pair(&group, i, reaches[i], spread, fmax(group.model->drift, unsteady ? throttled_drift : 0));
        if (old->time.method != new->time.method)
            allowance = 1 + METHOD_CHANGE;
    }
    /* Each case's own noise averages out; the machine's drift does not. */
    const double shift = quantile(group.changes, count, 0.5);
    const double own_noise = quantile(reaches, count, 0.5) * fmin(1, median_penalty / sqrt((double)count));
    const double reach = hypot(own_noise, fmax(group.model->drift, 2 * throttled >= count ? throttled_drift : 0));
    *together = (interval){exp(shift), exp(shift - reach) / allowance, exp(shift + reach) * allowance};
    free(figures);
    return true;
}
