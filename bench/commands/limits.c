#include <math.h>

#include "base/process.h"
#include "commands/commands.h"
#include "plan/plan.h"
#include "plan/suite.h"
#include "supervisor/boundary.h"

typedef struct {
    int axis;
    uint64_t low, high;
    unsigned given_axes; /* a bit for each */
    label lowest;        /* NAME=LOW */
} request;

/* Turns the range into its lowest value, so that the rest can be planned like a run. */
static bool read_request(options *single, request *asked, failure *why) {
    const gs_workload *kind = workload_named(single->operands.items[0], why);
    size_t ranges = 0;
    for (size_t i = 0; kind && i < single->axes.count; i++) {
        const char *assignment = single->axes.items[i], *values = strchr(assignment, '=');
        label name;
        FORMAT(name.text, "%.*s", (int)strcspn(assignment, "="), assignment);
        int position = find_axis(kind, name.text, why);
        if (position < 0)
            return false;
        asked->given_axes |= 1U << position;
        if (values && strchr(values, ','))
            return FAIL(why, "--axis %s: limits takes one value for each axis, and one range, without commas",
                        assignment);
        if (!values || !strchr(values, ':'))
            continue;
        if (kind->axes[position].kind != GS_AXIS_COUNT)
            return FAIL(why, "--axis %s: limits searches sizes, and this axis is none", name.text);
        if (!axis_parse_bounds(&kind->axes[position], values + 1, &asked->low, &asked->high, why))
            return failure_at(why, "--axis %s", name.text);
        asked->axis = position;
        FORMAT(asked->lowest.text, "%s=%llu", name.text, (unsigned long long)asked->low);
        single->axes.items[i] = asked->lowest.text;
        ranges++;
    }
    return kind && (ranges == 1 || FAIL(why, "limits needs exactly one range, as in --axis n=1e6:1e9"));
}

static bench_case with_given_axes(const bench_case *planned, const request *asked) {
    bench_case spec = *planned;
    for (size_t i = 0; i < spec.workload->axis_count; i++)
        if (!(asked->given_axes >> i & 1))
            spec.size[i] = GS_AXIS_UNSET;
    return spec;
}

static bool check_highest(const plan *cases, const request *asked, const inputs *data, failure *why) {
    for (size_t i = 0; i < cases->count; i++) {
        bench_case highest = with_given_axes(&cases->cases[i].spec, asked);
        highest.size[asked->axis] = asked->high;
        if (!case_complete(&highest, data, why))
            return false;
    }
    return true;
}

static bool search_all(run_state *run, const plan *cases, const request *asked, failure *why) {
    for (target *on = run->targets.items; on < run->targets.items + run->targets.count; on++) {
        for (size_t i = 0; i < cases->count && !interrupted(); i++) {
            if (!target_runs(on, &cases->cases[i]))
                continue;
            boundary search = {.run = run,
                               .on = on,
                               .base = with_given_axes(&cases->cases[i].spec, asked),
                               .axis = asked->axis,
                               .ends_s = INFINITY,
                               .keep_all = true,
                               .why = why};
            search.at_ok = target_record(on, &cases->cases[i].spec);
            if (on->lost)
                target_ready(on, &search.at_ok);
            limit_result limit = boundary_search(&search, asked->low, asked->high);
            bool learnt = !interrupted() || limit.last_ok || limit.first_bad;
            if (search.failed || (learnt && !store_append_limit(&run->store, limit_to_json(&limit), why)))
                return false;
        }
        link_stop(&on->link);
    }
    return true;
}

int command_limits(const options *given) {
    run_state run;
    options single = *given;
    request asked = {0};
    plan cases = {0};
    failure why;
    bool went_well = run_begin(&run, given, &why) && read_request(&single, &asked, &why) &&
                     plan_make(&single, &run.inputs, false, &cases, &why) &&
                     check_highest(&cases, &asked, &run.inputs, &why) && run_find_devices(&run, &why) &&
                     run_open(&run, plan_hash(&cases), &why) && search_all(&run, &cases, &asked, &why);
    plan_free(&cases);
    return run_finish(&run, went_well, &why);
}
