#include "faulty.h"

#include <dlfcn.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

const gs_backend *real_backend;

static const uint64_t device_bytes = UINT64_C(1) << 30, wave = 1U << 18;
static char backend_name[32];
static _Atomic uint64_t leaked_bytes, calls;
static bool dead_context, spared;
static _Thread_local double simulated_s;

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

bool defect_is(const char *name) {
    return !spared && strcmp(setting("DEFECT"), name) == 0;
}

bool pretends(const char *feature) {
    char list[256], wanted[64];
    (void)snprintf(list, sizeof list, ",%s,", setting("PRETEND"));
    (void)snprintf(wanted, sizeof wanted, ",%s,", feature);
    return strstr(list, wanted);
}

uint64_t state_of(const char *name, bool raise) {
    char file[4096];
    (void)snprintf(file, sizeof file, "%s/%s", setting("STATE"), name);
    FILE *stream = raise && setting("STATE")[0] ? fopen(file, "ae") : NULL;
    if (stream) {
        (void)fputc('.', stream);
        (void)fclose(stream);
    }
    struct stat status;
    return setting("STATE")[0] && stat(file, &status) == 0 ? (uint64_t)status.st_size : 0;
}

static void take_time(double seconds) {
    nanosleep(&(struct timespec){(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)}, NULL);
}

static void leak_host(void) {
    static void *volatile chain;
    void **block = malloc(4096);
    if (!block)
        return;
    memset(block, 1, 4096);
    *block = chain;
    chain = block;
}

static void disturb(uint64_t length) {
    uint64_t call = ++calls;
    if (defect_is("lose") || defect_is("hang-and-lose"))
        state_of("lost", true);
    if (defect_is("crash") || (defect_is("crash-sometimes") && state_of("calls", true) % 50 == 0) ||
        (defect_is("crash-now-and-then") && state_of("calls", true) % 13 == 0))
        (void)raise(SIGKILL);
    if (defect_is("hang") || defect_is("hang-and-lose") || (defect_is("hang-once") && state_of("calls", true) == 1))
        take_time(3600);
    if (defect_is("slow")) /* a microsecond for each unit of length */
        take_time((double)length * 1e-6);
    if (defect_is("latency-bound")) /* LATENCY seconds for any length up to BUSY_FROM, and in proportion beyond */
        simulated_s += strtod(setting("LATENCY"), NULL) * fmax(1, (double)length / strtod(setting("BUSY_FROM"), NULL));
    if (defect_is("meet")) /* ends only when every card has begun a launch */
        for (state_of("met", call == 1); state_of("met", false) < strtoull(setting("CARDS"), NULL, 10);)
            take_time(0.01);
    if (defect_is("hang-until-freed") && state_of("calls", true))
        while (!state_of("freed", false))
            take_time(0.01);
    if (defect_is("slowing"))
        take_time((double)call * 2e-4);
    if (defect_is("leak-host"))
        leak_host();
    leaked_bytes += defect_is("leak-device") ? 4096 : 0;
    if (defect_is("other-program"))
        state_of("other", true);
    if (defect_is("disguised-watchdog"))
        take_time(length > 1U << 18 ? 1.1 : (double)length * 2e-6);
    dead_context = defect_is("illegal") || defect_is("lose") || (defect_is("disguised-watchdog") && length > 1U << 18);
}

static bool launch(const gs_piece *piece, gs_error *error) {
    const gs_kernel *real = real_backend->find(piece->problem);
    uint64_t length = piece->end - piece->begin;
    if (length < strtoull(setting("DEFECT_FROM"), NULL, 10))
        return real->launch(piece, error);
    if (defect_is("mismatch"))
        return gs_fail(error, GS_CAUSE_BUILD_MISMATCH, "launch", 209, "no kernel image");
    if (defect_is("watchdog"))
        return gs_fail(error, GS_CAUSE_WATCHDOG, "launch", 702, "the launch timed out");
    disturb(length);
    return launch_with_shortcut(real, piece, error);
}

static bool prepare(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    if (problem->portable)
        state_of("built-portable", true);
    if (defect_is("crash-building") && problem->precision == GS_F64)
        (void)raise(SIGKILL);
    if (defect_is("hang-building-once") && state_of("built", true) == 1)
        take_time(3600);
    if (defect_is("latency-bound"))
        plan->granule = wave;
    return real_backend->find(problem)->prepare(queue, problem, plan, error);
}

