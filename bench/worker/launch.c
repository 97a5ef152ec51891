/* Launching a job's kernel: the clock, slices and the emulated watchdog. */
#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "worker/job.h"

enum { OVERLAPPED_PIECES = 8 };

static const double least_patience_s = 20;
static const double library_loading_s = 240; /* cuBLAS may compile itself for a card that is newer than it */
static const double slowest_rate = 5e7;      /* units of work a second */
static const double slice_fill = 0.75;       /* of the limit, leaving room for noise */
static const double tolerable_run_s = 0.5;   /* in pieces that are too small to fill the device */

static double launches_in(const job_state *job, uint64_t length) {
    return job->spec.workload->counts_launches ? (double)length : 1;
}

/* Tells the supervisor how long a run may take before it counts as a hang. */
static void enter_launch(const job_state *job, worker_phase phase) {
    const bool first = job->runs.count == 0;
    const double known_s = first ? job->settings.expected_s : job->runs.slowest_s;
    double patience_s = job->layout.shape.work / slowest_rate + launches_in(job, job->layout.shape.length) * 1e-2;
    if (known_s > 0 && job->settings.slice_s == 0)
        patience_s = fmin(100 * known_s, patience_s + 10 * known_s);
    if (first && job->spec.role == ROLE_LIBRARY)
        patience_s += library_loading_s;
    device_enter(job->device, phase, least_patience_s + patience_s);
}

static bool queue_piece(job_state *job, uint64_t begin, uint64_t end, uint64_t index) {
    progress *page = job->device->progress;
    FORMAT(page->launch, "%s %s on the %s data, [%" PRIu64 ", %" PRIu64 ") of %" PRIu64, job->spec.workload->name,
           job->spec.variant, job->data.pass == GS_TIMED_DATA ? "timed" : "exact", begin, end,
           job->layout.shape.length);
    /* The supervisor ends a launch that runs far over, as a driver would. `note_launch` finds a smaller overrun. */
    page->watchdog_s = job->settings.watchdog_s;
    if (job->settings.watchdog_s > 0)
        page->watchdog_deadline =
            clock_now() + job->settings.watchdog_s * launches_in(job, end - begin) + (job->runs.count ? 0.5 : 5);
    gs_piece piece = {.queue = job->device->queue,
                      .problem = &job->kernel.problem,
                      .plan = &job->kernel.plan,
                      .scratch =
                          job->kernel.plan.scratch_bytes ? array_on_device(&job->arrays[job->layout.count]) : NULL,
                      .begin = begin,
                      .end = end,
                      .index = index};
    for (size_t i = 0; i < job->layout.count; i++)
        piece.array[i] = array_on_device(&job->arrays[i]);
    return job->kernel.launch(&piece, &job->error);
}

/* The first run is exempt: it loads code, and the device does not run for all of that time. */
static bool note_launch(job_state *job, double seconds, uint64_t length) {
    double launch_s = seconds / launches_in(job, length), limit_s = job->settings.watchdog_s;
    if (!job->runs.count)
        return true;
    job->runs.longest_launch_s = fmax(job->runs.longest_launch_s, launch_s);
    if (limit_s == 0 || launch_s <= limit_s)
        return true;
    gs_fail(&job->error, GS_CAUSE_WATCHDOG, "", 0, "a launch took %s, and the emulated watchdog allows %s",
            label_seconds(launch_s).text, label_seconds(limit_s).text);
    return job_fail_as(job, CAUSE_EMULATED_WATCHDOG);
}

/* Waits between pieces, which is what lets a display have its turn. */
static bool run_pieces(job_state *job, uint64_t length, uint64_t piece_length) {
    const worker_device *device = job->device;
    for (uint64_t begin = 0, index = 0; begin < length; begin += piece_length, index++) {
        uint64_t end = gs_min(length, begin + piece_length);
        double started = clock_now();
        if (!queue_piece(job, begin, end, index) || !device->backend->wait(device->queue, &job->error) ||
            !note_launch(job, clock_now() - started, end - begin))
            return false;
    }
    return true;
}

static bool queue_eviction(job_state *job) {
    worker_device *device = job->device;
    if (job->settings.warm)
        return true;
    return device_prepare_eviction(device, &job->error) &&
           device->backend->evict(device->queue, &device->eviction.handle, device->eviction_bytes, &job->error);
}

bool job_evict(job_state *job) {
    device_enter(job->device, PHASE_EVICT, 3 * least_patience_s);
    return job_did(job, queue_eviction(job) && job->device->backend->wait(job->device->queue, &job->error));
}

static void note_run(run_history *runs, double enqueue_s, double host_s, double seconds) {
    if (runs->count == 0) {
        runs->enqueue_s = enqueue_s;
        runs->first_call_s = host_s;
    }
    runs->enqueue_s = fmin(runs->enqueue_s, enqueue_s);
    runs->slowest_s = fmax(runs->slowest_s, host_s);
    runs->busy_s += seconds;
    runs->count++;
}

