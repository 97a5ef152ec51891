#include "worker/trial.h"

#include "base/clock.h"
#include "base/host.h"
#include "worker/user_variant.h"
#include "workloads/data.h"

/* A kernel that reads past an input meets NaN, which spoils its result. Outputs get another pattern, or that NaN could
 * be written past them unseen. */
enum { INPUT_GUARD = 0xFF, OUTPUT_GUARD = 0xA5 };

static const double compile_patience_s = 300;

void trial_make(trial *one, station *place, staging *host, const bench_case *of, const settings *how) {
    *one = (trial){.station = place, .staging = host, .settings = *how, .of = *of, .shape = of->workload->shape(of)};
    one->problem = (gs_problem){.workload = of->workload->name,
                                .variant = one->of.variant,
                                .precision = of->precision,
                                .portable = how->portable};
    memcpy(one->problem.size, of->size, sizeof of->size);
    one->data = (dataset){.of = &one->of, .inputs = place->inputs};
    place->progress->launch[0] = '\0';
    place->progress->bytes_asked = (double)case_bytes(of);
}

bool trial_fail(trial *one) {
    if (one->failed)
        return false;
    const progress *page = one->station->progress;
    one->failed = true;
    if (one->cause == CAUSE_UNDECIDED)
        one->cause = cause_of_backend(one->error.cause);
    one->evidence = (case_error){.code = one->error.code,
                                 .elapsed_s = clock_now() - page->phase_started,
                                 .bytes_asked = page->bytes_asked,
                                 .bytes_free = page->bytes_free};
    FORMAT(one->evidence.phase, "%s", page->phase);
    FORMAT(one->evidence.launch, "%s", page->launch);
    FORMAT(one->evidence.call, "%s", one->error.call);
    FORMAT(one->evidence.message, "%s", one->error.message);
    return false;
}

void trial_report_error(const trial *one, record *result) {
    result->error = one->evidence;
    diagnose(result, one->cause);
}

static void enter(const trial *one, const char *phase) {
    station_enter(one->station, phase, 30 + one->station->progress->bytes_asked / 1e7);
}

static bool refuse(trial *one, cause reason, const char *message) {
    one->cause = reason;
    gs_fail(&one->error, GS_CAUSE_UNKNOWN, "", 0, "%s", message);
    return trial_fail(one);
}

static bool prepare(trial *one) {
    station *place = one->station;
    station_enter(place, "prepare", compile_patience_s);
    one->kernel = case_is_users(&one->of) ? &user_variant : place->backend->find(&one->problem);
    if (!one->kernel)
        return refuse(one, CAUSE_UNSUPPORTED, "the backend has no such workload or variant");
    if (one->of.precision == GS_F64 && !place->device.fp64)
        return refuse(one, CAUSE_UNSUPPORTED, "the device has no fp64");
    if (one->settings.protect_display && one->shape.least_piece_s > 2)
        return refuse(one, CAUSE_WATCHDOG_AVOIDED, "the smallest slice of this case could outlast the card's watchdog");
    double started = clock_now();
    one->plan = (gs_plan){0};
    char log[GS_LOG_BYTES]; /* the supervisor has shown it before the first case */
    if (one->kernel == &user_variant
            ? !user_prepare(place, &one->of, &one->plan, log, &one->error)
            : one->kernel->prepare && !one->kernel->prepare(place->queue, &one->problem, &one->plan, &one->error))
        return trial_fail(one);
    one->compile_s = clock_now() - started;
    return true;
}

static bool refuse_size(trial *one, cause reason, uint64_t bytes, uint64_t limit) {
    char message[128];
    FORMAT(message, "the case needs %s, and the limit is %s", label_bytes((double)bytes).text,
           label_bytes((double)limit).text);
    return refuse(one, reason, message);
}

static bool allocate_buffers(trial *one, uint64_t total) {
    const station *place = one->station;
    for (size_t i = 0; i < one->buffer_count; i++) {
        gs_buffer buffer = {0};
        uint64_t bytes = one->arrays[i].bytes;
        if (place->backend->allocate(place->queue, bytes,
                                     place->device.uses_mirror ? one->staging->slots[i].start : NULL, &buffer,
                                     &one->error)) {
            one->buffers[i] = buffer;
            continue;
        }
        /* Drivers give the two causes either code; the sizes tell them apart. */
        if (one->error.cause == GS_CAUSE_OUT_OF_MEMORY || one->error.cause == GS_CAUSE_LARGEST_ALLOCATION) {
            bool fits = total <= (place->progress->bytes_free > 0 ? (uint64_t)place->progress->bytes_free
                                                                  : place->device.memory_bytes);
            one->cause = fits && with_guards(bytes) > place->device.largest_allocation ? CAUSE_LARGEST_ALLOCATION
                                                                                       : CAUSE_DEVICE_MEMORY;
            APPEND(one->error.message, " (a buffer of %s, of %s in all; the largest allowed is %s)",
                   label_bytes((double)bytes).text, label_bytes((double)total).text,
                   label_bytes((double)place->device.largest_allocation).text);
        }
        return trial_fail(one);
    }
    /* A driver that overcommits would page to the host, and the case would measure the bus. */
    return total <= place->device.memory_bytes || place->device.uses_mirror ||
           refuse_size(one, CAUSE_DEVICE_MEMORY, total, place->device.memory_bytes);
}

