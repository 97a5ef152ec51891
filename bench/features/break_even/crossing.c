#include "features/break_even/crossing.h"

#include <math.h>

static bool has_call_time(const record *result) {
    return record_can_win(result) && result->time.call_s > 0;
}

static const record *host_beside(const record *first_of_case, const record *card) {
    for (const record *other = first_of_case; other; other = other->next_in_case)
        if (other->on_host && other->run == card->run && has_call_time(other))
            return other;
    return NULL;
}

static bool continues(const call_line *line, const record *card) {
    const record *last = line->pairs.items[line->pairs.count - 1].card;
    const bool is_larger = card->spec.size[line->axis] > last->spec.size[line->axis];
    return same_series(last, card) && cases_are_in_line(&last->spec, &card->spec, line->axis) && is_larger;
}

static void add_pair(call_lines *lines, call_pair pair) {
    FOR_EACH (line, *lines)
        if (continues(line, pair.card)) {
            (void)LIST_ADD(line->pairs, pair);
            return;
        }
    call_line added = {.axis = case_growth_axis(&pair.card->spec)};
    if (LIST_ADD(added.pairs, pair) && !LIST_ADD(*lines, added))
        free(added.pairs.items);
}

/* The widest precision comes first, since that is the one in which BLAS is mostly called. */
static int by_workload_and_backend(const void *left, const void *right) {
    const record *a = ((const call_line *)left)->pairs.items->card, *b = ((const call_line *)right)->pairs.items->card;
    if (a->spec.workload != b->spec.workload)
        return case_order(&a->spec, &b->spec);
    return ORDER_BY(ORDER(a->device_index, b->device_index), strcmp(a->backend, b->backend),
                    ORDER(b->spec.precision, a->spec.precision), size_order(&a->spec, &b->spec));
}

call_lines call_lines_find(const result_set *all, size_t fewest_sizes) {
    call_lines lines = {0};
    FOR_EACH (first, all->cases)
        for (const record *card = *first; card; card = card->next_in_case) {
            const record *host = !record_on_cpu(card) && has_call_time(card) ? host_beside(*first, card) : NULL;
            if (host)
                add_pair(&lines, (call_pair){card, host});
        }
    size_t kept = 0;
    FOR_EACH (line, lines) {
        if (line->pairs.count >= fewest_sizes)
            lines.items[kept++] = *line;
        else
            free(line->pairs.items);
    }
    lines.count = kept;
    LIST_SORT(lines, by_workload_and_backend);
    return lines;
}

void call_lines_free(call_lines *lines) {
    FOR_EACH (line, *lines)
        free(line->pairs.items);
    free(lines->items);
    *lines = (call_lines){0};
}

double call_speed_up(const call_pair *pair, data_place place) {
    const timing *time = &pair->card->time;
    const double card_s[DATA_PLACES] = {time->call_s, time->call_pinned_s, time->call_ordinary_s};
    return card_s[place] > 0 ? pair->host->time.call_s / card_s[place] : 0;
}

static double size_of(const call_line *line, const call_pair *pair) {
    return (double)pair->card->spec.size[line->axis];
}

/* Where the straight line between a loss and a win, with both axes logarithmic, passes a speed-up of 1. The true curve
 * bends, so over a wide step that point can be off by many times. */
static crossing crossing_between(const call_line *line, const call_pair *loss, const call_pair *win, data_place place) {
    enum { WIDEST_STEP = 20 };
    const double lost_at = size_of(line, loss), won_at = size_of(line, win);
    if (won_at > WIDEST_STEP * lost_at)
        return (crossing){CROSSING_BETWEEN, lost_at, won_at};
    const double below = log(call_speed_up(loss, place)), above = log(call_speed_up(win, place));
    return (crossing){CROSSING_FROM, .size = lost_at * pow(won_at / lost_at, -below / (above - below))};
}

crossing crossing_of(const call_line *line, data_place place) {
    const call_pair *last_loss = NULL, *win_after = NULL;
    bool has_won = false;
    FOR_EACH (pair, line->pairs) {
        const double speed_up = call_speed_up(pair, place);
        if (speed_up > 1) {
            has_won = true;
            win_after = win_after ? win_after : pair;
        } else if (speed_up > 0) {
            last_loss = pair;
            win_after = NULL;
        }
    }
    if (last_loss && win_after)
        return crossing_between(line, last_loss, win_after, place);
    if (win_after)
        return (crossing){CROSSING_ALWAYS, .size = size_of(line, win_after)};
    if (last_loss)
        return (crossing){has_won ? CROSSING_PASSING : CROSSING_NEVER, .size = size_of(line, last_loss)};
    return (crossing){CROSSING_UNMEASURED, .size = 0};
}
