/* Preparing a job's kernel and its buffers, and noting what went wrong. */
#include "worker/job.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/host.h"

void job_init(job_state *job, worker_device *device, staging *host, data_set *set, const bench_case *spec,
              const case_settings *settings) {
    *job = (job_state){.device = device,
                       .staging = host,
                       .set = set,
                       .settings = *settings,
                       .spec = *spec,
                       .layout = case_layout_of(spec),
                       .variety = variety_of(spec, device->inputs),
                       .outputs.seed = spec->seed};
    job->data = case_view(&job->spec, device->inputs);
    job->data.array = job->host;
    job->data.shape = &job->layout.shape;
    job->data.pieces = 1;
    device->progress->launch[0] = '\0';
    device->progress->bytes_asked = (double)spec->bytes;
}

bool job_fail(job_state *job) {
    return job_fail_as(job, cause_of_backend(job->error.cause));
}

bool job_fail_as(job_state *job, cause reason) {
    if (job->failure.failed)
        return false;
    job->failure.failed = true;
    job->failure.cause = reason;
    job->failure.evidence = progress_evidence(job->device->progress);
    job->failure.evidence.code = job->error.code;
    FORMAT(job->failure.evidence.call, "%s", job->error.call);
    FORMAT(job->failure.evidence.message, "%s", job->error.message);
    return false;
}

bool job_report_error(const job_state *job, record *result) {
    result->error = job->failure.evidence;
    struct rlimit space = {.rlim_cur = RLIM_INFINITY};
    (void)getrlimit(RLIMIT_AS, &space);
    bool limited = space.rlim_cur != RLIM_INFINITY && !strstr(result->error.message, "ulimit");
    if (job->failure.cause == CAUSE_HOST_MEMORY && limited)
        APPEND(result->error.message, ", under `ulimit -v %llu`", (unsigned long long)space.rlim_cur / 1024);
    diagnose(result, job->failure.cause);
    return false;
}

void job_enter(const job_state *job, worker_phase phase) {
    device_enter(job->device, phase, 30 + job->device->progress->bytes_asked / 1e7);
}

bool job_refuse(job_state *job, cause reason, const char *message) {
    gs_fail(&job->error, GS_CAUSE_UNKNOWN, "", 0, "%s", message);
    return job_fail_as(job, reason);
}

static bool prepare(job_state *job) {
    char log[GS_LOG_BYTES]; /* the supervisor has shown it before the first case */
    const double started = clock_now();
    if (!kernel_prepare(job->device, &job->spec, &job->settings, &job->kernel, log, &job->error))
        return job_fail(job);
    job->compile_s = clock_now() - started;
    if (job->settings.protect_display && job->layout.shape.least_piece_s > 2)
        return job_refuse(job, CAUSE_WATCHDOG_AVOIDED,
                          "the smallest slice of this case could outlast the card's watchdog");
    return true;
}

static bool refuse_size(job_state *job, cause reason, uint64_t bytes, uint64_t limit) {
    char message[128];
    FORMAT(message, "the case needs %s, and the limit is %s, which is %s less", label_bytes((double)bytes).text,
           label_bytes((double)limit).text, label_bytes((double)bytes - (double)limit).text);
    return job_refuse(job, reason, message);
}

/* Drivers give a full card and too large a buffer either code, so the sizes tell them apart. */
static bool fail_to_allocate(job_state *job, uint64_t bytes, uint64_t total) {
    const gs_device *about = &job->device->about;
    if (job->error.cause != GS_CAUSE_OUT_OF_MEMORY && job->error.cause != GS_CAUSE_LARGEST_ALLOCATION)
        return job_fail(job);
    const double bytes_free = job->device->progress->bytes_free;
    const bool fits = total <= (bytes_free > 0 ? (uint64_t)bytes_free : about->memory_bytes);
    APPEND(job->error.message, " (a buffer of %s, of %s in all; the largest allowed is %s)",
           label_bytes((double)bytes).text, label_bytes((double)total).text,
           label_bytes((double)about->largest_allocation).text);
    const bool too_large = fits && with_guards(bytes) > about->largest_allocation;
    return job_fail_as(job, too_large ? CAUSE_LARGEST_ALLOCATION : CAUSE_DEVICE_MEMORY);
}

