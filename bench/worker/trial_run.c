/* Launching a trial's kernel: the clock, slices and the emulated watchdog. */
#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "worker/trial.h"

enum { OVERLAPPED_PIECES = 8 };

static const double least_patience_s = 20;
static const double library_loading_s = 240; /* cuBLAS may compile itself for a card that is newer than it */
static const double slowest_rate = 5e7;      /* units of work a second */
static const double slice_fill = 0.75;       /* of the limit, leaving room for noise */

static double launches_in(const trial *one, uint64_t length) {
    return one->of.workload->counts_launches ? (double)length : 1;
}

static void enter_launch(const trial *one) {
    double known_s = one->runs ? one->slowest_s : one->settings.expected_s;
    double cautious_s = one->shape.work / slowest_rate + launches_in(one, one->shape.length) * 1e-2;
    bool estimated = known_s > 0 && one->settings.slice_s == 0;
    station_enter(one->station, "launch",
                  least_patience_s + (estimated ? fmin(100 * known_s, cautious_s + 10 * known_s) : cautious_s) +
                      (!one->runs && case_calls_library(&one->of) ? library_loading_s : 0));
}

static bool queue_piece(trial *one, uint64_t begin, uint64_t end, uint64_t index) {
    progress *page = one->station->progress;
    FORMAT(page->launch, "%s %s on the %s data, [%" PRIu64 ", %" PRIu64 ") of %" PRIu64, one->of.workload->name,
           one->of.variant, one->data.pass == TIMED_DATA ? "timed" : "exact", begin, end, one->shape.length);
    /* Past this the supervisor ends the launch, as a driver would. A smaller overrun is found when the launch is over.
     */
    if (one->settings.watchdog_s > 0)
        page->watchdog_deadline =
            clock_now() + one->settings.watchdog_s * launches_in(one, end - begin) + (one->runs ? 0.5 : 5);
    gs_piece piece = {.queue = one->station->queue,
                      .problem = &one->problem,
                      .plan = &one->plan,
                      .scratch = one->plan.scratch_bytes ? one->buffers[one->shape.array_count].data : NULL,
                      .begin = begin,
                      .end = end,
                      .index = index};
    for (size_t i = 0; i < one->shape.array_count; i++)
        piece.array[i] = one->buffers[i].data;
    return one->kernel->launch(&piece, &one->error);
}

/* The first run is exempt: it loads code, and the device does not run for all of that time. */
static bool note_launch(trial *one, double seconds, uint64_t length) {
    double launch_s = seconds / launches_in(one, length), limit_s = one->settings.watchdog_s;
    if (!one->runs)
        return true;
    one->longest_launch_s = fmax(one->longest_launch_s, launch_s);
    if (limit_s == 0 || launch_s <= limit_s)
        return true;
    one->cause = CAUSE_EMULATED_WATCHDOG;
    return gs_fail(&one->error, GS_CAUSE_WATCHDOG, "", 0, "a launch took %s, and the emulated watchdog allows %s",
                   label_seconds(launch_s).text, label_seconds(limit_s).text);
}

/* Waits between pieces, which is what lets a display have its turn. */
static bool run_pieces(trial *one, uint64_t length, uint64_t piece_length) {
    const station *place = one->station;
    for (uint64_t begin = 0, index = 0; begin < length; begin += piece_length, index++) {
        uint64_t end = gs_min(length, begin + piece_length);
        double started = clock_now();
        if (!queue_piece(one, begin, end, index) || !place->backend->wait(place->queue, &one->error) ||
            !note_launch(one, clock_now() - started, end - begin))
            return false;
    }
    return true;
}

static bool queue_eviction(trial *one) {
    station *place = one->station;
    return station_prepare_eviction(place, &one->error) &&
           place->backend->evict(place->queue, &place->eviction, place->eviction_bytes, &one->error);
}

bool trial_evict(trial *one) {
    station_enter(one->station, "evict", 3 * least_patience_s);
    return (queue_eviction(one) && one->station->backend->wait(one->station->queue, &one->error)) || trial_fail(one);
}

