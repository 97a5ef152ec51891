/* The headline cases: the libraries side by side, then our kernels, and the fastest variant of each case.
 *
 * A row is one variant on every side, so a speed-up never sets a library against a kernel of ours, or one BLAS call
 * against another. */
#include "features/sweep/section.h"
#include "report/forms/caveats.h"

/* These times leave out a launch's latency, and take the CPU's caches away. Where the CPU needs less than this, their
 * ratio may name the wrong winner. */
static const double shortest_for_speed_up_s = 1e-3;

typedef struct {
    const result_set *all;
    LIST(const headline_variant *) rows;
    label columns[HOST + 1]; /* empty for a side that has no record in the rows */
    sentence elsewhere;      /* the times of a backend's other libraries, which have no column */
} side_table;

static label column_name(const result_set *all, const record *result) {
    if (result->spec.role == ROLE_LIBRARY)
        return library_name(all, result);
    return label_of("%s", result->on_host ? "CPU" : backend_title(result->backend));
}

/* A side's first row names its column. False without memory. */
static bool add_row(side_table *table, const headline_variant *row) {
    bool fits_columns = true;
    for (size_t side = 0; side <= HOST; side++) {
        const record *result = row->sides[side];
        if (!result)
            continue;
        const label name = column_name(table->all, result);
        if (!table->columns[side].text[0])
            table->columns[side] = name;
        if (text_equal(table->columns[side].text, name.text))
            continue;
        fits_columns = false;
        APPEND(table->elsewhere.text, " %s on %s: %s.", name.text, data_label(&result->spec, -1).text,
               time_or_status_label(result).text);
    }
    return fits_columns ? LIST_ADD(table->rows, row) : true;
}

/* What the note under the two tables has to say about their rows. */
typedef struct {
    bool has_speed_ups, has_pinned, has_too_short;
    sentence overlapped; /* the kernels whose upload ran beside their work */
    sentence remarks;    /* on what the libraries do for a workload */
    caveat_list caveats;
} table_notes;

static void add_once(sentence *list, const char *separator, const char *item) {
    if (!strstr(list->text, item))
        JOIN(list->text, separator, "%s", item);
}

static label cell_name(const side_table *table, size_t side, const record *result) {
    return label_of("%s %s", table->columns[side].text, result->spec.workload->name);
}

static void put_speed_ups(document *page, const side_table *table, const headline_variant *row, size_t side,
                          table_notes *notes) {
    const record *card = row->sides[side], *host = row->sides[HOST];
    const bool are_timed = headline_is_timed(card) && headline_is_timed(host);
    const bool is_too_short = are_timed && host->time.median_s < shortest_for_speed_up_s;
    notes->has_too_short |= is_too_short;
    if (!are_timed || is_too_short) {
        TABLE_CELLS(page, "-", "-");
        return;
    }
    notes->has_speed_ups = true;
    notes->has_pinned |= card->time.pinned;
    if (card->time.overlapped)
        add_once(&notes->overlapped, ", ", cell_name(table, side, card).text);
    table_text(page, speed_up_label(host, card).text);
    /* An upload leaves the inputs in the cache, which can gain more than it costs. A sample has no such help. */
    const double with_transfers_s = fmax(card->time.end_to_end_s, card->time.median_s);
    table_text(page,
               card->time.end_to_end_s > 0 ? rough_ratio_label(host->time.median_s / with_transfers_s).text : "-");
}

/* The speed-ups are those of the card's first column. */
static void put_table(document *page, const side_table *table, const char *header, bool on_card, table_notes *notes) {
    size_t card = 0;
    while (card < HOST && !table->columns[card].text[0])
        card++;
    const bool has_speed_ups = on_card && card < HOST && table->columns[HOST].text[0];
    table_begin(page, header);
    for (size_t side = 0; side <= HOST; side++)
        if (table->columns[side].text[0])
            table_column(page, table->columns[side].text);
    if (has_speed_ups) {
        table_column(page, joined(table->columns[card].text, " over ", table->columns[HOST].text).text);
        table_column(page, "With transfers");
    }
    FOR_EACH (row, table->rows) {
        const record *any = (*row)->any;
        table_cell(page, "%s%s", data_label(&any->spec, -1).text,
                   is_main_variant(any) ? "" : framed(" (", any->spec.variant, ")").text);
        for (size_t side = 0; side <= HOST; side++) {
            const record *result = (*row)->sides[side];
            if (table->columns[side].text[0])
                table_result(page, result, time_or_status_label);
            if (headline_is_timed(result))
                caveats_add(&notes->caveats, table->all, result, cell_name(table, side, result).text);
        }
        if (has_speed_ups)
            put_speed_ups(page, table, *row, card, notes);
        if (any->spec.role == ROLE_LIBRARY)
            add_once(&notes->remarks, " ", library_remark(any->spec.workload));
    }
    table_end(page);
}