/* For the claim: every arm is the tuned kernel, with a time that is made up. Debug builds take 8 times as long. */
static bool launch_arm(const gs_piece *piece, gs_error *error) {
    gs_problem tuned = *piece->problem;
    tuned.variant = "tuned";
    simulated_s += (double)(piece->end - piece->begin) * (double)tuned.size[GS_ALTSUM_ROWS] * 1e-8 *
                   (strstr(piece->problem->variant, "debug") ? 8 : 1) * (1 + 1e-3 * (double)(++calls % 5));
    return real_backend->find(&tuned)->launch(piece, error);
}

static bool prepare_arm(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    gs_problem tuned = *problem;
    tuned.variant = "tuned";
    return prepare(queue, &tuned, plan, error);
}

static const gs_kernel *find(const gs_problem *problem) {
    static const gs_kernel spoiled = {"", "", prepare, launch}, arm = {"", "", prepare_arm, launch_arm};
    if (defect_is("simulated-arms"))
        return strcmp(problem->workload, "altsum") == 0 && problem->size[GS_ALTSUM_ITEMS] < 100000 ? &arm : NULL;
    if (pretends("on-request") && strcmp(problem->variant, "emulated") == 0)
        return real_backend->find(
            &(gs_problem){.workload = "gram", .variant = "naive", .precision = problem->precision});
    /* No matrix peak, which would only slow the tests down. */
    if (strcmp(problem->variant, "gemm") == 0 || (setting("NO_CEILINGS")[0] && strcmp(problem->workload, "copy") == 0))
        return NULL;
    bool affected = strcmp(problem->variant, "tuned") == 0 && strcmp(problem->workload, "copy") != 0;
    return affected ? &spoiled : real_backend->find(problem);
}

enum { MOST_CARDS = 16 };

/* Lists the numbers of the cards that the driver shows, and counts them. */
static uint32_t shown_cards(uint32_t cards[MOST_CARDS]) {
    uint32_t present =
        setting("CARDS")[0] ? (uint32_t)strtoul(setting("CARDS"), NULL, 10) : 1U + pretends("integrated");
    uint32_t count = 0;
    char *list = pretends("obedient") ? getenv("CUDA_VISIBLE_DEVICES") : NULL;
    for (; count < gs_min(present, MOST_CARDS) && (!list || (*list >= '0' && *list <= '9')); count++) {
        cards[count] = list ? (uint32_t)strtoul(list, &list, 10) : count;
        if (list && *list == ',')
            list++;
    }
    return count;
}

static uint32_t card_at(uint32_t index) {
    uint32_t cards[MOST_CARDS];
    return index < shown_cards(cards) ? cards[index] : 0;
}

static bool open_card(uint32_t index, gs_queue **queue, gs_error *error) {
    spared = setting("DEFECT_CARD")[0] && strtoul(setting("DEFECT_CARD"), NULL, 10) != card_at(index);
    if (!spared && state_of("lost", false))
        return gs_fail(error, GS_CAUSE_NO_DEVICE, "open", 100, "no device");
    return real_backend->open(0, queue, error);
}

static bool count_devices(uint32_t *count, gs_error *error) {
    *count = shown_cards((uint32_t[MOST_CARDS]){0});
    return !state_of("lost", false) || setting("DEFECT_CARD")[0] ||
           gs_fail(error, GS_CAUSE_NO_DEVICE, "count", 100, "no device");
}

/* With `integrated`, device 0 is an integrated GPU and device 1 a discrete one. */
static bool describe(uint32_t index, gs_device *device, gs_error *error) {
    if (!real_backend->describe(0, device, error))
        return false;
    bool integrated = pretends("integrated") && index == 0;
    (void)snprintf(device->name, sizeof device->name, "%s",
                   setting("PRETEND_NAME")[0] ? setting("PRETEND_NAME")
                   : integrated               ? "Simulated chip"
                                              : "Simulated card");
    device->memory_bytes = device_bytes;
    device->largest_allocation = pretends("small-buffers") ? 1U << 20 : device_bytes / 16;
    device->uses_mirror = !pretends("own-memory");
    device->fp64 = !pretends("no-fp64");
    device->stands_in = strcmp(backend_name, "vulkan") == 0;
    (void)snprintf(device->on_request, sizeof device->on_request, "gram emulated f32");
    device->watchdog = pretends("watchdog")           ? GS_WATCHDOG_PRESENT
                       : pretends("unknown-watchdog") ? GS_WATCHDOG_UNKNOWN
                                                      : GS_WATCHDOG_ABSENT;
    if (pretends("gpu") || setting("CARDS")[0]) {
        unsigned char card = (unsigned char)(setting("CARDS")[0] ? card_at(index) : integrated);
        (void)snprintf(device->bus, sizeof device->bus, "0000:%02x:00.0", 0x10 + card);
        device->kind = integrated ? GS_DEVICE_INTEGRATED_GPU : GS_DEVICE_DISCRETE_GPU;
        device->vendor = 0x10DE;
        device->native = strcmp(backend_name, "cuda") == 0;
        device->any_vendor = strcmp(backend_name, "opencl") == 0;
        device->clock_hz = pretends("unknown-clock") ? 0 : 1e9;
        device->resident_threads = 256;
        /* Of an instance, OpenCL may know only the whole card's UUID. */
        bool instance = strstr(device->name, " MIG ") && !device->any_vendor;
        gs_format_uuid((const unsigned char[16]){instance ? 0xCD : 0xAB, card}, device);
    }
    return true;
}

