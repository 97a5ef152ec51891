#include "features/race/ranking.h"

/* Times this close are ties, however steady the clock. */
static const double least_difference = 1.01;

bool has_passed(const record *result) {
    return result->status == STATUS_OK && !record_time_flaw(result);
}

bool same_contender(const record *a, const record *b) {
    return text_equal(a->spec.variant, b->spec.variant) && text_equal(a->kernel.contender, b->kernel.contender);
}

const record *best_of_contender(const ranking *ranked, const record *result) {
    FOR_EACH (other, *ranked)
        if (same_contender(*other, result))
            return *other;
    return NULL;
}

interval ratio_over(const record *result, const record *best) {
    const double ratio = result->time.median_s / best->time.median_s;
    const size_t rounds = gs_min(result->time.sample_count, best->time.sample_count);
    const interval paired = paired_ratio(result->time.samples_s, best->time.samples_s, rounds);
    const bool took_turns = record_has_mark(result, MARK_FINALIST) && record_has_mark(best, MARK_FINALIST);
    if (!took_turns || paired.estimate == 0)
        return (interval){ratio, 0, 0};
    return (interval){ratio, fmin(ratio, paired.low), fmax(ratio, paired.high)};
}

bool is_tie(const record *result, const record *best) {
    if (!record_can_win(result))
        return false;
    if (result == best)
        return true;
    const interval ratio = ratio_over(result, best);
    return ratio.high > 0 && (ratio.estimate <= least_difference || ratio.low <= 1);
}

static int by_merit(const void *left, const void *right) {
    const record *a = *(const record *const *)left, *b = *(const record *const *)right;
    return ORDER_BY(ORDER(record_can_win(b), record_can_win(a)), ORDER(has_passed(b), has_passed(a)),
                    ORDER(status_is_timed(b->status), status_is_timed(a->status)),
                    ORDER(a->time.median_s, b->time.median_s), ORDER(a, b));
}

/* Sorts the records, and says whether they are those of a race at all. */
static bool complete(ranking *ranked) {
    size_t rivals = 0, screened = 0, results = 0;
    LIST_SORT(*ranked, by_merit);
    ranked->is_tuning = true;
    FOR_EACH (each, *ranked) {
        const record *result = *each;
        rivals += result->kernel.setting[0] != '\0';
        screened += record_has_mark(result, MARK_SCREENED);
        results += result->kernel.setting[0] && record_has_time(result);
        ranked->is_tuning &= !result->kernel.contender[0];
        ranked->is_mixed |= !same_contender(result, ranked->items[0]);
        ranked->is_tuned |= best_of_contender(ranked, result) != result;
    }
    ranked->is_finished = results || !screened;
    return rivals > 1 || screened;
}

/* Takes the records of one target from `*next` on, and moves that past them. False without memory. */
static bool add_ranking(const record **next, ranking_list *found) {
    ranking ranked = {0};
    bool added = true;
    for (const record *first = *next; *next && record_same_target(*next, first); *next = (*next)->next_in_case)
        if (!record_has_mark(*next, MARK_PROBE))
            added &= LIST_ADD(ranked, *next);
    const bool is_race = added && complete(&ranked);
    if (is_race && LIST_ADD(*found, ranked))
        return true;
    free((void *)ranked.items);
    return added && !is_race;
}

bool rankings_find(const result_set *all, ranking_list *found) {
    *found = (ranking_list){0};
    FOR_EACH (first, all->cases)
        for (const record *next = *first; next;)
            if (!add_ranking(&next, found))
                return false;
    return true;
}

void rankings_free(ranking_list *found) {
    FOR_EACH (ranked, *found)
        free((void *)ranked->items);
    free(found->items);
}
