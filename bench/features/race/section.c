/* The outcome of each race: who won, the options of each contender's best setting, and a table of all. */
#include "features/race/ranking.h"
#include "report/commands.h"

enum { SHOWN_IN_TERMINAL = 10 };

/* "--block 256 --tile 1024 --define UNROLL=4", quoted for a shell. */
static sentence options_of_setting(const result_set *all, const record *result) {
    sentence options = {""};
    const char *shape = result->kernel.shape;
    for (label word; text_next_item(&shape, ' ', word.text, sizeof word.text);)
        if (word.text[0])
            command_add_word(&options, word.text);
    command_add_defines(&options, &run_of(all, result)->info, result->kernel.defines);
    return options;
}

/* `best` is the best setting of its contender. */
static void put_tuning(document *page, const result_set *all, const ranking *ranked, const record *best) {
    size_t settings = 0, passed = 0, ties = 0;
    FOR_EACH (setting, *ranked) {
        if (!same_contender(*setting, best))
            continue;
        settings++;
        passed += has_passed(*setting);
        ties += is_tie(*setting, best);
    }
    if (settings == 1 && !ranked->is_tuning)
        return;
    const sentence count =
        sentence_of("%s%zu of %zu settings passed", framed("", best->kernel.contender, ": ").text, passed, settings);
    if (ties > 1)
        document_paragraph(page, "%s. The best %zu are a tie, and one of them is:", count.text, ties);
    else if (passed && !ties)
        document_paragraph(page, "%s so far. The tuning did not finish, so it has no winner.", count.text);
    else
        document_paragraph(page, "%s.%s", count.text, ties ? " The best is:" : "");
    if (ties)
        document_command(page, options_of_setting(all, best).text);
}

/* A kernel may be fast because it leaves work out, which only some sizes show. */
static void put_faults_of_winners(document *page, const result_set *all, const ranking *ranked) {
    FOR_EACH (result, *ranked) {
        const bool has_won = ranked->is_finished && is_tie(*result, ranked->items[0]);
        const record *fault = has_won ? result_set_fault_of(all, *result) : NULL;
        if (fault)
            document_paragraph(page, "But %s ended as %s in %s.", record_entrant_name(*result),
                               status_names[fault->status], data_label(&fault->spec, -1).text);
    }
}

static void put_winner(document *page, const ranking *ranked) {
    size_t contenders = 0, passed = 0, ties = 0;
    sentence winners = {""};
    FOR_EACH (result, *ranked) {
        if (best_of_contender(ranked, *result) != *result)
            continue;
        contenders++;
        passed += has_passed(*result);
        if (!is_tie(*result, ranked->items[0]))
            continue;
        ties++;
        JOIN(winners.text, " and ", "%s", record_series_name(*result));
    }
    const label count = label_of("%zu of %zu contenders passed", passed, contenders);
    if (!ranked->is_finished)
        document_paragraph(page, "%s so far. The race did not finish, so it has no winner.", count.text);
    else if (ties > 1)
        document_paragraph(page, "%s. The fastest are a tie: %s.", count.text, winners.text);
    else
        document_paragraph(page, "%s.%s", count.text, framed(" The fastest is ", winners.text, ".").text);
}

static label outcome_of(const ranking *ranked, const record *result) {
    size_t ties = 0;
    FOR_EACH (other, *ranked)
        ties += is_tie(*other, ranked->items[0]);
    if (result->status != STATUS_OK)
        return label_of("%s: %s", status_names[result->status], first_words(result->error.message).text);
    if (record_time_flaw(result))
        return label_of("%s", time_flaw_words[record_time_flaw(result)]);
    if (record_has_mark(result, MARK_SCREENED))
        return label_of("%s", mark_names[MARK_SCREENED]);
    label words = {""};
    if (ranked->is_finished && is_tie(result, ranked->items[0]))
        FORMAT(words.text, "%s", ties > 1 ? "tie" : "best");
    if (!record_has_mark(result, MARK_FINALIST))
        JOIN(words.text, ", ", "timed alone");
    return words;
}

