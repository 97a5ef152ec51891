/* The numbers that fill a case's arrays: the same bits for a seed on every machine. */
#pragma once

#include "base/random.h"
#include "workloads/workload.h"

enum { DATA_BLOCK = 1024 }; /* the most that one call of `source_read` or `array_read` handles */

typedef enum {
    SOURCE_CONSTANT, /* `scale` */
    SOURCE_UNIFORM,  /* in (-scale, scale) */
    SOURCE_FRACTION, /* in (0, 1) */
    SOURCE_INDEX,    /* the index itself, which alone is not rounded to the working precision */
    SOURCE_TABLE,    /* values[index * stride] */
    SOURCE_SMALL,    /* scale times a signed integer of size 1 to 2^bits */
    SOURCE_WIDE,     /* scale times a signed odd integer of exactly `bits` bits, which no narrower format holds */
} source_kind;

typedef struct {
    source_kind kind;
    gs_precision precision;
    uint64_t key;
    double scale;
    unsigned bits;
    const double *values;
    uint64_t stride;
} source;

/* A key for each use of random numbers in a data set. */
uint64_t data_key(const dataset *data, uint64_t use);

source source_constant(const dataset *data, double value);
/* The case's `--data` pattern: uniform, ones, zeros, huge or tiny. */
source source_of_pattern(const dataset *data, uint64_t use);
source source_of_table(const dataset *data, const double *values, uint64_t stride);
source source_of_integers(const dataset *data, uint64_t use, source_kind kind, unsigned bits);

void source_read(const source *from, uint64_t begin, size_t count, double *values);
double source_at(const source *from, uint64_t index);

/* array[offset + i] = from[i] for i below count. */
void array_fill(void *array, uint64_t offset, uint64_t count, const source *from);
/* Zeros, but for `from` at up to `quota` places: both ends, the edges of blocks and vectors, and seeded ones. Returns
 * the share of the array that is not zero. */
double array_fill_sparse(void *array, uint64_t offset, uint64_t count, const source *from, uint64_t quota);
void array_read(const void *array, gs_precision precision, uint64_t begin, size_t count, double *values);
void bytes_set(void *bytes, unsigned char value, uint64_t count); /* memset on all threads */

/* The `which`-th of an endless series of places below `length`: ends, edges and seeded ones in turn, with repeats. */
uint64_t sparse_place(uint64_t length, uint64_t key, uint64_t which);

/* Sums of `terms` integers stay exact in any order if each has at most this many bits. Negative: not even 1 does. */
int exact_bits(gs_precision precision, uint64_t terms);

/* How much a reference may spend: `per_thread` on each thread, and as on four where there are fewer. */
double reference_budget(double per_thread);

static inline double array_at(const void *array, gs_precision precision, uint64_t index) {
    return precision == GS_F64 ? ((const double *)array)[index] : ((const float *)array)[index];
}

static inline void array_set(void *array, gs_precision precision, uint64_t index, double value) {
    if (precision == GS_F64)
        ((double *)array)[index] = value;
    else
        ((float *)array)[index] = (float)value;
}

static inline bool array_holds_poison(const void *array, gs_precision precision, uint64_t index, unsigned char poison) {
    uint64_t bits, pattern = UINT64_C(0x0101010101010101) * poison;
    uint32_t half;
    if (precision == GS_F64) {
        __builtin_memcpy(&bits, (const double *)array + index, sizeof bits);
        return bits == pattern;
    }
    __builtin_memcpy(&half, (const float *)array + index, sizeof half);
    return half == (uint32_t)pattern;
}

/* For loops that gain from wide vectors. Contraction is off, so every clone gives the same bits. */
#if defined(__x86_64__) && !defined(__clang__)
#define VECTOR_CLONES __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTOR_CLONES
#endif
