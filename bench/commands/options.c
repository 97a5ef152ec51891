/* The options that several commands share, and the parser of a command line. */
#include <errno.h>

#include "base/quantity.h"
#include "commands/command.h"

#define AT(member) offsetof(run_options, member)
static const option_info shared_options[] = {
    {"backend", "LIST", OPTION_TEXT, AT(devices.backend),
     "cuda, opencl, vulkan, cpu or a module's path (default: all that work; vulkan where no other reaches the card)"},
    {"variant", "LIST", OPTION_TEXT, AT(cases.variant),
     "naive, library, gemm, emulated, cub, tuned, user (default: all)"},
    {"precision", "LIST", OPTION_TEXT, AT(cases.precision),
     "f32, f64 (default: both); your own workload also f16, bf16"},
    {"device", "WHICH", OPTION_TEXT, AT(devices.device),
     "an index, a UUID, part of a name, or all (default: the first GPU)"},
    {"axis", "NAME=VALUES", OPTION_WORDS, AT(cases.axes),
     "sizes: 1e6, 2^24, 700x700x690, 10,20, 1000:5000:1000, 2^10:2^30:x4"},
    {"suite", "NAME", OPTION_TEXT, AT(cases.suite), "quick, default, full, shapes, edges or a file"},
    {"budget", "SECONDS", OPTION_SECONDS, AT(cases.budget_s), "the time to aim for, in place of the built-in one"},
    {"data", "PATTERN", OPTION_TEXT, AT(cases.data), "uniform (default), ones, zeros, index, huge, tiny"},
    {"seed", "N", OPTION_SEED, AT(cases.seed), "seed of the data (default: 1)"},
    {"input", "FILE", OPTION_WORDS, AT(inputs.files),
     "your own data: delimited text, .npy or Matrix Market; twice for two arrays"},
    {"column", "LIST", OPTION_TEXT, AT(inputs.reading.columns),
     "its columns: names, numbers from 1, or 2-5 (default: every numeric one)"},
    {"delimiter", "WHICH", OPTION_TEXT, AT(inputs.reading.delimiter),
     "comma, semicolon, tab, space, pipe or none (default: detected)"},
    {"decimal", "WHICH", OPTION_TEXT, AT(inputs.reading.decimal), "point or comma (default: detected)"},
    {"header", "WHICH", OPTION_TEXT, AT(inputs.reading.header),
     "yes or no: the table's first line names its columns (default: detected)"},
    {"skip", "LINES", OPTION_TEXT, AT(inputs.reading.skip), "lines above the table (default: detected)"},
    {"missing", "WHAT", OPTION_TEXT, AT(inputs.reading.missing),
     "error (default), or drop the rows with a missing cell"},
    {"kernel", "FILE[:ENTRY]", OPTION_WORDS, AT(kernel.files),
     "your own .cu or .cl kernel, as the variant user; in run, repeat it for a race"},
    {"host", "FILE[:FUNCTION]", OPTION_WORDS, AT(kernel.hosts),
     "likewise a host function in a .cu, .c or .cpp file, which may call a library"},
    {"include", "DIR", OPTION_WORDS, AT(kernel.include_folders), "a folder of headers for those files; repeatable"},
    {"define", "NAME=VALUE", OPTION_WORDS, AT(kernel.defines), "a macro for them; repeatable"},
    {"block", "XxY", OPTION_TEXT, AT(kernel.shape[SHAPE_BLOCK]), "its threads in a block: 256, 16x16, 8x8x4"},
    {"tile", "XxY", OPTION_TEXT, AT(kernel.shape[SHAPE_TILE]),
     "the elements that a block covers (default: one for each thread)"},
    {"grid", "XxY", OPTION_TEXT, AT(kernel.shape[SHAPE_GRID]), "a fixed number of blocks, in place of --tile"},
    {"shared", "SIZE", OPTION_TEXT, AT(kernel.shape[SHAPE_SHARED]), "a block's dynamic shared or local memory: 64K"},
    {"tune", "NAME=VALUES", OPTION_WORDS, AT(kernel.tunes),
     "try each value of a macro, block, tile or grid: block=64,128; repeatable"},
    {"where", "CONDITION", OPTION_WORDS, AT(cases.conditions),
     "run only the settings and sizes for which it holds: 'block*UNROLL<=1024'; repeatable"},
    {"out", "DIR", OPTION_TEXT, AT(out), "where the results go"},
    {"concurrent", NULL, OPTION_FLAG, AT(devices.concurrent), "with --device all: run every card at once, not in turn"},
    {"part", "I/N", OPTION_TEXT, AT(cases.part), "run only the Ith of N shares of the cases"},
    {"resume", NULL, OPTION_FLAG, AT(resume), "continue the interrupted run in --out, or the latest one"},
    {"sanitize", NULL, OPTION_FLAG, AT(sanitize),
     "also launch each case under compute-sanitizer or Oclgrind: stray accesses, races"},
    {"timeout", "SECONDS", OPTION_SECONDS, AT(launch.timeout_s), "limit for one case"},
    {"watchdog", "SECONDS", OPTION_SECONDS, AT(launch.watchdog_s), "fail any longer launch, as a display driver would"},
    {"slice", "SECONDS", OPTION_SECONDS_OR_ZERO, AT(launch.slice_s),
     "split work into shorter launches (default: 0.5 with a watchdog, else 0: off)"},
    {"probe-watchdog", NULL, OPTION_FLAG, AT(launch.probe_watchdog),
     "allow launches that can trip a watchdog and freeze the display"},
    {"memory-limit", "SIZE", OPTION_BYTES, AT(launch.memory_limit), "treat the device as having this much: 512M, 4G"},
    {"cache", "STATE", OPTION_TEXT, AT(launch.cache),
     "cold (default) clears the caches before each sample, and warm does not"},
    {"portable", NULL, OPTION_FLAG, AT(launch.portable), "use the kernels that run on any device of a backend"},
    {"architecture", "NAME", OPTION_TEXT, AT(launch.architecture),
     "use the kernels of an earlier architecture, such as sm_80"},
    {"blas", "LIBRARY", OPTION_TEXT, AT(devices.blas),
     "another CBLAS for the CPU's library and gemm: libmkl_rt.so, or a path"},
    {0},
};

