/* One soak for each backend, variant and precision; several sizes take turns within each. */
#include "base/process.h"
#include "commands/commands.h"
#include "plan/plan.h"
#include "results/format.h"
#include "supervisor/soak_series.h"

enum { VARIED_SIZES = 8 };

static bool check_request(const options *given, failure *why) {
    if (!given->calls && given->duration_s == 0)
        return FAIL(why, "soak needs --calls N or --duration SECONDS");
    return given->threads <= MAX_SOAK_THREADS || FAIL(why, "--threads is at most %d", MAX_SOAK_THREADS);
}

static bool same_kernel(const bench_case *a, const bench_case *b) {
    return a->precision == b->precision && text_equal(a->variant, b->variant);
}

static bool is_first_of_kernel(const plan *cases, size_t which) {
    for (size_t i = 0; i < which; i++)
        if (same_kernel(&cases->cases[i].spec, &cases->cases[which].spec))
            return false;
    return true;
}

static bool gather_sizes(const run_state *run, const plan *cases, const bench_case *kernel, soak_series *series,
                         failure *why) {
    uint64_t steps = run->given->vary ? VARIED_SIZES : 1;
    for (size_t i = 0; i < cases->count; i++)
        for (uint64_t step = 0; same_kernel(&cases->cases[i].spec, kernel) && step < steps; step++) {
            if (series->size_count == MAX_SOAK_SIZES)
                return FAIL(why, "a soak takes at most %d sizes, and --vary makes %d of each", MAX_SOAK_SIZES,
                            VARIED_SIZES);
            bench_case *spec = &series->sizes[series->size_count++];
            *spec = cases->cases[i].spec;
            spec->size[0] -= (uint64_t)((double)spec->size[0] * (double)step / (2 * (VARIED_SIZES - 1)));
        }
    return true;
}

static bool write_summary(run_state *run, const soak_result *all, failure *why) {
    run->fault |= all->leak;
    return format_write(soak_fields, all, run->store.folder.text, "soak.json", why);
}

static bool soak_all(run_state *run, const plan *cases, failure *why) {
    const options *given = run->given;
    size_t count = 0;
    for (size_t i = 0; i < cases->count; i++)
        for (size_t on = 0; on < run->targets.count; on++)
            count += is_first_of_kernel(cases, i) && target_runs(&run->targets.items[on], &cases->cases[i]);
    if (count > 1)
        notice(
            "note: %zu soaks, one for each backend, variant and precision; --calls is for each, and --duration for all",
            count);
    soak_result all = {0};
    bool went_well = write_summary(run, &all, why);
    for (target *on = run->targets.items; on < run->targets.items + run->targets.count; on++)
        for (size_t i = 0; went_well && i < cases->count && !interrupted(); i++) {
            soak_series series = {.run = run,
                                  .on = on,
                                  .request = {.calls = given->calls,
                                              .duration_s = given->duration_s / (double)count,
                                              .threads = (uint32_t)given->threads,
                                              .fresh_handles = given->fresh_handles}};
            went_well = !is_first_of_kernel(cases, i) || !target_runs(on, &cases->cases[i]) ||
                        (gather_sizes(run, cases, &cases->cases[i].spec, &series, why) &&
                         soak_series_run(&series, &all, why) && write_summary(run, &all, why));
        }
    fields_free(soak_fields, &all);
    return went_well;
}

int command_soak(const options *given) {
    run_state run;
    plan cases = {0};
    failure why;
    bool went_well = run_begin(&run, given, &why) && check_request(given, &why) &&
                     plan_make(given, &run.inputs, false, &cases, &why) &&
                     gather_sizes(&run, &cases, &cases.cases[0].spec, &(soak_series){0}, &why) &&
                     run_find_devices(&run, &why) && run_open(&run, plan_hash(&cases), &why) &&
                     soak_all(&run, &cases, &why);
    plan_free(&cases);
    return run_finish(&run, went_well, &why);
}
