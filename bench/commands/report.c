#include "report/report.h"

#include "commands/selection.h"
#include "results/store.h"

typedef struct {
    selection cases;
    const char *format;
} report_choices;

#define AT(member) offsetof(report_choices, member)
static const option_info own_options[] = {
    {"workload", "LIST", OPTION_TEXT, AT(cases.workload.wanted),
     "only these workloads; like the next four, it needs --out"},
    {"backend", "LIST", OPTION_TEXT, AT(cases.backend.wanted), "only these backends"},
    {"variant", "LIST", OPTION_TEXT, AT(cases.variant.wanted), "only these variants"},
    {"precision", "LIST", OPTION_TEXT, AT(cases.precision.wanted), "only these precisions"},
    {"axis", "NAME=VALUES", OPTION_WORDS, AT(cases.axes), "only these sizes, in the workloads that have the axis"},
    {"format", "LIST", OPTION_TEXT, AT(format), "further exports: latex, markdown, png, pdf, benchmark or all"},
    {0},
};

/* A folder's own report may be made again; any other would replace something. */
static bool check_destination(const command_line *line, const char *out, failure *error) {
    const word_list *folders = &line->operands;
    const report_choices *options = line->own;
    bool own_folder = folders->count == 1 && path_same_file(out, folders->items[0]);
    if (own_folder && selection_is_given(&options->cases))
        return FAIL(error, "a report on some of the cases would replace the whole one; give it a folder with --out");
    if (own_folder)
        return true;
    if (!line->shared.out && folders->count > 1)
        return FAIL(error, "a report on several folders needs --out");
    const char *taken = folder_holds_results(out);
    if (taken)
        return FAIL(error, "%s already holds results or a report (%s); choose another --out", out, taken);
    return true;
}

static bool parse_formats(const char *list, unsigned *exports, failure *error) {
    /* The last three are always written. */
    static const char *const names[] = {"latex", "png",  "pdf", "benchmark", "markdown",
                                        "all",   "html", "csv", "svg",       NULL};
    static const unsigned bits[COUNT_OF(names)] = {EXPORT_LATEX,     EXPORT_PNG,      EXPORT_PDF,
                                                   EXPORT_BENCHMARK, EXPORT_MARKDOWN, ~0U};
    char item[64];
    while (text_next_item(&list, ',', item, sizeof item)) {
        int index = text_find(names, item);
        if (index < 0)
            return FAIL(error, "--format has no '%s'; choose among %s", item, label_names(names).text);
        *exports |= bits[index];
    }
    return true;
}

static int report(const command_line *line) {
    report_choices *options = line->own;
    const char *out = line->shared.out ? line->shared.out : line->operands.items[0];
    failure error;
    report_options settings = {.filter = selection_filter(&options->cases)};
    bool made = parse_formats(options->format, &settings.exports, &error) && check_destination(line, out, &error) &&
                report_make(line->operands.items, line->operands.count, out, &settings, &error);
    selection_free(&options->cases);
    return made ? EXIT_CLEAN : usage_error(&error);
}

const command_info report_command = {
    .name = "report",
    .operands = "DIR...",
    .help = "Make tables and plots from stored results",
    .place = 100,
    .least_operands = 1,
    .most_operands = MAX_WORDS,
    .shared_options = "out",
    .own_options = own_options,
    .own_bytes = sizeof(report_choices),
    .run = report,
};