static bool allocate_buffers(job_state *job, uint64_t total) {
    const worker_device *device = job->device;
    for (size_t i = 0; i < job->array_count; i++) {
        const uint64_t bytes = job->arrays[i].shape.bytes + job_slack(job);
        if (!buffer_allocate(device, bytes, job->staging->slots[i].start, &job->arrays[i].buffer, &job->error))
            return fail_to_allocate(job, bytes, total);
    }
    /* A driver that overcommits would page to the host, and the case would measure the bus. */
    if (total > device->about.memory_bytes && device->memory != MEMORY_HOST)
        return refuse_size(job, CAUSE_DEVICE_MEMORY, total, device->about.memory_bytes);
    return true;
}

static bool reserve_staging(job_state *job, uint64_t total) {
    const worker_device *device = job->device;
    uint64_t bytes[MAX_BUFFERS] = {0};
    for (size_t i = 0; i < job->array_count; i++) {
        /* Scratch memory that the device poisons by itself needs no copy on the host. */
        if (i < job->layout.count || !device->checker)
            bytes[i] = job_host_bytes(job, i);
        if (device->memory == MEMORY_HOST)
            bytes[i] += job_slack(job);
    }
    const uint64_t shared = device->memory == MEMORY_SHARED ? total : 0;
    if (!staging_reserve(job->staging, bytes, job->array_count, shared, &job->error))
        return job_fail(job);
    for (size_t i = 0; i < job->array_count; i++)
        job->host[i] = job->staging->slots[i].start + GS_GUARD_BYTES;
    return true;
}

bool job_attach(job_state *job) {
    worker_device *device = job->device;
    job_enter(job, PHASE_FREE);
    if (!case_same_data(&job->staging->resident_case, &job->spec))
        staging_drop_resident(job->staging);
    job->staging->resident_case = job->spec;
    uint64_t bytes_free = device_free_memory(device);
    if (!bytes_free && device->memory == MEMORY_HOST)
        bytes_free = host_memory_available();
    device->progress->bytes_free = (double)bytes_free;
    if (job->settings.spread && !spread_begin(job))
        return false;
    if (!prepare(job))
        return false;

    const array_shape scratch = {
        .name = "scratch", .bytes = job->kernel.plan.scratch_bytes, .role = GS_SCRATCH, .poison = GS_POISON_NAN};
    job->array_count = job->layout.count + (scratch.bytes > 0);
    for (size_t i = 0; i < job->array_count; i++) {
        job->arrays[i].shape = i < job->layout.count ? job->layout.arrays[i] : scratch;
        job->arrays[i].shift = 0;
    }
    const uint64_t total = job->spec.bytes + scratch.bytes, limit = job->settings.memory_limit;
    device->progress->bytes_asked = (double)total;
    job_enter(job, PHASE_ALLOCATE);
    if (limit && total > limit) {
        device->progress->bytes_free = (double)limit;
        return refuse_size(job, CAUSE_MEMORY_LIMIT, total, limit);
    }
    /* A card with memory of its own goes first, so that a size far too large fails before any host memory is pinned.
     * One that shares the host's goes last, since its driver may take more than the system can spare. */
    if (device->memory == MEMORY_OWN)
        return allocate_buffers(job, total) && reserve_staging(job, total);
    return reserve_staging(job, total) && allocate_buffers(job, total);
}

bool job_detach(job_state *job) {
    bool released = true;
    job_enter(job, PHASE_FREE);
    for (size_t i = 0; i < job->array_count; i++) {
        gs_error error = {0};
        if (buffer_release(job->device, &job->arrays[i].buffer, &error))
            continue;
        error.poisoned |= job->error.poisoned;
        job->error = error;
        released = job_fail(job);
    }
    return released;
}

bool job_finish(job_state *job) {
    for (size_t i = 0; i < job->layout.count; i++) {
        free(job->outputs.anchor_outputs[i]);
        free(job->other.anchor_outputs[i]);
        host_memory_release(NULL, &job->arrays[i].initial);
    }
    free(job->spread.reference);
    return job_detach(job);
}
