/* Where cases fail, and why. */
#include "report/sections.h"

static bool is_shown(case_status status) {
    return status_is_failure(status) || status == STATUS_UNSUPPORTED;
}

typedef struct {
    const record *first, *last;
    size_t count;
} span;

static span span_of(const findings *all, size_t begin, size_t end, case_status status) {
    span found = {0};
    for (size_t i = begin; i < end; i++)
        if (all->by_series[i]->status == status) {
            found.first = found.first ? found.first : all->by_series[i];
            found.last = all->by_series[i];
            found.count++;
        }
    return found;
}

/* The same words for many series, such as a device without fp64, are said once. */
static bool said_before(json_t *said, const char *subject, const char *text) {
    char key[800];
    FORMAT(key, "%s %s", subject, text);
    text_clean(key);
    bool before = json_object_get(said, key);
    json_object_set_new(said, key, json_true());
    return before;
}

static void put_failure(document *page, const findings *all, span failed, json_t *said) {
    const record *first = failed.first;
    const char *status = status_names[first->status];
    if (first->status == STATUS_UNSUPPORTED) {
        if (!said_before(said, target_label(all, first).text, first->error.message))
            document_item(page, "%s: %s: %s", status, target_label(all, first).text, first->error.message);
        return;
    }
    char line[2048];
    FORMAT(line, "%s: %s %s", status, target_label(all, first).text, case_label(&first->of).text);
    if (failed.count > 1)
        APPEND(line, " and %zu more", failed.count - 1);
    APPEND(line, ": %s.", first->error.message);
    if (status_is_fault(first->status) && first->error.call[0])
        APPEND(line, " Reported by %s (code %lld) in phase %s.", first->error.call, (long long)first->error.code,
               first->error.phase);
    if (status_is_fault(first->status) && first->status != STATUS_WRONG && first->error.launch[0])
        APPEND(line, " The last launch was %s.", first->error.launch);
    if (!said_before(said, "advice", first->error.advice))
        APPEND(line, " %s", first->error.advice);
    if (first->replay[0] && (status_is_fault(first->status) || page->format != AS_TERMINAL))
        APPEND(line, " Replay file: %s", first->replay);
    document_item(page, "%s", line);
}

/* For a summary that must fit a screen: a line for each limit and workload, naming where each series first meets it. */
static void gather_limit(json_t *lines, const findings *all, span failed) {
    const record *first = failed.first;
    char key[200], line[4096];
    FORMAT(key, "%s (%s): %s %s on %s", status_names[first->status], first->error.cause, first->of.workload->name,
           precision_names[first->of.precision], target_label(all, first).text);
    text_clean(key);
    FORMAT(line, "%s%s%s from %s", json_text_at(lines, key), json_object_get(lines, key) ? "; " : "", first->of.variant,
           case_size_label(&first->of, -1).text);
    json_object_set_new(lines, key, json_of_text(line));
}

void section_failures(document *page, const findings *all, bool brief) {
    json_t *said = json_object(), *lines = json_object();
    bool any = false;
    /* Faults come first. */
    for (int status = STATUS_COUNT - 1; status > STATUS_OK; status--)
        for (size_t begin = 0, end; is_shown((case_status)status) && begin < all->records.count; begin = end) {
            end = series_end(all, begin);
            span failed = span_of(all, begin, end, (case_status)status);
            if (failed.count && !any)
                document_heading(page, 2, "Failures");
            if (failed.count && brief && !status_is_fault((case_status)status) && status != STATUS_UNSUPPORTED)
                gather_limit(lines, all, failed);
            else if (failed.count)
                put_failure(page, all, failed, said);
            any |= failed.count > 0;
        }
    for (void *at = json_object_iter(lines); at; at = json_object_iter_next(lines, at))
        document_item(page, "%s: %s", json_object_iter_key(at), json_string_value(json_object_iter_value(at)));
    json_decref(lines);
    json_decref(said);
}