static const option_info help_option = {"help", NULL, OPTION_FLAG, offsetof(command_line, help), "show this help"};

static bool add_word(word_list *list, const char *word, failure *error) {
    if (list->count == MAX_WORDS)
        return FAIL(error, "more than %d arguments of one kind", MAX_WORDS);
    list->items[list->count++] = word;
    return true;
}

static bool parse_seed(const char *text, uint64_t *seed, failure *error) {
    char *end = NULL;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (*end || errno || value < 0)
        return FAIL(error, "'%s' is not a whole number from 0 to 2^63 - 1", text);
    *seed = (uint64_t)value;
    return true;
}

static bool store_value(const option_info *which, const char *text, void *owner, failure *error) {
    void *at = (char *)owner + which->offset;
    switch (which->type) {
    case OPTION_FLAG:
        *(bool *)at = true;
        return true;
    case OPTION_TEXT:
        if (*(const char **)at && text_equal(which->value, "LIST"))
            return FAIL(error, "it is given twice; separate its values with commas");
        *(const char **)at = text;
        return true;
    case OPTION_WORDS:
        return add_word(at, text, error);
    case OPTION_COUNT:
        return parse_count(text, at, error);
    case OPTION_SEED:
        return parse_seed(text, at, error);
    case OPTION_BYTES:
        return parse_bytes(text, at, error);
    case OPTION_SECONDS:
        if (!parse_seconds(text, at, error))
            return false;
        if (*(double *)at > 0)
            return true;
        return FAIL(error, "it must be more than 0");
    case OPTION_SECONDS_OR_ZERO:
        return parse_seconds(text, at, error);
    }
    return false;
}

static const option_info *find_in(const option_info *options, const char *name) {
    for (; options && options->name; options++)
        if (text_equal(options->name, name))
            return options;
    return NULL;
}

/* Also gives the struct that the option's value belongs in. */
static const option_info *find_option(const command_info *chosen, const char *name, command_line *line, void **owner) {
    *owner = line;
    if (text_equal(name, help_option.name))
        return &help_option;
    *owner = &line->shared;
    if (text_list_has(chosen->shared_options, name))
        return find_in(shared_options, name);
    *owner = line->own;
    return find_in(chosen->own_options, name);
}

