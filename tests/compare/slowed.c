/* A real backend that is really slower. Copy this module to NAME.so, and it wraps the backend NAME under that name:
 *
 *   SLOW_MODULES  the folder of the real modules
 *   SLOW_SHARE    the extra work, as a share of the real work, up to 1 (default: none)
 *   SLOW_ONLY     "WORKLOAD VARIANT FIRST-AXIS" of the one case that is slow (default: all)
 *
 * It offers nothing to measure a ceiling with, which keeps reruns short. */
#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "../../bench/base/clock.h"
#include "gpusweep/backend.h"

static const gs_backend *wrapped;

static double share_for(const gs_problem *problem) {
    const char *share = getenv("SLOW_SHARE"), *only = getenv("SLOW_ONLY");
    char name[128];
    (void)snprintf(name, sizeof name, "%s %s %" PRIu64, problem->workload, problem->variant, problem->size[0]);
    return share && (!only || strcmp(only, name) == 0) ? strtod(share, NULL) : 0;
}

/* On the host, repeated work would find warm caches and cost less than its share. */
static bool launch_and_linger(const gs_kernel *kernel, const gs_piece *piece, double share, gs_error *error) {
    double started = clock_now();
    bool launched = kernel->launch(piece, error);
    double until = started + (1 + share) * (clock_now() - started);
    while (clock_now() < until)
        continue;
    return launched;
}

static bool launch(const gs_piece *piece, gs_error *error) {
    const gs_kernel *kernel = wrapped->find(piece->problem);
    double share = share_for(piece->problem);
    if (strcmp(wrapped->name, "cpu") == 0)
        return launch_and_linger(kernel, piece, share, error);
    /* A run's first piece starts afresh, so the part that goes before it leaves no trace. */
    gs_piece part = *piece;
    part.end = (uint64_t)(share * (double)piece->end);
    part.end -= part.end > 256 && part.end < piece->end ? part.end % 256 : 0;
    return (piece->index > 0 || part.end == 0 || kernel->launch(&part, error)) && kernel->launch(piece, error);
}

static bool prepare(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    const gs_kernel *kernel = wrapped->find(problem);
    return !kernel->prepare || kernel->prepare(queue, problem, plan, error);
}

static const gs_kernel *find(const gs_problem *problem) {
    static const gs_kernel slowed = {"", "", prepare, launch};
    bool ceiling = strcmp(problem->workload, "copy") == 0 || strcmp(problem->variant, "gemm") == 0;
    return !ceiling && wrapped->find(problem) ? &slowed : NULL;
}

const gs_backend *gpusweep_backend(void) {
    static gs_backend backend;
    const char *folder = getenv("SLOW_MODULES");
    char file[PATH_MAX];
    Dl_info self;
    if (!folder || !dladdr(&backend, &self))
        return NULL;
    (void)snprintf(file, sizeof file, "%s/%s", folder, basename(self.dli_fname));
    void *module = dlopen(file, RTLD_NOW);
    void *entry = module ? dlsym(module, "gpusweep_backend") : NULL;
    if (!entry)
        return NULL;
    wrapped = ((const gs_backend *(*)(void))entry)();
    backend = *wrapped;
    backend.find = find;
    return &backend;
}
