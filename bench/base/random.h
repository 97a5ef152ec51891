/* Counter-based random numbers (SplitMix64): a value depends on its key and index alone, so on no thread count. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "gpusweep/backend.h"

/* Maps random bits to (0, 1). */
static inline double random_fraction(uint64_t bits) {
    return (double)(int64_t)(bits >> 11 | 1) * 0x1p-53;
}

/* Folds bytes into a running hash. It tells contents apart, and is no defence against forgery. */
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count) {
    for (size_t at = 0; at < count; at += 8) {
        uint64_t word = 0;
        if (count - at >= 8) /* a copy of known size is one load */
            __builtin_memcpy(&word, (const char *)bytes + at, 8);
        else
            __builtin_memcpy(&word, (const char *)bytes + at, count - at);
        hash = gs_random(hash ^ word, count);
    }
    return hash;
}
