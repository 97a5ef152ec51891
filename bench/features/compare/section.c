/* The comparison for a terminal or a pull request, with the verdict first and what did not change last, and in the form
 * of schema/comparison.schema.json. */
#include <math.h>

#include "features/compare/comparison.h"
#include "report/forms/labels.h"

/* Longer lists of what is no finding are left to --json. */
enum { MOST_QUIET_ROWS = 60, MOST_BRIEF_ROWS = 30 };

/* The backend, and the device too where the backend ran on several. */
static label target_of(const comparison *both, const device_pair *device) {
    const device_side *side = &device->sides[device->sides[NEW].name ? NEW : OLD];
    size_t same_backend = 0;
    FOR_EACH (other, both->devices)
        same_backend += text_equal(other->backend, device->backend);
    return same_backend > 1 ? device_label(device->backend, side->name, side->index) : label_of("%s", device->backend);
}

static void put_ratio(document *page, interval ratio) {
    if (ratio.estimate > 0)
        TABLE_CELLS(page, label_ratio(ratio.estimate).text, label_of("%.2f to %.2f", ratio.low, ratio.high).text);
    else
        TABLE_CELLS(page, "", "");
}

static label result_label(const record *result) {
    if (!result)
        return (label){"-"};
    if (record_can_win(result))
        return label_seconds(result->time.median_s);
    label text = label_of("%s", status_names[result->status]);
    if (record_is_comparable(result))
        APPEND(text.text, ", %s", label_seconds(result->time.median_s).text);
    return text;
}

static sentence note_on(const case_pair *pair) {
    const record *old = pair->sides[OLD], *new = pair->sides[NEW];
    if (!old || !new)
        return sentence_of("%s", record_marks(LATEST(pair)).text);
    if (pair->change == CHANGE_BROKEN)
        return sentence_of("%s", first_words(new->error.message).text);
    if (pair->unlike)
        return sentence_of("another %s", pair->unlike);
    if (old->kernel.setting[0] && !text_equal(old->kernel.setting, new->kernel.setting) && pair_has_times(pair))
        return sentence_of("the old run's had %s", old->kernel.setting);
    if (old->path[0] && new->path[0] && !text_equal(old->path, new->path))
        return sentence_of("path was %s, is %s", old->path, new->path);
    label before = record_marks(old), after = record_marks(new);
    if (text_equal(before.text, after.text))
        return sentence_of("%s", after.text);
    return sentence_of("old: %s; new: %s", text_or(before.text, "no marks"), text_or(after.text, "no marks"));
}

static void put_cases(document *page, const comparison *both, change_kind change, const char *title, size_t most) {
    size_t count = both->case_counts[change], shown = 0;
    if (count == 0)
        return;
    document_heading(page, 2, "%s (%zu)", title, count);
    table_begin(page, "Backend|Case|>Old|>New|>New/old|Interval|Note");
    FOR_EACH (pair, both->cases) {
        if (pair->change != change || shown == most)
            continue;
        shown++;
        TABLE_CELLS(page, target_of(both, pair->device).text, record_label(LATEST(pair)).text,
                    result_label(pair->sides[OLD]).text, result_label(pair->sides[NEW]).text);
        put_ratio(page, pair->ratio);
        table_text(page, note_on(pair).text);
    }
    table_end(page);
    if (count > most)
        document_paragraph(page, "%zu more; --json lists them all.", count - most);
}

static void put_together(document *page, const comparison *both) {
    table_begin(page, "Cases together|Clock|>Cases|>New/old|Interval|Change");
    FOR_EACH (group, both->together) {
        TABLE_CELLS(page, target_of(both, group->device).text, clock_names[group->clock],
                    label_of("%zu", group->cases).text);
        put_ratio(page, group->ratio);
        table_text(page, group->change == CHANGE_SAME ? "none shown" : change_names[group->change]);
    }
    table_end(page);
}

static label boundary_label(const limit_result *limit) {
    label text = {""};
    if (limit && limit->last_ok)
        FORMAT(text.text, "ok to %s", label_count(limit->last_ok).text);
    if (limit && limit->first_bad)
        JOIN(text.text, ", ", "%s at %s", status_names[limit->status], label_count(limit->first_bad).text);
    return label_of("%s", text_or(text.text, "-"));
}

