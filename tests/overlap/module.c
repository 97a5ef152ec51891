/* The CPU backend with memory of its own, as a card has, and an upload that takes a while. With LATE set in the
 * environment, the last strip that should go ahead of a launch never arrives; with DECLINE, none does. */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "gpusweep/backend.h"

static const gs_backend *cpu;

static bool describe(uint32_t index, gs_device *device, gs_error *error) {
    bool described = cpu->describe(index, device, error);
    device->uses_mirror = false;
    return described;
}

static void *pin(gs_queue *queue, uint64_t bytes) {
    (void)queue;
    return aligned_alloc(GS_GUARD_BYTES, gs_divide_up(bytes, GS_GUARD_BYTES) * GS_GUARD_BYTES);
}

static void unpin(gs_queue *queue, void *host) {
    (void)queue;
    free(host);
}

static bool allocate(gs_queue *queue, uint64_t bytes, void *mirror, gs_buffer *buffer, gs_error *error) {
    mirror = pin(queue, bytes + 2 * (uint64_t)GS_GUARD_BYTES);
    return mirror ? cpu->allocate(queue, bytes, mirror, buffer, error)
                  : gs_fail(error, GS_CAUSE_OUT_OF_MEMORY, "aligned_alloc", 0, "out of memory");
}

static bool release(gs_queue *queue, gs_buffer *buffer, gs_error *error) {
    (void)error;
    unpin(queue, buffer->whole);
    return true;
}

static bool upload(gs_queue *queue, const gs_buffer *buffer, uint64_t offset, const void *host, uint64_t bytes,
                   gs_error *error) {
    usleep(bytes > 100000 && bytes < 200000 ? 300000 : 0); /* the tests' matrix, and not the ceilings' */
    return cpu->upload(queue, buffer, offset, host, bytes, error);
}

bool gpusweep_upload_ahead(gs_queue *queue, const gs_buffer *buffer, const void *host, const gs_strips *strips,
                           gs_error *error) {
    (void)queue;
    if (getenv("DECLINE"))
        return gs_fail(error, GS_CAUSE_UNSUPPORTED, "", 0, "declined");
    for (uint64_t strip = 0; strip < strips->count - (getenv("LATE") != NULL); strip++) {
        uint64_t at = strips->offset + strip * strips->pitch;
        memcpy((char *)buffer->data + at, (const char *)host + at, strips->bytes);
    }
    return true;
}

const gs_backend *gpusweep_backend(void) {
    static gs_backend backend;
    void *module = dlopen(CPU_MODULE, RTLD_NOW);
    if (!module)
        return NULL;
    cpu = ((const gs_backend *(*)(void))dlsym(module, "gpusweep_backend"))();
    backend = *cpu;
    backend.name = "overlapping";
    backend.describe = describe;
    backend.allocate = allocate;
    backend.release = release;
    backend.upload = upload;
    backend.pin = pin;
    backend.unpin = unpin;
    return &backend;
}