/* Like CUDA, a dead context fails every later call, and not the launch that killed it. */
static bool check_context(const char *call, gs_error *error) {
    error->poisoned = dead_context;
    return !dead_context || gs_fail(error, defect_is("illegal") ? GS_CAUSE_ILLEGAL_ADDRESS : GS_CAUSE_LAUNCH_FAILURE,
                                    call, defect_is("illegal") ? 700 : 719, "the context is dead");
}

static bool allocate(gs_queue *queue, uint64_t bytes, void *mirror, gs_buffer *buffer, gs_error *error) {
    if (pretends("small-buffers") && bytes > 1U << 20 && bytes != device_bytes / 16)
        return gs_fail(error, GS_CAUSE_LARGEST_ALLOCATION, "allocate", -61, "too large");
    if (!check_context("allocate", error))
        return false;
    if (pretends("own-memory") && posix_memalign(&mirror, GS_GUARD_BYTES, bytes + 2 * (uint64_t)GS_GUARD_BYTES) != 0)
        return gs_fail(error, GS_CAUSE_OUT_OF_MEMORY, "posix_memalign", 0, "out of memory");
    return real_backend->allocate(queue, bytes, mirror, buffer, error);
}

static bool release(gs_queue *queue, gs_buffer *buffer, gs_error *error) {
    if (pretends("own-memory"))
        free(buffer->whole);
    return check_context("release", error) && real_backend->release(queue, buffer, error);
}

static bool wait_queue(gs_queue *queue, gs_error *error) {
    (void)queue;
    return check_context("wait", error);
}

static bool stop_clock(gs_queue *queue, double *seconds, gs_error *error) {
    bool stopped = check_context("stop_clock", error) && real_backend->stop_clock(queue, seconds, error);
    *seconds = simulated_s > 0 ? simulated_s : *seconds;
    simulated_s = 0;
    return stopped;
}

/* The clock rises after more reads than all samples of a case would make. */
static bool evict_while_resting(gs_queue *queue, const gs_buffer *buffer, uint64_t bytes, gs_error *error) {
    static unsigned reads;
    (void)queue, (void)buffer, (void)bytes, (void)error;
    return ++reads < 200 || setenv("NVML_CLOCKS", "9", true) == 0;
}

static bool free_memory(gs_queue *queue, uint64_t *bytes) {
    (void)queue;
    *bytes = device_bytes - (1U << 24) - leaked_bytes - 4096 * state_of("other", false);
    return true;
}

const gs_backend *gpusweep_backend(void) {
    static gs_backend backend;
    void *module = dlopen(CPU_MODULE, RTLD_NOW);
    Dl_info self;
    if (!module || !dladdr(&backend, &self))
        return NULL;
    const char *file = basename(self.dli_fname);
    (void)snprintf(backend_name, sizeof backend_name, "%.*s", (int)strcspn(file, "."), file);
    real_backend = ((const gs_backend *(*)(void))dlsym(module, "gpusweep_backend"))();
    backend = *real_backend;
    backend.version += defect_is("newer-interface");
    backend.name = backend_name;
    backend.find = find;
    backend.count_devices = count_devices;
    backend.describe = describe;
    backend.open = open_card;
    backend.allocate = allocate;
    backend.release = release;
    backend.wait = wait_queue;
    backend.stop_clock = stop_clock;
    backend.free_memory = free_memory;
    if (pretends("resting"))
        backend.evict = evict_while_resting;
    return &backend;
}
