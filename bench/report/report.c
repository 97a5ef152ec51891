#include "report/report.h"

#include "base/files.h"
#include "report/gnuplot.h"
#include "report/sections.h"
#include "report/spreadsheet.h"

/* Up to this many cases, the terminal shows them all. */
enum { FEW_CASES = 24 };

void section_plots(document *page, const findings *all, const char *prefix) {
    EACH(name, all->plots) {
        if (strncmp(json_string_value(name), prefix, strlen(prefix)) == 0)
            document_image(page, json_string_value(name));
    }
}

static bool is_sweep(const findings *all) {
    bool sweep = !json_array_size(all->runs);
    EACH(run, all->runs) {
        const char *command = json_string_value(json_array_get(json_object_get(run, "command"), 1));
        sweep |= !command || text_equal(command, "run");
    }
    return sweep;
}

static void put_findings(document *page, const findings *all) {
    bool long_sweep = is_sweep(all) && all->records.count > FEW_CASES,
         brief = long_sweep && page->format == AS_TERMINAL;
    section_devices(page, all);
    section_claims(page, all);
    section_soaks(page, all);
    if (is_sweep(all) && page->format == AS_TERMINAL && !long_sweep)
        section_cases(page, all, NULL);
    else if (is_sweep(all))
        section_fastest(page, all);
    if (!brief)
        section_limits(page, all);
    section_failures(page, all, brief);
    section_replays(page, all);
    section_counts(page, all);
    section_notes(page, all);
}

static void put_workload(document *page, const findings *all, const workload *kind) {
    for (size_t i = 0; i < all->records.count; i++) {
        if (all->records.items[i].of.workload != kind)
            continue;
        label prefix;
        FORMAT(prefix.text, "%s-", kind->name);
        document_heading(page, 2, "%s: %s", kind->name, kind->summary);
        section_plots(page, all, prefix.text);
        section_cases(page, all, kind);
        return;
    }
}

static void put_report(document *page, const void *context) {
    const findings *all = context;
    put_findings(page, all);
    section_failure_map(page, all);
    for (size_t i = 0; workloads[i]; i++)
        put_workload(page, all, workloads[i]);
    section_machine(page, all);
    document_heading(page, 2, "Reading the tables");
    document_item(page,
                  "Time is the median on the device, from cold caches; spread is the samples' scatter around it. End "
                  "to end adds the transfers, by the host's clock.");
    document_item(page,
                  "Ceiling is the rate over the device's measured copy bandwidth or matrix peak. Over CPU compares "
                  "with the cpu backend's fastest variant on the same data.");
    document_item(page, "Error is the largest error against the double-precision reference, over its bound.");
    document_item(page,
                  "Marks: sliced into short launches; sampled, where only some outputs were checked on the timed "
                  "data; throttled; vendor-only, an OpenCL path for NVIDIA alone; probe, from a search for a limit, "
                  "with one sample.");
}

static bool draw_plots(findings *all, const char *out, failure *why) {
    if (gnuplot_exists())
        return plot_claims(all, out, why) && plot_soaks(all, out, why) &&
               (json_array_size(all->claims) || json_array_size(all->soaks) || plot_sweeps(all, out, why));
    notice("note: no plots, since gnuplot is missing; install gnuplot-nox and run gpusweep report on the folder");
    return true;
}

static bool make(const char *const *folders, size_t count, const char *out, bool quiet, failure *why) {
    findings all;
    bool made = findings_load(folders, count, &all, why) && folder_make(out, why) &&
                spreadsheet_write(&all, out, why) && draw_plots(&all, out, why) &&
                document_write(out, "report.md", "gpusweep report", put_report, &all, why) &&
                document_write(out, "report.html", "gpusweep report", put_report, &all, why);
    if (made && !quiet) {
        document terminal = {.to = stdout, .format = AS_TERMINAL};
        put_findings(&terminal, &all);
        document_paragraph(&terminal, "Report: %s", path_join(out, "report.md").text);
    }
    findings_free(&all);
    return made;
}

bool report_make(const char *const *folders, size_t count, const char *out, failure *why) {
    return make(folders, count, out, false, why);
}

bool report_quietly(const char *const *folders, size_t count, const char *out, failure *why) {
    return make(folders, count, out, true, why);
}
