/* The races among stored results, each from the best to the worst. */
#pragma once

#include "report/part.h"

/* The records of one case on one device. Those with a time that can win come first. */
typedef struct {
    const record **items;
    size_t count;
    bool is_finished; /* otherwise it has no best */
    bool is_tuning;   /* it has only one of the user's contenders */
    bool is_mixed;    /* it has several contenders, of any kind */
    bool is_tuned;    /* some contender has several settings */
} ranking;

typedef LIST(ranking) ranking_list;

/* False without memory. Free the list also then. */
bool rankings_find(const result_set *all, ranking_list *found);
void rankings_free(ranking_list *found);

/* It passed, and has a time from the final or from its screening. */
bool has_passed(const record *result);
/* Whether they are settings of one --kernel, or one variant. */
bool same_contender(const record *a, const record *b);
/* The best record of this one's contender in that ranking, or NULL. */
const record *best_of_contender(const ranking *ranked, const record *result);

/* The ratio of the medians. Its 95% interval is all zeros unless the two took turns. */
interval ratio_over(const record *result, const record *best);
/* Whether it is the best, or a finalist that cannot be told from the best. */
bool is_tie(const record *result, const record *best);

/* plots.c: the names are "tuning.N.svg" and "race.N.svg", where N counts the rankings from 1. A plot over sizes has the
 * number of its last ranking. */
void plot_races(plot_set *plots, const report_contents *report);
