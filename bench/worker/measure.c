#include "worker/measure.h"

#include <math.h>
#include <time.h>

#include "base/clock.h"
#include "results/statistics.h"
#include "worker/sensors.h"

enum { END_TO_END_RUNS = 3, SETTLING_SAMPLES = 10 };

static const double quiet_spread = 0.005;
static const double least_overlapped_s = 1e-3; /* of upload */
static const double slow_clock = 0.75;         /* of the default; samples below it are dropped */

static bool failed(const trial *one, record *result) {
    trial_report_error(one, result);
    return false;
}

static void report_finding(const trial *one, const finding *found, cause reason, record *result) {
    const progress *page = one->station->progress;
    result->error = (case_error){
        .elapsed_s = one->longest_launch_s, .bytes_asked = page->bytes_asked, .bytes_free = page->bytes_free};
    FORMAT(result->error.phase, "check");
    FORMAT(result->error.launch, "%s", page->launch);
    char what[256];
    finding_describe(found, what, sizeof what);
    FORMAT(result->error.message, "%s%s", one->data.pass == TIMED_DATA ? "" : "on exact data, ", what);
    if (reason == CAUSE_ROUNDING && one->of.data == DATA_INDEX)
        APPEND(result->error.message, "; %s holds every integer only up to 2^%u, so the input itself was rounded",
               precision_names[one->of.precision], limits_of(one->of.precision).digits);
    diagnose(result, reason);
}

bool measure_exact(trial *one, record *result) {
    if (!trial_attach(one))
        return failed(one, result);
    FORMAT(result->path, "%s", one->plan.path);
    result->marks |= one->plan.vendor_only ? 1U << MARK_VENDOR_ONLY : 0;
    for (int pass = 0; pass < (int)one->shape.exact_passes; pass++) {
        double seconds = 0;
        finding found;
        if (!trial_load(one, pass) || !trial_run_checked(one, false, &seconds, &found))
            return failed(one, result);
        if (found.bad) {
            report_finding(one, &found, CAUSE_WRONG_ANSWER, result);
            return false;
        }
        /* Passes overlap, so the best of them is a lower bound on what they cover together. */
        result->check.exact_coverage = fmax(result->check.exact_coverage, one->coverage);
        result->check.exact_passes++;
    }
    return trial_load(one, TIMED_DATA) || failed(one, result);
}

