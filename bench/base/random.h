/* Counter-based random numbers (SplitMix64): a value depends on its key and index alone, so on no thread count. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint64_t random_at(uint64_t key, uint64_t index) {
    uint64_t z = key + (index + 1) * 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
}

/* Maps random bits to [0, bound). */
static inline uint64_t random_below(uint64_t bits, uint64_t bound) {
    return (uint64_t)(((unsigned __int128)bits * bound) >> 64);
}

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
        hash = random_at(hash ^ word, count);
    }
    return hash;
}
