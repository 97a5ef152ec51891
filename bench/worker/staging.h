/* The host's copy of a case's arrays, and its references. Both are kept from case to case: pinning memory and computing
 * a reference often cost more than the kernels. */
#pragma once

#include "worker/station.h"
#include "workloads/workload.h"

enum { MAX_BUFFERS = GS_MAX_ARRAYS + 1 /* scratch */, MAX_PASSES = 4 /* the timed data and the exact passes */ };

typedef struct {
    const station *pinner; /* NULL: plain memory only */
    struct {
        unsigned char *start; /* of the first guard zone */
        uint64_t bytes;
        bool pinned;
    } slots[MAX_BUFFERS];
    bench_case referenced;
    void *references[MAX_PASSES];
} staging;

static inline uint64_t with_guards(uint64_t bytes) {
    return bytes + 2 * (uint64_t)GS_GUARD_BYTES;
}

void *pages_allocate(uint64_t bytes);
void pages_free(void *pages, uint64_t bytes);

/* Makes slot i hold arrays[i] with its guard zones, or fails before the system would run out of memory. */
bool staging_reserve(staging *host, const array_shape *arrays, size_t count, gs_error *error);
/* The reference for freshly filled arrays. NULL without memory. */
const void *staging_reference(staging *host, const dataset *data);
void staging_free(staging *host);
