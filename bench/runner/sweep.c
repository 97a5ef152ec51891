#include "runner/sweep.h"

#include <math.h>

#include "runner/boundary.h"
#include "runner/ceilings.h"
#include "runner/forecast.h"
#include "runner/status_line.h"

/* Of a target's time, kept for narrowing the boundaries that its sweep crossed. */
static const double narrowing_share = 0.06;

typedef struct {
    campaign *run;
    const plan *cases;
    size_t position; /* of the target */
    target *on;
    forecast costs;
    double started_s, ends_s; /* on the campaign's clock */
    bool resumed;
} turn;

static double time_weight(const target *on) {
    return on->found->device.kind == GS_DEVICE_CPU ? 1 : 1.5;
}

/* What is left of the budget is shared anew at each target, so time that one does not need goes to the next. */
static double end_of_turn(const campaign *run, const plan *cases, size_t position) {
    double weights = 0, now_s = campaign_elapsed(run);
    for (size_t i = position; i < run->targets.count; i++)
        weights += time_weight(&run->targets.items[i]);
    return now_s + (cases->budget_s - now_s) * time_weight(&run->targets.items[position]) / weights;
}

static void show_progress(const turn *now, size_t next) {
    if (!status_line_due())
        return;
    const plan *cases = now->cases;
    double elapsed_s = campaign_elapsed(now->run), left_s = 0;
    size_t stride = gs_divide_up(cases->count, 1000), later = now->run->targets.count - now->position - 1;
    for (size_t i = next; i < cases->count; i += stride)
        left_s += forecast_case(&now->costs, &cases->cases[i].of) * (double)stride;
    if (cases->budget_s == 0)
        left_s += (double)later * (elapsed_s - now->started_s + left_s);
    else if (later || left_s > cases->budget_s - elapsed_s)
        left_s = fmax(0, cases->budget_s - elapsed_s);
    status_line_show(now->position * cases->count + next + 1, now->run->targets.count * cases->count,
                     left_s > 0 ? left_s : -1, "%s %s", now->on->found->backend,
                     case_label(&cases->cases[next].of).text);
}

static bool take_case(turn *now, size_t next, failure *why) {
    const planned_case *one = &now->cases->cases[next];
    if (!target_runs(now->on, &one->of))
        return true;
    const record *done = now->resumed ? campaign_find(now->run, now->on, &one->of) : NULL;
    if (done) {
        forecast_learn(&now->costs, done);
        return true;
    }
    record result = target_record(now->on, &one->of);
    double kept_s = one->headline ? 0 : narrowing_share * (now->ends_s - now->started_s);
    double left_s = now->ends_s - kept_s - campaign_elapsed(now->run);
    if (now->cases->budget_s > 0 && !now->on->lost && !case_is_users(&one->of) &&
        !forecast_affords(&now->costs, one, now->cases->count - next, left_s)) {
        double cost_s = forecast_case(&now->costs, &one->of);
        FORMAT(result.error.phase, "plan");
        if (cost_s > 0)
            FORMAT(result.error.message, "predicted to take %s, which the time budget does not allow",
                   label_seconds(cost_s).text);
        else
            FORMAT(result.error.message, "the time budget is spent");
        diagnose(&result, CAUSE_BUDGET);
    } else {
        settings how = now->on->settings;
        how.sample_s = now->cases->sample_s;
        how.expected_s = forecast_run(&now->costs, &one->of);
        show_progress(now, next);
        if (!target_measure(now->on, &one->of, &how, &result) || !target_add_portable(now->on, how, &result))
            return false;
        forecast_learn(&now->costs, &result);
    }
    result.headline = one->headline;
    return campaign_keep(now->run, now->on, &result, why);
}

bool sweep_run(campaign *run, const plan *cases, failure *why) {
    bool resumed = run->store.records.count > 0;
    for (size_t position = 0; position < run->targets.count; position++) {
        turn now = {
            .run = run, .cases = cases, .position = position, .on = &run->targets.items[position], .resumed = resumed};
        if (!ceilings_measure(run, now.on, cases, why))
            return false;
        now.started_s = campaign_elapsed(run);
        now.ends_s = cases->budget_s > 0 ? end_of_turn(run, cases, position) : INFINITY;
        for (size_t next = 0; next < cases->count; next++)
            if (!take_case(&now, next, why))
                return false;
        if (cases->from_suite && !boundaries_narrow(run, now.on, now.ends_s, why))
            return false;
        link_stop(&now.on->link);
    }
    return true;
}