static void put_row(document *page, const ranking *ranked, const record *result) {
    const record *best = ranked->items[0];
    const bool has_time = has_passed(result) || record_has_time(result);
    label ratio = {""}, range = {""};
    if (has_time && ranked->is_finished && record_can_win(best)) {
        const interval over = ratio_over(result, best);
        ratio = label_of("%.2f", over.estimate);
        if (over.high > 0 && result != best)
            range = label_of("%.2f to %.2f", over.low, over.high);
    }
    TABLE_CELLS(page, record_entrant_name(result), has_time ? label_seconds(result->time.median_s).text : "");
    if (ranked->is_mixed)
        TABLE_CELLS(page, has_time ? rate_label(result).text : "", ratio.text, range.text);
    else
        table_text(page, ratio.text);
    table_cell(page, "%u", result->time.sample_count);
    const bool is_quiet = has_passed(result) && record_has_mark(result, MARK_SCREENED);
    table_toned(page, outcome_of(ranked, result).text, is_quiet ? TONE_QUIET : status_tone(result->status));
}

static void put_ranking(document *page, const result_set *all, const ranking *ranked) {
    bench_case tuned = ranked->items[0]->spec;
    case_set_variant(&tuned, USER_VARIANT);
    const label target = target_label(all, ranked->items[0]);
    if (ranked->is_tuning) {
        document_heading(page, 2, "Tuning %s on %s", case_label(&tuned).text, target.text);
    } else {
        document_heading(page, 2, "Race of %s on %s", data_label(&tuned, -1).text, target.text);
        put_winner(page, ranked);
    }
    FOR_EACH (result, *ranked)
        if ((*result)->spec.role == ROLE_USER && best_of_contender(ranked, *result) == *result)
            put_tuning(page, all, ranked, *result);
    put_faults_of_winners(page, all, ranked);
    table_begin(page, ranked->is_mixed ? "Contender|>Time|>Rate|>Over the best|95% interval|>Samples|Outcome"
                                       : "Setting|>Time|>Over the best|>Samples|Outcome");
    FOR_EACH (result, *ranked) {
        const bool has_room = page->format != AS_TERMINAL || result - ranked->items < SHOWN_IN_TERMINAL;
        if (has_room || best_of_contender(ranked, *result) == *result)
            put_row(page, ranked, *result);
    }
    table_end(page);
}

static bool is_ranked(const ranking_list *found, const record *result) {
    FOR_EACH (ranked, *found)
        if (record_same_target(ranked->items[0], result) && case_same_data(&ranked->items[0]->spec, &result->spec))
            return true;
    return false;
}

/* On a terminal the races stand in for the table of all cases, so the rest of those follow them. */
static void put_unraced(document *page, const result_set *all, const ranking_list *found) {
    table_begin(page, "Outside a race|Backend|>Time|>Rate");
    FOR_EACH (first, all->cases)
        for (const record *result = *first; result; result = result->next_in_case)
            if (!record_has_mark(result, MARK_PROBE) && !is_ranked(found, result))
                TABLE_CELLS(page, record_label(result).text, target_label(all, result).text,
                            time_or_status_label(result).text, record_can_win(result) ? rate_label(result).text : "");
    table_end(page);
}

static void section_races(document *page, const report_contents *report) {
    ranking_list found;
    page->out_of_memory |= !rankings_find(&report->results, &found);
    FOR_EACH (ranked, found) {
        const ptrdiff_t number = ranked - found.items + 1;
        put_ranking(page, &report->results, ranked);
        plots_show(page, &report->plots, NULL, label_of("tuning.%td.svg", number).text);
        plots_show(page, &report->plots, NULL, label_of("race.%td.svg", number).text);
    }
    if (found.count && page->format == AS_TERMINAL)
        put_unraced(page, &report->results, &found);
    rankings_free(&found);
}

static bool has_ranking(const result_set *all) {
    ranking_list found;
    const bool has_any = rankings_find(all, &found) && found.count;
    rankings_free(&found);
    return has_any;
}

const report_part race_report = {
    .sections =
        (const report_section[]){{section_races, .on_page = PLACE_FINDINGS + 40, .on_terminal = PLACE_FINDINGS + 40},
                                 {0}},
    .draw = plot_races,
    .replaces_cases = has_ranking,
};
