/* The tables of all cases. One that failed shows its status, and never a time. */
#include "report/forms/caveats.h"
#include "report/sections.h"

enum { DEVICES_A_TABLE = 10, MOST_VARIANTS = 16 };

/* The terminal has the checksum, and a paper has room for fewer columns. */
static void put_figures(document *page, const record *result) {
    const timing *time = &result->time;
    const label spread = time->sample_count > 1 ? label_of("%.1f%%", 100 * time->spread) : (label){""};
    if (page->format == AS_LATEX) {
        table_text(page, time_or_status_label(result).text);
        if (result->status == STATUS_OK)
            TABLE_CELLS(page, spread.text, rate_label(result).text, rough_seconds_label(time->end_to_end_s).text);
        else
            TABLE_CELLS(page, "", "", "");
        return;
    }
    table_toned(page, status_names[result->status], status_tone(result->status));
    if (page->format == AS_TERMINAL) {
        if (status_is_timed(result->status))
            TABLE_CELLS(page, time_label(result).text, rate_label(result).text, share_label(result).text,
                        label_of("%.17g", result->check.checksum).text);
        else
            TABLE_CELLS(page, "", "", "", "");
    } else if (status_is_timed(result->status)) {
        TABLE_CELLS(page, time_label(result).text, spread.text, rate_label(result).text, share_label(result).text,
                    rough_seconds_label(time->end_to_end_s).text,
                    rough_seconds_label(time->compile_s >= 1e-3 ? time->compile_s : 0).text,
                    label_of("%.2g", result->check.error_ratio).text);
    } else {
        /* Whoever copies the column of times alone must not get a blank. */
        table_toned(page, status_names[result->status], TONE_QUIET);
        TABLE_CELLS(page, "", "", "", "", "", "");
    }
}

void section_cases(document *page, const report_contents *report) {
    const result_set *all = &report->results;
    const char *headers =
        "Size|Type|Backend|Variant|Status|>Time|>Spread|>Rate|>Ceiling|>End to end|>Compile|>Error|Marks|Path";
    if (page->format == AS_TERMINAL)
        headers = "Workload|Size|Type|Backend|Variant|Status|>Time|>Rate|>Ceiling|>Checksum|Marks";
    if (page->format == AS_LATEX)
        headers = "Size|Type|Backend|Variant|>Time|>Spread|>Rate|>End to end|Marks";
    table_begin(page, headers);
    FOR_EACH (first, all->cases) {
        if (report->workload && (*first)->spec.workload != report->workload)
            continue;
        const label size = size_label(*first);
        for (const record *result = *first; result; result = result->next_in_case) {
            if (!report->workload)
                table_text(page, result->spec.workload->name);
            TABLE_CELLS(page, size.text, precision_names[result->spec.precision], target_label(all, result).text,
                        joined(result->spec.variant, " ", result->kernel.setting).text);
            put_figures(page, result);
            table_text(page, record_marks(result).text);
            if (page->format == AS_MARKDOWN || page->format == AS_HTML)
                table_text(page, result->path);
        }
    }
    table_end(page);
}

/* Of the settings of --tune, the best stands for the kernel. */
static bool is_beaten(const record *result, const record *rival) {
    if (!rival || !rival->kernel.setting[0] || !record_can_win(rival))
        return false;
    return !record_can_win(result) || result->time.median_s > rival->time.median_s;
}

/* What the cells that were shown so far need explained. */
typedef struct {
    const result_set *all;
    unsigned marks;
    caveat_list caveats;
} side_notes;

/* One variant of a case on each of these targets. */
static void put_side_row(document *page, const record **targets, size_t count, const record *first, const char *variant,
                         side_notes *notes) {
    const record *cells[DEVICES_A_TABLE] = {NULL}, *any = NULL;
    for (const record *result = first; result; result = result->next_in_case) {
        if (!text_equal(result->spec.variant, variant) || record_has_mark(result, MARK_PROBE))
            continue;
        for (size_t column = 0; column < count; column++)
            if (record_same_target(result, targets[column]) && !is_beaten(result, cells[column]))
                any = cells[column] = result;
    }
    if (!any)
        return;
    TABLE_CELLS(page, any->spec.workload->name, size_label(any).text, precision_names[any->spec.precision], variant);
    for (size_t column = 0; column < count; column++) {
        const record *cell = cells[column];
        table_result(page, cell, outcome_label);
        if (!cell)
            continue;
        notes->marks |= cell->marks;
        const label name =
            label_of("%s in %s", variant, device_label(cell->backend, cell->device, cell->device_index).text);
        caveats_add(&notes->caveats, notes->all, cell, name.text);
    }
}

/* Like beside like: GPUs first, and then by backend. */
static int by_backend(const void *left, const void *right) {
    const record *a = *(const record *const *)left, *b = *(const record *const *)right;
    return ORDER_BY(ORDER(record_on_cpu(a), record_on_cpu(b)), strcmp(a->backend, b->backend),
                    ORDER(a->device_index, b->device_index));
}

void section_side_by_side(document *page, const report_contents *report) {
    const result_set *all = &report->results;
    if (!result_set_spans_devices(all))
        return;
    const record *targets[all->targets.count];
    memcpy(targets, all->targets.items, sizeof targets);
    qsort(targets, all->targets.count, sizeof(const record *), by_backend);
    document_section(page, "Side by side");
    const size_t columns = page->format == AS_LATEX ? 4 : DEVICES_A_TABLE;
    side_notes notes = {all, .caveats.without_marks = true};
    for (size_t done = 0; done < all->targets.count; done += columns) {
        const record **shown = targets + done;
        const size_t count = gs_min(all->targets.count - done, columns);
        table_begin(page, "Workload|Size|Type|Variant");
        for (size_t i = 0; i < count; i++)
            table_column(page, device_label(shown[i]->backend, shown[i]->device, shown[i]->device_index).text);
        FOR_EACH (first, all->cases) {
            const char *variants[MOST_VARIANTS + 1] = {NULL};
            size_t variant_count = 0;
            for (const record *result = *first; result && variant_count < MOST_VARIANTS; result = result->next_in_case)
                if (text_find(variants, result->spec.variant) < 0) {
                    variants[variant_count++] = result->spec.variant;
                    put_side_row(page, shown, count, *first, result->spec.variant, &notes);
                }
        }
        table_end(page);
    }
    document_paragraph(
        page, "Median times. %sA dash: no such case.%s", mark_legend(notes.marks).text,
        all->runs.count > 1
            ? " Separate runs differ by more than one run's samples do; the compare command allows for that."
            : "");
    caveats_put(page, &notes.caveats, "Some times were measured with");
}
