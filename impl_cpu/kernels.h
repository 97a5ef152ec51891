/* The workload files are compiled once for each precision and instruction set. The build defines REAL_BYTES,
 * VECTOR_BYTES, INSTRUCTIONS (its name) and SUFFIX (for its symbols). */
#pragma once

#include <cblas.h>
#include <omp.h>

#include "gpusweep/backend.h"

#if VECTOR_BYTES > 16
#include <immintrin.h>
#endif

#define PASTE_(a, b, c) a##b##c
#define PASTE(a, b, c) PASTE_(a, b, c)
#define BUILT(name) PASTE(name, _, SUFFIX)

#if REAL_BYTES == 8
typedef double real;
typedef uint64_t word; /* as wide as a real */
#define BLAS(name) cblas_d##name
#else
typedef float real;
typedef uint32_t word;
#define BLAS(name) cblas_s##name
#endif

enum { LANES = VECTOR_BYTES / REAL_BYTES };
typedef real reals __attribute__((vector_size(VECTOR_BYTES), aligned(REAL_BYTES), may_alias));
typedef word words __attribute__((vector_size(VECTOR_BYTES), aligned(REAL_BYTES), may_alias));

/* Waking the threads costs more than a pass over fewer elements than this. */
enum { THREADS_FROM = (1 << 21) / REAL_BYTES };

extern const gs_kernel BUILT(gram_kernels)[], BUILT(altsum_kernels)[], BUILT(multiply_kernels)[], BUILT(norm_kernels)[],
    BUILT(particles_kernels)[], BUILT(copy_kernels)[];

/* A `prepare` for kernels that need only their instruction set on record. */
bool BUILT(prepare_plain)(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error);
/* A `prepare` for OpenBLAS calls, which take sizes as `blasint`. */
bool BUILT(prepare_blas)(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error);

/* A store that skips the cache, and so the read of the line that it replaces. `to` is aligned to a vector. */
static inline void store_streaming(real *to, reals value) {
#if VECTOR_BYTES == 64
    _mm512_stream_si512((void *)to, (__m512i)value);
#elif VECTOR_BYTES == 32
    _mm256_stream_si256((void *)to, (__m256i)value);
#else
    *(reals *)to = value;
#endif
}

static inline void finish_streaming(void) {
#if VECTOR_BYTES > 16
    _mm_sfence();
#endif
}
