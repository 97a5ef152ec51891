/* The host's processors as a device. It computes in the harness's own memory, and a launch returns when it is done. */
#include <cblas.h>
#include <omp.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "gpusweep/backend.h"

struct gs_queue {
    struct timespec started;
    uint64_t sink; /* keeps `evict`'s reads from being optimised away */
};

extern const gs_kernel *const kernels_portable_f32[], *const kernels_portable_f64[];
#ifdef __x86_64__
extern const gs_kernel *const kernels_avx2_f32[], *const kernels_avx2_f64[];
extern const gs_kernel *const kernels_avx512_f32[], *const kernels_avx512_f64[];
#define SUPPORTS(feature) __builtin_cpu_supports(feature)
#else
#define SUPPORTS(feature) false
#endif

static const gs_kernel *find(const gs_problem *problem) {
    bool f64 = problem->precision == GS_F64;
#ifdef __x86_64__
    if (!problem->portable && SUPPORTS("avx512f"))
        return gs_find_in(f64 ? kernels_avx512_f64 : kernels_avx512_f32, problem);
    if (!problem->portable && SUPPORTS("avx2") && SUPPORTS("fma"))
        return gs_find_in(f64 ? kernels_avx2_f64 : kernels_avx2_f32, problem);
#endif
    return gs_find_in(f64 ? kernels_portable_f64 : kernels_portable_f32, problem);
}

static bool count_devices(uint32_t *count, gs_error *error) {
    (void)error;
    *count = 1;
    return true;
}

/* OpenBLAS falls back to an old kernel on a processor that is newer than itself. */
static const char *better_blas_core(const char *core) {
    static const char *const before_avx2[] = {"Prescott", "Core2",   "Penryn",    "Dunnington", "Nehalem",    "Atom",
                                              "Katmai",   "Opteron", "Barcelona", "Unknown",    "Sandybridge"};
    for (size_t i = 0; i < sizeof before_avx2 / sizeof *before_avx2; i++)
        if (strcasecmp(core, before_avx2[i]) == 0 && SUPPORTS("avx2"))
            return SUPPORTS("avx512vl") ? "SkylakeX" : "Haswell";
    return strcasecmp(core, "Haswell") == 0 && SUPPORTS("avx512vl") ? "SkylakeX" : NULL;
}

/* The harness supplies the host's name and memory. */
static bool describe(uint32_t index, gs_device *device, gs_error *error) {
    (void)index, (void)error;
    const char *core = openblas_get_corename(), *better = better_blas_core(core);
    device->kind = GS_DEVICE_CPU;
    device->watchdog = GS_WATCHDOG_ABSENT;
    device->fp64 = device->uses_mirror = true;
    device->compute_units = (uint32_t)omp_get_max_threads();
    device->resident_threads = device->compute_units;
    (void)snprintf(device->libraries, sizeof device->libraries, "%s; %s kernel on %d threads; OpenMP %d",
                   openblas_get_config(), core, openblas_get_num_threads(), _OPENMP);
    (void)snprintf(device->build, sizeof device->build, "%s", CPU_BUILD);
    if (better)
        (void)snprintf(device->warning, sizeof device->warning,
                       "OpenBLAS runs its %s kernel on a newer processor, which slows the CPU's library variants and "
                       "inflates speed-ups over them. Update OpenBLAS, or set OPENBLAS_CORETYPE=%s.",
                       core, better);
    return true;
}

static bool open_queue(uint32_t index, gs_queue **queue, gs_error *error) {
    (void)index;
    *queue = calloc(1, sizeof **queue);
    return *queue || gs_fail(error, GS_CAUSE_HOST_MEMORY, "calloc", 0, "out of memory");
}

static void close_queue(gs_queue *queue) {
    free(queue);
}

static bool allocate(gs_queue *queue, uint64_t bytes, void *mirror, gs_buffer *buffer, gs_error *error) {
    (void)queue, (void)bytes, (void)error;
    *buffer = (gs_buffer){mirror, (char *)mirror + GS_GUARD_BYTES};
    return true;
}

static bool release(gs_queue *queue, gs_buffer *buffer, gs_error *error) {
    (void)queue, (void)buffer, (void)error;
    return true;
}

static bool move(void *to, const void *from, uint64_t bytes) {
    if (to != from)
        memcpy(to, from, bytes);
    return true;
}

static bool upload(gs_queue *queue, const gs_buffer *buffer, uint64_t offset, const void *host, uint64_t bytes,
                   gs_error *error) {
    (void)queue, (void)error;
    return move((char *)buffer->whole + offset, host, bytes);
}

static bool download(gs_queue *queue, const gs_buffer *buffer, uint64_t offset, void *host, uint64_t bytes,
                     gs_error *error) {
    (void)queue, (void)error;
    return move(host, (char *)buffer->whole + offset, bytes);
}

static bool evict(gs_queue *queue, const gs_buffer *buffer, uint64_t bytes, gs_error *error) {
    (void)error;
    const unsigned char *data = buffer->data;
    uint64_t sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum)
    for (uint64_t line = 0; line < bytes; line += 64)
        sum += data[line];
    queue->sink = sum;
    return true;
}

static bool start_clock(gs_queue *queue, double hold_s, gs_error *error) {
    (void)hold_s, (void)error;
    clock_gettime(CLOCK_MONOTONIC, &queue->started);
    return true;
}

static bool stop_clock(gs_queue *queue, double *seconds, gs_error *error) {
    (void)error;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *seconds = (double)(now.tv_sec - queue->started.tv_sec) + (double)(now.tv_nsec - queue->started.tv_nsec) * 1e-9;
    return true;
}

static bool wait_queue(gs_queue *queue, gs_error *error) {
    (void)queue, (void)error;
    return true;
}

const gs_backend *gpusweep_backend(void) {
    static const gs_backend backend = {
        .version = GS_BACKEND_VERSION,
        .name = "cpu",
        .find = find,
        .count_devices = count_devices,
        .describe = describe,
        .open = open_queue,
        .close = close_queue,
        .allocate = allocate,
        .release = release,
        .upload = upload,
        .download = download,
        .evict = evict,
        .start_clock = start_clock,
        .stop_clock = stop_clock,
        .wait = wait_queue,
    };
    return &backend;
}
