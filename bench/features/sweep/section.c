/* The sweep in a report: its verdict on each machine, and the places of its tables and plots. */
#include "features/sweep/section.h"

#include "features/health/stored.h"
#include "report/paper.h"

/* A sweep has no file beside the records. */
const stored_form sweep_form = {.sweep_command = "run", .stems = "error,roofline,headline,fastest,backends,column"};

static void put_verdict(document *page, const result_set *all, const record *machine) {
    size_t right = 0, faults = 0, users_faults = 0;
    FOR_EACH (result, all->records)
        if (result->device_index == machine->device_index) {
            right += status_is_timed(result->status);
            faults += status_is_fault(result->status);
            users_faults += status_is_fault(result->status) && result->spec.role == ROLE_USER;
        }
    const stored_run *run = run_of(all, machine);
    const health_card *card = health_card_at(health_of(run), machine->device_index);
    const health_verdict health = card ? card->verdict : HEALTH_HEALTHY;
    /* A card that fails in the sweep must not be called healthy first, whatever its checks found. */
    const bool belies_health = health == HEALTH_HEALTHY && faults > users_faults;
    sentence words = sentence_of("%s: ", joined(machine->device, " in ", run_name_among(all, run)).text);
    if (card && !belies_health)
        APPEND(words.text, "%s. In the sweep, ", health_verdict_names[health]);
    /* The report counts its cases once. Another number here would seem to contradict that. */
    const bool has_every_case = right + faults == all->records.count;
    if (faults && has_every_case)
        APPEND(words.text, "%zu of %zu cases gave a wrong answer or another fault", faults, right + faults);
    else if (faults)
        APPEND(words.text, "%s gave a wrong answer or another fault", label_counted(faults, "case").text);
    else if (!right)
        APPEND(words.text, "no case ran to its end");
    else if (all->is_selection)
        APPEND(words.text, "right answers in the cases chosen");
    else if (has_every_case)
        APPEND(words.text, "no wrong answer or other fault in %s", label_counted(right, "case").text);
    else
        APPEND(words.text, "no wrong answer or other fault");
    if (faults && faults == users_faults)
        APPEND(words.text, ", all with your kernel");
    if (card && belies_health)
        APPEND(words.text, ", although its health checks passed");
    if (!card && !faults && !record_on_cpu(machine))
        APPEND(words.text, ". Its health was not checked");
    APPEND(words.text, ".");
    document_verdict(page, faults || health > HEALTH_INCONCLUSIVE, words.text);
    if (card && health != HEALTH_HEALTHY)
        document_paragraph(page, "%s", joined(card->summary, " What to try next: ", card->advice).text);
}

static void section_verdict(document *page, const report_contents *report) {
    FOR_EACH (machine, report->headlines.machines)
        put_verdict(page, &report->results, *machine);
}

static void section_backends(document *page, const report_contents *report) {
    const headlines *found = &report->headlines;
    FOR_EACH (machine, found->machines) {
        if (found->machines.count > 1)
            document_paragraph(page, "On %s (device %u):", (*machine)->device, (*machine)->device_index);
        put_backends(page, found, *machine, machine == found->machines.items);
    }
}

static void section_chart(document *page, const report_contents *report) {
    if (plots_have(&report->plots, "headline.svg"))
        document_figure(page, "plots/headline.svg", "Times of the libraries and of our kernels", true);
}

static void section_last_plots(document *page, const report_contents *report) {
    plots_show(page, &report->plots, "Roofline", "roofline-");
    plots_show(page, &report->plots, "Error against size", "error-");
}

/* Without headline cases, the brief summary says how the tuned kernels did over all sizes. */
static void section_libraries_if_unmarked(document *page, const report_contents *report) {
    FOR_EACH (result, report->results.records)
        if (result->headline)
            return;
    section_libraries(page, report);
}

static void draw(plot_set *plots, const report_contents *report) {
    if (report->style & STYLE_SWEEP)
        plot_headlines(plots, &report->headlines, 1);
    FOR_EACH (run, report->results.runs)
        if (!stored_run_has(run, FIXED_SIZES)) {
            plot_sizes(plots, &report->results);
            plot_rooflines(plots, &report->results);
            plot_errors(plots, &report->results);
            return;
        }
}

static bool write_tables(const report_contents *report, failure *error) {
    const headlines *found = &report->headlines;
    label match = {""};
    if (found->backend_count > 1)
        match = label_of("%s against %s, like with like,", backend_title(found->backends[0]),
                         backend_title(found->backends[1]));
    const struct {
        paper_part part;
        section_writer *write;
    } tables[] = {
        {{"headline", "Libraries and kernels", .narrow = true}, section_backends},
        {{"headline-plot", "Libraries and kernels", .is_figure = true}, section_chart},
        {{"backends", .subject = match.text}, section_backend_match},
        {{"failure-points", .subject = "The sizes at which cases stop running"}, section_failure_points},
        {{"tuned-libraries", .subject = "Tuned kernels against the libraries"}, section_libraries},
        {{"fastest", .subject = "The fastest variants"}, section_fastest},
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (!paper_section_write(report, tables[i].part, tables[i].write, error))
            return false;
    return write_sweep_tables(report, error);
}

/* Sections that share a place keep their order here. */
static const report_section sections[] = {
    {section_verdict, .on_page = PLACE_VERDICT + 10, .on_terminal = PLACE_VERDICT + 10, .styles = STYLE_SWEEP},
    {section_backends, .on_page = PLACE_VERDICT + 40, .styles = STYLE_SWEEP},
    {section_chart, .on_page = PLACE_VERDICT + 40},
    {section_backend_match, .on_page = PLACE_RESULTS + 10, .styles = STYLE_SWEEP},
    {section_failure_points, .on_page = PLACE_RESULTS + 10, .styles = STYLE_SWEEP},
    {section_failure_points_by_variant, .on_page = PLACE_DETAILS + 10, .styles = STYLE_SWEEP},
    {section_fastest, .on_page = PLACE_DETAILS + 10, .styles = STYLE_SWEEP},
    {section_libraries, .on_page = PLACE_DETAILS + 10, .styles = STYLE_SWEEP},
    {section_last_plots, .on_page = PLACE_DETAILS + 70},
    {section_backends, .on_terminal = PLACE_RESULTS + 10, .styles = STYLE_MANY_CASES},
    {section_backend_match, .on_terminal = PLACE_RESULTS + 10, .styles = STYLE_MANY_CASES | STYLE_FEW_CASES},
    {section_libraries_if_unmarked, .on_terminal = PLACE_RESULTS + 10, .styles = STYLE_MANY_CASES},
    {section_failure_points, .on_terminal = PLACE_RESULTS + 10, .styles = STYLE_MANY_CASES},
    {0},
};

const report_part sweep_report = {.sections = sections, .draw = draw, .write_tables = write_tables};
