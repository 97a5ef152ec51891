/* Like with like on one card: two backends against each other, and our tuned kernels against the libraries. */
#include "features/sweep/section.h"
#include "report/forms/caveats.h"

typedef enum { LIKE_SAME_KERNEL, LIKE_LIBRARY, LIKE_OURS, LIKE_PORTABLE, LIKE_USERS, LIKE_COUNT } likeness_kind;

/* The first two backends of a row, like with like. */
typedef struct {
    interval ratio; /* the slower one's time over the faster one's, at 95%; all zeros unless both have a time */
    label winner;   /* the faster backend or library, or "tie" where the interval holds 1 */
} backend_match;

static double seconds_of(const record *result, likeness_kind like) {
    if (like == LIKE_PORTABLE)
        return headline_portable_s(result);
    return headline_is_timed(result) ? result->time.median_s : 0;
}

static const variant_role roles[LIKE_COUNT] = {ROLE_NAIVE, ROLE_LIBRARY, ROLE_TUNED, ROLE_TUNED, ROLE_USER};

static backend_match backends_match(const headline_row *row, likeness_kind like) {
    const record *a = row->best[0][roles[like]], *b = row->best[1][roles[like]];
    if (!(seconds_of(a, like) > 0 && seconds_of(b, like) > 0))
        return (backend_match){0};
    size_t degrees = gs_max(a->time.sample_count + b->time.sample_count, 3) - 2;
    double ratio = seconds_of(b, like) / seconds_of(a, like);
    /* Two cases run at different moments, and samples do not show what drifts between them. */
    double drift = 0.01;
    if (a->time.clock == TIMED_BY_HOST || b->time.clock == TIMED_BY_HOST)
        drift = 0.03;
    if (record_on_cpu(a) || record_on_cpu(b))
        drift = 0.08;
    double reach =
        exp(hypot(student_975(degrees) * hypot(timing_error(&a->time), timing_error(&b->time)), 1.96 * drift));
    const record *faster = ratio > 1 ? a : b;
    label winner = like == LIKE_LIBRARY ? library_label(faster) : label_of("%s", backend_title(faster->backend));
    ratio = fmax(ratio, 1 / ratio);
    if (ratio <= reach)
        winner = (label){"tie"};
    return (backend_match){{ratio, ratio / reach, ratio * reach}, winner};
}

static const char *const like_names[LIKE_COUNT] = {"Same kernel", "Libraries", "Ours", "Ours, portable", "Your kernel"};

static bool has_likeness(const headlines *found, likeness_kind like) {
    FOR_EACH (row, found->rows)
        if (row->featured && backends_match(row, like).ratio.estimate > 0)
            return true;
    return false;
}

static bool has_backend_match(const headlines *found) {
    for (likeness_kind like = 0; like < LIKE_COUNT; like++)
        if (has_likeness(found, like))
            return true;
    return false;
}

static bool has_same_type(const bench_case *a, const bench_case *b) {
    return a->workload == b->workload && a->precision == b->precision;
}

/* The workload and precision, and as many of the sizes as tell the row from the others. It is for a terminal, which has
 * little room, where the headline tables above have the whole of each case. */
static label short_label(const headlines *found, const headline_row *row) {
    const bench_case *spec = row->spec;
    const label size = case_size_label(spec, -1);
    size_t needed = 0;
    FOR_EACH (other, found->rows) {
        if (!other->featured || other->spec == spec || !has_same_type(other->spec, spec))
            continue;
        const label other_size = case_size_label(other->spec, -1);
        size_t shared = 0;
        while (size.text[shared] && size.text[shared] == other_size.text[shared])
            shared++;
        needed = gs_max(needed, shared + strcspn(size.text + shared, " "));
    }
    label name = label_of("%s %s", spec->workload->name, precision_names[spec->precision]);
    if (needed)
        APPEND(name.text, " %.*s", (int)needed, size.text);
    return name;
}

