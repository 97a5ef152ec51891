/* Gives each target the user's kernels, and has them compiled before anything is measured or written. */
#include "base/process.h"
#include "base/random.h"
#include "supervisor/run.h"
#include "user/source.h"

enum { MOST_LOG_LINES = 100 };

/* Shows the messages of a compiler that has failed or warned. `shown` is the hash of the last ones, which the other
 * precision or setting mostly repeats. */
static void show_log(const string_list *log, bool failed, const char *source, uint64_t *shown) {
    uint64_t hash = 0;
    bool warns = false;
    FOR_EACH (line, *log) {
        hash = hash_bytes(hash, *line, strlen(*line));
        warns |= strstr(*line, "warning") != NULL;
    }
    if (!(failed || warns) || hash == *shown)
        return;
    *shown = hash;
    for (size_t i = 0; i < gs_min(log->count, MOST_LOG_LINES); i++) {
        char line[1024];
        FORMAT(line, "%s", log->items[i]);
        kernel_source_locate(source, line, sizeof line);
        if (line[0])
            notice("%s", line);
    }
}

static void append_signature(const user_kernel *kernel, failure *error) {
    size_t used = strlen(error->text);
    FILE *to = fmemopen(error->text + used, sizeof error->text - used, "w");
    for (size_t i = 0; to && kernel->workload->entries[i].name; i++) {
        put(to, "%s", i ? " and " : ". Expected: ");
        if (i == 0 && !text_equal(kernel->workload->entries[0].name, kernel->identity.entry))
            put(to, "the parameters of ");
        dialect_put(to, kernel->language, kernel->identity.host ? "void " : "__global__ void ");
        entry_put(to, kernel->language, kernel->workload, &kernel->workload->entries[i], "", " ");
    }
    if (to)
        (void)fclose(to);
}

bool kernel_compile(run_target *target, const user_kernel *kernel, gs_precision precision, uint64_t *shown,
                    failure *error) {
    bench_case spec = case_of(kernel->workload);
    spec.precision = precision;
    case_set_kernel(&spec, kernel);
    case_set_variant(&spec, USER_VARIANT);
    if (!case_complete(&spec, NULL, error))
        return false;
    record outcome = target_record(target, &spec);
    compile_reply reply = {0};
    const worker_call call = {&compile_call, &(case_request){spec, target->settings}, .reply = &reply};
    const bool compiled = link_call(&target->link, &call, &outcome);
    show_log(&reply.log, !compiled, kernel->text[precision], shown);
    fields_free(compile_call.reply.fields, &reply);
    if (compiled)
        return true;
    failure_set(error, "%s", outcome.error.message);
    if (reply.wrong_signature)
        append_signature(kernel, error);
    if (!target->link.pid)
        failure_at(error, "the compiler did not finish");
    return failure_at(error, "%s, in %s on %s", text_or(kernel->identity.contender, kernel->identity.name),
                      precision_names[precision], target->found->backend);
}

/* Of a kernel and its rivals, one must compile; the race records the others' failures. Each contender is tried, so that
 * its compiler's messages are shown. */
static bool compile_any(const run_state *run, run_target *target, const user_kernel *first, gs_precision precision,
                        uint64_t *shown, failure *error) {
    const user_kernel *compiled = NULL;
    FOR_EACH (kernel, run->kernels) {
        const bool is_settled = compiled && compiled->contender == kernel->contender;
        if (!kernels_are_rivals(kernel, first) || is_settled || interrupted())
            continue;
        /* A device that cannot be opened is the run's to record. */
        if (!target_ready(target, &(record){0}))
            return true;
        if (kernel_compile(target, kernel, precision, shown, error))
            compiled = kernel;
    }
    if (!compiled && first->identity.setting[0])
        failure_at(error, "no %s can run; the last", first->identity.contender[0] ? "contender" : "setting of --tune");
    return compiled != NULL;
}

static bool compile_all(const run_state *run, run_target *target, failure *error) {
    uint64_t shown = 0;
    FOR_EACH (kernel, run->kernels) {
        if (kernel != kernels_find(&run->kernels, kernel->workload, kernel->language) ||
            !target_compiles(target, kernel))
            continue;
        for (gs_precision precision = 0; precision < (gs_precision)PRECISION_COUNT; precision++) {
            bool possible = precision != GS_F64 || target->found->device.fp64;
            if (!possible || !wants_precision(&run->options.cases, kernel->workload, precision))
                continue;
            if (!compile_any(run, target, kernel, precision, &shown, error))
                return false;
        }
    }
    return true;
}

static bool check_taken(const user_kernel *kernel, const inventory *all, const target_list *chosen, failure *error) {
    for (size_t i = 0; i < chosen->count; i++)
        if (target_compiles(&chosen->items[i], kernel))
            return true;
    /* A module that is unavailable cannot say what it takes, so its name is all that there is to go by. */
    const char *backend = language_backend(kernel->language), *reason = json_text_at(all->unavailable, backend);
    return FAIL(error, "no backend of this run takes %s: a .%s file needs %s, which %s%s", kernel->identity.name,
                kernel->language, backend, reason[0] ? "is unavailable: " : "--backend leaves out", reason);
}

/* For the report, whose tables only say "user". */
static void add_note(inventory *all, const user_kernel *kernel) {
    const kernel_identity *known = &kernel->identity;
    char note[sizeof *known + 256];
    const label started = known->host ? label_of("the host function %s", known->entry) : label_of("%s", known->shape);
    FORMAT(note, "%s user: %s (hash %s), with %s%s%s.", kernel->workload->name, text_or(known->contender, known->name),
           known->hash, started.text, known->defines[0] ? " and the defines " : "", known->defines);
    if (!known->host && !known->contender[0])
        APPEND(note, " Its entry point is %s.", known->entry);
    json_array_append_new(all->notes, json_of_text(note));
}

static bool runs_only_users_kernels(const case_options *options) {
    if (options->variant && text_equal(options->variant, USER_VARIANT))
        return true;
    for (size_t i = 0; i < options->workloads.count; i++)
        if (!own_workload_of(workload_named(options->workloads.items[i], &(failure){0})))
            return false;
    return options->workloads.count > 0;
}

static void keep_targets_that_compile(const kernel_list *kernels, target_list *targets) {
    size_t kept = 0;
    FOR_EACH (target, *targets) {
        bool compiles = false;
        FOR_EACH (kernel, *kernels)
            compiles |= target_compiles(target, kernel);
        if (compiles)
            targets->items[kept++] = *target;
    }
    targets->count = kept;
}

bool run_compile_kernels(run_state *run, failure *error) {
    FOR_EACH (kernel, run->kernels) {
        if (!run->kernels_optional && !check_taken(kernel, &run->inventory, &run->targets, error))
            return false;
        const bool is_tuned = !text_equal(kernel->identity.setting, kernel->identity.contender);
        if (!is_tuned)
            add_note(&run->inventory, kernel);
    }
    if (runs_only_users_kernels(&run->options.cases))
        keep_targets_that_compile(&run->kernels, &run->targets);
    FOR_EACH (target, run->targets) {
        bool compiled = compile_all(run, target, error);
        /* The card is free for the other backends, and the first case's compile time is a real one. */
        link_stop(&target->link);
        if (!compiled)
            return false;
    }
    return true;
}