static void put_limits(document *page, const comparison *both) {
    table_begin(page, "Backend|Limit of|Axis|Old|New|Change");
    FOR_EACH (pair, both->limits) {
        const limit_result *shown = LATEST(pair);
        if (pair->change == CHANGE_SAME)
            continue;
        TABLE_CELLS(page, target_of(both, pair->device).text, limit_label(shown).text,
                    shown->spec.workload->axes[shown->axis].name, boundary_label(pair->sides[OLD]).text,
                    boundary_label(pair->sides[NEW]).text);
        if (pair->unlike)
            table_cell(page, "not compared: another %s", pair->unlike);
        else
            table_text(page, change_names[pair->change]);
    }
    table_end(page);
}

static void put_differences(document *page, const comparison *both) {
    if (json_array_size(both->differences))
        document_heading(page, 2, "What differs between the runs");
    for (size_t i = 0; i < json_array_size(both->differences); i++) {
        const json_t *found = json_array_get(both->differences, i);
        const size_t style = JSON_ENCODE_ANY | JSON_REAL_PRECISION(12);
        char *old = json_dumps(json_object_get(found, "old"), style);
        char *new = json_dumps(json_object_get(found, "new"), style);
        if (old && new)
            document_item(page, "%s: was %s, is %s", json_text_at(found, "what"), old, new);
        free(old);
        free(new);
    }
}

/* What keeps a comparison without a regression from being an all-clear. */
static sentence reservations_of(const comparison *both) {
    size_t lacking = 0, faults_in_both = 0, other_faults = 0;
    FOR_EACH (pair, both->cases) {
        const record *old = pair->sides[OLD], *new = pair->sides[NEW];
        const bool is_fault = new &&status_is_fault(new->status) && pair->change != CHANGE_BROKEN;
        const bool was_fault = old && status_is_fault(old->status);
        const bool was_skipped = new && pair->change == CHANGE_STATUS &&new->status == STATUS_SKIPPED;
        faults_in_both += is_fault && was_fault;
        other_faults += is_fault && !was_fault;
        lacking += pair->change == CHANGE_ONLY_OLD || was_skipped;
    }
    sentence words = {""};
    if (run_is_unfinished(&both->runs[NEW]))
        APPEND(words.text, "The new run did not finish. ");
    if (faults_in_both)
        APPEND(words.text, "Wrong or faulty in both runs: %s. ", label_counted(faults_in_both, "case").text);
    label missing = {""};
    if (lacking)
        missing = label_counted(lacking, "case");
    if (both->limit_counts[CHANGE_ONLY_OLD])
        JOIN(missing.text, " and ", "%s", label_counted(both->limit_counts[CHANGE_ONLY_OLD], "limit").text);
    APPEND(words.text, "%s", framed("Missing from the new run: ", missing.text, ". ").text);
    if (other_faults)
        APPEND(words.text, "Wrong or faulty, and new: %s. ", label_counted(other_faults, "case").text);
    if (both->case_counts[CHANGE_STALLED])
        APPEND(words.text, "Other programs may have slowed %s, so measure again. ",
               label_counted(both->case_counts[CHANGE_STALLED], "case").text);
    return words;
}

/* Hardware that differs is expected to give other figures, so only a device that stayed can regress. */
static sentence outcome_of(const comparison *both) {
    const device_pair *replaced = NULL; /* a card, if any was */
    FOR_EACH (device, both->devices) {
        if (!device_was_replaced(device) && device->regressed)
            return (sentence){"Regression"};
        if (device_was_replaced(device) && (!replaced || replaced->sides[NEW].is_cpu > device->sides[NEW].is_cpu))
            replaced = device;
    }
    if (!both->compared)
        return (sentence){"Nothing to compare"};
    if (!replaced)
        return (sentence){"No regression"};
    return sentence_of("Another %s (%s, in place of %s)", replaced->sides[NEW].is_cpu ? "processor" : "card",
                       replaced->sides[NEW].name, replaced->sides[OLD].name);
}

static void put_sensitivity(document *page, const sensitivity *smallest) {
    const struct {
        double share;
        const char *words;
    } parts[] = {
        {smallest->device, "over all cases of a device"},
        {smallest->several_sizes, "in a typical kernel at neighbouring sizes"},
        {smallest->one_case, "in a typical case alone"},
    };
    sentence list = {""};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].share > 0)
            JOIN(list.text, "; ", "%.0f%% %s", ceil(100 * parts[i].share - 1e-6), parts[i].words);
    if (list.text[0])
        document_paragraph(page, "The smallest slowdown that this could have shown: %s.", list.text);
}