void section_backend_match(document *page, const report_contents *report) {
    const headlines *found = &report->headlines;
    if (!has_backend_match(found))
        return;
    document_section(page, label_of("%s against %s: which is faster, and by what factor",
                                    backend_title(found->backends[0]), backend_title(found->backends[1]))
                               .text);
    bool has[LIKE_COUNT];
    const bool follows_headline = page->format == AS_TERMINAL && report->style == STYLE_MANY_CASES;
    caveat_list caveats = {0};
    table_begin(page, "Case");
    for (likeness_kind like = 0; like < LIKE_COUNT; like++) {
        has[like] = has_likeness(found, like);
        if (has[like])
            table_column(page, like_names[like]);
    }
    FOR_EACH (row, found->rows) {
        if (!row->featured || !row->best[0][ROLE_BEST] || !row->best[1][ROLE_BEST])
            continue;
        label name = follows_headline ? short_label(found, row) : data_label(row->spec, -1);
        if (found->machines.count > 1)
            APPEND(name.text, " on device %u", row->machine->device_index);
        table_text(page, name.text);
        for (likeness_kind like = 0; like < LIKE_COUNT; like++) {
            const backend_match match = backends_match(row, like);
            const sentence cell = joined(match.winner.text, " ", interval_label(match.ratio, "x", "-").text);
            if (has[like])
                table_text(page, text_or(cell.text, "-"));
            for (size_t side = 0; cell.text[0] && side < 2; side++) {
                const record *result = row->best[side][roles[like]];
                const sentence kernel = joined(kernel_name(found->all, result).text, " ", row->spec->workload->name);
                caveats_add(&caveats, found->all, result, kernel.text);
            }
        }
    }
    table_end(page);
    document_note(
        page,
        "A ratio has its 95% interval, and is a tie where that holds 1. Same kernel: the naive one on "
        "both. Libraries: each side's fastest call in this report. Portable: without instructions that only one vendor "
        "has.");
    if (!follows_headline)
        caveats_put(page, &caveats, "Measured with");
}

/* `tuned` beside the fastest library call of its own backend, over all sizes of a workload and precision. */
typedef struct {
    const record *worst, *worst_peer;
    size_t cases, failed; /* that both timed, and that only the library did */
    double least, mean;   /* of the library's time over tuned's; the mean is geometric */
} library_ratio;

typedef LIST(library_ratio) library_ratios;

/* One that is imprecise counts too: leaving it out could hide a loss. */
static const record *fastest_library(const record *first, const record *tuned) {
    const record *best = NULL;
    for (const record *result = first; result; result = result->next_in_case) {
        if (result->spec.role != ROLE_LIBRARY || !record_same_target(result, tuned) || !record_is_comparable(result))
            continue;
        if (!best || result->time.median_s < best->time.median_s)
            best = result;
    }
    return best;
}

static bool add_case(library_ratios *found, const record *tuned, const record *peer) {
    size_t position = 0;
    while (position < found->count && !same_series(found->items[position].worst, tuned))
        position++;
    if (position == found->count && !LIST_ADD(*found, {.worst = tuned, .worst_peer = peer}))
        return false;
    library_ratio *series_ratio = &found->items[position];
    if (!record_can_win(tuned)) {
        series_ratio->failed++;
        return true;
    }
    series_ratio->cases++;
    double ratio = peer->time.median_s / tuned->time.median_s, count = (double)series_ratio->cases;
    series_ratio->mean = pow(series_ratio->mean, (count - 1) / count) * pow(ratio, 1 / count);
    if (series_ratio->cases == 1 || ratio < series_ratio->least) {
        series_ratio->least = ratio;
        series_ratio->worst = tuned;
        series_ratio->worst_peer = peer;
    }
    return true;
}

void section_libraries(document *page, const report_contents *report) {
    library_ratios found = {0};
    caveat_list caveats = {0};
    FOR_EACH (first, report->results.cases)
        for (const record *tuned = *first; tuned; tuned = tuned->next_in_case) {
            bool ran = record_can_win(tuned) || status_is_failure(tuned->status);
            if (!ran || tuned->spec.role != ROLE_TUNED || record_is_from_search(tuned))
                continue;
            const record *peer = fastest_library(*first, tuned);
            if (!peer)
                continue;
            page->out_of_memory |= !add_case(&found, tuned, peer);
            const label name =
                label_of("%s %s", target_label(&report->results, tuned).text, tuned->spec.workload->name);
            caveats_add(&caveats, &report->results, tuned, name.text);
        }
    if (!found.count)
        return;
    document_section(page, "Tuned kernels against the libraries");
    table_begin(page, "Workload|Type|Backend|>Sizes|>Mean|>Worst|At|Against");
    FOR_EACH (ratio, found) {
        const record *worst = ratio->worst;
        label sizes = label_of("%zu", ratio->cases);
        if (ratio->failed)
            APPEND(sizes.text, ", and %zu failed", ratio->failed);
        TABLE_CELLS(page, worst->spec.workload->name, precision_names[worst->spec.precision],
                    target_label(&report->results, worst).text, sizes.text);
        if (ratio->cases)
            TABLE_CELLS(page, label_of("%.2f", ratio->mean).text, label_of("%.2f", ratio->least).text);
        else
            TABLE_CELLS(page, "-", "-");
        table_text(page, size_label(worst).text);
        table_cell(page, "%s (%s)", library_label(ratio->worst_peer).text, ratio->worst_peer->spec.variant);
    }
    table_end(page);
    document_note(page, "The time of the backend's fastest library call in this report over that of tuned, at each "
                        "size: under 1, the library wins. The mean is geometric.");
    caveats_put(page, &caveats, "Some of tuned's times were measured with");
    free(found.items);
}
