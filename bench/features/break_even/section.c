/* The break-even in a report: a sentence and a plot for each workload, a table of the crossings, and one of the
 * speed-ups at each size. */
#include "features/break_even/crossing.h"
#include "report/forms/caveats.h"
#include "report/paper.h"
#include "report/plots/series.h"
#include "results/stored_workload.h"

enum { MOST_PANELS = 4 };

static const char *const place_words[DATA_PLACES] = {"with the data on the card", "with transfers from pinned memory",
                                                     "with transfers from ordinary memory"};

static const char method[] = "Each library is called as a program calls it: again and again, with warm caches, waited "
                             "for, and timed by the host's clock";

static const call_pair *first_pair(const call_line *line) {
    return line->pairs.items;
}

static const bench_case *spec_of(const call_line *line) {
    return &first_pair(line)->card->spec;
}

static const char *axis_name(const call_line *line) {
    return spec_of(line)->workload->axes[line->axis].name;
}

/* The line after the last one of this line's workload. */
static const call_line *end_of_workload(const call_lines *lines, const call_line *line) {
    const call_line *end = line;
    while (end < lines->items + lines->count && spec_of(end)->workload == spec_of(line)->workload)
        end++;
    return end;
}

static label card_library(const result_set *all, const record *card) {
    if (!all->has_spanning_backend)
        return library_label(card);
    return device_label(library_label(card).text, card->device, card->device_index);
}

/* ---- Words ---- */

static label crossing_label(const call_line *line, data_place place) {
    const crossing found = crossing_of(line, place);
    const label measured = label_count((uint64_t)found.size);
    switch (found.kind) {
    case CROSSING_ALWAYS:
        return label_of("already at %s=%s", axis_name(line), measured.text);
    case CROSSING_FROM:
        return label_of("from about %s=%s", axis_name(line), rough_count_label(found.size).text);
    case CROSSING_BETWEEN:
        return label_of("from somewhere between %s=%s and %s", axis_name(line), measured.text,
                        label_count((uint64_t)found.next_size).text);
    case CROSSING_PASSING:
        return label_of("no longer at %s=%s", axis_name(line), measured.text);
    case CROSSING_NEVER:
        return label_of("never, up to %s=%s", axis_name(line), measured.text);
    case CROSSING_UNMEASURED:
        break;
    }
    return (label){"-"};
}

static void put_sentence(document *page, const result_set *all, const call_line *line) {
    sentence answers = {""};
    for (data_place place = 0; place < DATA_PLACES; place++)
        if (crossing_of(line, place).kind != CROSSING_UNMEASURED)
            JOIN(answers.text, "; ", "%s, %s", place_words[place], crossing_label(line, place).text);
    const call_pair *pair = first_pair(line);
    document_item(page, "On %s, %s beats %s: %s.%s", data_label(spec_of(line), line->axis).text,
                  card_library(all, pair->card).text, library_label(pair->host).text, answers.text,
                  framed(" ", library_remark(spec_of(line)->workload), "").text);
}

static void put_sentences(document *page, const result_set *all, const call_lines *lines) {
    for (const call_line *line = lines->items; line < lines->items + lines->count; line = end_of_workload(lines, line))
        put_sentence(page, all, line);
}

static void put_table(document *page, const result_set *all, const call_lines *lines) {
    table_begin(page, "Case|GPU|CPU|Data on the card|Transfers, pinned|Transfers, ordinary");
    FOR_EACH (line, *lines) {
        TABLE_CELLS(page, data_label(spec_of(line), line->axis).text, card_library(all, first_pair(line)->card).text,
                    library_label(first_pair(line)->host).text);
        for (data_place place = 0; place < DATA_PLACES; place++)
            table_text(page, crossing_label(line, place).text);
    }
    table_end(page);
    if (!page->caption)
        document_note(page, sentence_of("Where the GPU's library is faster than the CPU's. %s.", method).text);
}

static void section_break_even(document *page, const report_contents *report) {
    call_lines lines = call_lines_find(&report->results, SIZES_FOR_CROSSING);
    if (lines.count) {
        document_section(page, "Break-even");
        put_sentences(page, &report->results, &lines);
    }
    if (lines.count && page->format != AS_TERMINAL) {
        put_table(page, &report->results, &lines);
        plots_show(page, &report->plots, NULL, "break-even-");
    }
    call_lines_free(&lines);
}

