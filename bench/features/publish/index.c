/* The pages above the published runs. */
#include <errno.h>
#include <glob.h>
#include <unistd.h>

#include "features/health/stored.h"
#include "features/publish/publication.h"
#include "features/sweep/section.h"
#include "report/commands.h"
#include "report/sections.h"

static const char title[] = "Published gpusweep runs";

typedef struct {
    const char *root;
    result_set all;
    headlines found;
    headlines leading; /* what the README shows: one device's cases that ran on all of its backends */
    plot_set plots;
    LIST(sentence) outcomes; /* in the order of `all.runs` */
} overview;

bool folder_is_within(const char *inner, const char *outer) {
    path low, high, known;
    FORMAT(known.text, "%s", inner);
    /* A folder that is yet to be made lies where its nearest parent does. */
    while (!realpath(text_or(known.text, "."), low.text)) {
        if (!known.text[0])
            return false;
        size_t parent_length = (size_t)(path_base(known.text) - known.text);
        known.text[parent_length > 1 ? parent_length - 1 : parent_length] = '\0';
    }
    if (!realpath(outer, high.text))
        return false;
    size_t length = strlen(high.text);
    return strncmp(low.text, high.text, length) == 0 && (low.text[length] == '/' || !low.text[length]);
}

/* The folders point into `found`. Runs that `publish` did not file are left out. */
static bool find_published(const char *into, glob_t *found, string_list *folders, failure *error) {
    path pattern = {""};
    for (const char *at = into; *at; at++)
        APPEND(pattern.text, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    int outcome = glob(path_join(pattern.text, "*/*/*/run.json").text, 0, NULL, found);
    if (outcome != 0 && outcome != GLOB_NOMATCH)
        return FAIL(error, "cannot list the runs in %s", into);
    for (size_t i = 0; i < found->gl_pathc; i++) {
        char *file = found->gl_pathv[i];
        if (folder_is_within(file, path_join(into, "local").text))
            continue;
        *strrchr(file, '/') = '\0';
        run_info info;
        bool read = run_info_read(file, &info, error), is_published = info.published;
        run_info_free(&info);
        if (!read)
            return false;
        if (!is_published)
            continue;
        if (!folder_is_within(file, into))
            return FAIL(error, "%s is not under %s", file, into);
        if (!LIST_ADD(*folders, file))
            return FAIL(error, "out of memory");
    }
    return true;
}

/* The run's folder under the root. */
static const char *place_of(const overview *whole, const stored_run *run) {
    const char *rest = run->folder + strlen(whole->root);
    return rest + strspn(rest, "/");
}

static void put_link(document *page, const overview *whole, const stored_run *run, const char *text) {
    table_link(page, text, path_join(place_of(whole, run), page->format == AS_HTML ? "report.html" : "report.md").text);
}

static void put_runs(document *page, const overview *whole) {
    table_begin(page, "Device|Driver|Run|Date|Command|Outcome");
    FOR_EACH (run, whole->all.runs) {
        const run_device *first = run->info.devices.count ? run->info.devices.items : &(run_device){0};
        TABLE_CELLS(page, first->device.name, text_or(first->kernel_driver, first->device.driver));
        put_link(page, whole, run, path_base(run->folder));
        TABLE_CELLS(page, label_of("%.10s", run->info.started).text, repeat_command(run, run->folder).text);
        const health_result *health = stored_run_part(run, &health_form).items;
        const sentence verdict = framed("Health: ", health ? health_verdict_names[health->verdict] : "", ". ");
        table_cell(page, "%s%s", verdict.text, whole->outcomes.items[run - whole->all.runs.items].text);
    }
    table_end(page);
}

/* A row for each device and a column for each case, so that a reader finds a card and reads along it. */
static void put_devices(document *page, const overview *whole, variant_role role, const char *header) {
    const bench_case *cases[MAX_COLUMNS - 1];
    size_t count = 0;
    FOR_EACH (row, whole->leading.rows)
        if (row->featured && headline_best(row, role) && count < COUNT_OF(cases))
            cases[count++] = row->spec;
    if (!count)
        return;
    table_begin(page, header);
    for (size_t i = 0; i < count; i++)
        table_column(page, data_label(cases[i], -1).text);
    FOR_EACH (machine, whole->found.machines) {
        put_link(page, whole, run_of(&whole->all, *machine), (*machine)->device);
        for (size_t i = 0; i < count; i++) {
            const record *best = NULL;
            FOR_EACH (row, whole->found.rows)
                if (row->machine == *machine && row->spec == cases[i])
                    best = headline_best(row, role);
            if (!headline_is_timed(best))
                table_text(page, "-");
            else if (role == ROLE_LIBRARY)
                table_cell(page, "%s (%s)", time_label(best).text, kernel_name(&whole->all, best).text);
            else
                table_text(page, time_label(best).text);
        }
    }
    table_end(page);
}

static void put_index(document *page, const void *context) {
    const overview *whole = context;
    document_paragraph(
        page, "Find a card below, and compare it with yours. Each device's figures come from its fullest run "
              "without emulated limits, --portable or --input, and of those the latest. Its name links to the "
              "full report. In a command, put your own file or folder in place of a name that starts with YOUR-.");
    put_devices(page, whole, ROLE_LIBRARY, "Fastest library call");
    put_devices(page, whole, ROLE_TUNED, "Our fastest kernel");
    if (whole->found.rows.count)
        document_note(page, "A dash: the device has no time for that case.");
    FOR_EACH (machine, whole->found.machines) {
        const stored_run *run = run_of(&whole->all, *machine);
        const health_card *card = health_card_at(health_of(run), (*machine)->device_index);
        label measured = label_of("Measured on %.10s", run->info.started);
        if (card)
            APPEND(measured.text, ", and found %s", health_verdict_names[card->verdict]);
        document_heading(page, 2, "%s", (*machine)->device);
        document_paragraph(page, "%s. Its CPU: %s, %u threads.", measured.text, run->info.machine.processor,
                           run->info.machine.threads);
        put_backends(page, &whole->found, *machine, machine == whole->found.machines.items);
        document_paragraph(page, "To compare your own run with it, in this folder:");
        document_command(page, sentence_of("gpusweep compare %s ./YOUR-results", place_of(whole, run)).text);
    }
    document_heading(page, 2, "All runs");
    put_runs(page, whole);
}

static void put_summary(document *page, const void *context) {
    const overview *whole = context;
    if (!whole->leading.rows.count)
        return;
    const record *machine = whole->leading.rows.items[0].machine;
    const machine_info *host = &run_of(&whole->all, machine)->info.machine;
    document_paragraph(page, "%s, beside %s with %u threads:", machine->device, host->processor, host->threads);
    put_backends(page, &whole->leading, machine, true);
}

/* Whether the suite ran another case of the machine on a backend that it did not give this one. */
static bool lacks_a_backend(const headlines *found, const headline_row *row) {
    FOR_EACH (other, found->rows)
        for (size_t side = 0; other->machine == row->machine && side <= HOST; side++)
            if (other->best[side][ROLE_BEST] && !row->best[side][ROLE_BEST])
                return true;
    return false;
}

/* The GPU with the most figures to show, and of equals the first. */
static bool choose_leading(overview *whole, failure *error) {
    const record *leader = NULL;
    size_t most = 0;
    FOR_EACH (machine, whole->found.machines) {
        size_t figures = 0;
        FOR_EACH (row, whole->found.rows)
            for (size_t side = 0; row->machine == *machine && row->featured && side <= HOST; side++) {
                figures += headline_is_timed(row->best[side][ROLE_LIBRARY]);
                figures += headline_is_timed(row->best[side][ROLE_TUNED]);
            }
        if (!leader || (figures > most && record_on_cpu(*machine) == record_on_cpu(leader))) {
            leader = *machine;
            most = figures;
        }
    }
    whole->leading = whole->found;
    memset(&whole->leading.rows, 0, sizeof whole->leading.rows);
    FOR_EACH (row, whole->found.rows)
        if (row->machine == leader && !lacks_a_backend(&whole->found, row) && !LIST_ADD(whole->leading.rows, *row))
            return FAIL(error, "out of memory");
    return true;
}

static label outcome_with_library(const record *best) {
    label text = outcome_label(best);
    if (headline_is_timed(best) && best->path[0])
        APPEND(text.text, " (%s)", library_label(best).text);
    return text;
}

/* Gives the marks of the time that it shows. */
static unsigned put_best(document *page, const record *best, label (*label_it)(const record *best)) {
    table_result(page, best, label_it);
    return headline_is_timed(best) ? best->marks : 0;
}

/* The headline cases on each device, with a column for each role of kernel. */
static void put_headlines_by_kernel(document *page, const void *context) {
    const headlines *found = context;
    unsigned marks = 0;
    table_begin(page, "Case|Device|>Naive|>Best library");
    for (size_t backend = 0; backend < found->backend_count; backend++)
        table_column(page, label_of("%s tuned", backend_title(found->backends[backend])).text);
    table_column(page, "CPU");
    FOR_EACH (row, found->rows) {
        if (!row->featured)
            continue;
        TABLE_CELLS(page, data_label(row->spec, -1).text, row->machine->device);
        marks |= put_best(page, headline_best(row, ROLE_NAIVE), outcome_label);
        marks |= put_best(page, headline_best(row, ROLE_LIBRARY), outcome_with_library);
        for (size_t backend = 0; backend < found->backend_count; backend++)
            marks |= put_best(page, row->best[backend][ROLE_TUNED], outcome_label);
        marks |= put_best(page, row->best[HOST][ROLE_BEST], outcome_label);
    }
    table_end(page);
    if (found->rows.count)
        document_paragraph(page,
                           "Median times. A row is one run on one machine, and CPU is that machine's processor. Naive, "
                           "library and CPU are each the fastest that passed. %sA dash: no such case in the run.",
                           mark_legend(marks).text);
}

static void draw(plot_set *plots, const void *leading) {
    plot_headlines(plots, leading, 3);
}

static bool has_title(const char *root, const char *name) {
    char start[1024];
    return file_read_text(path_join(root, name).text, start, sizeof start) && strstr(start, title);
}

/* The two pages have our title. The other files have none, and are ours where one of the pages is. */
bool index_may_write(const char *root, failure *error) {
    static const char *const foreign[2][2] = {{"README.md,index.html,summary.md,headline.md,headline.svg", "README.md"},
                                              {"index.html", NULL}};
    const bool readme_is_ours = has_title(root, "README.md"), page_is_ours = has_title(root, "index.html");
    label taken = folder_first_of(root, foreign[readme_is_ours][page_is_ours]);
    if (taken.text[0])
        return FAIL(error, "%s is in the way, and is not from gpusweep publish; choose another --into",
                    path_join(root, taken.text).text);
    return true;
}

static bool write_pages(overview *whole, failure *error) {
    const char *root = whole->root;
    /* Each run is read again, since its outcome is worded as in its own report. */
    FOR_EACH (run, whole->all.runs) {
        result_set alone;
        sentence words = {""};
        const bool loaded = result_set_load(&run->folder, 1, &(case_filter){0}, &alone, error);
        if (loaded)
            words = outcome_in_words(&alone);
        result_set_free(&alone);
        if (!loaded)
            return false;
        if (!LIST_ADD(whole->outcomes, words))
            return FAIL(error, "out of memory");
    }
    if (!headlines_find(&whole->all, HEADLINES_TO_PUBLISH, &whole->found, error) || !choose_leading(whole, error))
        return false;
    /* An earlier picture would no longer match the table, so it goes even if no new one is drawn. */
    path picture = path_join(root, "headline.svg");
    if (unlink(picture.text) != 0 && errno != ENOENT)
        return FAIL(error, "cannot remove %s: %s", picture.text, strerror(errno));
    return plots_draw(&whole->plots, draw, &whole->leading, error) &&
           document_write(root, "summary.md", NULL, put_summary, whole, error) &&
           document_write(root, "headline.md", NULL, put_headlines_by_kernel, &whole->found, error) &&
           document_write_both(root, "README.md", "index.html", title, put_index, whole, error);
}

bool index_write(const char *root, failure *error) {
    overview whole = {.root = root, .plots.folder = path_join(root, ".")};
    glob_t found = {0};
    string_list folders = {0};
    bool made =
        find_published(root, &found, &folders, error) &&
        result_set_load((const char *const *)folders.items, folders.count, &(case_filter){0}, &whole.all, error) &&
        write_pages(&whole, error);
    headlines_free(&whole.found);
    free(whole.leading.rows.items);
    result_set_free(&whole.all);
    free(whole.outcomes.items);
    free(whole.plots.drawn.items);
    free((void *)folders.items);
    globfree(&found);
    return made;
}