static void put_health(document *page, const device_pair *pair) {
    static const health_card unchecked = {.verdict = HEALTH_UNCHECKED};
    const health_card *old = pair->sides[OLD].health ? pair->sides[OLD].health : &unchecked;
    const health_card *new = pair->sides[NEW].health ? pair->sides[NEW].health : &unchecked;
    if (old == new)
        return;
    const char *summary = new->verdict == HEALTH_HEALTHY ? "" : new->summary;
    if (device_was_replaced(pair))
        document_paragraph(page, "Health: %s was %s, and %s is %s. %s", pair->sides[OLD].name,
                           health_verdict_names[old->verdict], pair->sides[NEW].name,
                           health_verdict_names[new->verdict], summary);
    else
        document_paragraph(page, "Health of %s: %s before, %s now. %s", text_or(new->device, old->device),
                           health_verdict_names[old->verdict], health_verdict_names[new->verdict], summary);
}

static void put_verdict(document *page, const comparison *both) {
    const size_t *cases = both->case_counts, *limits = both->limit_counts;
    const struct {
        size_t count;
        const char *words;
    } parts[] = {
        {cases[CHANGE_BROKEN], "cases that no longer pass"},
        {cases[CHANGE_SLOWER], "slower cases"},
        {both->group_counts[CHANGE_SLOWER], "groups of cases that are slower together"},
        {limits[CHANGE_LOWER], "lower limits"},
        {cases[CHANGE_FASTER], "faster cases"},
        {cases[CHANGE_FIXED], "cases that now pass"},
        {limits[CHANGE_HIGHER], "higher limits"},
        {cases[CHANGE_SAME], "cases with no change shown"},
        {limits[CHANGE_SAME], "limits that stayed"},
        {cases[CHANGE_SCREENED], "settings that were only screened"},
        {cases[CHANGE_STATUS], "other changes of status"},
        {cases[CHANGE_UNLIKE], "cases not alike"},
        {cases[CHANGE_NEVER_RAN], "cases that neither run measured"},
        {cases[CHANGE_ONLY_OLD] + cases[CHANGE_ONLY_NEW], "cases in only one run"},
    };
    sentence line = sentence_of("%s%s, at a threshold of %g%%", reservations_of(both).text, outcome_of(both).text,
                                100 * both->threshold);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].count)
            APPEND(line.text, "; %s: %zu", parts[i].words, parts[i].count);
    document_paragraph(page, "%s.", line.text);
    put_sensitivity(page, &both->smallest_slowdown);
    if (both->method_changed)
        document_paragraph(
            page,
            "The timing method changed between the runs. That alone moves a time by up to %g%% and %s, which "
            "the intervals allow for.",
            100 * METHOD_CHANGE, label_seconds(METHOD_CHANGE_S).text);
    if (run_is_unfinished(&both->runs[OLD]))
        document_paragraph(page, "The old run did not finish.");
    FOR_EACH (pair, both->devices)
        put_health(page, pair);
}

void comparison_print(const comparison *both, document_format format) {
    /* A comment on a pull request holds 65,536 characters, and is read for what has changed. */
    const bool is_brief = format == AS_MARKDOWN;
    const size_t findings = is_brief ? MOST_BRIEF_ROWS : SIZE_MAX,
                 quiet = is_brief ? MOST_BRIEF_ROWS / 3 : MOST_QUIET_ROWS;
    document page = {.to = stdout, .format = format};
    put_verdict(&page, both);
    put_together(&page, both);
    put_cases(&page, both, CHANGE_BROKEN, "No longer passing", findings);
    put_cases(&page, both, CHANGE_SLOWER, "Slower", findings);
    put_cases(&page, both, CHANGE_STALLED, "Held up by other programs, or really slower", findings);
    put_cases(&page, both, CHANGE_SAME_FAULT, "The same fault in both runs", findings);
    put_limits(&page, both);
    put_differences(&page, both);
    put_cases(&page, both, CHANGE_FASTER, "Faster", findings);
    put_cases(&page, both, CHANGE_FIXED, "Now passing", findings);
    put_cases(&page, both, CHANGE_STATUS, "Other changes of status", quiet);
    put_cases(&page, both, CHANGE_UNLIKE, "Not alike, so not compared", quiet);
    put_cases(&page, both, CHANGE_ONLY_OLD, "Only in the old run", quiet);
    put_cases(&page, both, CHANGE_ONLY_NEW, "Only in the new run", quiet);
    put_cases(&page, both, CHANGE_SAME, "Within the threshold or the noise", quiet);
    put_cases(&page, both, CHANGE_SCREENED, "Only screened, so not compared in time", quiet);
    put_cases(&page, both, CHANGE_NEVER_RAN, "Measured in neither run", quiet);
}

/* Puts the members that every finding has before its own, which it releases. */
static json_t *entry_of(const comparison *both, const device_pair *device, change_kind change, json_t *own) {
    json_t *entry = json_pack("{so sI ss sb}", "backend", json_of_text(device->backend), "device",
                              (json_int_t)(device - both->devices.items), "change", change_names[change], "regression",
                              change_is_regression(change));
    json_object_update_new(entry, own);
    return entry;
}

