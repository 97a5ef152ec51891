/* A whole backend in one file, to copy and fill in. Its "device" is one host thread with memory of its own, and it has
 * one kernel. The comments name the calls that a HIP backend would make in each place.
 *
 *     cc -O2 -shared -fPIC -I PREFIX/include example.c -o example.so
 *     gpusweep run multiply --backend ./example.so --variant naive --suite quick */
#include <stdlib.h>
#include <time.h>

#include <gpusweep/backend.h>

struct gs_queue { /* a hipStream_t and two hipEvent_t */
    struct timespec started;
};

/* ---- The kernel. A launch covers [begin, end) only, since the harness may cut a run into short pieces. ---- */

static bool launch_multiply(const gs_piece *piece, gs_error *error) {
    (void)error;
    void *const *array = piece->array;
    if (piece->problem->precision == GS_F64) {
        const double *a = array[GS_MULTIPLY_A], *b = array[GS_MULTIPLY_B];
        double *c = array[GS_MULTIPLY_C];
        for (uint64_t i = piece->begin; i < piece->end; i++)
            c[i] = a[i] * b[i];
    } else {
        const float *a = array[GS_MULTIPLY_A], *b = array[GS_MULTIPLY_B];
        float *c = array[GS_MULTIPLY_C];
        for (uint64_t i = piece->begin; i < piece->end; i++)
            c[i] = a[i] * b[i];
    }
    return true;
}

/* What the table lacks is recorded as unsupported. */
static const gs_kernel *find(const gs_problem *problem) {
    static const gs_kernel kernels[] = {{.workload = "multiply", .variant = "naive", .launch = launch_multiply}, {0}};
    return gs_find_in((const gs_kernel *const[]){kernels, NULL}, problem);
}

/* ---- The device ---- */

static bool count_devices(uint32_t *count, gs_error *error) { /* hipGetDeviceCount */
    (void)error;
    *count = 1;
    return true;
}

/* A card also gives its name, UUID and memory; for the host, the harness knows them. */
static bool describe(uint32_t index, gs_device *device, gs_error *error) { /* hipGetDeviceProperties */
    (void)index, (void)error;
    device->kind = GS_DEVICE_CPU;
    device->watchdog = GS_WATCHDOG_ABSENT;
    device->fp64 = true;
    device->compute_units = 1;
    device->resident_threads = 1;
    (void)snprintf(device->build, sizeof device->build, "cc %s", __VERSION__);
    return true;
}

static bool open_queue(uint32_t index, gs_queue **queue, gs_error *error) { /* hipSetDevice, hipStreamCreate */
    (void)index;
    *queue = calloc(1, sizeof **queue);
    return *queue || gs_fail(error, GS_CAUSE_HOST_MEMORY, "calloc", 0, "out of memory");
}

static void close_queue(gs_queue *queue) {
    free(queue);
}

/* ---- Memory. The harness fills the guard zones, and reads them back to catch a write outside the data. ---- */

static bool allocate(gs_queue *queue, uint64_t bytes, void *mirror, gs_buffer *buffer, gs_error *error) {
    (void)queue, (void)mirror;
    char *whole = malloc(GS_GUARD_BYTES + bytes + GS_GUARD_BYTES); /* hipMalloc */
    if (!whole)
        return gs_fail(error, GS_CAUSE_OUT_OF_MEMORY, "malloc", 0, "out of memory");
    *buffer = (gs_buffer){.whole = whole, .data = whole + GS_GUARD_BYTES};
    return true;
}

static bool release(gs_queue *queue, gs_buffer *buffer, gs_error *error) {
    (void)queue, (void)error;
    free(buffer->whole);
    return true;
}

static bool upload(gs_queue *queue, const gs_buffer *buffer, uint64_t offset, const void *host, uint64_t bytes,
                   gs_error *error) {
    (void)queue, (void)error;
    memcpy((char *)buffer->whole + offset, host, bytes); /* hipMemcpy */
    return true;
}

static bool download(gs_queue *queue, const gs_buffer *buffer, uint64_t offset, void *host, uint64_t bytes,
                     gs_error *error) {
    (void)queue, (void)error;
    memcpy(host, (const char *)buffer->whole + offset, bytes);
    return true;
}

/* ---- Timing ---- */

/* Without this, small inputs would be timed from the cache. */
static bool evict(gs_queue *queue, const gs_buffer *buffer, uint64_t bytes, gs_error *error) {
    (void)queue, (void)error;
    const volatile char *data = buffer->data;
    for (uint64_t line = 0; line < bytes; line += 64)
        (void)data[line];
    return true;
}

/* A card runs a kernel that spins for `hold_s`, and then hipEventRecord. Here nothing queues, so nothing is held. */
static bool start_clock(gs_queue *queue, double hold_s, gs_error *error) {
    (void)hold_s;
    return clock_gettime(CLOCK_MONOTONIC, &queue->started) == 0 ||
           gs_fail(error, GS_CAUSE_UNKNOWN, "clock_gettime", 0, "there is no clock");
}

static bool stop_clock(gs_queue *queue, double *seconds, gs_error *error) { /* hipEventElapsedTime */
    struct timespec before = queue->started;
    if (!start_clock(queue, 0, error))
        return false;
    *seconds = difftime(queue->started.tv_sec, before.tv_sec) + (double)(queue->started.tv_nsec - before.tv_nsec) / 1e9;
    return true;
}

static bool wait_for_queue(gs_queue *queue, gs_error *error) { /* hipStreamSynchronize */
    (void)queue, (void)error;
    return true;
}

static const gs_backend example = {
    .version = GS_BACKEND_VERSION,
    .name = "example",

    .count_devices = count_devices,
    .describe = describe,
    .open = open_queue,
    .close = close_queue,
    .find = find,

    .allocate = allocate,
    .upload = upload,
    .download = download,
    .release = release,

    .evict = evict,
    .wait = wait_for_queue,
    .start_clock = start_clock,
    .stop_clock = stop_clock,
};

const gs_backend *gpusweep_backend(void) {
    return &example;
}
