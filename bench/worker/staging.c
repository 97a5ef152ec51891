#include "worker/staging.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/host.h"

/* Left for references, libraries and the rest of the system. */
static const uint64_t headroom = UINT64_C(192) << 20;

void *pages_allocate(uint64_t bytes) {
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    madvise(pages, bytes, MADV_HUGEPAGE);
    return pages;
}

void pages_free(void *pages, uint64_t bytes) {
    if (pages)
        munmap(pages, bytes);
}

static void free_slot(staging *host, size_t slot) {
    if (host->pinner && host->slots[slot].pinned)
        host->pinner->backend->unpin(host->pinner->queue, host->slots[slot].start);
    else
        pages_free(host->slots[slot].start, host->slots[slot].bytes);
    memset(&host->slots[slot], 0, sizeof host->slots[slot]);
}

/* Frees what is too small or, where `tight`, far too large. Returns the bytes that are then lacking. */
static uint64_t trim(staging *host, const uint64_t *sizes, size_t count, bool tight) {
    uint64_t lacking = 0;
    for (size_t slot = 0; slot < MAX_BUFFERS; slot++) {
        uint64_t wanted = slot < count ? with_guards(sizes[slot]) : 0, held = host->slots[slot].bytes;
        if (held < wanted || (tight && held > wanted + headroom))
            free_slot(host, slot);
        lacking += host->slots[slot].start ? 0 : wanted;
    }
    return lacking;
}

bool staging_reserve(staging *host, const uint64_t *sizes, size_t count, uint64_t shared, gs_error *error) {
    const worker_device *pinner = host->pinner;
    bool pin = pinner && pinner->backend->pin && !pinner->about.uses_mirror;
    uint64_t lacking = trim(host, sizes, count, !pin) + shared;
    if (lacking == 0)
        return true;
    if (lacking + headroom > host_memory_available())
        lacking = trim(host, sizes, count, true) + shared;
    uint64_t available = host_memory_available();
    if (lacking + headroom > available)
        return gs_fail(
            error, GS_CAUSE_HOST_MEMORY, "mmap", 0, "the arrays need %s more of the host's memory, and %s is free",
            label_bytes((double)lacking).text, label_bytes((double)(available - gs_min(available, headroom))).text);
    /* Locking most of the memory would starve the rest of the system. */
    pin = pin && lacking < available / 2;
    for (size_t slot = 0; slot < count; slot++) {
        if (host->slots[slot].start)
            continue;
        /* A sweep's sizes rise, and pinning each anew would take longer than its cases, so it grows fourfold. */
        uint64_t rounded = UINT64_C(1) << ((64 - __builtin_clzll(gs_max(2, sizes[slot]) - 1)) | 1);
        bool roomy = pin && lacking < available / 8 && rounded < available / 16 &&
                     with_guards(rounded) < pinner->about.largest_allocation;
        uint64_t bytes = with_guards(roomy ? rounded : sizes[slot]);
        void *pinned = pin ? pinner->backend->pin(pinner->queue, bytes) : NULL;
        host->slots[slot].start = pinned ? pinned : pages_allocate(bytes);
        if (!host->slots[slot].start)
            return gs_fail(error, GS_CAUSE_HOST_MEMORY, "mmap", 0, "the host refused %s",
                           label_bytes((double)bytes).text);
        host->slots[slot].bytes = bytes;
        host->slots[slot].pinned = pinned != NULL;
    }
    return true;
}

void staging_drop_resident(staging *host) {
    for (size_t pass = 0; pass < MAX_PASSES; pass++)
        for (size_t i = 0; i < GS_MAX_WORKLOAD_ARRAYS; i++)
            if (host->resident[pass][i].buffer.whole)
                host->pinner->backend->release(host->pinner->queue, &host->resident[pass][i].buffer, &(gs_error){0});
    memset(host->resident, 0, sizeof host->resident);
    memset(host->plain, 0, sizeof host->plain);
}

void staging_free(staging *host) {
    staging_drop_resident(host);
    for (size_t slot = 0; slot < MAX_BUFFERS; slot++)
        free_slot(host, slot);
}