static json_t *ratio_to_json(interval ratio) {
    return ratio.estimate > 0 ? fields_to_json(interval_fields, &ratio) : json_null();
}

static json_t *record_side(const record *result) {
    if (!result)
        return json_null();
    return json_pack("{ss so so so so so}", "status", status_names[result->status], "median_s",
                     record_is_comparable(result) ? json_real(result->time.median_s) : json_null(), "path",
                     json_of_text(result->path), "marks", json_of_text(record_marks(result).text), "message",
                     json_of_text(result->error.message), "setting", json_of_text(result->kernel.setting));
}

static json_t *case_entry(const comparison *both, const case_pair *pair) {
    const bench_case *spec = &LATEST(pair)->spec;
    json_t *own =
        json_pack("{so ss? sb so so so}", "case", json_of_text(record_label(LATEST(pair)).text), "unlike", pair->unlike,
                  "stalled", pair->change == CHANGE_STALLED, "ratio", ratio_to_json(pair->ratio), "old",
                  record_side(pair->sides[OLD]), "new", record_side(pair->sides[NEW]));
    case_to_json(spec, own);
    return entry_of(both, pair->device, pair->change, own);
}

static json_t *limit_side(const limit_result *limit) {
    if (!limit)
        return json_null();
    static const char *const names[] = {"last_ok", "first_bad", "range", "status"};
    json_t *line = limit_to_json(limit), *side = json_object();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        json_object_set(side, names[i], json_object_get(line, names[i]));
    json_decref(line);
    return side;
}

static json_t *side_entry(const device_side *side) {
    if (!side->name)
        return json_null();
    return json_pack("{so sI}", "name", json_of_text(side->name), "device_index", (json_int_t)side->index);
}

static json_t *run_entry(const stored_run *run) {
    const health_result *health = stored_run_part(run, &health_form).items;
    return json_pack("{so ss? so ss?}", "folder", json_of_text(run->folder), "started",
                     text_or(run->info.started, NULL), "finished",
                     run->info.source ? json_boolean(run->info.finished) : json_null(), "health",
                     health ? health_verdict_names[health->verdict] : NULL);
}

json_t *comparison_to_json(const comparison *both) {
    static const field sensitivity_fields[] = {FIELD(sensitivity, one_case, FIELD_FIGURE),
                                               FIELD(sensitivity, several_sizes, FIELD_FIGURE),
                                               FIELD(sensitivity, device, FIELD_FIGURE), FIELDS_END};
    json_t *devices = json_array(), *together = json_array(), *limits = json_array(), *cases = json_array();
    FOR_EACH (pair, both->devices)
        json_array_append_new(devices, json_pack("{so sb so so}", "backend", json_of_text(pair->backend), "replaced",
                                                 device_was_replaced(pair), "old", side_entry(&pair->sides[OLD]), "new",
                                                 side_entry(&pair->sides[NEW])));
    FOR_EACH (group, both->together) {
        json_t *own = json_pack("{ss sI so}", "clock", clock_names[group->clock], "cases", (json_int_t)group->cases,
                                "ratio", ratio_to_json(group->ratio));
        json_array_append_new(together, entry_of(both, group->device, group->change, own));
    }
    FOR_EACH (pair, both->limits) {
        const limit_result *shown = LATEST(pair);
        json_t *own = json_pack("{so so ss? so so}", "case", json_of_text(limit_label(shown).text), "axis",
                                json_of_text(shown->spec.workload->axes[shown->axis].name), "unlike", pair->unlike,
                                "old", limit_side(pair->sides[OLD]), "new", limit_side(pair->sides[NEW]));
        case_to_json(&shown->spec, own);
        json_array_append_new(limits, entry_of(both, pair->device, pair->change, own));
    }
    FOR_EACH (pair, both->cases)
        if (pair->change != CHANGE_OF_PROBE)
            json_array_append_new(cases, case_entry(both, pair));
    return json_pack("{si so so sf so sO so so so sI sI so}", "format", RESULT_FORMAT, "old",
                     run_entry(&both->runs[OLD]), "new", run_entry(&both->runs[NEW]), "threshold", both->threshold,
                     "devices", devices, "differences", both->differences, "together", together, "limits", limits,
                     "cases", cases, "compared", (json_int_t)both->compared, "regressions",
                     (json_int_t)both->regressions, "smallest_slowdown",
                     fields_to_json(sensitivity_fields, &both->smallest_slowdown));
}