static sentence explanation_of(const table_notes *notes, bool has_libraries) {
    sentence words = {"Median times of checked results."};
    if (has_libraries)
        APPEND(words.text,
               " A row has each library's call for the same job, such as syrk for gram; brackets name any other.");
    JOIN(words.text, " ", "%s", notes->remarks.text);
    if (notes->has_speed_ups)
        APPEND(words.text, " The first speed-up is with the data already on the card, and the second includes copying "
                           "it there and back.");
    if (notes->has_pinned)
        APPEND(words.text, " The copies use pinned memory; those from ordinary memory take longer.");
    return words;
}

void put_backends(document *page, const headlines *found, const record *machine, bool explains) {
    side_table tables[2] = {{.all = found->all}, {.all = found->all}};
    side_table *libraries = &tables[0], *kernels = &tables[1];
    bool has_ours = false;
    FOR_EACH (row, found->rows)
        for (size_t i = 0; row->featured && row->machine == machine && i < row->variant_count; i++) {
            const variant_role role = row->variants[i].any->spec.role;
            has_ours |= role != ROLE_LIBRARY && role != ROLE_USER;
            page->out_of_memory |= !add_row(role == ROLE_LIBRARY ? libraries : kernels, &row->variants[i]);
        }
    const bool on_card = !record_on_cpu(machine);
    table_notes notes = {0};
    put_table(page, libraries, "Libraries", on_card, &notes);
    put_table(page, kernels, has_ours ? "Our kernels" : "Your kernel", on_card, &notes);
    sentence note = {""};
    if (explains && (libraries->rows.count || kernels->rows.count))
        note = explanation_of(&notes, libraries->rows.count > 0);
    if (notes.overlapped.text[0])
        APPEND(note.text, " The copy overlaps the work in these: %s.", notes.overlapped.text);
    if (notes.has_too_short)
        APPEND(note.text,
               " A case that takes the CPU under %g ms has no speed-up here, since a launch's latency and the caches "
               "then decide it.",
               1e3 * shortest_for_speed_up_s);
    APPEND(note.text, "%s", libraries->elsewhere.text);
    JOIN(note.text, " ", "%s", caveats_in_words(&notes.caveats, "Measured with").text);
    if (note.text[0])
        document_note(page, text_trim(note.text));
    free(libraries->rows.items);
    free(kernels->rows.items);
}

static const record *fastest_of(const headline_row *row) {
    const record *device = headline_best(row, ROLE_BEST), *host = row->best[HOST][ROLE_BEST];
    if (headline_is_timed(device) && (!headline_is_timed(host) || device->time.median_s < host->time.median_s))
        return device;
    return headline_is_timed(host) ? host : NULL;
}

/* A sentence on the first case that the CPU has a time for too, or else on the first with any time. */
static void put_in_words(document *page, const report_contents *report) {
    const record *best = NULL;
    FOR_EACH (row, report->headlines.rows) {
        const bool has_host = headline_is_timed(row->best[HOST][ROLE_BEST]);
        if (!best || has_host)
            best = fastest_of(row);
        if (has_host)
            break;
    }
    /* A winner among several machines would be a ratio across runs. */
    if (!best || report->headlines.machines.count > 1)
        return;
    document_paragraph(page, "The fastest %s in %s at %s is %s %s: %s.", best->spec.workload->name,
                       precision_names[best->spec.precision], size_label(best).text,
                       target_label(&report->results, best).text, record_series_name(best),
                       joined(time_label(best).text, ", or ", rate_label(best).text).text);
}

void section_fastest(document *page, const report_contents *report) {
    if (!report->headlines.rows.count)
        return;
    document_section(page, "The fastest");
    if (!page->caption)
        put_in_words(page, report);
    caveat_list caveats = {.without_marks = true};
    table_begin(page, "Workload|Type|Size|Fastest|>Time|>Rate|>Ceiling|Marks");
    FOR_EACH (row, report->headlines.rows) {
        const record *best = fastest_of(row);
        if (!best)
            continue;
        TABLE_CELLS(page, best->spec.workload->name, precision_names[best->spec.precision], size_label(best).text);
        const label name = label_of("%s %s", target_label(&report->results, best).text, record_entrant_name(best));
        table_text(page, name.text);
        caveats_add(&caveats, &report->results, best, name.text);
        TABLE_CELLS(page, time_label(best).text, rate_label(best).text, share_label(best).text);
        table_text(page, record_marks(best).text);
    }
    table_end(page);
    caveats_put(page, &caveats, "Measured with");
}