static bool same_number(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

static bool repeats(const finding *now, const finding *first) {
    return now->bad == first->bad &&
           (!now->bad || (now->index == first->index && same_number(now->found, first->found) &&
                          same_number(now->checksum, first->checksum)));
}

bool measure_judge(const trial *one, const finding *now, const finding *first, record *result) {
    result->check.checksum = now->checksum;
    result->check.checked = now->checked;
    result->check.outputs = now->outputs;
    result->check.error_ratio = fmax(result->check.error_ratio, now->error_ratio);
    if (now->checked < now->outputs && !flaw_is_fault(now->flaw))
        result->marks |= 1U << MARK_SAMPLED;
    finding shown = *now;
    if (first && !flaw_is_fault(now->flaw) && !repeats(now, first)) {
        shown = now->bad ? *now : *first;
        shown.flaw = FLAW_UNSTEADY;
    }
    if (shown.bad)
        report_finding(one, &shown,
                       flaw_is_fault(shown.flaw)  ? CAUSE_WRONG_ANSWER
                       : shown.flaw == FLAW_RANGE ? CAUSE_RANGE
                                                  : CAUSE_ROUNDING,
                       result);
    return !flaw_is_fault(shown.flaw);
}

/* Upload, run and download by the host's clock. The first is checked, and is the warm-up on the timed data. */
static bool time_end_to_end(trial *one, finding *first, double *run_s, record *result) {
    double total_s[END_TO_END_RUNS], upload_s[END_TO_END_RUNS], download_s[END_TO_END_RUNS], spent_s = 0;
    size_t count = 0;
    if (!trial_poison(one))
        return failed(one, result);
    do {
        if (!trial_evict(one))
            return failed(one, result);
        double started = clock_now();
        bool done = trial_upload(one);
        double uploaded = clock_now();
        done = done && trial_run(one, false, run_s);
        double ran = clock_now();
        if (!done || !trial_download(one))
            return failed(one, result);
        upload_s[count] = uploaded - started;
        download_s[count] = clock_now() - ran;
        spent_s += total_s[count] = clock_now() - started;
        if (count == 0 && !trial_check(one, first))
            return failed(one, result);
    } while (++count < END_TO_END_RUNS && spent_s < one->settings.sample_s / 2);
    result->time.end_to_end_s = median_of(total_s, count);
    if (!one->station->device.uses_mirror) {
        result->time.upload_s = median_of(upload_s, count);
        result->time.download_s = median_of(download_s, count);
    }
    return measure_judge(one, first, NULL, result);
}

/* The same rule for every built-in variant: the upload is long, and the work is short enough to hide behind it. */
static bool should_overlap(const trial *one, const timing *time) {
    return one->station->upload_ahead && one->shape.strips && time->pinned && one->data.pieces == 1 &&
           one->settings.watchdog_s == 0 && one->settings.sample_s > 0 && time->upload_s > least_overlapped_s &&
           time->median_s < 2 * time->upload_s && text_find(one->of.workload->variants, one->of.variant) >= 0;
}

/* Pieces round differently, so this run is checked by itself, and its time counts only if it passes. */
static bool time_overlapped(trial *one, record *result) {
    double total_s[END_TO_END_RUNS];
    finding found;
    if (!trial_poison(one) || !trial_displace_input(one))
        return failed(one, result);
    for (size_t count = 0; count < END_TO_END_RUNS; count++) {
        bool done = trial_evict(one);
        double started = clock_now();
        done = done && trial_run_overlapped(one) && trial_download(one);
        total_s[count] = clock_now() - started;
        if (!done || (count == 0 && !trial_check(one, &found)))
            return !one->failed || failed(one, result);
    }
    if (flaw_is_fault(found.flaw)) {
        report_finding(one, &found, CAUSE_WRONG_ANSWER, result);
        APPEND(result->error.message, " (with the upload beside the work)");
        return false;
    }
    double median_s = median_of(total_s, END_TO_END_RUNS);
    result->time.overlapped = !found.bad && median_s < result->time.end_to_end_s;
    if (result->time.overlapped)
        result->time.end_to_end_s = median_s;
    return true;
}

/* The noise is low, or more samples no longer change it. */
static bool settled(const double *samples, size_t count) {
    double spread = relative_spread(samples, count);
    return spread < quiet_spread || (count / 2 >= SETTLING_SAMPLES &&
                                     fabs(spread - relative_spread(samples, count - SETTLING_SAMPLES)) < 0.05 * spread);
}

static bool take_samples(trial *one, double warm_up_s, double deadline, record *result) {
    timing *time = &result->time;
    double slow[MAX_SAMPLES], started = clock_now();
    size_t least = one->settings.sample_s > 0 ? least_samples(warm_up_s) : 1;
    if (warm_up_s > LONG_RUN_S)
        time->samples_s[time->sample_count++] = warm_up_s;
    for (bool enough = false; !enough;) {
        double seconds = 0;
        if (!trial_run(one, true, &seconds))
            return failed(one, result);
        double clock_hz = sensors_sample(&result->sensors), now = clock_now();
        if (clock_hz > 0 && clock_hz < slow_clock * one->station->device.clock_hz)
            slow[time->dropped++] = seconds;
        else
            time->samples_s[time->sample_count++] = seconds;
        size_t taken = time->sample_count + time->dropped;
        enough = taken == MAX_SAMPLES || now + 2 * seconds > deadline ||
                 (taken >= least && now - started >= one->settings.sample_s) ||
                 (time->sample_count >= least && settled(time->samples_s, time->sample_count));
    }
    if (time->dropped || result->sensors.throttle[0])
        result->marks |= 1U << MARK_THROTTLED;
    /* A card that is always slow still gets its figure. */
    if (time->sample_count == 0) {
        memcpy(time->samples_s, slow, time->dropped * sizeof *slow);
        time->sample_count = time->dropped;
        time->dropped = 0;
    }
    return true;
}

void measure_summarise(const trial *one, record *result) {
    const workload *kind = one->of.workload;
    timing *time = &result->time;
    time->median_s = median_of(time->samples_s, time->sample_count);
    time->spread = relative_spread(time->samples_s, time->sample_count);
    time->rate = time->median_s > 0 ? one->shape.work / time->median_s : 0;
    time->launches_per_s = kind->counts_launches && time->median_s > 0 ? (double)one->shape.length / time->median_s : 0;
    time->compile_s = one->compile_s;
    time->first_call_s = one->first_call_s;
    time->longest_launch_s = one->longest_launch_s;
    time->busy_s = one->busy_s;
    time->clock =
        kind->counts_launches || text_equal(one->station->backend->name, "cpu") ? TIMED_BY_HOST : TIMED_BY_DEVICE;
    time->pinned = one->staging->slots[0].pinned;
    time->pieces = (uint32_t)one->data.pieces;
}

/* A BLAS library's threads spin for a while after its last call, and would take cores from the next variant. */
static void await_idle_threads(const trial *one) {
    const struct timespec pause = {.tv_nsec = 4000000}; /* a tick, at which threads are charged their time */
    bool exposed = one->station->device.kind == GS_DEVICE_CPU && !case_calls_library(&one->of);
    for (double end = clock_now() + 0.3; exposed && one->settings.sample_s > 0 && clock_now() < end;) {
        clock_t used = clock();
        nanosleep(&pause, NULL);
        exposed = clock() - used > CLOCKS_PER_SEC / 1000;
    }
}

static bool time_and_check(trial *one, double deadline, record *result) {
    finding first, last;
    double warm_up_s = 0;
    await_idle_threads(one);
    if (!time_end_to_end(one, &first, &warm_up_s, result))
        return false;
    if (!trial_poison(one))
        return failed(one, result);
    if (!take_samples(one, warm_up_s, deadline, result))
        return false;
    if (!trial_download(one) || !trial_check(one, &last))
        return failed(one, result);
    measure_summarise(one, result);
    return measure_judge(one, &last, &first, result) &&
           (clock_now() > deadline || !should_overlap(one, &result->time) || time_overlapped(one, result));
}

bool measure_case(station *place, staging *host, const bench_case *of, const settings *how, record *result) {
    /* Sampling gives way to --timeout, so that a case does not fail for being measured well. */
    double deadline = how->timeout_s > 0 ? clock_now() + 0.7 * how->timeout_s : INFINITY;
    trial one;
    *result = (record){.of = *of};
    trial_make(&one, place, host, of, how);
    station_enter(place, "allocate", 60);
    sensors_begin_case(&result->sensors);
    if (!station_prepare_eviction(place, &one.error)) {
        trial_fail(&one);
        trial_report_error(&one, result);
    } else if (measure_exact(&one, result)) {
        time_and_check(&one, deadline, result);
    }
    if (one.data.pieces > 1)
        result->marks |= 1U << MARK_SLICED;
    if (!trial_detach(&one) && status_is_timed(result->status))
        failed(&one, result);
    sensors_end_case(&result->sensors, result->status == STATUS_DEVICE_FAULT);
    /* After a stray write, nothing in this process can be trusted. */
    return !one.error.poisoned && !status_is_fault(result->status);
}