static void put_speed_up_row(document *page, const result_set *all, const call_pair *pair) {
    TABLE_CELLS(page, data_label(&pair->card->spec, -1).text, card_library(all, pair->card).text,
                library_label(pair->host).text, label_seconds(pair->host->time.call_s).text);
    for (data_place place = 0; place < DATA_PLACES; place++) {
        const double speed_up = call_speed_up(pair, place);
        table_text(page, speed_up > 0 ? rough_ratio_label(speed_up).text : "-");
    }
}

static void section_speed_ups(document *page, const report_contents *report) {
    call_lines lines = call_lines_find(&report->results, 1);
    if (lines.count) {
        document_section(page, "Speed-up of a program's calls");
        table_begin(page, "Case|GPU|CPU|>CPU's time|>On the card|>Pinned|>Ordinary");
        FOR_EACH (line, lines)
            FOR_EACH (pair, line->pairs)
                put_speed_up_row(page, &report->results, pair);
        table_end(page);
        document_note(page, sentence_of("The CPU's time over the GPU's: with the data on the card, and with transfers "
                                        "from pinned and from ordinary memory. %s.",
                                        method)
                                .text);
    }
    call_lines_free(&lines);
}

/* ---- Plots: a panel for each line of sizes, with a colour for each library ---- */

static bool share_panel(const call_line *a, const call_line *b) {
    return spec_of(a)->precision == spec_of(b)->precision && cases_are_in_line(spec_of(a), spec_of(b), a->axis);
}

static void put_curve(FILE *script, const result_set *all, const call_line *line, data_place place) {
    static const char *const looks[DATA_PLACES] = {"dashtype 1 pointtype 7", "dashtype 2 pointtype 6",
                                                   "dashtype 3 pointtype 4"};
    static const char *const titles[DATA_PLACES] = {"on the card", "pinned", "ordinary"};
    const record *card = first_pair(line)->card;
    put(script, ", '-' with linespoints linewidth 2 pointsize 0.8 linecolor '%s' %s title %s", series_colour(all, card),
        looks[place], quoted("%s, %s", card_library(all, card).text, titles[place]).text);
}

/* A blank line keeps a curve from crossing a size that has no time. */
static void put_points(FILE *script, const call_line *line, data_place place) {
    FOR_EACH (pair, line->pairs) {
        const double speed_up = call_speed_up(pair, place);
        if (speed_up > 0)
            put(script, "%" PRIu64 " %.6g", pair->card->spec.size[line->axis], speed_up);
        put(script, "\n");
    }
    put(script, "e\n");
}

static bool is_drawn(const call_line *panel, const call_line *line, data_place place) {
    return share_panel(panel, line) && crossing_of(line, place).kind != CROSSING_UNMEASURED;
}

static void put_panel(FILE *script, const result_set *all, const call_line *panel, const call_line *end) {
    put(script, "set logscale xy\nset format y '%%gx'\nset format x '%%.0s%%c'\nset xlabel %s\nset ylabel %s\n",
        quoted("%s", axis_name(panel)).text,
        quoted("Speed-up over %s", library_label(first_pair(panel)->host).text).text);
    put(script, "plot 1 linecolor '#222222' notitle");
    for (const call_line *line = panel; line < end; line++)
        for (data_place place = 0; place < DATA_PLACES; place++)
            if (is_drawn(panel, line, place))
                put_curve(script, all, line, place);
    put(script, "\n");
    for (const call_line *line = panel; line < end; line++)
        for (data_place place = 0; place < DATA_PLACES; place++)
            if (is_drawn(panel, line, place))
                put_points(script, line, place);
}

static size_t choose_panels(const call_line *begin, const call_line *end, const call_line *panels[MOST_PANELS]) {
    size_t count = 0;
    for (const call_line *line = begin; line < end && count < MOST_PANELS; line++) {
        bool is_new = true;
        for (size_t i = 0; i < count; i++)
            is_new &= !share_panel(panels[i], line);
        if (is_new)
            panels[count++] = line;
    }
    return count;
}