static void put_map_row(document *page, const findings *all, size_t begin, size_t end) {
    const record *first = all->by_series[begin];
    span passed = span_of(all, begin, end, STATUS_OK);
    table_text(page, first->of.workload->name);
    table_text(page, target_label(all, first).text);
    table_text(page, first->of.variant);
    table_text(page, precision_names[first->of.precision]);
    table_cell(page, "%zu of %zu", passed.count, end - begin);
    table_text(page, passed.count ? case_size_label(&passed.first->of, -1).text : "none");
    table_text(page, passed.count ? case_size_label(&passed.last->of, -1).text : "none");
    char beyond[1024] = "";
    for (case_status status = STATUS_OK + 1; status < STATUS_COUNT; status++) {
        span failed = span_of(all, begin, end, status);
        if (!failed.count)
            continue;
        APPEND(beyond, "%s%s", beyond[0] ? "; " : "", status_names[status]);
        if (status_is_failure(status) && !text_equal(failed.first->error.cause, status_names[status]))
            APPEND(beyond, " (%s)", failed.first->error.cause);
        APPEND(beyond, " %s %s", failed.count > 1 ? "from" : "at", case_size_label(&failed.first->of, -1).text);
    }
    table_text(page, beyond);
}

void section_failure_map(document *page, const findings *all) {
    if (!all->records.count)
        return;
    document_heading(page, 2, "Failure map");
    table_begin(page, "Workload|Backend|Variant||>Passed|Smallest|Largest|Beyond");
    for (size_t begin = 0, end; begin < all->records.count; begin = end) {
        end = series_end(all, begin);
        put_map_row(page, all, begin, end);
    }
    table_end(page);
}

static label value_label(const json_t *value) {
    label text = {"none"};
    if (json_is_integer(value))
        FORMAT(text.text, "%lld", (long long)json_integer_value(value));
    return text;
}

static label certainty_label(const json_t *limit) {
    const json_t *range = json_object_get(limit, "range");
    label text;
    if (json_is_array(range))
        FORMAT(text.text, "%s between %s and %s",
               json_is_true(json_object_get(limit, "intermittent")) ? "intermittent" : "moves",
               value_label(json_array_get(range, 0)).text, value_label(json_array_get(range, 1)).text);
    else if (!json_is_integer(json_object_get(limit, "first_bad")))
        FORMAT(text.text, "%s",
               json_is_false(json_object_get(limit, "finished")) ? "not finished" : "the whole range passes");
    else if (!json_is_integer(json_object_get(limit, "last_ok")))
        FORMAT(text.text, "the lowest value fails");
    else
        FORMAT(text.text, "%s%s", json_is_true(json_object_get(limit, "exact")) ? "exact" : "between these",
               json_is_true(json_object_get(limit, "confirmed")) ? ", confirmed" : "");
    return text;
}

void section_limits(document *page, const findings *all) {
    if (!json_array_size(all->limits))
        return;
    document_heading(page, 2, "Limits");
    table_begin(page, "Workload|Backend|Variant||At|Axis|>Last ok|>First bad|Status|Boundary");
    EACH(limit, all->limits) {
        static const char *const columns[] = {"workload", "backend", "variant", "precision"};
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            table_text(page, json_text_at(limit, columns[i]));
        bench_case at;
        const char *searched = json_text_at(limit, "axis");
        table_text(page, case_from_json(limit, &at, &(failure){0})
                             ? case_size_label(&at, workload_axis(at.workload, searched)).text
                             : "");
        table_text(page, searched);
        table_text(page, value_label(json_object_get(limit, "last_ok")).text);
        table_text(page, value_label(json_object_get(limit, "first_bad")).text);
        const char *cause = json_text_at(json_object_get(limit, "error"), "cause");
        table_cell(page, "%s%s%s", json_text_at(limit, "status"), cause[0] ? ": " : "", cause);
        table_text(page, certainty_label(limit).text);
    }
    table_end(page);
}

void section_replays(document *page, const findings *all) {
    EACH(replay, all->replays) {
        const json_t *rate = json_object_get(replay, "failure_rate"), *tools = json_object_get(replay, "sanitizer");
        document_heading(page, 2, "Replay");
        document_paragraph(
            page, "The case failed in %.0f of %.0f runs: %.3g%%, with a 95%% interval from %.3g%% to %.3g%%.",
            json_number_at(replay, "failures"), json_number_at(replay, "runs"), 100 * json_number_at(rate, "estimate"),
            100 * json_number_at(rate, "low"), 100 * json_number_at(rate, "high"));
        EACH(tool, tools) {
            document_item(page, "%s: %s%s%s (%s)", json_text_at(tool, "tool"), json_text_at(tool, "finding"),
                          json_text_at(tool, "kernel")[0] ? ", in kernel " : "", json_text_at(tool, "kernel"),
                          json_text_at(tool, "log"));
        }
    }
}