static bool timed_run(trial *one, uint64_t length, uint64_t piece_length, bool sample, double *seconds) {
    const station *place = one->station;
    bool host_clock = one->of.workload->counts_launches, whole = piece_length >= length;
    bool held = sample && whole && !host_clock;
    if (sample && !held && !trial_evict(one))
        return false;
    enter_launch(one);
    if ((held && !queue_eviction(one)) ||
        !place->backend->start_clock(place->queue, held ? fmin(2 * one->enqueue_s + 1e-4, 5e-3) : 0, &one->error))
        return trial_fail(one);
    double started = clock_now();
    if (!(whole ? queue_piece(one, 0, length, 0) : run_pieces(one, length, piece_length)))
        return trial_fail(one);
    double enqueue_s = clock_now() - started;
    if (!place->backend->stop_clock(place->queue, seconds, &one->error))
        return trial_fail(one);
    double host_s = clock_now() - started;
    place->progress->watchdog_deadline = 0;
    *seconds = host_clock ? host_s : *seconds;
    if (whole && !note_launch(one, *seconds, length))
        return trial_fail(one);
    one->enqueue_s = one->runs ? fmin(one->enqueue_s, enqueue_s) : enqueue_s;
    one->first_call_s = one->runs ? one->first_call_s : host_s;
    one->slowest_s = fmax(one->slowest_s, host_s);
    one->busy_s += *seconds;
    one->runs++;
    return true;
}

bool trial_run(trial *one, bool sample, double *seconds) {
    one->data.pieces = gs_divide_up(one->shape.length, one->piece_length);
    return timed_run(one, one->shape.length, one->piece_length, sample, seconds);
}

bool trial_run_overlapped(trial *one) {
    const station *place = one->station;
    uint64_t length = one->shape.length, element = gs_element_bytes(one->of.precision), granule = one->shape.granule;
    uint64_t piece_length = gs_divide_up(gs_divide_up(length, OVERLAPPED_PIECES), granule) * granule;
    enter_launch(one);
    for (uint64_t begin = 0, index = 0; begin < length; begin += piece_length, index++) {
        uint64_t end = gs_min(length, begin + piece_length);
        gs_strips rows = {begin * element, (end - begin) * element, length * element, one->shape.strips};
        if (!place->upload_ahead(place->queue, &one->buffers[0], one->data.array[0], &rows, &one->error))
            return (index || one->error.cause != GS_CAUSE_UNSUPPORTED) && trial_fail(one);
        if (!queue_piece(one, begin, end, index))
            return trial_fail(one);
    }
    return place->backend->wait(place->queue, &one->error) || trial_fail(one);
}

bool trial_run_checked(trial *one, bool sample, double *seconds, finding *result) {
    return trial_poison(one) && trial_run(one, sample, seconds) && trial_download(one) && trial_check(one, result);
}

static uint64_t round_piece(const trial *one, double wanted) {
    if (wanted >= (double)one->shape.length)
        return one->shape.length;
    uint64_t length = (uint64_t)wanted, wave = one->plan.granule;
    if (wave && length > wave)
        length = length / wave * wave;
    return length / one->shape.granule * one->shape.granule;
}

/* Grows a piece at most fourfold at a time, so that no trial launch passes the limit either. */
bool trial_size_pieces(trial *one) {
    uint64_t total = one->shape.length, granule = one->shape.granule;
    one->piece_length = total;
    if (one->settings.slice_s == 0)
        return true;
    uint64_t length = gs_min(total, gs_divide_up(gs_divide_up(total, MAX_PIECES), granule) * granule);
    double seconds = 0, target_s = 0;
    if (!one->runs && !timed_run(one, length, length, false, &seconds))
        return false;
    while (length < total) {
        /* The faster of two, so that one hiccup does not leave the pieces tiny. */
        double again_s = 0;
        if (!timed_run(one, length, length, false, &seconds) || !timed_run(one, length, length, false, &again_s))
            return false;
        seconds = fmin(seconds, again_s);
        /* Where even the smallest piece is too long, a device that it leaves idle can still take more at no cost. */
        target_s = target_s > 0 ? target_s : fmax(slice_fill * one->settings.slice_s, 1.25 * seconds);
        uint64_t longer = round_piece(one, (double)length * fmin(4, target_s / fmax(seconds, 1e-9)));
        if (longer <= length + length / 8 && longer < total)
            break;
        length = longer;
    }
    one->piece_length = length;
    return true;
}