static bool timed_run(job_state *job, uint64_t length, uint64_t piece_length, launch_kind kind, double *seconds) {
    const worker_device *device = job->device;
    const bool host_clock = job->spec.workload->counts_launches, whole = piece_length >= length;
    /* The device is kept busy while such a run is queued, so that the launch's latency stays out of its time. */
    const bool queued_ahead = kind == LAUNCH_SAMPLE && whole && !host_clock;
    if (kind == LAUNCH_SAMPLE && !queued_ahead && !job_evict(job))
        return false;
    enter_launch(job, kind == LAUNCH_UNTIMED ? PHASE_WARM_UP : PHASE_SAMPLE);
    if (queued_ahead && !queue_eviction(job))
        return job_fail(job);
    const double hold_s = queued_ahead ? fmin(2 * job->runs.enqueue_s + 1e-4, 5e-3) : 0;
    if (!device->backend->start_clock(device->queue, hold_s, &job->error))
        return job_fail(job);

    const double started = clock_now();
    const bool queued = whole ? queue_piece(job, 0, length, 0) : run_pieces(job, length, piece_length);
    const double enqueue_s = clock_now() - started;
    if (!queued || !device->backend->stop_clock(device->queue, seconds, &job->error))
        return job_fail(job);
    const double host_s = clock_now() - started;
    device->progress->watchdog_deadline = 0;
    if (job->spec.kernel && job->spec.kernel->identity.host && !job_end_host_function(job))
        return false;
    if (host_clock)
        *seconds = host_s;
    if (whole && !note_launch(job, *seconds, length))
        return false;
    note_run(&job->runs, enqueue_s, host_s, *seconds);
    return true;
}

bool job_run(job_state *job, launch_kind kind, double *seconds) {
    job->data.pieces = gs_divide_up(job->layout.shape.length, job->runs.piece_length);
    return timed_run(job, job->layout.shape.length, job->runs.piece_length, kind, seconds);
}

bool job_call(job_state *job) {
    enter_launch(job, PHASE_SAMPLE);
    return job_did(job, run_pieces(job, job->layout.shape.length, job->runs.piece_length));
}

/* The shortest length that makes at most this many pieces. */
static uint64_t piece_for(const job_state *job, uint64_t pieces) {
    const gs_shape *shape = &job->layout.shape;
    return gs_min(shape->length, gs_divide_up(gs_divide_up(shape->length, pieces), shape->granule) * shape->granule);
}

bool job_run_overlapped(job_state *job) {
    const worker_device *device = job->device;
    uint64_t length = job->layout.shape.length, element = job->arrays[0].shape.element_bytes;
    uint64_t piece_length = piece_for(job, OVERLAPPED_PIECES);
    const gs_buffer moved = {job->arrays[0].buffer.handle.whole, array_on_device(&job->arrays[0])};
    enter_launch(job, PHASE_SAMPLE);
    for (uint64_t begin = 0, index = 0; begin < length; begin += piece_length, index++) {
        uint64_t end = gs_min(length, begin + piece_length);
        gs_strips rows = {begin * element, (end - begin) * element, length * element, job->layout.shape.strips};
        if (!device->upload_ahead(device->queue, &moved, job->host[0], &rows, &job->error)) {
            const bool declined = index == 0 && job->error.cause == GS_CAUSE_UNSUPPORTED;
            return declined ? false : job_fail(job);
        }
        if (!queue_piece(job, begin, end, index))
            return job_fail(job);
    }
    return job_did(job, device->backend->wait(device->queue, &job->error));
}

static uint64_t round_piece(const job_state *job, double wanted) {
    if (wanted >= (double)job->layout.shape.length)
        return job->layout.shape.length;
    uint64_t length = (uint64_t)wanted, wave = job->kernel.plan.granule;
    if (wave && length > wave)
        length = length / wave * wave;
    return length / job->layout.shape.granule * job->layout.shape.granule;
}

/* The length to try after a piece that took `seconds`, or the same length if it is to stay. */
static uint64_t next_piece(const job_state *job, uint64_t length, double seconds, double target_s) {
    const gs_shape *shape = &job->layout.shape;
    const uint64_t wave = gs_min(job->kernel.plan.granule, shape->length);
    const uint64_t longer = round_piece(job, (double)length * fmin(4, target_s / fmax(seconds, 1e-9)));
    if (longer > length + length / 8 || longer == shape->length)
        return longer;
    /* Time need not be in proportion to length. A piece that leaves part of the device idle can take as long as one
     * that fills it, and thousands of them would take hours. It grows by a quarter until its time is seen to rise. */
    const double whole_run_s = seconds * (double)shape->length / (double)length;
    if (length >= wave || seconds > target_s || whole_run_s < tolerable_run_s)
        return length;
    return round_piece(job, (double)gs_min(wave, length + length / 4 + shape->granule - 1));
}

/* Grows a piece at most fourfold at a time, so that no probing launch passes the limit either. */
bool job_size_pieces(job_state *job) {
    uint64_t total = job->layout.shape.length;
    job->runs.piece_length = total;
    if (job->settings.slice_s == 0)
        return true;
    uint64_t length = piece_for(job, GS_MAX_PIECES);
    double seconds = 0, least_s = INFINITY;
    if (!job->runs.count && !timed_run(job, length, length, LAUNCH_UNTIMED, &seconds))
        return false;
    while (length < total) {
        /* The faster of two, so that one hiccup does not leave the pieces tiny. */
        double again_s = 0;
        if (!timed_run(job, length, length, LAUNCH_UNTIMED, &seconds) ||
            !timed_run(job, length, length, LAUNCH_UNTIMED, &again_s))
            return false;
        seconds = fmin(seconds, again_s);
        /* Where even the smallest piece is too long, a device that it leaves idle can still take more at no cost.
         * That goes by the least time so far, since a delay in the first piece must not excuse long ones. */
        least_s = fmin(least_s, seconds);
        const double target_s = fmax(slice_fill * job->settings.slice_s, 1.25 * least_s);
        const uint64_t longer = next_piece(job, length, seconds, target_s);
        if (longer == length)
            break;
        length = longer;
    }
    job->runs.piece_length = length;
    return true;
}
