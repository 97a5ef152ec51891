/* What leads a report: the devices, the fastest variants, and what to keep in mind. */
#include "report/sections.h"

static void add_ceilings(char *line, size_t size, const json_t *run, double device_index) {
    const json_t *ceilings = json_object_get(run, "ceilings");
    const char *separator = ": ";
    EACH(one, ceilings) {
        if (json_number_at(one, "device_index") != device_index)
            continue;
        text_append(line, size, "%s%s %s", separator, json_text_at(one, "name"),
                    label_rate(json_number_at(one, "rate"), json_text_at(one, "unit")).text);
        separator = ", ";
    }
}

void section_devices(document *page, const findings *all) {
    EACH(run, all->runs) {
        const json_t *devices = json_object_get(run, "devices");
        for (size_t i = 0; i < json_array_size(devices);) {
            const json_t *first = json_array_get(devices, i);
            double index = json_number_at(first, "device_index");
            char line[512];
            FORMAT(line, "%s (%s", json_text_at(first, "name"), json_text_at(first, "backend"));
            while (++i < json_array_size(devices) &&
                   json_number_at(json_array_get(devices, i), "device_index") == index)
                APPEND(line, ", %s", json_text_at(json_array_get(devices, i), "backend"));
            APPEND(line, ")");
            add_ceilings(line, sizeof line, run, index);
            document_item(page, "%s", line);
        }
    }
}

typedef struct {
    const record *fastest, *baseline;
    int merit;
} contest;

static const record *faster(const record *a, const record *b) {
    return !a || b->time.median_s < a->time.median_s ? b : a;
}

/* The baseline is the CPU's best on the same data in the same run. */
static contest hold_contest(const findings *all, size_t begin, size_t end) {
    contest result = {0};
    for (size_t i = begin; i < end; i++)
        if (all->by_case[i]->status == STATUS_OK && !record_has_mark(all->by_case[i], MARK_PROBE))
            result.fastest = faster(result.fastest, all->by_case[i]);
    if (!result.fastest)
        return result;
    bool gpu = false, best_skipped = false;
    for (size_t i = begin; i < end; i++) {
        const record *one = all->by_case[i];
        best_skipped |=
            one->status == STATUS_SKIPPED && text_equal(one->backend, "cpu") && text_equal(one->of.variant, "tuned");
        gpu |= one->status == STATUS_OK && one->device_kind != GS_DEVICE_CPU;
        if (one->status == STATUS_OK && text_equal(one->backend, "cpu") && one->run == result.fastest->run)
            result.baseline = faster(result.baseline, one);
    }
    /* A speed-up over whichever slower variant had time to run would flatter the GPU. */
    result.baseline = best_skipped ? NULL : result.baseline;
    result.merit = 1 + 4 * gpu + 2 * (result.baseline != NULL) + result.fastest->headline;
    return result;
}

/* Returns the marks that need a legend. */
static unsigned put_contest(document *page, const findings *all, contest shown) {
    const record *best = shown.fastest;
    table_text(page, best->of.workload->name);
    table_text(page, precision_names[best->of.precision]);
    table_text(page, case_size_label(&best->of, -1).text);
    table_cell(page, "%s %s", target_label(all, best).text, best->of.variant);
    table_text(page, label_seconds(best->time.median_s).text);
    table_text(page, rate_label(best).text);
    table_text(page, share_label(best).text);
    table_text(page, shown.baseline ? label_ratio(shown.baseline->time.median_s / best->time.median_s).text : "");
    if (page->format != AS_TERMINAL) {
        table_text(page, record_marks(best).text);
        return 0;
    }
    bool beside = best->time.portable_s > 0;
    table_cell(page, "%s%s%s", mark_letters(best->marks).text, beside ? " " : "",
               beside ? label_seconds(best->time.portable_s).text : "");
    return best->marks;
}

