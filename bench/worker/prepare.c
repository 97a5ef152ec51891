#include "worker/prepare.h"

void prepare_kernels(const worker_device *device, const worker_request *request) {
    device_enter(device, PHASE_COMPILE, COMPILE_PATIENCE_S);
    for (size_t i = 0; i < request->case_count; i++) {
        const gs_problem problem = problem_of(&request->cases[i], &request->settings);
        const gs_kernel *kernel = device->backend->find(&problem);
        if (kernel && kernel->prepare && !kernel->prepare(device->queue, &problem, &(gs_plan){0}, &(gs_error){0}))
            return;
    }
}

void prepare_staging(staging *host, const worker_request *request) {
    const worker_device *device = host->pinner;
    uint64_t sizes[MAX_BUFFERS] = {0};
    size_t count = 0;
    for (size_t which = 0; which < request->case_count; which++) {
        const case_layout layout = case_layout_of(&request->cases[which]);
        count = gs_max(count, layout.count);
        for (size_t i = 0; i < layout.count; i++)
            sizes[i] = gs_max(sizes[i], layout.arrays[i].bytes);
    }
    device_enter(device, PHASE_ALLOCATE, COMPILE_PATIENCE_S);
    if (device->backend->pin && !device->about.uses_mirror)
        staging_reserve(host, sizes, count, 0, &(gs_error){0});
}
