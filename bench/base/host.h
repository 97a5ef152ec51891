/* What this process may use of the machine, after its affinity and cgroup limits. */
#pragma once

#include <stdint.h>

#include "base/text.h"

unsigned host_threads(void);
uint64_t host_memory_total(void);
uint64_t host_memory_available(void);
uint64_t host_memory_resident(void); /* of this process */
uint64_t host_cache_bytes(void);     /* the last-level caches of its processors together */
label host_processor(void);

typedef struct {
    double processors;    /* infinite without a quota */
    uint64_t memory;      /* UINT64_MAX without a limit */
    uint64_t memory_left; /* likewise */
} cgroup_limits;

/* The tightest limits on the way from a process's cgroups (the text of /proc/PID/cgroup) up to `mount`, v1 or v2. */
cgroup_limits cgroup_read(const char *mount, const char *membership);