static bool some_command_takes(const char *name) {
    for (const command_info *const *each = commands(); *each; each++)
        if (find_in((*each)->own_options, name))
            return true;
    return find_in(shared_options, name) != NULL;
}

/* Takes the option at `**at`. Its value follows '=', or is the next word, to which `*at` then moves. */
static bool parse_option(const command_info *chosen, char ***at, command_line *line, failure *error) {
    const char *word = text_equal(**at, "-h") ? "--help" : **at;
    const int length = (int)strcspn(word, "=");
    label name = {""};
    if (word[1] == '-')
        FORMAT(name.text, "%.*s", length - 2, word + 2);
    void *owner = NULL;
    const option_info *which = find_option(chosen, name.text, line, &owner);
    if (!which)
        return FAIL(error, "%s '%.*s'; see gpusweep %s --help",
                    some_command_takes(name.text) ? "this command does not take" : "unknown option", length, word,
                    chosen->name);

    const char *value = word[length] ? word + length + 1 : NULL, *next = (*at)[1];
    if (which->type == OPTION_FLAG && value)
        return FAIL(error, "--%s takes no value", which->name);
    if (which->type != OPTION_FLAG) {
        if (!value && next && strncmp(next, "--", 2) != 0)
            value = *++*at;
        if (!value || !value[0])
            return FAIL(error, "--%s needs a value: %s", which->name, which->value);
    }
    if (!store_value(which, value, owner, error))
        return failure_at(error, "--%s", which->name);
    return true;
}

static bool check_kernel_options(const kernel_options *options, failure *error) {
    bool has_kernel = contender_count(options) > 0;
    for (size_t i = 0; i < SHAPE_OPTIONS; i++)
        if (options->shape[i] && !has_kernel)
            return FAIL(error, "--%s needs --kernel", shape_option_names[i]);
    if (options->tunes.count && !has_kernel)
        return FAIL(error, "--tune needs --kernel");
    if (options->include_folders.count && !has_kernel)
        return FAIL(error, "--include needs --kernel");
    if (options->defines.count && !has_kernel)
        return FAIL(error, "--define needs --kernel");
    if (options->shape[SHAPE_TILE] && options->shape[SHAPE_GRID])
        return FAIL(error, "--tile and --grid both set the number of blocks; give one of them");
    return true;
}

static bool check_together(const run_options *options, failure *error) {
    const size_t input_count = options->inputs.files.count;
    if (input_count > MAX_INPUTS)
        return FAIL(error, "--input may be given at most twice");
    if (options->inputs.reading.columns && !input_count)
        return FAIL(error, "--column needs --input");
    if (input_count && (options->cases.data || options->cases.suite))
        return FAIL(error, "--input gives the data and its size, so it cannot go with --%s",
                    options->cases.data ? "data" : "suite");
    if (options->devices.concurrent && !wants_all_devices(&options->devices))
        return FAIL(error, "--concurrent needs --device all");
    return check_kernel_options(&options->kernel, error);
}

bool command_parse(const command_info *chosen, char **arguments, command_line *line, failure *error) {
    *line = (command_line){.shared = {.arguments = arguments, .cases.seed = 1, .launch.slice_s = -1}};
    line->own = calloc(1, gs_max(1, chosen->own_bytes));
    if (!line->own)
        return FAIL(error, "out of memory");
    bool options_ended = false;
    for (char **at = arguments + 1; *at; at++) {
        if (options_ended || (*at)[0] != '-') {
            if (!add_word(&line->operands, *at, error))
                return false;
        } else if (text_equal(*at, "--")) {
            options_ended = true;
        } else if (!parse_option(chosen, &at, line, error)) {
            return false;
        }
    }
    line->shared.cases.workloads = line->operands;
    return check_together(&line->shared, error);
}

static void print_option(FILE *to, const option_info *which) {
    label usage;
    FORMAT(usage.text, "--%s %s", which->name, which->value ? which->value : "");
    put(to, "  %-21s %s\n", usage.text, which->help);
}

void command_print_options(FILE *to, const command_info *chosen) {
    for (const option_info *which = shared_options; which->name; which++)
        if (text_list_has(chosen->shared_options, which->name))
            print_option(to, which);
    for (const option_info *which = chosen->own_options; which && which->name; which++)
        print_option(to, which);
    print_option(to, &help_option);
}