bool trial_attach(trial *one) {
    station *place = one->station;
    uint64_t free_bytes = station_free_memory(place), limit = one->settings.memory_limit;
    place->progress->bytes_free =
        (double)(free_bytes || !place->device.uses_mirror ? free_bytes : host_memory_available());
    if (!prepare(one))
        return false;
    one->buffer_count = one->shape.array_count;
    memcpy(one->arrays, one->shape.arrays, sizeof one->shape.arrays);
    if (one->plan.scratch_bytes)
        one->arrays[one->buffer_count++] = (array_shape){one->plan.scratch_bytes, POISON_NAN};
    uint64_t total = case_bytes(&one->of) + one->plan.scratch_bytes;
    place->progress->bytes_asked = (double)total;
    enter(one, "allocate");
    if (limit && total > limit) {
        place->progress->bytes_free = (double)limit;
        return refuse_size(one, CAUSE_MEMORY_LIMIT, total, limit);
    }
    /* The device goes first where it can, so that a size far too large fails before any host memory is pinned. */
    if (!place->device.uses_mirror && !allocate_buffers(one, total))
        return false;
    if (!staging_reserve(one->staging, one->arrays, one->buffer_count, &one->error))
        return trial_fail(one);
    for (size_t i = 0; i < one->shape.array_count; i++)
        one->data.array[i] = one->staging->slots[i].start + GS_GUARD_BYTES;
    return !place->device.uses_mirror || allocate_buffers(one, total);
}

bool trial_detach(trial *one) {
    const station *place = one->station;
    bool released = true;
    enter(one, "free");
    for (size_t i = 0; i < one->buffer_count; i++) {
        gs_error error = {0};
        if (one->buffers[i].whole && !place->backend->release(place->queue, &one->buffers[i], &error)) {
            error.poisoned |= one->error.poisoned;
            one->error = error;
            released = trial_fail(one);
        }
        one->buffers[i] = (gs_buffer){0};
    }
    return released;
}

static unsigned char guard_of(const trial *one, size_t i) {
    return one->arrays[i].poison ? OUTPUT_GUARD : INPUT_GUARD;
}

static bool send(trial *one, size_t i) {
    const station *place = one->station;
    unsigned char *start = one->staging->slots[i].start;
    uint64_t bytes = one->arrays[i].bytes;
    memset(start, guard_of(one, i), GS_GUARD_BYTES);
    memset(start + GS_GUARD_BYTES + bytes, guard_of(one, i), GS_GUARD_BYTES);
    return place->backend->upload(place->queue, &one->buffers[i], 0, start, with_guards(bytes), &one->error) ||
           trial_fail(one);
}

bool trial_upload(trial *one) {
    enter(one, "upload");
    for (size_t i = 0; i < one->buffer_count; i++)
        if (!one->arrays[i].poison && !send(one, i))
            return false;
    return true;
}

bool trial_displace_input(trial *one) {
    const station *place = one->station;
    const char *shifted = (const char *)one->data.array[0] + gs_element_bytes(one->of.precision);
    enter(one, "upload");
    return place->backend->upload(place->queue, &one->buffers[0], GS_GUARD_BYTES, shifted, one->arrays[0].bytes,
                                  &one->error) ||
           trial_fail(one);
}

bool trial_load(trial *one, int pass) {
    const workload *kind = one->of.workload;
    station_enter(one->station, "reference", 120 + one->station->progress->bytes_asked / 1e6);
    one->data.pass = pass;
    one->coverage = kind->fill(&one->data);
    one->reference = kind->reference ? staging_reference(one->staging, &one->data) : NULL;
    if (kind->reference && !one->reference)
        return refuse(one, CAUSE_HOST_MEMORY, "no memory for the reference");
    bool loaded = trial_upload(one) && trial_size_pieces(one);
    one->longest_launch_s = 0;
    return loaded;
}

bool trial_poison(trial *one) {
    enter(one, "upload");
    for (size_t i = 0; i < one->buffer_count; i++) {
        if (!one->arrays[i].poison)
            continue;
        bytes_set(one->staging->slots[i].start + GS_GUARD_BYTES, one->arrays[i].poison, one->arrays[i].bytes);
        if (!send(one, i))
            return false;
    }
    return true;
}

bool trial_download(trial *one) {
    const station *place = one->station;
    enter(one, "download");
    for (size_t i = 0; i < one->shape.array_count; i++)
        if (one->arrays[i].poison && !place->backend->download(place->queue, &one->buffers[i], GS_GUARD_BYTES,
                                                               one->data.array[i], one->arrays[i].bytes, &one->error))
            return trial_fail(one);
    return true;
}

static bool check_guard(trial *one, size_t i, bool after, finding *result) {
    const station *place = one->station;
    unsigned char zone[GS_GUARD_BYTES];
    if (!place->backend->download(place->queue, &one->buffers[i], after ? GS_GUARD_BYTES + one->arrays[i].bytes : 0,
                                  zone, sizeof zone, &one->error))
        return trial_fail(one);
    if (zone[0] == guard_of(one, i) && memcmp(zone, zone + 1, sizeof zone - 1) == 0)
        return true;
    int at = 0;
    while (zone[at] == guard_of(one, i))
        at++;
    finding_add(result, FLAW_GUARD, i, 0, after ? at : at - GS_GUARD_BYTES);
    return true;
}

bool trial_check(trial *one, finding *result) {
    *result = (finding){0};
    enter(one, "check");
    for (size_t i = 0; i < one->buffer_count; i++)
        if (!check_guard(one, i, false, result) || !check_guard(one, i, true, result))
            return false;
    one->of.workload->check(&one->data, one->reference, result);
    return true;
}
