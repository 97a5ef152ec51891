#include "report/paper.h"

#include "report/sections.h"
#include "results/stored_workload.h"

static sentence caption_of(const result_set *all, const paper_part *part) {
    sentence machines = {""};
    bool has_card = false;
    FOR_EACH (target, all->targets) {
        has_card |= !record_on_cpu(*target);
        const run_device *device = run_device_of(all, *target);
        if (strstr(machines.text, (*target)->device))
            continue;
        JOIN(machines.text, " and ", "%s", (*target)->device);
        if (device && device->kernel_driver[0])
            APPEND(machines.text, " (driver %s)", device->kernel_driver);
    }
    const label usual = label_of("Median times after a warm-up and from %s caches, with checked results%s",
                                 result_set_caches(all), has_card ? " and the data already on the GPU" : "");
    sentence caption =
        sentence_of("%s on %.1000s. %s (%s).", part->subject, machines.text, text_or(part->method, usual.text),
                    joined("gpusweep", " ", all->runs.items[0].info.version).text);
    JOIN(caption.text, " ", "%s", text_or(part->caveats, ""));
    if (all->is_selection)
        APPEND(caption.text, " The cases are a selection.");
    text_clean(caption.text);
    return caption;
}

static bool write_as(const report_contents *report, const paper_part *part, const char *ending, failure *error) {
    const sentence caption = caption_of(&report->results, part);
    const path folder = path_join(report->folder, "tables");
    document page = {.folder = folder.text, .caption = caption.text, .label = part->name, .narrow = part->narrow};
    if (!folder_make(folder.text, error) || !document_open(&page, label_of("%s.%s", part->name, ending).text, error))
        return false;
    if (page.format == AS_MARKDOWN)
        document_paragraph(&page, "%s", caption.text);
    part->write(&page, part->context);
    if (page.has_table_or_figure || page.out_of_memory)
        return document_close(&page, error);
    draft_discard(&page.file);
    return true;
}

bool paper_part_write(const report_contents *report, const paper_part *part, failure *error) {
    const unsigned exports = report->plots.exports;
    if (exports & EXPORT_LATEX && !write_as(report, part, "tex", error))
        return false;
    return exports & EXPORT_MARKDOWN && !part->is_figure ? write_as(report, part, "md", error) : true;
}

typedef struct {
    const report_contents *report;
    section_writer *write;
} bound_section;

static void put_section(document *page, const void *context) {
    const bound_section *section = context;
    section->write(page, section->report);
}

bool paper_section_write(const report_contents *report, paper_part part, section_writer *write, failure *error) {
    const bound_section section = {report, write};
    part.write = put_section;
    part.context = &section;
    return paper_part_write(report, &part, error);
}

column_plot column_plot_begin(plot_set *plots, plot about, double axis_height, size_t key_rows) {
    enum { WIDTH = 310, PANEL_HEIGHT = 170, KEY_ROW_HEIGHT = 15, KEY_MARGIN = 10 };
    const double key_height = KEY_ROW_HEIGHT * (double)key_rows + KEY_MARGIN;
    const double height = PANEL_HEIGHT + axis_height + key_height;
    about.name = label_of(COLUMN_PLOT "%s.svg", about.name.text);
    about.width = WIDTH;
    about.height = (int)height;
    FILE *script = plot_begin(plots, about);
    put(script, "set bmargin at screen %g\nset key at screen 0.01, %g left top Left reverse\n",
        (key_height + axis_height) / height, key_height / height);
    return (column_plot){script, height, key_height};
}

static void put_plot(document *page, const void *context) {
    const plot *drawn = context;
    document_figure(page, path_join("plots", drawn->name.text).text, drawn->caption.text, false);
}

static bool write_column_plots(const report_contents *report, failure *error) {
    FOR_EACH (drawn, report->plots.drawn) {
        if (!text_starts(drawn->name.text, COLUMN_PLOT))
            continue;
        const char *stem = drawn->name.text + strlen(COLUMN_PLOT);
        const label name = label_of("%.*s-plot", (int)(strlen(stem) - strlen(".svg")), stem);
        const paper_part part = {name.text,         drawn->caption.text, drawn->method,   drawn->caveats.text,
                                 .is_figure = true, .write = put_plot,   .context = drawn};
        if (!paper_part_write(report, &part, error))
            return false;
    }
    return true;
}

bool paper_write(const report_contents *report, failure *error) {
    for (const report_part *const *part = report_parts(); *part; part++)
        if ((*part)->write_tables && !(*part)->write_tables(report, error))
            return false;
    report_contents one = *report;
    FOR_EACH (first, report->results.workloads) {
        one.workload = (*first)->spec.workload;
        const label subject = label_of("The cases of %s", one.workload->name);
        const paper_part cases = {.name = stored_workload_stem(one.workload), .subject = subject.text};
        if (!paper_section_write(&one, cases, section_cases, error))
            return false;
    }
    const paper_part every_case = {.name = "side-by-side", .subject = "Every case"};
    if (result_set_spans_devices(&report->results) &&
        !paper_section_write(report, every_case, section_side_by_side, error))
        return false;
    return write_column_plots(report, error);
}