void section_fastest(document *page, const findings *all) {
    unsigned marks = 0;
    table_begin(page, "Workload||Size|Fastest|>Time|>Rate|>Ceiling|>Over CPU|Marks");
    for (size_t begin = 0; begin < all->records.count;) {
        const workload *kind = all->by_case[begin]->of.workload;
        /* The largest case that has a speed-up, and the headline case where that is another. */
        contest shown[2] = {{0}}, headline[2] = {{0}};
        for (size_t end; begin < all->records.count && all->by_case[begin]->of.workload == kind; begin = end) {
            end = case_group_end(all, begin);
            contest held = hold_contest(all, begin, end), *kept = &shown[all->by_case[begin]->of.precision];
            if (held.merit >= kept->merit)
                *kept = held;
            if (held.fastest && held.fastest->headline)
                headline[held.fastest->of.precision] = held;
        }
        for (size_t precision = 0; precision < 2; precision++) {
            if (shown[precision].fastest)
                marks |= put_contest(page, all, shown[precision]);
            if (headline[precision].fastest && headline[precision].fastest != shown[precision].fastest)
                marks |= put_contest(page, all, headline[precision]);
        }
    }
    table_end(page);
    if (mark_legend(marks).text[0])
        document_paragraph(page, "%s%s", mark_legend(marks).text,
                           marks >> MARK_VENDOR_ONLY & 1 ? "After V stands the portable kernel's time." : "");
}

sentence outcome_in_words(const findings *all) {
    size_t counts[STATUS_COUNT] = {0}, above_peak = 0;
    char line[512];
    for (size_t i = 0; i < all->records.count; i++) {
        counts[all->records.items[i].status]++;
        above_peak += record_has_mark(&all->records.items[i], MARK_ABOVE_PEAK);
    }
    FORMAT(line, "%zu %s: %zu ok", all->records.count, all->records.count == 1 ? "case" : "cases", counts[STATUS_OK]);
    for (case_status status = STATUS_OK + 1; status < STATUS_COUNT; status++)
        if (counts[status])
            APPEND(line, ", %zu %s%s", counts[status], status_names[status],
                   status == STATUS_SKIPPED ? " for time" : "");
    if (above_peak)
        APPEND(line, ". %zu ran above the card's theoretical bandwidth, and are not to be trusted", above_peak);
    EACH(run, all->runs) {
        if (!json_is_true(json_object_get(run, "finished")))
            APPEND(line, ". The run did not finish");
    }
    sentence words;
    FORMAT(words.text, "%s.", line);
    return words;
}

void section_counts(document *page, const findings *all) {
    document_paragraph(page, "%s", outcome_in_words(all).text);
}

void section_notes(document *page, const findings *all) {
    EACH(run, all->runs) {
        const json_t *notes = json_object_get(run, "notes");
        EACH(note, notes) {
            if (json_is_string(note))
                document_item(page, "%s", json_string_value(note));
        }
    }
}

sentence command_line(const json_t *run) {
    const json_t *words = json_object_get(run, "command");
    char command[2048] = "";
    EACH(word, words) {
        const char *text = json_is_string(word) ? json_string_value(word) : "";
        const char *quote = text[strcspn(text, " \"$&;<>|*?()`\\#!~'")] ? "'" : "";
        APPEND(command, " %s", quote);
        for (; *text; text++)
            APPEND(command, *text == '\'' ? "'\\%c'" : "%c", *text);
        APPEND(command, "%s", quote);
    }
    sentence line;
    FORMAT(line.text, "%s", command + (command[0] == ' '));
    return line;
}

void section_machine(document *page, const findings *all) {
    EACH(run, all->runs) {
        const json_t *machine = json_object_get(run, "machine"), *devices = json_object_get(run, "devices");
        json_t *environment = json_object_get(run, "environment");
        document_heading(page, 2, "Machine");
        document_item(page, "Command: %s", command_line(run).text);
        document_item(page, "Started %s, and took %s", json_text_at(run, "started"),
                      label_seconds(json_number_at(run, "elapsed_s")).text);
        document_item(page, "gpusweep %s, revision %s; %s", json_text_at(run, "version"), json_text_at(run, "revision"),
                      json_text_at(run, "build"));
        document_item(page, "%s, %.0f threads, %s; %s, kernel %s", json_text_at(machine, "processor"),
                      json_number_at(machine, "threads"), label_bytes(json_number_at(machine, "memory_bytes")).text,
                      json_text_at(machine, "system"), json_text_at(machine, "kernel"));
        for (void *at = json_object_iter(environment); at; at = json_object_iter_next(environment, at))
            document_item(page, "%s=%s", json_object_iter_key(at), json_text_at(environment, json_object_iter_key(at)));
        table_begin(page, "Backend|Device|Driver|Libraries|Kernels built with");
        EACH(device, devices) {
            table_text(page, json_text_at(device, "backend"));
            table_text(page, json_text_at(device, "name"));
            table_cell(page, "%s %s", json_text_at(device, "kernel_driver"), json_text_at(device, "driver"));
            table_text(page, json_text_at(device, "libraries"));
            table_text(page, json_text_at(device, "build"));
        }
        table_end(page);
    }
}