static void plot_for_column(plot_set *plots, const result_set *all, const call_line *panel, const call_line *end,
                            size_t number) {
    enum { AXIS_HEIGHT = 50 };
    size_t key_rows = 0;
    for (const call_line *line = panel; line < end; line++)
        for (data_place place = 0; place < DATA_PLACES; place++)
            key_rows += is_drawn(panel, line, place);
    const bench_case *spec = spec_of(panel);
    const plot about = {label_of("break-even-%s-%zu", stored_workload_stem(spec->workload), number),
                        label_of("The GPU's speed-up over the CPU for %s,", data_label(spec, panel->axis).text),
                        .method = method, .caveats = sentence_of("%s", library_remark(spec->workload))};
    FILE *script = column_plot_begin(plots, about, AXIS_HEIGHT, key_rows).script;
    put(script, "set termoption font 'sans-serif,10'\nset rmargin at screen 0.95\nset tmargin at screen 0.97\n");
    put_panel(script, all, panel, end);
    plot_finish(plots);
}

static void plot_workload(plot_set *plots, const result_set *all, const call_line *begin, const call_line *end) {
    const call_line *panels[MOST_PANELS];
    const size_t count = choose_panels(begin, end, panels), columns = gs_min(count, 2), rows = gs_divide_up(count, 2);
    const char *workload = spec_of(begin)->workload->name;
    const label host = library_label(first_pair(begin)->host);
    FILE *script =
        plot_begin(plots, (plot){label_of("break-even-%s.svg", stored_workload_stem(spec_of(begin)->workload)),
                                 label_of("%s: speed-up over %s. Above 1, the GPU wins", workload, host.text),
                                 PLOT_WIDTH, .height = (int)rows * PLOT_HEIGHT});
    put(script, "set key below maxrows %d reverse Left\nset multiplot layout %zu,%zu\n", DATA_PLACES, rows, columns);
    for (size_t i = 0; i < count; i++) {
        put(script, "set title %s\n", quoted("%s", data_label(spec_of(panels[i]), panels[i]->axis).text).text);
        put_panel(script, all, panels[i], end);
    }
    put(script, "unset multiplot\n");
    plot_finish(plots);
    for (size_t i = 0; i < count && wants_column_plots(plots); i++)
        plot_for_column(plots, all, panels[i], end, i + 1);
}

static void draw(plot_set *plots, const report_contents *report) {
    call_lines lines = call_lines_find(&report->results, SIZES_FOR_CROSSING);
    for (const call_line *line = lines.items; line < lines.items + lines.count; line = end_of_workload(&lines, line))
        plot_workload(plots, &report->results, line, end_of_workload(&lines, line));
    call_lines_free(&lines);
}

typedef struct {
    const result_set *all;
    call_lines lines;
} paper_table;

static void put_paper_table(document *page, const void *context) {
    const paper_table *table = context;
    const call_lines *lines = &table->lines;
    put_table(page, table->all, lines);
    for (const call_line *line = lines->items; line < lines->items + lines->count; line = end_of_workload(lines, line))
        if (library_remark(spec_of(line)->workload)[0])
            document_note(page, library_remark(spec_of(line)->workload));
}

static bool write_tables(const report_contents *report, failure *error) {
    paper_table table = {&report->results, call_lines_find(&report->results, SIZES_FOR_CROSSING)};
    const paper_part part = {"break-even", "Where the GPU's library is faster than the CPU's,", method,
                             .write = put_paper_table, .context = &table};
    const bool written = paper_part_write(report, &part, error);
    call_lines_free(&table.lines);
    return written;
}

static const report_section sections[] = {
    {section_break_even, .on_page = PLACE_RESULTS + 5, .on_terminal = PLACE_RESULTS + 15},
    {section_speed_ups, .on_page = PLACE_DETAILS + 5},
    {section_speed_ups, .on_terminal = PLACE_RESULTS + 14, .styles = STYLE_FEW_CASES},
    {0},
};

const report_part break_even_report = {
    .sections = sections,
    .draw = draw,
    .write_tables = write_tables,
};
